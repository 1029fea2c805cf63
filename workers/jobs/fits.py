"""When a venue's fit is renewed. Renewing it shifts every report, so it is seldom done."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from ...core.codec import digest, encode
from ...core.config import DigestConfig
from ...core.store.records import count_ever_stored, count_versions
from ...core.store.shelves import DerivedShelf
from ...core.store.venues import load_setup

_GROWTH = 1.25


@dataclass(frozen=True, slots=True, kw_only=True)
class FitStamp:
    """What the stored fit was made from."""

    at: datetime
    models: str
    setup: str
    counts: dict[str, int]
    versions: int

    def is_outgrown(self, connection: Connection, venue: str) -> bool:
        """A quarter more submissions, reviews or decisions, or the first of a kind."""
        counts = count_ever_stored(connection, venue)
        return any(count > _GROWTH * self.counts.get(kind, 0) for kind, count in counts.items())

    def is_behind(self, connection: Connection, venue: str) -> bool:
        return self.versions != count_versions(connection, venue)


FIT_STAMP = DerivedShelf("fit_stamp", FitStamp)


def setup_digest(connection: Connection, venue: str) -> str:
    """Changes with whatever a source or a chair can say that bears on the reports."""
    facts, config = load_setup(connection, venue)
    return digest(encode(facts) + encode(config.model_copy(update={"digest": DigestConfig()})))
