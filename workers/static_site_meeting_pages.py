"""Writes the decision worksheet and the reviewers' scorecards into a report's folder."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from ..analytics.decisions.pools import Pool, WorksheetList, pools_of
from ..analytics.pages.exports import as_csv
from ..analytics.pages.reports import PageUrls
from ..analytics.pages.scorecards import ReviewerList, Scorecards, render_scorecards
from ..analytics.pages.scorecards_table import scorecards_table
from ..analytics.pages.worksheet import WorksheetPages, WorksheetView
from ..analytics.pages.worksheet_gists import KeyQuote
from ..analytics.progress.overview_overview import Overview
from ..core.venue import Venue

WORKSHEET = "worksheet.html"
REVIEWERS = "reviewers.html"

UrlsFrom = Callable[[str], PageUrls]
"""Takes the way from a page to the top of the folder: "" or "../"."""


def write_meeting(
    folder: Path,
    venue: Venue,
    overview: Overview,
    key_quotes_by_id: Mapping[str, Sequence[KeyQuote]],
    urls_from: UrlsFrom,
) -> None:
    def write(pages: Iterator[tuple[str, str]]) -> None:
        for name, page in pages:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(page, encoding="utf-8", newline="")

    write(_worksheet(venue, overview, key_quotes_by_id, urls_from))
    if venue.config.scorecards:
        write(_scorecards(venue, overview, urls_from))


def _worksheet(
    venue: Venue,
    overview: Overview,
    key_quotes_by_id: Mapping[str, Sequence[KeyQuote]],
    urls_from: UrlsFrom,
) -> Iterator[tuple[str, str]]:
    pools = pools_of(overview.ranked, venue.config, is_whole=True)
    top, inner = (
        WorksheetPages(
            venue_name=venue.name,
            config=venue.config,
            pools=pools,
            is_whole=True,
            urls=urls_from(root),
            address=partial(_list_file, root),
        )
        for root in ("", "../")
    )
    yield WORKSHEET, top.render(WorksheetView.of(pools[0]) if pools else None, key_quotes_by_id)
    for pool in pools:
        for listing in filter(pool.size_of, WorksheetList):
            for view in WorksheetView.of(pool, listing).all_pages():
                yield (
                    _list_file("", pool, listing, view.list_page.number),
                    inner.render(view, key_quotes_by_id),
                )


def _list_file(root: str, pool: Pool, listing: WorksheetList, number: int) -> str:
    return f"{root}worksheet/{pool.key}-{listing}-{number}.html"


def _scorecards(venue: Venue, overview: Overview, urls_from: UrlsFrom) -> Iterator[tuple[str, str]]:
    scorecards = Scorecards(overview.ranked, overview.now)
    table = scorecards_table(scorecards, show_names=venue.config.show_names)

    def page(root: str, reviewer_list: ReviewerList, number: int) -> str:
        return render_scorecards(
            venue.name,
            scorecards,
            reviewer_list,
            number,
            show_names=venue.config.show_names,
            urls=urls_from(root),
            address=partial(_reviewer_list_file, root),
            table_address=root + table.file_name,
        )

    yield table.file_name, as_csv(table.columns, table.rows)
    yield REVIEWERS, page("", scorecards.first_reviewer_list(), 1)
    for reviewer_list in ReviewerList if scorecards.cards else ():
        for number in range(1, scorecards.list_page(reviewer_list, 1).last + 1):
            yield _reviewer_list_file("", reviewer_list, number), page("../", reviewer_list, number)


def _reviewer_list_file(root: str, reviewer_list: ReviewerList, number: int) -> str:
    return f"{root}reviewers/{reviewer_list}-{number}.html"
