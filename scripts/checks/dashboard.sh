# shellcheck shell=bash
# Lints and type-checks the dashboard's script, with the tools that bench.sh has installed.

"$TOOLS/flue-checks/node_modules/.bin/biome" ci --error-on-warnings crates/server/assets/live.js
"$TOOLS/flue-checks/node_modules/.bin/tsc" --noEmit --strict --allowJs --checkJs --target es2022 \
  --moduleDetection force crates/server/assets/live.js
