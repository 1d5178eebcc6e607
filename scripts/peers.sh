#!/usr/bin/env bash
# Races the ring against its peers, C++ atomic_queue among them, and prints the ratios. Takes about
# five minutes. Installs Debian's libatomic-queue-dev and g++ if they are missing.
set -euo pipefail
cd "$(dirname "$0")/.."
if ! g++ -E -x c++ -include atomic_queue/atomic_queue.h /dev/null &>/dev/null; then
  apt-get update -qq >&2
  apt-get install -y -qq g++ libatomic-queue-dev >&2
fi
mkdir -p target
g++ -std=c++17 -O3 -march=native -DNDEBUG -Wall -Wextra -Werror -pthread \
  benches/peers/atomic_queue.cpp -o target/atomic_queue
ATOMIC_QUEUE_DRIVER=$PWD/target/atomic_queue cargo bench --locked --quiet --features crates --bench peers
