"""Prints the tables of one part of docs/results.md, and draws its chart. publish.sh calls this."""

import sys

from crates import crates, service
from digests import museum, rivals
from games import busy, idle, numbers, tail, waits, work
from harness import costs, sampling, twins
from sweeps import disturbed

PARTS = (numbers, crates, service, rivals, museum, work, busy, idle, waits, tail, twins, sampling, costs)

{part.__name__: part for part in PARTS}[sys.argv[1]]()
if any(disturbed):
    print(f"\n*Other load touched {sum(disturbed)} of the {len(disturbed)} sweeps.*")
