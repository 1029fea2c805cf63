"""Model readings, keyed by the text's hash and the model's version: no text is read twice."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from sqlalchemy import select
from sqlalchemy.exc import DatabaseError

from ..codec import decode, digest, encode
from ..errors import InputError
from ..faults import Fault, fault_behind
from .database import Store, batches, upsert
from .schema import readings

_log = logging.getLogger(__name__)

Reading = TypeVar("Reading")
Text = TypeVar("Text")


@dataclass
class ReadingCache:
    store: Store
    venue: str

    def read(
        self,
        texts: Mapping[str, Text],
        kind: type[Reading],
        model_version: str,
        compute: Callable[[Sequence[Text]], Sequence[Reading]],
    ) -> dict[str, Reading]:
        """A reading under each key. `compute` gets only texts never read before, each once.

        A text need not be a string, as long as `str` gives all that its reading depends on.
        """
        model = f"{kind.__name__}/{model_version}"
        digests = {key: digest(str(text)) for key, text in texts.items()}
        stored = self._fetch(model, list(digests.values()))
        found: dict[str, Reading] = {}
        for name, payload in stored:
            # A reading that no longer decodes is made again, and replaced.
            with suppress(ValueError, TypeError):
                found[name] = decode(kind, payload)
        missing = {name: texts[key] for key, name in digests.items() if name not in found}
        if missing:
            computed = dict(zip(missing, compute(list(missing.values())), strict=True))
            rows = [
                {"venue": self.venue, "model": model, "digest": name, "payload": encode(reading)}
                for name, reading in sorted(computed.items())
            ]
            with self.store.writing() as connection:
                insert = upsert(connection, readings)
                replacing = insert.on_conflict_do_update(
                    index_elements=list(readings.primary_key),
                    set_={"payload": insert.excluded.payload},
                )
                connection.execute(replacing, rows)
            found |= computed
        return {key: found[name] for key, name in digests.items()}

    def _fetch(self, model: str, digests: Sequence[str]) -> list[tuple[str, bytes]]:
        query = select(readings.c.digest, readings.c.payload).where(
            readings.c.venue == self.venue, readings.c.model == model
        )
        with self.store.reading() as connection:
            return [
                (name, payload)
                for batch in batches(digests)
                for name, payload in connection.execute(query.where(readings.c.digest.in_(batch)))
            ]


class CacheFile(ReadingCache):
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

    def read(
        self,
        texts: Mapping[str, Text],
        kind: type[Reading],
        model_version: str,
        compute: Callable[[Sequence[Text]], Sequence[Reading]],
    ) -> dict[str, Reading]:
        try:
            return super().read(texts, kind, model_version, compute)
        except DatabaseError as error:
            self.store.close()
            self.store = self._begin_anew(error)
            return super().read(texts, kind, model_version, compute)

    def _begin_anew(self, error: Exception) -> Store:
        """Damage shows in many ways, such as a missing table, so only other causes are listed."""
        if fault_behind(error) in (Fault.FULL, Fault.LOCKED) or not self._path.is_file():
            raise error
        try:
            for suffix in ("-wal", "-shm", ""):
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        except OSError as refusal:
            cure = "Delete it, or set CHAIRSIDE_HOME to a folder that you can write to."
            raise InputError(self._path, "it can't be used or replaced", cure) from refusal
        _log.warning("%s could not be read, so it is being rebuilt.", self._path)
        return Store(self._url)
