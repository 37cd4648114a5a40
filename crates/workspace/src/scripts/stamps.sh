# shellcheck shell=bash
# Prints the change time and the path of each tracked file, but for those that the build regenerates.
git --git-dir="$BASELINE_GIT" ls-files -z |
  grep -zvxFf <(tr '\0' '\n' <"$REGENERATED") |
  xargs -0 -r stat --printf '%F%.9Z %n\0' -- 2>/dev/null |
  sed -z '/^directory/d; s/^[a-z ]*//'
