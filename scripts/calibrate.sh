#!/usr/bin/env bash
# Measures how often verdicts and gates are wrong on this machine, with queues whose true relative
# speed is known. Each part prints a table, and takes from 3 to 15 minutes. Needs jq.
#
# Usage: [GATE_TRIALS=20] scripts/calibrate.sh [verdicts] [gate] [duel] [settling] [coverage]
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

# Prints how a default trial's speed stands to a run of a second, for each strategy and for each pair of them. The two
# take turns five times, and the median counts, since a host can change its pace between any two.
settles() { # TITLE 'STRATEGY...' COMMAND...
  local strategy speed
  for strategy in $2; do
    for _ in $(seq 5); do
      speed=$("${@:3}" --strategy "$strategy" --trials 3 -o - 2>/dev/null | jq '.cells[0].moves_per_second.estimate')
      "${@:3}" --strategy "$strategy" --trials 1 --games "$(jq -n "$speed / 1e4 | ceil")" -o - 2>/dev/null |
        jq "$speed / .cells[0].moves_per_second.estimate"
    done | jq -s --arg strategy "$strategy" '{$strategy, share: sort[2]}'
  done | jq -rs --arg title "$1" 'def times: . * 100 | round / 100; def named: "\(.share | times)× (\(.strategy))";
    sort_by(.share) | "| \($title) | \(first | named) | \(last | named) | \(last.share / first.share | times)× |"'
}

settling() {
  local stream=(sweep --game stream) one_cpu=(taskset -c "$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)")
  local all='ring array seg mutex parking-lot mutex/condvar'
  all+=$(printf ' %s/recv' croupier channel flume kanal crossfire fanring async-channel)
  cargo build --release --locked --quiet --features crates
  printf '| a default trial against a long one | lowest | highest | a ratio, at worst |\n|---|--:|--:|--:|\n'
  settles '5×1 on one CPU' "$all std/recv thingbuf/recv tokio/recv" "${one_cpu[@]}" target/release/croupier "${stream[@]}" --senders 5 -n 1
  settles '4×4' "$all" target/release/croupier "${stream[@]}" --senders 4 -n 4
  settles 'a queue that halves its speed after 100 ms' 'ageing steady' env SPEED=0.5 "${one_cpu[@]}" "$scratch/throttled" "${stream[@]}" --senders 1 -n 1
}

coverage() {
  local run
  for run in $(seq 7); do sweep 1 "again-$run" -n 2,4,8 -t 1k --strategy array,array,mutex,channel/recv --baseline array; done
  jq -rs '[.[] | [.cells[] | select(.vs_baseline) | .vs_baseline + {strategy}]] as $runs
    | [range(1; $runs | length) as $run | [$runs[$run - 1], $runs[$run]] | transpose[] | .[0].low <= .[1].estimate and .[1].estimate <= .[0].high] as $inside
    | [$runs[][] | select(.strategy == "array/adaptive#2")] as $copies
    | "| of seven sweeps in a row | in |\n|---|---|",
      "| a ratio lies inside the interval of the sweep before | \($inside | map(select(.)) | length) of \($inside | length), where exact intervals would give \($inside | length * 0.834 | round) |",
      "| two copies of a strategy tie | \($copies | map(select(.verdict == "unresolved" and .low >= 1 / 1.15 and .high <= 1.15)) | length) of \($copies | length) |",
      "| one copy is called faster | \($copies | map(select(.verdict != "unresolved")) | length) of \($copies | length) |"' "$scratch"/again-?.json
}

gate() {
  local same=(0 0 0) halved=(0 0 0) options=(-t 1k --trials "${GATE_TRIALS:-20}" --strategy 'throttled,mutex/condvar')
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
duels() { # COUNT SPEED PERCENT MACHINE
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
  echo "| $4 | $3 | $2 | $ratio | ${ends[0]} | ${ends[1]} | ${ends[2]} | $longest s |"
}

# Keeps 0 to 2 busy loops going, and draws their number again every 1 to 3 seconds.
come_and_go() {
  while [[ -d $scratch ]]; do
    local seconds=$((1 + RANDOM % 3))
    for _ in $(seq $((RANDOM % 3))); do timeout "$seconds" sh -c 'while :; do :; done' & done
    sleep "$seconds"
  done
}

duel() {
  printf '| machine | gate | speed set | measured | passed | failed | unsettled | longest |\n|---|--:|--:|--:|--:|--:|--:|--:|\n'
  duels 20 1 10% quiet && duels 10 0.8 10% quiet && duels 5 0.97 0% quiet
  come_and_go >/dev/null &
  duels 10 1 10% busy && duels 10 0.8 10% busy
  kill $!
}

(($#)) || set -- verdicts gate duel settling coverage
for part; do
  case $part in
  verdicts | gate | duel | settling | coverage) "$part" ;;
  *) echo "usage: $0 [verdicts] [gate] [duel] [settling] [coverage]" >&2 && exit 2 ;;
  esac
done
