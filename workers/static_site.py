"""Writes a venue's reports as a folder of pages and tables that works offline."""

import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..analytics.decisions.pools import Pool, WorksheetList, pools_of
from ..analytics.pages import exports
from ..analytics.pages.exports import WORKBOOK, as_csv, cycle_tables, forums_of, tables_as_workbook
from ..analytics.pages.progress import ProgressPages
from ..analytics.pages.reports import PageUrls, render_queue, render_submission
from ..analytics.pages.scorecards import (
    ReviewerList,
    Scorecards,
    render_scorecards,
    scorecards_table,
)
from ..analytics.pages.summary import describe_line
from ..analytics.pages.templating import ASSETS
from ..analytics.pages.today import today_for
from ..analytics.pages.urls import ProgressUrls
from ..analytics.pages.worksheet import KeyQuote, WorksheetPages, WorksheetView, key_quotes_of
from ..analytics.progress.overview import Overview
from ..analytics.progress.tasks import ChaseList, Grouping
from ..analytics.triage.ranking import rank
from ..core.codec import digest
from ..core.progress_callback import Progress, silent
from ..core.records import Export
from ..core.report import QueueEntry, Report
from ..core.venue import Venue
from ..plugin.importers.cmt.chair_note import write_results
from .one_shot import assess_with
from .output_folder import staged_output
from .pool import WorkerPool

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


_UNSAFE = re.compile(r"[^A-Za-z0-9_-]+")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
_LONGEST_NAME = 64


@dataclass(frozen=True, slots=True)
class _Written:
    """What the queue and the tables need of a report, which is dropped once its page is written."""

    entry: QueueEntry
    reviews: list[exports.Row]
    line: str
    key_quotes: tuple[KeyQuote, ...]


@dataclass(frozen=True, slots=True)
class _PageWriter:
    """It travels to the processes that make the reports."""

    names: dict[str, str]
    has_scorecards: bool
    stage: Path

    def urls(self, root: str) -> PageUrls:
        return urls_from(root, self.names.__getitem__, self.has_scorecards)

    def __call__(self, report: Report) -> _Written:
        name = Path("submissions", self.names[report.paper.id])
        (self.stage / name).write_bytes(render_submission(report, self.urls("../")).encode())
        rows = list(exports.review_rows(report))
        return _Written(report.entry(), rows, describe_line(report), key_quotes_of(report))


def make_reports(
    pool: WorkerPool, venue: Venue, export: Export, folder: Path, progress: Progress = silent
) -> list[QueueEntry]:
    """Assesses the venue and writes its folder.

    Returns the ranked queue. The worker pool is let go.
    """

    def pages(writer: _PageWriter) -> list[_Written]:
        return list(assess_with(pool, venue, writer, progress))

    return _write_folder(pool, venue, export, folder, pages)


def write_reports(
    venue: Venue, export: Export, reports: Iterable[Report], folder: Path
) -> list[QueueEntry]:
    """Likewise, for reports that are made elsewhere."""
    return _write_folder(WorkerPool(), venue, export, folder, lambda write: [*map(write, reports)])


def _write_folder(
    pool: WorkerPool,
    venue: Venue,
    export: Export,
    folder: Path,
    pages: Callable[[_PageWriter], list[_Written]],
) -> list[QueueEntry]:
    names = page_names([paper.id for paper in venue.papers])
    # Whatever goes wrong, the processes must stop before their folder is removed.
    with staged_output(folder, "report") as stage, pool:
        (stage / "submissions").mkdir()
        writer = _PageWriter(names, venue.config.scorecards, stage)
        written, urls = pages(writer), writer.urls
        ranked = rank(one.entry for one in written)
        reviews = [row for one in written for row in one.reviews]
        key_quotes_by_id = {one.entry.submission_id: one.key_quotes for one in written}
        notes = [*filter(None, dict.fromkeys(one.line for one in written)), *export.notices]
        problems = [str(problem) for problem in export.problems]
        tables = [exports.submissions_table(ranked), exports.reviews_table(reviews)]
        overview = Overview(ranked, venue.now)
        tables += cycle_tables(overview)
        # The workbook takes as long as all that follows.
        workbook = pool.start(partial(tables_as_workbook, tables, forums_of(ranked)))
        for table in tables:
            exports.write_csv(stage / table.file_name, table.columns, table.rows)
        write_cycle(stage, venue.name, overview, urls)
        write_meeting(stage, venue, overview, key_quotes_by_id, urls)
        queue = render_queue(
            venue.name,
            ranked,
            urls(""),
            notes=notes,
            problems=problems,
            downloads={name: name for name in (WORKBOOK, *(t.file_name for t in tables))},
            today=today_for(overview, progress_urls_from("")),
        )
        (stage / "index.html").write_text(queue, encoding="utf-8")
        if export.facts.takes_chair_notes:
            write_results(stage, ranked)
        (stage / "assets").mkdir()
        for asset in ASSETS.iterdir():
            shutil.copyfile(asset, stage / "assets" / asset.name)
        (stage / WORKBOOK).write_bytes(workbook())
    return ranked


def page_names(submission_ids: Sequence[str]) -> dict[str, str]:
    """A file name for each id: the id itself if that is safe everywhere, else a digest of it."""
    # Windows and macOS take "a1" and "A1" for one file.
    spellings = Counter(submission_id.casefold() for submission_id in submission_ids)
    names = {}
    for submission_id in submission_ids:
        stem = _UNSAFE.sub("_", submission_id)[:_LONGEST_NAME]
        is_own = stem == submission_id != "" and spellings[submission_id.casefold()] == 1
        if not is_own or _RESERVED_ON_WINDOWS.fullmatch(stem):
            stem = f"{stem}~{digest(submission_id)[:12]}"
        names[submission_id] = f"{stem}.html"
    return names
