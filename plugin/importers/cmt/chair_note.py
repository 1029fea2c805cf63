"""Writes the results for CMT: a Chair Note to import, and the queue as a spreadsheet."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ....analytics.pages.exports import Sheet, SheetColumn, as_text, as_workbook
from ....analytics.triage.ranking import tier
from ....core.report import QueueEntry

CHAIR_NOTE = "cmt-chair-note.txt"
CHAIR_NOTE_OPTIONS = "cmt-chair-note-options.txt"
QUEUE = "queue.xlsx"

_COLUMNS = (
    SheetColumn("Priority", 10, "0"),
    SheetColumn("Paper ID", 11),
    SheetColumn("Paper Title", 55),
    SheetColumn("Track", 16),
    SheetColumn("Attention", 19),
    SheetColumn("Reasons", 32),
    SheetColumn("Reviews", 11, "0"),
    SheetColumn("Ratings", 14),
    SheetColumn("Mean rating", 14, "0.00"),
    SheetColumn("Chance of acceptance", 23, "0%"),
    SheetColumn("Decision", 16),
    SheetColumn("Details", 90),
)


def write_results(folder: Path, ranked: Sequence[QueueEntry]) -> None:
    """Write the two forms of the Chair Note and the spreadsheet. `ranked` is in queue order."""
    _write_note(folder / CHAIR_NOTE, ranked, _label)
    _write_note(folder / CHAIR_NOTE_OPTIONS, ranked, tier)
    _write_queue(folder / QUEUE, ranked)


def _label(entry: QueueEntry) -> str:
    """Name the tier and the strongest reason, with no number that could be read as a verdict."""
    return f"{tier(entry)}: {entry.flags[0].reason.label}" if entry.flags else tier(entry)


def _write_note(
    path: Path, ranked: Sequence[QueueEntry], label: Callable[[QueueEntry], str]
) -> None:
    by_paper = sorted(ranked, key=lambda entry: (entry.number or 0, entry.submission_id))
    lines = [f"{as_text(''.join(e.submission_id.split()))}\t{label(e)}\n" for e in by_paper]
    path.write_text("".join(["# Paper ID\tNote\n", *lines]), encoding="utf-8", newline="\r\n")


def _write_queue(path: Path, ranked: Sequence[QueueEntry]) -> None:
    rows = (_row(priority, entry) for priority, entry in enumerate(ranked, start=1))
    path.write_bytes(as_workbook([Sheet("Queue", _COLUMNS, rows, frozen_columns=2, wraps=True)]))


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
