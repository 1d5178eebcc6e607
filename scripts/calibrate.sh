#!/usr/bin/env bash
# Measures how often verdicts and the gate are wrong on this machine, with queues whose true
# relative speed is known. Each part takes a few minutes. Needs jq.
#
# Usage: [GATE_TRIALS=30] scripts/calibrate.sh [verdicts] [gate]
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --locked --quiet --example throttled
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp target/release/examples/throttled "$scratch"

sweep() { # SPEED NAME OPTIONS...
  SPEED=$1 "$scratch/throttled" sweep --force -o "$scratch/$2.json" "${@:3}" >/dev/null 2>&1
}

verdicts() {
  # A pause costs a little less than its length, so a pilot finds the setting that gives 0.7.
  sweep 0.7 pilot -n 2..21 -t 1k --strategy steady,throttled
  local speed
  speed=$(jq '[.cells[].vs_baseline.estimate // empty | log] | 0.7 * 0.7 / (add / length | exp)' "$scratch/pilot.json")
  sweep "$speed" verdicts -n 2..21 -t 100,300,1k,3k,10k --strategy steady,steady,throttled
  jq -r '
    def tally(name; test): [.cells[] | select(.strategy == name) | .vs_baseline]
      | "\(map(select(.verdict | test)) | length) of \(length) cells"
        + " (mean ratio \(map(.estimate | log) | add / length | exp * 100 | round / 100))";
    "a second copy was called faster or slower in " + tally("steady/adaptive#2"; . != "unresolved"),
    "a copy at 0.7 of the speed was called slower in " + tally("throttled/adaptive"; . == "slower")
  ' "$scratch/verdicts.json"
}

gate() {
  local alarms=0 catches=0 options=(-t 1k --trials "${GATE_TRIALS:-30}" --strategy 'throttled,mutex/condvar')
  # Exit 2, too little evidence, is neither an alarm nor a pass: it stops the script.
  fails() {
    local code=0
    SPEED=1 "$scratch/throttled" compare "$scratch/old.json" "$scratch/$1.json" --fail-if-slower 10% >/dev/null || code=$?
    ((code < 2)) || exit 2
    ((code == 1))
  }
  sweep 1 same "${options[@]}"
  for _ in $(seq 20); do
    mv "$scratch/same.json" "$scratch/old.json"
    sweep 1 same "${options[@]}"
    sweep 0.5 halved "${options[@]}"
    if fails same; then alarms=$((alarms + 1)); fi
    if fails halved; then catches=$((catches + 1)); fi
  done
  echo "the gate failed $alarms of 20 unchanged runs, and $catches of 20 at half the speed"
}

(($#)) || set -- verdicts gate
for part; do
  case $part in
  verdicts) verdicts ;;
  gate) gate ;;
  *) echo "usage: $0 [verdicts] [gate]" >&2 && exit 2 ;;
  esac
done
