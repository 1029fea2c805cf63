"""What could not be read in full, which `chairside status` lists."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from ...core.db.key_value import KeyValueTable
from ...core.report import Report


@dataclass(frozen=True, slots=True)
class Unread:
    """What could not be read in one submission's thread."""

    problems: tuple[str, ...]


UNREAD = KeyValueTable("unread", Unread)


def note_ratings_set_aside(
    connection: Connection, venue: str, ids: set[str], reports: Sequence[Report]
) -> None:
    problems = {
        report.paper.id: tuple(
            f"note {thread.id}: the rating {rating:g} is off the scale {report.paper.scale}, "
            "so the review counts as unrated"
            for thread in report.paper.threads
            if (rating := thread.review.rating_set_aside) is not None
        )
        for report in reports
    }
    # Where the form declares the scale, reading the note has already named them.
    named = UNREAD.some(connection, venue, problems)
    UNREAD.remove(connection, venue, (f"{id} ratings" for id in ids))
    news = {f"{id} ratings": Unread(own) for id, own in problems.items() if own and id not in named}
    UNREAD.put_many(connection, venue, news)
