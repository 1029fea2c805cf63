"""Removes from a venue's stored records and events what its settings hide.

Confidential answers and reviewers' names are deleted from every version. Decisions are only hidden
from area chairs, since they are released later.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection, delete, select

from ...analytics.phrasing import counted, listed
from ...core.codec import digest
from ...core.config import FormConfig, VenueConfig
from ...core.db import jobs
from ...core.db.database import batches, upsert
from ...core.db.jobs import JobKind, mark
from ...core.db.key_value import KeyValueTable, forget_derived
from ...core.db.schema import note_events
from ...core.db.venues import (
    LAST_WORD,
    WITHHELD,
    forget_predictions,
    load_reviews_in_full,
    load_submissions,
    rewrite_records,
    stored_submission_ids,
    without_answers,
)
from ...core.records import (
    UNDATED,
    AnyRecord,
    Assignment,
    Audience,
    Comment,
    Decision,
    MetaReview,
    Review,
)
from ..importers.batch import RawReview
from ..importers.confidential import doubtful
from ..importers.files.cells import column_key
from ..importers.forms import wording
from ..importers.forms.questions import Question
from ..importers.forms.reviews import form_config
from ..openreview import event_log
from ..openreview.form_detection import DETECTED_FORMS
from ..openreview.notes.events import DELETE, Event, form_for_any_track
from ..openreview.notes.readers import is_confidential
from ..openreview.people import PANELS
from ..service.stored_analyses import ANALYSED
from ..service.stored_reports import forget_reports

_QUESTION_NUMBER = re.compile(r"q(\d{1,4})")
_JOBS_THAT_DERIVE = (JobKind.READ, *jobs.REPORTING, JobKind.ANALYZE, JobKind.WORKBOOK)


@dataclass(frozen=True, slots=True)
class ImportedForm:
    """A review form's questions. A stored answer has only a heading, so "Q3" is looked up here."""

    name: str
    wordings: tuple[tuple[str, str], ...]
    submission_ids: frozenset[str]


_FORMS = KeyValueTable("imported_form", ImportedForm)


@dataclass(frozen=True, slots=True)
class ConfigResult:
    """The result of applying settings to a stored venue."""

    notices: list[str] = field(default_factory=list)
    """What changed, and what became of the stored data, in sentences for the chair."""
    has_erased: bool = False
    """Something was deleted for good, so the store should be compacted after the transaction."""


def follow_settings(
    connection: Connection, venue: str, old: VenueConfig, new: VenueConfig
) -> ConfigResult:
    """Bring the stored data in line with a change of settings, in the same transaction."""
    is_released = new.decisions_released and not old.decisions_released
    if is_released:
        rewrite_records(connection, venue, lambda one: _with_audience(one, Audience.AREA_CHAIRS))
    if _is_switched_off(old, new, "show_acceptance", "show_names") or new.partial > old.partial:
        discard_reports(connection, venue)
    if _is_switched_off(old, new, "decisions_released", "show_names") or (
        (old.form, old.tracks) != (new.form, new.tracks)
    ):
        return hide_stored(connection, venue, _with_retractions(old, new))
    return ConfigResult()


def _with_retractions(old: VenueConfig, new: VenueConfig) -> VenueConfig:
    """Return `new`, with the questions that were taken off `for_authors` as confidential ones."""

    def form_of(track: str) -> FormConfig:
        form = form_config(new, track)
        retracted = set(form_config(old, track).for_authors) - set(form.for_authors)
        return form.model_copy(update={"confidential": (*form.confidential, *retracted)})

    tracks = {track: form_of(track) for track in old.tracks | new.tracks}
    return new.model_copy(update={"form": form_of(""), "tracks": tracks})


