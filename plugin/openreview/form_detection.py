"""Detects a live venue's review forms from all its reviews together.

One note can't tell whether a short answer is prose, or how far a scale reaches. So now and then
the stored reviews are put through the same steps as those of a file, and the result is kept.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from ...core.config import VenueConfig
from ...core.db.key_value import DerivedTable
from ...core.errors import InputError
from ...core.identifiers import Pseudonyms
from ...core.records import Export, Submission, VenueFacts
from ..importers.batch import ImportBatch, RawReview
from ..importers.files.cells import column_key
from ..importers.forms.form import Form
from ..importers.forms.reviews import FormGroup, understand, venue_facts
from ..importers.forms.wording import LONGEST_OPTION, numbered, short_label
from .event_log import Forum, read_forum
from .notes.conversion import add_note
from .notes.fields import RECOMMENDATION, join_recommendations

# A venue this small has its forms detected after every change, which takes no time worth saving.
_FEW_EVENTS = 300
_GROWTH = 1.25
_LIFE = timedelta(hours=1)


@dataclass(frozen=True, slots=True, kw_only=True)
class DetectedForm:
    """One review form, and the reviews that are read with it."""

    name: str
    stage: str
    tracks: tuple[str, ...]
    form: Form
    is_usual: bool
    """It is the main review stage's, in tracks that have no settings of their own."""
    ratings: tuple[str, ...]
    """The ratings given so far. Any other may show that the scale is not what it seemed."""


@dataclass(frozen=True, slots=True, kw_only=True)
class DetectedForms:
    """The result of a detection, with the state of the venue that it was made from."""

    forms: tuple[DetectedForm, ...] = ()
    """The main review stage first, and then by size."""
    facts: VenueFacts = VenueFacts()  # noqa: RUF009 (it is frozen)
    events: int = 0
    at: datetime | None = None
    config: VenueConfig | None = None
    is_unclear: bool = False
    """The chair has to say which question is the rating. Detecting again would not tell."""

    def is_outgrown(self, events: int) -> bool:
        """Tell whether the venue has changed enough to detect its forms again."""
        is_old = self.at is None or datetime.now(UTC) - self.at > _LIFE
        has_grown = events <= _FEW_EVENTS or events > _GROWTH * self.events
        return events != self.events and (is_old or has_grown)

    def reads_like(self, other: "DetectedForms") -> bool:
        """Tell whether both would read every review in the same way."""

        def essence(detected_forms: DetectedForms) -> list[object]:
            return [replace(detected, ratings=()) for detected in detected_forms.forms]

        return essence(self) == essence(other)

    def form_for(self, raw_review: RawReview, track: str) -> DetectedForm | None:
        """Choose the form of the review's stage that best matches its track and its fields."""

        def similarity(detected: DetectedForm) -> tuple[bool, int]:
            return track in detected.tracks, len(
                raw_review.answers.keys() & detected.form.titles.keys()
            )

        of_stage = (detected for detected in self.forms if detected.stage == raw_review.layout.name)
        return max(of_stage, key=similarity, default=None)


DETECTED_FORMS = DerivedTable("openreview_survey", DetectedForms)


@dataclass(frozen=True, slots=True)
class LiveReader:
    """Converts a live venue's forums to records, with the forms known so far."""

    config: VenueConfig
    pseudonyms: Pseudonyms
    detected_forms: DetectedForms
    declared: Form | None
    """The form in the main stage's invitation. It lists every option, so it outranks detection."""

    def read(self, forum: Forum) -> tuple[Export, bool]:
        """Return the forum's records, and whether its reviews call for a new form detection."""
        batch = _current_notes([forum], self.config, self.pseudonyms)
        track = next((r.track for r in batch.records if isinstance(r, Submission)), "")
        forms, has_news = {}, False
        matches = [
            (raw_review, self.detected_forms.form_for(raw_review, track))
            for raw_review in batch.raw_reviews
        ]
        # As in a file, the first form on which a submission is rated sets its scale.
        rated = [detected for _, detected in matches if detected and detected.form.scale]
        lead = min(rated, key=self.detected_forms.forms.index, default=None)
        for raw_review, detected in matches:
            is_usual = detected.is_usual if detected else self._is_usual(raw_review, track)
            if self.declared and is_usual and not _is_rated_later(raw_review, self.declared):
                continue
            has_news |= detected is None or _is_news(raw_review, track, detected)
            if detected:
                is_on_scale = lead is None or detected.form.scale == lead.form.scale
                form = detected.form if is_on_scale else detected.form.without_rating()
                forms[raw_review.review.id] = form
        export = read_forum(forum, self.config, self.declared, self.pseudonyms, forms)
        if lead and lead.name in self.detected_forms.facts.track_scales:
            # A scale goes by the name of a track, here as in a file.
            export.records = [
                replace(record, track=lead.name) if isinstance(record, Submission) else record
                for record in export.records
            ]
        return export, has_news and not self.detected_forms.is_unclear

    def _is_usual(self, raw_review: RawReview, track: str) -> bool:
        return raw_review.layout.is_main and column_key(track) not in map(
            column_key, self.config.tracks
        )


