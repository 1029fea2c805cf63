"""Opens the store, and finishes an upgrade by applying each venue's settings to its old data."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection

from ...core.db.database import Store
from ...core.db.key_value import KeyValueTable
from ...core.db.opening import open_store
from ...core.db.venues import (
    WITHHELD,
    index_submissions,
    load_setup,
    lock_config,
    stored_submission_ids,
    venue_names,
)
from ...core.settings import Settings
from ..openreview import event_log
from .config_changes import keep_chairs_value
from .hidden_data import ConfigResult, discard_reports, hide_stored

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Upgraded:
    """A migration leaves this on each venue whose settings have yet to be applied."""

    has_changed_records: bool


_UPGRADED = KeyValueTable("upgraded", _Upgraded)


@contextmanager
def open_upgraded_store(settings: Settings) -> Iterator[Store]:
    """Open the store, and after an upgrade first hide what each venue's settings hide.

    Release 0.1 applied a setting only to what arrived after it was made.
    """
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


def _finish_upgrade(connection: Connection, venue: str) -> ConfigResult:
    """Index one venue's migrated records, and hide what its settings hide."""
    config = lock_config(connection, venue)
    if (upgraded := _UPGRADED.get(connection, venue)) is None:
        return ConfigResult()  # Another process was first.
    _UPGRADED.remove(connection, venue)
    index_submissions(connection, venue, stored_submission_ids(connection, venue))
    if config.places is not None:
        keep_chairs_value(connection, venue, "places")
    if load_setup(connection, venue)[0].takes_chair_notes:
        # CMT's questions go by number, and the earlier release stored only their headings.
        ids = stored_submission_ids(connection, venue)
        WITHHELD.put_many(connection, venue, dict.fromkeys(ids, frozenset()))
    # This can't wait for the scheduler, which goes by the outdated values that may be deleted next.
    event_log.read_all_again(connection, venue, in_background=True)
    if upgraded.has_changed_records or not (config.decisions_released and config.show_acceptance):
        discard_reports(connection, venue)
    hidden = hide_stored(connection, venue, config)
    return ConfigResult(hidden.notices, hidden.has_erased or upgraded.has_changed_records)