def hide_stored(connection: Connection, venue: str, config: VenueConfig) -> ConfigResult:
    """Delete or restrict whatever the settings hide, and discard the reports that showed it."""
    confidential = _ConfidentialAnswers(connection, venue, config)
    erased: dict[str, set[str]] = defaultdict(set)
    scrubbed = scrub_events(connection, venue, config)

    def hide(record: AnyRecord) -> AnyRecord:
        if isinstance(record, Review):
            headings = confidential.headings_in(record)
            for heading in headings:
                erased[f'answers to "{heading}"'].add(record.submission_id)
            return without_answers(record, headings)
        if record.id in scrubbed:
            # These texts join several answers. The rest returns when the note is read again.
            if isinstance(record, Comment | MetaReview):
                return replace(record, text="")
            if isinstance(record, Decision):
                return replace(record, comment="")
        if isinstance(record, Assignment) and not config.show_names:
            if record.name or record.email:
                erased["reviewers' names"].add(record.submission_id)
            return replace(record, name="", email="")
        if config.decisions_released or config.partial:
            return record
        return _with_audience(record, Audience.PROGRAM_CHAIRS)

    changed = rewrite_records(connection, venue, hide)
    is_scrubbed = bool(scrubbed)
    if not config.show_names:
        is_scrubbed |= _forget_polled_names(connection, venue)
    is_withheld = _withhold_uncertain_answers(connection, venue, config)
    if changed or is_scrubbed or is_withheld:
        discard_reports(connection, venue)
    if any(what.startswith("answers") for what in erased):
        forget_predictions(connection, venue)
    notices = [
        f"Deleted from the store: {what}, on {counted(len(ids), 'submission')}."
        for what, ids in erased.items()
    ]
    notices += filter(None, [describe_withheld(connection, venue)])
    return ConfigResult(notices, has_erased=bool(erased) or is_scrubbed)


def discard_reports(connection: Connection, venue: str) -> None:
    """Delete the venue's reports and analysis, and have the workers make them again."""
    jobs.take_back(connection, venue, _JOBS_THAT_DERIVE)
    if ANALYSED.count(connection, venue):
        jobs.mark(connection, venue, JobKind.ANALYZE)
    forget_derived(connection, venue, keep=[DETECTED_FORMS.name])
    forget_reports(connection, venue)
    jobs.mark(connection, venue, JobKind.REPORT, stored_submission_ids(connection, venue))


def forms_of(raw_reviews: Iterable[RawReview]) -> list[ImportedForm]:
    """Return an export's review forms, each with the submissions that were reviewed on it."""
    submissions: dict[tuple[str, tuple[tuple[str, str], ...]], set[str]] = defaultdict(set)
    for raw in raw_reviews:
        submissions[raw.layout.name, raw.layout.wordings].add(raw.review.submission_id)
    return [ImportedForm(*form, frozenset(ids)) for form, ids in submissions.items()]


def remember_questions(
    connection: Connection, venue: str, forms: Iterable[ImportedForm], records: Sequence[AnyRecord]
) -> bool:
    """Store an export's questions, and settle the withheld answers of its submissions.

    A withheld answer that the export's reviews use is shown again, and any other is deleted.
    Returns whether anything was deleted.
    """
    for form in forms:
        key = digest(repr((form.name, form.wordings)))
        earlier = known.submission_ids if (known := _FORMS.get(connection, venue, key)) else ()
        ids = form.submission_ids.union(earlier)
        _FORMS.put(connection, venue, replace(form, submission_ids=ids), key)
    reviews = [one for one in records if isinstance(one, Review) and one.sections]
    withheld = WITHHELD.some(connection, venue, {review.submission_id for review in reviews})
    if not withheld:
        return False
    WITHHELD.remove(connection, venue, withheld)
    jobs.mark(connection, venue, JobKind.REPORT, (id for id in withheld if withheld[id]))
    used = {heading for review in reviews for heading in _headings(review)}
    unused = {id: headings - used for id, headings in withheld.items() if headings - used}
    if unused:
        rewrite_records(
            connection, venue, lambda one: without_answers(one, unused.get(one.submission_id, ()))
        )
    return bool(unused)


