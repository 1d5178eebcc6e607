"""Opens pages in headless Chromium, wide and narrow, light and dark. Fails on an empty chart, an
axis with no unit, text that overflows, a table that is cut off or a pair of charts that is split on a wide screen,
an answer beyond the first screen, or any request.

Usage: check_page.py PAGE.html...
"""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Literal

from playwright.sync_api import Browser, Route, sync_playwright

Scheme = Literal["light", "dark"]
VIEWS: list[tuple[int, Scheme]] = [(1200, "light"), (360, "dark")]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]

INSPECT = """() => {
  document.querySelectorAll('details').forEach(details => details.open = true);
  const flaws = [];
  const charts = [...document.querySelectorAll('svg.chart')];
  if (!charts.length) flaws.push('the page has no chart');
  const glance = [...document.querySelectorAll('.answer, .glance svg.chart')];
  if (innerWidth > 1000 && glance.some(part => part.getBoundingClientRect().bottom > innerHeight))
    flaws.push('late answer: the advice and its charts overflow the first screen');
  if (document.documentElement.scrollWidth > innerWidth) flaws.push('the page scrolls sideways');
  if (innerWidth > 1000) {
    for (const table of document.querySelectorAll('.scroll'))
      if (table.scrollWidth > table.clientWidth) flaws.push(`cut-off table: ${table.innerText.slice(0, 60)}`);
    for (const pair of document.querySelectorAll('.pair'))
      if (new Set([...pair.querySelectorAll('figure')].map(figure => figure.offsetTop)).size > 1)
        flaws.push(`split pair: ${pair.firstChild.innerText}`);
  }
  for (const chart of charts) {
    const name = chart.getAttribute('aria-label'), frame = chart.getBoundingClientRect();
    const inside = element => {
      const box = element.getBoundingClientRect();
      return box.width + box.height > 0 && box.left >= frame.left - 2 && box.right <= frame.right + 2
        && box.top >= frame.top - 2 && box.bottom <= frame.bottom + 2;
    };
    const marks = [...chart.querySelectorAll('.mark, .line, .share')];
    const axes = [...chart.querySelectorAll('.axis')];
    if (!marks.some(inside)) flaws.push(`empty chart: ${name}`);
    else if (![...marks, ...chart.querySelectorAll('text')].every(inside)) flaws.push(`overflow: ${name}`);
    if (!axes.length || !axes.every(axis => axis.textContent.includes('('))) flaws.push(`no unit: ${name}`);
  }
  return flaws;
}"""


def flaws(browser: Browser, path: Path, width: int, scheme: Scheme) -> list[str]:
    # The page's own policy is lifted, so that a request which it would block still shows.
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme, bypass_csp=True)
    address = path.resolve().as_uri()
    found: list[str] = []

    def gate(route: Route) -> None:
        if route.request.url == address:
            route.continue_()
        else:
            found.append(f"request: {route.request.url}")
            route.abort()

    page.route("**/*", gate)
    page.on("console", lambda message: found.append(f"console: {message.text}"))
    page.goto(address)
    found.extend(page.evaluate(INSPECT))
    page.close()
    return found


def check_the_check(browser: Browser, sound: Path) -> None:
    for spoiler, flaw in [
        ("<style>.series { display: none }</style>", "empty chart"),
        ("<style>td { padding: 9rem }</style>", "cut-off table"),
        ("<style>.pair { display: block }</style>", "split pair"),
        ("<style>h1 { height: 100vh }</style>", "late answer"),
        ("<img src='http://127.0.0.1:9/pixel.png'>", "request"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            spoiled = Path(folder, "spoiled.html")
            spoiled.write_text(sound.read_text().replace("</body>", spoiler + "</body>"))
            if not any(found.startswith(flaw) for found in flaws(browser, spoiled, *VIEWS[0])):
                sys.exit(f"the check missed a planted flaw: {flaw}")


def main(paths: list[Path]) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        check_the_check(browser, paths[0])
        found = [
            f"{path} at {view}: {flaw}" for path in paths for view in VIEWS for flaw in flaws(browser, path, *view)
        ]
    if found:
        sys.exit("\n".join(found))
    print(f"{len(paths)} pages are sound")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
