"""Stores the phrases that a venue's organisers hid in its PDFs."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, delete, select

from ..audit import EVERY_SUBMISSION, Phrases
from .database import batches
from .jobs import JobKind, mark
from .rows import lock, save_rows
from .schema import planted_phrases
from .venues import stored_submission_ids


def load_phrases(connection: Connection, venue: str, ids: Collection[str]) -> Phrases:
    """Load the phrases of these submissions, and those that were hidden in all."""
    phrases = defaultdict(set)
    for some in batches([EVERY_SUBMISSION, *ids]):
        query = select(planted_phrases).filter_by(venue=venue)
        for row in connection.execute(query.where(planted_phrases.c.submission_id.in_(some))):
            phrases[row.submission_id].add(row.phrase)
    return dict(phrases)


def replace_phrases(
    connection: Connection, venue: str, ids: Collection[str], phrases: Phrases
) -> None:
    """Replace what `load_phrases` gives for these submissions, and make their reports due."""
    lock(connection, planted_phrases, venue)
    stored = load_phrases(connection, venue, ids)
    changed = {id for id in {*stored, *phrases} if {*stored.get(id, ())} != {*phrases.get(id, ())}}
    for some in batches(sorted(changed)):
        outdated = delete(planted_phrases).filter_by(venue=venue)
        connection.execute(outdated.where(planted_phrases.c.submission_id.in_(some)))
    rows = (
        {"venue": venue, "submission_id": id, "phrase": phrase}
        for id in changed
        for phrase in phrases.get(id, ())
    )
    save_rows(connection, planted_phrases, rows)
    due = stored_submission_ids(connection, venue) if EVERY_SUBMISSION in changed else changed
    mark(connection, venue, JobKind.REPORT, due, in_background=True)
