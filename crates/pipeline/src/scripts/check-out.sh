# shellcheck shell=bash
# Makes the tree a checkout of commit $1, with a git folder that is generated, never the user's.
# $2 is the object format and $3 the history's folder. Files that did not change keep their times.
set -euo pipefail

rm -rf ../state/git ../state/old
mkdir -p .git ../state
mv .git ../state/old
git init --quiet --template= --initial-branch=main --object-format="$2"
for kept in index modules; do
  [[ ! -e ../state/old/$kept ]] || mv "../state/old/$kept" .git
done
rm -rf ../state/old

mkdir .git/info
echo "$3" >.git/objects/info/alternates
# Line ends aside, files stay what the commit holds, so that a patch is the plain difference.
echo '* -filter -ident -working-tree-encoding' >.git/info/attributes
for file in info/exclude packed-refs shallow; do
  [[ ! -s ../state/given/$file ]] || cp "../state/given/$file" ".git/$file"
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
