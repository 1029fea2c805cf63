"""Every version of every record. Saving one twice, or out of order, changes nothing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Executable, exists, func, or_, select

from ..codec import decode, digest, encode
from ..records import (
    UNDATED,
    AnyRecord,
    Comment,
    Decision,
    MetaReview,
    Review,
    Submission,
    Withdrawal,
)
from .database import batches, upsert
from .due import mark_due
from .tables import contents, versions

# These names are part of the stored format.
_NAMES: dict[type[AnyRecord], str] = {
    Submission: "submission",
    Review: "review",
    Comment: "comment",
    MetaReview: "meta_review",
    Decision: "decision",
    Withdrawal: "withdrawal",
}
_SNAPSHOT = "review_before_rebuttal"
_KINDS = {name: kind for kind, name in _NAMES.items()} | {_SNAPSHOT: Review}


def save_records(connection: Connection, venue: str, records: Sequence[AnyRecord]) -> set[str]:
    """Stores what is new, and marks its submissions as due. Returns their ids."""
    changed: set[str] = set()
    for batch in batches(records):
        changed |= _save_batch(connection, venue, batch)
    mark_due(connection, venue, changed)
    return changed


def load_records(
    connection: Connection, venue: str, submission_ids: Iterable[str] | None = None
) -> Iterator[AnyRecord]:
    """All versions, of the whole venue or of some submissions, in no particular order."""
    query = (
        select(versions.c.kind, versions.c.at, versions.c.seen, contents.c.payload)
        .join(contents, (contents.c.venue == venue) & (contents.c.digest == versions.c.digest))
        .where(versions.c.venue == venue)
    )
    if submission_ids is None:
        return _decoded(connection, [query])
    chosen = batches(list(submission_ids))
    return _decoded(connection, [query.where(versions.c.submission_id.in_(ids)) for ids in chosen])


def count_records(connection: Connection, kind: type[AnyRecord], venue: str | None = None) -> int:
    """How many of a kind stand now: not deleted, and each once however often it was edited."""
    later = versions.alias()
    is_superseded = exists().where(
        later.c.venue == versions.c.venue,
        later.c.kind == versions.c.kind,
        later.c.record_id == versions.c.record_id,
        later.c.at > versions.c.at,
    )
    standing = select(versions.c.venue, versions.c.record_id).where(
        versions.c.kind == _NAMES[kind], ~versions.c.deleted, ~is_superseded
    )
    if venue is not None:
        standing = standing.where(versions.c.venue == venue)
    count = select(func.count()).select_from(standing.distinct().subquery())
    return connection.execute(count).scalar_one()


def _decoded(connection: Connection, queries: Iterable[Executable]) -> Iterator[AnyRecord]:
    for query in queries:
        for kind, at, seen, payload in connection.execute(query):
            record: AnyRecord = decode(_KINDS[kind], payload)
            yield replace(record, at=at, seen=seen)


def _save_batch(connection: Connection, venue: str, records: Sequence[AnyRecord]) -> set[str]:
    payloads: dict[str, bytes] = {}
    rows: dict[tuple[str, str, datetime, str], dict[str, Any]] = {}
    # Of repeats within the batch, the one seen first is written last, and so stays.
    for record in sorted(records, key=lambda r: (r.seen is None, r.seen or UNDATED), reverse=True):
        payload = encode(replace(record, at=UNDATED, seen=None))
        payloads[name := digest(payload)] = payload
        is_snapshot = isinstance(record, Review) and record.before_rebuttal
        kind = _SNAPSHOT if is_snapshot else _NAMES[type(record)]
        rows[kind, record.id, record.at, name] = {
            "venue": venue,
            "kind": kind,
            "record_id": record.id,
            "at": record.at,
            "digest": name,
            "submission_id": record.submission_id,
            "seen": record.seen,
            "deleted": record.deleted,
        }
    # Rows go in key order, so that two writers can't each hold a row that the other needs.
    connection.execute(
        upsert(connection, contents).on_conflict_do_nothing(),
        [{"venue": venue, "digest": name, "payload": payloads[name]} for name in sorted(payloads)],
    )
    insert = upsert(connection, versions)
    seen = insert.excluded.seen
    statement = insert.on_conflict_do_update(
        index_elements=list(versions.primary_key),
        set_={"seen": seen},
        where=seen.is_not(None) & or_(versions.c.seen.is_(None), seen < versions.c.seen),
    ).returning(versions.c.submission_id)
    return set(connection.execute(statement, [rows[key] for key in sorted(rows)]).scalars())
