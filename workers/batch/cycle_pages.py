"""Writes the pages of the cycle into a report's folder."""

from collections.abc import Callable
from pathlib import Path

from ...analytics.cycle.debts import ChaseList, Grouping
from ...analytics.cycle.overview import Overview
from ...analytics.cycle.places import Places
from ...analytics.cycle.views import CyclePages
from ...analytics.reports.pages import Links
from .meeting_pages import REVIEWERS, WORKSHEET

PAGES = {"Chase": "chase.html", "Area chairs": "area-chairs.html", "Decisions": WORKSHEET}
"""The navigation bar."""

# A file has no further pages. `chase.csv` has every row.
_MOST_GROUPS = 3_000


def links_from(root: str, page_name: Callable[[str], str], has_scorecards: bool) -> Links:
    """`root` leads from the page to the top of the folder: "" or "../"."""
    pages = PAGES | {"Reviewers": REVIEWERS} if has_scorecards else PAGES
    return Links(
        assets=f"{root}assets",
        queue=f"{root}index.html",
        submission=lambda id: f"{root}submissions/{page_name(id)}",
        pages={name: root + file for name, file in pages.items()},
    )


def places_from(root: str) -> Places:
    return Places(
        queue=f"{root}index.html",
        area_chairs=root + PAGES["Area chairs"],
        area_chair=lambda id: f"{root}area-chairs/{id}.html",
        chase=lambda kind, by: f"{root}chase/{kind}-by-{by}.html",
        table=lambda name: f"{root}{name}.csv",
        worksheet=root + WORKSHEET,
    )


def write_cycle(
    folder: Path, venue_name: str, overview: Overview, links: Callable[[str], Links]
) -> None:
    def write(name: str, page: str) -> None:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(page, encoding="utf-8")

    def chase(pages: CyclePages, kind: ChaseList, by: Grouping) -> str:
        return pages.chase(kind, by, pages.chase_leaf(kind, by, 1, _MOST_GROUPS))

    top, inner = (
        CyclePages(venue_name, overview, links(root), places_from(root)) for root in ("", "../")
    )
    write(PAGES["Chase"], chase(top, top.leading_list(), Grouping.PERSON))
    for kind in ChaseList:
        for by in Grouping if overview.count_on(kind) else ():
            write(top.places.chase(kind, by), chase(inner, kind, by))
    write(PAGES["Area chairs"], top.area_chairs())
    for stack in overview.stacks:
        write(top.places.area_chair(stack.chair.id), inner.area_chair(stack))
