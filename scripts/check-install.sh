#!/usr/bin/env bash
# Installs the committed tree from its path, from a git URL and from its packages, and has each binary
# sweep and write its page in an empty folder. Then a program depends on the channel, in each of those three ways.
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
cargo package --quiet --locked --no-verify --workspace
for package in target/package/croupier-*.crate; do tar -xf "$package" -C "$scratch"; done
mpmc=$(echo "$scratch"/croupier-mpmc-*/) patches=()
for part in audit core mpmc; do
  patches+=(--config "patch.crates-io.croupier-$part.path='$(echo "$scratch/croupier-$part"-*/)'")
done
check package --path "$scratch"/croupier-[0-9]*/ "${patches[@]}"

depend() { # NAME SOURCE...
  cargo new --quiet --vcs none "$scratch/$1"
  (cd "$scratch/$1" && cargo add --quiet croupier-mpmc "${@:2}")
  { echo 'fn main() {' && awk '/^```/ { if (inside) exit; inside = ($0 == "```rust"); next } inside' mpmc/README.md && echo '}'; } >"$scratch/$1/src/main.rs"
  cargo run --quiet --manifest-path "$scratch/$1/Cargo.toml"
  echo "$1: ok"
}

depend by-path --path "$PWD/mpmc"
depend by-git --git "file://$PWD"
depend by-package --path "$mpmc"
