# An agent proposes with a token that only reads, and a reviewer's yes applies it.
# Copy this to .github/workflows/, and fill in INSTALL_FROM and the agent's step.
name: Melange propose

on: workflow_dispatch

# No job's own token can write.
permissions:
  actions: read
  contents: read
  issues: read
  pull-requests: read

env:
  INSTALL_FROM: "INSTALL_FROM"
  # If that repository is private, git gives the secret MELANGE_SOURCE_TOKEN.
  GIT_CONFIG_COUNT: 1
  GIT_CONFIG_KEY_0: credential.helper
  GIT_CONFIG_VALUE_0: '!printf "username=token\npassword=%s\n" "$SOURCE_TOKEN" #'
  MELANGE_TRANSPORT: graphql

defaults:
  run:
    # With this, a failure before a pipe fails its step.
    shell: bash

jobs:
  agent:
    runs-on: ${{ vars.MELANGE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 30
    outputs:
      proposal: ${{ steps.pack.outputs.proposal }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install Melange
        run: |
          python3 -m venv "$RUNNER_TEMP/melange"
          "$RUNNER_TEMP/melange/bin/pip" install --quiet --no-compile -- "$INSTALL_FROM"
          echo "$RUNNER_TEMP/melange/bin" >> "$GITHUB_PATH"
        env:
          SOURCE_TOKEN: ${{ secrets.MELANGE_SOURCE_TOKEN }}
      - name: Run the agent
        # Put your agent here, and tell it to end with a command like this one.
        run: melange propose send beacon 'The export failed' --impact important --export proposal.json
        env:
          # Optional: a token that reads, and only reads, other private repositories.
          # Whoever reads this repository reads its logs, so only a private one uses it.
          GH_TOKEN: >-
            ${{ github.event.repository.visibility == 'private' && secrets.MELANGE_READ_TOKEN ||
            github.token }}
      - id: pack
        name: Hand on the proposal, if there is one
        run: |
          [ -s proposal.json ] || exit 0
          if [ "$(wc -c < proposal.json)" -gt 90000 ]; then
            echo "::error::The proposal is past the 90,000 bytes that fit in a variable."
            exit 1
          fi
          echo "proposal=$(base64 -w0 proposal.json)" >> "$GITHUB_OUTPUT"

  # A fresh runner makes the preview, since the agent could have changed anything on its own.
  preview:
    needs: agent
    if: needs.agent.outputs.proposal != ''
    runs-on: ${{ vars.MELANGE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install Melange
        run: |
          python3 -m venv "$RUNNER_TEMP/melange"
          "$RUNNER_TEMP/melange/bin/pip" install --quiet --no-compile -- "$INSTALL_FROM"
          echo "$RUNNER_TEMP/melange/bin" >> "$GITHUB_PATH"
        env:
          SOURCE_TOKEN: ${{ secrets.MELANGE_SOURCE_TOKEN }}
      - name: Show the plan in the summary
        # Indented, it is a block of code, so no text in it can hide or pose as anything else.
        run: |
          base64 -d <<< "$PROPOSAL" > "$RUNNER_TEMP/proposal.json"
          melange approve --file "$RUNNER_TEMP/proposal.json" --dry-run 2>&1 |
            sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
        env:
          PROPOSAL: ${{ needs.agent.outputs.proposal }}
          GH_TOKEN: >-
            ${{ github.event.repository.visibility == 'private' && secrets.MELANGE_READ_TOKEN ||
            github.token }}

  apply:
    needs: [agent, preview]
    # Give this environment required reviewers, and the secret MELANGE_APPROVER_TOKEN.
    environment: melange-approval
    runs-on: ${{ vars.MELANGE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 20
    steps:
      - name: Check that a reviewer approved
        # An environment with no required reviewers lets its job start unasked.
        shell: python3 {0}
        run: |
          import json, os, sys, urllib.request

          run = "{GITHUB_API_URL}/repos/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}"
          login = {"Authorization": "Bearer " + os.environ["GH_TOKEN"]}
          request = urllib.request.Request(run.format_map(os.environ) + "/approvals", headers=login)
          reviews = json.load(urllib.request.urlopen(request, timeout=30))
          approved = [e["name"] for r in reviews if r["state"] == "approved" for e in r["environments"]]
          if "melange-approval" not in approved:
              sys.exit("Nobody approved this run. Give melange-approval required reviewers.")
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install Melange
        run: |
          python3 -m venv "$RUNNER_TEMP/melange"
          "$RUNNER_TEMP/melange/bin/pip" install --quiet --no-compile -- "$INSTALL_FROM"
          echo "$RUNNER_TEMP/melange/bin" >> "$GITHUB_PATH"
        env:
          SOURCE_TOKEN: ${{ secrets.MELANGE_SOURCE_TOKEN }}
      - name: Apply it
        # The journal ends with the job, so a plan that was interrupted gets its second try here.
        run: |
          base64 -d <<< "$PROPOSAL" > "$RUNNER_TEMP/proposal.json"
          approve() { melange approve --file "$RUNNER_TEMP/proposal.json" --yes; }
          { approve || approve; } 2>&1 | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"
        env:
          PROPOSAL: ${{ needs.agent.outputs.proposal }}
          # Unlike a job's own token, this one's writes start the notify workflow.
          GH_TOKEN: ${{ secrets.MELANGE_APPROVER_TOKEN }}
