"""How the service's commands get at the installation."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..core.db.venues_venues import load_setup
from ..core.settings import load_settings
from ..plugin.ingest.configuring_upgrading import open_upgraded_store
from ..workers.jobs.context import Context


@contextmanager
def installation(venue: str | None = None) -> Iterator[Context]:
    """A venue that is given has to exist, so that a misspelt one doesn't pass for an empty one."""
    settings = load_settings()
    with open_upgraded_store(settings) as store:
        if venue is not None:
            with store.reading() as connection:
                load_setup(connection, venue)
        yield Context(settings, store)
