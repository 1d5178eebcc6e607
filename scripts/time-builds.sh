#!/usr/bin/env bash
# Times clean builds, each in turn with an earlier release: of the program, and of a maintainer's first audit.
#
# Usage: scripts/time-builds.sh [RELEASE]
set -euo pipefail
cd "$(dirname "$0")/.."
release=${1:-d1c1a80} scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git archive --prefix=release/ "$release" | tar -x -C "$scratch"

build() { # FOLDER
  rm -rf "$scratch/target"
  cargo fetch --quiet --locked --manifest-path "$1/Cargo.toml"
  SECONDS=0
  cargo build --release --quiet --locked --manifest-path "$1/Cargo.toml" --target-dir "$scratch/target"
  echo $SECONDS
}

# That release audits only from a bench. Its tutorial's script is cut down to that, for as long as ours searches.
audit_from_a_bench() {
  sed -i '/^cargo bench --bench queue --no-run/,$d' "$scratch/release/scripts/check-tutorial.sh"
  # shellcheck disable=SC2016
  echo 'cargo fetch --quiet; SECONDS=0; cargo bench --bench queue -- audit --for 5s >&2; echo $SECONDS' >>"$scratch/release/scripts/check-tutorial.sh"
  "$scratch/release/scripts/check-tutorial.sh"
}

row() { # LABEL OURS THEIRS
  printf '| %s | %s | %s | %.2f |\n' "$@" "$((1000 * $2 / $3))e-3"
}

printf '| from clean, run once | seconds | at release %s | ratio |\n|---|--:|--:|--:|\n' "$release"
row "\`cargo build --release\`" "$(build .)" "$(build "$scratch/release")"
row "a maintainer's audit of 5 s: in a test, and there from a bench" \
  "$(scripts/check-tutorial.sh audit | sed -n 's/^The audit took \(.*\) s\./\1/p')" "$(audit_from_a_bench)"
