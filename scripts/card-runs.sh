#!/usr/bin/env bash
# Writes the log and the screen of Card Matching Fight for seeds 1 to 5 into reports/cards/.
#
# Usage: scripts/card-runs.sh [CARGO OPTIONS]
set -euo pipefail
cd "$(dirname "$0")/.."
for seed in 1 2 3 4 5; do
  cargo run --release --locked --quiet "$@" -- cards "$seed" --log "reports/cards/seed-$seed.log" \
    >"reports/cards/seed-$seed.screen.txt"
done
