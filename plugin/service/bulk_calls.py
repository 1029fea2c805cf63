"""Makes draft decisions ("calls") for a whole list at once, with a preview and an undo.

A bulk call reaches no submission with a pending call, so undoing it has nothing to restore.
"""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from sqlalchemy import Connection

from ...analytics.decisions.agenda import AgendaTopic, unsettled_flags
from ...analytics.decisions.pools import DecisionResults, Pool, WorksheetList
from ...core.codec import digest
from ...core.db.rows import lock, save_rows, to_row
from ...core.db.schema import draft_decisions
from ...core.records import UNDATED
from ...core.report import FlagKind, FlagStatus, QueueEntry, Reason
from .chair_view import ChairView
from .decisions import CallState, DraftDecision, DraftDecisions, decided_since, load_drafts
from .notes_and_questions import open_questions


def not_ready(
    connection: Connection, chair_view: ChairView, pools: Sequence[Pool]
) -> dict[str, str]:
    """Return, by submission id, why a submission must be left out of a bulk call."""
    entries = [entry for pool in pools for entry in pool.entries]
    asked = {one.submission.id for one in open_questions(connection, chair_view)}
    agenda = (row for pool in pools for row in pool.lists[WorksheetList.DISCUSS])
    in_doubt = {row.entry.submission_id for row in agenda if row.topic is AgendaTopic.FINDING}
    meta_reviewed_tracks = {entry.track for entry in entries if entry.workflow.has_meta_review}

    def obstacle(entry: QueueEntry) -> str:
        reasons, workflow = {flag.reason for flag in unsettled_flags(entry)}, entry.workflow
        if entry.submission_id in asked:
            return "an open question"
        if case := next((flag for flag in entry.flags if flag.reason.kind is FlagKind.CASE), None):
            return "an upheld case" if case.status is FlagStatus.UPHELD else "an open case"
        if entry.submission_id in in_doubt:
            return "a finding to settle first"
        # An area chair who wrote a meta-review has found the reviews to be enough.
        if workflow.has_meta_review:
            return ""
        if workflow.deadlines.meta_reviews or entry.track in meta_reviewed_tracks:
            return "no meta-review"
        return "too few reviews" if Reason.TOO_FEW_REVIEWS in reasons or not entry.reviews else ""

    return {entry.submission_id: why for entry in entries if (why := obstacle(entry))}


