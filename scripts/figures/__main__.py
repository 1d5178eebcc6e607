"""Runs the sweeps behind one part of docs/results.md, and prints its tables. publish.sh calls this."""

import sys

from crates import crates, tasks
from games import busy, idle, numbers, tail, waits, work
from harness import costs, sampling, twins
from loads import crowded, handovers, service
from sweeps import disturbed

PARTS = (numbers, crates, tasks, handovers, crowded, service, work, busy, idle, waits, tail, twins, sampling, costs)

{part.__name__: part for part in PARTS}[sys.argv[1]]()
if any(disturbed):
    print(f"\n*Other load, the hypervisor's included, touched {sum(disturbed)} of the {len(disturbed)} sweeps.*")
