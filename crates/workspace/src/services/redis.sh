# shellcheck shell=bash
# With a save point, it writes its data out when it stops.
serve() { exec redis-server --port "$PORT" --dir "$DATA" --save 86400 1 --requirepass "${REDIS_PASSWORD:-}"; }

is_ready() { [[ $(redis-cli -p "$PORT" ping 2>&1) == @(PONG|NOAUTH*) ]]; }