def detect_forms(
    forums: Iterable[Forum],
    config: VenueConfig,
    pseudonyms: Pseudonyms,
    events: int,
    earlier: DetectedForms,
) -> DetectedForms:
    """Detect the venue's forms from all its forums. `events` is how many events are stored."""
    empty = DetectedForms(events=events, at=datetime.now(UTC), config=config)
    batch = _current_notes(forums, config, pseudonyms, with_earlier_options=True)
    tracks = {record.id: record.track for record in batch.records if isinstance(record, Submission)}
    try:
        groups = understand(batch)
    except InputError:
        # One odd review must not undo what was understood. A review without a form is read by
        # itself, and then names the question that the chair has to settle.
        kept = earlier if earlier.config == config else DetectedForms()
        return replace(empty, forms=kept.forms, facts=kept.facts, is_unclear=True)
    configured = set(map(column_key, config.tracks))
    forms = []
    for group in groups:
        own_tracks = {
            tracks.get(raw_review.review.submission_id, "") for raw_review in group.raw_reviews
        }
        is_usual = configured.isdisjoint(map(column_key, own_tracks))
        forms.append(
            DetectedForm(
                name=group.name,
                stage=group.raw_reviews[0].layout.name,
                tracks=tuple(sorted(own_tracks)),
                form=group.form,
                is_usual=is_usual and group.raw_reviews[0].layout.is_main,
                ratings=tuple(sorted(_all_ratings(group))),
            )
        )
    return replace(empty, forms=tuple(forms), facts=venue_facts(batch, groups))


def _current_notes(
    forums: Iterable[Forum],
    config: VenueConfig,
    pseudonyms: Pseudonyms,
    with_earlier_options: bool = False,
) -> ImportBatch:
    """Collect the forums' submissions and raw reviews as they stand now."""
    batch = ImportBatch(config=config, pseudonyms=pseudonyms)
    earlier: list[RawReview] = []
    for states in (history for forum in forums for history in forum.histories):
        own = ImportBatch(config=config, pseudonyms=pseudonyms)
        for state in states if with_earlier_options else states[-1:]:
            add_note(own, state.note, "OpenReview", "a note")
        batch.records += [record for record in own.records if isinstance(record, Submission)][-1:]
        if own.raw_reviews and not own.raw_reviews[-1].review.deleted:
            batch.raw_reviews.append(own.raw_reviews[-1])
            if own.raw_reviews[-1].layout is not RECOMMENDATION:
                earlier += _earlier_options(own.raw_reviews)
    join_recommendations(batch)
    batch.raw_reviews += earlier
    return batch


def _is_rated_later(raw_review: RawReview, declared: Form) -> bool:
    """Tell whether the review's rating came from a later note, as a journal's does."""
    return declared.rating is None and not raw_review.answers.keys() <= declared.titles.keys()


def _earlier_options(states: list[RawReview]) -> Iterator[RawReview]:
    """Yield the options that a review's earlier states had picked, which are on the scale too."""
    *earlier, current = states
    seen = set(current.answers.items())
    for raw_review in earlier:
        changed = {key: text for key, text in raw_review.answers.items() if (key, text) not in seen}
        seen.update(changed.items())
        if options := {key: text for key, text in changed.items() if len(text) <= LONGEST_OPTION}:
            yield replace(raw_review, answers=options)


def _is_news(raw_review: RawReview, track: str, detected: DetectedForm) -> bool:
    """Tell whether the review has a track, a field or a rating that the form has not seen."""
    is_known = track in detected.tracks and raw_review.answers.keys() <= detected.form.titles.keys()
    return not is_known or not _ratings(raw_review, detected.form).issubset(detected.ratings)


def _all_ratings(group: FormGroup) -> set[str]:
    return {
        rating for raw_review in group.raw_reviews for rating in _ratings(raw_review, group.form)
    }


def _ratings(raw_review: RawReview, form: Form) -> set[str]:
    answers = (raw_review.answers.get(key or "") for key in (form.rating, form.rating_after))
    return {
        f"{option.value:g}" if (option := numbered(answer)) else short_label(answer)[:40]
        for answer in answers
        if answer
    }
