#!/usr/bin/env bash
# Measures how every crate scales on this machine, with up to twice as many threads as it has cores.
# Run it again to go on after an interruption.
#
# Usage: scripts/scaling.sh [SWEEP OPTIONS]
set -euo pipefail
cd "$(dirname "$0")/.."
cores=$(nproc)
sweep() { # NAME OPTIONS...
  cargo run --release --locked --features crates -- sweep --resume -o "reports/scaling-$1.json" --seed 1 "${@:2}"
}
sweep numbers -n "2..$((2 * cores))x2" -t 10k --strategy ring,array,mutex,mutex/condvar,all/recv "$@"
sweep streams --game stream --senders "1..${cores}x2" -n "1..${cores}x2" --strategy array,mutex/condvar,all/recv "$@"
