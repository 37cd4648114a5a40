# shellcheck shell=bash
# Lists what the build wrote. Dependencies do not count, nor the parts of Cargo's cache that hold them.
find . \( -name .git -o -name node_modules \
  -o -path '*/target/*' \( -name deps -o -name build -o -name incremental -o -name .fingerprint \) \) -prune \
  -o ! -type d -cnewer "$BUILD_BEGAN" -printf '%P\0' >>"$BUILD_OUTPUT" 2>/dev/null
sort --zero-terminated --unique --output="$BUILD_OUTPUT" "$BUILD_OUTPUT"
