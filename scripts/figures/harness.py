"""The figures of what the harness itself costs."""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

from sweeps import CROUPIER, SHAPES, Run, cell, runs, speed, spread, sweep, table


def twins() -> None:
    bench = ["cargo", "bench", "--locked", "--quiet", "--features", "crates", "--bench", "twins", "--"]
    copies = ["ring-queue", "ring-held", "array-queue", "array-channel", "array-held"]
    common = f"--trials 6 --strategy ring,array,{','.join(copies)}"
    streams = runs(f"--game stream {common}", program=bench)
    numbers = runs(f"-n 4 -t 2k {common}", program=bench)

    def share(made: list[Run], copy: str, **case: object) -> str:
        names = [f"{name}/adaptive" for name in (copy, copy.split("-")[0])]
        pairs = ([speed(cell(run, name, **case)) for name in names] for run in made)
        return spread((plugged_in / built_in for plugged_in, built_in in pairs), 2)

    rows = (
        [f"`{copy}`", *(share(streams, copy, senders=s, n=n) for s, n in SHAPES), share(numbers, copy)]
        for copy in copies
    )
    table(["plug-in", *(f"{s}×{n}" for s, n in SHAPES), "numbers, N = 4"], rows)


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
