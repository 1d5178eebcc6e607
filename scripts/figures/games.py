"""The figures of the two games: queues against the mutex, and the ways of waiting."""

from collections.abc import Sequence
from statistics import geometric_mean

from sweeps import (
    BASELINE,
    ONE_CPU,
    PLAYERS,
    Case,
    cell,
    cores,
    cpu_ns,
    fairness,
    latency,
    leads,
    middle,
    runs,
    speed,
    spread,
    sweep,
    table,
)

OURS = ("ring/adaptive", "array/adaptive")


def numbers() -> None:
    made = runs("", "numbers")
    sizes = {100: "100", 10_000: "10k"}
    mutexes = {BASELINE: "Mutex and Condvar", "mutex/adaptive": "Mutex, with the same wait"}
    rows = (
        [f"{title}, T = {size}", *(spread(leads(made, "array/adaptive", name, [{"n": n, "t": t}])) for n in PLAYERS)]
        for name, title in mutexes.items()
        for t, size in sizes.items()
    )
    table(["ArrayQueue's speed against", *(f"N = {n}" for n in PLAYERS)], rows)

    cases: list[Case] = [{"n": n, "t": t} for n in PLAYERS for t in sizes]

    def row(name: str) -> list[str]:
        speeds, cpus, fair = (
            [middle(made, figure, name, **case) for case in cases] for figure in (speed, cpu_ns, fairness)
        )
        lead = spread(leads(made, name, BASELINE, cases)) if name != BASELINE else ""
        return [
            f"`{name}`",
            f"{geometric_mean(speeds) / 1e6:.3g}",
            lead,
            f"{geometric_mean(cpus):.0f}",
            f"{min(fair):.2f}",
        ]

    names = dict.fromkeys(one["strategy"] for one in made[0])
    table(
        ["over all N and T", "million moves/s", f"against `{BASELINE}`", "CPU ns a move", "lowest fairness"],
        map(row, names),
    )


def work() -> None:
    strategies = [*OURS, "mutex/adaptive", "croupier/recv", "channel/recv", BASELINE]
    common = f"--trials 6 --strategy {','.join(strategies)}"
    working = runs(f"-n 2,8 -t 2k --work 2us {common}")
    cards = runs(f"--game cards {common}", "cards")
    rows = (
        [
            f"`{name}`",
            spread(leads(working, name, BASELINE, [{"n": 2}, {"n": 8}]), 2),
            spread(leads(cards, name, BASELINE, [{}]), 2),
        ]
        for name in strategies[:-1]
    )
    table([f"speed against `{BASELINE}`", "numbers, with 2 µs of work", "cards"], rows)


def busy() -> None:
    made = runs(f"-t 2k --busy 1,2,3 --trials 4 --strategy array,{BASELINE}")

    def row(loops: int) -> list[object]:
        cases: list[Case] = [{"n": n, "busy": loops} for n in PLAYERS]
        fair = (min(middle(made, fairness, name, **case) for case in cases) for name in ("array/adaptive", BASELINE))
        return [loops, spread(leads(made, "array/adaptive", BASELINE, cases)), *(f"{value:.2f}" for value in fair)]

    table(["busy loops", "`array` against `mutex/condvar`", "its lowest fairness", "the mutex's"], map(row, (1, 2, 3)))


def idle() -> None:
    made = sweep(f"-n 4 -t 300 --rate 1k --trials 6 --strategy array/all,{BASELINE}")
    rows = ([f"`{one['strategy']}`", f"{cores(one):.2f}", latency(one, "end_to_end", "p50")] for one in made)
    table(["strategy", "cores in use", "`end_to_end` p50"], rows)


def waits() -> None:
    def share(work: str, t: int, pin: str, launcher: Sequence[str] = ()) -> str:
        options = f"--strategy array/yield,array/backoff,array/park,array --work {work} -t {t} --pin {pin} --trials 4"
        made = sweep(options, launcher=launcher)
        means = {
            name: geometric_mean(speed(cell(made, name, n=n)) for n in PLAYERS)
            for name in {one["strategy"] for one in made}
        }
        return f"{means.pop('array/adaptive') / max(means.values()):.0%}"

    rows = (
        [f"`{work}`", *(share(work, t, pin) for pin in ("none", "spread", "dealer")), share(work, t, "none", ONE_CPU)]
        for work, t in (("0", 1000), ("1us", 500), ("sleep:10us", 30))
    )
    table(["work", "unpinned", "`spread`", "`dealer`", "one CPU"], rows)


def tail() -> None:
    made = sweep("-n 16 -t 20k --tables 2 --sample 1 --trials 10 --strategy array/backoff,ring/backoff,array,ring")
    columns = [("put", "p999"), ("put", "max"), ("take", "p999")]
    rows = ([f"`{one['strategy']}`", *(latency(one, *column) for column in columns)] for one in made)
    table(["strategy", "`put` p99.9", "the longest `put`", "`take` p99.9"], rows)
