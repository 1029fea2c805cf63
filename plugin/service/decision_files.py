"""The files in which each platform takes the decisions.

Unlike our spreadsheets, the platforms' files have no byte-order mark, and put no apostrophe before
"-" or "=", since the authors would see it.
"""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from ...analytics.decisions.pools import State, in_order_of_tiers
from ...analytics.pages.exports import as_csv, submission_rows
from ...core.records import Platform
from ...core.report import QueueEntry
from .decisions import CallState, DraftDecision, DraftDecisions, platform_number


@dataclass(frozen=True, slots=True)
class UploadRow:
    entry: QueueEntry
    draft_decision: DraftDecision
    number: int | None
    label: str
    """As the platform spells it."""

    @property
    def comment(self) -> str:
        return self.draft_decision.comment_for_authors


@dataclass(frozen=True, slots=True, kw_only=True)
class DecisionFile:
    name: str
    write: Callable[[Sequence[UploadRow]], str]
    platform: str = ""
    """Who takes it, going by the submissions' numbers. Empty for a table that people read."""
    has_comments: bool = False
    instructions: str
    evidence: str
    """How far the format is confirmed."""

    def rows(self, drafts: DraftDecisions) -> list[UploadRow]:
        """Return a row for each pending call. Any other would undo a decision or its comment."""
        pending = ((entry, drafts.on(entry)) for entry in drafts.in_state(CallState.PENDING))
        rows = (
            UploadRow(entry, draft, platform_number(entry), drafts.labels.spelling(draft.label))
            for entry, draft in pending
        )
        return [row for row in rows if self.has_comments or row.label != row.entry.decision]

    def can_hold(self, row: UploadRow) -> bool:
        return row.number is not None or not self.platform

    def content(self, drafts: DraftDecisions) -> bytes:
        return self.write(list(filter(self.can_hold, self.rows(drafts)))).encode()


def _csv(lines: Iterable[Sequence[object]]) -> str:
    text = io.StringIO(newline="")
    csv.writer(text).writerows(lines)
    return text.getvalue()


def _for_openreview(rows: Sequence[UploadRow]) -> str:
    return _csv([row.number, *filter(None, (row.label, row.comment))] for row in rows)


def _for_cmt(rows: Sequence[UploadRow]) -> str:
    return "".join(f"{row.number}\t{row.label}\r\n" for row in rows)


def _for_hotcrp(rows: Sequence[UploadRow]) -> str:
    header = "paper", "action", "decision"
    return _csv([header, *((row.number, "decision", row.label) for row in rows)])


def _as_table(rows: Sequence[UploadRow]) -> str:
    columns = "submission_id", "title", "decision", "comment"
    cells = ((row.entry.submission_id, row.entry.title, row.label, row.comment) for row in rows)
    return as_csv(columns, (dict(zip(columns, row, strict=True)) for row in cells))


def programme_table(drafts: DraftDecisions) -> str:
    """Return a CSV file of all submissions with where they stand, by tier and then by area."""
    tiers = in_order_of_tiers(result.tier for result in drafts.results.values())

    def place(entry: QueueEntry) -> tuple[object, ...]:
        state, tier = drafts.results[entry.submission_id]
        return list(State).index(state), tiers.index(tier), entry.subject_areas, entry.number or 0

    rows = (
        row | drafts.results[str(row["submission_id"])]._asdict()
        for row in submission_rows(sorted(drafts.entries, key=place))
    )
    columns = "submission_id", "number", "title", "track", "subject_areas", "area_chair"
    return as_csv((*columns, "mean_rating", "recommendation", "state", "tier"), rows)


_PLAIN_TABLE = DecisionFile(
    name="calls.csv",
    write=_as_table,
    has_comments=True,
    instructions="Enter the decisions from it on your platform.",
    evidence="The input doesn't say which platform the venue runs on, so this is a plain table.",
)
DECISION_FILES = {
    Platform.OPENREVIEW: DecisionFile(
        name="decisions.csv",
        write=_for_openreview,
        platform="OpenReview",
        has_comments=True,
        instructions="It goes into the Decision Stage's Decisions File, or into Decision Upload.",
        evidence="The format follows OpenReview's source and manual, but is unconfirmed on a live "
        "venue. Check a few decisions after the upload.",
    ),
    Platform.CMT: DecisionFile(
        name="paper-status.txt",
        write=_for_cmt,
        platform="CMT",
        instructions="Import it as the papers' status. It holds no comments.",
        evidence="The format is unconfirmed: it follows another conference's script, and has not "
        "been tried on CMT. Import a few rows first.",
    ),
    Platform.HOTCRP: DecisionFile(
        name="hotcrp-decisions.csv",
        write=_for_hotcrp,
        platform="HotCRP",
        instructions="Upload it as a bulk assignment. Each decision must exist in HotCRP's "
        "settings. It holds no comments.",
        evidence="HotCRP 3.4 accepted this format in a dry run.",
    ),
    Platform.EASYCHAIR: replace(
        _PLAIN_TABLE,
        instructions="Enter the decisions from it in EasyChair.",
        evidence="EasyChair's format for decisions is unconfirmed, so this is a plain table.",
    ),
    None: _PLAIN_TABLE,
}
