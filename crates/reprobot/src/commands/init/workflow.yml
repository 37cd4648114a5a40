# Written by `reprobot init`. A maintainer adds the label bot:repro to an issue, and reprobot
# investigates it. Only `work` runs the repository's or a model's code, and it cannot write.
name: reprobot

on:
  issues:
    types: [labeled, closed]
  # A comment is read as data, and never chooses which code is checked out.
  issue_comment: # zizmor: ignore[dangerous-triggers]
    types: [created]
  schedule:
    - cron: "23 4 * * *"
  workflow_dispatch:
    inputs:
      issue:
        description: The number of the issue to investigate
        required: true
      directive:
        description: Which fix to make, if you have decided
        required: false

permissions: {}

# One event of an issue at a time. GitHub keeps only the newest of those that wait, so an event that
# `plan` skips (the condition is the same) gets a group of its own, and displaces nothing.
concurrency:
  group: >-
    reprobot-${{ (
      !github.event.issue
      || !github.event.issue.pull_request && (
        github.event.action == 'closed'
        || github.event.label.name == 'bot:repro'
        || github.event.action == 'created'
        && github.event.issue.state == 'open'
        && contains(join(github.event.issue.labels.*.name), 'triage/')
        && !startsWith(github.event.comment.body, '<!-- reprobot ')
        && (github.event.comment.user.login == github.event.issue.user.login || contains(github.event.comment.body, '@'))
      )
    ) && (github.event.issue.number || inputs.issue || 'daily') || format('other-{0}', github.run_id) }}
  cancel-in-progress: false

env:
  REPROBOT_CONFIG: .reprobot/operator.toml
  REPROBOT_SOURCE: __SOURCE__

jobs:
  plan:
    name: Plan
    # This only saves starting a runner. `plan` decides for itself, and checks permissions.
    if: >-
      !github.event.issue
      || !github.event.issue.pull_request && (
        github.event.action == 'closed'
        || github.event.label.name == 'bot:repro'
        || github.event.action == 'created'
        && github.event.issue.state == 'open'
        && contains(join(github.event.issue.labels.*.name), 'triage/')
        && !startsWith(github.event.comment.body, '<!-- reprobot ')
        && (github.event.comment.user.login == github.event.issue.user.login || contains(github.event.comment.body, '@'))
      )
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write # deletes the bot's branches
      issues: write # labels and answers
      pull-requests: write # opens the pull request of a confirmed fix
    outputs:
      work: ${{ steps.plan.outputs.work }}
      artifact: ${{ steps.keep.outputs.artifact-id }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          sparse-checkout: |
            .github
            .reprobot
      - uses: ./.github/actions/reprobot # zizmor: ignore[self-repository] older runners lack $/
        with:
          source: ${{ env.REPROBOT_SOURCE }}
      - id: plan
        run: reprobot github plan --dir "$RUNNER_TEMP/reprobot"
        env:
          REPROBOT_WRITE_TOKEN: ${{ secrets.REPROBOT_WRITE_TOKEN || !secrets.APP_PRIVATE_KEY && github.token || '' }}
          APP_ID: ${{ vars.APP_ID || secrets.APP_ID }}
          APP_PRIVATE_KEY: ${{ secrets.APP_PRIVATE_KEY }}
          __MODEL_KEYS__
      - id: keep
        if: steps.plan.outputs.work == 'true'
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: plan-${{ github.run_attempt }}
          path: ${{ runner.temp }}/reprobot

  work:
    name: Investigate
    needs: plan
    if: needs.plan.outputs.work == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 180
    permissions:
      contents: read
      issues: read # lets the model read other issues of a public repository
    outputs:
      artifact: ${{ steps.keep.outputs.artifact-id }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: ./.github/actions/reprobot # zizmor: ignore[self-repository] older runners lack $/
        with:
          source: ${{ env.REPROBOT_SOURCE }}
          sandbox: true
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          artifact-ids: ${{ needs.plan.outputs.artifact }}
          path: ${{ runner.temp }}/reprobot
      - run: reprobot github work --dir "$RUNNER_TEMP/reprobot"
        env:
          # It opens GitHub to the sandbox, which for private code would be a way out.
          AGENT_GH_TOKEN: ${{ github.event.repository.visibility == 'public' && github.token || '' }}
          __MODEL_KEYS__
      - id: keep
        if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: bundle-${{ github.run_attempt }}
          path: ${{ runner.temp }}/reprobot/bundle

  publish:
    name: Publish
    needs: [plan, work]
    # Whatever became of the other jobs, the issue must not stay in triage/reproducing.
    if: always() && (needs.plan.outputs.work == 'true' || needs.plan.result == 'failure' || needs.plan.result == 'cancelled')
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write # pushes the fix and the screenshots
      issues: write # comments and labels
      pull-requests: read # leaves a branch with an open pull request alone
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          sparse-checkout: |
            .github
            .reprobot
      - uses: ./.github/actions/reprobot # zizmor: ignore[self-repository] older runners lack $/
        with:
          source: ${{ env.REPROBOT_SOURCE }}
      - if: needs.work.outputs.artifact
        continue-on-error: true
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          artifact-ids: ${{ needs.work.outputs.artifact }}
          path: ${{ runner.temp }}/reprobot/bundle
      - run: reprobot github publish --dir "$RUNNER_TEMP/reprobot"
        env:
          REPROBOT_WRITE_TOKEN: ${{ secrets.REPROBOT_WRITE_TOKEN || !secrets.APP_PRIVATE_KEY && github.token || '' }}
          APP_ID: ${{ vars.APP_ID || secrets.APP_ID }}
          APP_PRIVATE_KEY: ${{ secrets.APP_PRIVATE_KEY }}
