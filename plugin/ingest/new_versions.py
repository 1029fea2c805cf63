"""Compares an export's records with the stored ones, to find the versions that are worth storing.

An export mostly repeats what is stored, and may leave out what an earlier one had, such as the
reviews' texts. Nothing here touches the database.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from functools import cache
from operator import attrgetter

from ...core.assembly import merge_states
from ...core.records import AnyRecord, Assignment, Complaint, Export, Reply, Review, Submission

_Key = tuple[type, str, bool]


@dataclass(frozen=True, slots=True)
class Change:
    """What an export has for one submission that has any news."""

    records: list[AnyRecord]
    superseded: list[AnyRecord]
    """The stored versions that have to go first, since they are now read differently."""


@dataclass(frozen=True, slots=True)
class NewVersions:
    """What an export adds to a venue's history."""

    changes: dict[str, Change]
    """By submission id."""
    changed: set[str]
    """The submissions of which something reads otherwise. A later date alone is no change."""

    @property
    def records(self) -> Iterator[AnyRecord]:
        return (record for change in self.changes.values() for record in change.records)

    def added_to(self, history: Iterable[AnyRecord]) -> list[AnyRecord]:
        """Return the history as it will be once these versions are stored."""
        gone = {(_key(old), old.at) for one in self.changes.values() for old in one.superseded}
        return [*(old for old in history if (_key(old), old.at) not in gone), *self.records]


def find_new_versions(
    export: Export, history: Sequence[AnyRecord], at: datetime, *, is_dated: bool, show_names: bool
) -> NewVersions:
    """Compare an export that was made `at` some time with the venue's history.

    Unless the chair has given that time (`is_dated`), a record that only repeats is not stored
    again, so that importing twice changes nothing.
    """
    latest: dict[_Key, AnyRecord] = {}
    for old in history:
        if latest.get(key := _key(old), old).at <= old.at <= at:
            latest[key] = old
    records = [
        *_with_stored_text([r for r in export.records if not isinstance(r, Assignment)], latest),
        *_updated_assignments(export, latest.values(), at, show_names),
    ]
    if not is_dated:
        records = [r for r in records if r.at != at or not _is_same(r, latest.get(_key(r)))]

    result, stored = NewVersions({}, set()), _by_submission(history)
    for id, own in _by_submission(records).items():
        if not _is_all_stored(own, stored[id]):
            result.changes[id] = Change(own, _superseded(own, stored[id]))
            if _reads_otherwise(own, stored[id], latest):
                result.changed.add(id)
    return result


def _by_submission(records: Iterable[AnyRecord]) -> dict[str, list[AnyRecord]]:
    """Group records by their submission's id. Any other id gives an empty list."""
    grouped: dict[str, list[AnyRecord]] = defaultdict(list)
    for record in records:
        grouped[record.submission_id].append(record)
    return grouped


def sharing_texts(
    stored: Iterable[AnyRecord], exported: Sequence[AnyRecord]
) -> Iterator[AnyRecord]:
    """Yield the stored records, but keep a text that the export repeats in memory only once."""
    by_key = {_key(record): record for record in exported}
    for old in stored:
        new = by_key.get(_key(old), old)
        yield replace(new, at=old.at, seen=old.seen) if _is_same(old, new) else old


def _key(record: AnyRecord) -> _Key:
    """Return what all versions of one record have in common."""
    return type(record), record.id, isinstance(record, Review) and record.before_rebuttal


def _is_same(record: AnyRecord, other: AnyRecord | None) -> bool:
    """Tell whether two versions of a record differ in nothing but their times."""
    kind: type = type(record)
    content = _content_getter(kind)
    return other is not None and content(record) == content(other)


@cache
def _content_getter(kind: type) -> Callable[[AnyRecord], object]:
    return attrgetter(*(one.name for one in fields(kind) if one.name not in ("at", "seen")))


def _is_all_stored(records: Sequence[AnyRecord], history: Sequence[AnyRecord]) -> bool:
    """Tell whether saving one submission's records would change nothing."""
    stored: dict[tuple[_Key, datetime], list[AnyRecord]] = defaultdict(list)
    for old in history:
        stored[_key(old), old.at].append(old)

    def repeats(new: AnyRecord, old: AnyRecord) -> bool:
        # Of the times at which a version was seen, the store keeps the earliest.
        was_seen = old.seen < new.seen if old.seen and new.seen else False
        return (was_seen or old.seen == new.seen) and _is_same(new, old)

    return all(any(repeats(new, old) for old in stored[_key(new), new.at]) for new in records)


