"""Fails if a link in a Markdown file leads nowhere, or if the manual or reports/ has outgrown its budget."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

MOST_WORDS = 15_000
MOST_REPORT_BYTES = 3_000_000


def tracked(*patterns: str) -> list[Path]:
    return [Path(name) for name in subprocess.check_output(["git", "ls-files", *patterns], text=True).splitlines()]


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def problems() -> Iterator[str]:
    for page in tracked("*.md"):
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                yield f"{page}: {link} leads nowhere"
    words = sum(len(re.findall(r"[A-Za-z]{2,}", page.read_text())) for page in tracked("README.md", "docs/*.md"))
    if words > MOST_WORDS:
        yield f"the manual has {words} words, which is over {MOST_WORDS}"
    size = sum(report.stat().st_size for report in tracked("reports"))
    if size > MOST_REPORT_BYTES:
        yield f"reports/ holds {size} bytes, which is over {MOST_REPORT_BYTES}"


sys.exit("\n".join(problems()) or None)
