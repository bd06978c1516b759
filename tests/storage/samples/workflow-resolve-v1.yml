# Written by `melange init`. Resolves threads whose pull requests have merged, or that were closed.
name: Melange resolve

on:
  issues:
    types: [closed]
  # Unlike `pull_request`, this may write for a fork's merge. The checkout is never the fork's.
  pull_request_target:
    types: [closed]
  schedule:
    - cron: "23 * * * *"
  workflow_dispatch:

permissions:
  contents: read
  issues: write
  pull-requests: read

jobs:
  resolve:
    # Only saves minutes.
    if: >-
      github.event.action != 'closed' || github.event.pull_request.merged ||
      contains(github.event.issue.labels.*.name, 'melange')
    # A merge and the closing that it causes take turns. The schedule makes up for a cancelled run.
    concurrency: melange-resolve
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install Melange
        env:
          INSTALL_FROM: "INSTALL_FROM"
        run: |
          python3 -m venv "$RUNNER_TEMP/melange"
          "$RUNNER_TEMP/melange/bin/pip" install --quiet -- "$INSTALL_FROM"
          echo "$RUNNER_TEMP/melange/bin" >> "$GITHUB_PATH"
      - run: melange event
        env:
          # Optional, and only for the schedule: a token that can read other private repositories.
          GH_TOKEN: ${{ github.event.action != 'closed' && secrets.MELANGE_TOKEN || github.token }}
          MELANGE_TRANSPORT: graphql
          MELANGE_DISCORD_WEBHOOK: ${{ secrets.MELANGE_DISCORD_WEBHOOK }}
          # A bulk triage starts many runs at once, so each may wait long for Discord's rate limit.
          MELANGE_DISCORD_TIMEOUT: 150
          MELANGE_PLUGIN_TIMEOUT: 180
