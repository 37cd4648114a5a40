# Written by `reprobot init --prove`. It runs each pull request's tests without and with its change.
# It has a read-only token and no secrets, so it is safe for forks.
name: reprobot prove

on:
  pull_request:

permissions: {}

concurrency:
  group: reprobot-prove-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  REPROBOT_SOURCE: __SOURCE__

jobs:
  prove:
    name: Prove
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      # This is the pull request merged into its base, which is the first parent.
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: ./.github/actions/reprobot # zizmor: ignore[self-repository] older runners lack $/
        continue-on-error: true
        with:
          source: ${{ env.REPROBOT_SOURCE }}
          sandbox: "true"
      - name: Prove the change
        # Only `refuted` fails the check.
        run: |
          reprobot prove --base HEAD^ --head HEAD --annotate || status=$?
          case ${status:-0} in
            0 | 125) ;;
            1) exit 1 ;;
            *) echo "::warning title=reprobot::There is no verdict. The job's log says why." ;;
          esac
