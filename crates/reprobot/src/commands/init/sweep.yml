# Written by `reprobot init`. It fails runs that are stuck, and deletes old artifact branches.
#
# It is a file of its own, since GitHub switches off a scheduled workflow, with all its other
# triggers, once a public repository has been idle for 60 days.
name: reprobot sweep

on:
  schedule:
    - cron: "23 4 * * *"

permissions: {}

concurrency: reprobot-sweep

jobs:
  sweep:
    name: Sweep
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write # deletes the bot's branches
      issues: write # labels and comments
      pull-requests: write # reports a revision that is stuck
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          sparse-checkout: |
            .github
            .reprobot
      - uses: ./.github/actions/reprobot # zizmor: ignore[self-repository] older runners lack $/
        with:
          source: __SOURCE__
      - run: reprobot github plan --dir "$RUNNER_TEMP/reprobot"
        env:
          REPROBOT_WRITE_TOKEN: ${{ secrets.REPROBOT_WRITE_TOKEN || !secrets.APP_PRIVATE_KEY && github.token || '' }}
          APP_ID: ${{ vars.APP_ID || secrets.APP_ID }}
          APP_PRIVATE_KEY: ${{ secrets.APP_PRIVATE_KEY }}
