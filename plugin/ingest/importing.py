"""Loads a chair's files into the store, to build up a history."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from time import sleep

from sqlalchemy import Connection

from ...core.assembly import assemble, merge_states
from ...core.config import VenueConfig
from ...core.db.database import Store, batches
from ...core.db.jobs import JobKind, is_pending, mark
from ...core.db.roster import load_roster
from ...core.db.venues import (
    load_records,
    load_setup,
    load_stored_venue,
    lock_config,
    remove_versions,
    save_records,
    save_venue,
    stored_config,
    stored_submission_ids,
    venue_names,
)
from ...core.identifiers import Pseudonyms
from ...core.permissions import Viewer
from ...core.progress_callback import Progress, silent
from ...core.records import (
    UNDATED,
    AnyRecord,
    Assignment,
    Comment,
    Complaint,
    Decision,
    Export,
    MetaReview,
    Reply,
    Review,
    Submission,
    VenueFacts,
)
from ...core.scales import Scale
from ..importers.batch import ImportBatch
from ..importers.files.sources import check_venue_name
from ..openreview import event_log
from .config_changes import add_confidential, config_for_import, configure, configure_for_import
from .direction_check import check_direction
from .dispatch import collect, conclude
from .hidden_data import hide_stored, remember_questions
from .removals import (
    Extent,
    Listing,
    RemovalPlan,
    details_of,
    keys_in,
    leave_untouched,
    plan_removals,
)

# So many submissions are stored within a third of a second, and reported on within seconds.
_SMALL_VENUE = 300
_SHARE_FOR_A_FIT = 0.1
_SUBMISSIONS_A_STEP, _SECONDS_BETWEEN_STEPS = 100, 0.01
_COLUMN_GROUPS: dict[type, str] = {
    Comment: "response",
    MetaReview: "meta_review",
    Decision: "decision",
}

States = dict[tuple[type, str, bool], AnyRecord]


@dataclass(frozen=True, slots=True)
class ImportResult:
    export: Export
    changed: set[str]
    """The submissions of which something now reads otherwise. A later date alone is no change."""
    notices: list[str]
    """What the import did to the venue's settings, and what it removed."""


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
    extent: Extent | None = None,
    untouched: Collection[str] = (),
    ensure_venue: Callable[[Connection, str], None] = save_venue,
) -> ImportResult:
    """Store an export, and remove what a whole export no longer has.

    Bad input stores nothing. Neither does an interruption, except as `_save_in_steps` says.
    `config` changes only the settings that it names, and `as_of` is now by default. Without
    `extent`, the content has to show whether the export is whole. Nothing is changed or removed
    on the stored submissions in `untouched`. Each transaction that writes begins with
    `ensure_venue`, which may raise to stop the import.
    """
    check_venue_name("the venue", venue)
    given, time = config or VenueConfig(), as_of or datetime.now(UTC)
    with store.reading() as connection:
        config = config_for_import(connection, venue, given)
        stored_settings = stored_config(connection, venue)
        earlier = list(load_records(connection, venue)) if assignments else []
    batch = ImportBatch(
        config=config, pseudonyms=pseudonyms, as_of=time, has_assignments=bool(assignments)
    )
    collect(batch, paths, before, progress, assignments)
    export = conclude(batch, assignments, [record for record in earlier if record.at <= time])
    export.notices += check_direction(assemble(export.records, export.facts, config))[1]
    progress("Storing", None)
    with store.reading() as connection:
        history = list(_sharing_texts(load_records(connection, venue), export.records))
    leave_untouched(batch, history, untouched)
    is_partial = export.is_partial
    if is_partial and history and not config.partial:
        # One area chair's submissions join a whole venue, and say nothing about the rest of it.
        is_partial, extent = None, Extent.PART
    latest = _latest_states(history, time)
    others = [record for record in export.records if not isinstance(record, Assignment)]
    records = [
        *_with_stored_text(others, latest),
        *_updated_assignments(export, latest.values(), time, config.show_names),
    ]
    if as_of is None:
        records = _without_unchanged(records, latest, time)
    listing = _listing(batch, history, extent if paths else Extent.PART, is_dated=bool(as_of))
    # An export mostly repeats what is stored, so only the submissions with news are looked at.
    with_news = _submissions_with_news(records, history)
    records = [record for record in records if record.submission_id in with_news]
    their_history = [record for record in history if record.submission_id in with_news]
    altered = _changed_submissions(records, their_history, latest)
    superseded = _superseded(their_history, records)
    replaced = {(_key(record), record.at) for record in superseded}
    kept = [record for record in history if (_key(record), record.at) not in replaced]
    with store.reading() as connection:
        removal_plan = _plan_removals(connection, venue, listing, [*kept, *records], pseudonyms)
    saved, rest = _save_in_steps(store, venue, stored_settings, records, superseded, ensure_venue)
    with store.writing() as connection:
        ensure_venue(connection, venue)
        # Imports and changes of settings take turns.
        lock_config(connection, venue)
        remove_versions(connection, venue, superseded)
        saved |= save_records(connection, venue, rest)
        if not removal_plan.is_current(connection, venue):
            removal_plan = _plan_removals(connection, venue, listing, [*kept, *records], pseudonyms)
        removals = removal_plan.carry_out(connection, venue)
        changed = saved & altered | removals.submission_ids
        _update_facts(connection, venue, export.facts, has_removed=bool(removals.removed))
        has_erased = remember_questions(connection, venue, batch.raw_reviews, export.records)
        configured = configure_for_import(connection, venue, given)
        if is_partial not in (None, config.partial):
            configure(connection, venue, VenueConfig(partial=bool(is_partial)))
        # A chair may have hidden something while the files were being read.
        if (final := lock_config(connection, venue)) != config:
            has_erased |= hide_stored(connection, venue, final).has_erased
        banned = add_confidential(connection, venue, batch.hidden_questions)
        if changed:
            _mark_venue_jobs(connection, venue, len(changed), is_first=not history)
    if has_erased or configured.has_erased or banned.has_erased:
        store.compact()
    return ImportResult(
        export, changed, [*configured.notices, *banned.notices, *removals.notices()]
    )


