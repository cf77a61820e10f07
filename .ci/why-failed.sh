#!/usr/bin/env bash
# why-failed.sh LOG: prints the part of a failed job's log that says why.
# That is each failed Rust test's panic and Cargo's errors, or else the end of the log.
set -euo pipefail
lines_of_a_panic=20
lines_of_a_log=60
columns=600  # an assertion may quote a whole script

if grep --quiet --text '^---- .* stdout ----$' "$1"; then
  awk -v limit=$lines_of_a_panic '
    /^---- .* stdout ----$/ { in_failure = 1; left = 0; print; next }
    /^failures:$/ { in_failure = 0 }
    in_failure && /^(thread .* panicked at|Error: |note: test did not panic)/ { left = limit }
    /^(stack backtrace:|note: run with .RUST_BACKTRACE)/ { left = 0 }
    in_failure && NF && left-- > 0 || !in_failure && /^error|process didn.t exit/
  ' "$1"
else
  tail --lines $lines_of_a_log "$1"
fi | cut --characters -$columns
