# shellcheck shell=bash
# Lints and type-checks the benchmarks' driver for Flue. python.sh covers their Python.

flue=$TOOLS/flue-checks
if [ ! -x "$flue/node_modules/.bin/tsc" ]; then
  mkdir -p "$flue"
  npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$flue" \
    @flue/runtime@0.11.1 @types/node@24 typescript@5.9.3 @biomejs/biome@2.6.12
fi

"$flue/node_modules/.bin/biome" ci --error-on-warnings bench/peers/flue/workflows
# Beside the packages, so that its imports resolve.
cp bench/peers/flue/workflows/converse.ts "$flue/converse.mts"
(cd "$flue" && node_modules/.bin/tsc --noEmit --strict --skipLibCheck --module nodenext converse.mts)
