#!/usr/bin/env bash
# Lints the GitHub Actions job in docs/gating.md, and runs its commands on a local repository: for the
# commit that adds the bench, for one that changes nothing, and for one that slows the queue. Needs actionlint and jq.
set -euo pipefail
cd "$(dirname "$0")/.."
croupier=$PWD scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target} RUNNER_TEMP=$scratch GITHUB_STEP_SUMMARY=$scratch/summary.md

awk '/^```/ { inside = ($0 == "```yaml"); next } inside' docs/gating.md >"$scratch/job.yml"
actionlint "$scratch/job.yml"
awk '/^      - / { inside = 0 } inside; /run: \|/ { inside = 1 }' "$scratch/job.yml" >"$scratch/job.sh"

RUSTFLAGS=$(sed -n 's/^ *RUSTFLAGS: //p' "$scratch/job.yml")
export RUSTFLAGS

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
job() { # EXIT
  local code=0
  GITHUB_SHA=$(git rev-parse HEAD) bash -eo pipefail "$scratch/job.sh" || code=$?
  ((code == $1)) || { echo "error: the job exited $code, not $1" >&2 && exit 1; }
}
git init --quiet
commit base
cp "$croupier/examples/own_queue.rs" benches/queue.rs
printf '[[bench]]\nname = "queue"\nharness = false\n' >>Cargo.toml
commit bench
job 0
commit same
job 0
sed -i 's/self.0.push(token)/std::thread::yield_now(); self.0.push(token)/' benches/queue.rs
commit slower
job 1
