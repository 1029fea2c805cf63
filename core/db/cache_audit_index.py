"""The audit's index in the store, through which a new review meets the few that resemble it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select

from ..venue import Paper
from .database import batches
from .schema import audit_keys, venues
from .venues_venues import load_stored_venue

_ROWS_AT_ONCE = 2000


@dataclass(frozen=True, slots=True)
class StoredIndex:
    connection: Connection
    venue: str

    def holders(self, keys: Collection[int], at_most: int) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {}
        for batch in batches(sorted(keys)):
            while batch:
                batch = self._add_holders(found, batch, at_most)
        return found

    def keys(self, ids: Collection[str]) -> dict[str, set[int]]:
        query = select(audit_keys.c.submission_id, audit_keys.c.key).filter_by(venue=self.venue)
        found: dict[str, set[int]] = defaultdict(set)
        for batch in batches(list(ids)):
            for id, key in self.connection.execute(
                query.where(audit_keys.c.submission_id.in_(batch))
            ):
                found[id].add(key)
        return dict(found)

    def papers(self, ids: Collection[str]) -> dict[str, Paper]:
        venue = load_stored_venue(self.connection, self.venue, ids) if ids else None
        return {paper.id: paper for paper in venue.papers} if venue else {}

    def lock(self) -> None:
        """Two workers that indexed duplicates at the same moment would each miss the other's."""
        own_row = select(venues.c.venue).filter_by(venue=self.venue)
        self.connection.execute(own_row.with_for_update())

    def replace(self, submission_id: str, keys: set[int]) -> set[int]:
        """Returns the keys that the submission had before."""
        before = self.keys([submission_id]).get(submission_id, set())
        own = {"venue": self.venue, "submission_id": submission_id}
        for batch in batches(sorted(before - keys)):
            stale = delete(audit_keys).filter_by(**own).where(audit_keys.c.key.in_(batch))
            self.connection.execute(stale)
        if rows := [own | {"key": key} for key in sorted(keys - before)]:
            self.connection.execute(insert(audit_keys), rows)
        return before

    def _add_holders(
        self, found: dict[int, list[str]], keys: Sequence[int], at_most: int
    ) -> Sequence[int]:
        """Returns the keys still to ask for. A key that the whole venue holds is not read whole."""
        limit = max(_ROWS_AT_ONCE, at_most)
        query = select(audit_keys.c.key, audit_keys.c.submission_id).filter_by(venue=self.venue)
        query = query.where(audit_keys.c.key.in_(keys)).order_by(*audit_keys.primary_key)
        rows = self.connection.execute(query.limit(limit)).all()
        page: dict[int, list[str]] = defaultdict(list)
        for key, id in rows:
            page[key].append(id)
        found |= {key: ids[:at_most] for key, ids in page.items()}
        if len(rows) < limit:
            return ()
        last = rows[-1].key
        return [key for key in keys if key > last or (key == last and len(page[key]) < at_most)]