def describe_withheld(connection: Connection, venue: str) -> str | None:
    """Tell the chair which answers are withheld and how to get them back, if there are any."""
    headings = sorted({one for own in WITHHELD.all(connection, venue).values() for one in own})
    if not headings:
        return None
    return (
        f"The answers under {listed(f'“{heading}”' for heading in headings)} are hidden. An "
        "earlier release stored them without their questions, so they may be confidential. To "
        "show those that are not, import the reviews again, or name them by these headings in "
        "`prose` under [form]."
    )


def scrub_events(
    connection: Connection, venue: str, config: VenueConfig, forums: Collection[str] | None = None
) -> set[str]:
    """Rewrite the events of these forums, or all, as if they had arrived under these settings.

    Returns the ids of the notes that changed.
    """
    events = select(note_events).filter_by(venue=venue)
    notes = events.with_only_columns(note_events.c.note_id).distinct()
    if forums is not None:
        notes = notes.where(note_events.c.forum.in_(forums))
    changed: set[str] = set()
    for ids in batches(connection.scalars(notes).all()):
        for row in connection.execute(events.where(note_events.c.note_id.in_(ids))).all():
            event = Event(**json.loads(row.payload))
            if (note := _scrubbed(event.note, config)) != event.note:
                payload = replace(event, note=note).encode()
                old = {"venue": venue, "note_id": row.note_id, "digest": row.digest}
                connection.execute(delete(note_events).filter_by(**old))
                new = {**row._asdict(), "digest": digest(payload), "payload": payload}
                connection.execute(upsert(connection, note_events).on_conflict_do_nothing(), new)
                changed.add(row.note_id)
    for ids in batches(sorted(changed)):
        mark(connection, venue, JobKind.READ, event_log.forums_of(connection, venue, ids))
    return changed


def _forget_polled_names(connection: Connection, venue: str) -> bool:
    """Delete the reviewers' names that came from OpenReview's groups. Returns whether any had."""
    unnamed = {
        number: replace(panel, seats=panel.seats and tuple(seat.unnamed() for seat in panel.seats))
        for number, panel in PANELS.all(connection, venue).items()
    }
    return bool(PANELS.replace_all(connection, venue, unnamed))


def _scrubbed(note: dict[str, Any], config: VenueConfig) -> dict[str, Any]:
    """Return the note without confidential answers, and without names unless they are shown."""
    form = form_for_any_track(config)
    banned = set(map(column_key, form.confidential)) - set(map(column_key, form.ethics or ()))
    content = note["content"]
    answers = () if note.get("forum") == note["id"] else content
    named = (key for key in answers if column_key(key) in banned)
    hidden = {key: DELETE for key in named if is_confidential(key, content[key], form)}
    note = note | {"content": content | hidden}
    if "assignments" in note and not config.show_names:
        note["assignments"] = [
            {key: value for key, value in seat.items() if key not in ("name", "email")}
            for seat in note["assignments"]
        ]
    return note


class _ConfidentialAnswers:
    """Finds the stored answers to the questions that the settings call confidential."""

    def __init__(self, connection: Connection, venue: str, config: VenueConfig) -> None:
        self._config = config
        self._tracks = _tracks(connection, venue)
        self._forms = list(_FORMS.all(connection, venue).values())
        self._by_submission: dict[str, set[str]] = {}

    def headings_in(self, review: Review) -> list[str]:
        id = review.submission_id
        if id not in self._by_submission:
            self._by_submission[id] = set(map(column_key, self._headings_for(id)))
        return [one for one in _headings(review) if column_key(one) in self._by_submission[id]]

    def _headings_for(self, submission_id: str) -> Iterator[str]:
        """Yield the headings under which a submission's confidential answers would be stored."""
        track = self._tracks.get(submission_id, "")
        forms = [form for form in self._forms if submission_id in form.submission_ids]
        for form in forms or [ImportedForm("", (), frozenset())]:
            names = form_settings(self._config, track, form.name).confidential
            keys = set(map(column_key, names))
            asked = (text for key, text in form.wordings if column_key(key) in keys)
            for question in (*names, *asked):
                yield wording.title(question)
                if wording.is_last_word(question):
                    yield LAST_WORD


