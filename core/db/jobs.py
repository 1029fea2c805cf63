"""The queue of jobs, and timers for what may happen only so often.

The store is the only record of the work to do: a broker merely wakes the workers. A job is marked
in the transaction that makes it necessary. A worker claims it with a lease, which it renews while
it lives, and deletes it when done. Marking a job again raises its revision, so a change that
arrives during the work is not lost. A job that keeps failing is set aside.
"""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Delete,
    Executable,
    Update,
    bindparam,
    case,
    delete,
    func,
    select,
    tuple_,
    update,
)

from .database import Upsert, reusable_upsert, upsert
from .schema import jobs, timers

_RETRY_SECONDS = (1, 5, 30, 300)
MAX_ATTEMPTS = len(_RETRY_SECONDS) + 1
_TICK = timedelta(microseconds=1)
_ABANDONED = "The worker stopped before it had finished. It may have run out of memory."

WHOLE_VENUE = ("",)
"""The subjects of a job that concerns no one submission or chair."""


class JobKind(StrEnum):
    """The names are part of the stored format, and of the tasks' names."""

    POLL = "poll"
    READ = "read"
    DETECTED_FORMS = "survey"
    FIGURES = "figures"
    LIST = "list"
    FIT = "fit"
    REPORT = "report"
    POST = "post"
    ANALYZE = "analyze"
    WORKBOOK = "workbook"
    DIGEST = "digest"
    SIGN_IN = "sign_in"
    INVITE = "invite"
    REMIND = "remind"


REPORTING = (JobKind.FIGURES, JobKind.LIST, JobKind.FIT, JobKind.REPORT)
"""The steps from stored records to complete reports."""


@dataclass(frozen=True, slots=True)
class Claim:
    """Jobs of one kind and venue, which one worker holds."""

    venue: str
    kind: JobKind
    lease: str
    revisions: dict[str, int]
    attempts: int

    @property
    def subjects(self) -> list[str]:
        return list(self.revisions)


@dataclass(frozen=True, slots=True, kw_only=True)
class Backlog:
    """How many jobs of one kind a venue has, and since when the oldest has been due."""

    venue: str
    kind: JobKind
    pending: int
    set_aside: int
    oldest: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Failure:
    venue: str
    kind: JobKind
    subject: str
    attempts: int
    set_aside: bool
    reason: str


def _mark_again(insert: Upsert) -> Executable:
    again = {
        "revision": jobs.c.revision + 1,
        "due_at": func.coalesce(jobs.c.due_at, insert.excluded.due_at),
        "in_background": jobs.c.in_background & insert.excluded.in_background,
    }
    return insert.on_conflict_do_update(index_elements=list(jobs.primary_key), set_=again)


_MARK = reusable_upsert(jobs, _mark_again)


def mark(
    connection: Connection,
    venue: str,
    kind: JobKind,
    subjects: Iterable[str] = WHOLE_VENUE,
    *,
    in_background: bool = False,
    first: Sequence[str] = (),
) -> None:
    """Make jobs due. Those `in_background` run after all others of their kind.

    Subjects that are also in `first` run in that order, before the rest.
    A job that is waiting keeps its place, and one that was set aside gets one more attempt.
    """
    now = datetime.now(UTC)
    due_at = {subject: now - (len(first) - place) * _TICK for place, subject in enumerate(first)}
    common = {"venue": venue, "kind": kind, "revision": 1, "attempts": 0}
    common |= {"in_background": in_background}
    # Rows go in key order, so that two writers can't each hold a row that the other needs.
    if rows := [
        common | {"subject": s, "due_at": due_at.get(s, now)} for s in sorted(set(subjects))
    ]:
        connection.execute(_MARK(connection), rows)


def is_due(connection: Connection, kind: JobKind, venue: str | None = None) -> bool:
    """Tell whether a worker would find something to claim."""
    query = select(jobs.c.subject).where(_is_free(kind), _of(venue)).limit(1)
    return connection.execute(query).first() is not None


def due_kinds(connection: Connection) -> list[JobKind]:
    """Return the kinds of job for which a worker should be woken."""
    return [kind for kind in JobKind if is_due(connection, kind)]


def is_pending(connection: Connection, venue: str, kind: JobKind, subject: str = "") -> bool:
    """Tell whether a job is waiting or running."""
    query = select(jobs.c.due_at).filter_by(venue=venue, kind=kind, subject=subject)
    return connection.scalar(query) is not None


