# shellcheck shell=bash
# Prints $3 numbered lines of file $1 from line $2, or as many as fit in 16 kB, and says how to go on.
[[ -f $1 ]] || { echo "$1 is not a file."; exit; }
[[ ! -s $1 ]] || grep -qI '' -- "$1" || { echo "$1 is not text."; exit; }

awk -v first="$2" -v count="$3" '
  NR < first { next }
  NR >= first + count || size > 16000 { rest = rest ? rest : NR; next }
  { line = length($0) > 500 ? substr($0, 1, 500) " [line cut]" : $0; size += length(line); print NR "\t" line }
  END {
    if (rest) print "[" NR " lines in all; go on with offset " rest "]"
    else if (NR < first) print "[the file has " NR " lines]"
  }
' <"$1"
