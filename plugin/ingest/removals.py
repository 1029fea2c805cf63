"""Removes from a venue what a whole export no longer has, and brings back what returns.

A removal is one more version, marked as deleted, so the history keeps what was removed. No export
says whether it is whole, and a wrong removal hides a paper. So an export counts as a part whenever
a filter could explain what it lacks.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import Connection

from ...analytics.phrasing import counted, listed
from ...core.assembly import merge_states
from ...core.codec import digest
from ...core.db.key_value import KeyValueTable
from ...core.db.venues import kind_name, remove_deletion, save_records
from ...core.permissions import Viewer
from ...core.records import (
    UNDATED,
    AnyRecord,
    Assignment,
    Comment,
    Decision,
    Review,
    Role,
    Signal,
    Submission,
)
from ..importers.batch import ImportBatch

# A whole export lacks at most this many of the stored submissions, or this share of them.
_FEW_SUBMISSIONS, _SMALL_SHARE = 10, 0.2
_FEW_REPLIES = 3
_NAMES_SHOWN = 10
_TICK = timedelta(microseconds=1)


class Extent(StrEnum):
    """How much of the venue an export holds. The values are part of the stored format."""

    WHOLE = "whole"
    PART = "part"


@dataclass(frozen=True, slots=True, kw_only=True)
class Listing:
    """What one export held. It is stored, in case an older export is imported after it."""

    at: datetime
    keys: frozenset[str]
    new_keys: frozenset[str] = frozenset()
    """Those that were not stored before."""
    extent: Extent | None = None
    """None leaves it to be judged from the content."""
    doubt: str = ""
    """Why the files can't be trusted to be whole, whatever they hold."""
    details: frozenset[str] = frozenset()
    """What it tells of any submission, as `details_of` names it."""
    columns: frozenset[str] = frozenset()
    """The groups of records for which it has a column, even if that is empty."""
    hidden_submissions: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class _Removal:
    at: datetime
    """The time of the version that marks the record as deleted."""
    export_at: datetime


_LISTINGS = KeyValueTable("export_listing", Listing)
_LISTING_TIMES = KeyValueTable("export_time", datetime)
"""Both are keyed by a digest of the listing. Times are kept apart since listings are large."""
_REMOVALS = KeyValueTable("removal", _Removal)
"""By the record's key."""


@dataclass(slots=True)
class Removals:
    """What an import has done to the records that its export lacks."""

    removed: list[AnyRecord] = field(default_factory=list)
    restored: list[AnyRecord] = field(default_factory=list)
    kept_because: str = ""
    """Why the export was taken for a part, if it holds reviews and lacks some."""

    @property
    def submission_ids(self) -> set[str]:
        return {record.submission_id for record in (*self.removed, *self.restored)}

    def notices(self) -> Iterator[str]:
        if self.removed:
            yield f"Removed, since the latest export no longer has them: {_named(self.removed)}."
        if self.restored:
            yield f"Counted again, since they are back: {_named(self.restored)}."
        if self.kept_because:
            yield (
                f"Nothing was removed: this seems to be only a part of the venue, since "
                f"{self.kept_because}. If it is the whole venue, import it again with --whole."
            )


def key_of(record: AnyRecord) -> str:
    """Return the name of a record in a listing, such as "review r1"."""
    return f"{kind_name(record)} {record.id}"


def keys_in(records: Iterable[AnyRecord]) -> frozenset[str]:
    """Return the records' keys, and those of the submissions that only their reviews name."""
    keys = set()
    for record in records:
        keys.add(key_of(record))
        if isinstance(record, Review):
            keys.add(f"submission {record.submission_id}")
    return frozenset(keys)


def details_of(submission: Submission) -> set[str]:
    """Return which details the submission has that only a list of submissions can give."""
    has = {"listed": submission.at != UNDATED, "authors": submission.authors}
    return {name for name, value in (has | {"abstract": submission.abstract}).items() if value}


