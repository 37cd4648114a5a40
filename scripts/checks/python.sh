# shellcheck shell=bash
# Lints and type-checks the example projects, the benchmarks and the check against the vendors' SDKs.

if [ ! -x "$TOOLS/python-checks/bin/mypy" ]; then
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  python3 -m venv "$TOOLS/python-checks"
  "$TOOLS/python-checks/bin/pip" install --quiet ruff==0.17.8 mypy==2.5.0
fi

"$TOOLS/python-checks/bin/ruff" check --no-cache --select E,F,W,I,B,UP examples bench
"$TOOLS/python-checks/bin/ruff" format --no-cache --check examples bench
for example in examples/{library,cli,http,admin}/project; do
  "$TOOLS/python-checks/bin/mypy" --strict --cache-dir "$TOOLS/python-checks/cache" "$example"
done
"$TOOLS/python-checks/bin/mypy" --strict --cache-dir "$TOOLS/python-checks/cache" --config-file bench/pyproject.toml bench

vendors=crates/reprobot/tests/it/routing/vendors
"$TOOLS/python-checks/bin/ruff" check --no-cache --line-length 100 --select E,F,W,I,B,UP "$vendors"
"$TOOLS/python-checks/bin/ruff" format --no-cache --line-length 100 --check "$vendors"
"$TOOLS/python-checks/bin/mypy" --strict --cache-dir "$TOOLS/python-checks/cache" \
  --python-executable "$TOOLS/vendor-sdks/bin/python" "$vendors"

mcp_client=crates/reprobot/tests/it/prove/mcp_client.py
"$TOOLS/python-checks/bin/ruff" check --no-cache --select E,F,W,I,B,UP "$mcp_client"
"$TOOLS/python-checks/bin/ruff" format --no-cache --check "$mcp_client"
"$TOOLS/python-checks/bin/mypy" --strict --cache-dir "$TOOLS/python-checks/cache" \
  --python-executable "$TOOLS/mcp-2.3.0/bin/python" "$mcp_client"
