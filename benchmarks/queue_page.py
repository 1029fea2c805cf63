"""How quick the attention queue is in Chromium with 20,000 rows.

PYTHONPATH=tests python benchmarks/queue_page.py
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

from support.browser import chromium
from support.pages import page_of, visit_of

from chairside.analytics.pages.templating import TEMPLATES
from chairside.analytics.triage.ranking import rank
from chairside.workers.demo.simulation import write_simulated_venue
from chairside.workers.loading import load_venue
from chairside.workers.one_shot import assess_venue

ROWS, DISTINCT = 20_000, 200


def write_queue(folder: Path) -> Path:
    notes, before = write_simulated_venue(folder, DISTINCT)
    entries = [report.entry() for report in assess_venue(load_venue([notes], before)[0])]
    rows = [replace(entries[n % DISTINCT], submission_id=f"s{n}", number=n) for n in range(ROWS)]
    path = folder / "index.html"
    page = page_of("queue", visit_of(rank(rows)), lambda name, **args: TEMPLATES.as_uri() + name)
    path.write_text(page, "utf-8")
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        path, page = write_queue(Path(folder)), browser.new_page()
        actions = {
            "Open": lambda: page.goto(path.as_uri()),
            "Sort": lambda: page.click("th:has-text('Mean rating') button"),
            "Filter": lambda: page.click(".chips label:has-text('Borderline')"),
            "Search": lambda: page.fill("[name=q]", "diffusion"),
        }
        for name, action in actions.items():
            start = time.perf_counter()
            action()
            print(f"{name}: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