def has_pending(connection: Connection, venue: str, kinds: Iterable[JobKind]) -> bool:
    """Tell whether any job of these kinds is waiting or running."""
    query = select(jobs.c.kind).filter_by(venue=venue).where(jobs.c.due_at.is_not(None))
    return connection.scalar(query.where(jobs.c.kind.in_(list(kinds))).limit(1)) is not None


def unfinished(connection: Connection, venue: str, kind: JobKind) -> tuple[set[str], set[str]]:
    """Return the subjects for which a change waits, and those whose jobs were set aside."""
    query = select(jobs.c.subject).filter_by(venue=venue, kind=kind)
    waiting = query.where(jobs.c.due_at.is_not(None), ~jobs.c.in_background)
    set_aside = query.where(jobs.c.due_at.is_(None))
    return set(connection.scalars(waiting)), set(connection.scalars(set_aside))


def claim(connection: Connection, kind: JobKind, limit: int, duration: timedelta) -> Claim | None:
    """Lease up to `limit` of one venue's due jobs, the oldest first."""
    free = select(jobs.c.venue, jobs.c.subject, jobs.c.revision, jobs.c.attempts)
    free = free.where(_is_free(kind)).order_by(jobs.c.in_background, jobs.c.due_at)
    rows = connection.execute(free.limit(limit).with_for_update(skip_locked=True)).all()
    if not rows:
        return None
    first = rows[0]
    # A job that has failed runs alone, so that one bad submission can't hold up its batch.
    batch = [first] if first.attempts else [r for r in rows if r.venue == first.venue]
    revisions = {row.subject: row.revision for row in batch if row.attempts == first.attempts}
    claimed = Claim(first.venue, kind, secrets.token_hex(8), revisions, first.attempts + 1)
    statement = update(jobs).filter_by(venue=claimed.venue, kind=kind)
    connection.execute(
        statement.where(jobs.c.subject.in_(claimed.subjects)).values(
            lease=claimed.lease,
            leased_until=datetime.now(UTC) + duration,
            attempts=claimed.attempts,
        )
    )
    return claimed


def renew(connection: Connection, claimed: Claim, duration: timedelta) -> None:
    """Extend the lease on the claimed jobs."""
    statement = update(jobs).where(_unlocked(jobs.c.lease == claimed.lease))
    connection.execute(statement.values(leased_until=datetime.now(UTC) + duration))


def held(connection: Connection, claimed: Claim) -> list[str]:
    """Return the subjects that are neither finished nor lost to another worker."""
    return list(connection.scalars(select(jobs.c.subject).filter_by(lease=claimed.lease)))


def finish(connection: Connection, claimed: Claim, subjects: Sequence[str]) -> set[str]:
    """Record that jobs are done, and return the subjects that the worker still held.

    It may store results for these alone. A job that was marked again meanwhile stays due.
    """
    if not subjects:
        return set()
    _for_each(connection, claimed, update(jobs).values(attempts=0, error=None), subjects)
    still_held = (jobs.c.lease == claimed.lease) & jobs.c.subject.in_(subjects)
    ours = set(connection.scalars(select(jobs.c.subject).where(still_held)))
    if ours:
        done = delete(jobs).where(jobs.c.revision == bindparam("claimed_revision"))
        _for_each(connection, claimed, done, ours)
        connection.execute(update(jobs).where(still_held).values(lease=None, leased_until=None))
    return ours


def fail(
    connection: Connection, claimed: Claim, reason: str, pauses: Sequence[int] | None = None
) -> None:
    """Schedule the jobs' next attempt, or set them aside. `pauses` are in seconds."""
    pauses, due_at = pauses or _RETRY_SECONDS, None
    if claimed.attempts <= len(pauses):
        due_at = datetime.now(UTC) + timedelta(seconds=pauses[claimed.attempts - 1])
    statement = update(jobs).values(lease=None, leased_until=None, due_at=due_at, error=reason)
    _for_each(connection, claimed, statement, claimed.subjects)


def postpone(connection: Connection, claimed: Claim, until: datetime) -> None:
    """Give the jobs back without counting an attempt. Others of their kind wait as well."""
    released = update(jobs).values(lease=None, leased_until=None, attempts=claimed.attempts - 1)
    _for_each(connection, claimed, released, claimed.subjects)
    alike = _of(claimed.venue) & (jobs.c.kind == claimed.kind) & (jobs.c.due_at < until)
    connection.execute(update(jobs).where(_unlocked(alike)).values(due_at=until))


