"""Keeps a live venue's audit index up to date, and compares due submissions through it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...core.audit import Similarity
from ...core.codec import digest
from ...core.codec_revision import code_revision
from ...core.db import jobs
from ...core.db.cache_audit_index import StoredIndex
from ...core.db.database import Store, batches
from ...core.db.jobs import JobKind
from ...core.db.key_value import DerivedTable
from ...core.db.venues_venues import is_stored
from ...core.venue import Paper
from ...model.audit.similarity_comparison import affected_by, compare, keys_of
from ..pipeline import audit_lexicon

# SQLite has one writer, and the receiver must not wait long for its turn.
_SUBMISSIONS_A_TRANSACTION = 5


@dataclass(frozen=True, slots=True)
class _Indexed:
    """A digest of all that other submissions' findings can take from this one."""

    content: str


_INDEXED = DerivedTable("indexed", _Indexed)


def update_index(store: Store, venue: str, ids: Collection[str], papers: Sequence[Paper]) -> None:
    """`ids` without a paper have gone. Whoever resembles a changed one becomes due."""
    by_id = {paper.id: paper for paper in papers}
    cache_keys = {id: _indexed_content(paper) for id, paper in by_id.items()}
    with store.reading() as connection:
        indexed = _INDEXED.some(connection, venue, ids)
    changed = sorted(id for id in ids if cache_keys.get(id) != indexed.get(id) or id not in by_id)
    for batch in batches(changed, _SUBMISSIONS_A_TRANSACTION):
        keys = {id: keys_of(by_id[id], audit_lexicon()) for id in batch if id in by_id}
        with store.writing() as connection:
            (index := StoredIndex(connection, venue)).lock()
            if not is_stored(connection, venue):
                return  # It has been purged in the meantime.
            affected: set[str] = set()
            for id in batch:
                after = keys.get(id, set())
                affected |= affected_by(index.replace(id, after), after, index)
            _INDEXED.remove(connection, venue, batch)
            _INDEXED.put_many(connection, venue, {id: cache_keys[id] for id in keys})
            jobs.mark(connection, venue, JobKind.REPORT, affected.difference(ids))


def compare_stored(store: Store, venue: str, papers: Sequence[Paper]) -> dict[str, Similarity]:
    with store.reading() as connection:
        return compare(papers, StoredIndex(connection, venue), audit_lexicon())


def _indexed_content(paper: Paper) -> _Indexed:
    submission = paper.submission
    reviews = [
        (t.id, t.review.signature, t.review.audience, t.review.sections) for t in paper.threads
    ]
    # A forum note that names this submission has to follow its conflicts.
    facts = (
        submission.title,
        submission.abstract,
        submission.number,
        submission.status,
        submission.authors,
        submission.conflicts,
    )
    return _Indexed(digest(repr((code_revision(), facts, reviews, paper.summing_up))))
