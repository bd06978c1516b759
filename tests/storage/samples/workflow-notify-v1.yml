# Written by `melange init`. Announces this repository's threads, and keeps their labels.
name: Melange notify

on:
  issues:
    types: [opened, labeled, reopened]
  issue_comment:
    types: [created]

permissions:
  contents: read
  issues: write
  pull-requests: read

jobs:
  notify:
    # Only saves minutes. There is no concurrency group, which would cancel waiting events.
    if: github.event.action == 'opened' || contains(github.event.issue.labels.*.name, 'melange')
    runs-on: ubuntu-latest
    timeout-minutes: 10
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
          GH_TOKEN: ${{ github.token }}
          MELANGE_TRANSPORT: graphql
          MELANGE_DISCORD_WEBHOOK: ${{ secrets.MELANGE_DISCORD_WEBHOOK }}
          # A bulk triage starts many runs at once, so each may wait long for Discord's rate limit.
          MELANGE_DISCORD_TIMEOUT: 150
          MELANGE_PLUGIN_TIMEOUT: 180
