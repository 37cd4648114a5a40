# shellcheck shell=bash
# Has micromamba, at $1, install from channel $2 into prefix $3. Each line of standard input is a
# list of packages, and the first list that can be installed is.
set -uo pipefail

create=("$1" create --yes --no-rc --root-prefix /tmp/mamba --prefix "$3" --override-channels --channel "$2")
while read -ra packages; do
  rm -rf "$3"
  if "${create[@]}" "${packages[@]}" </dev/null >/dev/null 2>/tmp/errors; then
    # Ruby, Go and others build extensions with the compiler that built them. The host's stands in.
    mkdir -p "$3/bin"
    for program in cc gcc c++ g++ cpp ar as ld nm ranlib strip; do
      alias=$3/bin/$(uname -m)-conda-linux-gnu-$program
      [[ -e $alias ]] || { printf '#!/bin/sh\nexec %s "$@"\n' "$program" >"$alias" && chmod +x "$alias"; }
    done
    exit 0
  fi
done
cat /tmp/errors
exit 1
