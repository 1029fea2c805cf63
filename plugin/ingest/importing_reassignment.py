"""What a later import does to stored assignments. Silence removes nothing, but a full list does."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from ...core.records import AnyRecord, Assignment, Export


def reassigned(
    export: Export, stored: Iterable[AnyRecord], now: datetime, show_names: bool
) -> Iterator[Assignment]:
    """The assignments to store in place of the export's own. `stored` are the latest states."""
    old, new = _by_submission(stored), _by_submission(export.records)
    for submission_id in sorted(new.keys() | export.fully_assigned):
        standing = {one.id: one for one in old[submission_id] if not one.deleted}
        listed = [_completed(one, standing.get(one.id), show_names) for one in new[submission_id]]
        if submission_id not in export.fully_assigned:
            yield from listed
            continue
        listed = _with_known_names(listed, list(standing.values()))
        yield from listed
        ids = {one.id for one in listed}
        # Nobody should be chased for a review that has since been given to someone else.
        for one in standing.values():
            if one.id not in ids and one.at < now:
                yield replace(one, at=now, deleted=True)


def _by_submission(records: Iterable[AnyRecord]) -> dict[str, list[Assignment]]:
    grouped: dict[str, list[Assignment]] = defaultdict(list)
    for record in records:
        if isinstance(record, Assignment):
            grouped[record.submission_id].append(record)
    return grouped


def _completed(new: Assignment, old: Assignment | None, show_names: bool) -> Assignment:
    """An export has no due dates, so those from an earlier table stay."""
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


def _with_known_names(listed: list[Assignment], standing: Sequence[Assignment]) -> list[Assignment]:
    """An export that only counts reviewers leaves those in their seats who still fit the count."""
    ids = {one.id for one in listed}
    counted = [one for one in listed if _is_nobody(one)]
    known = [one for one in standing if not _is_nobody(one) and one.id not in ids]
    if len(known) > len(counted):
        return listed
    return [*(one for one in listed if not _is_nobody(one)), *known, *counted[len(known) :]]


def _is_nobody(assignment: Assignment) -> bool:
    return not assignment.reviewer_id and not assignment.signature
