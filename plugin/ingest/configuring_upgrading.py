"""Opens the store for the service, and after an upgrade first hides what the settings hide.

An earlier release applied a setting only to what arrived after it was made.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection

from ...core.db.database import Store
from ...core.db.key_value import KeyValueTable
from ...core.db.opening import open_store
from ...core.db.venues import WITHHELD, stored_submission_ids
from ...core.db.venues_venues import load_setup, lock_config, venue_names
from ...core.settings import Settings
from .configuring import protect_places
from .hiding import Hidden, discard_reports, hide_stored

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Upgraded:
    """A migration leaves this on each venue whose settings have yet to be applied."""

    has_changed_records: bool


_UPGRADED = KeyValueTable("upgraded", _Upgraded)


@contextmanager
def open_upgraded_store(settings: Settings) -> Iterator[Store]:
    with open_store(settings) as store:
        with store.reading() as connection:
            venues = _UPGRADED.by_venue(connection, venue_names(connection))
        has_erased = False
        for venue in venues:
            with store.writing() as connection:
                hidden = _finish_upgrade(connection, venue)
            has_erased |= hidden.has_erased
            for notice in hidden.notices:
                _log.warning("%s: %s", venue, notice)
        if has_erased:
            store.compact()
        yield store


def _finish_upgrade(connection: Connection, venue: str) -> Hidden:
    config = lock_config(connection, venue)
    if (upgraded := _UPGRADED.get(connection, venue)) is None:
        return Hidden()  # Another process was first.
    _UPGRADED.remove(connection, venue)
    protect_places(connection, venue)
    if load_setup(connection, venue)[0].takes_chair_notes:
        # CMT's questions go by number, and the earlier release stored only their headings.
        ids = stored_submission_ids(connection, venue)
        WITHHELD.put_many(connection, venue, dict.fromkeys(ids, frozenset()))
    if upgraded.has_changed_records or not (config.decisions_released and config.show_acceptance):
        discard_reports(connection, venue)
    hidden = hide_stored(connection, venue, config)
    return Hidden(hidden.notices, hidden.has_erased or upgraded.has_changed_records)
