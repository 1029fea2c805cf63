"""Stored results that save work: the models' predictions, and the audit's index."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from sqlalchemy import Connection, delete, insert, or_, select, update
from sqlalchemy.exc import DatabaseError

from ..codec import decode, digest, encode
from ..errors import InputError, StorageFault, fault_behind
from ..venue import Paper
from .database import Store, batches, reusable_upsert
from .jobs import take_turn
from .key_value import INSTALLATION, KeyValueTable
from .schema import audit_keys, predictions, venues
from .venues import load_stored_venue

Cached = TypeVar("Cached")
Text = TypeVar("Text")

_log = logging.getLogger(__name__)


_DAYS_KEPT = 60
# Noting every use would rewrite the whole cache on every run.
_DAYS_UNNOTED = 7
# In hexadecimal, since a path need not be valid text.
# A type is stored under its own name, except these, which released stores know by another.
_STORED_NAMES = {
    "TextPrediction": "TextReading",
    "ResponseScores": "ResponseReading",
    "PaperFeatures": "Perusal",
}
_LAST_FOLDER = KeyValueTable("last_folder", str)
_SAVE = reusable_upsert(
    predictions,
    lambda insert: insert.on_conflict_do_update(
        index_elements=list(predictions.primary_key),
        set_={"payload": insert.excluded.payload, "used": insert.excluded.used},
    ),
)


@dataclass
class PredictionCache:
    store: Store
    venue: str

    def read(
        self,
        texts: Mapping[str, Text],
        kind: type[Cached],
        model_version: str,
        compute: Callable[[Sequence[Text]], Sequence[Cached]],
    ) -> dict[str, Cached]:
        """A prediction under each key. `compute` gets only texts never read before, each once.

        A text need not be a string, as long as `str` gives all that its prediction depends on.
        """
        digests = {key: digest(str(text)) for key, text in texts.items()}
        by_digest = {name: texts[key] for key, name in digests.items()}
        cache_keys = dict.fromkeys(by_digest, "")
        found = self._get(
            cache_keys, kind, model_version, lambda new: compute([by_digest[n] for n in new])
        )
        return {key: found[name] for key, name in digests.items()}

    def latest(
        self,
        cache_keys: Mapping[str, str],
        kind: type[Cached],
        model_version: str,
        compute: Callable[[Sequence[str]], Sequence[Cached]],
    ) -> dict[str, Cached]:
        """Keeps one value for each key. `compute` gets the keys whose cache keys have changed."""
        keys = {digest(key): key for key in cache_keys}
        by_digest = {name: cache_keys[key] for name, key in keys.items()}
        found = self._get(
            by_digest, kind, model_version, lambda new: compute([keys[n] for n in new])
        )
        return {key: found[name] for name, key in keys.items()}

    def forget_other_models(self, versions: Collection[str]) -> None:
        """For the service, which has no way back to the models that it used before."""
        is_current = or_(
            *(predictions.c.model.endswith(f"/{v}", autoescape=True) for v in versions)
        )
        with self.store.writing() as connection:
            connection.execute(delete(predictions).filter_by(venue=self.venue).where(~is_current))

    def forget_unused(self) -> None:
        """Of every venue: old texts, old models, and venues that are over. It looks once a day."""
        tomorrow = datetime.now(UTC) + timedelta(days=1)
        with self.store.writing() as connection:
            if take_turn(connection, INSTALLATION, "forget readings", tomorrow):
                connection.execute(
                    delete(predictions).where(predictions.c.used < _today() - _DAYS_KEPT)
                )

    def _get(
        self,
        cache_keys: Mapping[str, str],
        kind: type[Cached],
        model_version: str,
        compute: Callable[[Sequence[str]], Sequence[Cached]],
    ) -> dict[str, Cached]:
        """A payload begins with its cache key."""
        model = f"{_STORED_NAMES.get(kind.__name__, kind.__name__)}/{model_version}"
        found: dict[str, Cached] = {}
        for name, payload in self._fetch(model, list(cache_keys)):
            if payload.startswith(cache_key := cache_keys[name].encode()):
                # A prediction that no longer decodes is made again, and replaced.
                with suppress(ValueError, TypeError):
                    found[name] = decode(kind, payload[len(cache_key) :])
        if missing := [name for name in cache_keys if name not in found]:
            computed = dict(zip(missing, compute(missing), strict=True))
            self._save(model, {n: cache_keys[n].encode() + encode(computed[n]) for n in missing})
            found |= computed
        return found

    def _fetch(self, model: str, digests: Sequence[str]) -> list[tuple[str, bytes]]:
        own = (predictions.c.venue == self.venue) & (predictions.c.model == model)
        query = select(predictions.c.digest, predictions.c.payload, predictions.c.used).where(own)
        with self.store.reading() as connection:
            rows = [
                row
                for batch in batches(digests)
                for row in connection.execute(query.where(predictions.c.digest.in_(batch)))
            ]
        today = _today()
        for batch in batches(
            sorted(name for name, _, used in rows if used < today - _DAYS_UNNOTED)
        ):
            with self.store.writing() as connection:
                chosen = update(predictions).where(own, predictions.c.digest.in_(batch))
                connection.execute(chosen.values(used=today))
        return [(name, payload) for name, payload, _ in rows]

    def _save(self, model: str, payloads: Mapping[str, bytes]) -> None:
        common = {"venue": self.venue, "model": model, "used": _today()}
        rows = [common | {"digest": name, "payload": payloads[name]} for name in sorted(payloads)]
        with self.store.writing() as connection:
            connection.execute(_SAVE(connection), rows)


def _today() -> int:
    return datetime.now(UTC).toordinal()


class CacheFile(PredictionCache):
    """A cache in a file of its own. Nothing else is in it, so a damaged one is begun anew."""

    def __init__(self, path: Path, venue: str) -> None:
        self._path, self._url = path, f"sqlite:///{path}"
        try:
            store = Store(self._url)
        except InputError as error:
            store = self._begin_anew(error)
        super().__init__(store, venue)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.store.close()

    def swap_last_folder(self, folder: Path) -> Path | None:
        """Where the venue's pages were last written. The next ones can reuse parts of them."""

        def swap() -> Path | None:
            with self.store.writing() as connection:
                last = _LAST_FOLDER.get(connection, self.venue)
                _LAST_FOLDER.put(connection, self.venue, os.fsencode(folder).hex())
            return Path(os.fsdecode(bytes.fromhex(last))) if last else None

        return self._mending(swap)

    def forget_unused(self) -> None:
        self._mending(super().forget_unused)

    def _fetch(self, model: str, digests: Sequence[str]) -> list[tuple[str, bytes]]:
        return self._mending(partial(super()._fetch, model, digests))

    def _save(self, model: str, payloads: Mapping[str, bytes]) -> None:
        self._mending(partial(super()._save, model, payloads))

    def _mending(self, step: Callable[[], Cached]) -> Cached:
        try:
            return step()
        except DatabaseError as error:
            self.store.close()
            self.store = self._begin_anew(error)
            return step()

    def _begin_anew(self, error: Exception) -> Store:
        """Damage shows in many ways, such as a missing table, so only other causes are listed."""
        if (
            fault_behind(error) in (StorageFault.FULL, StorageFault.LOCKED)
            or not self._path.is_file()
        ):
            raise error
        try:
            for suffix in ("-wal", "-shm", ""):
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        except OSError as refusal:
            cure = "Delete it, or set CHAIRSIDE_HOME to a folder that you can write to."
            raise InputError(self._path, "it can't be used or replaced", cure) from refusal
        _log.warning("%s could not be read, so it is being rebuilt.", self._path)
        return Store(self._url)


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
