"""Saves and loads venues with every version of their records.

Saving a version twice, or out of order, changes nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    bindparam,
    delete,
    exists,
    func,
    or_,
    select,
)

from ..assembly import assemble, merge_states, scales_of
from ..codec import decode, digest, encode
from ..config import VenueConfig
from ..errors import ChairsideError
from ..records import (
    UNDATED,
    Absence,
    AnyRecord,
    Assignment,
    Comment,
    Complaint,
    Decision,
    EthicsFlag,
    Grade,
    MetaReview,
    Review,
    Signal,
    Submission,
    VenueFacts,
    Withdrawal,
)
from ..venue import Venue
from . import search_index, submission_index
from .database import Store, batches, upsert
from .jobs import JobKind, mark
from .key_value import KeyValueTable
from .schema import contents, metadata, predictions, venues, versions

# These names are part of the stored format.
_NAMES: dict[type[AnyRecord], str] = {
    Submission: "submission",
    Review: "review",
    Comment: "comment",
    MetaReview: "meta_review",
    Decision: "decision",
    Withdrawal: "withdrawal",
    Assignment: "assignment",
    Absence: "absence",
    Grade: "grade",
    Complaint: "complaint",
    EthicsFlag: "ethics_flag",
    Signal: "signal",
}
_SNAPSHOT = "review_before_rebuttal"
_KINDS = {name: kind for kind, name in _NAMES.items()} | {_SNAPSHOT: Review}
_SUBMISSIONS_AT_ONCE = 200

LAST_WORD = "(last word)"
"""Stands for the heading of a review's `last_word`, which is stored without one."""
WITHHELD = KeyValueTable("withheld_answers", frozenset[str])
"""By submission id, the headings of stored answers that may be confidential. They are not loaded.

Only submissions that were imported without their questions' numbers have an entry.
"""


def save_records(connection: Connection, venue: str, records: Sequence[AnyRecord]) -> set[str]:
    """Store the versions that are new, mark their submissions as due, and return those ids."""
    changed: set[str] = set()
    for batch in batches(records):
        changed |= _save_batch(connection, venue, batch)
    mark(connection, venue, JobKind.REPORT, changed)
    return changed


def replace_records(
    connection: Connection,
    venue: str,
    records: Sequence[AnyRecord],
    superseded: Mapping[str, Collection[datetime]],
) -> None:
    """Save records that were derived anew, and drop the versions that no longer hold.

    `superseded` has, for each submission, every time at which this source may have put a version.
    Versions from other sources, such as an imported snapshot, stay.
    """
    query = select(versions).filter_by(venue=venue).where(versions.c.submission_id.in_(superseded))
    old = {(row.record_id, row.at, row.digest): row for row in connection.execute(query)}
    new = {(record.id, record.at, digest(_content(record))): record for record in records}
    stale = [key for key in old.keys() - new.keys() if key[1] in superseded[old[key].submission_id]]
    _delete_versions(connection, venue, [old[key] for key in stale])
    news = [record for key, record in new.items() if key not in old or old[key].seen != record.seen]
    changed = {old[key].submission_id for key in stale}
    for batch in batches(news):
        changed |= _save_batch(connection, venue, batch)
    mark(connection, venue, JobKind.REPORT, changed)


def remove_versions(connection: Connection, venue: str, records: Iterable[AnyRecord]) -> None:
    """Delete all versions that have a record's id and time, and their content with them."""
    rows = [row for record in records for row in connection.execute(_versions_at(venue, record))]
    _delete_versions(connection, venue, rows)


def remove_deletion(connection: Connection, venue: str, deletion: AnyRecord) -> None:
    """Take back a version that marks a record as deleted, so that the record counts again."""
    query = _versions_at(venue, deletion).filter_by(deleted=True)
    _delete_versions(connection, venue, connection.execute(query).all())
    mark(connection, venue, JobKind.REPORT, [deletion.submission_id])


