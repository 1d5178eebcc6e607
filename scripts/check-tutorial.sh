#!/usr/bin/env bash
# Follows "Your first ten minutes" in docs/own-queue.md, in a new crate outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
croupier=$PWD scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

blocks() { # LANGUAGE
  awk -v fence="\`\`\`$1" '/^## / { is_there = /first ten minutes/ } /^```/ { inside = ($0 == fence); next } is_there && inside' \
    "$croupier/docs/own-queue.md"
}

cargo new --quiet --lib --vcs none "$scratch/my-queue"
cd "$scratch/my-queue"
# The lock file only spares the check from whatever was published today.
cp "$croupier/Cargo.lock" .
blocks toml | sed "s|CHECKOUT|$croupier|" >>Cargo.toml
mkdir benches
blocks rust >benches/queue.rs
blocks sh >steps.sh
cargo bench --bench queue --no-run
echo "The first build took $SECONDS s."
bash -euxo pipefail steps.sh | tee output.txt
for expected in 'mine/adaptive' 'croupier/recv' 'mine: no fault found' 'progress: ' 'pairs'; do
  grep -qF "$expected" output.txt || { echo "error: the output lacks \"$expected\"" >&2 && exit 1; }
done
echo "All of it took $SECONDS s."
