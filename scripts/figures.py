"""Runs the sweeps behind one part of docs/results.md, and prints its tables. publish.sh calls this."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

Cell = dict[str, Any]
Run = list[Cell]

CROUPIER = str(Path("target/release/croupier").resolve())
ONE_CPU = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
RUNS = 5
# A sweep that says that the machine was busy is run again.
TRIES = 3
BASELINE = "mutex/condvar"
PLAYERS = (2, 4, 8, 16)
OUR_CRATE = "croupier"
# These are shown beside our crate but are not its rival: one keeps no FIFO over its senders, and one cannot wait.
BESIDE = ("fanring/recv", "rtrb/yield", "rtrb/spin", "rtrb/backoff")
OURS = ("ring/adaptive", "array/adaptive")

# For each sweep, whether its last try still met a busy machine.
disturbed: list[bool] = []


def sweep(options: str, save: str = "", launcher: Sequence[str] = (), program: Sequence[str] = (CROUPIER,)) -> Run:
    """With `save`, the report is kept in reports/ under that name, as a page and as compressed JSON."""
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
    cells: Run = json.loads(report)["cells"]
    return cells


def runs(options: str, save: str = "") -> list[Run]:
    return [sweep(options, "" if run else save) for run in range(RUNS)]


def cell(run: Run, strategy: str, **case: object) -> Cell:
    """Empty if the strategy has no sound cell in that case."""
    sound = (one for one in run if (one["strategy"], one["status"]) == (strategy, "ok"))
    return next((one for one in sound if case.items() <= one["case"].items()), {})


def speed(one: Cell) -> float:
    return float(one["moves_per_second"]["estimate"]) if one else 0.0


def fairness(one: Cell) -> float:
    return float(one.get("fairness", 0))


def cores(one: Cell) -> str:
    return f"{median(trial['cpu_ns'] / trial['wall_ns'] for trial in one['trials']):.2f}"


def latency(one: Cell, histogram: str, percentile: str) -> str:
    ns = one["latency_ns"][histogram][percentile]
    if ns is None:
        return ""
    unit, scale = ("ms", 1e6) if ns >= 999_500 else ("µs", 1e3) if ns >= 1e3 else ("ns", 1)
    return f"{ns / scale:.3g} {unit}"


def spread(values: Iterable[float], digits: int = 1) -> str:
    ordered = sorted(values)
    return f"{median(ordered):.{digits}f}× ({ordered[0]:.{digits}f} to {ordered[-1]:.{digits}f})"


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(head)} |\n|---|{'--:|' * (len(head) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")


def games() -> None:
    strategies = [*OURS, "mutex/adaptive", "channel/recv", BASELINE]
    numbers = sweep(f"-t 2k --work 0,2us --trials 12 --strategy {','.join(strategies)}", "numbers")
    cards = sweep(f"--game cards --trials 20 --strategy {','.join(strategies)}", "cards")

    def row(name: str) -> list[str]:
        sizes = [[speed(cell(numbers, name, n=n, work=work)) for n in PLAYERS] for work in ("0", "2us")]
        return [
            f"`{name}`",
            *(f"{geometric_mean(speeds) / 1e6:.3g}" for speeds in [*sizes, [speed(cell(cards, name))]]),
        ]

    table(["million moves/s", "numbers, no work", "numbers, 2 µs of work", "cards"], map(row, strategies))


def fair_and_fast() -> None:
    strategies = [*OURS, "mutex/adaptive", BASELINE]
    made = runs(f"-t 2k --pin none,dealer --trials 12 --strategy {','.join(strategies)}")

    def ratio(run: Run, name: str, other: str, pin: str, sizes: Sequence[int] = PLAYERS) -> float:
        return geometric_mean(
            speed(cell(run, name, n=n, pin="none")) / speed(cell(run, other, n=n, pin=pin)) for n in sizes
        )

    def row(name: str) -> list[str]:
        shares = [median(ratio(run, name, name, "dealer", [n]) for run in made) for n in PLAYERS]
        fair = [median(fairness(cell(run, name, n=n, pin="none")) for run in made) for n in PLAYERS]
        lead = spread(ratio(run, name, BASELINE, "none") for run in made) if name != BASELINE else ""
        return [f"`{name}`", lead, *(f"{index:.2f}, {share:.0%}" for index, share in zip(fair, shares))]

    table(["unpinned", f"against `{BASELINE}`", *(f"N = {n}" for n in PLAYERS)], map(row, strategies))


def busy() -> None:
    made = runs(f"-t 2k --busy 1,2,3 --trials 8 --strategy array,{BASELINE}")

    def figures(loops: int, n: int) -> str:
        pairs = [[cell(run, name, n=n, busy=loops) for name in ("array/adaptive", BASELINE)] for run in made]
        fair = " / ".join(f"{median(map(fairness, side)):.2f}" for side in zip(*pairs))
        return f"{spread(speed(ours) / speed(theirs) for ours, theirs in pairs)}, {fair}"

    rows = ([loops, *(figures(loops, n) for n in PLAYERS)] for loops in (1, 2, 3))
    table(["busy loops", *(f"N = {n}" for n in PLAYERS)], rows)


def loads() -> None:
    common = f"--trials 6 --timeout 3s --strategy ring,array,all/recv,{BASELINE}"
    streams = runs(f"--game stream --capacity 1,1024 -t 1k {common}", "streams")
    trips = runs(f"--game pingpong {common}", "pingpong")

    def row(label: str, made: list[Run], **case: object) -> list[str]:
        def middle(figure: Callable[[Cell], float], name: str) -> float:
            return median(figure(cell(run, name, **case)) for run in made)

        crates = {one["strategy"] for one in made[0] if one["strategy"].endswith("/recv")}
        crates -= {f"{OUR_CRATE}/recv", *BESIDE}
        ours, best = (max(names, key=lambda name: middle(speed, name)) for names in (OURS, crates))
        ratios = [speed(cell(run, ours, **case)) / max(1, speed(cell(run, best, **case))) for run in made]
        sides = [f"`{name}` {middle(speed, name) / 1e6:.3g}, {middle(fairness, name):.2f}" for name in (best, ours)]
        return [label, *sides, spread(ratios, 2)]

    shapes = [(room, senders, n) for room in (1024, 1) for n in (1, 4) for senders in (1, 4)]
    rows = [row(f"{s}×{n}, capacity {room}", streams, senders=s, n=n, capacity=room) for room, s, n in shapes]
    table(["load", "the best crate", "the better of ours", "ours against it"], [*rows, row("ping-pong", trips)])


def against_rivals(title: str, rows: Sequence[tuple[str, list[Run], dict[str, object]]]) -> None:
    """Prints our crate against the best other strategy in each row's sweeps and case."""
    leads = []

    def row(label: str, made: list[Run], case: dict[str, object]) -> list[str]:
        def middle(figure: Callable[[Cell], float], name: str) -> float:
            return median(figure(cell(run, name, **case)) for run in made)

        def ratios(name: str) -> list[float]:
            return [speed(cell(run, ours, **case)) / max(1, speed(cell(run, name, **case))) for run in made]

        def figures(name: str) -> str:
            return f"{middle(speed, name) / 1e6:.3g}, {middle(fairness, name):.2f}"

        names = {one["strategy"] for one in made[0] if cell(made[0], one["strategy"], **case)}
        fastest_first = sorted(names, key=lambda name: -middle(speed, name))
        ours = next(name for name in names if name.startswith(OUR_CRATE))
        rival = next(name for name in fastest_first if name not in (ours, *BESIDE))
        shown = (next((n for n in fastest_first if n.startswith(q)), "") for q in ("fanring", "rtrb", "tokio/async"))
        beside = ", ".join(f"{median(ratios(name)):.2f}× `{name}`" for name in shown if name)
        leads.append(median(ratios(rival)))
        return [label, figures(ours), f"`{rival}` {figures(rival)}", spread(ratios(rival), 2), beside]

    body = [row(*each) for each in rows]
    mean = ["geometric mean", "", "", f"{geometric_mean(leads):.2f}×", ""]
    table([title, "ours", "the rival", "ratio", "and against"], [*body, mean])


