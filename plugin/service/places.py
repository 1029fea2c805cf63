"""The places that program chairs set: overall or by track, and for each tier."""

from dataclasses import dataclass, field

from sqlalchemy import Connection, delete, select

from ...core.acceptance import Quota
from ...core.codec import digest
from ...core.db.jobs import JobKind, mark
from ...core.db.rows import save_rows
from ...core.db.schema import tier_places
from ...core.db.venues import lock_config, save_venue


@dataclass(frozen=True, slots=True)
class Places:
    quota: Quota
    """It draws the acceptance line."""
    by_tier: dict[str, int] = field(default_factory=dict)
    """These are only counted against."""

    @property
    def version(self) -> str:
        """A digest by which a form notices that the places have changed."""
        return digest(repr((self.quota, sorted(self.by_tier.items()))))[:16]

    def __str__(self) -> str:
        quota = self.quota
        named = quota if isinstance(quota, dict) else {"Overall": quota} if quota else {}
        lines = (*named.items(), *self.by_tier.items())
        return "\n".join(f"{name}: {count:,}" for name, count in lines)


def load_tier_places(connection: Connection, venue: str) -> dict[str, int]:
    rows = connection.execute(select(tier_places).filter_by(venue=venue).order_by("tier"))
    return {row.tier: row.places for row in rows}


def set_places(connection: Connection, venue: str, places: Places, seen: str) -> Places | None:
    """Save the places. If they have changed since the version `seen`, return those instead."""
    config = lock_config(connection, venue)
    stored = Places(config.places, load_tier_places(connection, venue))
    if stored == places:
        return None
    if stored.version != seen:
        return stored
    connection.execute(delete(tier_places).filter_by(venue=venue))
    rows = ({"venue": venue, "tier": tier, "places": n} for tier, n in places.by_tier.items())
    save_rows(connection, tier_places, rows)
    if places.quota != stored.quota:
        save_venue(connection, venue, config=config.model_copy(update={"places": places.quota}))
        mark(connection, venue, JobKind.FIT)
    return None
