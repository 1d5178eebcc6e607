#!/usr/bin/env bash
# Times clean builds: of this tree in turn with an earlier release, and of a crate that depends on it.
#
# Usage: scripts/time-builds.sh [RELEASE]
set -euo pipefail
cd "$(dirname "$0")/.."
release=${1:-3dafeb6} scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git archive --prefix=release/ "$release" | tar -x -C "$scratch"

build() { # FOLDER LABEL
  rm -rf "$scratch/target"
  cargo fetch --quiet --locked --manifest-path "$1/Cargo.toml"
  local began=$SECONDS
  cargo build --release --quiet --locked --manifest-path "$1/Cargo.toml" --target-dir "$scratch/target"
  echo "| $2 | $((SECONDS - began)) |"
}

printf '| a clean build, run once | seconds |\n|---|--:|\n'
build . "\`cargo build --release\`"
build "$scratch/release" "the same, at release $release"
scripts/check-tutorial.sh | sed -n 's/^The first build took \(.*\) s\./| the bench in "Your first ten minutes" | \1 |/p'
