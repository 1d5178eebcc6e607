#!/usr/bin/env bash
# Runs the loom models of the channel, and then of the harness. The latter need their own build of croupier-core, in which loom replaces the
# standard primitives; `cargo rustc` gives the flag to that crate alone.
set -euo pipefail
cd "$(dirname "$0")/.."
RUSTFLAGS='--cfg mpmc_loom' cargo test --locked -p croupier-mpmc --lib --target-dir target/loom -- models:: "$@"
models=$(cargo rustc --locked -p croupier-core --lib --profile test --features _loom --message-format json-render-diagnostics \
  -- --cfg croupier_loom | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')
"$models" models:: "$@"
