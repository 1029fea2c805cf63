"""Program chairs' draft decisions, which the pages name "calls".

They decide nothing until a program chair uploads them to the platform. No other chair learns of
them, since they are decisions that have not been released.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from enum import StrEnum
from functools import cache, cached_property
from typing import Any

from sqlalchemy import Connection, select

from ...analytics.decisions.pools import DecisionResult, DecisionResults, State, result_of
from ...core.codec import digest
from ...core.db import schema
from ...core.db.rows import lock
from ...core.db.venues import load_decisions, load_setup
from ...core.records import UNDATED, Platform, VenueFacts
from ...core.report import QueueEntry
from .chair_input import ChairInput, InputTable
from .chair_view import ChairView
from .decision_labels import DecisionLabels, one_line
from .stored_reports import DecisionSummary


@dataclass(frozen=True, slots=True, kw_only=True)
class DraftDecision(ChairInput):
    label: str = ""
    """Empty where there is no draft decision, or it was taken back."""
    accepts: bool | None = None
    comment: str = ""
    comment_for: str = ""
    """The label for which the comment was written. Empty where that is not known."""
    is_waiting: bool = False
    """A program chair has put the decision off. The label is then empty."""
    in_bulk: bool = False
    """It was made for a whole list at once, and nobody has changed it since."""
    bulk_id: str = ""
    """The same for all that were made at once. Empty where that is not known."""
    decision_seen: str | None = None
    """The platform's decision when the draft decision was made. None where that is not known."""
    decision_seen_since: datetime = UNDATED
    """When that decision was made, which tells it from a later one with the same label."""

    @property
    def comment_for_authors(self) -> str:
        """The comment, if it was written for the present label. No other goes out."""
        return self.comment if self.label and self.comment_for == self.label else ""

    def predates(self, decision: str, since: datetime) -> bool:
        """Tell whether the platform's decision came after this draft. In doubt, it did."""
        if self.decision_seen is None:
            return since == UNDATED or since > self.at
        return decision != self.decision_seen or since > self.decision_seen_since


class CallState(StrEnum):
    """How a draft decision stands to the decision on the platform."""

    NONE = "none"
    WAITING = "waiting"
    """The decision is put off, so there is nothing to upload."""
    PENDING = "pending"
    """It is still to be uploaded."""
    UPLOADED = "uploaded"
    """The platform's decision is the same."""
    OUTRANKED = "outranked"
    """The platform has a newer decision, and another one."""


_NO_DRAFT = DraftDecision()
_DRAFTS = InputTable(schema.draft_decisions, DraftDecision)


class DraftDecisions:
    """The draft decisions on the submissions in one program chair's queue, and on no other.

    With `is_whole` false, the entries are only a few, and only their draft decisions are loaded.
    """

    def __init__(
        self,
        connection: Connection,
        chair_view: ChairView,
        queue: Sequence[QueueEntry],
        *,
        is_whole: bool = True,
    ) -> None:
        venue = chair_view.venue
        self.entries = [entry for entry in queue if entry.is_active]
        ids = [entry.submission_id for entry in self.entries]
        stored = load_drafts(connection, venue, None if is_whole else ids)
        self._drafts = {id: stored[id] for id in ids if id in stored}
        facts, config = load_setup(connection, venue)
        self.platform = _platform(facts, queue)
        counts = self._count_decisions() if is_whole else chair_view.count_decisions(connection)
        self.labels = DecisionLabels(connection, venue, config, self.platform, counts)
        # The date of a decision matters only where its label doesn't show that it is new.
        in_doubt = (
            entry.submission_id
            for entry in self.entries
            if entry.decision and self.on(entry).label
            if self.on(entry).decision_seen in (None, entry.decision)
        )
        self._decided_since = decided_since(connection, venue, in_doubt)

    @property
    def has_any(self) -> bool:
        return any(draft.label or draft.is_waiting for draft in self._drafts.values())

    def on(self, entry: QueueEntry) -> DraftDecision:
        return self._drafts.get(entry.submission_id, _NO_DRAFT)

    def state_of(self, entry: QueueEntry) -> CallState:
        draft = self.on(entry)
        if draft.is_waiting and not self.labels.is_decided(entry):
            return CallState.WAITING
        if not draft.label:
            return CallState.NONE
        if not entry.decision:
            return CallState.PENDING
        is_old = draft.predates(
            entry.decision, self._decided_since.get(entry.submission_id, UNDATED)
        )
        if self.labels.spelling(draft.label) != one_line(entry.decision):
            return CallState.OUTRANKED if is_old else CallState.PENDING
        adds_a_comment = draft.comment_for_authors and not is_old
        return CallState.PENDING if adds_a_comment else CallState.UPLOADED

    def in_state(self, state: CallState) -> list[QueueEntry]:
        """Return the submissions whose draft decision is in this state, by number."""
        found = (entry for entry in self.entries if self._states[entry.submission_id] is state)
        return sorted(found, key=lambda entry: (platform_number(entry) or 0, entry.submission_id))

    @cached_property
    def results(self) -> DecisionResults:
        """Where each submission would stand after an upload."""
        results, result_of_call = {}, cache(self.labels.result)
        for entry in self.entries:
            id, draft = entry.submission_id, self.on(entry)
            if self._states[id] is CallState.WAITING:
                results[id] = DecisionResult(State.WAITING)
            elif self._states[id] is CallState.PENDING:
                results[id] = result_of_call(draft.label, draft.accepts)
            elif self._states[id] is CallState.UPLOADED:
                accepts = draft.accepts if entry.accepted is None else entry.accepted
                results[id] = result_of_call(draft.label, accepts)
            else:
                results[id] = result_of(entry.decision, entry.accepted)
        return results

    @property
    def upload_version(self) -> str:
        """A digest by which a form notices that the calls to upload have changed."""
        pending = ((e.submission_id, self.on(e)) for e in self.in_state(CallState.PENDING))
        return digest(repr([(id, one.label, one.comment_for_authors) for id, one in pending]))[:16]

    def _count_decisions(self) -> Counter[DecisionSummary]:
        counts = Counter(
            (entry.decision, entry.accepted, entry.recommendation, draft.label, draft.accepts)
            for entry, draft in zip(self.entries, map(self.on, self.entries), strict=True)
        )
        return Counter({DecisionSummary(*values): count for values, count in counts.items()})

    @cached_property
    def _states(self) -> dict[str, CallState]:
        return {entry.submission_id: self.state_of(entry) for entry in self.entries}


