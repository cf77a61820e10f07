#!/bin/sh
# Runs the shop on two empty databases, whose URLs are SHOP and WAREHOUSE. See README.md.
set -eu
: "${SHOP:?}" "${WAREHOUSE:?}"
cd "$(dirname "$0")"
export DATABASE_URL="$SHOP"

DATABASE_URL=$WAREHOUSE node warehouse.js setup
.venv/bin/python orders.py setup "$WAREHOUSE"

# Nothing else is running yet, and the orders are safe all the same.
.venv/bin/python orders.py order tea 3
.venv/bin/python orders.py order mug 2
.venv/bin/python orders.py order teapot 1

.venv/bin/python orders.py work &
orders=$!
DATABASE_URL=$WAREHOUSE node warehouse.js work &
warehouse=$!
pgaq run >&2 &
daemon=$!
trap 'kill $orders $warehouse $daemon; wait' EXIT

psql -Xq --pset footer=off --set ON_ERROR_STOP=1 --file report.sql "$WAREHOUSE"
