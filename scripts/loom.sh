#!/usr/bin/env bash
# Runs the loom models. They need their own build, in which loom replaces the standard primitives.
set -euo pipefail
cd "$(dirname "$0")/.."
RUSTFLAGS='--cfg croupier_loom' cargo test --locked --lib --target-dir target/loom -- models "$@"
