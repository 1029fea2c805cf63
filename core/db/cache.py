"""The cache of the models' predictions, in the service's store or in a file of its own."""

import logging
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from sqlalchemy import delete, or_, select, update
from sqlalchemy.exc import DatabaseError

from ..codec import decode, digest, encode
from ..errors import InputError, StorageFault, fault_behind
from .database import Store, batches, reusable_upsert
from .jobs import take_turn
from .key_value import INSTALLATION
from .schema import predictions

Cached = TypeVar("Cached")
Text = TypeVar("Text")

_log = logging.getLogger(__name__)


_DAYS_KEPT = 60
# A use is recorded at most this often, or every run would rewrite the whole cache.
_DAYS_BETWEEN_RECORDED_USES = 7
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
        """Return the prediction for each text. `compute` gets only the new texts, each once.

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
        """Return the one value that is kept for each id, such as a submission's.

        `compute` gets the ids whose cache keys have changed, and its values replace the old ones.
        """
        keys = {digest(key): key for key in cache_keys}
        by_digest = {name: cache_keys[key] for name, key in keys.items()}
        found = self._get(
            by_digest, kind, model_version, lambda new: compute([keys[n] for n in new])
        )
        return {key: found[name] for name, key in keys.items()}

    def forget_other_models(self, versions: Collection[str]) -> None:
        """Delete the venue's predictions by all models but these."""
        is_current = or_(
            *(predictions.c.model.endswith(f"/{v}", autoescape=True) for v in versions)
        )
        with self.store.writing() as connection:
            connection.execute(delete(predictions).filter_by(venue=self.venue).where(~is_current))

    def forget_unused(self) -> None:
        """Delete every venue's predictions that have long gone unused. It looks once a day."""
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
        """Fetch or compute the values. A payload is its cache key, and then compressed JSON."""
        model = f"{kind.__name__}/{model_version}"
        found: dict[str, Cached] = {}
        for name, payload in self._fetch(model, list(cache_keys)):
            if payload.startswith(cache_key := cache_keys[name].encode()):
                # A prediction that no longer decodes is made again, and replaced.
                with suppress(ValueError, TypeError, zlib.error):
                    found[name] = decode(kind, zlib.decompress(payload[len(cache_key) :]))
        if missing := [name for name in cache_keys if name not in found]:
            computed = dict(zip(missing, compute(missing), strict=True))
            packed = {name: zlib.compress(encode(computed[name]), level=1) for name in missing}
            self._save(model, {name: cache_keys[name].encode() + packed[name] for name in missing})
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
            sorted(name for name, _, used in rows if used < today - _DAYS_BETWEEN_RECORDED_USES)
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
        """Replace the file with an empty one, unless the error has another cause than damage."""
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
