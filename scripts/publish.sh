#!/usr/bin/env bash
# Writes reports/ again: the reference sweeps, the card games, the race against the peers and the
# README's chart. Takes about seven minutes, on a machine that is doing nothing else.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/card-runs.sh
sweep() { target/release/croupier sweep --seed 1 --force "$@"; }
sweep -o reports/numbers.json -t 2k --work 0,2us --trials 20 --strategy ring,array,mutex,channel/recv,mutex/condvar
sweep -o reports/cards.json --game cards --strategy ring,array,array/yield,mutex,channel/recv,mutex/condvar
peers=$(PEERS_CHART=$PWD/reports/peers.svg scripts/peers.sh)
tee reports/peers.txt <<<"$peers"
