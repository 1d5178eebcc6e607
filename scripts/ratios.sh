#!/usr/bin/env bash
# Runs a sweep several times and prints each strategy's ratio to the baseline: the geometric mean
# over the cases and the worst case, for every run, and then the median run and fairness. Needs jq.
#
# Usage: [RUNS=5] scripts/ratios.sh [SWEEP OPTIONS]
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --locked --quiet
for _ in $(seq "${RUNS:-5}"); do
  target/release/croupier sweep "$@" -o - 2>/dev/null
done | jq -rs '
  def rounded: . * 100 | round / 100;
  def median: sort | .[length / 2 | floor];
  [.[] | .cells | map(select(.vs_baseline)) | group_by(.strategy)[]
    | {strategy: .[0].strategy, ratios: map(.vs_baseline.estimate), fairness: map(.fairness)}
    | .mean = (.ratios | map(log) | add / length | exp | rounded)]
  | group_by(.strategy)[]
  | "\(.[0].strategy): median \(map(.mean) | median)x of \(map(.mean)); worst case \(map(.ratios[]) | min | rounded)x"
    + "; fairness \(map(.fairness[]) | median | rounded)"'
