# shellcheck shell=bash
# Takes the tree as it is now for the one that later changes are measured against.
# The record is a second git folder, so that it survives whatever is done with the first.
set -euo pipefail

# What set-up and build left behind is nobody's change, whether the project ignores it or not.
leftovers=$(git -c core.quotePath=false ls-files --others --exclude-standard --directory --no-empty-directory)
[[ -z $leftovers ]] || sed 's/[][*?\\]/\\&/g; s|^|/|' <<<"$leftovers" >>.git/info/exclude

git diff --name-only >../state/touched
rm -rf ../state/git
mkdir ../state/git
find .git -mindepth 1 -maxdepth 1 ! -name modules -exec cp -a -t ../state/git {} +
git --git-dir=../state/git --work-tree=. add --update
