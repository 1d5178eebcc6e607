#!/usr/bin/env bash
# Measures everything again: writes reports/, and each table between `<!-- PART -->` and `<!-- /PART -->`
# in docs/results.md. The README repeats the first table of some parts. All parts take about three hours, on Debian with
# nothing else running. Needs jq, Python 3 and Chromium.
#
# Usage: scripts/publish.sh [PART...]
set -euo pipefail
cd "$(dirname "$0")/.."
parts=(numbers drop-in crates rivals service plain services reach settling coverage museum progress work busy peers pipeline
  idle waits tail twins bare sampling overhead simulate costs builds verdicts gate duel layout)

by_hand=(cargo bench --locked --quiet --features crates --bench loads)
one_cpu=(taskset -c "$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)")

figures() { python3 -B scripts/figures "$1"; }

progress_table() {
  printf '| queue | verdict | instructions to send | atomic | to receive | atomic |\n|---|---|--:|--:|--:|--:|\n'
  cargo run --release --locked --quiet --features crates -- audit --only progress --json | jq -r '.queues[]
    | "| \(.name) | \(.progress | "\(.verdict) | \(.calls | map("\(.instructions) | \(.atomic_updates)") | join(" | "))") |"'
}

# The README's picture is the default sweep's page, with all hidden but the charts of its first screen.
take_picture() {
  local as_root=() page=target/picture.html
  ((EUID)) || as_root=(--no-sandbox)
  echo '<style>body > :not(.glance) { display: none } .glance .chart { max-height: none }</style>' |
    cat reports/numbers.html - >"$page"
  chromium --headless "${as_root[@]}" --disable-background-networking --disable-component-update --hide-scrollbars \
    --window-size=1000,445 --screenshot=reports/numbers.png "file://$PWD/$page" &>/dev/null
}

replace() { # PAGE MARKER TEXT
  local page
  page=$(TEXT=$3 awk -v marker="$2" '
    $0 == "<!-- /" marker " -->" { inside = 0 }
    !inside
    $0 == "<!-- " marker " -->" { inside = 1; print "\n" ENVIRON["TEXT"] "\n" }' "$1")
  printf '%s\n' "$page" >"$1"
}

# Keeps a part's long tables in reports/, and shows their rows as they come.
keep() { # PART
  tee "reports/$1.md" >&2
}

last_table() { # PART
  awk -v RS= 'END { print }' "reports/$1.md"
}

# Prints a part's tables, perhaps among other lines.
measure() { # PART
  case $1 in
  peers) scripts/peers.sh ;;
  bare) "${by_hand[@]}" ;;
  reach) "${by_hand[@]}" -- reach ;;
  plain | services) "${by_hand[@]}" -- "$1" | keep "$1" && last_table "$1" ;;
  rivals) { "${by_hand[@]}" -- rivals && "${one_cpu[@]}" "${by_hand[@]}" -- rivals busy; } | keep rivals && figures rivals ;;
  drop-in) scripts/drop-in.sh speed ;;
  overhead | simulate | pipeline) cargo bench --locked --quiet --features crates --bench "$1" ;;
  verdicts | settling | coverage | gate | duel) scripts/calibrate.sh "$1" ;;
  layout) scripts/calibrate-layout.sh ;;
  builds) scripts/time-builds.sh ;;
  progress) progress_table ;;
  museum) scripts/museum.sh | keep museum && figures museum ;;
  work) scripts/card-runs.sh --features crates && figures work ;;
  numbers) figures numbers && take_picture ;;
  *) figures "$1" ;;
  esac
}

machine="$(nproc) cores of $(sed -n 's/^model name\s*: //; T; s/(R)\| Processor//g; p; q' /proc/cpuinfo)"
cargo build --release --locked --quiet --features crates
(($#)) || set -- "${parts[@]}"
for part; do
  [[ " ${parts[*]} " == *" $part "* ]] || { echo "usage: $0 [PART...], of: ${parts[*]}" >&2 && exit 2; }
  # A part can take half an hour, so its rows are shown as they come.
  tables=$(measure "$part" | tee >(cat >&2) | grep -E '^([|*]|$)' | cat -s | sed '/./,$!d')
  tables+=$'\n\n'"*\`$part\`, $machine*"
  replace docs/results.md "$part" "$tables"
  replace README.md "$part" "${tables%%$'\n\n'*}"
done
