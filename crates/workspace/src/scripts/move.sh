# shellcheck shell=bash
# Moves the checkout to commit $1, without the build's output. Standard input is a pack of the
# commit, or empty if the history has all of it.
set -euo pipefail

git cat-file -e "$1" 2>/dev/null || echo "$1" >>.git/shallow
[[ ! -s /dev/stdin ]] || git index-pack --stdin >/dev/null
[[ ! -f "$BUILD_OUTPUT" ]] || xargs -0 -r rm -f -- <"$BUILD_OUTPUT"
git reset --quiet --hard "$1"
