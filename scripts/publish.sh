#!/usr/bin/env bash
# Measures everything again: writes reports/, and each table between `<!-- PART -->` and `<!-- /PART -->`
# in docs/. All parts take about 90 minutes, on Debian with nothing else running. Needs jq and Python 3.
#
# Usage: scripts/publish.sh [PART...]
set -euo pipefail
cd "$(dirname "$0")/.."
parts=(channel rivals games fairness busy loads twins service idle waits tail sampling costs peers bare overhead simulate
  pipeline verdicts gate duel busy-duel smallest layout progress museum)

by_hand=(cargo bench --locked --quiet --features crates --bench loads)
one_cpu=(taskset -c "$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)")

progress_table() {
  printf '| queue | verdict | where | send | receive |\n|---|---|---|---|---|\n'
  cargo run --release --locked --quiet --features crates -- audit --only progress --json | jq -r '.queues[]
    | "| \(.name) | \(.progress | "\(.verdict) | \(.evidence // "") | \(.calls | map("\(.instructions) (\(.atomic_updates))") | join(" | "))") |"'
}

# Prints a part's tables, perhaps among other lines.
measure() { # PART
  case $1 in
  peers) PEERS_CHART=$PWD/reports/peers.svg scripts/peers.sh ;;
  bare) "${by_hand[@]}" && echo && "${one_cpu[@]}" "${by_hand[@]}" ;;
  rivals) "${by_hand[@]}" -- rivals && "${one_cpu[@]}" "${by_hand[@]}" -- rivals busy ;;
  overhead | simulate | pipeline) cargo bench --locked --quiet --bench "$1" ;;
  verdicts | gate | duel | busy-duel | smallest) scripts/calibrate.sh "$1" ;;
  layout) scripts/calibrate-layout.sh ;;
  progress) progress_table ;;
  museum) scripts/museum.sh ;;
  *)
    cargo build --release --locked --quiet --features crates || return
    [[ $1 != games ]] || scripts/card-runs.sh --features crates || return
    python3 scripts/figures.py "$1"
    ;;
  esac
}

machine="$(nproc) cores of $(sed -n 's/^model name\s*: //; T; s/(R)\| Processor//g; p; q' /proc/cpuinfo)"
(($#)) || set -- "${parts[@]}"
for part; do
  page=$(grep -lxF "<!-- $part -->" docs/*.md) || { echo "usage: $0 [PART...], of: ${parts[*]}" >&2 && exit 2; }
  tables=$(measure "$part" | grep -E '^([|*]|$)' | cat -s | sed '/./,$!d')
  tables+=$'\n\n'"*On $machine.*"
  printf '%s\n\n' "$tables"
  text=$(TABLES=$tables awk -v part="$part" '
    $0 == "<!-- /" part " -->" { inside = 0 }
    !inside
    $0 == "<!-- " part " -->" { inside = 1; print "\n" ENVIRON["TABLES"] "\n" }' "$page")
  printf '%s\n' "$text" >"$page"
done
