"""Applies a new scale, or new meanings of decisions, to what a venue has stored.

The store holds ratings and labels, but not the answers that they were read from. So a change to a
question's role has to wait for the next import, and `describe_delayed` says so.
"""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Connection

from ...analytics.phrasing import listed
from ...core.config import FormConfig, VenueConfig
from ...core.db.jobs import JobKind, mark
from ...core.db.venues import (
    load_decisions,
    load_setup,
    load_submissions,
    rewrite_records,
    save_venue,
    stored_submission_ids,
)
from ...core.records import AnyRecord, Decision, MetaReview, Review, Submission, Withdrawal
from ...core.scales import Scale
from ..importers.decisions import meaning_of, recommends_acceptance
from ..importers.files.cells import column_key
from ..importers.forms.reviews import form_config
from ..openreview import event_log
from .hidden_data import form_settings

# After a change to one of these, the stored ratings are no longer those that the scale is for.
_WHAT_A_RATING_IS = ("rating", "words")
_READ_FROM_FILES = (
    *_WHAT_A_RATING_IS,
    *("rating_after", "confidence", "aspects", "prose", "ethics"),
)


def reinterpret(connection: Connection, venue: str, old: VenueConfig, new: VenueConfig) -> None:
    """Bring the stored scales and decisions in line with a change of settings."""
    if old.decisions != new.decisions:
        _follow_decisions(connection, venue, old, new)
    if (old.form, old.tracks) != (new.form, new.tracks):
        _follow_scales(connection, venue, old, new)


def describe_delayed(
    connection: Connection, venue: str, old: VenueConfig, new: VenueConfig
) -> list[str]:
    """Say which of the changes can't act on the reviews that were imported."""
    keys: set[str] = set()
    for track in ("", *old.tracks, *new.tracks):
        before, after = form_config(old, track), form_config(new, track)
        keys.update(_changed(before, after, _READ_FROM_FILES))
        for key in _changed(before, after, ("scale", "higher_is_better")):
            if getattr(after, key) is None or _changed(before, after, _WHAT_A_RATING_IS):
                keys.add(key)
        if set(before.confidential) - set(after.confidential):
            keys.add("confidential")
        if set(after.for_authors) - set(before.for_authors):
            keys.add("for_authors")
    live = event_log.all_forums(connection, venue)
    if not keys or not set(stored_submission_ids(connection, venue)).difference(live):
        return []
    return [f"The change to {listed(sorted(keys))} acts only once the reviews are imported again."]


def _changed(old: FormConfig, new: FormConfig, keys: Iterable[str]) -> list[str]:
    return [key for key in keys if getattr(old, key) != getattr(new, key)]


def _follow_decisions(
    connection: Connection, venue: str, old: VenueConfig, new: VenueConfig
) -> None:
    """Give the stored decisions and recommendations the new meanings of their labels."""
    changed = {column_key(label) for label, _ in old.decisions.items() ^ new.decisions.items()}
    decisions = load_decisions(connection, venue, stored_submission_ids(connection, venue))
    decisions = [one for one in decisions if column_key(one.label) in changed]
    by_label = {one.label: meaning_of(one.label, new.decisions) for one in decisions}
    # A spreadsheet's one cell gives both the decision and the submission's status. On OpenReview a
    # decision that ends the review comes with a withdrawal.
    statuses = {
        (id, one.at): by_label[one.label].status
        for one in decisions
        for id in (one.id.removesuffix("-decision"), f"{one.id}-status")
    }

    def follow(record: AnyRecord) -> AnyRecord:
        if isinstance(record, Decision) and record.label in by_label:
            return replace(record, accepted=by_label[record.label].accepted)
        if isinstance(record, MetaReview) and column_key(record.recommendation) in changed:
            return replace(record, accepts=recommends_acceptance(record.recommendation, new))
        if isinstance(record, Submission | Withdrawal) and (record.id, record.at) in statuses:
            return replace(record, status=statuses[record.id, record.at])
        return record

    if rewrite_records(connection, venue, follow):
        mark(connection, venue, JobKind.FIT)


def _follow_scales(connection: Connection, venue: str, old: VenueConfig, new: VenueConfig) -> None:
    """Give the venue and its tracks the newly configured scales and directions."""
    facts = load_setup(connection, venue)[0]
    if facts.scale is None:
        return
    main = _as_configured(facts.scale, old.form, new.form)
    track_scales = {}
    for track in {one.track for one in load_submissions(connection, venue).values()}:
        own = facts.track_scales.get(track, facts.scale)
        own = _as_configured(own, form_settings(old, track), form_settings(new, track))
        if own != main or track in facts.track_scales:
            track_scales[track] = own
    followed = replace(facts, scale=main, track_scales=facts.track_scales | track_scales)
    if followed != facts:
        save_venue(connection, venue, followed)
        rewrite_records(connection, venue, _with_rating_as_given)
        mark(connection, venue, JobKind.FIT)


def _as_configured(scale: Scale, old: FormConfig, new: FormConfig) -> Scale:
    if _changed(old, new, _WHAT_A_RATING_IS):
        return scale
    if new.scale and new.scale != old.scale:
        values = tuple(sorted(set(new.scale)))
        labels = tuple(map(scale.label, values)) if scale.labels else ()
        scale = replace(scale, values=values, labels=labels, provisional=False)
    if new.higher_is_better is not None and new.higher_is_better != old.higher_is_better:
        scale = replace(scale, higher_is_better=new.higher_is_better)
    return scale


def _with_rating_as_given(record: AnyRecord) -> AnyRecord:
    """Restore a rating that was off the old scale. `assemble` sets aside those off the new one."""
    if isinstance(record, Review) and record.rating_set_aside is not None:
        return replace(record, rating=record.rating_set_aside, rating_set_aside=None)
    return record
