#!/usr/bin/env bash
# Runs the loom models. They need their own build of this crate, in which loom replaces the
# standard primitives; `cargo rustc` gives the flag to this crate alone.
set -euo pipefail
cd "$(dirname "$0")/.."
models=$(cargo rustc --locked --lib --profile test --features _loom --message-format json-render-diagnostics \
  -- --cfg croupier_loom | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')
"$models" models:: "$@"
