#!/usr/bin/env bash
# with-postgres.sh COMMAND...: runs a command, such as clients/python/check, beside a scratch server.
# The command gets PGAQ_TEST_URL, a superuser's URL, and PGAQ_BIN, which is built unless it is set.
# While it runs, the server lets in every login from this machine.
set -euo pipefail
: "${1:?usage: with-postgres.sh COMMAND...}"
checkout=$(cd "$(dirname "$0")/.." && pwd)

if [ -z "${PGAQ_BIN:-}" ]; then
  (cd "$checkout" && cargo build --quiet --locked --bin pgaq --target-dir target)
  export PGAQ_BIN=$checkout/target/debug/pgaq
fi

# Debian keeps the server's programs off the PATH.
initdb=$(compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort --version-sort | tail -1) ||
  initdb=$(command -v initdb) || true
programs=${PGAQ_PG_BIN:-${initdb%/initdb}}
: "${programs:?install PostgreSQL, or name the folder of its programs in PGAQ_PG_BIN}"

scratch=$(mktemp -d)
as_server=()
if [ "$(id -u)" = 0 ]; then  # PostgreSQL refuses to run as root
  chown nobody "$scratch"
  as_server=(runuser --user nobody --)
fi
server() { (cd / && PGDATA=$scratch/data "${as_server[@]}" "$programs/$1" "${@:2}" >/dev/null); }
clean_up() {
  [ ! -e "$scratch/data/postmaster.pid" ] || server pg_ctl stop --mode immediate
  rm -rf "$scratch"
}
trap clean_up EXIT

server initdb --no-sync --encoding UTF8 --locale C --username postgres --auth trust
cat >>"$scratch/data/postgresql.conf" <<EOF
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
max_connections = 400
max_prepared_transactions = 20
fsync = off
full_page_writes = off
EOF

# The ports lie below those that the system hands out. One may be taken, so several are tried.
for tries_left in {4..0}; do
  port=$((10000 + RANDOM % 22000))
  server pg_ctl start --log "$scratch/log" --options "-p $port" && break
  ((tries_left)) || { cat "$scratch/log" >&2 && exit 1; }
done

PGAQ_TEST_URL=postgres://postgres@127.0.0.1:$port/postgres PATH=$programs:$PATH "$@"
