"""Draft decisions as the files that OpenReview and CMT take. Neither has a header or a byte-order
mark.

Unlike our spreadsheets, they put no apostrophe before "-" or "=": the platform would show it to
the authors.
"""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass

from ...core.report import QueueEntry
from .decisions import CallState, DraftDecision, DraftDecisions, platform_number


@dataclass(frozen=True, slots=True)
class UploadRow:
    entry: QueueEntry
    draft_decision: DraftDecision
    number: int | None
    """Both platforms go by it, so a row without one is left out."""
    label: str
    """As the platform spells it."""

    @property
    def comment(self) -> str:
        return self.draft_decision.comment_for_authors

    @property
    def changes_the_label(self) -> bool:
        return self.label != self.entry.decision


def upload_rows(draft_decisions: DraftDecisions) -> list[UploadRow]:
    """Return a row for each pending draft decision.

    Any other would undo a decision or empty its comment.
    """
    pending = (
        (entry, draft_decisions.on(entry)) for entry in draft_decisions.in_state(CallState.PENDING)
    )
    return [
        UploadRow(
            entry,
            draft_decision,
            platform_number(entry),
            draft_decisions.spelling(draft_decision.label),
        )
        for entry, draft_decision in pending
    ]


def for_openreview(rows: Sequence[UploadRow]) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text).writerows(
        [row.number, *filter(None, (row.label, row.comment))]
        for row in rows
        if row.number is not None
    )
    return text.getvalue().encode()


def for_cmt(rows: Sequence[UploadRow]) -> bytes:
    """Write the papers' status, which has no comment."""
    changed = (row for row in rows if row.number is not None and row.changes_the_label)
    return "".join(f"{row.number}\t{row.label}\r\n" for row in changed).encode()
