# shellcheck shell=bash
# Searches path $2 for pattern $1, with $3 lines of context. A minified file's lines are cut short.
set -o pipefail

if [[ $2 == /* && $2 != "$PWD"* ]] || git check-ignore --quiet -- "$2" 2>/dev/null; then
  grep -rnIE --context="$3" --no-group-separator -e "$1" -- "$2"
else
  git grep -nIE --untracked --heading --context="$3" -e "$1" -- "$2"
fi | cut -c 1-300
