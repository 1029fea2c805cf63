"""Loads a chair's files into the lasting store, where repeated exports build up a history."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from ...core.config import VenueConfig
from ...core.progress import Progress, silent
from ...core.pseudonyms import Pseudonyms
from ...core.records import (
    UNDATED,
    AnyRecord,
    Assignment,
    Complaint,
    Export,
    Reply,
    Review,
    Submission,
    VenueFacts,
)
from ...core.scales import Scale
from ...core.store.database import Store
from ...core.store.jobs import JobKind, mark
from ...core.store.records import load_records, remove_versions, save_records, stored_submission_ids
from ...core.store.venues import load_setup, save_venue, venue_names
from ...core.submissions import as_it_stands
from ..inputs.files.limits import check_venue_name
from .dispatch import read_inputs
from .reassignment import reassigned

States = dict[tuple[type, str, bool], AnyRecord]


@dataclass(frozen=True, slots=True)
class Imported:
    export: Export
    changed: set[str]
    """The submissions of which something now reads otherwise. A later date alone is no change."""


def import_inputs(
    store: Store,
    venue: str,
    paths: Sequence[Path],
    *,
    pseudonyms: Pseudonyms,
    before: Path | None = None,
    config: VenueConfig | None = None,
    as_of: datetime | None = None,
    progress: Progress = silent,
    assignments: Path | None = None,
) -> Imported:
    """Stores all or nothing. Without `config` the venue keeps its own, and `as_of` is now."""
    check_venue_name("the venue", venue)
    with store.reading() as connection:
        is_known = venue in venue_names(connection)
        stored = load_setup(connection, venue) if is_known else (VenueFacts(), VenueConfig())
        earlier = list(load_records(connection, venue)) if assignments else []
    old_facts, config = stored[0], (config or stored[1]).keeping_places_of(stored[1])
    time = as_of or datetime.now(UTC)
    export = read_inputs(
        paths,
        before=before,
        config=config,
        pseudonyms=pseudonyms,
        as_of=time,
        progress=progress,
        assignments=assignments,
        stored=[record for record in earlier if record.at <= time],
    )
    facts = merge_facts(old_facts, export.facts, name=old_facts.name or venue)
    progress("Storing", None)
    with store.reading() as connection:
        history = list(load_records(connection, venue))
    latest = _latest_states(history, time)
    others = [record for record in export.records if not isinstance(record, Assignment)]
    records = [
        *_with_stored_text(others, latest),
        *reassigned(export, latest.values(), time, config.show_names),
    ]
    if as_of is None:
        records = _news(records, latest, time)
    with store.writing() as connection:
        save_venue(connection, venue, facts, config)
        remove_versions(connection, venue, _misread(history, records))
        stamped = save_records(connection, venue, records)
        if (facts, config) != stored:
            mark(connection, venue, JobKind.REPORT, stored_submission_ids(connection, venue))
    return Imported(export, stamped & _altered(records, history, latest))


def _altered(
    records: Sequence[AnyRecord], history: Sequence[AnyRecord], latest: States
) -> set[str]:
    """An export is stored with what it only repeats, if it has its own time or says less."""
    at_the_time = {(_key(old), old.at): old for old in history}
    before, after = _standing(history), _standing([*history, *records])
    return {id for id in after if after[id] != before.get(id)} | {
        record.submission_id
        for record in records
        if not isinstance(record, Submission)
        and _state(record) != _state(at_the_time.get((_key(record), record.at)))
        and _state(record) != _state(latest.get(_key(record)))
    }


def _standing(records: Iterable[AnyRecord]) -> dict[str, AnyRecord | None]:
    states: dict[str, list[Submission]] = defaultdict(list)
    for record in records:
        if isinstance(record, Submission):
            states[record.id].append(record)
    return {id: _state(replace(as_it_stands(own), silent_on=())) for id, own in states.items()}


def _latest_states(stored: Iterable[AnyRecord], until: datetime) -> States:
    latest: States = {}
    for record in stored:
        if latest.get(_key(record), record).at <= record.at <= until:
            latest[_key(record)] = record
    return latest


def _with_stored_text(records: Sequence[AnyRecord], latest: States) -> Iterator[AnyRecord]:
    """An export of scores alone says nothing of the reviews' text or ticks, so those stay."""
    has_text = any(isinstance(record, Review) and record.sections for record in records)
    for record in records:
        stored = None if has_text else latest.get(_key(record))
        if isinstance(record, Review) and isinstance(stored, Review) and not record.before_rebuttal:
            kept = replace(record, sections=stored.sections, last_word=stored.last_word)
            yield replace(kept, ethics=record.ethics or stored.ethics)
        else:
            yield record


def _misread(history: Sequence[AnyRecord], records: Sequence[AnyRecord]) -> list[AnyRecord]:
    """Stored states that these records read anew, as after a question was named confidential."""
    fresh = {(_key(one), one.at): one for one in records if isinstance(one, Reply)}
    differing = [
        (old, new)
        for old in history
        if (new := fresh.get((_key(old), old.at))) and _state(new) != _state(old)
    ]
    # Another rating under the same date is a change that the source failed to date.
    changed = {old.id for old, new in differing if _rating(old) != _rating(new)}
    complaints = {one.id for one in records if isinstance(one, Complaint)}
    return [
        *(old for old, _ in differing if old.id not in changed),
        *(old for old in history if isinstance(old, Review) and old.id in complaints),
    ]


def _rating(record: AnyRecord) -> float | None:
    return record.rating if isinstance(record, Review) else None


def _news(records: Sequence[AnyRecord], latest: States, now: datetime) -> list[AnyRecord]:
    """Leaves out what only the clock would make new, so that importing twice changes nothing."""
    return [
        record
        for record in records
        if record.at != now or _state(record) != _state(latest.get(_key(record)))
    ]


def _key(record: AnyRecord) -> tuple[type, str, bool]:
    return type(record), record.id, isinstance(record, Review) and record.before_rebuttal


def _state(record: AnyRecord | None) -> AnyRecord | None:
    return record and replace(record, at=UNDATED, seen=None)


def merge_facts(old: VenueFacts, new: VenueFacts, name: str) -> VenueFacts:
    """A partial export, such as the Papers file or one track, must not undo what is known."""
    return VenueFacts(
        name=name,
        scale=_fuller(old.scale, new.scale),
        track_scales=old.track_scales | new.track_scales,
        confidence_scale=_fuller(old.confidence_scale, new.confidence_scale),
        takes_chair_notes=old.takes_chair_notes or new.takes_chair_notes,
    )


def _fuller(old: Scale | None, new: Scale | None) -> Scale | None:
    if old is None or new is None:
        return new or old
    is_within = old.low <= new.low and new.high <= old.high and old.direction == new.direction
    is_narrower = is_within and (new.span < old.span or not old.provisional)
    # An export of a few reviews can't tell that its 77 is a slip, but the venue's scale can.
    is_slip = old.is_common and not new.is_common and len(new.values) < len(old.values)
    return old if new.provisional and (is_narrower or is_slip) else new
