# shellcheck shell=bash
# Audits the workflows and the action that `reprobot init` writes, and the project's own.

if [ ! -x "$TOOLS/zizmor/bin/zizmor" ]; then
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  python3 -m venv "$TOOLS/zizmor"
  "$TOOLS/zizmor/bin/pip" install --quiet zizmor==1.34.0
fi

initialised=$(mktemp -d)
examples/make library "$initialised/library" >/dev/null
env -i PATH="$PATH" "${CARGO_TARGET_DIR:-target}/debug/reprobot" init --prove --repo "$initialised/library" >/dev/null
"$TOOLS/zizmor/bin/zizmor" --offline --strict-collection "$initialised/library"
rm -rf "$initialised"
"$TOOLS/zizmor/bin/zizmor" --offline --strict-collection .github
