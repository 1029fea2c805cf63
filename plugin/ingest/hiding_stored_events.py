"""Takes out of OpenReview's stored notes and edits what a venue has since chosen to hide."""

import json
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, delete, select

from ...core.codec import digest
from ...core.config import VenueConfig
from ...core.db.database import batches, upsert
from ...core.db.jobs import JobKind, mark
from ...core.db.schema import note_events
from ..importers.files.cells import column_key
from ..openreview import event_log
from ..openreview.notes.events import Event
from ..openreview.notes.events_scrubbing import DELETE
from ..openreview.notes.readers_live import is_confidential
from ..openreview.people import PANELS


def scrub_events(
    connection: Connection, venue: str, config: VenueConfig, forums: Collection[str] | None = None
) -> set[str]:
    """Rewrite the events of these forums, or all, as if they had arrived under these settings.

    Returns the ids of the notes that changed.
    """
    events = select(note_events).filter_by(venue=venue)
    notes = events.with_only_columns(note_events.c.note_id).distinct()
    if forums is not None:
        notes = notes.where(note_events.c.forum.in_(forums))
    changed: set[str] = set()
    for ids in batches(connection.scalars(notes).all()):
        for row in connection.execute(events.where(note_events.c.note_id.in_(ids))).all():
            event = Event(**json.loads(row.payload))
            if (note := _scrubbed(event.note, config)) != event.note:
                payload = replace(event, note=note).encode()
                old = {"venue": venue, "note_id": row.note_id, "digest": row.digest}
                connection.execute(delete(note_events).filter_by(**old))
                new = {**row._asdict(), "digest": digest(payload), "payload": payload}
                connection.execute(upsert(connection, note_events).on_conflict_do_nothing(), new)
                changed.add(row.note_id)
    for ids in batches(sorted(changed)):
        mark(connection, venue, JobKind.READ, event_log.forums_of(connection, venue, ids))
    return changed


def forget_polled_names(connection: Connection, venue: str) -> bool:
    """Delete the reviewers' names that came from OpenReview's groups. Returns whether any had."""
    unnamed = {
        number: replace(panel, seats=panel.seats and tuple(seat.unnamed() for seat in panel.seats))
        for number, panel in PANELS.all(connection, venue).items()
    }
    return bool(PANELS.replace_all(connection, venue, unnamed))


def _scrubbed(note: dict[str, Any], config: VenueConfig) -> dict[str, Any]:
    # A note doesn't tell its track, so what is confidential in one is dropped from all.
    names = [name for form in (config.form, *config.tracks.values()) for name in form.confidential]
    form = config.form.model_copy(update={"confidential": names})
    banned = set(map(column_key, names)) - set(map(column_key, form.ethics or ()))
    content = note["content"]
    answers = () if note.get("forum") == note["id"] else content
    named = (key for key in answers if column_key(key) in banned)
    hidden = {key: DELETE for key in named if is_confidential(key, content[key], form)}
    note = note | {"content": content | hidden}
    if "assignments" in note and not config.show_names:
        note["assignments"] = [
            {key: value for key, value in seat.items() if key not in ("name", "email")}
            for seat in note["assignments"]
        ]
    return note
