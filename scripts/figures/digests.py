"""Sums up the long tables that other programs print, which publish.sh keeps in reports/."""

import re
from pathlib import Path
from statistics import geometric_mean

from chart import Ratio, draw
from sweeps import table

WITH_WORK = "with work at both ends"
SENDERS = {"1×1": "one sender", "4×1": "four senders"}


def tables_of(part: str) -> dict[str, list[list[str]]]:
    """The rows of each table, under its first heading."""
    blocks = Path(f"reports/{part}.md").read_text().replace("`", "").strip().split("\n\n")
    tables = ([[cell.strip() for cell in line.split("|")[1:-1]] for line in block.splitlines()] for block in blocks)
    return {head[0]: rows for head, _, *rows in tables}


def rivals() -> None:
    def ratio(row: list[str]) -> Ratio:
        return Ratio(*map(float, re.findall(r"[\d.]+", row[4])))

    races = {title: rows[:-1] for title, rows in tables_of("rivals").items() if rows[-1][0] == "geometric mean"}
    work = {row[0]: ratio(row) for row in races.pop(WITH_WORK)}
    amounts = dict.fromkeys(label.split(", ")[1] for label in work)
    table(
        ["ours against crossbeam-channel, with work at each end of", *amounts],
        ([title, *(work[f"{shape}, {ns}"] for ns in amounts)] for shape, title in SENDERS.items()),
    )
    means = ([title, len(rows), Ratio(*map(geometric_mean, zip(*map(ratio, rows))))] for title, rows in races.items())
    table(["ours against the rival", "loads", "geometric mean"], means)
    losses = [
        [title, row[0], row[2], ratio(row)] for title, rows in races.items() for row in rows if ratio(row).estimate < 1
    ]
    table(["where ours is behind", "load", "the rival", "ratio"], losses)
    draw("rivals", {title: {f"{row[0]}: {row[2]}": ratio(row) for row in rows} for title, rows in races.items()})


def museum() -> None:
    (exhibits,) = tables_of("museum").values()

    def found(column: int, of_notes: bool) -> str:
        rows = (row for row in exhibits if ("noted" in row[2] + row[3]) == of_notes)
        runs = [run for row in rows for run in row[column].split() if not run.endswith(":")]
        return f"{sum(run != 'no' for run in runs)} of {len(runs)}"

    table(
        [f"audits of {len(exhibits)} known bugs that show", "quiet", "beside two busy loops", "in the fixed version"],
        ([kind, *(found(column, kind == "the note") for column in (2, 3, 5))] for kind in ("the fault", "the note")),
    )
