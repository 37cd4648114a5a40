# shellcheck shell=bash
# Makes the tree a checkout of commit $1, with a git folder that is generated, never the user's.
# $2 is the object format and $3 the history's folder. Files that did not change keep their times.
set -euo pipefail

rm -rf "$BASELINE_GIT" "$OLD_GIT"
mkdir -p .git
mv .git "$OLD_GIT"
git init --quiet --template= --initial-branch=main --object-format="$2"
for kept in index modules; do
  [[ ! -e $OLD_GIT/$kept ]] || mv "$OLD_GIT/$kept" .git
done
rm -rf "$OLD_GIT"

mkdir .git/info
echo "$3" >.git/objects/info/alternates
# Line ends aside, files stay what the commit holds, so that a patch is the plain difference.
echo '* -filter -ident -working-tree-encoding' >.git/info/attributes
for file in info/exclude packed-refs shallow; do
  [[ ! -s $GIT_FILES/$file ]] || cp "$GIT_FILES/$file" ".git/$file"
done
# An overlay or a copy changes every inode, but no size or time.
cat >>.git/config <<CONFIG
[core]
checkStat = minimal
trustCtime = false
[gc]
auto = 0
[user]
name = reprobot
email = reprobot@localhost
CONFIG

git reset --quiet --hard "$1"
# File times move in ticks of up to 10 ms, and what is written next must fall in a later one.
touch "$CHECKED_OUT"
sleep 0.011