def channel() -> None:
    common = "--trials 3 --timeout 3s"

    def streams(strategies: str, axis: str, values: Sequence[object]) -> list[tuple[str, list[Run], dict[str, object]]]:
        made = runs(f"--game stream -t 1k --{axis} {','.join(map(str, values))} {common} --strategy {strategies}")
        shapes = ((value, s, n) for value in values for n in (1, 4) for s in (1, 4))
        return [(f"{s}×{n}, {axis} {value}", made, {"senders": s, "n": n, axis: value}) for value, s, n in shapes]

    payloads = ("4", "64", "256")
    against_rivals(
        "blocking, capacity 1024", streams("all/recv,rtrb/yield,rtrb/spin,rtrb/backoff", "payload", payloads)
    )
    trips = runs(f"--game pingpong {common} --strategy all/recv")
    against_rivals("blocking, 4 B", [*streams("all/recv", "capacity", (1, 16)), ("ping-pong", trips, {})])
    against_rivals("async, capacity 1024", streams("all/async", "payload", payloads))
    numbers = runs(f"-t 2k --trials 6 --strategy {OUR_CRATE}/recv,channel/recv")
    against_rivals("the number game", [(f"N = {n}", numbers, {"n": n}) for n in PLAYERS])

    pair = [f"{OUR_CRATE}/recv", "std/recv"]
    with_std = f"--game stream -n 1 --strategy {','.join(pair)}"
    crowded = runs(f"{with_std} --busy 1,2,3 --trials 8")
    one_cpu = [sweep(f"{with_std} --trials 6", launcher=ONE_CPU) for _ in range(RUNS)]
    beside = [(f"{s}×1, {b} busy", crowded, dict[str, object](senders=s, busy=b)) for b in (1, 2, 3) for s in (1, 4)]
    confined = [(f"{s}×1, one CPU", one_cpu, dict[str, object](senders=s)) for s in (1, 4)]
    against_rivals("short of cores", beside + confined)

    def costs_of(name: str, load: str) -> list[str]:
        ours = [cell(run, pair[0]) for run in runs(f"{with_std} --baseline {pair[1]} {load}")]
        return [
            name,
            *(spread((one[f"{cost}_vs_baseline"]["estimate"] for one in ours), 2) for cost in ("cpu", "tail")),
        ]

    logging = costs_of("logging", "--senders 8 --payload 256 --rate 200k --burst 100 --trials 10")
    trickle = costs_of("1,000 a second", "--senders 1 -t 1100 --rate 1k --trials 1")
    table(["service", "CPU against std", "`end_to_end` p99 against std"], [logging, trickle])


