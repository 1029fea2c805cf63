"""Writes the pages of the cycle into a report's folder."""

from collections.abc import Callable
from pathlib import Path

from ..analytics.pages.progress import ProgressPages
from ..analytics.pages.reports import PageUrls
from ..analytics.pages.urls import ProgressUrls
from ..analytics.progress.overview_overview import Overview
from ..analytics.progress.tasks_debts import ChaseList, Grouping
from .static_site_meeting_pages import REVIEWERS, WORKSHEET

PAGES = {"Chase": "chase.html", "Area chairs": "area-chairs.html", "Decisions": WORKSHEET}
"""The navigation bar."""

# A file has no further pages. `chase.csv` has every row.
_MOST_GROUPS = 3_000


def urls_from(root: str, page_name: Callable[[str], str], has_scorecards: bool) -> PageUrls:
    """`root` leads from the page to the top of the folder: "" or "../"."""
    pages = PAGES | {"Reviewers": REVIEWERS} if has_scorecards else PAGES
    return PageUrls(
        assets=f"{root}assets",
        queue=f"{root}index.html",
        submission=lambda id: f"{root}submissions/{page_name(id)}",
        pages={name: root + file for name, file in pages.items()},
    )


def progress_urls_from(root: str) -> ProgressUrls:
    return ProgressUrls(
        queue=f"{root}index.html",
        area_chairs=root + PAGES["Area chairs"],
        area_chair=lambda id: f"{root}area-chairs/{id}.html",
        chase=lambda kind, by: f"{root}chase/{kind}-by-{by}.html",
        table=lambda name: f"{root}{name}.csv",
        worksheet=root + WORKSHEET,
    )


def write_cycle(
    folder: Path, venue_name: str, overview: Overview, urls: Callable[[str], PageUrls]
) -> None:
    def write(name: str, page: str) -> None:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(page, encoding="utf-8")

    def chase(pages: ProgressPages, kind: ChaseList, by: Grouping) -> str:
        return pages.chase(kind, by, pages.chase_page(kind, by, 1, _MOST_GROUPS))

    top, inner = (
        ProgressPages(venue_name, overview, urls(root), progress_urls_from(root))
        for root in ("", "../")
    )
    write(PAGES["Chase"], chase(top, top.leading_list(), Grouping.PERSON))
    for kind in ChaseList:
        for by in Grouping if overview.count_on(kind) else ():
            write(top.progress_urls.chase(kind, by), chase(inner, kind, by))
    write(PAGES["Area chairs"], top.area_chairs())
    for workload in overview.workloads:
        write(top.progress_urls.area_chair(workload.chair.id), inner.area_chair(workload))
