"""Loads a chair's files into the store, to build up a history."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from time import sleep

from sqlalchemy import Connection

from ...core.config import VenueConfig
from ...core.db.accounts import load_roster
from ...core.db.database import Store, batches
from ...core.db.jobs import JobKind, is_pending, mark
from ...core.db.key_value import KeyValueTable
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
    AnyRecord,
    Comment,
    Decision,
    Export,
    MetaReview,
    Review,
    Submission,
    VenueFacts,
)
from ...core.scales import Scale
from ..importers.batch import ImportBatch
from ..importers.files.sources import check_venue_name
from ..openreview import event_log
from .config_changes import add_confidential, config_for_import, configure, configure_for_import
from .direction_check import direction_notices
from .dispatch import read_files, to_export
from .hidden_data import forms_of, hide_stored, remember_questions
from .new_versions import Change, NewVersions, find_new_versions, sharing_texts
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
# A later export may lack a few submissions that an interrupted one had.
_FEW_SUBMISSIONS = 5
_SUBMISSIONS_A_STEP, _SECONDS_BETWEEN_STEPS = 100, 0.01
_COLUMN_GROUPS: dict[type, str] = {
    Comment: "response",
    MetaReview: "meta_review",
    Decision: "decision",
}


@dataclass(frozen=True, slots=True)
class _Awaited:
    kinds_by_submission: dict[str, set[str]]


_UNFINISHED = KeyValueTable("unfinished_import", _Awaited)
"""While a large import is under way, or after it was interrupted: what it had to store."""
_UNFINISHED_NOTICE = (
    "An import is not finished, so submissions or reviews may be missing. If it was interrupted, "
    "import the same files again, or a later export as the whole venue."
)


@dataclass(frozen=True, slots=True)
class ImportResult:
    """What an import has read, and what it has changed in the store."""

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
        earlier = (
            [r for r in load_records(connection, venue) if r.at <= time] if assignments else []
        )
    batch = read_files(paths, before, assignments, config, pseudonyms, progress, as_of=time)
    export = to_export(batch, assignments, earlier)
    del earlier  # It is as large as the history, which is loaded next.
    export.notices += direction_notices(export, config)
    forms, is_snapshot = forms_of(batch.raw_reviews), _is_named_as_snapshot(batch)
    batch.raw_reviews.clear()  # The history needs their memory too.

    progress("Storing", None)
    with store.reading() as connection:
        history = list(sharing_texts(load_records(connection, venue), export.records))
    leave_untouched(batch, history, untouched)
    is_partial = export.is_partial
    if is_partial and history and not config.partial:
        # One area chair's submissions join a whole venue, and say nothing about the rest of it.
        is_partial, extent = None, Extent.PART
    new = find_new_versions(
        export, history, time, is_dated=bool(as_of), show_names=config.show_names
    )
    is_outdated = not as_of and (is_snapshot or _has_older_reviews(batch, history))
    listing = _listing(batch, history, extent if paths else Extent.PART, is_outdated)
    plan = partial(_plan_removals, venue, listing, new.added_to(history), pseudonyms)
    with store.reading() as connection:
        removal_plan = plan(connection)
    brought = _kinds_of(export.records)

    saved, rest = _save_in_steps(store, venue, stored_settings, new, export, ensure_venue)
    with store.writing() as connection:
        ensure_venue(connection, venue)
        # Imports and changes of settings take turns.
        lock_config(connection, venue)
        saved |= _save(connection, venue, rest)
        if not removal_plan.is_current(connection, venue):
            removal_plan = plan(connection)
        removals = removal_plan.carry_out(connection, venue)
        changed = saved & new.changed | removals.submission_ids
        _update_facts(connection, venue, export.facts, has_removed=bool(removals.removed))
        has_erased = remember_questions(connection, venue, forms, export.records)
        configured = configure_for_import(connection, venue, given)
        if is_partial not in (None, config.partial):
            configure(connection, venue, VenueConfig(partial=bool(is_partial)))
        # A chair may have hidden something while the files were being read.
        if (final := lock_config(connection, venue)) != config:
            has_erased |= hide_stored(connection, venue, final).has_erased
        banned = add_confidential(connection, venue, batch.hidden_questions)
        _mark_finished(connection, venue, brought, extent)
        if changed:
            _mark_venue_jobs(connection, venue, len(changed), is_first=not history)
    if has_erased or configured.has_erased or banned.has_erased:
        store.compact()
    return ImportResult(
        export, changed, [*configured.notices, *banned.notices, *removals.notices()]
    )


def describe_unfinished_import(connection: Connection, venue: str) -> str | None:
    """Warn the chair if a large import is under way or was interrupted."""
    return _UNFINISHED_NOTICE if _UNFINISHED.count(connection, venue) else None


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


def _better_known(old: Scale | None, new: Scale | None) -> Scale | None:
    """Choose the new scale, unless it is only a poorer guess at the old one."""
    if old is None or new is None:
        return new or old
    is_within = old.low <= new.low and new.high <= old.high and old.direction == new.direction
    is_narrower = is_within and (new.span < old.span or not old.provisional)
    # An export of a few reviews can't tell that its 77 is a slip, but the venue's scale can.
    is_slip = old.is_common and not new.is_common and len(new.values) < len(old.values)
    return old if new.provisional and (is_narrower or is_slip) else new


def _listing(
    batch: ImportBatch, history: Sequence[AnyRecord], extent: Extent | None, is_outdated: bool
) -> Listing:
    """Sum up what the export holds, and whether there is reason to doubt that it is whole."""
    doubt = ""
    if any("skipped" in problem.cause for problem in batch.problems):
        doubt = "some of it could not be read"
    elif is_outdated:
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


def _is_named_as_snapshot(batch: ImportBatch) -> bool:
    sources = {raw.source for raw in batch.current_reviews}
    return any("snapshot" in Path(source).name.lower() for source in sources)


def _has_older_reviews(batch: ImportBatch, history: Sequence[AnyRecord]) -> bool:
    """Tell whether the platform's dates show that the stored reviews are newer."""

    def last_edits(records: Iterable[AnyRecord]) -> dict[str, datetime]:
        reviews = (r for r in records if isinstance(r, Review) and not r.before_rebuttal)
        return {r.id: r.edited for r in sorted(reviews, key=lambda r: r.at) if r.edited}

    stored = last_edits(history)
    return any(at < stored.get(id, at) for id, at in last_edits(batch.records).items())


