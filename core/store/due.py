"""Which submissions have changed since their report was made."""

from collections.abc import Iterable

from sqlalchemy import Connection, update

from .database import upsert
from .tables import submissions

is_due = submissions.c.revision > submissions.c.reported_revision


def mark_due(connection: Connection, venue: str, submission_ids: Iterable[str]) -> None:
    rows = [
        {"venue": venue, "submission_id": submission_id, "revision": 1, "reported_revision": 0}
        for submission_id in sorted(submission_ids)
    ]
    if rows:
        statement = upsert(connection, submissions).on_conflict_do_update(
            index_elements=list(submissions.primary_key),
            set_={"revision": submissions.c.revision + 1},
        )
        connection.execute(statement, rows)


def mark_reported(connection: Connection, venue: str, submission_id: str, revision: int) -> bool:
    """False if this revision or a later one was reported already."""
    statement = update(submissions).where(
        submissions.c.venue == venue,
        submissions.c.submission_id == submission_id,
        submissions.c.reported_revision < revision,
    )
    return connection.execute(statement.values(reported_revision=revision)).rowcount == 1
