#!/usr/bin/env bash
# Audits published versions of channels that have known bugs, and the versions that fixed them, and
# prints which bugs are found and how fast. About 5 minutes to build, and 20 to run. Needs jq.
#
# Usage: [RUNS=5] [FIXED_RUNS=1] [REPLAYS=20] [ONLY=REGEX] scripts/museum.sh [AUDIT OPTIONS]
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD home=${MUSEUM_HOME:-$PWD/target/museum}
mkdir -p "$home"
exhibits() { grep -v '^#' "$root/museum/exhibits.txt"; }

# As path dependencies, versions that are yanked, or that Cargo would unify, can all stand in one build.
fetch() { # CRATE VERSION
  local scratch=$home/fetching
  [[ -d $home/$1-$2 ]] && return
  rm -rf "$scratch" && mkdir -p "$scratch/src" && touch "$scratch/src/lib.rs"
  printf '[package]\nname = "fetching"\nedition = "2024"\n[workspace]\n[dependencies]\n%s = "%s"\n' "$1" "$2" >"$scratch/Cargo.toml"
  cargo update --quiet --manifest-path "$scratch/Cargo.toml" "$1" --precise "$2"
  cp -r "$(cargo metadata --quiet --format-version 1 --manifest-path "$scratch/Cargo.toml" |
    jq -r --arg name "$1" --arg version "$2" '.packages[] | select(.name == $name and .version == $version) | .manifest_path | rtrimstr("/Cargo.toml")')" "$home/$1-$2"
  # Cargo caps the lints of a registry's crates, but not of a path's.
  sed -i.orig '/^#!\[deny(warnings)\]/d' "$home/$1-$2/src/lib.rs"
}

mkdir -p "$home/adapters"
{
  printf '[package]\nname = "museum"\nedition = "2024"\n[workspace]\n[[bin]]\nname = "museum"\npath = "%s"\n' "$root/museum/src/main.rs"
  printf '[profile.release.package.museum]\nopt-level = 1\ndebug = "line-tables-only"\n[dependencies]\ncroupier = { path = "%s" }\n' "$root"
  exhibits | awk '{ print $1, $2 } $3 != "-" { print $1, $3 }' | sort -u | while read -r crate version; do
    fetch "$crate" "$version" >&2
    features='' key="$crate-$version"
    [[ $crate == heapless && $version != 0.5.* ]] && features='"mpmc_large"'
    echo "${key//[-.]/_} = { package = \"$crate\", path = \"../$key\", features = [$features] }"
  done
} >"$home/adapters/Cargo.toml"
museum=$(cargo build --release --manifest-path "$home/adapters/Cargo.toml" --message-format json 2>"$home/build.log" |
  jq -r '.executable // empty') || { echo "error: the adapters do not build; see $home/build.log" >&2 && exit 2; }

# Prints when the first finding of these kinds was made, `noted` for a note, or `no`.
look() { # NAME KINDS OPTIONS...
  { "$museum" audit "$1" --json "${@:3}" 2>/dev/null || (($? == 1)); } | tee "$home/$1.json" | jq -r --arg kinds "^($2)\$" --arg words "${words-}" '.queues[0]
    | [(.faults[] | select((.kind | test($kinds)) and (.threads | tostring | test($words))) | "\(.found_after_ns / 1e7 | round / 100)s"), (.notes[] | select(.kind | test($kinds)) | "noted")][0] // "no"'
}

# Prints when the broken version was found out in each run. An audit that has shown the fault need not go on.
runs() { # NAME KINDS OPTIONS...
  for _ in $(seq "${RUNS:-5}"); do look "$@" --until "${2//|/,}"; done | paste -sd ' '
}

beside_busy_loops() { # COMMAND...
  local loops=()
  for _ in 1 2; do
    timeout 10m sh -c 'while :; do :; done' >/dev/null &
    loops+=($!)
  done
  "$@"
  kill "${loops[@]}"
}

# Prints how many replays show the finding of the last look again, or why it has no schedule.
replays() { # NAME KINDS
  local schedule shown=0 times=${REPLAYS:-20}
  schedule=$(jq -r --arg kinds "^($2)\$" '[.queues[0].faults[] | select(.kind | test($kinds))
    | .replay // if .shape.schedule == "one-thread" then "no race" else "no schedule" end][0] // ""' "$home/$1.json")
  [[ $schedule && $schedule != no\ * ]] || { echo "$schedule" && return; }
  for _ in $(seq "$times"); do [[ $(look "$1" "$2" --replay "$schedule") == no ]] || ((++shown)); done
  echo "$shown of $times"
}

ulimit -c 0
printf '| version and adapter | looked for | found after, in each run | beside two busy loops | replayed | in the fixed version |\n'
printf '|---|---|---|---|---|---|\n'
exhibits | grep -E "${ONLY:-.}" | while read -r crate broken fixed adapter kinds words; do
  name=$crate-$broken-$adapter accused=()
  busy=$(beside_busy_loops runs "$name" "$kinds" "$@")
  quiet=$(runs "$name" "$kinds" "$@")
  if [[ $fixed != - ]]; then
    for _ in $(seq "${FIXED_RUNS:-1}"); do accused+=("$(look "$crate-$fixed-$adapter" "$kinds" "$@")"); done
  fi
  echo "| $crate $broken, $adapter | ${kinds//|/, } | $quiet | $busy | $(replays "$name" "$kinds") | ${accused[*]:+$fixed: ${accused[*]}} |"
done
