"""Calls as the files that OpenReview and CMT take. Neither has a header or a byte-order mark."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ....analytics.reports.spreadsheets import as_text
from ....core.reports import QueueEntry
from .calls import Calls


@dataclass(frozen=True, slots=True)
class UploadRow:
    entry: QueueEntry
    number: int | None
    """Both platforms go by it, so a row without one is left out."""
    label: str
    comment: str


def upload_rows(calls: Calls, spellings: Mapping[str, str]) -> list[UploadRow]:
    """Only calls that change something: any other row would just empty a decision's comment.

    `spellings` gives labels as the platform's form has them.
    """
    rows = []
    for entry in calls.entries:
        call = calls.on(entry)
        label = " ".join((spellings.get(call.label, "").strip() or call.label).split())
        if call.label and (label != entry.decision or call.comment):
            rows.append(UploadRow(entry, _number(entry), label, call.comment))
    return sorted(rows, key=lambda row: (row.number or 0, row.entry.submission_id))


def for_openreview(rows: Sequence[UploadRow]) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text).writerows(
        [row.number, *map(as_text, filter(None, (row.label, row.comment)))]
        for row in rows
        if row.number is not None
    )
    return text.getvalue().encode()


def for_cmt(rows: Sequence[UploadRow]) -> bytes:
    """A status has no comment."""
    changed = (r for r in rows if r.number is not None and r.label != r.entry.decision)
    return "".join(f"{row.number}\t{as_text(row.label)}\r\n" for row in changed).encode()


def _number(entry: QueueEntry) -> int | None:
    id = entry.submission_id
    return int(id) if entry.number is None and id.isdecimal() else entry.number