def rewrite_records(
    connection: Connection, venue: str, change: Callable[[AnyRecord], AnyRecord]
) -> set[str]:
    """Pass every stored version through `change`, and keep only what it returns.

    Returns the ids of the submissions that changed. Withheld answers are passed too.
    """
    changed: set[str] = set()
    query = select(versions, contents.c.payload).join(contents, _has_content(venue))
    for ids in batches(stored_submission_ids(connection, venue)):
        chosen = query.where(versions.c.venue == venue, versions.c.submission_id.in_(ids))
        outdated, rewritten = [], []
        for row in connection.execute(chosen).all():
            if (new := change(old := _decoded(row))) != old:
                outdated.append(row)
                rewritten.append(new)
        _delete_versions(connection, venue, outdated)
        save_records(connection, venue, rewritten)
        changed |= {record.submission_id for record in rewritten}
    return changed


def index_submissions(connection: Connection, venue: str, ids: Collection[str]) -> None:
    """Bring these rows of the table `submissions` in line with the stored versions.

    Every transaction that changes a submission's versions does this, so a new conflict holds at
    once.
    """
    for batch in batches(sorted(ids)):
        submission_index.lock(connection, venue, batch)
        standing = load_submissions(connection, venue, batch)
        submission_index.replace(connection, venue, batch, standing.values())


def load_reviews_in_full(
    connection: Connection, venue: str, submission_ids: Iterable[str]
) -> Iterator[Review]:
    """Return all versions of these submissions' reviews, with the answers that are withheld."""
    is_review = versions.c.kind.in_((_NAMES[Review], _SNAPSHOT))
    records = _load(connection, venue, submission_ids, is_review)
    return (record for record in records if isinstance(record, Review))


def without_answers(record: AnyRecord, headings: Collection[str]) -> AnyRecord:
    """Return a review without the answers under these headings, which are in lower case."""
    if not headings or not isinstance(record, Review):
        return record
    return replace(
        record,
        sections=tuple(one for one in record.sections if one.name.lower() not in headings),
        other_answers=tuple(a for a in record.other_answers if a.name.lower() not in headings),
        aspects={name: value for name, value in record.aspects.items() if name not in headings},
        aspect_words={k: words for k, words in record.aspect_words.items() if k not in headings},
        last_word="" if LAST_WORD in headings else record.last_word,
    )


def load_records(
    connection: Connection, venue: str, submission_ids: Iterable[str] | None = None
) -> Iterator[AnyRecord]:
    """Load all versions, of the whole venue or of some submissions, in no particular order."""
    ids = None if submission_ids is None else list(submission_ids)
    withheld = (
        WITHHELD.all(connection, venue) if ids is None else WITHHELD.some(connection, venue, ids)
    )
    records = _load(connection, venue, ids)
    return (without_answers(one, withheld.get(one.submission_id, ())) for one in records)


def load_submissions(
    connection: Connection,
    venue: str,
    submission_ids: Iterable[str] | None = None,
    *,
    with_deleted: bool = False,
) -> dict[str, Submission]:
    """Load submissions as they stand now, by id.

    Access goes by these and never by a report, which can lag behind a new conflict.
    """
    # Daily exports repeat a submission, and only the last of its equal states is needed.
    is_submission = (versions.c.kind == _NAMES[Submission]) & _is_latest("digest")
    states: dict[str, list[Submission]] = defaultdict(list)
    for record in _load(connection, venue, submission_ids, is_submission):
        if isinstance(record, Submission):
            states[record.id].append(record)
    standing = map(merge_states, states.values())
    return {one.id: one for one in standing if with_deleted or not one.deleted}


def load_decisions(
    connection: Connection, venue: str, submission_ids: Iterable[str]
) -> list[Decision]:
    """Return all versions of these submissions' decisions, oldest first."""
    records = _load(connection, venue, submission_ids, versions.c.kind == _NAMES[Decision])
    return sorted((r for r in records if isinstance(r, Decision)), key=lambda r: r.at)


def stored_submission_ids(connection: Connection, venue: str) -> list[str]:
    """Return the ids of all submissions, even those of which only replies have arrived."""
    query = select(versions.c.submission_id).filter_by(venue=venue).distinct()
    return list(connection.scalars(query))


def count_records(connection: Connection, kind: type[AnyRecord], venue: str | None = None) -> int:
    """Count the records of a kind that are not deleted, each once however often it was edited."""
    standing = select(versions.c.venue, versions.c.record_id).where(
        versions.c.kind == _NAMES[kind], ~versions.c.deleted, _is_latest()
    )
    if venue is not None:
        standing = standing.where(versions.c.venue == venue)
    count = select(func.count()).select_from(standing.distinct().subquery())
    return connection.execute(count).scalar_one()


