"""Sets croupier-mpmc against each other crate: in floods, and at a service's pace."""

from collections.abc import Sequence
from statistics import geometric_mean, median

from chart import Ratio, draw
from sweeps import (
    BASELINE,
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
PAYLOADS = ("4", "256")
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


def summary(made: list[Run], name: str) -> list[str]:
    cases = played(made, name, CASES)
    each = [median(leads(made, OURS, name, [case])) for case in cases]
    cpu = geometric_mean(middle(made, cpu_ns, OURS, **case) / middle(made, cpu_ns, name, **case) for case in cases)
    return [
        title(made, name),
        spread(leads(made, OURS, name, cases)),
        f"{min(each):.2f}×",
        spread(leads(made, "croupier/adaptive", f"{queue_of(name)}/adaptive", cases)),
        f"{cpu:.2f}×",
        fairness_of_four(made, name),
    ]


def fairness_of_four(made: list[Run], name: str) -> str:
    shared = [middle(made, fairness, name, **case) for case in played(made, name, CASES) if case["n"] != 1]
    return f"{median(shared):.2f}" if shared else ""


def crates() -> None:
    queues = "croupier,channel,flume,std,tokio,kanal,crossfire,fanring,thingbuf,async-channel,rtrb,array,mutex"
    made = runs(f"{STREAMS} --strategy all/recv,{BASELINE},{','.join(POLLED.values())},{queues}", "streams")
    blocking = {one["strategy"] for one in made[0] if one["strategy"].endswith("/recv")} - {OURS}
    ratios = {name: leads(made, OURS, name, CASES) for name in (*blocking, *POLLED.values(), BASELINE)}
    others = sorted(ratios, key=lambda name: median(ratios[name]))
    table(
        [
            "croupier-mpmc against",
            "its speed",
            "at worst",
            "if both have our wait",
            "its CPU an item",
            "their fairness",
        ],
        (summary(made, name) for name in others),
    )
    print(f"\n*Its own fairness is {fairness_of_four(made, OURS)}.*")
    dots = {title(made, name): Ratio(median(ratios[name]), min(ratios[name]), max(ratios[name])) for name in others}
    draw(
        "crates", {"croupier-mpmc's speed against each crate, in floods with no work (median and range of five)": dots}
    )


def service() -> None:
    load = "--game stream --senders 8 -n 1 --payload 256 --rate 200k --burst 100"
    made = runs(f"{load} --trials 6 --strategy all/recv,{BASELINE}", "logging")

    def p99_us(one: Cell, histogram: str) -> float:
        return float(one["latency_ns"][histogram]["p99"]) / 1e3

    def row(name: str) -> list[str]:
        sound = [one for run in made if (one := cell(run, name))]
        tails = (spread((p99_us(one, histogram) for one in sound), 0, "") for histogram in ("queued", "end_to_end"))
        return [title(made, name), spread(map(cores, sound), 3, ""), *tails]

    names = {one["strategy"] for one in made[0] if one["status"] == "ok"}
    cheapest_first = sorted(names, key=lambda name: median(cores(one) for run in made if (one := cell(run, name))))
    table(["channel", "cores in use", "`queued` p99, µs", "`end_to_end` p99, µs"], map(row, cheapest_first))