def twins() -> None:
    bench = ["cargo", "bench", "--locked", "--quiet", "--features", "crates", "--bench", "twins", "--"]
    copies = ["ring-queue", "ring-held", "array-queue", "array-channel", "array-held"]
    common = f"--trials 10 --strategy ring,array,{','.join(copies)}"
    streams = [sweep(f"--game stream {common}", program=bench) for _ in range(RUNS)]
    numbers = [sweep(f"-n 4 -t 2k {common}", program=bench) for _ in range(RUNS)]

    def share(made: list[Run], copy: str, **case: object) -> str:
        names = [f"{name}/adaptive" for name in (copy, copy.split("-")[0])]
        pairs = ([speed(cell(run, name, **case)) for name in names] for run in made)
        return spread((plugged_in / built_in for plugged_in, built_in in pairs), 2)

    shapes = [(senders, n) for n in (1, 4) for senders in (1, 4)]
    rows = (
        [f"`{copy}`", *(share(streams, copy, senders=s, n=n) for s, n in shapes), share(numbers, copy)]
        for copy in copies
    )
    table(["plug-in", *(f"{s}×{n}" for s, n in shapes), "numbers, N = 4"], rows)


def service() -> None:
    load = "--game stream --senders 8 -n 1 --payload 256 --rate 200k --burst 100"
    made = sweep(f"{load} --trials 10 --strategy all/recv,all/async,array,{BASELINE}", "logging")
    sound = [one for one in made if one["status"] == "ok"]
    rows = [
        [f"`{one['strategy']}`", cores(one), latency(one, "queued", "p99"), latency(one, "end_to_end", "p99")]
        for one in sound
    ]
    table(["strategy", "cores in use", "`queued` p99", "`end_to_end` p99"], sorted(rows, key=lambda row: row[1]))


def idle() -> None:
    made = sweep(f"-n 4 -t 300 --rate 1k --trials 6 --strategy array/all,{BASELINE}")
    rows = ([f"`{one['strategy']}`", cores(one), latency(one, "end_to_end", "p50")] for one in made)
    table(["strategy", "cores in use", "`end_to_end` p50"], rows)


def waits() -> None:
    def share(work: str, t: int, pin: str, launcher: Sequence[str] = ()) -> str:
        options = f"--strategy array/yield,array/backoff,array/park,array --work {work} -t {t} --pin {pin} --trials 6"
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


def sampling() -> None:
    settings = {"the default": 64, "1 in 63": 63, "none": 10**9}

    def pace(sample: int) -> float:
        return speed(sweep(f"-n 4 -t 10k --trials 3 --strategy ring --sample {sample}")[0])

    rounds = [[pace(sample) for sample in settings.values()] for _ in range(41)]
    shares = ([name, f"{median(one[at] / one[-1] for one in rounds):.1%}"] for at, name in enumerate(settings))
    table(["`--sample`", "the speed kept"], list(shares)[:-1])


def costs() -> None:
    def row(options: str) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            began, quiet = time.monotonic(), subprocess.DEVNULL
            child = subprocess.Popen([CROUPIER, *options.split()], cwd=folder, stdout=quiet, stderr=quiet)
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"error: croupier {options} failed")
        seconds, cpu = time.monotonic() - began, usage.ru_utime + usage.ru_stime
        return [f"`{options}`", f"{seconds:.1f}", f"{cpu / seconds:.2f}", f"{usage.ru_maxrss / 1024:.0f}"]

    sweeps = ["", " --game stream", " --game pingpong", " -n 1024 -t 10k --trials 2"]
    sweeps += [f" -n 4 -t {t} --strategy array --trials 2" for t in ("100k", "10M")]
    commands = [*(f"sweep{options}" for options in sweeps), "play 4 100"]
    table(["`croupier`", "seconds", "cores in use", "its largest process, MB"], map(row, commands))


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (channel, games, busy, loads, twins, service, idle, waits, tail, sampling, costs)
    }
    {**parts, "fairness": fair_and_fast}[sys.argv[1]]()
    if any(disturbed):
        print(f"\n*Other load, the hypervisor's included, touched {sum(disturbed)} of the {len(disturbed)} sweeps.*")
