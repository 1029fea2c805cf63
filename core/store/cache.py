"""Model readings, keyed by the text's hash and the model's version: no text is read twice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from sqlalchemy import select

from ..codec import decode, digest, encode
from .database import Store, batches, upsert
from .tables import readings

Reading = TypeVar("Reading")


@dataclass(frozen=True, slots=True)
class ReadingCache:
    store: Store
    venue: str

    def read(
        self,
        texts: Mapping[str, str],
        kind: type[Reading],
        model_version: str,
        compute: Callable[[Sequence[str]], Sequence[Reading]],
    ) -> dict[str, Reading]:
        """A reading under each key. `compute` gets only texts never read before, each once."""
        model = f"{kind.__name__}/{model_version}"
        digests = {key: digest(text) for key, text in texts.items()}
        stored = self._fetch(model, list(digests.values()))
        found = {name: decode(kind, payload) for name, payload in stored}
        missing = {name: texts[key] for key, name in digests.items() if name not in found}
        if missing:
            computed = dict(zip(missing, compute(list(missing.values())), strict=True))
            rows = [
                {"venue": self.venue, "model": model, "digest": name, "payload": encode(reading)}
                for name, reading in sorted(computed.items())
            ]
            with self.store.writing() as connection:
                connection.execute(upsert(connection, readings).on_conflict_do_nothing(), rows)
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