def _platform(facts: VenueFacts, entries: Iterable[QueueEntry]) -> Platform | None:
    """Tell which platform a venue runs on. OpenReview's notes show it by their links."""
    if any("openreview.net/" in entry.url for entry in entries):
        return Platform.OPENREVIEW
    return facts.platform or (Platform.CMT if facts.takes_chair_notes else None)


def platform_number(entry: QueueEntry) -> int | None:
    """Return the number by which the platforms' uploads know a submission."""
    id = entry.submission_id
    return int(id) if entry.number is None and id.isdecimal() else entry.number


def save_draft_decision(
    connection: Connection,
    chair_view: ChairView,
    id: str,
    draft: DraftDecision,
    seen: str,
    *,
    for_comment: bool = False,
) -> DraftDecision | None:
    """Save a draft decision. If another chair's came after the version `seen`, return that instead.

    A row's form sends its comment with every click. A comment that is unchanged therefore keeps the
    label for which it was written, unless the chair clicked `for_comment`, to save just that.
    """
    lock(connection, _DRAFTS.table, chair_view.venue)
    old = _DRAFTS.load(connection, chair_view, id)
    is_written_now = for_comment or draft.comment != old.comment
    draft = replace(
        draft,
        comment_for=draft.label if is_written_now else old.comment_for,
        decision_seen_since=decided_since(connection, chair_view.venue, [id]).get(id, UNDATED),
    )
    return _DRAFTS.save(connection, chair_view, id, draft, seen)


def load_drafts(
    connection: Connection, venue: str, ids: Sequence[str] | None = None
) -> dict[str, DraftDecision]:
    """Load the draft decisions on a few submissions, or on all, by submission id."""
    table, names = schema.draft_decisions, [field.name for field in fields(DraftDecision)]

    # The thousands of rows of a bulk call are alike, so each distinct one is built once.
    @cache
    def draft(*values: Any) -> DraftDecision:
        return DraftDecision(**dict(zip(names, values, strict=True)))

    query = select(table.c.submission_id, *table.c[tuple(names)]).filter_by(venue=venue)
    if ids is not None:
        query = query.where(table.c.submission_id.in_(ids))
    return {id: draft(*values) for id, *values in connection.execute(query).all()}


def decided_since(connection: Connection, venue: str, ids: Iterable[str]) -> dict[str, datetime]:
    """Return when each decision last changed. An export that only repeats it is no change."""
    since: dict[str, datetime] = {}
    latest: dict[str, tuple[str, str, bool]] = {}
    for decision in load_decisions(connection, venue, ids):
        id, content = decision.submission_id, (decision.label, decision.comment, decision.deleted)
        if latest.get(id) != content:
            since[id], latest[id] = decision.at, content
    return since
