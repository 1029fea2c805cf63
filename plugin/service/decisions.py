"""Program chairs' draft decisions, the venue's places, and the files that upload the decisions."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection, select

from ...analytics.decisions.agenda import AgendaTopic, unsettled_flags
from ...analytics.decisions.pools import Pool, WorksheetList
from ...core.acceptance import Quota
from ...core.codec import digest
from ...core.config import VenueConfig
from ...core.db import schema
from ...core.db.jobs import JobKind, mark
from ...core.db.rows import from_row, lock, save_rows, to_row
from ...core.db.venues import load_decisions, lock_config, save_venue
from ...core.records import UNDATED, Status
from ...core.report import QueueEntry, Reason
from ..importers.batch import Outcome, outcome_of
from ..openreview.names import CONNECTED
from .chair_view import ChairView
from .teamwork import ChairInput, load_input, open_questions, save_unless_changed


def not_ready(
    connection: Connection, chair_view: ChairView, pools: Sequence[Pool]
) -> dict[str, str]:
    """Return, by submission id, why a submission must be left out of a decision in bulk."""
    entries = [entry for pool in pools for entry in pool.entries]
    asked = {one.submission.id for one in open_questions(connection, chair_view)}
    agenda = (row for pool in pools for row in pool.rows(WorksheetList.DISCUSS))
    in_doubt = {row.entry.submission_id for row in agenda if row.topic is AgendaTopic.FINDING}
    meta_reviewed_tracks = {entry.track for entry in entries if entry.workflow.has_meta_review}

    def obstacle(entry: QueueEntry) -> str:
        reasons, workflow = {flag.reason for flag in unsettled_flags(entry)}, entry.workflow
        if entry.submission_id in asked:
            return "an open question"
        if Reason.ETHICS_FLAG in reasons:
            return "an open ethics flag"
        if Reason.POLICY_VIOLATION in reasons or entry.submission_id in in_doubt:
            return "a finding to settle first"
        # An area chair who wrote a meta-review has found the reviews to be enough.
        if workflow.has_meta_review:
            return ""
        if workflow.deadlines.meta_reviews or entry.track in meta_reviewed_tracks:
            return "no meta-review"
        return "too few reviews" if Reason.TOO_FEW_REVIEWS in reasons or not entry.reviews else ""

    return {entry.submission_id: why for entry in entries if (why := obstacle(entry))}


# Draft decisions decide nothing until a program chair uploads them to the platform. No other
# chair learns of them, since they are decisions that have not been released.

_MOST_LABELS_FOUND = 8
_DEFAULT_LABELS = {"Accept": True, "Reject": False}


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
        """A comment goes out only with the label for which it was written."""
        return self.comment if self.label and self.comment_for == self.label else ""

    def predates(self, decision: str, since: datetime) -> bool:
        """Tell whether the platform's decision came after this draft. In doubt, it did."""
        if self.decision_seen is None:
            return since == UNDATED or since > self.at
        return decision != self.decision_seen or since > self.decision_seen_since


class CallState(StrEnum):
    """How a draft decision stands to the decision on the platform."""

    NONE = "none"
    PENDING = "pending"
    """It is still to be uploaded."""
    UPLOADED = "uploaded"
    """The platform's decision is the same."""
    OUTRANKED = "outranked"
    """The platform has a newer decision, and another one."""


@dataclass(frozen=True, slots=True)
class Tally:
    accepted: int
    rejected: int
    open: int


_NO_DRAFT = DraftDecision()