def merge_facts(old: VenueFacts, new: VenueFacts, name: str) -> VenueFacts:
    """Combine what is known of a venue with what an export tells, which may be only a part."""
    return VenueFacts(
        name=name,
        scale=_better_known(old.scale, new.scale),
        track_scales=old.track_scales | new.track_scales,
        confidence_scale=_better_known(old.confidence_scale, new.confidence_scale),
        aspect_directions=old.aspect_directions | new.aspect_directions,
        takes_chair_notes=old.takes_chair_notes or new.takes_chair_notes,
        platform=new.platform or old.platform,
    )


def _listing(
    batch: ImportBatch, history: Sequence[AnyRecord], extent: Extent | None, is_dated: bool
) -> Listing:
    doubt = ""
    if any("skipped" in problem.cause for problem in batch.problems):
        doubt = "some of it could not be read"
    elif not is_dated and _is_outdated(batch, history):
        doubt = "it is older than what is stored"
    keys = keys_in(batch.records)
    submissions = (record for record in batch.records if isinstance(record, Submission))
    return Listing(
        at=batch.at,
        keys=keys,
        new_keys=keys - keys_in(history),
        extent=extent,
        doubt=doubt,
        details=frozenset(detail for one in submissions for detail in details_of(one)),
        columns=frozenset(_COLUMN_GROUPS[kind] for kind in batch.listed_kinds),
        hidden_submissions=frozenset(batch.hidden_submissions),
    )


def _is_outdated(batch: ImportBatch, history: Sequence[AnyRecord]) -> bool:
    """Tell whether a file's name or the platform's dates show that the stored reviews are newer."""

    def last_edits(records: Iterable[AnyRecord]) -> dict[str, datetime]:
        reviews = (r for r in records if isinstance(r, Review) and not r.before_rebuttal)
        return {r.id: r.edited for r in sorted(reviews, key=lambda r: r.at) if r.edited}

    sources = {raw.source for raw in batch.current_reviews}
    if any("snapshot" in Path(source).name.lower() for source in sources):
        return True
    stored = last_edits(history)
    return any(at < stored.get(id, at) for id, at in last_edits(batch.records).items())


