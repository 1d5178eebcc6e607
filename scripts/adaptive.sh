#!/usr/bin/env bash
# Prints array/adaptive's speed as a share of the best array/* wait, for each kind of work and
# placement: geometric means over N. A wait that times out at any N is out. Needs jq and taskset.
set -euo pipefail
cd "$(dirname "$0")/.."
cargo build --release --locked --quiet

shares() { # NOTE PINS [LAUNCHER...]
  for workload in '0,1us 1k' 'sleep:10us 100'; do
    { "${@:3}" target/release/croupier sweep --strategy array/all --pin "$2" --work "${workload% *}" \
      -t "${workload#* }" --trials 10 --timeout 1s -o - 2>/dev/null || (($? == 1)); } |
      jq -r --arg note "$1" '
        .cells | group_by(.case | [.work, .pin])[]
        | .[0].case as $case
        | group_by(.strategy) | map(select(all(.status == "ok"))
          | {name: .[0].strategy, speed: (map(.moves_per_second.estimate | log) | add / length | exp)})
        | max_by(.speed) as $best
        | (map(select(.name == "array/adaptive"))[0].speed // 0) as $ours
        | "work \($case.work), pin \($case.pin)\($note): \($ours / $best.speed * 100 | round)% of \($best.name)"'
  done
}

shares '' none,spread,dealer
shares ', one CPU' none taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')"
