"""Reminders that a chair has drafted or sent, and the rule that nobody gets two in one day."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from sqlalchemy import Connection

from ...analytics.pages.progress import ReminderWording, letter_for
from ...analytics.phrasing import ago
from ...analytics.progress.tasks import ChaseList, PendingTask, most_pressing_first
from ...core.db.jobs import JobKind, clear_timer, mark, take_turn
from ...core.db.key_value import KeyValueTable
from ...core.records import UNDATED, Audience
from .chair_view import ChairView

# A little under a day, so that a chair who chases every morning needn't watch the clock.
_BETWEEN_REMINDERS = timedelta(hours=20)
_DRAFT_LIFE = timedelta(days=7)
MOST_AT_ONCE = 2_000


class ReminderStatus(StrEnum):
    """The values are part of the stored format."""

    WAITING = "waiting"
    SENT = "sent"
    UNSURE = "unsure"
    """OpenReview's answer never came. It may have gone out, so it is not tried again."""
    REFUSED = "refused"
    EXPORTED = "exported"


_WORDS = {
    ReminderStatus.WAITING: "Being sent",
    ReminderStatus.SENT: "Sent",
    ReminderStatus.UNSURE: "Perhaps sent",
    ReminderStatus.REFUSED: "Not sent",
    ReminderStatus.EXPORTED: "Saved for mail merge",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class LastReminder:
    """The latest reminder about one pending task."""

    at: datetime
    by: str
    delivery: ReminderStatus
    cause: str = ""
    """Why it was not sent."""
    draft: str = ""
    earlier: "LastReminder | None" = None

    def is_fresh(self, now: datetime) -> bool:
        return self.delivery is ReminderStatus.WAITING or (
            self.delivery is not ReminderStatus.REFUSED and now - self.at < _BETWEEN_REMINDERS
        )

    def describe(self, now: datetime) -> list[str]:
        own = f"{_WORDS[self.delivery]}, {ago(self.at, now)} ({self.by}). {self.cause}".strip()
        return [own, *(self.earlier.describe(now) if self.earlier else ())]

    def cut_to(self, count: int) -> "LastReminder":
        return replace(
            self, earlier=self.earlier.cut_to(count - 1) if self.earlier and count > 1 else None
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class ReminderDraft:
    """Whom a chair has selected, and what they have typed. It is kept for a week."""

    id: str
    kind: ChaseList
    keys: frozenset[str]
    """Empty once the reminders have been handed to the workers."""
    left_over: int
    """How many more were selected than can be reminded at once."""
    wording: ReminderWording | None = None
    """None until the chair has sent the form."""
    at: datetime = UNDATED

    def among(self, pending_tasks: Iterable[PendingTask]) -> list[PendingTask]:
        return most_pressing_first(
            d for d in pending_tasks if d.can_be_reminded and d.key in self.keys
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Letter:
    """A reminder that waits for a worker. It is removed before it is sent."""

    submission_id: str
    wording: ReminderWording
    due: datetime | None
    """As the chair saw it. A later deadline on the platform calls the reminder off."""
    audience: Audience = Audience.PROGRAM_CHAIRS
    """The sender's. A reminder that was called off by a hidden decision would give it away."""


REMINDED = KeyValueTable("reminded", LastReminder)
OUTBOX = KeyValueTable("reminder_outbox", Letter)
"""Both by the pending task's key."""
_DRAFTS = KeyValueTable("reminder_draft", ReminderDraft)
"""Each key begins with the chair's id."""

_REMEMBERED = 5


def choose(
    connection: Connection, venue: str, kind: ChaseList, pending_tasks: Iterable[PendingTask]
) -> ReminderDraft:
    """Those of the pending tasks about which a reminder may go out now."""
    now, reminded = datetime.now(UTC), REMINDED.all(connection, venue)
    keys = [pending_task.key for pending_task in pending_tasks if pending_task.can_be_reminded]
    keys = [key for key in keys if key not in reminded or not reminded[key].is_fresh(now)]
    return ReminderDraft(
        id=secrets.token_hex(8),
        kind=kind,
        keys=frozenset(keys[:MOST_AT_ONCE]),
        left_over=len(keys[MOST_AT_ONCE:]),
    )


def drafts_of(connection: Connection, chair_view: ChairView) -> dict[str, ReminderDraft]:
    """Return this chair's drafts by their ids, oldest first."""
    stored = _DRAFTS.all(connection, chair_view.venue).items()
    own = (draft for key, draft in stored if key.startswith(chair_view.chair.id))
    return {draft.id: draft for draft in sorted(own, key=lambda draft: draft.at)}


def last_wording(drafts: Iterable[ReminderDraft], kind: ChaseList) -> ReminderWording | None:
    """Return what was last typed for this list, so that nobody has to type it twice."""
    typed = [draft.wording for draft in drafts if draft.kind is kind and draft.wording]
    return typed[-1] if typed else None


def save_draft(connection: Connection, chair_view: ChairView, draft: ReminderDraft) -> None:
    """Store the draft, and remove the venue's old ones."""
    now, venue = datetime.now(UTC), chair_view.venue
    old = [key for key, one in _DRAFTS.all(connection, venue).items() if now - one.at > _DRAFT_LIFE]
    _DRAFTS.remove(connection, venue, old)
    _DRAFTS.put(connection, venue, replace(draft, at=now), f"{chair_view.chair.id} {draft.id}")


def queue(
    connection: Connection,
    chair_view: ChairView,
    pending_tasks: Sequence[PendingTask],
    wording: ReminderWording,
) -> int:
    """Hands the reminders to the workers, and returns how many there are."""
    audiences = chair_view.audiences(
        connection, [pending_task.entry.submission_id for pending_task in pending_tasks]
    )
    letters = {
        pending_task.key: Letter(
            submission_id=pending_task.entry.submission_id,
            wording=letter_for(pending_task, wording),
            due=pending_task.task.due,
            audience=audiences.get(pending_task.entry.submission_id, Audience.AREA_CHAIRS),
        )
        for pending_task in _record(connection, chair_view, pending_tasks, ReminderStatus.WAITING)
    }
    OUTBOX.put_many(connection, chair_view.venue, letters)
    mark(connection, chair_view.venue, JobKind.REMIND, letters)
    return len(letters)


def export(
    connection: Connection,
    chair_view: ChairView,
    draft: ReminderDraft,
    pending_tasks: Sequence[PendingTask],
) -> list[PendingTask]:
    """Those for the file. Saving one draft again gives them again, since a download can fail."""
    _record(connection, chair_view, pending_tasks, ReminderStatus.EXPORTED, draft.id)
    reminded = REMINDED.some(connection, chair_view.venue, draft.keys)
    return [
        pending_task
        for pending_task in pending_tasks
        if pending_task.key in reminded and reminded[pending_task.key].draft == draft.id
    ]


def note_delivery(
    connection: Connection, venue: str, key: str, delivery: ReminderStatus, cause: str = ""
) -> None:
    if reminded := REMINDED.get(connection, venue, key):
        REMINDED.put(connection, venue, replace(reminded, delivery=delivery, cause=cause), key)
    if delivery is ReminderStatus.REFUSED:
        clear_timer(connection, venue, _timer(key))


def call_off(connection: Connection, venue: str, key: str) -> None:
    """For a reminder that is no longer needed by the time of its turn."""
    reminded = REMINDED.get(connection, venue, key)
    if reminded and reminded.earlier:
        REMINDED.put(connection, venue, reminded.earlier, key)
    else:
        REMINDED.remove(connection, venue, [key])
    clear_timer(connection, venue, _timer(key))


def _record(
    connection: Connection,
    chair_view: ChairView,
    pending_tasks: Sequence[PendingTask],
    delivery: ReminderStatus,
    draft: str = "",
) -> list[PendingTask]:
    """Of two chairs who press the button at once, the timer lets only one through."""
    venue, now = chair_view.venue, datetime.now(UTC)
    by_key = dict(
        sorted({pending_task.key: pending_task for pending_task in pending_tasks}.items())
    )
    earlier = REMINDED.some(connection, venue, by_key)
    taken = [
        key
        for key in by_key
        if not (key in earlier and earlier[key].is_fresh(now))
        and take_turn(connection, venue, _timer(key), now + _BETWEEN_REMINDERS)
    ]
    by = chair_view.chair.name or chair_view.chair.email
    latest = LastReminder(at=now, by=by, delivery=delivery, draft=draft)
    records = {key: replace(latest, earlier=earlier.get(key)).cut_to(_REMEMBERED) for key in taken}
    REMINDED.put_many(connection, venue, records)
    return [by_key[key] for key in taken]


def _timer(key: str) -> str:
    return f"remind {key}"