class BulkCall:
    """What a call for some submissions would do. Without a label, it follows the area chairs."""

    def __init__(
        self,
        drafts: DraftDecisions,
        entries: Iterable[QueueEntry],
        obstacles: Mapping[str, str],
        label: str = "",
    ) -> None:
        self._drafts, self._following = drafts, cache(drafts.labels.following)
        self.calls: list[tuple[QueueEntry, str]] = []
        self.left_out: dict[str, list[QueueEntry]] = defaultdict(list)
        """By what they have that keeps them out, such as "no meta-review"."""
        self.settled = 0
        """How many have a call or a decision already, or are waiting."""
        for entry in entries:
            has_call = drafts.state_of(entry) in (CallState.PENDING, CallState.WAITING)
            if has_call or drafts.labels.is_decided(entry):
                self.settled += 1
            elif obstacle := obstacles.get(entry.submission_id):
                self.left_out[obstacle].append(entry)
            elif own := label or self.recommended(entry):
                self.calls.append((entry, own))
            elif entry.recommendation:
                self.left_out["a recommendation that names none of the decisions"].append(entry)
            else:
                self.left_out["no recommendation"].append(entry)

    def recommended(self, entry: QueueEntry) -> str:
        """Return the label that follows the submission's area chair, or "" if none does."""
        if not entry.recommendation or not entry.placing:
            return ""
        return self._following(entry.recommendation, entry.placing.is_recommended)

    def departs(self, entry: QueueEntry, label: str) -> bool:
        """Tell whether a label differs from the recommended one, if only in its tier."""
        return self.recommended(entry) not in ("", label)

    def summary(self) -> list[tuple[str, str, bool, int]]:
        """List each call with a recommendation that gets it, whether they differ, and how often."""
        counts = Counter((call, e.recommendation, self.departs(e, call)) for e, call in self.calls)
        order = list(self._drafts.labels.accepts)
        rows = [(*key, count) for key, count in counts.items()]
        return sorted(rows, key=lambda row: (order.index(row[0]), -row[3], row[1]))

    def results(self) -> DecisionResults:
        """Return where all submissions would stand after it."""
        labels = self._drafts.labels
        after = {label: labels.result(label, accepts) for label, accepts in labels.accepts.items()}
        return {**self._drafts.results, **{e.submission_id: after[own] for e, own in self.calls}}

    @property
    def version(self) -> str:
        """A digest by which the form notices that it would now do something else."""
        return digest(repr(sorted((e.submission_id, label) for e, label in self.calls)))[:16]

    def save(self, connection: Connection, chair_view: ChairView) -> bool:
        """Record the calls. If one has changed since it was read, save none and return False."""
        venue, drafts = chair_view.venue, self._drafts
        lock(connection, draft_decisions, venue)
        stored, blank = load_drafts(connection, venue), DraftDecision()
        if any(stored.get(e.submission_id, blank) != drafts.on(e) for e, _ in self.calls):
            return False
        since = decided_since(connection, venue, (entry.submission_id for entry, _ in self.calls))
        shared = DraftDecision(in_bulk=True, bulk_id=secrets.token_hex(8)).signed(chair_view.chair)
        rows = (
            to_row(
                draft_decisions,
                shared,
                venue=venue,
                submission_id=entry.submission_id,
                label=label,
                accepts=drafts.labels.accepts[label],
                comment=drafts.on(entry).comment,
                comment_for=drafts.on(entry).comment_for,
                decision_seen=entry.decision,
                decision_seen_since=since.get(entry.submission_id, UNDATED),
            )
            for entry, label in self.calls
        )
        save_rows(connection, draft_decisions, rows)
        return True


@dataclass(frozen=True, slots=True)
class PastBulkCall:
    """What is left of a bulk call: those of its calls that are neither changed nor uploaded."""

    example: DraftDecision
    """One of the calls, which tells who made them and when."""
    counts: dict[str, int]
    """By label."""


def past_bulk_calls(drafts: DraftDecisions) -> list[PastBulkCall]:
    """Return the bulk calls that can be undone, the latest first."""
    by_id = defaultdict(list)
    for entry in _called_in_bulk(drafts):
        by_id[drafts.on(entry).bulk_id].append(drafts.on(entry))
    past = []
    for own in by_id.values():
        counts = Counter(draft.label for draft in own)
        in_order = {label: counts[label] for label in drafts.labels.accepts if label in counts}
        past.append(PastBulkCall(own[0], in_order))
    return sorted(past, key=lambda one: one.example.at, reverse=True)


def undo_bulk_call(
    connection: Connection, chair_view: ChairView, drafts: DraftDecisions, bulk_id: str
) -> int:
    """Take back what is left of a bulk call, and return the number of calls. Comments stay."""
    venue = chair_view.venue
    lock(connection, draft_decisions, venue)
    stored = load_drafts(connection, venue)
    ids = (entry.submission_id for entry in _called_in_bulk(drafts))
    undone = {
        id: replace(stored[id], label="", accepts=None, in_bulk=False, bulk_id="")
        for id in ids
        if stored[id].in_bulk and stored[id].bulk_id == bulk_id
    }
    rows = (
        to_row(draft_decisions, draft.signed(chair_view.chair), venue=venue, submission_id=id)
        for id, draft in undone.items()
    )
    save_rows(connection, draft_decisions, rows)
    return len(undone)


def _called_in_bulk(drafts: DraftDecisions) -> list[QueueEntry]:
    in_bulk = (entry for entry in drafts.entries if drafts.on(entry).in_bulk)
    return [entry for entry in in_bulk if drafts.state_of(entry) is CallState.PENDING]