def count_submissions(connection: Connection, venue: str) -> int:
    """Count the submissions that stand, and those that are so far known only from a review."""
    ids = select(versions.c.submission_id).filter_by(venue=venue)
    awaited = ids.filter_by(kind=_NAMES[Review]).except_(ids.filter_by(kind=_NAMES[Submission]))
    count = select(func.count()).select_from(awaited.subquery())
    return count_records(connection, Submission, venue) + connection.execute(count).scalar_one()


def count_ever_stored(
    connection: Connection, venue: str, also: Iterable[str] = ()
) -> dict[str, int]:
    """Count the records of each kind that a venue's fit depends on, deleted ones included.

    This is far cheaper than `count_records`.
    """
    kinds = (_NAMES[Submission], _NAMES[Review], _NAMES[Decision], _SNAPSHOT, *also)
    query = select(versions.c.kind, func.count(versions.c.record_id.distinct()))
    query = query.where(versions.c.venue == venue, versions.c.kind.in_(kinds))
    return dict.fromkeys(kinds, 0) | dict(connection.execute(query.group_by(versions.c.kind)).all())


def count_versions(connection: Connection, venue: str) -> int:
    return connection.execute(select(func.count()).where(versions.c.venue == venue)).scalar_one()


def _has_content(venue: str) -> ColumnElement[bool]:
    return (contents.c.venue == venue) & (contents.c.digest == versions.c.digest)


def _versions_at(venue: str, record: AnyRecord) -> Select[Any]:
    key = {"kind": kind_name(record), "record_id": record.id, "at": record.at}
    return select(versions).filter_by(venue=venue, **key)


def _delete_versions(connection: Connection, venue: str, rows: Sequence[Row[Any]]) -> None:
    """Delete these rows of `versions`, and the contents to which no other version points."""
    if not rows:
        return
    keys = [{column.name: row._mapping[column] for column in versions.primary_key} for row in rows]
    matches = {column.name: column == bindparam(column.name) for column in versions.primary_key}
    connection.execute(delete(versions).where(*matches.values()), keys)
    del matches["at"]
    content = delete(contents).filter_by(venue=bindparam("venue"), digest=bindparam("digest"))
    connection.execute(content.where(~exists().where(*matches.values())), keys)
    submissions = {row.record_id for row in rows if row.kind == _NAMES[Submission]}
    index_submissions(connection, venue, submissions)


def _is_latest(*alike: str) -> ColumnElement[bool]:
    """Match the latest version of each record, or of those that also share the columns `alike`."""
    # Not NOT EXISTS, which PostgreSQL plans in quadratic time until it has analysed a new venue.
    own = versions.alias()
    same = (own.c[name] == versions.c[name] for name in ("venue", "kind", "record_id", *alike))
    latest = select(func.max(own.c.at)).where(*same)
    return versions.c.at == latest.scalar_subquery()


def _load(
    connection: Connection,
    venue: str,
    submission_ids: Iterable[str] | None,
    *conditions: ColumnElement[bool],
) -> Iterator[AnyRecord]:
    query = (
        select(versions.c.kind, versions.c.at, versions.c.seen, contents.c.payload)
        .join(contents, _has_content(venue))
        .where(versions.c.venue == venue, *conditions)
    )
    queries = [query]
    if submission_ids is not None:
        chosen = batches(list(submission_ids))
        queries = [query.where(versions.c.submission_id.in_(ids)) for ids in chosen]
    return (_decoded(row) for one in queries for row in connection.execute(one))


def kind_name(record: AnyRecord) -> str:
    """Return the name under which this kind of record is stored."""
    is_snapshot = isinstance(record, Review) and record.before_rebuttal
    return _SNAPSHOT if is_snapshot else _NAMES[type(record)]


def _content(record: AnyRecord) -> bytes:
    return encode(replace(record, at=UNDATED, seen=None))


def _decoded(row: Row[*tuple[Any, ...]]) -> AnyRecord:
    # A venue has a few hundred thousand versions, and msgspec reads them faster than `decode`.
    record: AnyRecord = msgspec.json.decode(row.payload, type=_KINDS[row.kind])
    # Nobody else has this record yet, and `replace` would take as long as the decoding did.
    object.__setattr__(record, "at", row.at)
    object.__setattr__(record, "seen", row.seen)
    return record


