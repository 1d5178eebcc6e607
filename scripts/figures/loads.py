"""The figures of the other loads: short queues, too few cores, and services at a fixed rate."""

from collections.abc import Sequence
from statistics import median

from crates import title
from sweeps import (
    BASELINE,
    ONE_CPU,
    SHAPES,
    Case,
    Cell,
    Run,
    cell,
    cores,
    cpu_ns,
    fairness,
    leads,
    middle,
    runs,
    speed,
    spread,
    table,
)

OURS = "croupier/recv"
# This keeps no FIFO over its senders, so it is nobody's rival.
NOT_FIFO = "fanring/recv"


def against_rivals(rows: Sequence[tuple[str, list[Run], Case]]) -> None:
    """Prints our crate against the fastest other in each row's sweeps and case."""

    def row(label: str, made: list[Run], case: Case) -> list[str]:
        names = {one["strategy"] for one in made[0]} - {OURS, NOT_FIFO}
        rival = max(names, key=lambda name: middle(made, speed, name, **case))
        speeds, cpus, fair = (
            [middle(made, figure, name, **case) for name in (OURS, rival)] for figure in (speed, cpu_ns, fairness)
        )
        return [
            label,
            title(made, rival),
            spread(leads(made, OURS, rival, [case]), 2),
            " / ".join(f"{value / 1e6:.3g}" for value in speeds),
            " / ".join(f"{value:.0f}" for value in cpus),
            " / ".join(f"{value:.2f}" for value in fair),
        ]

    head = ["load", "the rival", "our speed against it", "million items/s", "CPU ns an item", "fairness"]
    table(head, (row(*each) for each in rows))


def handovers() -> None:
    common = "--trials 3 --timeout 3s --strategy all/recv"
    streams = runs(f"--game stream -t 1k --capacity 1,16 {common}")
    rows: list[tuple[str, list[Run], Case]] = [
        (f"{senders}×{n}, capacity {room}", streams, {"senders": senders, "n": n, "capacity": room})
        for room in (1, 16)
        for senders, n in SHAPES
    ]
    against_rivals([*rows, ("ping-pong", runs(f"--game pingpong {common}", "pingpong"), {})])


def crowded() -> None:
    common = f"--game stream -n 1 --trials 6 --strategy {OURS},std/recv"
    busy = runs(f"{common} --busy 1,2,3")
    one_cpu = runs(common, launcher=ONE_CPU)
    # A new thread may take more than its share of a CPU for a while, so a short trial can flatter a lone receiver.
    sustained = runs(f"{common} -t 4M", launcher=ONE_CPU)
    rows: list[tuple[str, list[Run], Case]] = [
        (f"{senders}×1, `--busy {loops}`", busy, {"senders": senders, "busy": loops})
        for loops in (1, 2, 3)
        for senders in (1, 4)
    ]
    rows += [(f"{senders}×1, on one CPU", one_cpu, {"senders": senders}) for senders in (1, 4)]
    rows += [(f"{senders}×1, on one CPU, `-t 4M`", sustained, {"senders": senders}) for senders in (1, 4)]
    against_rivals(rows)


def service() -> None:
    load = "--game stream --senders 8 -n 1 --payload 256 --rate 200k --burst 100"
    logging = runs(f"{load} --trials 6 --strategy all/recv,all/async,{BASELINE}", "logging")
    trickle = runs(f"--game stream --senders 1 -n 1 -t 1100 --rate 1k --trials 1 --strategy {OURS},std/recv")

    def p99_us(one: Cell, histogram: str) -> float:
        return float(one["latency_ns"][histogram]["p99"]) / 1e3

    def row(made: list[Run], name: str) -> list[str]:
        sound = [one for run in made if (one := cell(run, name))]
        tails = (spread((p99_us(one, histogram) for one in sound), 0, "") for histogram in ("queued", "end_to_end"))
        return [title(made, name) + ", async" * name.endswith("/async"), spread(map(cores, sound), 3, ""), *tails]

    for label, made in (("the logging service", logging), ("1,000 items a second", trickle)):
        names = {one["strategy"] for one in made[0] if one["status"] == "ok"}
        cheapest_first = sorted(names, key=lambda name: median(cores(one) for run in made if (one := cell(run, name))))
        table(
            [label, "cores in use", "`queued` p99, µs", "`end_to_end` p99, µs"],
            (row(made, name) for name in cheapest_first),
        )
