# shellcheck shell=bash
# Small files, since every view of the tree copies those that it writes to.
options=(--no-defaults --datadir="$DATA" --skip-log-bin --performance-schema=OFF --loose-mysqlx=OFF
  --loose-innodb-redo-log-capacity=8M --innodb-doublewrite=OFF --innodb-flush-log-at-trx-commit=0
  --innodb-use-native-aio=OFF)

quoted() {
  local text=${1//\\/\\\\}
  echo "'${text//\'/\'\'}'"
}

initialise() {
  local root database user
  root=$(quoted "${MYSQL_ROOT_PASSWORD:-${MARIADB_ROOT_PASSWORD:-}}")
  database=${MYSQL_DATABASE:-${MARIADB_DATABASE:-}}
  user=${MYSQL_USER:-${MARIADB_USER:-root}}
  {
    echo "ALTER USER root@localhost IDENTIFIED BY $root;"
    [[ -z $database ]] || echo "CREATE DATABASE IF NOT EXISTS \`${database//\`/\`\`}\`;"
    if [[ $user != root ]]; then
      echo "CREATE USER $(quoted "$user") IDENTIFIED BY $(quoted "${MYSQL_PASSWORD:-${MARIADB_PASSWORD:-}}");"
      echo "GRANT ALL ON *.* TO $(quoted "$user");"
    fi
  } >/tmp/initialise.sql
  mysqld "${options[@]}" --initialize-insecure --init-file=/tmp/initialise.sql
}

serve() {
  rm -f /tmp/mysql.sock.lock
  exec mysqld "${options[@]}" --port="$PORT" --socket=/tmp/mysql.sock
}
