# Written by `reprobot init`. A maintainer adds the label bot:repro to an issue, and reprobot
# investigates it. Only `work` runs the repository's or a model's code, and it cannot write.
name: reprobot

# Comments and pull requests are read as data. Every job checks out the default branch.
on: # zizmor: ignore[dangerous-triggers]
  issues:
    # Add `opened` once .reprobot/operator.toml has [new_issues].
    types: [labeled, edited, closed]
  issue_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
  # Unlike `pull_request`, it also fires for one that conflicts.
  pull_request_target:
    types: [closed, reopened]
  workflow_dispatch:
    inputs:
      issue:
        description: The number of the issue to investigate
        required: true
      directive:
        description: Which fix to make, if you have decided
        required: false

permissions: {}

# An issue's events wait for its run to end, except for those that ask about the run or end it.
concurrency:
  group: >-
    reprobot-${{ (
      github.event.action == 'closed'
      || startsWith(github.event.comment.body, '@') && (
        contains(github.event.comment.body, ' stop')
        || contains(github.event.comment.body, ' status')
        || contains(github.event.comment.body, ' help')
      )
    ) && format('now-{0}', github.run_id) || github.event.issue.number || github.event.pull_request.number || inputs.issue }}
  queue: max

env:
  REPROBOT_CONFIG: .reprobot/operator.toml
  REPROBOT_SOURCE: __SOURCE__

jobs:
  plan:
    name: Plan
    # This only saves starting a runner. `plan` decides for itself, and checks permissions.
    if: >-
      github.event_name == 'workflow_dispatch'
      || startsWith(github.event.pull_request.head.ref, 'bot/fix-')
      && github.event.pull_request.head.repo.full_name == github.repository
      || github.event_name == 'issues' && (
        github.event.action == 'opened'
        || github.event.action == 'closed'
        || github.event.label.name == 'bot:repro'
        || github.event.action == 'edited' && contains(github.event.issue.labels.*.name, 'triage/needs-info')
      )
      || github.event_name == 'issue_comment' && !startsWith(github.event.comment.body, '<!-- reprobot ') && (
        contains(github.event.comment.body, '@reprobot')
        || contains(github.event.comment.body, '@') && github.event.issue.pull_request && contains(github.event.issue.body, 'reprobot')
        || contains(join(github.event.issue.labels.*.name), 'triage/')
        && (github.event.comment.user.login == github.event.issue.user.login || contains(github.event.comment.body, '@'))
      )
    # One job at a time writes to an issue.
    concurrency:
      group: reprobot-writes-${{ github.event.issue.number || github.event.pull_request.number || inputs.issue }}
      queue: max
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      actions: write # cancels a run that a maintainer stops
      contents: write # deletes the bot's branches
      issues: write # labels and answers
      pull-requests: write # opens the pull request of a confirmed fix
    outputs:
      work: ${{ steps.plan.outputs.work }}
      artifact: ${{ steps.keep.outputs.artifact-id }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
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
          GITHUB_TOKEN: ${{ github.token }}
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
          ref: ${{ github.event.repository.default_branch }}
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
    concurrency:
      group: reprobot-writes-${{ github.event.issue.number || github.event.pull_request.number || inputs.issue }}
      queue: max
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write # pushes the fix and the screenshots
      issues: write # comments and labels
      pull-requests: write # reports a revision
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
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
