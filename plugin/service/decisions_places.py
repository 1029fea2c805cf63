"""Sets a live venue's places, as its file would."""

from sqlalchemy import Connection

from ...core.acceptance import Quota
from ...core.codec import digest
from ...core.db.jobs import JobKind, mark
from ...core.db.venues_venues import lock_config, save_venue


def version_of_quota(quota: Quota) -> str:
    return digest(repr(quota))[:16]


def set_places(connection: Connection, venue: str, quota: Quota, seen: str) -> bool:
    """False if they have changed since the version `seen`. The reports follow with the next fit."""
    config = lock_config(connection, venue)
    if config.places == quota:
        return True
    if version_of_quota(config.places) != seen:
        return False
    save_venue(connection, venue, config=config.model_copy(update={"places": quota}))
    mark(connection, venue, JobKind.FIT)
    return True
