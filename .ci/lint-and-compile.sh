#!/usr/bin/env bash
# A RUSTC_WORKSPACE_WRAPPER, which has Clippy and rustdoc check each of our crates as it is compiled.
# `cargo clippy` and `cargo doc` find the same, but go through every dependency a second time,
# which takes a minute on two cores.
set -euo pipefail

clippy-driver "$@" --deny warnings

# What `cargo doc` documents: the libraries, and the benchmark with its private items.
case " $* " in
  *" --test "* | *" --print"*) exit ;;
  *" --crate-type lib "*) arguments=() ;;
  *" --crate-name pgaq_bench "*) arguments=(--document-private-items) ;;
  *) exit ;;
esac

# Rustdoc takes the compiler's arguments, but for those that say what to write and where.
shift
while (($#)); do
  case $1 in
    --emit=*) ;;
    --out-dir) shift ;;
    *) arguments+=("$1") ;;
  esac
  shift
done
pages=$(mktemp -d)
trap 'rm -rf "$pages"' EXIT
rustdoc "${arguments[@]}" --out-dir "$pages" --deny warnings
