"""Writes a venue's reports as a folder of pages and tables that works offline."""

import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ..analytics.pages.exports import (
    WORKBOOK,
    csv_chunks,
    forums_of,
    tables_as_workbook,
)
from ..analytics.pages.registry import DOWNLOADS, PAGES, in_workbook, render_page
from ..analytics.pages.reports import submission_context
from ..analytics.pages.summary import describe_line
from ..analytics.pages.templating import ASSETS
from ..analytics.pages.visit import Args, Context, Value, Visit, with_query
from ..analytics.progress.overview import Overview
from ..analytics.triage.ranking import rank
from ..core.codec import digest
from ..core.config import VenueConfig
from ..core.permissions import ChairRole, Viewer
from ..core.progress_callback import Progress, silent
from ..core.records import Export
from ..core.report import QueueEntry, Report
from ..core.venue import Venue
from ..plugin.importers.cmt.chair_note import write_results
from .one_shot import assess_with
from .output_folder import staged_output
from .pool import WorkerPool

Extracts = dict[Callable[[Report], Any], Any]
"""What each of `_EXTRACTORS` took from one report, which is dropped once its page is written."""

_EXTRACTORS: tuple[Callable[[Report], Any], ...] = (
    Report.entry,
    describe_line,
    *(resource.from_report for resource in (*PAGES.values(), *DOWNLOADS) if resource.from_report),
)
_UNSAFE = re.compile(r"[^A-Za-z0-9_-]+")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
_LONGEST_NAME = 64


def make_reports(
    pool: WorkerPool, venue: Venue, export: Export, folder: Path, progress: Progress = silent
) -> list[QueueEntry]:
    """Assess the venue, write its folder, and return the ranked queue. This closes the pool."""
    return _write_folder(
        pool, venue, export, folder, lambda write: assess_with(pool, venue, write, progress)
    )


def write_reports(
    venue: Venue, export: Export, reports: Iterable[Report], folder: Path
) -> list[QueueEntry]:
    """Write the folder from reports that are made already, and return the ranked queue."""
    return _write_folder(WorkerPool(), venue, export, folder, lambda write: map(write, reports))


class FolderVisit(Visit):
    """The whole venue, as a program chair without a conflict sees it."""

    live = False

    def __init__(
        self,
        venue_name: str,
        config: VenueConfig,
        overview: Overview,
        extracts: Mapping[str, Extracts] | None = None,
    ) -> None:
        super().__init__(
            venue_name, config, Viewer(role=ChairRole.PROGRAM_CHAIR, pseudonyms=frozenset())
        )
        self._overview, self._extracts = overview, extracts or {}

    @property
    def overview(self) -> Overview:
        return self._overview

    def from_reports(
        self, extract: Callable[[Report], Value], ids: list[str] | None = None
    ) -> dict[str, Value]:
        return {id: self._extracts[id][extract] for id in (self._extracts if ids is None else ids)}


@dataclass(frozen=True, slots=True)
class _Folder:
    path: Path
    page_names: Mapping[str, str]
    """The file name of each submission's page."""

    def url(self, root: str, name: str, anchor: str = "", **args: object) -> str:
        """Return a relative URL. `root` leads from the linking page to the top of the folder."""
        args = {key: value for key, value in args.items() if value}
        page = PAGES.get(name)
        if page is None:
            file = name.removeprefix("/")
        elif name == "submission":
            file = f"submissions/{self.page_names[str(args.pop('id'))]}"
        elif page.variants and args:
            file, args = page.variants.file.format_map(args), {}
        else:
            file = page.file
        return with_query(root + file, anchor, args)

    def write(self, file: str, text: str) -> None:
        (self.path / file).parent.mkdir(exist_ok=True)
        (self.path / file).write_bytes(text.encode())

    def write_page(self, visit: Visit, name: str, args: Args, context: Context) -> None:
        file = self.url("", name, **args)
        url = partial(self.url, "../" * file.count("/"))
        self.write(file, render_page(PAGES[name].template, visit, url, context))

    def write_submission(self, visit: Visit, report: Report) -> Extracts:
        """Write a submission's page. This runs in the process that made the report."""
        self.write_page(visit, "submission", {"id": report.paper.id}, submission_context(report))
        return {extract: extract(report) for extract in _EXTRACTORS}


def _write_folder(
    pool: WorkerPool,
    venue: Venue,
    export: Export,
    target: Path,
    for_each_report: Callable[[Callable[[Report], Extracts]], Iterable[Extracts]],
) -> list[QueueEntry]:
    with staged_output(target, "report") as stage:
        folder = _Folder(stage, page_names([paper.id for paper in venue.papers]))
        # There is no queue yet, and the submissions' pages need none.
        visit = FolderVisit(venue.name, venue.config, Overview([], venue.now))
        # Whatever goes wrong, the processes must stop before their folder is removed. Stopping
        # them now also frees their memory for the workbook.
        with pool:
            written = for_each_report(partial(folder.write_submission, visit))
            extracts = {taken[Report.entry].submission_id: taken for taken in written}
        ranked = rank(taken[Report.entry] for taken in extracts.values())
        visit = FolderVisit(venue.name, venue.config, Overview(ranked, venue.now), extracts)

        tables = {file.name: file.table(visit) for file in DOWNLOADS if file.is_open_to(visit)}
        for name, table in tables.items():
            with (stage / name).open("w", encoding="utf-8", newline="") as file:
                file.writelines(csv_chunks(table.columns, table.rows))
        sheets = (file.table(visit) for file in in_workbook(visit))
        (stage / WORKBOOK).write_bytes(tables_as_workbook(sheets, forums_of(ranked)))
        _write_pages(folder, visit, export)
        if export.facts.takes_chair_notes:
            write_results(stage, ranked)
        (stage / "assets").mkdir()
        for asset in ASSETS.iterdir():
            shutil.copyfile(asset, stage / "assets" / asset.name)
    return ranked


def _write_pages(folder: _Folder, visit: Visit, export: Export) -> None:
    lines = dict.fromkeys(visit.from_reports(describe_line).values())
    about_the_input = {
        "notes": [*filter(None, lines), *export.notices],
        "problems": list(map(str, export.problems)),
    }
    for page in PAGES.values():
        if not page.is_open_to(visit):
            continue
        plain: list[Args] = [{}] if page.file else []
        for args in (*plain, *(page.variants.args(visit) if page.variants else ())):
            folder.write_page(visit, page.name, args, page.context(visit, args) | about_the_input)


def page_names(submission_ids: Sequence[str]) -> dict[str, str]:
    """Name each submission's file by its id, with a digest added where the id is unsafe."""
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