def _reads_otherwise(
    records: Sequence[AnyRecord], history: Sequence[AnyRecord], latest: dict[_Key, AnyRecord]
) -> bool:
    """Tell whether one submission's records say anything that its history does not."""
    at_the_time = {(_key(old), old.at): old for old in history}
    for reply in (record for record in records if isinstance(record, Reply)):
        known = at_the_time.get((_key(reply), reply.at)), latest.get(_key(reply))
        if not any(_is_same(reply, old) for old in known):
            return True
    before, after = _merged_submission(history), _merged_submission([*history, *records])
    return after is not None and not _is_same(after, before)


def _merged_submission(records: Iterable[AnyRecord]) -> Submission | None:
    states = [record for record in records if isinstance(record, Submission)]
    return replace(merge_states(states), silent_on=()) if states else None


def _superseded(records: Sequence[AnyRecord], history: Sequence[AnyRecord]) -> list[AnyRecord]:
    """Return the stored versions that these records replace, since they are now read differently.

    That happens, for example, after a question was named confidential.
    """
    fresh = {(_key(one), one.at): one for one in records if isinstance(one, Reply)}
    differing = [
        (old, new)
        for old in history
        if (new := fresh.get((_key(old), old.at))) and not _is_same(new, old)
    ]
    # Another rating under the same date is a change that the source failed to date.
    changed = {old.id for old, new in differing if _rating(old) != _rating(new)}
    # An earlier release took reports on a review for reviews.
    complaints = {one.id for one in records if isinstance(one, Complaint)}
    return [
        *(old for old, _ in differing if old.id not in changed),
        *(old for old in history if isinstance(old, Review) and old.id in complaints),
    ]


def _rating(record: AnyRecord) -> float | None:
    return record.rating if isinstance(record, Review) else None


def _with_stored_text(
    records: Sequence[AnyRecord], latest: dict[_Key, AnyRecord]
) -> Iterator[AnyRecord]:
    """Give reviews their stored text and ethics flags, if the export holds only scores."""
    has_text = any(isinstance(record, Review) and record.sections for record in records)
    for record in records:
        stored = None if has_text else latest.get(_key(record))
        if isinstance(record, Review) and isinstance(stored, Review) and not record.before_rebuttal:
            kept = replace(record, sections=stored.sections, last_word=stored.last_word)
            others = record.other_answers or stored.other_answers
            yield replace(kept, ethics=record.ethics or stored.ethics, other_answers=others)
        else:
            yield record


def _updated_assignments(
    export: Export, stored: Iterable[AnyRecord], now: datetime, show_names: bool
) -> Iterator[Assignment]:
    """Yield the assignments to store. `stored` are the latest states of the venue's records.

    A stored assignment is removed only where the export lists all of that submission's.
    """
    old, new = _assignments(stored), _assignments(export.records)
    for submission_id in sorted(new.keys() | export.fully_assigned):
        current = {one.id: one for one in old[submission_id] if not one.deleted}
        listed = [_completed(one, current.get(one.id), show_names) for one in new[submission_id]]
        if submission_id not in export.fully_assigned:
            yield from listed
            continue
        listed = _with_known_names(listed, list(current.values()))
        yield from listed
        ids = {one.id for one in listed}
        # Nobody should be chased for a review that has since been given to someone else.
        for one in current.values():
            if one.id not in ids and one.at < now:
                yield replace(one, at=now, deleted=True)


def _assignments(records: Iterable[AnyRecord]) -> dict[str, list[Assignment]]:
    grouped: dict[str, list[Assignment]] = defaultdict(list)
    for record in records:
        if isinstance(record, Assignment):
            grouped[record.submission_id].append(record)
    return grouped


def _completed(new: Assignment, old: Assignment | None, show_names: bool) -> Assignment:
    """Fill in what the export's assignment lacks, such as its due date, from the stored one."""
    if old is None:
        return new
    new = replace(
        new,
        due=new.due or old.due,
        signature=new.signature or old.signature,
        is_implied=new.is_implied and old.is_implied,
    )
    if not show_names:
        return new
    return replace(new, name=new.name or old.name, email=new.email or old.email)


def _with_known_names(listed: list[Assignment], current: Sequence[Assignment]) -> list[Assignment]:
    """Replace anonymous assignments with the stored reviewers, if there are enough for all."""
    ids = {one.id for one in listed}
    counted = [one for one in listed if _is_anonymous(one)]
    known = [one for one in current if not _is_anonymous(one) and one.id not in ids]
    if len(known) > len(counted):
        return listed
    return [*(one for one in listed if not _is_anonymous(one)), *known, *counted[len(known) :]]


def _is_anonymous(assignment: Assignment) -> bool:
    return not assignment.reviewer_id and not assignment.signature
