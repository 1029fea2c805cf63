"""Moves what chairs entered out of the table of JSON values, and sessions out of the timers."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, column, delete, insert, or_, select, table

from ...schema import UtcDateTime
from .tables import metadata

Json = dict[str, Any]
Rows = Iterator[tuple[str, Json]]
"""Each new row, after the name of its table. Fields for which there is no column are ignored."""

_UNDATED = datetime(1970, 1, 1, tzinfo=UTC)
_shelves = table("shelves", *map(column, ("venue", "shelf", "key", "payload")))
_timers = table("timers", column("name"), column("next_at", UtcDateTime))


def move_into_tables(connection: Connection) -> None:
    for venue in connection.scalars(select(metadata.tables["venues"])).all():
        _insert(connection, _rows_of_venue(connection, venue), venue=venue)
    connection.execute(delete(_shelves).where(_shelves.c.shelf.in_(list(_CONVERTERS))))
    _insert(connection, _sessions(connection))
    prefixes = ("link ", "ended session ", "sign-in ", "remind ")
    connection.execute(delete(_timers).where(or_(*map(_timers.c.name.startswith, prefixes))))


def _rows_of_venue(connection: Connection, venue: str) -> Rows:
    for shelf, convert in _CONVERTERS.items():
        query = select(_shelves.c.key, _shelves.c.payload).filter_by(venue=venue, shelf=shelf)
        for key, payload in sorted(connection.execute(query), key=lambda row: row.key):
            yield from convert(key, json.loads(bytes(payload)))


def _insert(connection: Connection, rows: Rows, **common: str) -> None:
    """Insert the rows. Of two with the same primary key, the later one counts."""
    by_table: dict[str, dict[tuple[Any, ...], Json]] = defaultdict(dict)
    for name, fields in rows:
        target, given = metadata.tables[name], fields | common
        row = {one.name: given.get(one.name) for one in target.columns}
        for one in target.columns:
            if isinstance(one.type, UtcDateTime) and isinstance(time := row[one.name], str):
                row[one.name] = datetime.fromisoformat(time)
        by_table[name][tuple(row[one.name] for one in target.primary_key)] = row
    for target in metadata.sorted_tables:
        if own := by_table[target.name]:
            connection.execute(insert(target), list(own.values()))


def _sessions(connection: Connection) -> Rows:
    for name, expires in connection.execute(select(_timers)).all():
        match name.split():
            case ["link", id]:
                used = {"session_id": id, "browser": "", "at": _UNDATED, "expires": expires}
                yield "used_links", used
            case ["ended", "session", id]:
                yield "ended_sessions", {"session_id": id, "expires": expires}


def _chair(key: str, chair: Json) -> Rows:
    yield "chairs", chair | {"chair_id": key}
    for name in ("aliases", "submissions", "conflicts", "area_chairs"):
        for position, entry in enumerate(chair.get(name, ())):
            row = {"chair_id": key, "list": name, "position": position, "entry": entry}
            yield "chair_entries", row


def _note(key: str, note: Json) -> Rows:
    audience, _, id = key.partition(" ")
    yield "private_notes", note | {"submission_id": id, "audience": audience}


def _questions(key: str, stored: Json) -> Rows:
    for question in stored["oldest_first"]:
        id = {"question_id": question["id"]}
        yield "questions", question | id | {"submission_id": key}
        for position, answer in enumerate(question["closings"]):
            yield "answers", answer | id | {"position": position}


def _handled(key: str, mark: Json) -> Rows:
    # Only format 2 has the evidence in the key.
    reason, _, id = key.removesuffix(f" {mark['evidence']}").partition(" ")
    row = mark | {"submission_id": id, "reason": reason}
    if reason not in ("alarm", "ethics_flag"):
        yield "handled_flags", row
    elif mark["audience"] == "program_chairs":
        yield "case_steps", row | {"status": "cleared", "referred_to": ""}
    else:
        # These flags are cases now, which only program chairs close.
        yield "case_steps", row | {"status": "referred", "referred_to": "the program chairs"}


def _reminders(key: str, latest: Json) -> Rows:
    yield "reminders", latest | {"task_key": key}
    if latest["earlier"]:
        yield from _reminders(key, latest["earlier"])


def _letter(key: str, letter: Json) -> Rows:
    row = {"task_key": key, "audience": "program_chairs"} | letter | letter["wording"]
    yield "reminder_outbox", row


def _reminder_draft(key: str, draft: Json) -> Rows:
    id = {"draft_id": draft["id"]}
    yield "reminder_drafts", draft | id | {"chair_id": key, "at": datetime.now(UTC)}
    for task_key in draft["keys"]:
        yield "reminder_draft_tasks", id | {"task_key": task_key}


def _one_row(name: str, key_column: str, **defaults: object) -> Callable[[str, Json], Rows]:
    """Return a converter for values whose fields are the columns, but for the key."""
    return lambda key, value: iter([(name, defaults | value | {key_column: key})])


_CONVERTERS: dict[str, Callable[[str, Json], Rows]] = {
    "chair": _chair,
    "private_note": _note,
    "owner": _one_row("owners", "submission_id"),
    "asks": _questions,
    "handled": _handled,
    "call": _one_row(
        "draft_decisions",
        "submission_id",
        comment_for="",
        is_waiting=False,
        bulk_id="",
        decision_seen_since=_UNDATED,
    ),
    "reminded": _reminders,
    "reminder_outbox": _letter,
    "reminder_draft": _reminder_draft,
    "told": _one_row("last_digests", "chair_id", steps={}),
    "opt_out": _one_row("digest_opt_outs", "chair_id"),
    "posted": _one_row("posted_notes", "submission_id", audience="program_chairs"),
}
