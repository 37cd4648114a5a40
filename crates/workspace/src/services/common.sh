# shellcheck shell=bash
# Starts a service that keeps its data in $DATA and listens on $PORT. The service's own script
# follows this one: it defines `serve`, and may replace `initialise` and `is_ready`.
set -eo pipefail

initialise() { mkdir "$DATA"; }

is_ready() { : <>"/dev/tcp/localhost/$PORT"; }

start() {
  mkdir -p "${DATA%/*}"
  [[ -d $DATA ]] || initialise
  serve
}

# Fails as soon as process group $1 has gone.
await() {
  until is_ready >/dev/null 2>&1; do
    kill -0 -- "-$1" 2>/dev/null || exit 1
    sleep 0.02
  done
}
