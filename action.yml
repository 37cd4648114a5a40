name: Install reprobot
description: Installs reprobot on an Ubuntu runner, and can prepare its sandbox.

inputs:
  source:
    description: >-
      A git repository to build, as URL or URL#REVISION, or a release archive, as
      URL.tar.gz#SHA256. Without it, the repository that holds this action is built.
    default: ""
  sandbox:
    description: Also install bubblewrap and the browser driver, and allow user namespaces.
    default: "false"

runs:
  using: composite
  steps:
    # Nothing comes from the Actions cache, to which the job that runs untrusted code can write.
    - name: Install reprobot
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        SOURCE: ${{ inputs.source }}
      run: | # zizmor: ignore[github-env] it adds a fixed folder to PATH
        root=$PWD/reprobot-program
        url=${SOURCE%%#*}
        pin=${SOURCE#"$url"}
        pin=${pin#\#}
        mkdir -p "$root/bin"
        if [[ $url == *.tar.gz ]]; then
          : "${pin:?give the archive as URL#SHA256}"
          curl --fail --silent --show-error --location --retry 3 --output reprobot.tar.gz "$url"
          echo "$pin  reprobot.tar.gz" | sha256sum --check --quiet
          mkdir -p "$root/archive"
          tar -xzf reprobot.tar.gz -C "$root/archive"
          find "$root/archive" -type f -name reprobot -perm -u+x -exec cp {} "$root/bin" \;
        elif [[ $url ]]; then
          cargo install --locked --root "$root" --git "$url" ${pin:+--rev "$pin"} reprobot
        elif [[ -d $GITHUB_ACTION_PATH/crates/reprobot ]]; then
          cargo install --locked --root "$root" --path "$GITHUB_ACTION_PATH/crates/reprobot"
        elif ! command -v reprobot; then
          echo "::error::Set the repository variable REPROBOT_SOURCE to where reprobot comes from."
          exit 1
        fi
        echo "$root/bin" >>"$GITHUB_PATH"

    - name: Prepare the sandbox
      if: inputs.sandbox == 'true'
      shell: bash
      run: | # zizmor: ignore[adhoc-packages] one pinned version
        if ! command -v bwrap; then
          sudo apt-get update -qq
          sudo apt-get install -qq bubblewrap
        fi
        # Ubuntu restricts user namespaces. A hosted runner is thrown away after this job.
        if [[ $RUNNER_ENVIRONMENT == github-hosted ]]; then
          sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
          npm install --global --no-audit --no-fund agent-browser@0.41.2
        fi
