# A tag such as v0.2.0 publishes Linux archives for x86-64 and arm64, with their checksums.
name: release

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency: release-${{ github.ref_name }}

jobs:
  build:
    name: Build
    strategy:
      matrix:
        # The oldest runners that GitHub keeps, since a binary needs the glibc that it was built with.
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Build the archive
        run: |
          scripts/release
          version=$(target/release/reprobot --version)
          if [[ $version != "reprobot ${GITHUB_REF_NAME#v}" ]]; then
            echo "::error::The tag does not match the version in Cargo.toml: $version"
            exit 1
          fi
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.runner }}
          path: target/dist/*.tar.gz*
          if-no-files-found: error

  publish:
    name: Publish
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write # creates the release
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum --check ./*.sha256
          downloads=$GITHUB_SERVER_URL/$GH_REPO/releases/download/$GITHUB_REF_NAME
          {
            printf 'Sources for "reprobot init --source", or for the variable REPROBOT_SOURCE:\n\n'
            cat ./*.sha256 | while read -r sum name; do echo "    $downloads/$name#$sum"; done
          } >notes.md
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md ./*.tar.gz ./*.sha256
