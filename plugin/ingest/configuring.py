"""Applies a venue's settings to what is stored: when a chair changes them, and after an upgrade."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from ...core.config import VenueConfig
from ...core.db.database import Store
from ...core.db.jobs import JobKind, clear_timer, mark
from ...core.db.key_value import KeyValueTable
from ...core.db.opening import open_store
from ...core.db.venues import (
    WITHHELD,
    index_submissions,
    load_setup,
    lock_config,
    save_venue,
    stored_config,
    stored_submission_ids,
    venue_names,
)
from ...core.errors import InputError
from ...core.settings import Settings
from ..importers.files.cells import column_key
from ..openreview import event_log
from ..service import digest
from .hiding import Configured as Configured
from .hiding import discard_reports, follow_settings, hide_stored
from .reinterpreting import describe_delayed, reinterpret

_log = logging.getLogger(__name__)

Table = dict[str, Any]

# Each of these tables is a single setting, so a new one replaces the old one whole.
_WHOLE_TABLES = ("places", "words")
_UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class _LastGiven:
    """The value that a file last gave for each key, as it is shown to the chair."""

    with_import: dict[str, str] = field(default_factory=dict)
    with_configure: dict[str, str] = field(default_factory=dict)

    def is_repeat(self, key: str, value: str) -> bool:
        """Tell whether a file has given this value before, so that it is no new wish."""
        earlier = (self.with_import.get(key), self.with_configure.get(key))
        return value in earlier or earlier == (_UNKNOWN, None)


@dataclass(frozen=True, slots=True)
class _Upgraded:
    """A migration leaves this on each venue whose settings have yet to be applied."""

    has_changed_records: bool


_UPGRADED = KeyValueTable("upgraded", _Upgraded)
_LAST_GIVEN = KeyValueTable("settings_last_given", _LastGiven)


def configure(
    connection: Connection, venue: str, given: VenueConfig, reset: Iterable[str] = ()
) -> Configured:
    """Set the keys that `given` names, and put those in `reset` back to their defaults.

    The venue is created if it is new, so that its settings hold from its first event.
    """
    save_venue(connection, venue)
    old = lock_config(connection, venue)
    kept = _table(old)
    for key in reset:
        _reset(kept, key)
    last = _LAST_GIVEN.get(connection, venue) or _LastGiven()
    last.with_configure.update(_flattened(_table(given)))
    _LAST_GIVEN.put(connection, venue, last)
    new = _config(_merged(kept, _table(given)))
    configured = _change(connection, venue, old, new)
    configured.notices.extend(describe_delayed(connection, venue, old, new))
    return configured


def with_changes(config: VenueConfig, changes: Table) -> VenueConfig:
    """Return the settings with these changes, which are nested tables as in a config file."""
    return _config(_merged(_table(config), changes))


def config_for_import(connection: Connection, venue: str, given: VenueConfig) -> VenueConfig:
    """Return the settings that `configure_for_import` would leave the venue with."""
    last = _LAST_GIVEN.get(connection, venue) or _LastGiven()
    changes = _without_repeats(_table(given), last)
    return _config(_merged(_table(stored_config(connection, venue)), changes))


def configure_for_import(connection: Connection, venue: str, given: VenueConfig) -> Configured:
    """Set the keys whose values in `given` are not those that a file gave before.

    A daily script passes the same file each time, and must not undo what a chair has set since.
    """
    save_venue(connection, venue)
    old = lock_config(connection, venue)
    new = config_for_import(connection, venue, given)
    last = _LAST_GIVEN.get(connection, venue) or _LastGiven()
    values, outcome = dict(_flattened(_table(given))), _settings(new)
    for key, value in values.items():
        if not last.is_repeat(key, value):
            last.with_configure.pop(key, None)
    last.with_import.update(values)
    _LAST_GIVEN.put(connection, venue, last)
    configured = _change(connection, venue, old, new)
    configured.notices.extend(
        f"{key} stays {outcome.get(key, 'unset')}, as a chair has set it. To use the file's "
        f"{value}, run `chairside venue configure`."
        for key, value in values.items()
        if outcome.get(key, value) != value
    )
    return configured


def add_confidential(connection: Connection, venue: str, questions: Iterable[str]) -> Configured:
    """Add the questions that one export calls hidden to `confidential`, for the other files."""
    old = lock_config(connection, venue)
    settled = (*old.form.confidential, *old.form.for_authors, *(old.form.prose or ()))
    changes = [one for one in sorted(questions) if column_key(one) not in map(column_key, settled)]
    if not changes:
        return Configured()
    change = {"form": {"confidential": [*old.form.confidential, *changes]}}
    return _change(connection, venue, old, with_changes(old, change))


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


def _finish_upgrade(connection: Connection, venue: str) -> Configured:
    config = lock_config(connection, venue)
    if (upgraded := _UPGRADED.get(connection, venue)) is None:
        return Configured()  # Another process was first.
    _UPGRADED.remove(connection, venue)
    index_submissions(connection, venue, stored_submission_ids(connection, venue))
    if config.places is not None:
        # A chair may have set these before the upgrade, so the next import must not replace them.
        _LAST_GIVEN.put(connection, venue, _LastGiven(with_import={"places": _UNKNOWN}))
    if load_setup(connection, venue)[0].takes_chair_notes:
        # CMT's questions go by number, and the earlier release stored only their headings.
        ids = stored_submission_ids(connection, venue)
        WITHHELD.put_many(connection, venue, dict.fromkeys(ids, frozenset()))
    # This can't wait for the scheduler, which goes by the outdated values that may be deleted next.
    if forums := event_log.all_forums(connection, venue):
        mark(connection, venue, JobKind.DETECTED_FORMS)
        mark(connection, venue, JobKind.READ, forums, in_background=True)
    if upgraded.has_changed_records or not (config.decisions_released and config.show_acceptance):
        discard_reports(connection, venue)
    hidden = hide_stored(connection, venue, config)
    return Configured(hidden.notices, hidden.has_erased or upgraded.has_changed_records)


def _change(connection: Connection, venue: str, old: VenueConfig, new: VenueConfig) -> Configured:
    """Store the new settings, apply them to the stored data, and queue the work that follows."""
    save_venue(connection, venue, config=new)
    before, after = _settings(old), _settings(new)
    changed = [key for key in before | after if before.get(key) != after.get(key)]
    notices = [
        f"{key}: {before.get(key, 'unset')} -> {after.get(key, 'unset')}"
        for key in changed
        if {before.get(key), after.get(key)} - {None, "[]", "{}"} or key in before.keys() & after
    ]
    if old.digest != new.digest:
        clear_timer(connection, venue, digest.TIMER)
    if old.model_copy(update={"digest": new.digest}) == new:
        return Configured(notices)
    if forums := event_log.all_forums(connection, venue):
        mark(connection, venue, JobKind.READ, forums)
        mark(connection, venue, JobKind.DETECTED_FORMS)
    mark(connection, venue, JobKind.REPORT, ids := stored_submission_ids(connection, venue))
    reinterpret(connection, venue, old, new)
    hidden = follow_settings(connection, venue, old, new)
    if ids and _confidential(new) - _confidential(old) and not hidden.has_erased:
        notices.append("No stored answer was found for the newly confidential questions.")
    return Configured([*notices, *hidden.notices], hidden.has_erased)


def _confidential(config: VenueConfig) -> set[str]:
    return {name for form in (config.form, *config.tracks.values()) for name in form.confidential}


def _table(config: VenueConfig) -> Table:
    """Return the settings that were given, as nested tables."""
    return config.model_dump(mode="json", exclude_unset=True)


def _config(table: Table) -> VenueConfig:
    return VenueConfig.model_validate_json(json.dumps(table))


def _settings(config: VenueConfig) -> dict[str, str]:
    """Return every setting that has a value, given or by default."""
    return dict(_flattened(config.model_dump(mode="json", exclude_none=True)))


def _is_table(key: str, value: object) -> bool:
    return isinstance(value, dict) and key not in _WHOLE_TABLES


def _flattened(table: Table, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield each setting's full key, such as "form.rating", with its value as text."""
    for key, value in table.items():
        if _is_table(key, value):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, "unset" if value is None else json.dumps(value, ensure_ascii=False)


def _merged(old: Table, new: Table) -> Table:
    return old | {
        key: _merged(old.get(key, {}), value) if _is_table(key, value) else value
        for key, value in new.items()
    }


def _without_repeats(table: Table, last: _LastGiven, prefix: str = "") -> Table:
    """Return the settings in `table` whose values no file has given before."""
    changes: Table = {}
    for key, value in table.items():
        if _is_table(key, value):
            changes[key] = _without_repeats(value, last, f"{prefix}{key}.")
        elif not last.is_repeat(*next(_flattened({key: value}, prefix))):
            changes[key] = value
    return changes


def _reset(table: Table, key: str, prefix: str = "") -> None:
    """Remove a setting, or a whole table of them. A track's name may itself hold a full stop."""
    for name, value in list(table.items()):
        if prefix + name == key:
            del table[name]
            return
        if _is_table(name, value) and key.startswith(f"{prefix}{name}."):
            _reset(value, key, f"{prefix}{name}.")
            return
    defaults = VenueConfig().model_dump(mode="json")
    if key not in defaults and key not in dict(_flattened(defaults)):
        cure = "Name it as in places, form.rating or tracks.NAME."
        raise InputError("--reset", f"the venue has no setting {key}", cure)
