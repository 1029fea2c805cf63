"""Stores changes to a venue's settings, and applies them to the venue's stored data."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from ...core.config import VenueConfig
from ...core.db.jobs import JobKind, clear_timer, mark
from ...core.db.key_value import KeyValueTable
from ...core.db.venues import (
    lock_config,
    save_venue,
    stored_config,
    stored_submission_ids,
)
from ...core.errors import InputError
from ..importers.files.cells import column_key
from ..openreview import event_log
from ..openreview.notes.events import form_for_any_track
from ..service import digest
from .hidden_data import ConfigResult as ConfigResult
from .hidden_data import follow_settings
from .scales_and_decisions import describe_delayed, reinterpret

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


_LAST_GIVEN = KeyValueTable("settings_last_given", _LastGiven)


def configure(
    connection: Connection, venue: str, given: VenueConfig, reset: Iterable[str] = ()
) -> ConfigResult:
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


def configure_for_import(connection: Connection, venue: str, given: VenueConfig) -> ConfigResult:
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


def add_confidential(connection: Connection, venue: str, questions: Iterable[str]) -> ConfigResult:
    """Add the questions that one export calls hidden to `confidential`, for the other files."""
    old = lock_config(connection, venue)
    settled = (*old.form.confidential, *old.form.for_authors, *(old.form.prose or ()))
    changes = [one for one in sorted(questions) if column_key(one) not in map(column_key, settled)]
    if not changes:
        return ConfigResult()
    change = {"form": {"confidential": [*old.form.confidential, *changes]}}
    return _change(connection, venue, old, with_changes(old, change))


def keep_chairs_value(connection: Connection, venue: str, key: str) -> None:
    """Keep the next import's config file from replacing a setting that a chair may have made."""
    _LAST_GIVEN.put(connection, venue, _LastGiven(with_import={key: _UNKNOWN}))


def _change(connection: Connection, venue: str, old: VenueConfig, new: VenueConfig) -> ConfigResult:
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
        return ConfigResult(notices)
    event_log.read_all_again(connection, venue)
    mark(connection, venue, JobKind.REPORT, ids := stored_submission_ids(connection, venue))
    reinterpret(connection, venue, old, new)
    hidden = follow_settings(connection, venue, old, new)
    was_banned, is_banned = (set(form_for_any_track(one).confidential) for one in (old, new))
    if ids and is_banned - was_banned and not hidden.has_erased:
        notices.append("No stored answer was found for the newly confidential questions.")
    return ConfigResult([*notices, *hidden.notices], hidden.has_erased)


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
