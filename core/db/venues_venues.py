"""The stored venues, each with what its sources said and what its chair chose."""

from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, delete, select

from ..assembly import assemble
from ..codec import decode, encode
from ..config import VenueConfig
from ..errors import ChairsideError
from ..records import VenueFacts
from ..venue import Venue
from .database import upsert
from .schema import audit_keys, metadata, predictions, venues
from .venues import load_records

_CONFIG = select(venues.c.config).filter_by(venue=bindparam("venue"))


def save_venue(
    connection: Connection,
    venue: str,
    facts: VenueFacts | None = None,
    config: VenueConfig | None = None,
) -> None:
    """Creates the venue if it is new. What is not given stays as it was."""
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
    for table in metadata.sorted_tables:
        connection.execute(delete(table).filter_by(venue=venue))


def forget_predictions(connection: Connection, venue: str) -> None:
    """Delete what the models and the audit have made of the venue's texts."""
    for table in (predictions, audit_keys):
        connection.execute(delete(table).filter_by(venue=venue))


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
    """The defaults, for a venue that is not stored yet."""
    payload = connection.scalar(_CONFIG, {"venue": venue})
    return decode(VenueConfig, payload) if payload else VenueConfig()


def lock_config(connection: Connection, venue: str) -> VenueConfig:
    """A stored venue's, which nobody else can change until this writing transaction ends."""
    return decode(
        VenueConfig, connection.execute(_CONFIG.with_for_update(), {"venue": venue}).scalar_one()
    )


def load_stored_venue(
    connection: Connection, venue: str, submission_ids: Iterable[str] | None = None
) -> Venue:
    return assemble(load_records(connection, venue, submission_ids), *load_setup(connection, venue))
