# shellcheck shell=bash
# Chromium, and the native binary of agent-browser, which drives it.

agent_browser_version=0.41.2
if [ "$("$TOOLS/bin/agent-browser" --version 2>/dev/null)" != "agent-browser $agent_browser_version" ]; then
  mkdir -p "$TOOLS/bin"
  # The package's own launcher would start Node for every command.
  agent_browser_archive=$(cd "$TOOLS" && npm pack --silent "agent-browser@$agent_browser_version")
  tar -xzOf "$TOOLS/$agent_browser_archive" "package/bin/agent-browser-linux-$(node -p process.arch)" \
    >"$TOOLS/bin/agent-browser"
  chmod +x "$TOOLS/bin/agent-browser"
  rm "$TOOLS/$agent_browser_archive"
fi

if ! command -v chromium google-chrome >/dev/null; then
  if grep -qx 'ID=ubuntu' /etc/os-release; then
    # Ubuntu's Chromium is a snap, which cannot start inside another sandbox.
    HOME=$TOOLS agent-browser install --with-deps
    ln -sf "$(find "$TOOLS/.agent-browser" -type f -name chrome -print -quit)" "$TOOLS/bin/chromium"
  else
    apt_install chromium
  fi
fi
