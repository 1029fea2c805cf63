"""Derived values get the revision of their code, and what was stored by mistake is cleared.

Like every migration, it works on the stored JSON alone, since the classes will move on.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from alembic import op
from sqlalchemy import Column, Connection, Text, column, delete, insert, select, table, update

revision = "0003"
down_revision = "0002"

_DERIVED = ("report", "entry", "baseline", "fit_stamp", "analysis", "analysed")
_OPEN_TO_AREA_CHAIRS = re.compile(r"^everyone$|/(?:Area_Chairs|Action_Editors|Reviewers)$")

_shelves = table("shelves", *map(column, ("venue", "shelf", "key", "payload", "revision")))
_events = table("note_events", *map(column, ("venue", "note_id", "payload")))
_versions = table("versions", *map(column, ("venue", "record_id", "digest")))
_contents = table("contents", *map(column, ("venue", "digest", "payload")))


def upgrade() -> None:
    op.add_column("shelves", Column("revision", Text))
    connection = op.get_bind()
    derived = update(_shelves).where(_shelves.c.shelf.in_(_DERIVED))
    connection.execute(derived.values(revision="0.1.0"))
    for (venue, note_id), events in list(_notes(connection)):
        if _is_a_side_note(events):
            connection.execute(delete(_events).filter_by(venue=venue, note_id=note_id))
        elif forum := _forum_of_unreleased_decision(events):
            _restrict_decision(connection, venue, note_id)
            _hide_decision_in_reports(connection, venue, forum)


def _notes(connection: Connection) -> Iterator[tuple[tuple[str, str], list[dict[str, Any]]]]:
    """Return each note's events, oldest first. Their content is left out, to save memory."""
    notes: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
    for venue, note_id, payload in connection.execute(
        select(_events), execution_options={"yield_per": 500}
    ):
        event = json.loads(bytes(payload))
        event["note"]["content"] = dict.fromkeys(event["note"]["content"])
        notes[venue, note_id].append(event)
    return ((key, sorted(events, key=lambda e: e["at"] or 0)) for key, events in notes.items())


def _is_a_side_note(events: list[dict[str, Any]]) -> bool:
    """Tell whether a note is about a review, such as a report on it.

    Its edits were kept in case they revised a review.
    """
    if any(event["may_create"] or not event["is_edit"] for event in events):
        return False
    notes = (event["note"] for event in events)
    return any(note.get("replyto") or "key" in note["content"] for note in notes)


def _forum_of_unreleased_decision(events: list[dict[str, Any]]) -> str | None:
    note: dict[str, Any] = {}
    for event in events:
        note |= {key: value for key, value in event["note"].items() if value}
    is_decision = any(name.endswith("Decision") for name in note.get("invitations", ()))
    is_open = any(map(_OPEN_TO_AREA_CHAIRS.search, note.get("readers", ["everyone"])))
    return note.get("forum") if is_decision and not is_open else None


def _restrict_decision(connection: Connection, venue: str, note_id: str) -> None:
    """Restrict a decision's readers until the note is read again, which finds the exact ones."""
    digests = select(_versions.c.digest).filter_by(venue=venue, record_id=note_id)
    query = select(_contents.c.digest, _contents.c.payload).filter_by(venue=venue)
    for digest, payload in connection.execute(query.where(_contents.c.digest.in_(digests))).all():
        decision = json.loads(bytes(payload)) | {"audience": "program_chairs"}
        stored = update(_contents).filter_by(venue=venue, digest=digest)
        connection.execute(stored.values(payload=json.dumps(decision).encode()))


def _hide_decision_in_reports(connection: Connection, venue: str, forum: str) -> None:
    """Area chairs get a copy without it, until the workers have made their own report."""
    for name in ("report", "entry"):
        query = select(_shelves.c.payload).filter_by(venue=venue, shelf=name, key=forum)
        if (payload := connection.scalar(query)) is None:
            continue
        value = json.loads(bytes(payload))
        value["flags"] = [flag for flag in value["flags"] if flag["reason"] != "decision_at_odds"]
        if name == "report":
            value["dossier"]["decision"] = None
        else:
            value |= {"decision": "", "accepted": None}
        for audience in ("senior_area_chairs", "area_chairs"):
            key = {"venue": venue, "shelf": f"{name} for {audience}", "key": forum}
            connection.execute(delete(_shelves).filter_by(**key))
            copy = {"payload": json.dumps(value).encode(), "revision": "0.1.0"}
            connection.execute(insert(_shelves).values(key | copy))
