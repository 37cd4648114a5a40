# shellcheck shell=bash
# Waits until host $1 answers on port $2, and fails as soon as process group $3 has gone.
# Any answer to a request for path $4 will do: an error page may be the very bug.
answers() {
  exec 3<>"/dev/tcp/$1/$2" &&
    printf 'GET %s HTTP/1.1\r\nHost: %s:%s\r\nConnection: close\r\n\r\n' "$4" "$1" "$2" >&3 &&
    read -r -n 1 <&3
}

until (answers "$@") 2>/dev/null; do
  kill -0 -- "-$3" 2>/dev/null || exit 1
  sleep 0.05
done
