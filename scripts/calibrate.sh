#!/usr/bin/env bash
# Measures how often verdicts and gates are wrong on this machine, with queues whose true relative
# speed is known. Each part prints a table, and takes from 3 to 15 minutes. Needs jq.
#
# Usage: [GATE_TRIALS=30] [SPEEDS='0.95 0.97'] scripts/calibrate.sh [verdicts] [gate] [duel] [busy-duel] [smallest]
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
  # shellcheck disable=SC2016 # The backticks are Markdown's.
  jq -r '
    def tally(name; test): [.cells[] | select(.strategy == name) | .vs_baseline]
      | "\(map(select(.verdict | test)) | length) of \(length) cells"
        + " (mean ratio \(map(.estimate | log) | add / length | exp * 100 | round / 100)) |";
    "| a sweep calls | in |\n|---|---|",
    "| a second copy of a strategy `faster` or `slower` | " + tally("steady/adaptive#2"; . != "unresolved"),
    "| a slowed copy `slower` | " + tally("throttled/adaptive"; . == "slower")
  ' "$scratch/verdicts.json"
}

gate() {
  local same=(0 0 0) halved=(0 0 0) options=(-t 1k --trials "${GATE_TRIALS:-30}" --strategy 'throttled,mutex/condvar')
  tally() { # NAME, of both a report and the counts of its exit codes
    local -n ends=$1
    local code=0
    SPEED=1 "$scratch/throttled" compare "$scratch/old.json" "$scratch/$1.json" --fail-if-slower 10% &>/dev/null || code=$?
    ends[code]=$((ends[code] + 1))
  }
  sweep 1 same "${options[@]}"
  for _ in $(seq 20); do
    mv "$scratch/same.json" "$scratch/old.json"
    sweep 1 same "${options[@]}"
    sweep 0.5 halved "${options[@]}"
    tally same
    tally halved
  done
  printf '| the new run is | passed | failed | not judged |\n|---|--:|--:|--:|\n'
  printf '| %s | %s | %s | %s |\n' unchanged "${same[@]}" 'at half the speed' "${halved[@]}"
}

# Prints how COUNT duels ended, of a build against one that plays at about SPEED of its speed.
duels() { # COUNT SPEED PERCENT
  local ends=(0 0 0) code longest=0 began side
  for side in 1 "$2"; do
    printf '#!/bin/sh\nSPEED=%s exec %s "$@"\n' "$side" "$scratch/throttled" >"$scratch/at-$side"
    chmod +x "$scratch/at-$side"
  done
  rm -f "$scratch"/duel-*.json
  for run in $(seq "$1"); do
    code=0 began=$SECONDS
    "$scratch/at-1" duel "$scratch/at-1" "$scratch/at-$2" --fail-if-slower "$3" -o "$scratch/duel-$run.json" \
      -- -t 1k --strategy throttled &>/dev/null || code=$?
    ends[code]=$((ends[code] + 1)) longest=$((SECONDS - began > longest ? SECONDS - began : longest))
  done
  local ratio
  ratio=$(jq -s '[.[].cells[].speed.estimate // empty] | sort | .[length / 2 | floor] * 100 | round / 100' "$scratch"/duel-*.json)
  echo "| $2 | $ratio | ${ends[0]} | ${ends[1]} | ${ends[2]} | $longest s |"
}

heading() { printf '| speed set | speed measured | passed | failed | unsettled | the longest |\n|--:|--:|--:|--:|--:|--:|\n'; }

# Keeps 0 to 2 busy loops going, and draws their number again every 1 to 3 seconds.
come_and_go() {
  while [[ -d $scratch ]]; do
    local seconds=$((1 + RANDOM % 3))
    for _ in $(seq $((RANDOM % 3))); do timeout "$seconds" sh -c 'while :; do :; done' & done
    sleep "$seconds"
  done
}

busy_duels() {
  come_and_go >/dev/null &
  duels 20 1 10% && duels 20 0.8 10% && duels 10 0.5 10%
  kill $!
}

(($#)) || set -- verdicts gate duel smallest busy-duel
for part; do
  case $part in
  verdicts) verdicts ;;
  gate) gate ;;
  duel) heading && duels 40 1 10% && duels 20 0.8 10% && duels 10 0.5 10% ;;
  busy-duel) heading && busy_duels ;;
  smallest) heading && for speed in ${SPEEDS:-0.95 0.97}; do duels 10 "$speed" 0%; done ;;
  *) echo "usage: $0 [verdicts] [gate] [duel] [busy-duel] [smallest]" >&2 && exit 2 ;;
  esac
done
