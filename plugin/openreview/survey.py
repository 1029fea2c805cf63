"""A live venue's review forms, as all its reviews together show them.

One note can't tell whether a short answer is prose, or how far a scale reaches. So now and then
the stored reviews are put through the same steps as those of a file, and the result is kept.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from ...core.config import VenueConfig
from ...core.errors import InputError
from ...core.pseudonyms import Pseudonyms
from ...core.records import Export, Submission, VenueFacts
from ...core.store.shelves import DerivedShelf
from ..inputs.batch import Batch, Draft
from ..inputs.files.cells import column_key
from ..inputs.forms.form import Form
from ..inputs.forms.options import LONGEST_OPTION, numbered, short_label
from ..inputs.forms.understanding import Group, understand, venue_facts
from .ledger import Forum, read_forum
from .notes.conversion.dispatch import add_note
from .notes.journals import RECOMMENDATION, join_recommendations

# A venue this small is surveyed after every change, which takes no time worth saving.
_FEW_EVENTS = 300
_GROWTH = 1.25
_LIFE = timedelta(hours=1)


@dataclass(frozen=True, slots=True, kw_only=True)
class SurveyedForm:
    name: str
    stage: str
    tracks: tuple[str, ...]
    form: Form
    is_usual: bool
    """It is the main review stage's, in tracks that have no settings of their own."""
    ratings: tuple[str, ...]
    """The ratings given so far. Any other may show that the scale is not what it seemed."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Survey:
    forms: tuple[SurveyedForm, ...] = ()
    """The main review stage first, and then by size."""
    facts: VenueFacts = VenueFacts()  # noqa: RUF009 (it is frozen)
    events: int = 0
    at: datetime | None = None
    config: VenueConfig | None = None
    is_unclear: bool = False
    """The chair has to say which question is the rating. Surveying again would not tell."""

    def is_outgrown(self, events: int) -> bool:
        is_old = self.at is None or datetime.now(UTC) - self.at > _LIFE
        has_grown = events <= _FEW_EVENTS or events > _GROWTH * self.events
        return events != self.events and (is_old or has_grown)

    def reads_like(self, other: "Survey") -> bool:
        def essence(survey: Survey) -> list[object]:
            return [replace(surveyed, ratings=()) for surveyed in survey.forms]

        return essence(self) == essence(other)

    def form_for(self, draft: Draft, track: str) -> SurveyedForm | None:
        """Of the forms of a review's stage, that of its track which has most of its fields."""

        def likeness(surveyed: SurveyedForm) -> tuple[bool, int]:
            return track in surveyed.tracks, len(draft.answers.keys() & surveyed.form.titles.keys())

        of_stage = (surveyed for surveyed in self.forms if surveyed.stage == draft.layout.name)
        return max(of_stage, key=likeness, default=None)


SURVEY = DerivedShelf("openreview_survey", Survey)


@dataclass(frozen=True, slots=True)
class LiveReader:
    config: VenueConfig
    pseudonyms: Pseudonyms
    survey: Survey
    declared: Form | None
    """The form in the main stage's invitation. It lists every option, so it outranks the survey."""

    def read(self, forum: Forum) -> tuple[Export, bool]:
        """The records, and whether the reviews hold something that the survey has not seen."""
        batch = _current_notes([forum], self.config, self.pseudonyms)
        track = next((r.track for r in batch.records if isinstance(r, Submission)), "")
        forms, has_news = {}, False
        matches = [(draft, self.survey.form_for(draft, track)) for draft in batch.drafts]
        # As in a file, the first form on which a submission is rated sets its scale.
        rated = [surveyed for _, surveyed in matches if surveyed and surveyed.form.scale]
        lead = min(rated, key=self.survey.forms.index, default=None)
        for draft, surveyed in matches:
            is_usual = surveyed.is_usual if surveyed else self._is_usual(draft, track)
            if self.declared and is_usual and not _is_rated_later(draft, self.declared):
                continue
            has_news |= surveyed is None or _is_news(draft, track, surveyed)
            if surveyed:
                is_on_scale = lead is None or surveyed.form.scale == lead.form.scale
                form = surveyed.form if is_on_scale else surveyed.form.without_rating()
                forms[draft.review.id] = form
        export = read_forum(forum, self.config, self.declared, self.pseudonyms, forms)
        if lead and lead.name in self.survey.facts.track_scales:
            # A scale goes by the name of a track, here as in a file.
            export.records = [
                replace(record, track=lead.name) if isinstance(record, Submission) else record
                for record in export.records
            ]
        return export, has_news and not self.survey.is_unclear

    def _is_usual(self, draft: Draft, track: str) -> bool:
        return draft.layout.is_main and column_key(track) not in map(column_key, self.config.tracks)


