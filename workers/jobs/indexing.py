"""Keeps a live venue's audit index up to date, in the store and in each worker's memory."""

from collections.abc import Collection, Mapping

import numpy as np
from sqlalchemy import Connection

from ...core.db import jobs
from ...core.db.database import Store, batches
from ...core.db.jobs import Claim, JobKind
from ...core.db.key_value import DerivedTable
from ...core.db.venues import load_stored_venue
from ...core.venue import Paper
from ...model.audit.similarity import affected_by
from ...model.audit.text_index import TextIndex
from ...plugin.service.venue_state import lock_venue
from ..pipeline import IndexKeys

_KEYS = DerivedTable("index keys", IndexKeys)
# The digest of every submission's keys, in one value. One read shows a worker what has changed.
_DIGESTS = DerivedTable("index digests", dict[str, str])

_NO_KEYS = np.empty(0, np.int64)
_SUBMISSIONS_A_TRANSACTION = 1000


class LiveIndex:
    """One worker's copy of a venue's index. It follows the keys that any worker stores."""

    def __init__(self, store: Store, venue: str) -> None:
        self._store, self._venue = store, venue
        self._index = TextIndex(self._load_papers)
        self._digests: dict[str, str] = {}

    def replace_all(self, claim: Claim, keys: Mapping[str, IndexKeys]) -> None:
        """Store the keys of the whole venue. The caller then makes every report due."""
        with self._store.reading() as connection:
            stored = _DIGESTS.get(connection, self._venue) or {}
        for ids in batches(_outdated(stored, keys, {*stored, *keys}), _SUBMISSIONS_A_TRANSACTION):
            with self._store.writing() as connection:
                if lock_venue(connection, claim):
                    self._save(connection, keys, ids)

    def update(self, claim: Claim, keys: Mapping[str, IndexKeys]) -> TextIndex:
        """Store the keys of the claimed submissions, and return the index as it then is.

        A submission without keys has gone. The reports that a change bears on become due.
        """
        with self._store.reading() as connection:
            index = self._refresh(connection)
        if not (changed := _outdated(self._digests, keys, claim.subjects)):
            return index
        with self._store.writing() as connection:
            # Two workers that indexed duplicates at the same moment would each miss the other's.
            if not lock_venue(connection, claim):
                return index
            before = self._refresh(connection)
            self._save(connection, keys, changed)
            after = self._refresh(connection)
            affected = affected_by(changed, before, after).difference(claim.subjects)
            jobs.mark(connection, self._venue, JobKind.REPORT, affected)
        return after

    def _save(
        self, connection: Connection, keys: Mapping[str, IndexKeys], ids: Collection[str]
    ) -> None:
        present = {id: keys[id] for id in ids if id in keys}
        gone = set(ids) - present.keys()
        stored = _DIGESTS.get(connection, self._venue) or {}
        digests = {id: digest for id, digest in stored.items() if id not in gone}
        _DIGESTS.put(connection, self._venue, digests | {id: keys[id].digest for id in present})
        _KEYS.put_many(connection, self._venue, present)
        _KEYS.remove(connection, self._venue, gone)

    def _refresh(self, connection: Connection) -> TextIndex:
        stored = _DIGESTS.get(connection, self._venue) or {}
        if stored != self._digests:
            changed = {id for id, _ in stored.items() ^ self._digests.items()}
            found = _KEYS.some(connection, self._venue, changed)
            values = {id: found[id].values if id in found else _NO_KEYS for id in changed}
            self._index = self._index.updated(values)
            unchanged = {id: digest for id, digest in stored.items() if id not in changed}
            self._digests = unchanged | {id: keys.digest for id, keys in found.items()}
        return self._index

    def _load_papers(self, ids: Collection[str]) -> dict[str, Paper]:
        if not ids:
            return {}
        with self._store.reading() as connection:
            papers = load_stored_venue(connection, self._venue, ids).papers
        return {paper.id: paper for paper in papers}


def _outdated(
    stored: Mapping[str, str], keys: Mapping[str, IndexKeys], ids: Collection[str]
) -> list[str]:
    return sorted(id for id in ids if stored.get(id) != (keys[id].digest if id in keys else None))