def _save_in_steps(
    store: Store,
    venue: str,
    config: VenueConfig,
    new: NewVersions,
    export: Export,
    ensure_venue: Callable[[Connection, str], None],
) -> tuple[set[str], list[Change]]:
    """Save most of a large import in short transactions, if chairs would have to wait for one.

    SQLite has one writer at a time. Each submission is saved whole, and the venue is marked as
    unfinished until the last transaction. Returns the ids of the submissions that were saved, and
    the changes that are still to save.
    """
    with store.reading() as connection:
        has_chairs = any(load_roster(connection, name) for name in venue_names(connection))
    waiting, saved = dict(new.changes), set[str]()
    if has_chairs and store.engine.dialect.name == "sqlite" and len(waiting) > _SMALL_VENUE:
        kinds = _kinds_of(new.records)
        for step in batches(sorted(waiting), _SUBMISSIONS_A_STEP):
            with store.writing() as connection:
                ensure_venue(connection, venue)
                if lock_config(connection, venue) != config:
                    break  # A chair may have hidden something, which the last step sees to.
                if not saved:
                    _mark_unfinished(connection, venue, kinds)
                    # The workers start on these submissions at once, and need their scale.
                    _update_facts(connection, venue, export.facts, has_removed=False)
                saved |= _save(connection, venue, [waiting.pop(id) for id in step])
            sleep(_SECONDS_BETWEEN_STEPS)
    return saved, list(waiting.values())


def _save(connection: Connection, venue: str, changes: Sequence[Change]) -> set[str]:
    remove_versions(connection, venue, [old for change in changes for old in change.superseded])
    return save_records(connection, venue, [new for change in changes for new in change.records])


def _kinds_of(records: Iterable[AnyRecord]) -> dict[str, set[str]]:
    """Return the kinds of record that each submission has, by its id."""
    kinds: dict[str, set[str]] = defaultdict(set)
    for record in records:
        kinds[record.submission_id].add(type(record).__name__)
    return kinds


def _mark_unfinished(connection: Connection, venue: str, kinds: Mapping[str, set[str]]) -> None:
    """Note which kinds of record are to be stored for each submission."""
    awaited = (_UNFINISHED.get(connection, venue) or _Awaited({})).kinds_by_submission
    more = {id: own.union(awaited.get(id, ())) for id, own in kinds.items()}
    _UNFINISHED.put(connection, venue, _Awaited(awaited | more))


def _mark_finished(
    connection: Connection, venue: str, brought: Mapping[str, set[str]], extent: Extent | None
) -> None:
    """Strike off what an export has brought, and end the unfinished import once little is left."""
    if (awaited := _UNFINISHED.get(connection, venue)) is None:
        return
    for id, kinds in awaited.kinds_by_submission.items():
        kinds.difference_update(brought.get(id, ()))
    left = {id: kinds for id, kinds in awaited.kinds_by_submission.items() if kinds}
    if extent is Extent.WHOLE or len(left) <= _FEW_SUBMISSIONS:
        _UNFINISHED.remove(connection, venue)
    else:
        _UNFINISHED.put(connection, venue, _Awaited(left))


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
    venue: str,
    listing: Listing,
    records: Sequence[AnyRecord],
    pseudonyms: Pseudonyms,
    connection: Connection,
) -> RemovalPlan:
    # OpenReview itself tells of deletions in the submissions that come from it live.
    live = event_log.all_forums(connection, venue)
    imported = (record for record in records if record.submission_id not in live)
    viewers = (Viewer.of(chair, pseudonyms) for chair in load_roster(connection, venue).values())
    program_chairs = [viewer for viewer in viewers if viewer.can_view_whole_venue()]
    return plan_removals(connection, venue, listing, imported, program_chairs)


def _update_facts(connection: Connection, venue: str, new: VenueFacts, has_removed: bool) -> None:
    """Store the export's scales and other facts, and renew the reports if they have changed."""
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
