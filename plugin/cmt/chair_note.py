"""The way back to CMT: a Chair Note to import, and the queue as a spreadsheet."""

from collections.abc import Callable, Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import Cell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from ...analytics.reports.spreadsheets import as_text
from ...analytics.reports.workbook import text_cell
from ...analytics.triage.ranking import tier
from ...core.reports import QueueEntry

CHAIR_NOTE = "cmt-chair-note.txt"
CHAIR_NOTE_OPTIONS = "cmt-chair-note-options.txt"
QUEUE = "queue.xlsx"

# Each column's heading, width and number format.
_COLUMNS = (
    ("Priority", 10, "0"),
    ("Paper ID", 11, "General"),
    ("Paper Title", 55, "General"),
    ("Track", 16, "General"),
    ("Attention", 19, "General"),
    ("Reasons", 32, "General"),
    ("Reviews", 11, "0"),
    ("Ratings", 14, "General"),
    ("Mean rating", 14, "0.00"),
    ("Chance of acceptance", 23, "0%"),
    ("Decision", 16, "General"),
    ("Details", 90, "General"),
)


def write_results(folder: Path, ranked: Sequence[QueueEntry]) -> None:
    """Writes the two forms of the Chair Note and the spreadsheet. `ranked` is in queue order."""
    _write_note(folder / CHAIR_NOTE, ranked, _label)
    _write_note(folder / CHAIR_NOTE_OPTIONS, ranked, tier)
    _write_queue(folder / QUEUE, ranked)


def _label(entry: QueueEntry) -> str:
    """Only the strongest reason, and no number that could be read as a verdict."""
    return f"{tier(entry)}: {entry.flags[0].reason.label}" if entry.flags else tier(entry)


def _write_note(
    path: Path, ranked: Sequence[QueueEntry], label: Callable[[QueueEntry], str]
) -> None:
    by_paper = sorted(ranked, key=lambda entry: (entry.number or 0, entry.submission_id))
    lines = [f"{as_text(''.join(e.submission_id.split()))}\t{label(e)}\n" for e in by_paper]
    path.write_text("".join(["# Paper ID\tNote\n", *lines]), encoding="utf-8", newline="\r\n")


def _write_queue(path: Path, ranked: Sequence[QueueEntry]) -> None:
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Queue")
    sheet.freeze_panes = "C2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(_COLUMNS))}{len(ranked) + 1}"
    for index, (_, width, _) in enumerate(_COLUMNS, start=1):
        sheet.column_dimensions[get_column_letter(index)].width = width
    bold, wrapped = Font(bold=True), Alignment(wrap_text=True, vertical="top")

    def cell(value: str | float | None, number_format: str, is_heading: bool = False) -> Cell:
        made = text_cell(sheet, value) if isinstance(value, str) else WriteOnlyCell(sheet, value)
        made.number_format, made.alignment = number_format, wrapped
        if is_heading:
            made.font = bold
        return made

    sheet.append([cell(heading, "General", is_heading=True) for heading, _, _ in _COLUMNS])
    for priority, entry in enumerate(ranked, start=1):
        values = zip(_row(priority, entry), _COLUMNS, strict=True)
        sheet.append([cell(value, number_format) for value, (_, _, number_format) in values])
    book.save(path)


def _row(priority: int, entry: QueueEntry) -> list[str | float | None]:
    return [
        priority,
        entry.number if str(entry.number) == entry.submission_id else entry.submission_id,
        entry.title,
        entry.track,
        str(tier(entry)),
        "; ".join(flag.reason.label for flag in entry.flags),
        entry.reviews,
        ", ".join(f"{rating:g}" for rating in entry.ratings),
        entry.mean_rating,
        entry.p_accept,
        entry.decision,
        " ".join(flag.text for flag in entry.flags),
    ]
