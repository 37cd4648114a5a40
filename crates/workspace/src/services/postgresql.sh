# shellcheck shell=bash
user=${POSTGRES_USER:-postgres}
database=${POSTGRES_DB:-$user}

initialise() {
  local options=(--username="$user" --encoding=UTF8 --locale=C.UTF-8 --nosync --auth-local=trust)
  if [[ -n ${POSTGRES_PASSWORD:-} ]]; then
    echo "$POSTGRES_PASSWORD" >/tmp/password
    options+=(--pwfile=/tmp/password --auth-host="${POSTGRES_HOST_AUTH_METHOD:-md5}")
  fi
  # Every view of the tree copies the segment that it writes to.
  [[ $(initdb --help) != *wal-segsize* ]] || options+=(--wal-segsize=1)
  initdb "${options[@]}" "$DATA" >/dev/null
  {
    [[ $database == postgres ]] || echo "CREATE DATABASE \"${database//\"/\"\"}\""
    # For clients that name no user.
    [[ $user == "$USER" ]] || echo "CREATE ROLE \"$USER\" SUPERUSER LOGIN"
  } | postgres --single -F -D "$DATA" postgres >/dev/null
}

serve() {
  rm -f "$DATA/postmaster.pid"
  exec postgres -D "$DATA" -p "$PORT" -k /tmp -F -c full_page_writes=off -c shared_buffers=32MB
}

is_ready() { pg_isready --host=/tmp --port="$PORT" --username="$user" --dbname=postgres; }
