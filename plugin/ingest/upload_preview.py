"""Describes how an upload is understood, and turns a chair's corrections into settings."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from ...core.config import FormConfig, VenueConfig
from ...core.errors import InputError
from ...core.records import Submission
from ...core.scales import Scale
from ..importers.batch import ImportBatch
from ..importers.decisions import DecisionMeaning
from ..importers.files.cells import column_key
from ..importers.forms import wording
from ..importers.forms.description import decision_labels, meanings_by_label
from ..importers.forms.detection import UnknownWordsError
from ..importers.forms.form import Form
from ..importers.forms.questions import Question
from ..importers.forms.reviews import form_config
from .config_changes import Table, with_changes
from .direction_check import UnclearDirectionError
from .inspection import InspectedForm, Inspection, inspect_batch

_SAMPLE_LENGTH = 140
_MOST_RATINGS = 1001
_RANGE = re.compile(r"(\S+) to (\S+)(?: in steps of (\S+))?")


class QuestionRole(StrEnum):
    """What a question is used for. All values but "other" are keys of `FormConfig`."""

    RATING = "rating"
    RATING_AFTER = "rating_after"
    CONFIDENCE = "confidence"
    ASPECT = "aspects"
    PROSE = "prose"
    ETHICS = "ethics"
    OTHER = "other"
    CONFIDENTIAL = "confidential"


_SINGLE_ROLES = (QuestionRole.RATING, QuestionRole.RATING_AFTER, QuestionRole.CONFIDENCE)
_LIST_ROLES = (QuestionRole.ASPECT, QuestionRole.PROSE, QuestionRole.ETHICS)
_SECRET_ROLES = (QuestionRole.CONFIDENTIAL, QuestionRole.ETHICS)


@dataclass(frozen=True, slots=True)
class QuestionPreview:
    """One question, with the use that Chairside has chosen for it and a sample answer."""

    name: str
    """What the settings call it."""
    title: str
    role: QuestionRole
    sample: str
    spellings: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class FormPreview:
    """One review form, as the chair is asked to confirm it."""

    name: str
    track: str
    """The entry under `tracks` in the settings that governs it, or "" for `form`."""
    questions: list[QuestionPreview]
    scale: Scale | None
    higher_is_better: bool | None
    """None where the chair has to say."""
    words: dict[str, float | None]
    doubts: list[str]
    open_question: str
    """What the chair has to settle before anything can be kept."""

    @property
    def lacks_rating(self) -> bool:
        """The open question is which question gives the overall rating."""
        return bool(self.open_question) and not (self.scale or self.words)


@dataclass(frozen=True, slots=True, kw_only=True)
class UploadPreview:
    """What the chair is shown of an upload before it is stored."""

    submissions: int
    reviews: int
    forms: list[FormPreview]
    decisions: dict[str, tuple[DecisionMeaning, int]]
    """Each label's meaning, and how many submissions have it."""
    notices: list[str]
    is_settled: bool


@dataclass(frozen=True, slots=True)
class FormAnswers:
    """What the chair has left or chosen for one form, in the order in which it was shown."""

    roles: list[QuestionRole]
    scale: str
    higher_is_better: bool | None
    words: list[str]
    has_no_rating: bool


def describe_batch(batch: ImportBatch, hidden: Collection[str]) -> UploadPreview:
    """Describe the files as if the `hidden` submissions were not in them."""
    hidden_reviews = {r.review.id for r in batch.raw_reviews if r.review.submission_id in hidden}
    batch = replace(
        batch,
        records=[one for one in batch.records if one.submission_id not in hidden],
        raw_reviews=[raw for raw in batch.raw_reviews if raw.review.submission_id not in hidden],
        earlier_ratings=[r for r in batch.earlier_ratings if r.review_id not in hidden_reviews],
    )
    notices = list(batch.notices)
    inspection = inspect_batch(batch)
    notices += (f"Left out: {what} ({count:,})." for what, count in sorted(batch.left_out.items()))
    notices += (f"Not read in full: {problem}." for problem in batch.problems)
    labels = decision_labels(batch.records)
    outcomes = meanings_by_label(batch.records, batch.config)
    return UploadPreview(
        submissions=len({one.submission_id for one in batch.records if not one.deleted}),
        reviews=len({raw.review.id for raw in batch.current_reviews if not raw.review.deleted}),
        forms=[_describe_form(inspection, form) for form in inspection.forms],
        decisions={label: (outcomes[label], count) for label, count in sorted(labels.items())},
        # The readers' notices count and name submissions, and don't say which.
        notices=[] if hidden else notices,
        is_settled=not isinstance(inspection.outcome, InputError),
    )


