# shellcheck shell=bash
# Takes the tree as it is now for the one that later changes are measured against.
# The record is a second git folder, so that it survives whatever is done with the first.
set -euo pipefail

# What set-up and build left behind is nobody's change, whether the project ignores it or not.
leftovers=$(git -c core.quotePath=false ls-files --others --exclude-standard --directory --no-empty-directory)
[[ -z $leftovers ]] || sed 's/[][*?\\]/\\&/g; s|^|/|' <<<"$leftovers" >>.git/info/exclude

git diff --name-only >"$TOUCHED"
# shellcheck disable=SC2016
git ls-files -z | xargs -0 -r sh -c 'find "$@" -maxdepth 0 -cnewer "$0" -print0' "$CHECKED_OUT" >"$REGENERATED" 2>/dev/null || true
rm -rf "$BASELINE_GIT"
mkdir "$BASELINE_GIT"
find .git -mindepth 1 -maxdepth 1 ! -name modules -exec cp -a -t "$BASELINE_GIT" {} +
git --git-dir="$BASELINE_GIT" --work-tree=. add --update
