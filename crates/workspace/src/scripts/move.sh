# shellcheck shell=bash
# Moves the checkout to commit $1. Standard input is a pack of the
# commit, or empty if the history has all of it.
set -euo pipefail

git cat-file -e "$1" 2>/dev/null || echo "$1" >>.git/shallow
[[ ! -s /dev/stdin ]] || git index-pack --stdin >/dev/null
git reset --quiet --hard "$1"
