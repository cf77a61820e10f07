#!/usr/bin/env bash
# Checks the SQL that the given pgaq binary installs, in a local database under PGAQ_DATA_DIR: with
# plpgsql_check, and against docs/reference.md. With --write, it writes that page anew instead.
set -euo pipefail
pgaq=$1
: "${PGAQ_DATA_DIR:?name a scratch folder}"
here=$(dirname "$0")
page=$here/../docs/reference.md

trap '"$pgaq" local stop' EXIT
"$pgaq" local start
url=$("$pgaq" local url)
"$pgaq" --database-url "$url" install --oracle
run() { psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 "$@" "$url"; }
reference() { run --no-align --tuples-only --file "$here/reference.sql"; }

if [ "${2:-}" = --write ]; then
  reference >"$page"
else
  run --file "$here/plpgsql_check.sql"
  reference | diff --unified "$page" - || {
    echo "docs/reference.md is out of date: run this again with --write" >&2
    exit 1
  }
fi