def submissions_in(batch: ImportBatch) -> list[Submission]:
    """Return the batch's submissions, with a bare one for each that only its reviews name."""
    listed = [record for record in batch.records if isinstance(record, Submission)]
    ids = {raw.review.submission_id for raw in batch.raw_reviews} - {one.id for one in listed}
    return [*listed, *(Submission(id=id) for id in ids)]


def _describe_form(inspection: Inspection, inspected: InspectedForm) -> FormPreview:
    name, detector, form = inspected.name, inspected.detector, inspected.form
    outcome, open_question, doubts = inspection.outcome, "", list(detector.doubts)
    words: dict[str, float | None] = {}
    if isinstance(form, InputError):
        open_question, rating = form.cause, None
        if isinstance(form, UnknownWordsError):
            words = {word: detector.config.words.get(word) for word in form.words}
            rating = detector.rated[0].key
        unrated = replace(detector, config=detector.config.model_copy(update={"rating": ""}))
        form = unrated.form().model_copy(update={"rating": rating})
    scale = form.scale
    higher_is_better = scale.higher_is_better if scale else None
    if scale and isinstance(outcome, UnclearDirectionError) and outcome.values == scale.values:
        open_question, higher_is_better = outcome.cause, None
    elif scale and not isinstance(outcome, InputError):
        turned = {paper.scale.values for paper in outcome[0].papers if paper.scale.turned}
        higher_is_better = scale.higher_is_better != (scale.values in turned)
    return FormPreview(
        name=name,
        track="" if detector.section == "form" else name,
        questions=[_describe_question(q, form, inspected.by_wording) for q in detector.questions],
        scale=scale,
        higher_is_better=higher_is_better,
        words=words or {**form.words},
        doubts=doubts,
        open_question=open_question,
    )