def take_back(connection: Connection, venue: str, kinds: Iterable[JobKind]) -> None:
    """Take running jobs from their workers, so that results from outdated data are not stored."""
    running = _of(venue) & jobs.c.kind.in_(list(kinds)) & jobs.c.lease.is_not(None)
    connection.execute(
        update(jobs).where(running).values(lease=None, leased_until=None, attempts=0)
    )


def release_abandoned(connection: Connection) -> None:
    """Free the jobs of dead workers. The attempt counts, since the job may be what killed them."""
    expired = jobs.c.lease.is_not(None) & (jobs.c.leased_until < datetime.now(UTC))
    due_at = case((jobs.c.attempts < MAX_ATTEMPTS, jobs.c.due_at))
    statement = update(jobs).where(_unlocked(expired))
    connection.execute(
        statement.values(lease=None, leased_until=None, due_at=due_at, error=_ABANDONED)
    )


def retry(
    connection: Connection, venue: str | None = None, kind: JobKind | None = None, subject: str = ""
) -> int:
    """Give all failed jobs, or one, a fresh set of attempts. Return how many there were."""
    failed = jobs.c.error.is_not(None) & jobs.c.lease.is_(None) & _of(venue)
    if kind:
        failed &= (jobs.c.kind == kind) & (jobs.c.subject == subject)
    statement = update(jobs).where(_unlocked(failed))
    values = {"attempts": 0, "error": None, "due_at": datetime.now(UTC)}
    return connection.execute(statement.values(values)).rowcount


def backlog(connection: Connection, venue: str | None = None) -> list[Backlog]:
    due_at = jobs.c.due_at
    query = select(jobs.c.venue, jobs.c.kind, func.count(), func.count(due_at), func.min(due_at))
    rows = connection.execute(query.where(_of(venue)).group_by(jobs.c.venue, jobs.c.kind))
    return [
        Backlog(venue=name, kind=JobKind(kind), pending=due, set_aside=total - due, oldest=oldest)
        for name, kind, total, due, oldest in rows
    ]


def failures(connection: Connection, venue: str | None = None) -> list[Failure]:
    """Return the jobs whose last attempt failed, whether they will run again or not."""
    query = select(jobs).where(jobs.c.error.is_not(None), _of(venue)).order_by(*jobs.primary_key)
    return [
        Failure(
            venue=row.venue,
            kind=JobKind(row.kind),
            subject=row.subject,
            attempts=row.attempts,
            set_aside=row.due_at is None,
            reason=row.error,
        )
        for row in connection.execute(query)
    ]


def _is_free(kind: JobKind) -> ColumnElement[bool]:
    return (jobs.c.kind == kind) & jobs.c.lease.is_(None) & (jobs.c.due_at <= datetime.now(UTC))


def _of(venue: str | None) -> ColumnElement[bool]:
    return jobs.c.venue.is_not(None) if venue is None else jobs.c.venue == venue


def _unlocked(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    """Match only rows that nobody is changing, since waiting for the others could deadlock."""
    keys = select(*jobs.primary_key).where(condition).with_for_update(skip_locked=True)
    return tuple_(*jobs.primary_key).in_(keys.correlate(None))


def _for_each(
    connection: Connection, claimed: Claim, statement: Update | Delete, subjects: Iterable[str]
) -> None:
    """Run the statement on the jobs that are still held, in the order that `mark` takes."""
    one = statement.filter_by(venue=claimed.venue, kind=claimed.kind).where(
        jobs.c.lease == claimed.lease, jobs.c.subject == bindparam("claimed_subject")
    )
    rows: list[dict[str, Any]] = [
        {"claimed_subject": subject, "claimed_revision": claimed.revisions[subject]}
        for subject in sorted(subjects)
    ]
    connection.execute(one, rows)


def take_turn(connection: Connection, venue: str, name: str, next_at: datetime) -> bool:
    """Set a timer that has run out or was never set. Return True to the one caller who did."""
    insert = upsert(connection, timers).values(venue=venue, name=name, next_at=next_at)
    statement = insert.on_conflict_do_update(
        index_elements=list(timers.primary_key),
        set_={"next_at": next_at},
        where=timers.c.next_at <= datetime.now(UTC),
    )
    return connection.execute(statement.returning(timers.c.name)).first() is not None


def clear_timer(connection: Connection, venue: str, name: str) -> None:
    connection.execute(delete(timers).filter_by(venue=venue, name=name))


def next_turn(connection: Connection, venue: str, name: str) -> datetime | None:
    query = select(timers.c.next_at).filter_by(venue=venue, name=name)
    next_at: datetime | None = connection.scalar(query)
    return next_at