def take_survey(
    forums: Iterable[Forum],
    config: VenueConfig,
    pseudonyms: Pseudonyms,
    events: int,
    earlier: Survey,
) -> Survey:
    stamp = Survey(events=events, at=datetime.now(UTC), config=config)
    batch = _current_notes(forums, config, pseudonyms, with_earlier_options=True)
    tracks = {record.id: record.track for record in batch.records if isinstance(record, Submission)}
    try:
        groups = understand(batch)
    except InputError:
        # One odd review must not undo what was understood. A review without a form is read by
        # itself, and then names the question that the chair has to settle.
        kept = earlier if earlier.config == config else Survey()
        return replace(stamp, forms=kept.forms, facts=kept.facts, is_unclear=True)
    configured = set(map(column_key, config.tracks))
    forms = []
    for group in groups:
        own_tracks = {tracks.get(draft.review.submission_id, "") for draft in group.drafts}
        is_usual = configured.isdisjoint(map(column_key, own_tracks))
        forms.append(
            SurveyedForm(
                name=group.name,
                stage=group.drafts[0].layout.name,
                tracks=tuple(sorted(own_tracks)),
                form=group.form,
                is_usual=is_usual and group.drafts[0].layout.is_main,
                ratings=tuple(sorted(_all_ratings(group))),
            )
        )
    return replace(stamp, forms=tuple(forms), facts=venue_facts(batch, groups))


def _current_notes(
    forums: Iterable[Forum],
    config: VenueConfig,
    pseudonyms: Pseudonyms,
    with_earlier_options: bool = False,
) -> Batch:
    batch = Batch(config=config, pseudonyms=pseudonyms)
    earlier: list[Draft] = []
    for states in (history for forum in forums for history in forum.histories):
        own = Batch(config=config, pseudonyms=pseudonyms)
        for state in states if with_earlier_options else states[-1:]:
            add_note(own, state.note, "OpenReview", "a note")
        batch.records += [record for record in own.records if isinstance(record, Submission)][-1:]
        if own.drafts and not own.drafts[-1].review.deleted:
            batch.drafts.append(own.drafts[-1])
            if own.drafts[-1].layout is not RECOMMENDATION:
                earlier += _earlier_options(own.drafts)
    join_recommendations(batch)
    batch.drafts += earlier
    return batch


def _is_rated_later(draft: Draft, declared: Form) -> bool:
    """A journal's review form has no rating, so only the survey can tell what one is worth."""
    return declared.rating is None and not draft.answers.keys() <= declared.titles.keys()


def _earlier_options(states: list[Draft]) -> Iterator[Draft]:
    """A rating that was changed later is on the scale too. Earlier prose tells nothing new."""
    *earlier, current = states
    seen = set(current.answers.items())
    for draft in earlier:
        changed = {key: text for key, text in draft.answers.items() if (key, text) not in seen}
        seen.update(changed.items())
        if options := {key: text for key, text in changed.items() if len(text) <= LONGEST_OPTION}:
            yield replace(draft, answers=options)


def _is_news(draft: Draft, track: str, surveyed: SurveyedForm) -> bool:
    is_known = track in surveyed.tracks and draft.answers.keys() <= surveyed.form.titles.keys()
    return not is_known or not _ratings(draft, surveyed.form).issubset(surveyed.ratings)


def _all_ratings(group: Group) -> set[str]:
    return {rating for draft in group.drafts for rating in _ratings(draft, group.form)}


def _ratings(draft: Draft, form: Form) -> set[str]:
    answers = (draft.answers.get(key or "") for key in (form.rating, form.rating_after))
    return {
        f"{option.value:g}" if (option := numbered(answer)) else short_label(answer)[:40]
        for answer in answers
        if answer
    }
