#!/usr/bin/env bash
# Runs other people's code on croupier-mpmc in place of crossbeam-channel. It is fetched from the registry each time.
#
# Usage: scripts/drop-in.sh [PART...]
#   own     crossbeam-channel's own tests, with the one line of mpmc/README.md
#   patch   that README's steps for a whole dependency tree
#   users   the tests of pariter, tracing-appender and moka
#   speed   those three, driven on each channel in turn
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=$checkout/target/drop-in
users=('pariter@=0.6.0' 'tracing-appender@=0.2.6' 'moka@=0.12.16')

# Prints the first block of mpmc/README.md in this language, for this checkout.
from_the_readme() { # LANGUAGE
  awk -v fence="\`\`\`$1" '/^```/ { if (inside) exit; inside = ($0 == fence); next } inside' "$checkout/mpmc/README.md" |
    sed "s|CHECKOUT|$checkout|"
}

enter_a_new_package() { # NAME
  cargo new --quiet --vcs none --edition 2021 "$scratch/$1"
  cd "$scratch/$1"
}

# Copies a crate to $scratch/NAME.
fetch() { # NAME@VERSION
  enter_a_new_package "fetch-${1%@*}"
  cargo add --quiet "$1"
  cargo vendor --quiet >/dev/null
  mv "vendor/${1%@*}" "$scratch"
}

# Fails unless the package in this folder is on our channel, and has no other.
assert_moved() {
  local tree
  tree=$(cargo tree --quiet --prefix none --edges normal "$@")
  grep -q '^croupier-mpmc ' <<<"$tree"
  if grep '^crossbeam-channel ' <<<"$tree" | grep -qv '(/'; then return 1; fi
}

# A test that hangs fails.
run_tests() { # OPTION...
  cargo test --quiet --no-fail-fast --config profile.dev.debug=false --config 'target."cfg(all())".runner="timeout 120"' "$@"
}

own() {
  fetch crossbeam-channel@=0.5.17
  enter_a_new_package own
  from_the_readme toml >>Cargo.toml
  cargo add --quiet --dev crossbeam-utils@0.8 num_cpus@1 rand@0.8
  cp -r ../crossbeam-channel/tests .
  # It calls a private macro.
  rm tests/mpsc.rs
  assert_moved
  printf '[lints.rust]\nunexpected_cfgs = "allow"\n' >>Cargo.toml
  # The one expects the items after a panic to leak, and the other a drained channel to have freed its last ring.
  run_tests -- --skip panic_on_drop --skip select2::main
}

patch() {
  enter_a_new_package patched
  cargo add --quiet "${users[0]}"
  echo 'fn main() { assert!(pariter::IteratorExt::readahead(0..1_000).eq(0..1_000)) }' >src/main.rs
  cargo generate-lockfile --quiet
  from_the_readme sh | bash -eu
  assert_moved
  cargo run --quiet
}

users() {
  local crate features
  for crate in "${users[@]}"; do
    fetch "$crate"
    cd "../${crate%@*}"
    features=()
    [[ $crate != moka@* ]] || features=(--features 'sync,future')
    cargo add --quiet croupier-mpmc --rename crossbeam-channel --path "$checkout/mpmc"
    assert_moved "${features[@]}"
    run_tests "${features[@]}"
  done
}

speed() {
  enter_a_new_package drive
  cp "$checkout/scripts/drop-in/drive.rs" src/main.rs
  cargo add --quiet "${users[@]}" tracing tracing-subscriber
  cargo add --quiet moka --features sync
  cargo build --quiet --release
  cp "$CARGO_TARGET_DIR/release/drive" theirs
  from_the_readme sh | bash -eu
  assert_moved
  cargo build --quiet --release
  cp "$CARGO_TARGET_DIR/release/drive" ours
  ./ours race ./ours ./theirs
}

(($#)) || set -- own patch users speed
for part; do
  case $part in
  own | patch | users | speed) "$part" ;;
  *) echo "usage: $0 [own|patch|users|speed]..." >&2 && exit 2 ;;
  esac
done
