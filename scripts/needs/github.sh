# shellcheck shell=bash
# Others' accounts of GitHub: an emulator, its OpenAPI description, and real webhook payloads.

export GITHUB_PEERS=$TOOLS/github-peers
if [ ! -f "$GITHUB_PEERS/openapi-24.0.0.json" ]; then
  mkdir -p "$GITHUB_PEERS"
  npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$GITHUB_PEERS" \
    emulate@0.12.2 @octokit/webhooks-examples@7.6.1 ajv-cli@5.0.0
  # The whole package unpacks to 400 MB.
  openapi_archive=$(cd "$GITHUB_PEERS" && npm pack --silent @octokit/openapi@24.0.0)
  tar -xzOf "$GITHUB_PEERS/$openapi_archive" package/generated/api.github.com.json >"$GITHUB_PEERS/openapi.part"
  rm "$GITHUB_PEERS/$openapi_archive"
  mv "$GITHUB_PEERS/openapi.part" "$GITHUB_PEERS/openapi-24.0.0.json"
fi