def _save_batch(connection: Connection, venue: str, records: Sequence[AnyRecord]) -> set[str]:
    payloads: dict[str, bytes] = {}
    rows: dict[tuple[str, str, datetime, str], dict[str, Any]] = {}
    # Of repeats within the batch, the one seen first is written last, and so stays.
    for record in sorted(records, key=lambda r: (r.seen is None, r.seen or UNDATED), reverse=True):
        payload = _content(record)
        payloads[name := digest(payload)] = payload
        kind = kind_name(record)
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
    changed = set(connection.execute(statement, [rows[key] for key in sorted(rows)]).scalars())
    submissions = {record.id for record in records if isinstance(record, Submission)}
    index_submissions(connection, venue, submissions & changed)
    return changed


_CONFIG = select(venues.c.config).filter_by(venue=bindparam("venue"))


def save_venue(
    connection: Connection,
    venue: str,
    facts: VenueFacts | None = None,
    config: VenueConfig | None = None,
) -> None:
    """Store a venue's facts or settings, and create it if it is new. What is not given stays."""
    given = {"facts": encode(facts)} if facts else {}
    if config:
        # A setting that was never given must stay so, or it would overrule what a format implies.
        given["config"] = config.model_dump_json(exclude_unset=True).encode()
    defaults = {"facts": encode(VenueFacts(name=venue)), "config": b"{}"}
    insert = upsert(connection, venues).values(venue=venue, **defaults | given)
    if given:
        connection.execute(insert.on_conflict_do_update(index_elements=["venue"], set_=given))
    else:
        connection.execute(insert.on_conflict_do_nothing())


def purge_venue(connection: Connection, venue: str) -> None:
    search_index.erase(connection, venue)
    for table in reversed(metadata.sorted_tables):
        if "venue" in table.c:
            connection.execute(delete(table).filter_by(venue=venue))


def forget_predictions(connection: Connection, venue: str) -> None:
    """Delete what the models and the audit have made of the venue's texts."""
    connection.execute(delete(predictions).filter_by(venue=venue))


def venue_names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(venues.c.venue).order_by(venues.c.venue)))


def load_setup(connection: Connection, venue: str) -> tuple[VenueFacts, VenueConfig]:
    row = connection.execute(select(venues).where(venues.c.venue == venue)).one_or_none()
    if row is None:
        raise ChairsideError(f"There is no venue {venue!r}. `chairside status` lists the venues.")
    return decode(VenueFacts, row.facts), decode(VenueConfig, row.config)


def is_stored(connection: Connection, venue: str) -> bool:
    return connection.scalar(_CONFIG, {"venue": venue}) is not None


def stored_config(connection: Connection, venue: str) -> VenueConfig:
    """Return a venue's settings, or the defaults if it is not stored yet."""
    payload = connection.scalar(_CONFIG, {"venue": venue})
    return decode(VenueConfig, payload) if payload else VenueConfig()


def lock_config(connection: Connection, venue: str) -> VenueConfig:
    """Return a venue's settings, which nobody else can change until this transaction ends."""
    return decode(
        VenueConfig,
        connection.execute(_CONFIG.with_for_update(key_share=True), {"venue": venue}).scalar_one(),
    )


def load_stored_venue(
    connection: Connection, venue: str, submission_ids: Iterable[str] | None = None
) -> Venue:
    return assemble(load_records(connection, venue, submission_ids), *load_setup(connection, venue))


def load_in_batches(
    store: Store, venue: str, ids: Collection[str] | None = None
) -> Iterator[Venue]:
    """Load a venue, or some of its submissions, a few at a time. `join` puts the batches together.

    A large venue's texts take over a gigabyte. There is always a batch, though it may be empty.
    """
    with store.reading() as connection:
        facts, config = load_setup(connection, venue)
        wanted = sorted(stored_submission_ids(connection, venue) if ids is None else ids)
        scale, confidence_scale = scales_of(facts, load_reviews_in_full(connection, venue, wanted))
    facts = replace(facts, scale=scale, confidence_scale=confidence_scale)
    for some in batches(wanted, _SUBMISSIONS_AT_ONCE) if wanted else [()]:
        with store.reading() as connection:
            batch = assemble(load_records(connection, venue, some), facts, config)
        yield batch
