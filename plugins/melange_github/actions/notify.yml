# Written by `melange init`. Announces this repository's threads, and keeps their labels.
name: Melange notify

on:
  issues:
    types: [opened, labeled, reopened, assigned]
  issue_comment:
    types: [created]

permissions:
  contents: read
  issues: write
  pull-requests: read

jobs:
  notify:
    # Only saves minutes. A send fires an event for each of its labels. So a label starts a job
    # only if it can be news, and the last two clauses leave out those that came with the thread.
    # There is no concurrency group, which would cancel waiting events.
    if: >-
      github.event.action == 'opened' ||
      contains(github.event.issue.labels.*.name, 'melange') &&
      !github.event.issue.pull_request &&
      (github.event.action != 'labeled' || github.event.label.name == 'melange' ||
      startsWith(github.event.label.name, 'to:') ||
      startsWith(github.event.label.name, 'impact:') && github.event.issue.comments > 0 ||
      github.event.label.name == 'impact:important' &&
      !contains(github.event.issue.body, fromJSON('"Impact\n\nimportant"')) ||
      github.event.label.name == 'impact:game-changing' &&
      !contains(github.event.issue.body, fromJSON('"Impact\n\ngame-changing"')) ||
      startsWith(github.event.label.name, 'status:') && github.event.label.name != 'status:open') &&
      !(github.event.label.name == 'status:blocked' && github.event.issue.comments == 0 &&
      contains(github.event.issue.body, '_block step=')) &&
      !(github.event.label.name == 'melange' &&
      github.event.sender.login == github.event.issue.user.login &&
      contains(github.event.issue.labels.*.name, 'status:open') &&
      (contains(github.event.issue.body, '<!-- melange:v') ||
      github.event.issue.updated_at == github.event.issue.created_at))
    runs-on: ${{ vars.MELANGE_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 10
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
      - run: melange event
        env:
          GH_TOKEN: ${{ github.token }}
          MELANGE_TRANSPORT: graphql
          MELANGE_NOTIFY_PRIVATE_TEXT: ${{ vars.MELANGE_NOTIFY_PRIVATE_TEXT }}
          MELANGE_DISCORD_WEBHOOK: ${{ secrets.MELANGE_DISCORD_WEBHOOK }}
          MELANGE_APPRISE_URLS: ${{ secrets.MELANGE_APPRISE_URLS }}
          MELANGE_APPRISE_ROUTES: ${{ secrets.MELANGE_APPRISE_ROUTES }}
