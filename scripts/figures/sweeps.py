"""Runs sweeps on the release build, reads figures from their cells, and prints tables."""

import gzip
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

Cell = dict[str, Any]
Run = list[Cell]
Case = dict[str, object]

CROUPIER = str(Path("target/release/croupier").resolve())
ONE_CPU = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
RUNS = 5
# A sweep that says that the machine was busy is run again.
TRIES = 3
# In bytes. It keeps reports/ small enough to commit.
LARGEST_KEPT_PAGE = 1_000_000
BASELINE = "mutex/condvar"
PLAYERS = (2, 4, 8, 16)
# A stream's senders and receivers.
SHAPES = [(senders, n) for n in (1, 4) for senders in (1, 4)]

# For each sweep, whether its last try still met a busy machine.
disturbed: list[bool] = []


def sweep(options: str, save: str = "", launcher: Sequence[str] = (), program: Sequence[str] = (CROUPIER,)) -> Run:
    """With `save`, the report is kept in reports/ under that name, as compressed JSON and, unless large, as a page."""
    output = ["--seed", "1", "--force", "-o", f"reports/{save}.json"] if save else ["-o", "-"]
    command = [*launcher, *program, "sweep", *options.split(), *output]
    for _ in range(TRIES):
        done = subprocess.run(command, capture_output=True, check=False)
        # Exit 1 is a cell that failed, which then counts as having no speed.
        if done.returncode not in (0, 1):
            sys.exit(done.stderr.decode())
        report = Path(output[-1]).read_bytes() if save else done.stdout
        was_busy = any(warning.startswith("The machine was busy") for warning in json.loads(report)["warnings"])
        if not was_busy:
            break
    disturbed.append(was_busy)
    if save:
        Path(f"{output[-1]}.gz").write_bytes(gzip.compress(report, mtime=0))
        Path(output[-1]).unlink()
        if (page := Path(f"reports/{save}.html")).stat().st_size > LARGEST_KEPT_PAGE:
            page.unlink()
    whole = json.loads(report)
    return [{**one, "package": whole["strategies"][one["strategy"]]["package"]} for one in whole["cells"]]


def runs(options: str, save: str = "", launcher: Sequence[str] = (), program: Sequence[str] = (CROUPIER,)) -> list[Run]:
    return [sweep(options, "" if run else save, launcher, program) for run in range(RUNS)]


def cell(run: Run, strategy: str, **case: object) -> Cell:
    """Empty if the strategy has no sound cell in that case."""
    sound = (one for one in run if (one["strategy"], one["status"]) == (strategy, "ok"))
    return next((one for one in sound if case.items() <= one["case"].items()), {})


def speed(one: Cell) -> float:
    return float(one["moves_per_second"]["estimate"]) if one else 0.0


def fairness(one: Cell) -> float:
    return float(one.get("fairness", 0))


def cores(one: Cell) -> float:
    return float(median(trial["cpu_ns"] / trial["wall_ns"] for trial in one["trials"]))


def cpu_ns(one: Cell) -> float:
    """The CPU time of one move."""
    return float(median(trial["cpu_ns"] / trial["moves"] for trial in one["trials"])) if one else 0.0


def middle(made: list[Run], figure: Callable[[Cell], float], name: str, **case: object) -> float:
    return median(figure(cell(run, name, **case)) for run in made)


def leads(made: list[Run], name: str, other: str, cases: Sequence[Case]) -> list[float]:
    """For each sweep, the geometric mean of one strategy's speed against another's. A case that failed is left out."""
    sweeps = ([[speed(cell(run, side, **case)) for side in (name, other)] for case in cases] for run in made)
    ratios = ([ours / theirs for ours, theirs in pairs if ours and theirs] for pairs in sweeps)
    return [geometric_mean(of_a_sweep) for of_a_sweep in ratios if of_a_sweep]


def latency(one: Cell, histogram: str, percentile: str) -> str:
    ns = one["latency_ns"][histogram][percentile]
    if ns is None:
        return ""
    unit, scale = ("ms", 1e6) if ns >= 999_500 else ("µs", 1e3) if ns >= 1e3 else ("ns", 1)
    return f"{ns / scale:.3g} {unit}"


def spread(values: Iterable[float], digits: int = 1, unit: str = "×") -> str:
    ordered = sorted(values)
    return f"{median(ordered):.{digits}f}{unit} ({ordered[0]:.{digits}f} to {ordered[-1]:.{digits}f})"


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(head)} |\n|---|{'--:|' * (len(head) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")
