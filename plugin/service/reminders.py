"""Reminders that a chair has drafted or sent, and the rule that nobody gets two in one day."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from ...analytics.pages.progress import ReminderWording, letter_for
from ...analytics.phrasing import ago
from ...analytics.progress.tasks import ChaseList, PendingTask, most_pressing_first
from ...core.db.database import batches
from ...core.db.jobs import JobKind, mark
from ...core.db.rows import from_row, lock, save_row, save_rows, to_row
from ...core.db.schema import reminder_draft_tasks, reminder_drafts, reminder_outbox, reminders
from ...core.records import Audience
from .chair_view import ChairView
from .revisions import message_key

# A little under a day, so that a chair who chases every morning needn't watch the clock.
_BETWEEN_REMINDERS = timedelta(hours=20)
_DRAFT_LIFE = timedelta(days=7)
_MOST_SHOWN = 5
MOST_AT_ONCE = 2_000


class ReminderStatus(StrEnum):
    """What became of a reminder. The table `reminders` allows just these values."""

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
    """The id of the draft whose mail-merge file holds it."""
    earlier: "LastReminder | None" = None

    def is_fresh(self, now: datetime) -> bool:
        """Tell whether it is too soon for another reminder."""
        return self.delivery is ReminderStatus.WAITING or (
            self.delivery is not ReminderStatus.REFUSED and now - self.at < _BETWEEN_REMINDERS
        )

    @property
    def outcome(self) -> str:
        return f"{_WORDS[self.delivery]}. {self.cause}".strip()

    def describe(self, now: datetime) -> list[str]:
        """Return a line for this reminder, and for each of the last few before it."""
        own = f"{_WORDS[self.delivery]}, {ago(self.at, now)} ({self.by}). {self.cause}".strip()
        return [own, *(self.earlier.describe(now) if self.earlier else ())][:_MOST_SHOWN]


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

    def among(self, tasks: Iterable[PendingTask]) -> list[PendingTask]:
        """Return those of the tasks that were selected, most pressing first."""
        return most_pressing_first(t for t in tasks if t.can_be_reminded and t.key in self.keys)


@dataclass(frozen=True, slots=True, kw_only=True)
class Letter:
    """A reminder that waits for a worker. It is removed before it is sent."""

    submission_id: str
    subject: str
    message: str
    due: datetime | None
    """As the chair saw it. A later deadline on the platform calls the reminder off."""
    audience: Audience
    """The sender's. A reminder that was called off by a hidden decision would give it away."""
    review_id: str | None = None
    """Set where it asks for a revision of this review."""


def last_reminders(
    connection: Connection, venue: str, keys: Iterable[str]
) -> dict[str, LastReminder]:
    """Return the latest reminder about each of the pending tasks with these keys that has one."""
    latest: dict[str, LastReminder] = {}
    query = select(reminders).filter_by(venue=venue).order_by(reminders.c.at)
    for batch in batches(sorted(set(keys))):
        for row in connection.execute(query.where(reminders.c.task_key.in_(batch))):
            latest[row.task_key] = from_row(LastReminder, row, earlier=latest.get(row.task_key))
    return latest


def choose(
    connection: Connection, venue: str, kind: ChaseList, tasks: Iterable[PendingTask]
) -> ReminderDraft:
    """Start a draft for those of the tasks about which a reminder may go out now."""
    keys = _not_just_reminded(connection, venue, [t.key for t in tasks if t.can_be_reminded])
    return ReminderDraft(
        id=secrets.token_hex(8),
        kind=kind,
        keys=frozenset(keys[:MOST_AT_ONCE]),
        left_over=len(keys[MOST_AT_ONCE:]),
    )


def drafts_of(connection: Connection, chair_view: ChairView) -> dict[str, ReminderDraft]:
    """Return this chair's drafts by their ids, oldest first."""
    own = {"venue": chair_view.venue, "chair_id": chair_view.chair.id}
    drafts = select(reminder_drafts).filter_by(**own).order_by(reminder_drafts.c.at)
    keys = defaultdict(set)
    tasks = drafts.join(reminder_draft_tasks).with_only_columns(reminder_draft_tasks)
    for task in connection.execute(tasks):
        keys[task.draft_id].add(task.task_key)
    return {
        row.draft_id: ReminderDraft(
            id=row.draft_id,
            kind=ChaseList(row.kind),
            keys=frozenset(keys[row.draft_id]),
            left_over=row.left_over,
            wording=None if row.subject is None else ReminderWording(row.subject, row.message),
        )
        for row in connection.execute(drafts)
    }


def last_wording(drafts: Iterable[ReminderDraft], kind: ChaseList) -> ReminderWording | None:
    """Return what was last typed for this list, so that nobody has to type it twice."""
    typed = [draft.wording for draft in drafts if draft.kind is kind and draft.wording]
    return typed[-1] if typed else None


