"""Writes a venue's reports as a folder of pages and tables that works offline."""

import re
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from ...analytics.cycle.overview import Overview
from ...analytics.cycle.sheets import cycle_tables
from ...analytics.cycle.today import today_for
from ...analytics.cycle.worksheet.gists import gist_of
from ...analytics.reports import spreadsheets
from ...analytics.reports.pages import render_queue, render_submission
from ...analytics.reports.summary import describe_line
from ...analytics.reports.workbook import WORKBOOK, write_workbook
from ...analytics.templating import ASSETS
from ...analytics.triage.ranking import rank
from ...core.codec import digest
from ...core.line import AcceptanceLine
from ...core.records import Export
from ...core.reports import QueueEntry, Report
from ...core.scales import Scale
from ...core.venue import Venue
from ...plugin.cmt.chair_note import write_results
from .cycle_pages import links_from, places_from, write_cycle
from .meeting_pages import write_meeting
from .staging import staged_output

_UNSAFE = re.compile(r"[^A-Za-z0-9_-]+")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
_LONGEST_NAME = 64


def write_reports(
    venue: Venue, export: Export, reports: Iterable[Report], folder: Path
) -> list[QueueEntry]:
    """Returns the ranked queue. Each report is dropped once its page is written."""
    names = page_names([dossier.id for dossier in venue.dossiers])
    links = partial(links_from, page_name=names.__getitem__, has_scorecards=venue.config.scorecards)
    from_page, from_queue = links("../"), links("")
    entries: list[QueueEntry] = []
    reviews: list[spreadsheets.Row] = []
    lines: dict[tuple[Scale, AcceptanceLine | None], str] = {}
    gists = {}
    with staged_output(folder, "report") as stage:
        (stage / "submissions").mkdir()
        for report in reports:
            page = stage / "submissions" / names[report.dossier.id]
            page.write_text(render_submission(report, from_page), encoding="utf-8")
            lines[report.dossier.scale, report.line] = describe_line(report)
            gists[report.dossier.id] = gist_of(report)
            entries.append(report.entry())
            reviews += spreadsheets.review_rows(report)
        ranked = rank(entries)
        notes = [*filter(None, lines.values()), *export.notices]
        problems = [str(problem) for problem in export.problems]
        tables = [spreadsheets.submissions_table(ranked), spreadsheets.reviews_table(reviews)]
        overview = Overview(ranked, venue.now)
        downloads = _write_tables(stage, [*tables, *cycle_tables(overview)], ranked)
        write_cycle(stage, venue.name, overview, links)
        write_meeting(stage, venue, overview, gists, links)
        queue = render_queue(
            venue.name,
            ranked,
            from_queue,
            notes=notes,
            problems=problems,
            downloads=downloads,
            today=today_for(overview, places_from("")),
        )
        (stage / "index.html").write_text(queue, encoding="utf-8")
        if export.facts.takes_chair_notes:
            write_results(stage, ranked)
        (stage / "assets").mkdir()
        for asset in ASSETS.iterdir():
            shutil.copyfile(asset, stage / "assets" / asset.name)
    return ranked


def _write_tables(
    folder: Path, tables: Sequence[spreadsheets.Table], ranked: Sequence[QueueEntry]
) -> dict[str, str]:
    """Each as a CSV file, and all as a workbook. Returns the links to them."""
    for table in tables:
        spreadsheets.write_csv(folder / table.file_name, table.columns, table.rows)
    write_workbook(folder / WORKBOOK, tables, ranked)
    return {name: name for name in (WORKBOOK, *(table.file_name for table in tables))}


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
