#!/usr/bin/env bash
# run-once.sh FOLDER PROGRAM...: a runner for Cargo, with which several `cargo test` share the suites.
# The first to reach a suite claims it in FOLDER and runs it.
set -euo pipefail
claim=$1/claimed-$(basename "$2")
shift

# Only suites are in deps/. The programs of doc tests all have one name.
if [[ $1 = */deps/* ]] && ! mkdir "$claim" 2>/dev/null; then
  [ -d "$claim" ]  # any other failure of mkdir must not pass for a claim
  echo "The other run has this suite."
  exit
fi
exec "$@"