def _withhold_uncertain_answers(connection: Connection, venue: str, config: VenueConfig) -> bool:
    """Hide the answers that may be confidential, where their questions were not stored.

    Returns whether that changed anything. Nothing is deleted, since most of them will be harmless.
    """
    ids, tracks = list(WITHHELD.all(connection, venue)), _tracks(connection, venue)
    by_track: dict[str, list[Review]] = defaultdict(list)
    for review in load_reviews_in_full(connection, venue, ids):
        by_track[tracks.get(review.submission_id, "")].append(review)
    uncertain = {
        track: frozenset(_uncertain_headings(reviews, form_settings(config, track)))
        for track, reviews in by_track.items()
    }
    withheld = {id: uncertain.get(tracks.get(id, ""), frozenset()) for id in ids}
    return bool(WITHHELD.replace_all(connection, venue, withheld))


def _uncertain_headings(reviews: Sequence[Review], form: FormConfig) -> set[str]:
    """Return the headings of one track's reviews that may belong to a confidential question."""
    everything = {heading for review in reviews for heading in _headings(review)}
    prose = {section.name.lower() for review in reviews for section in review.sections}
    banned = set(map(column_key, form.confidential))
    numbers = [int(found[1]) for name in banned if (found := _QUESTION_NUMBER.fullmatch(name))]
    latest = {one.id: one for one in sorted(reviews, key=lambda r: (not r.before_rebuttal, r.at))}
    dropped = everything - {heading for one in latest.values() for heading in _headings(one)}
    allowed = {*map(column_key, (*(form.prose or ()), *(form.aspects or ())))} - banned
    vouched = allowed | set(map(column_key, form.for_authors))
    uncertain: set[str] = set()
    if len(prose) > len(vouched):
        questions = [Question(heading, heading) for heading in prose]
        doubts = [*doubtful(questions), *(one for one in questions if one.is_confidential)]
        uncertain = {one.key for one in doubts if column_key(one.key) not in vouched}
    if len(dropped) >= len(numbers) > 0:
        # A later import, made with these settings, has left the confidential questions out.
        uncertain |= dropped
    elif numbers and len(everything) > len(allowed):
        # Answers are stored in the form's order, so one that ever comes fourth can't be Q3.
        later = {one.name.lower() for review in reviews for one in review.sections[max(numbers) :]}
        uncertain |= everything - later
    return {heading for heading in uncertain if column_key(heading) not in allowed}


def _headings(review: Review) -> set[str]:
    """Return the headings of all that `without_answers` can take out of a review."""
    names = (section.name.lower() for section in (*review.sections, *review.other_answers))
    last_word = [LAST_WORD] if review.last_word else []
    return {*names, *review.aspects, *review.aspect_words, *last_word}


def _tracks(connection: Connection, venue: str) -> dict[str, str]:
    submissions = load_submissions(connection, venue, with_deleted=True)
    return {id: submission.track for id, submission in submissions.items()}


def form_settings(config: VenueConfig, *tracks: str) -> FormConfig:
    """Return the settings of the first of these tracks that has its own, or else the venue's."""
    configured = {column_key(name): name for name in config.tracks}
    own = (configured[key] for key in map(column_key, tracks) if key in configured)
    return form_config(config, next(own, ""))


def _with_audience(record: AnyRecord, audience: Audience) -> AnyRecord:
    """Give a decision from an export this audience. OpenReview's decisions name their own."""
    if not isinstance(record, Decision):
        return record
    # A decision that an OpenReview submission only implies has the same id, but no date.
    is_exported = record.id == f"{record.submission_id}-decision" and record.at != UNDATED
    return replace(record, audience=audience) if is_exported else record


def _is_switched_off(old: VenueConfig, new: VenueConfig, *switches: str) -> bool:
    return any(getattr(old, name) and not getattr(new, name) for name in switches)