def group_of(record: AnyRecord) -> str:
    """Name the kind of file that holds a record. CMT has one for rebuttals, one for discussion."""
    is_response = isinstance(record, Comment) and record.role is Role.AUTHOR
    return "response" if is_response else kind_name(record)


@dataclass(frozen=True)
class RemovalPlan:
    """The removals that follow from an export, worked out before the transaction begins."""

    listing: Listing
    content: str
    """A digest of the listing. Daily exports mostly list the same, and only the newest is kept."""
    listing_times: dict[str, datetime]
    stored: dict[str, "_Removal"]
    records: "_Records"
    kept_because: str

    def is_current(self, connection: Connection, venue: str) -> bool:
        """Tell whether no other export has been stored since the plan was made."""
        times, stored = _LISTING_TIMES.all(connection, venue), _REMOVALS.all(connection, venue)
        return (times, stored) == (self.listing_times, self.stored)

    def carry_out(self, connection: Connection, venue: str) -> Removals:
        """Store the listing, with the removals and restorations that follow from it."""
        records, stored = self.records, self.stored
        if self.listing_times.get(self.content, UNDATED) <= self.listing.at:
            _LISTINGS.put(connection, venue, self.listing, self.content)
            _LISTING_TIMES.put(connection, venue, self.listing.at, self.content)
        result = Removals(kept_because=self.kept_because)
        for key, removal in stored.items():
            if records.removals.get(key) != removal and key in records.latest:
                remove_deletion(connection, venue, replace(records.latest[key], at=removal.at))
                if key not in records.removals:
                    result.restored.append(records.latest[key])
        news = {key: one for key, one in records.removals.items() if stored.get(key) != one}
        deletions = {
            key: replace(records.latest[key], at=removal.at, seen=None, deleted=True)
            for key, removal in news.items()
        }
        save_records(connection, venue, list(deletions.values()))
        _REMOVALS.replace_all(connection, venue, records.removals)
        result.removed = [record for key, record in deletions.items() if key not in stored]
        return result


def plan_removals(
    connection: Connection,
    venue: str,
    listing: Listing,
    history: Iterable[AnyRecord],
    program_chairs: Sequence[Viewer],
) -> RemovalPlan:
    """Work out the removals that follow from an export. `history` includes the export's records."""
    times, stored = _LISTING_TIMES.all(connection, venue), _REMOVALS.all(connection, venue)
    records = _Records(history, stored, program_chairs)
    kept_because = records.apply(listing)
    later = _LISTINGS.some(connection, venue, (key for key, at in times.items() if at > listing.at))
    for newer in sorted(later.values(), key=lambda one: one.at):
        records.apply(newer)
    content = digest(repr((sorted(listing.keys), listing.extent, listing.doubt)))
    return RemovalPlan(listing, content, times, stored, records, "" if later else kept_because)


class _Records:
    """The latest state of each of a venue's records, and which of them exports have removed."""

    def __init__(
        self,
        history: Iterable[AnyRecord],
        removals: dict[str, _Removal],
        program_chairs: Sequence[Viewer],
    ) -> None:
        self._program_chairs = program_chairs
        states: dict[str, list[AnyRecord]] = defaultdict(list)
        for record in filter(_can_be_removed, history):
            removal = removals.get(key := key_of(record))
            if not (record.deleted and removal and removal.at == record.at):
                states[key].append(record)
            if isinstance(record, Review) and not record.deleted:
                # A submission may be known from its reviews alone.
                states[f"submission {record.submission_id}"] += ()
        self.latest = {key: _latest(key, own) for key, own in states.items()}
        self._first_seen = {
            key: min((one.seen or one.at for one in own), default=UNDATED)
            for key, own in states.items()
        }
        self.removals = {key: one for key, one in removals.items() if key in self.latest}

    def apply(self, listing: Listing) -> str:
        """Follow one export. Returns why it was taken for a part, if that is worth saying."""
        self._restore(listing)
        standing = {
            key: record
            for key, record in self.latest.items()
            if not record.deleted and key not in self.removals
        }
        comparison = _Comparison(
            listing,
            listed=[self.latest[key] for key in listing.keys if key in self.latest],
            repeated=[
                record
                for key, record in standing.items()
                if key in listing.keys
                and (key not in listing.new_keys or UNDATED < self._first_seen[key] < listing.at)
            ],
            missing=[
                record
                for key, record in standing.items()
                if key not in listing.keys
                and (record.seen or record.at) <= listing.at
                and record.submission_id not in listing.hidden_submissions
            ],
        )
        if (reason := comparison.why_a_part(self._program_chairs)) is not None:
            return reason
        for record in comparison.gone():
            self.removals[key_of(record)] = _Removal(max(listing.at, record.at + _TICK), listing.at)
        return ""

    def _restore(self, listing: Listing) -> None:
        """Bring back what the export lists, and with a submission all that was removed with it."""
        earlier = {key: one for key, one in self.removals.items() if one.export_at <= listing.at}
        for key, removal in earlier.items():
            paper = f"submission {self.latest[key].submission_id}"
            went_with_paper = paper in earlier and earlier[paper].export_at == removal.export_at
            is_back = key in listing.keys or self.latest[key].at >= removal.at
            if is_back or (went_with_paper and paper in listing.keys):
                del self.removals[key]


