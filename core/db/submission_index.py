"""Lists a venue's standing submissions, and finds those that are related to a chair.

This only narrows the search. `Viewer.rights_on` decides what a chair may see of what is found.
`venues.py` keeps the table in step with the submissions' versions.
"""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, delete, false, func, or_, select

from ..identifiers import terms_of
from ..permissions import Viewer
from ..records import Submission
from .database import upsert
from .rows import save_rows
from .schema import submissions

_MOST_TERMS_IN_SQL = 10


def count(connection: Connection, venue: str) -> int:
    return connection.execute(select(func.count()).where(submissions.c.venue == venue)).scalar_one()


def search(connection: Connection, venue: str, viewer: Viewer) -> dict[str, bool]:
    """Tell for each standing submission, by id, whether it may be related to this chair."""
    ids = connection.scalars(select(submissions.c.submission_id).filter_by(venue=venue)).all()
    return dict.fromkeys(ids, False) | dict.fromkeys(related(connection, venue, viewer), True)


def related(connection: Connection, venue: str, viewer: Viewer) -> list[str]:
    """Return the ids of the standing submissions that may be related to this chair."""
    conflicts, names = submissions.c.conflicts, submissions.c.names
    people = viewer.conflict_pseudonyms
    is_named = or_(false(), *(conflicts.contains(id, autoescape=True) for id in people))
    query = select(submissions.c.submission_id, names, is_named).filter_by(venue=venue)
    terms = set(_joined(viewer.search_terms).split())
    # A roster can list more submissions than a statement can hold. The exact match is made below.
    if len(terms) <= _MOST_TERMS_IN_SQL:
        query = query.where(or_(is_named, *(names.contains(t, autoescape=True) for t in terms)))
    return [
        id
        for id, own, has_conflict in connection.execute(query).all()
        if has_conflict or not terms.isdisjoint(own.split())
    ]


def all_terms(connection: Connection, venue: str) -> dict[str, tuple[list[str], list[str]]]:
    """Return by id each submission's names and chairs, and those who have a conflict with it."""
    query = select(submissions.c.submission_id, submissions.c.names, submissions.c.conflicts)
    rows = connection.execute(query.filter_by(venue=venue))
    return {id: (names.split(), conflicts.split()) for id, names, conflicts in rows}


def in_conflict_with(connection: Connection, venue: str, people: set[str]) -> set[str]:
    """Find the submissions that any of these pseudonyms wrote or has a conflict with."""
    query = select(submissions.c.submission_id, submissions.c.conflicts).filter_by(venue=venue)
    return {id for id, listed in connection.execute(query) if not people.isdisjoint(listed.split())}


def lock(connection: Connection, venue: str, ids: Sequence[str]) -> None:
    """Wait for others who are changing these submissions, so that their versions are seen too."""
    rows = [{"venue": venue, "submission_id": id, "names": "", "conflicts": ""} for id in ids]
    statement = upsert(connection, submissions).on_conflict_do_update(
        index_elements=list(submissions.primary_key), set_={"names": ""}
    )
    connection.execute(statement, rows)


def replace(
    connection: Connection, venue: str, ids: Sequence[str], standing: Collection[Submission]
) -> None:
    """Replace the rows of `ids` by rows for those of them that still stand."""
    old = delete(submissions).filter_by(venue=venue).where(submissions.c.submission_id.in_(ids))
    connection.execute(old)
    rows = [
        {
            "venue": venue,
            "submission_id": one.id,
            "names": _joined(terms_of(one)),
            "conflicts": _joined((*one.authors, *one.conflicts)),
        }
        for one in standing
    ]
    save_rows(connection, submissions, rows)


def _joined(terms: Iterable[str]) -> str:
    return " ".join(sorted(terms))
