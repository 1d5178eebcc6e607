#!/usr/bin/env bash
# Lints the GitHub Actions job in docs/gating.md, and runs its commands on a local repository: on changes
# that must pass, on one that slows the queue, and on those that leave it no evidence. Needs actionlint and jq.
set -euo pipefail
cd "$(dirname "$0")/.."
croupier=$PWD scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target} GITHUB_STEP_SUMMARY=$scratch/summary.md

awk '/^```/ { inside = ($0 == "```yaml"); next } inside' docs/gating.md >"$scratch/job.yml"
actionlint "$scratch/job.yml"
awk '/^      - / { inside = 0 } inside; /run: \|/ { inside = 1 }' "$scratch/job.yml" >"$scratch/job.sh"

RUSTFLAGS=$(sed -n 's/^ *RUSTFLAGS: //p' "$scratch/job.yml")
CARGO_PROFILE_BENCH_LTO=$(sed -n 's/^ *CARGO_PROFILE_BENCH_LTO: "\(.*\)"/\1/p' "$scratch/job.yml")
export RUSTFLAGS CARGO_PROFILE_BENCH_LTO

mkdir -p "$scratch/repo/benches" "$scratch/repo/src"
cd "$scratch/repo"
touch src/lib.rs
cp "$croupier/Cargo.lock" .
cat >Cargo.toml <<TOML
[package]
name = "mine"
edition = "2024"

[dev-dependencies]
croupier = { path = "$croupier" }
crossbeam-queue = "0.3"
TOML
cargo metadata --format-version 1 >/dev/null
commit() { git add -A && git -c user.name=test -c user.email=test@example.com commit --quiet --allow-empty -m "$1"; }
job() { # CHANGE EXIT WORDS
  local code=0 head
  commit "$1"
  head=$(git rev-parse HEAD)
  GITHUB_SHA=$head RUNNER_TEMP=$(mktemp -d -p "$scratch") bash -eo pipefail "$scratch/job.sh" &>"$scratch/log" || code=$?
  if ((code != $2)) || ! grep -qF "$3" "$scratch/log"; then
    cat "$scratch/log"
    echo "error: for $1, the job should exit $2 and say '$3'; it exited $code" >&2
    exit 1
  fi
  echo "ok: $1 exits $code"
  git checkout --quiet "$head"
}
git init --quiet
commit base
cp "$croupier/examples/own_queue.rs" benches/queue.rs
printf '[[bench]]\nname = "queue"\nharness = false\n' >>Cargo.toml
job 'a new bench' 0 'nothing to duel'
job 'no change' 0 'Passed'

echo 'not TOML' >>Cargo.toml
commit 'break the manifest'
sed -i '$d' Cargo.toml
job 'a base on which cargo metadata fails' 101 'Cargo.toml'

rename() { git mv "benches/$1.rs" "benches/$2.rs" && sed -i "s/name = \"$1\"/name = \"$2\"/" Cargo.toml; }
rename queue other
job 'a bench that has gone' 101 'no bench target named'
rename other queue
job 'a renamed bench' 101 'no bench target named'

sed -i 's/self.0.push(token)/std::thread::yield_now(); self.0.push(token)/' benches/queue.rs
job 'a slower queue' 1 'REGRESSED'
echo 'fn main() {}' >benches/queue.rs
job 'a bench that exits 0 without a duel' 2 'duel.json'
