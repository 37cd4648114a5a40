# shellcheck shell=bash
# Searches path $2 for pattern $1, with $3 lines of context. A minified file's lines are cut short.
options=(-nIE --context="$3" -e "$1")

if [[ $2 == /* && $2 != "$PWD"* ]] || git check-ignore --quiet -- "$2" 2>/dev/null; then
  grep -r "${options[@]}" -- "$2"
else
  # Apart, since `git grep --untracked` passes over tracked files that match an ignore pattern.
  git grep --heading "${options[@]}" -- "$2"
  git ls-files -z --others --exclude-standard -- "$2" | xargs -0 -r grep -H "${options[@]}" --
fi | cut -c 1-300
