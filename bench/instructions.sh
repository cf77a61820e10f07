#!/usr/bin/env bash
# Counts the instructions that PostgreSQL spends on one call of each hot path, with callgrind.
# Unlike a time, a count is the same from run to run, so it can show a change of one percent.
#
# Usage: bench/instructions.sh PGAQ_COMMAND [CASE...]
# Needs valgrind, libfaketime, and PostgreSQL's programs in PGAQ_PG_BIN or Debian's place for them.
set -euo pipefail
pgaq=$1
shift
bin=${PGAQ_PG_BIN:-$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)}

payload="jsonb_build_object('order', 42, 'note', repeat('x', 100))"
payloads="array_fill($payload, array[100])"
declare -A statement=(
  [enqueue]="select pgaq.enqueue('empty', $payload)"
  [dequeue]="select * from pgaq.dequeue('full')"
  [enqueue_100]="select pgaq.enqueue_batch('empty', $payloads)"
  [dequeue_100]="select * from pgaq.dequeue('full', 100)"
  [lease]="select * from pgaq.lease('full', '1 hour')"
)
# A run of the larger number of calls, less one of the smaller, leaves out what only the first cost.
declare -A calls=([enqueue]=400 [dequeue]=1000 [enqueue_100]=40 [dequeue_100]=60 [lease]=200)
warm_up_calls=20
[ $# -gt 0 ] || set -- enqueue dequeue enqueue_100 dequeue_100 lease

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
as_server=()
if [ "$(id -u)" = 0 ]; then
  chown nobody "$scratch"
  as_server=(runuser -u nobody --)
fi
"$pgaq" install --print >"$scratch/install.sql"
cd "$scratch"

# Valgrind is some fifty times slower, so cursors would expire fifty times as often. This clock
# moves by a fixed step each time it is read, which makes a call take about as long as it really does.
steady_clock=(faketime -f '+1d i0.00002')

prepare() {
  "${as_server[@]}" "$bin/initdb" --username postgres --auth trust --encoding UTF8 --no-locale \
    --no-sync model >/dev/null
  "${as_server[@]}" "$bin/pg_ctl" -D model -l log -o "-h '' -k $scratch -c fsync=off" start >/dev/null
  "$bin/psql" -Xq -h "$scratch" -U postgres -v ON_ERROR_STOP=1 -o /dev/null -f install.sql -f - <<SQL || true
    create role app;
    select pgaq.create_queue(name), pgaq.grant_queue(name, 'app', 'enqueue'),
      pgaq.grant_queue(name, 'app', 'dequeue') from unnest('{empty,full}'::text[]) name;
    select pgaq.enqueue_batch('full', $payloads) from generate_series(1, 100);
    vacuum;
SQL
  "${as_server[@]}" "$bin/pg_ctl" -D model stop >/dev/null
}

# The instructions of a backend that runs a statement so many times, as an ordinary role.
count() {
  rm -rf data
  cp -a model data
  {
    echo "select setseed(0)"
    echo "set role app"
    echo "prepare call as $1"
    for _ in $(seq "$2"); do echo "execute call"; done
  } | "${as_server[@]}" "${steady_clock[@]}" valgrind --tool=callgrind --callgrind-out-file=profile \
    "$bin/postgres" --single -D data -c fsync=off -c exit_on_error=on postgres 2>messages >/dev/null ||
    { cat messages >&2; exit 1; }
  sed -n 's/^summary: //p' profile
}

prepare
for name; do
  few=$(count "${statement[$name]}" "$warm_up_calls")
  many=$(count "${statement[$name]}" $((warm_up_calls + calls[$name])))
  printf '%-12s %9d\n' "$name" $(((many - few) / calls[$name]))
done
