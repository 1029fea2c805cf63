"""Chairs' marks on the flags that they have dealt with."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, delete, select

from ...core.db.rows import from_row, save_rows, to_row
from ...core.db.schema import handled_flags
from ...core.permissions import Viewer
from ...core.records import Audience
from ...core.report import Flag

FlagKey = tuple[str, str, str]
"""A submission's id, and a flag's reason and evidence. Chairs may see different evidence."""


@dataclass(frozen=True, slots=True)
class Handled:
    """A chair has dealt with a flag. This holds for all chairs, until its evidence changes."""

    by: str
    at: datetime
    seen_as: Viewer | None
    """Kept where the evidence lies in other submissions, of which each chair may see less."""
    audience: Audience
    """The place that this chair had on the submission."""

    def is_from_below(self, audience: Audience) -> bool:
        """Tell whether the mark was made by someone whom chairs of this audience oversee."""
        return not audience.includes(self.audience)


def flag_key(submission_id: str, flag: Flag) -> FlagKey:
    return submission_id, flag.reason, flag.evidence


def load_marks(
    connection: Connection, venue: str, submission_id: str | None = None
) -> dict[FlagKey, Handled]:
    """Return the marks on one submission, or by default on all the venue's."""
    query = select(handled_flags).filter_by(venue=venue)
    if submission_id is not None:
        query = query.filter_by(submission_id=submission_id)
    rows = connection.execute(query)
    return {(row.submission_id, row.reason, row.evidence): from_row(Handled, row) for row in rows}


def save_mark(connection: Connection, venue: str, key: FlagKey, mark: Handled) -> None:
    save_rows(connection, handled_flags, [to_row(handled_flags, mark, **_columns(venue, key))])


def remove_marks(connection: Connection, venue: str, keys: Iterable[FlagKey]) -> None:
    for key in sorted(keys):
        connection.execute(delete(handled_flags).filter_by(**_columns(venue, key)))


def _columns(venue: str, key: FlagKey) -> dict[str, str]:
    submission_id, reason, evidence = key
    return {"venue": venue, "submission_id": submission_id, "reason": reason, "evidence": evidence}
