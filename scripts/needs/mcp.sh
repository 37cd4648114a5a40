# shellcheck shell=bash
# The official Python SDK, as a client of `reprobot mcp`.

if [ ! -x "$TOOLS/mcp-2.3.0/bin/mcp" ]; then
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  python3 -m venv "$TOOLS/mcp-2.3.0"
  "$TOOLS/mcp-2.3.0/bin/pip" install --quiet mcp==2.3.0
fi
