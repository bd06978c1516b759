# Written by `melange init`. Resolves threads whose pull requests have merged, or that were closed.
name: Melange resolve

on:
  issues:
    types: [closed]
  # A merge is a push to the default branch. Unlike `pull_request`, it may write for a fork's too.
  push:
    branches: ["**"]
  # Finds fixes and tracked work in other repositories. A slower one only delays them.
  schedule:
    - cron: "23 1,13,19 * * *"
    # A line with one hour also sends the day's reminders.
    - cron: "23 7 * * 1-5"
  workflow_dispatch:

permissions:
  contents: read
  issues: write
  pull-requests: read

jobs:
  resolve:
    # Only saves minutes.
    if: >-
      (github.event_name != 'push' ||
      github.event.ref == format('refs/heads/{0}', github.event.repository.default_branch)) &&
      (github.event_name != 'issues' || contains(github.event.issue.labels.*.name, 'melange'))
    # A merge and the closing that it causes take turns.
    concurrency: melange-resolve
    runs-on: ${{ vars.MELANGE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install Melange
        env:
          INSTALL_FROM: "INSTALL_FROM"
          # Optional: git gives this token if that repository is private.
          SOURCE_TOKEN: ${{ secrets.MELANGE_SOURCE_TOKEN }}
          GIT_CONFIG_COUNT: 1
          GIT_CONFIG_KEY_0: credential.helper
          GIT_CONFIG_VALUE_0: '!printf "username=token\npassword=%s\n" "$SOURCE_TOKEN" #'
        run: |
          python3 -m venv "$RUNNER_TEMP/melange"
          "$RUNNER_TEMP/melange/bin/pip" install --quiet --no-compile -- "$INSTALL_FROM"
          echo "$RUNNER_TEMP/melange/bin" >> "$GITHUB_PATH"
      - name: Install Apprise, if it has addresses
        if: env.WANTED == 'true'
        env:
          WANTED: ${{ secrets.MELANGE_APPRISE_URLS != '' || secrets.MELANGE_APPRISE_ROUTES != '' }}
        run: |
          "$RUNNER_TEMP/melange/bin/pip" install --quiet --no-compile "apprise>=2.4"
      # GitHub cancels all but the last of the runs that wait, so each does the others' work too.
      - run: |
          melange event
          if [ "$GITHUB_EVENT_NAME" = issues ]; then GITHUB_EVENT_NAME=schedule melange event; fi
        env:
          # Optional, for scheduled and manual runs: a token that reads other private repositories.
          GH_TOKEN: >-
            ${{ github.event_name != 'issues' && github.event_name != 'push' &&
            secrets.MELANGE_TOKEN || github.token }}
          MELANGE_TRANSPORT: graphql
          MELANGE_NOTIFY_PRIVATE_TEXT: ${{ vars.MELANGE_NOTIFY_PRIVATE_TEXT }}
          MELANGE_DISCORD_WEBHOOK: ${{ secrets.MELANGE_DISCORD_WEBHOOK }}
          MELANGE_APPRISE_URLS: ${{ secrets.MELANGE_APPRISE_URLS }}
          MELANGE_APPRISE_ROUTES: ${{ secrets.MELANGE_APPRISE_ROUTES }}