def _sharing_texts(
    stored: Iterable[AnyRecord], exported: Sequence[AnyRecord]
) -> Iterator[AnyRecord]:
    """Yield the stored records, but keep a text that the export repeats in memory only once."""
    by_key = {_key(record): record for record in exported}
    for old in stored:
        same = (new := by_key.get(_key(old))) and replace(new, at=old.at, seen=old.seen)
        yield same if same == old else old


def _submissions_with_news(records: Sequence[AnyRecord], history: Sequence[AnyRecord]) -> set[str]:
    """Return the submissions with a record that is not stored already, just as it is."""
    stored: dict[tuple[str, datetime], list[AnyRecord]] = defaultdict(list)
    for record in history:
        stored[record.id, record.at].append(record)

    def is_stored(new: AnyRecord) -> bool:
        # Of the times at which a version was seen, the store keeps the earliest.
        return any(
            old == new
            or (old.seen and new.seen and old.seen < new.seen and _state(old) == _state(new))
            for old in stored.get((new.id, new.at), ())
        )

    return {record.submission_id for record in records if not is_stored(record)}


def _save_in_steps(
    store: Store,
    venue: str,
    config: VenueConfig,
    records: Sequence[AnyRecord],
    superseded: Sequence[AnyRecord],
    ensure_venue: Callable[[Connection, str], None],
) -> tuple[set[str], list[AnyRecord]]:
    """Save most of a large import in short transactions, if chairs would have to wait for one.

    SQLite has one writer at a time. Each submission is saved whole, and importing again completes
    an import that was interrupted. Returns the ids of those saved, and the records still to save.
    """
    by_submission: dict[str, list[AnyRecord]] = defaultdict(list)
    for record in records:
        by_submission[record.submission_id].append(record)
    with store.reading() as connection:
        has_chairs = any(load_roster(connection, name) for name in venue_names(connection))
    saved: set[str] = set()
    if has_chairs and store.engine.dialect.name == "sqlite" and len(by_submission) > _SMALL_VENUE:
        ids = sorted(by_submission.keys() - {record.submission_id for record in superseded})
        for step in batches(ids, _SUBMISSIONS_A_STEP):
            with store.writing() as connection:
                ensure_venue(connection, venue)
                if lock_config(connection, venue) != config:
                    break  # A chair may have hidden something, which the last step sees to.
                some = [record for id in step for record in by_submission.pop(id)]
                saved |= save_records(connection, venue, some)
            sleep(_SECONDS_BETWEEN_STEPS)
    return saved, [record for own in by_submission.values() for record in own]


def _mark_venue_jobs(connection: Connection, venue: str, changed: int, is_first: bool) -> None:
    """Have the acceptance line follow the export now, and not at the next scheduled fit.

    A fit renews every report. After a small change to a large venue, the job for the figures
    therefore looks first whether they have moved at all.
    """
    submissions = len(stored_submission_ids(connection, venue))
    if is_large := submissions > _SMALL_VENUE:
        mark(connection, venue, JobKind.FIGURES)
    is_minor = is_large and changed < _SHARE_FOR_A_FIT * submissions
    # A fit that is under way may have missed this import.
    if is_pending(connection, venue, JobKind.FIT) or not (is_first or is_minor):
        mark(connection, venue, JobKind.FIT)


def _plan_removals(
    connection: Connection,
    venue: str,
    listing: Listing,
    records: Sequence[AnyRecord],
    pseudonyms: Pseudonyms,
) -> RemovalPlan:
    # OpenReview itself tells of deletions in the submissions that come from it live.
    live = event_log.all_forums(connection, venue)
    imported = (record for record in records if record.submission_id not in live)
    viewers = (Viewer.of(chair, pseudonyms) for chair in load_roster(connection, venue).values())
    program_chairs = [viewer for viewer in viewers if viewer.can_view_whole_venue()]
    return plan_removals(connection, venue, listing, imported, program_chairs)


