# shellcheck shell=bash
# Moves the checkout to commit $1. Standard input is a pack of it, if the history lacks it.
set -euo pipefail

if ! git cat-file -e "$1" 2>/dev/null; then
  git index-pack --stdin >/dev/null
  echo "$1" >>.git/shallow
fi
git reset --quiet --hard "$1"