class DraftDecisions:
    """The draft decisions on the submissions in one program chair's queue, and on no other."""

    def __init__(
        self,
        connection: Connection,
        chair_view: ChairView,
        queue: Sequence[QueueEntry],
        config: VenueConfig,
    ) -> None:
        stored = _load_drafts(connection, chair_view.venue)
        self.entries = [entry for entry in queue if entry.status is Status.ACTIVE]
        ids = (entry.submission_id for entry in self.entries)
        self._drafts = {id: stored[id] for id in ids if id in stored}
        spellings = select(schema.label_spellings).filter_by(venue=chair_view.venue)
        self._spellings: dict[str, str] = {
            row.label: row.spelling for row in connection.execute(spellings)
        }
        names = CONNECTED.get(connection, chair_view.venue)
        on_form = names.decisions if names else {}
        self._meanings = on_form | config.decisions
        # The date of a decision matters only where its label doesn't show that it is new.
        in_doubt = (
            entry.submission_id
            for entry in self.entries
            if entry.decision and self.on(entry).label
            if self.on(entry).decision_seen in (None, entry.decision)
        )
        self._decided_since = _decided_since(connection, chair_view.venue, in_doubt)
        labels = _labels(
            self._meanings, self.entries, self._drafts.values(), has_form=bool(on_form)
        )
        respelt = {self.spelling(label) for label in labels if self.spelling(label) != label}
        repeats = respelt - {draft.label for draft in self._drafts.values()}
        self.labels = {label: accepts for label, accepts in labels.items() if label not in repeats}
        """Those on offer, each with whether it accepts."""

    def on(self, entry: QueueEntry) -> DraftDecision:
        return self._drafts.get(entry.submission_id, _NO_DRAFT)

    def spelling(self, label: str) -> str:
        """Return the label as it is uploaded."""
        return self._spellings.get(label, _one_line(label))

    def state_of(self, entry: QueueEntry) -> CallState:
        draft = self.on(entry)
        if not draft.label:
            return CallState.NONE
        if not entry.decision:
            return CallState.PENDING
        is_old = draft.predates(
            entry.decision, self._decided_since.get(entry.submission_id, UNDATED)
        )
        if self.spelling(draft.label) != _one_line(entry.decision):
            return CallState.OUTRANKED if is_old else CallState.PENDING
        adds_a_comment = draft.comment_for_authors and not is_old
        return CallState.PENDING if adds_a_comment else CallState.UPLOADED

    def in_state(self, state: CallState) -> list[QueueEntry]:
        """Return the submissions whose draft decision is in this state, by number."""
        found = (entry for entry in self.entries if self.state_of(entry) is state)
        return sorted(found, key=lambda entry: (platform_number(entry) or 0, entry.submission_id))

    def tally(self, entries: Iterable[QueueEntry]) -> Tally:
        """Count the outcomes as they would be after an upload."""
        outcomes = Counter(map(self._outcome, entries))
        return Tally(outcomes[True], outcomes[False], outcomes[None])

    def open_to_bulk(self, entries: Iterable[QueueEntry]) -> list[QueueEntry]:
        """Return those that have neither a decision nor a draft decision of their own."""
        undecided = (entry for entry in entries if not self._is_decided(entry))
        return [entry for entry in undecided if self.on(entry).in_bulk or not self.on(entry).label]

    def version_of(self, entries: Iterable[QueueEntry]) -> str:
        """Return a digest by which a form notices that these draft decisions have changed."""
        drafts = ((entry.submission_id, self.on(entry)) for entry in entries)
        return digest(
            repr(sorted((id, draft.label, draft.comment_for_authors) for id, draft in drafts))
        )[:16]

    def _outcome(self, entry: QueueEntry) -> bool | None:
        state = self.state_of(entry)
        if state is CallState.PENDING or (state is CallState.UPLOADED and entry.accepted is None):
            return self.on(entry).accepts
        return entry.accepted

    def _is_decided(self, entry: QueueEntry) -> bool:
        """A label that isn't understood counts as a decision. "Proceed to Phase 2" doesn't."""
        if entry.accepted is not None or not entry.decision:
            return entry.accepted is not None
        return outcome_of(entry.decision, self._meanings) is not Outcome.UNDECIDED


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
    table, venue = schema.draft_decisions, chair_view.venue
    lock(connection, table, venue)
    old = load_input(connection, table, DraftDecision, venue=venue, submission_id=id)
    is_written_now = for_comment or draft.comment != old.comment
    draft = replace(
        draft,
        comment_for=draft.label if is_written_now else old.comment_for,
        decision_seen_since=_decided_since(connection, chair_view.venue, [id]).get(id, UNDATED),
    )
    signed = draft.signed(chair_view.chair)
    return save_unless_changed(connection, table, signed, seen, venue=venue, submission_id=id)


def draft_in_bulk(
    connection: Connection,
    chair_view: ChairView,
    drafts: DraftDecisions,
    entries: Sequence[QueueEntry],
    label: str,
) -> bool:
    """Give all the entries one label. If any draft has changed since it was read, return False."""
    table, venue = schema.draft_decisions, chair_view.venue
    lock(connection, table, venue)
    stored = _load_drafts(connection, venue)
    seen = {entry.submission_id: drafts.on(entry) for entry in entries}
    if any(stored.get(id, _NO_DRAFT) != draft for id, draft in seen.items()):
        return False
    since = _decided_since(connection, venue, seen)
    rows = (
        to_row(
            table,
            drafts.on(entry).signed(chair_view.chair),
            venue=venue,
            submission_id=entry.submission_id,
            label=label,
            accepts=drafts.labels.get(label),
            in_bulk=bool(label),
            decision_seen=entry.decision,
            decision_seen_since=since.get(entry.submission_id, UNDATED),
        )
        for entry in entries
    )
    save_rows(connection, table, rows)
    return True


