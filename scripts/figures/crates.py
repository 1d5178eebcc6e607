"""Sets croupier-mpmc against each other crate, in streams at a capacity of 1,024."""

from collections.abc import Callable, Sequence
from statistics import geometric_mean, median

from sweeps import BASELINE, SHAPES, Case, Cell, Run, cell, cpu_ns, fairness, leads, middle, runs, speed, spread, table

PAYLOADS = ("4", "64", "256")
CASES: list[Case] = [{"senders": senders, "n": n, "payload": payload} for senders, n in SHAPES for payload in PAYLOADS]
STREAMS = f"--game stream -t 1k --payload {','.join(PAYLOADS)} --trials 3 --timeout 3s"
# These have no calls that wait, so they get the simple wait that suits them best.
POLLED = {"rtrb": "rtrb/yield", "array": "array/yield"}
IN_STD = {"std": "std::sync::mpsc", "mutex": "Mutex and Condvar"}


def queue_of(name: str) -> str:
    return name.split("/")[0]


def title(made: list[Run], name: str) -> str:
    package = next(one["package"] for one in made[0] if one["strategy"] == name)
    crate = f"{package['name']} {package['version']}" if package else IN_STD[queue_of(name)]
    return crate + (", yielding" if name in POLLED.values() else "")


def played(made: list[Run], name: str, cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if middle(made, speed, name, **case)]


def summary(made: list[Run], ours: str, others: Sequence[str], with_our_wait: bool) -> None:
    def row(name: str) -> list[str]:
        cases = played(made, name, CASES)
        each = [median(leads(made, ours, name, [case])) for case in cases]
        cpu = geometric_mean(middle(made, cpu_ns, ours, **case) / middle(made, cpu_ns, name, **case) for case in cases)
        shared = [case for case in cases if case["n"] != 1]
        fair = [
            f"{median(middle(made, fairness, side, **case) for case in shared):.2f}" for side in (ours, name) if shared
        ]
        cells = [
            title(made, name),
            str(len(cases)),
            spread(leads(made, ours, name, cases)),
            f"{min(each):.2f}×",
            f"{cpu:.2f}×",
            " / ".join(fair),
        ]
        waited = [f"{queue_of(side)}/adaptive" for side in (ours, name)]
        return cells + ([spread(leads(made, waited[0], waited[1], cases))] if with_our_wait else [])

    head = [
        "croupier-mpmc against",
        "streams",
        "its speed",
        "in its worst stream",
        "its CPU an item",
        "fairness, ours / theirs",
    ]
    closest_first = sorted(others, key=lambda name: median(leads(made, ours, name, CASES)))
    table(head + ["its speed, if both have our wait"] * with_our_wait, map(row, closest_first))


def losses(made: list[Run], ours: str, others: Sequence[str]) -> None:
    rows = [
        [title(made, name), f"{case['senders']}×{case['n']}, {case['payload']} B", spread(each, 2)]
        for name in others
        for case in played(made, name, CASES)
        if min(each := leads(made, ours, name, [case])) < 1
    ]
    if rows:
        table(["croupier-mpmc lost at least one sweep to", "in", "its speed"], rows)
    else:
        print("\n*croupier-mpmc was the fastest in every stream of every sweep.*")


def one_shape(made: list[Run], ours: str, others: Sequence[str], senders: int, n: int) -> None:
    cases = [case for case in CASES if (case["senders"], case["n"]) == (senders, n)]

    def by_payload(figure: Callable[[Cell], float], name: str, scale: float, form: str) -> str:
        values = [middle(made, figure, name, **case) / scale for case in cases]
        return " / ".join(format(value, form) for value in values if value)

    def row(name: str) -> list[str]:
        speeds = [
            f"{middle(made, speed, name, **case) / 1e6:.3g}"
            + (f"; {spread(leads(made, ours, name, [case]))}" if name != ours else "")
            for case in cases
        ]
        waited = by_payload(speed, f"{queue_of(name)}/adaptive", 1e6, ".3g")
        return [
            title(made, name),
            *speeds,
            by_payload(cpu_ns, name, 1, ".0f"),
            *[by_payload(fairness, name, 1, ".2f")] * (n > 1),
            waited,
        ]

    names = [name for name in (ours, *others) if played(made, name, cases) == cases]
    names.sort(key=lambda name: -geometric_mean(middle(made, speed, name, **case) for case in cases))
    head = [
        f"{senders}×{n}",
        *(f"{payload} B" for payload in PAYLOADS),
        "CPU ns an item",
        *["fairness"] * (n > 1),
        "under our wait",
    ]
    table(head, map(row, names))


def others_in(made: list[Run], wait: str) -> list[str]:
    names = dict.fromkeys(one["strategy"] for one in made[0] if cell(made[0], one["strategy"]))
    return [name for name in names if name.endswith(wait) and queue_of(name) != "croupier"]


def crates() -> None:
    queues = "croupier,channel,flume,std,tokio,kanal,crossfire,fanring,thingbuf,async-channel,rtrb,array,mutex"
    made = runs(f"{STREAMS} --strategy all/recv,{BASELINE},{','.join(POLLED.values())},{queues}", "streams")
    others = [*others_in(made, "/recv"), *POLLED.values(), BASELINE]
    summary(made, "croupier/recv", others, with_our_wait=True)
    losses(made, "croupier/recv", others)
    for shape in SHAPES:
        one_shape(made, "croupier/recv", others, *shape)


def tasks() -> None:
    made = runs(f"{STREAMS} --strategy all/async")
    others = others_in(made, "/async")
    summary(made, "croupier/async", others, with_our_wait=False)
    losses(made, "croupier/async", others)
