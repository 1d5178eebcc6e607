#!/usr/bin/env bash
# Installs the committed tree from its path, from a git URL and from its package, and has each
# binary sweep and write its page in an empty folder.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=$PWD/target

check() { # NAME SOURCE...
  cargo install --quiet --locked --root "$scratch/$1" "${@:2}"
  (cd "$(mktemp -d -p "$scratch")" && "$scratch/$1/bin/croupier" sweep -n 2 -t 100 --trials 1 &>/dev/null &&
    grep -q '<svg' reports/sweep-*.html)
  echo "$1: ok"
}

check path --path .
check git --git "file://$PWD"
cargo package --quiet --locked --no-verify
tar -xf target/package/croupier-*.crate -C "$scratch"
check package --path "$scratch"/croupier-*/
