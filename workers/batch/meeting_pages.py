"""Writes the decision worksheet and the reviewers' scorecards into a report's folder."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from ...analytics.cycle.overview import Overview
from ...analytics.cycle.scorecards.pages import Roll, Scorecards, render_scorecards
from ...analytics.cycle.scorecards.table import scorecards_table
from ...analytics.cycle.worksheet.gists import Quoted
from ...analytics.cycle.worksheet.pages import View, WorksheetPages
from ...analytics.cycle.worksheet.pools import Listing, Pool, pools_of
from ...analytics.reports.pages import Links
from ...analytics.reports.spreadsheets import as_csv
from ...core.venue import Venue

WORKSHEET = "worksheet.html"
REVIEWERS = "reviewers.html"

LinksFrom = Callable[[str], Links]
"""Takes the way from a page to the top of the folder: "" or "../"."""


def write_meeting(
    folder: Path,
    venue: Venue,
    overview: Overview,
    gists: Mapping[str, Sequence[Quoted]],
    links_from: LinksFrom,
) -> None:
    def write(pages: Iterator[tuple[str, str]]) -> None:
        for name, page in pages:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(page, encoding="utf-8", newline="")

    write(_worksheet(venue, overview, gists, links_from))
    if venue.config.scorecards:
        write(_scorecards(venue, overview, links_from))


def _worksheet(
    venue: Venue, overview: Overview, gists: Mapping[str, Sequence[Quoted]], links_from: LinksFrom
) -> Iterator[tuple[str, str]]:
    pools = pools_of(overview.ranked, venue.config, is_whole=True)
    top, inner = (
        WorksheetPages(
            venue_name=venue.name,
            config=venue.config,
            pools=pools,
            is_whole=True,
            links=links_from(root),
            address=partial(_list_file, root),
        )
        for root in ("", "../")
    )
    yield WORKSHEET, top.render(View.of(pools[0]) if pools else None, gists)
    for pool in pools:
        for listing in filter(pool.size_of, Listing):
            for view in View.of(pool, listing).all_pages():
                yield _list_file("", pool, listing, view.leaf.number), inner.render(view, gists)


def _list_file(root: str, pool: Pool, listing: Listing, number: int) -> str:
    return f"{root}worksheet/{pool.key}-{listing}-{number}.html"


def _scorecards(
    venue: Venue, overview: Overview, links_from: LinksFrom
) -> Iterator[tuple[str, str]]:
    scorecards = Scorecards(overview.ranked, overview.now)
    table = scorecards_table(scorecards, show_names=venue.config.show_names)

    def page(root: str, roll: Roll, number: int) -> str:
        return render_scorecards(
            venue.name,
            scorecards,
            roll,
            number,
            show_names=venue.config.show_names,
            links=links_from(root),
            address=partial(_roll_file, root),
            table_address=root + table.file_name,
        )

    yield table.file_name, as_csv(table.columns, table.rows)
    yield REVIEWERS, page("", scorecards.first_roll(), 1)
    for roll in Roll if scorecards.cards else ():
        for number in range(1, scorecards.leaf(roll, 1).last + 1):
            yield _roll_file("", roll, number), page("../", roll, number)


def _roll_file(root: str, roll: Roll, number: int) -> str:
    return f"{root}reviewers/{roll}-{number}.html"