def _update_facts(connection: Connection, venue: str, new: VenueFacts, has_removed: bool) -> None:
    old = load_setup(connection, venue)[0]
    facts = merge_facts(old, new, name=old.name or venue)
    is_guess = facts.scale is not None and facts.scale.provisional
    if has_removed and is_guess and new.scale and new.scale != facts.scale:
        # The wider scale may have been inferred from the very ratings that are now removed.
        stored = load_stored_venue(connection, venue)
        threads = (t for p in stored.papers if p.scale == stored.scale for t in p.threads)
        ratings = {rating for t in threads for rating in (t.review.rating, t.rating_before)}
        if ratings <= {*new.scale.values, None}:
            facts = replace(facts, scale=new.scale)
    if facts != old:
        save_venue(connection, venue, facts)
        mark(connection, venue, JobKind.REPORT, stored_submission_ids(connection, venue))


def _changed_submissions(
    records: Sequence[AnyRecord], history: Sequence[AnyRecord], latest: States
) -> set[str]:
    """Return the submissions that now read differently. A record that only repeats is no change."""
    at_the_time = {(_key(old), old.at): old for old in history}
    before, after = _merged_submissions(history), _merged_submissions([*history, *records])
    return {id for id in after if after[id] != before.get(id)} | {
        record.submission_id
        for record in records
        if not isinstance(record, Submission)
        and _state(record) != _state(at_the_time.get((_key(record), record.at)))
        and _state(record) != _state(latest.get(_key(record)))
    }


def _merged_submissions(records: Iterable[AnyRecord]) -> dict[str, AnyRecord | None]:
    states: dict[str, list[Submission]] = defaultdict(list)
    for record in records:
        if isinstance(record, Submission):
            states[record.id].append(record)
    return {id: _state(replace(merge_states(own), silent_on=())) for id, own in states.items()}


def _latest_states(stored: Iterable[AnyRecord], until: datetime) -> States:
    latest: States = {}
    for record in stored:
        if latest.get(_key(record), record).at <= record.at <= until:
            latest[_key(record)] = record
    return latest


def _with_stored_text(records: Sequence[AnyRecord], latest: States) -> Iterator[AnyRecord]:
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


def _superseded(history: Sequence[AnyRecord], records: Sequence[AnyRecord]) -> list[AnyRecord]:
    """Return the stored versions that these records replace, since they are now read differently.

    That happens, for example, after a question was named confidential.
    """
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


def _without_unchanged(
    records: Sequence[AnyRecord], latest: States, now: datetime
) -> list[AnyRecord]:
    """Leave out records that differ only in their time, so that importing twice changes nothing."""
    return [
        record
        for record in records
        if record.at != now or _state(record) != _state(latest.get(_key(record)))
    ]


def _key(record: AnyRecord) -> tuple[type, str, bool]:
    return type(record), record.id, isinstance(record, Review) and record.before_rebuttal


def _state(record: AnyRecord | None) -> AnyRecord | None:
    """Return the record without its times, so that two versions can be compared."""
    return record and replace(record, at=UNDATED, seen=None)


def _better_known(old: Scale | None, new: Scale | None) -> Scale | None:
    """Choose the new scale, unless it is only a poorer guess at the old one."""
    if old is None or new is None:
        return new or old
    is_within = old.low <= new.low and new.high <= old.high and old.direction == new.direction
    is_narrower = is_within and (new.span < old.span or not old.provisional)
    # An export of a few reviews can't tell that its 77 is a slip, but the venue's scale can.
    is_slip = old.is_common and not new.is_common and len(new.values) < len(old.values)
    return old if new.provisional and (is_narrower or is_slip) else new


def _updated_assignments(
    export: Export, stored: Iterable[AnyRecord], now: datetime, show_names: bool
) -> Iterator[Assignment]:
    """Yield the assignments to store. `stored` are the latest states of the venue's records.

    A stored assignment is removed only where the export lists all of that submission's.
    """
    old, new = _by_submission(stored), _by_submission(export.records)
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


def _by_submission(records: Iterable[AnyRecord]) -> dict[str, list[Assignment]]:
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
