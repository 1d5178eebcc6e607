#!/usr/bin/env bash
# Follows "Your first ten minutes" in docs/own-queue.md, in a new crate outside the checkout.
#
# Usage: scripts/check-tutorial.sh [audit]    With `audit`, it stops before the bench.
set -euo pipefail
cd "$(dirname "$0")/.."
croupier=$PWD scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

block() { # LANGUAGE NUMBER
  awk -v fence="\`\`\`$1" -v wanted="$2" '/^## / { is_there = /first ten minutes/ }
    /^```/ { inside = is_there && $0 == fence && ++count == wanted; next } inside' "$croupier/docs/own-queue.md"
}

expect() { # WORDS...
  for expected; do
    grep -qF "$expected" output.txt || { echo "error: the output lacks \"$expected\"" >&2 && exit 1; }
  done
}

cargo new --quiet --lib --vcs none "$scratch/my-queue"
cd "$scratch/my-queue"
# The lock file only spares the check from whatever was published today.
cp "$croupier/Cargo.lock" .
block toml 1 | sed "s|CHECKOUT|$croupier|" >>Cargo.toml
mkdir -p tests/adapter benches
block rust 1 >tests/adapter/mod.rs
block rust 2 >tests/audit.rs
cargo fetch --quiet
SECONDS=0
block sh 1 | bash -euxo pipefail | tee output.txt
echo "The audit took $SECONDS s."
expect 'mine: no fault found' 'progress: ' '1 passed'
[[ ${1-} != audit ]] || exit 0

sed -i 's/, default-features = false//' Cargo.toml
block toml 2 >>Cargo.toml
block rust 3 >benches/queue.rs
{ block sh 2 && block sh 3; } >steps.sh
bash -euxo pipefail steps.sh | tee output.txt
expect 'mine/adaptive' 'croupier/recv' 'pairs'
echo "All of it took $SECONDS s."