def save_spellings(connection: Connection, venue: str, spellings: Mapping[str, str]) -> None:
    """Remember how the platform's form spells these labels."""
    rows = (
        {"venue": venue, "label": label, "spelling": _one_line(text) or label}
        for label, text in sorted(spellings.items())
    )
    save_rows(connection, schema.label_spellings, rows)


def _load_drafts(connection: Connection, venue: str) -> dict[str, DraftDecision]:
    rows = connection.execute(select(schema.draft_decisions).filter_by(venue=venue))
    return {row.submission_id: from_row(DraftDecision, row) for row in rows}


def _decided_since(connection: Connection, venue: str, ids: Iterable[str]) -> dict[str, datetime]:
    """Return when each decision last changed. An export that only repeats it is no change."""
    since: dict[str, datetime] = {}
    latest: dict[str, tuple[str, str, bool]] = {}
    for decision in load_decisions(connection, venue, ids):
        id, content = decision.submission_id, (decision.label, decision.comment, decision.deleted)
        if latest.get(id) != content:
            since[id], latest[id] = decision.at, content
    return since


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _labels(
    meanings: Mapping[str, str],
    entries: Sequence[QueueEntry],
    drafts: Iterable[DraftDecision],
    *,
    has_form: bool,
) -> dict[str, bool | None]:
    """Return the labels from the venue's form and settings, its decisions and earlier drafts."""
    outcomes = {label: Outcome(meaning) for label, meaning in meanings.items()}
    labels = {label: o.accepted for label, o in outcomes.items() if o.status is Status.ACTIVE}
    found = Counter((e.decision, e.accepted) for e in entries if e.accepted is not None)
    commonest = sorted(found, key=lambda pair: (-found[pair], pair))[:_MOST_LABELS_FOUND]
    for label, accepts in sorted(commonest):
        labels.setdefault(label, accepts)
    # An upload is refused for a label that is not on the platform's form.
    defaults = {} if has_form else _DEFAULT_LABELS
    missing = {label: one for label, one in defaults.items() if one not in labels.values()}
    drafted = {draft.label: draft.accepts for draft in drafts}
    for label in sorted(drafted.keys() | missing.keys()):
        labels.setdefault(label, (drafted | missing)[label])
    order = [True, None, False]
    return {
        name: labels[name] for name in sorted(labels, key=lambda n: order.index(labels[n])) if name
    }


def version_of_quota(quota: Quota) -> str:
    return digest(repr(quota))[:16]


def set_places(connection: Connection, venue: str, quota: Quota, seen: str) -> bool:
    """Save the venue's places. Return False if they have changed since the version `seen`."""
    config = lock_config(connection, venue)
    if config.places == quota:
        return True
    if version_of_quota(config.places) != seen:
        return False
    save_venue(connection, venue, config=config.model_copy(update={"places": quota}))
    mark(connection, venue, JobKind.FIT)
    return True


# The files that upload decisions to OpenReview and CMT have no header or byte-order mark. Unlike
# our spreadsheets they put no apostrophe before "-" or "=", since the authors would see it.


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


def upload_rows(drafts: DraftDecisions) -> list[UploadRow]:
    """Return a row for each pending draft decision.

    Any other would undo a decision or empty its comment.
    """
    pending = ((entry, drafts.on(entry)) for entry in drafts.in_state(CallState.PENDING))
    return [
        UploadRow(entry, draft, platform_number(entry), drafts.spelling(draft.label))
        for entry, draft in pending
    ]


def for_openreview(rows: Sequence[UploadRow]) -> bytes:
    """Return the CSV file that OpenReview's decision stage takes."""
    text = io.StringIO(newline="")
    csv.writer(text).writerows(
        [row.number, *filter(None, (row.label, row.comment))]
        for row in rows
        if row.number is not None
    )
    return text.getvalue().encode()


def for_cmt(rows: Sequence[UploadRow]) -> bytes:
    """Return CMT's file of paper statuses, which has no place for a comment."""
    changed = (row for row in rows if row.number is not None and row.changes_the_label)
    return "".join(f"{row.number}\t{row.label}\r\n" for row in changed).encode()