def _describe_question(question: Question, form: Form, by_wording: bool) -> QuestionPreview:
    keys: dict[QuestionRole, list[str | None]] = {
        QuestionRole.RATING: [form.rating],
        QuestionRole.RATING_AFTER: [form.rating_after],
        QuestionRole.CONFIDENCE: [form.confidence],
        QuestionRole.ETHICS: list(form.ethics),
        QuestionRole.CONFIDENTIAL: list(form.confidential),
        QuestionRole.ASPECT: list(form.aspects),
        QuestionRole.PROSE: [*form.prose, *form.last_word],
    }
    role = next((role for role in keys if question.key in keys[role]), QuestionRole.OTHER)
    is_secret = role in _SECRET_ROLES or (question.is_confidential and question.is_prose)
    answers = [] if is_secret else sorted(question.answers.elements(), key=len)
    typical = answers[len(answers) // 2] if answers else ""
    return QuestionPreview(
        name=wording.headline(question.wording) if by_wording else question.key,
        title=wording.title(question.wording),
        role=role,
        sample=typical[:_SAMPLE_LENGTH] + ("…" if len(typical) > _SAMPLE_LENGTH else ""),
        spellings=question.spellings,
    )


def corrected(
    config: VenueConfig,
    preview: UploadPreview,
    forms: Iterable[FormAnswers],
    meanings: Mapping[str, str],
) -> VenueConfig:
    """Return the settings with what the chair has changed.

    What they left alone stays unset, so that a later export's new questions are still recognised.
    """
    for form, answers in zip(preview.forms, forms, strict=True):
        if changes := _form_changes(form, answers, form_config(config, form.track)):
            section = {"tracks": {form.track: changes}} if form.track else {"form": changes}
            config = with_changes(config, section)
    decisions = {
        label: meanings[label]
        for label, (outcome, _) in preview.decisions.items()
        if meanings[label] != outcome.value
    }
    return with_changes(config, {"decisions": decisions}) if decisions else config


def _form_changes(form: FormPreview, answers: FormAnswers, config: FormConfig) -> Table:
    """Return the settings that follow from the chair's answers about one form."""
    changes = _role_changes(form, answers.roles, config)
    if form.lacks_rating:
        if "rating" not in changes and not answers.has_no_rating:
            cure = "Choose one below, or say that the form has none."
            raise InputError("The overall rating", "no question is used for it", cure)
        changes = {"rating": "", "rating_after": ""} | changes
    if "rating" in changes:
        # The scale on the page was that of another question.
        return changes | {"scale": None, "higher_is_better": None, "words": {}}
    typed = dict(zip(form.words, answers.words, strict=True))
    words = {word: _number(text, f'The value of "{word}"') for word, text in typed.items()}
    if words != form.words:
        changes |= {"words": words, "scale": None}
    elif form.scale and answers.scale and answers.scale != scale_text(form.scale):
        changes["scale"] = read_scale_text(answers.scale)
    if answers.higher_is_better not in (None, form.higher_is_better):
        changes["higher_is_better"] = answers.higher_is_better
    return changes


def _role_changes(form: FormPreview, roles: list[QuestionRole], config: FormConfig) -> Table:
    """Return the settings that follow from the uses that the chair gave the questions."""
    changes: Table = {}
    chosen = list(zip(form.questions, roles, strict=True))
    for role in (*_SINGLE_ROLES, *_LIST_ROLES):
        names = [question.name for question, own in chosen if own is role]
        if role in _SINGLE_ROLES and len(names) > 1:
            both = " and ".join(f'"{q.title}"' for q, own in chosen if own is role)
            raise InputError(both, "only one question can have that use", "Change the other.")
        if names != [question.name for question in form.questions if question.role is role]:
            changes[role.value] = "".join(names) if role in _SINGLE_ROLES else names
    secret = QuestionRole.CONFIDENTIAL
    banned = [q for q, role in chosen if role is secret and q.role is not secret]
    opened = [q for q, role in chosen if q.role is secret and role not in _SECRET_ROLES]
    if banned or opened:
        changes["confidential"] = _moved(config.confidential, add=banned, remove=opened)
        changes["for_authors"] = _moved(config.for_authors, add=opened, remove=banned)
    return changes


def _moved(
    names: Iterable[str], add: list[QuestionPreview], remove: list[QuestionPreview]
) -> list[str]:
    gone = {spelling for question in (*add, *remove) for spelling in question.spellings}
    return [*(name for name in names if column_key(name) not in gone), *(q.name for q in add)]


def scale_text(scale: Scale) -> str:
    """Write a scale's values as `read_scale_text` reads them."""
    return str(Scale(scale.values))


def read_scale_text(text: str) -> list[float]:
    """Read a scale such as "1 to 10", "1 to 5 in steps of 0.5" or "1, 3, 6, 8"."""
    source, values = "The scale", []
    if ends := _RANGE.fullmatch(re.sub(r"(?<=\d)\s*[-–]\s*(?=\d+$)", " to ", text.strip())):
        low, high, step = (_number(part or "1", source) for part in ends.groups())
        if step > 0 and 0 < (high - low) / step < _MOST_RATINGS:
            values = [round(low + step * i, 6) for i in range(round((high - low) / step) + 1)]
    else:
        values = [_number(part, source) for part in re.findall(r"[^\s,;]+", text)]
    if len(set(values)) < 2:
        raise InputError(source, f'"{text}" is not a scale', "Write 1 to 10, or 1, 3, 6, 8.")
    return values


def _number(text: str, source: str) -> float:
    try:
        value = float(text.replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(source, f'"{text}" is not a number', "Write one such as 4 or 2.5.")
    return value
