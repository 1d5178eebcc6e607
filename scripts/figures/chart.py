"""Draws ratios with their intervals, as dots on a logarithmic axis."""

from collections.abc import Mapping
from html import escape
from math import ceil, floor, log2
from pathlib import Path
from typing import NamedTuple

WIDTH, LABELS, MARGIN, LINE = 760, 300, 60, 20
GAIN, LOSS, TIE = "#0072b2", "#d55e00", "#767676"


class Ratio(NamedTuple):
    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.estimate:.2f}× ({self.low:.2f} to {self.high:.2f})"


def draw(name: str, groups: Mapping[str, Mapping[str, Ratio]]) -> None:
    """Writes reports/NAME.svg, with a heading and an axis for each group."""
    ends = [log2(end) for group in groups.values() for ratio in group.values() for end in ratio]
    least, most = floor(min(*ends, 0)), ceil(max(*ends, 0))
    marks, y = [], 0

    def x(ratio: float) -> int:
        return round(LABELS + (log2(ratio) - least) / (most - least) * (WIDTH - LABELS - MARGIN))

    for heading, group in groups.items():
        y += 2 * LINE
        marks.append(f'<text x="10" y="{y - LINE // 2}" font-weight="bold">{escape(heading)}</text>')
        y += LINE // 2
        for tick in (2.0**power for power in range(least, most + 1)):
            shade = "#333" if tick == 1 else "#ddd"
            marks.append(f'<text x="{x(tick)}" y="{y}" text-anchor="middle" fill="#555">{tick:g}×</text>')
            marks.append(f'<path d="M{x(tick)} {y + 5}v{len(group) * LINE}" stroke="{shade}"/>')
        for label, (estimate, low, high) in group.items():
            y += LINE
            colour = GAIN if low > 1 else LOSS if high < 1 else TIE
            marks.append(f'<text x="{LABELS - 10}" y="{y}" text-anchor="end">{escape(label)}</text>')
            marks.append(f'<path d="M{x(low)} {y - 4}H{x(high)}" stroke="{colour}" stroke-width="2"/>')
            marks.append(f'<circle cx="{x(estimate)}" cy="{y - 4}" r="4" fill="{colour}"/>')
            marks.append(f'<text x="{x(high) + 8}" y="{y}" fill="{colour}">{estimate:.2g}×</text>')
    size = f'width="{WIDTH}" height="{y + LINE}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    Path(f"reports/{name}.svg").write_text("\n".join([head, f'<rect {size} fill="white"/>', *marks, "</svg>\n"]))
