#!/usr/bin/env bash
# Runs croupier-mpmc's tests under AddressSanitizer, whose runtime comes with the toolchain.
set -euo pipefail
cd "$(dirname "$0")/.."
# With a target named, the flags stay off build scripts.
sanitized() {
  RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zsanitizer=address cargo test --locked -p croupier-mpmc --all-features --lib --tests \
    --target "$(rustc --print host-tuple)" --target-dir target/asan -- "$@"
}
sanitized --skip forgotten
# That test leaks its futures on purpose.
ASAN_OPTIONS=detect_leaks=0 sanitized forgotten