def save_draft(connection: Connection, chair_view: ChairView, draft: ReminderDraft) -> None:
    """Store the draft, and remove the venue's old ones."""
    now, venue, wording = datetime.now(UTC), chair_view.venue, draft.wording
    lock(connection, reminder_drafts, venue)
    is_stale = (reminder_drafts.c.draft_id == draft.id) | (reminder_drafts.c.at < now - _DRAFT_LIFE)
    connection.execute(delete(reminder_drafts).filter_by(venue=venue).where(is_stale))
    key = {"venue": venue, "draft_id": draft.id}
    text = {"subject": wording and wording.subject, "message": wording and wording.message}
    save_row(
        connection, reminder_drafts, draft, chair_id=chair_view.chair.id, at=now, **key, **text
    )
    save_rows(connection, reminder_draft_tasks, (key | {"task_key": task} for task in draft.keys))


def queue(
    connection: Connection,
    chair_view: ChairView,
    tasks: Sequence[PendingTask],
    wording: ReminderWording,
    at: datetime,
    *,
    for_revision: bool = False,
) -> int:
    """Hand reminders, or requests for a revision, to the workers. Return how many there are.

    Those who have just had one are left out.
    """
    by_key = {_revision_key(task) if for_revision else task.key: task for task in tasks}
    audiences = chair_view.audiences(connection, [task.entry.submission_id for task in tasks])
    letters = {}
    for key in _record(connection, chair_view, list(by_key), ReminderStatus.WAITING, at):
        pending = by_key[key]
        id, filled_in = pending.entry.submission_id, letter_for(pending, wording)
        letters[key] = Letter(
            submission_id=id,
            subject=filled_in.subject,
            message=filled_in.message,
            due=pending.task.due,
            audience=audiences.get(id, Audience.AREA_CHAIRS),
            review_id=pending.task.review_id if for_revision else None,
        )
    put_in_outbox(connection, chair_view.venue, letters)
    mark(connection, chair_view.venue, JobKind.REMIND, letters)
    return len(letters)


def export(
    connection: Connection,
    chair_view: ChairView,
    draft: ReminderDraft,
    tasks: Sequence[PendingTask],
) -> list[PendingTask]:
    """Record reminders as saved for mail merge, and return the tasks for the file.

    Exporting one draft again returns them again, since a download can fail.
    """
    keys = [task.key for task in tasks]
    _record(connection, chair_view, keys, ReminderStatus.EXPORTED, datetime.now(UTC), draft.id)
    latest = last_reminders(connection, chair_view.venue, draft.keys)
    return [task for task in tasks if task.key in latest and latest[task.key].draft == draft.id]


def put_in_outbox(connection: Connection, venue: str, letters: dict[str, Letter]) -> None:
    """Store letters, each under the key of its pending task."""
    rows = (to_row(reminder_outbox, letters[key], venue=venue, task_key=key) for key in letters)
    save_rows(connection, reminder_outbox, rows)


def take_from_outbox(connection: Connection, venue: str, key: str) -> Letter | None:
    """Remove the letter about a pending task, and return it."""
    removal = delete(reminder_outbox).filter_by(venue=venue, task_key=key)
    row = connection.execute(removal.returning(reminder_outbox)).first()
    return from_row(Letter, row) if row else None


def note_delivery(
    connection: Connection, venue: str, key: str, delivery: ReminderStatus, cause: str = ""
) -> None:
    """Record what became of the latest reminder about a pending task."""
    latest = update(reminders).where(_is_latest(venue, key))
    connection.execute(latest.values(delivery=delivery, cause=cause))


def call_off(connection: Connection, venue: str, key: str) -> None:
    """Forget the latest reminder about a task that was done before the reminder went out."""
    connection.execute(delete(reminders).where(_is_latest(venue, key)))


def _is_latest(venue: str, key: str) -> ColumnElement[bool]:
    is_about_it = (reminders.c.venue == venue) & (reminders.c.task_key == key)
    last_time = select(func.max(reminders.c.at)).where(is_about_it).correlate(None)
    return is_about_it & (reminders.c.at == last_time.scalar_subquery())


def _revision_key(task: PendingTask) -> str:
    return message_key(task.entry.submission_id, task.task.review_id or "")


def _not_just_reminded(connection: Connection, venue: str, keys: Sequence[str]) -> list[str]:
    now, latest = datetime.now(UTC), last_reminders(connection, venue, keys)
    return [key for key in keys if not (key in latest and latest[key].is_fresh(now))]


def _record(
    connection: Connection,
    chair_view: ChairView,
    keys: Sequence[str],
    delivery: ReminderStatus,
    at: datetime,
    draft: str = "",
) -> list[str]:
    """Record a reminder under each key that may have one now, and return those keys."""
    venue = chair_view.venue
    # Of two chairs who press the button at once, the second must see the first one's reminders.
    lock(connection, reminders, venue)
    due = _not_just_reminded(connection, venue, list(dict.fromkeys(keys)))
    reminder = LastReminder(at=at, by=chair_view.chair.display_name, delivery=delivery, draft=draft)
    rows = (to_row(reminders, reminder, venue=venue, task_key=key) for key in due)
    save_rows(connection, reminders, rows)
    return due
