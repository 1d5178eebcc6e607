#!/usr/bin/env bash
# Measures how often a 5% gate is wrong between builds that differ in unrelated code, built as the job in
# docs/gating.md builds them. Takes about 10 minutes. Needs jq.
#
# Usage: [RUSTFLAGS=...] [CARGO_PROFILE_BENCH_LTO=thin] [DUELS=10] scripts/calibrate-layout.sh
set -euo pipefail
cd "$(dirname "$0")/.."
croupier=$PWD scratch=$(mktemp -d) builds=7
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=$PWD/target/layout RUSTFLAGS=${RUSTFLAGS-$(sed -n 's/^ *RUSTFLAGS: //p' docs/gating.md)}
export CARGO_PROFILE_BENCH_LTO=${CARGO_PROFILE_BENCH_LTO-$(sed -n 's/^ *CARGO_PROFILE_BENCH_LTO: "\(.*\)"/\1/p' docs/gating.md)}

mkdir "$scratch/benches"
cp scripts/layout/queue.rs "$scratch/benches"
cp Cargo.lock "$scratch"
cd "$scratch"
cat >Cargo.toml <<TOML
[package]
name = "mine"
edition = "2024"
autobenches = false

[dev-dependencies]
croupier = { path = "$croupier" }
rtrb = "0.4"

[[bench]]
name = "queue"
harness = false
TOML

# Build 0 has no edit. Each other has so many lines that never run, in one of two places.
for build in $(seq 0 $((builds - 1))); do
  places=(in_main in_open) lines=''
  for line in $(seq "$build"); do lines+="eprintln!(\"line $line of {}\", std::process::id());"; done
  echo "macro_rules! unrelated { (${places[build % 2]}, \$never:expr) => { if \$never { $lines } }; (\$(\$other:tt)*) => {} }" >benches/edit.rs
  cp "$(cargo bench --quiet --no-run --message-format json | jq -r 'select(.target.kind == ["bench"]) | .executable // empty')" "build-$build"
done

paused() { # BUILD NANOSECONDS
  printf '#!/bin/sh
PAUSE_NS=%s exec %s "$@"
' "$2" "$PWD/build-$1" >new
  chmod +x new
}

duels() { # PAUSE_NS CHANGE
  local ends=(0 0 0) old code
  for duel in $(seq "${DUELS:-10}"); do
    old=$((duel % builds)) code=0
    paused $(((old + 1 + duel / builds) % builds)) "$1"
    ./build-0 duel "build-$old" new --fail-if-slower 5% -o "$1-$duel.json" &>/dev/null || code=$?
    ends[code]=$((ends[code] + 1))
  done
  local speeds
  speeds=$(jq -rs '[.[].cells[].speed.estimate * 100 | round / 100] | sort | "\(.[length / 2 | floor]) (\(first) to \(last))"' "$1"-*.json)
  echo "| $2 | $speeds | ${ends[0]} | ${ends[1]} | ${ends[2]} |"
}

# What a pause costs depends on the machine, so pilots find the one that gives 0.9 of the speed.
pause=11000
for _ in 1 2; do
  paused 0 "$pause"
  pause=$(./build-0 duel build-0 new -o - -- --trials 200 2>/dev/null |
    jq "$pause * (1 / 0.9 - 1) / ([1 / .cells[0].speed.estimate - 1, 0.05] | max) | round")
done

printf '| the new build | speed measured | passed | failed | unsettled |
|---|--:|--:|--:|--:|
'
duels 0 'has an unrelated edit'
duels "$pause" 'has that, and is slowed by about 10%'