@dataclass(frozen=True)
class _Comparison:
    """One export beside the records that were stored when it was made."""

    listing: Listing
    listed: list[AnyRecord]
    repeated: list[AnyRecord]
    missing: list[AnyRecord]

    def why_a_part(self, program_chairs: Sequence[Viewer]) -> str | None:
        """Return why the export is only a part of the venue, or None if it is whole.

        The reason is empty where it is too obvious to tell the chair.
        """
        if self.listing.extent:
            return None if self.listing.extent is Extent.WHOLE else ""
        reviewed, lost_reviews = _reviewed(self.listed), _reviewed(self.missing)
        if not reviewed and (lost_reviews or not _submissions(self.listed)):
            return ""
        if not self.gone():
            return "" if self.listing.doubt else None
        # A file of reviews says nothing of a submission that has none.
        lacking = {one.id for one in self._gone_submissions()} | (lost_reviews - reviewed)
        held = [one for one in _submissions(self.listed) if one.id in reviewed or not reviewed]
        absent = [one for one in _submissions([*self.missing, *self.listed]) if one.id in lacking]
        return (
            self.listing.doubt
            or self._lacks_too_much(held, absent)
            or self._is_filtered(held, absent, program_chairs)
        )

    def gone(self) -> list[AnyRecord]:
        """Return the records to remove if the export is whole."""
        if self.listing.extent is Extent.WHOLE:
            return self.missing
        papers = {one.id for one in self._gone_submissions()}
        repeated, missing = (Counter(map(group_of, own)) for own in (self.repeated, self.missing))
        present = {(group_of(one), one.submission_id) for one in self.listed}
        # Any other kind of record may come in a file of its own, which may itself be a part.
        groups = {"review", *self.listing.columns} | {
            group
            for group, _ in present
            if missing[group] <= max(repeated[group], 0 if group == "response" else _FEW_REPLIES)
        }
        return [
            one
            for one in self.missing
            if one.submission_id in papers
            or (group_of(one) in groups and not isinstance(one, Submission))
            or (group_of(one), one.submission_id) in present
        ]

    def _gone_submissions(self) -> list[Submission]:
        """Return the missing submissions, except those known from a kind of file that is absent."""
        return [s for s in _submissions(self.missing) if details_of(s) <= self.listing.details]

    def _lacks_too_much(self, held: list[Submission], absent: list[Submission]) -> str | None:
        """Return what the export lacks, if that is too much for a whole one."""
        ids = {one.id for one in held}
        known = len(ids & {one.submission_id for one in self.repeated})
        few = max(_FEW_SUBMISSIONS, _SMALL_SHARE * (known + len(absent)))
        if not _is_minority(len(absent), known) or len(absent) > few:
            return f"it lacks {len(absent):,} of {counted(known + len(absent), 'submission')}"
        lost, kept = (
            sum(isinstance(one, Review) and one.submission_id in ids for one in own)
            for own in (self.missing, self.repeated)
        )
        if not _is_minority(lost, kept):
            return f"it lacks {lost:,} of the {counted(lost + kept, 'review')} of its submissions"
        return None

    def _is_filtered(
        self, held: list[Submission], absent: list[Submission], program_chairs: Sequence[Viewer]
    ) -> str | None:
        """Return the filter that would explain which submissions are absent, if there is one."""
        if not absent:
            return None
        tracks = {one.track for one in held}
        # Among several tracks, one that has lost its only submission is no sign of a filter.
        is_one_of_many = len(absent) == 1 and len(tracks) > 1
        if (others := {one.track for one in absent} - tracks) and not is_one_of_many:
            return f"it has nothing of the track “{min(others) or 'without a name'}”"
        shared = set.intersection(*(set(one.area_chairs) for one in held))
        if shared.difference(*(one.area_chairs for one in absent)):
            return "all its submissions have the same area chair"
        decisions = (r for r in (*self.missing, *self.listed) if isinstance(r, Decision))
        outcomes = {one.submission_id: one.accepted for one in decisions if not one.deleted}
        if len(absent) > 1 and {outcomes.get(one.id) for one in held}.isdisjoint(
            outcomes.get(one.id) for one in absent
        ):
            return "it seems to be filtered by decision"
        for chair in program_chairs:
            if not chair.visible(absent) and len(chair.visible(held)) == len(held):
                return "it lacks just the submissions with which a program chair has a conflict"
        return None


