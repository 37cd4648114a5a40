# shellcheck shell=bash
# A private PostgreSQL on loopback, for as long as the tests run.

newest_postgres() {
  compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort -V | tail -n 1
}

newest_postgres >/dev/null || apt_install postgresql
postgres_bin=$(dirname "$(newest_postgres)")
postgres_dir=$(mktemp -d)

# PostgreSQL refuses to run as root.
postgres_run=(env -C "$postgres_dir")
if [ "$(id -u)" = 0 ]; then
  chown postgres "$postgres_dir"
  postgres_run+=(setpriv --reuid=postgres --regid=postgres --init-groups)
fi

postgres_password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "$postgres_password" >"$postgres_dir/password"
chmod 644 "$postgres_dir/password" # the folder is private
"${postgres_run[@]}" "$postgres_bin/initdb" --pgdata=data --username=reprobot --pwfile=password \
  --auth=scram-sha-256 --encoding=UTF8 --locale=C --no-sync >/dev/null

stop_postgres() {
  "${postgres_run[@]}" "$postgres_bin/pg_ctl" stop --pgdata=data --mode=immediate --silent
  rm -rf "$postgres_dir"
}
on_exit stop_postgres

# Below the range that the kernel hands out, and tried again if it is taken.
for _ in 1 2 3 4 5; do
  postgres_port=$((20000 + RANDOM % 10000))
  if "${postgres_run[@]}" "$postgres_bin/pg_ctl" start --pgdata=data --log=log --silent \
    --options="-h 127.0.0.1 -p $postgres_port -k '' -c max_connections=300"; then
    export REPROBOT_TEST_POSTGRES="postgres://reprobot:$postgres_password@127.0.0.1:$postgres_port"
    break
  fi
done
: "${REPROBOT_TEST_POSTGRES:?PostgreSQL did not start: $(cat "$postgres_dir/log")}"