def _can_be_removed(record: AnyRecord) -> bool:
    """Tell whether a record is removed when a whole export lacks it.

    Earlier states are history, and assignments and signals come in files of their own.
    """
    if isinstance(record, Assignment):
        return record.is_implied
    is_earlier_state = isinstance(record, Review) and record.before_rebuttal
    return not is_earlier_state and not isinstance(record, Signal)


def _latest(key: str, states: Sequence[AnyRecord]) -> AnyRecord:
    if key.startswith("submission "):
        return merge_states(_submissions(states) or [Submission(id=key.partition(" ")[2])])
    return max(states, key=lambda state: (state.at, state.deleted))


def _is_minority(missing: int, repeated: int) -> bool:
    return missing == 0 or missing < repeated


def _submissions(records: Iterable[AnyRecord]) -> list[Submission]:
    return [record for record in records if isinstance(record, Submission)]


def _reviewed(records: Iterable[AnyRecord]) -> set[str]:
    return {record.submission_id for record in records if isinstance(record, Review)}


def _named(records: Collection[AnyRecord]) -> str:
    """Count the records by kind, and name the submissions that they belong to."""
    papers = {one.id for one in _submissions(records)}
    by_group: dict[str, list[str]] = defaultdict(list)
    for record in sorted(records, key=lambda one: (len(one.submission_id), one.submission_id)):
        if isinstance(record, Submission) or record.submission_id not in papers:
            by_group[group_of(record)].append(record.submission_id)
    parts = []
    for group, ids in by_group.items():
        names = list(dict.fromkeys(ids))
        shown = ", ".join(names[:_NAMES_SHOWN]) + (", …" if len(names) > _NAMES_SHOWN else "")
        where = shown if group == "submission" else f"on submission {shown}"
        parts.append(f"{counted(len(ids), group.replace('_', '-'))} ({where})")
    return listed(parts)


def leave_untouched(batch: ImportBatch, history: Iterable[AnyRecord], ids: Collection[str]) -> None:
    """Keep an import from changing or removing these submissions.

    A record that has the id of one of theirs goes too, since it could take over its stored text.
    """
    if not ids:
        return
    theirs = {(type(one), one.id) for one in history if one.submission_id in ids}
    batch.records[:] = (
        record
        for record in batch.records
        if record.submission_id not in ids and (type(record), record.id) not in theirs
    )
    batch.fully_assigned.difference_update(ids)
    batch.hidden_submissions.update(ids)
