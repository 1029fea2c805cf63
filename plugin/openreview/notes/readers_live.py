"""A live venue's notes, API v1 or v2, as records, and its review invitation as a form."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from ....core.config import FormConfig, VenueConfig
from ....core.errors import InputError, Problem
from ....core.permissions_pseudonyms import Pseudonyms
from ....core.records import Export
from ...importers.batch import FormLayout, ImportBatch, RawReview
from ...importers.forms import wording
from ...importers.forms.detection import FormDetector
from ...importers.forms.form import Form
from ...importers.forms.questions import Question
from ...importers.forms.reviews import questions_of, read_raw_review
from .conversion_dispatch import add_note
from .fields_journals import join_recommendations
from .note import Json, as_text, dig, hides_from_authors
from .note_nesting import flatten

_LIVE = "OpenReview"


def read_notes(
    notes: Iterable[Json],
    *,
    config: VenueConfig,
    pseudonyms: Pseudonyms,
    form: Form | None = None,
    seen: datetime | None = None,
) -> Export:
    """Reads live notes. Each is read by itself, so their order and batching change nothing.

    Only a journal's recommendation has to come together with its review.
    Without `form`, each review's own fields have to show which is which. A bad note becomes one of
    the export's problems and never an exception. Chairside's own reports yield nothing.
    """
    batch = ImportBatch(config=config, pseudonyms=pseudonyms, as_of=seen)
    if form and form.scale and form.scale.provisional:
        form = form.model_copy(update={"scale": None})  # A guess must not turn a rating away.
    for index, item in enumerate(notes, start=1):
        for raw in flatten(item):
            add_note(batch, raw, _LIVE, f"note {index}")
    join_recommendations(batch)
    for raw_review in batch.raw_reviews:
        try:
            own_form = _form_for(raw_review, form, config.form)
        except InputError as error:
            # The text is kept, and the rating follows once the chair has answered.
            batch.problems.append(Problem(_LIVE, raw_review.place, f"{error.cause}. {error.cure}"))
            own_form = _detect(raw_review, config.form.model_copy(update={"rating": ""}))
        states, fault = read_raw_review(raw_review, own_form)
        batch.records += states
        if fault and not raw_review.review.deleted:
            batch.problems.append(Problem(_LIVE, raw_review.place, fault))
    return Export(facts=(form or Form()).facts(), records=batch.records, problems=batch.problems)


def read_invitation(invitation: Json, config: VenueConfig) -> Form | None:
    """The form that a review invitation defines, or None if it defines none.

    Raises InputError where the chair has to say which field is the rating.
    """
    paths = (("edit", "invitation", "edit", "note"), ("edit", "note"), ("reply",))
    fields = next(filter(None, (dig(invitation, *path, "content") for path in paths)), None)
    if not isinstance(fields, dict):
        return None
    questions = [_question(key, spec) for key, spec in fields.items() if isinstance(spec, dict)]
    return FormDetector(questions, config.form, str(invitation.get("id", _LIVE))).form()


def is_confidential(name: str, field: object, config: FormConfig) -> bool:
    """Whether a review's field is for chairs alone, so that it need not even be stored.

    A rating or a confidence is always needed, whoever else may see it.
    """
    answer = as_text(field.get("value") if isinstance(field, dict) else field)
    is_restricted = hides_from_authors(dig(field, "readers"))
    question = Question(name, name, Counter([answer]), is_restricted=is_restricted)
    detection = FormDetector([question], config, _LIVE)
    if any(map(detection.find, (config.rating, config.rating_after, config.confidence))):
        return False
    is_score = question.is_about(wording.OVERALL) or question.is_about(wording.CONFIDENCE)
    if is_score and (question.is_numeric or question.has_verdicts or not answer):
        return False
    if any(map(detection.find, config.confidential)):
        return True
    is_wanted = any(map(detection.find, (*(config.prose or ()), *(config.aspects or ()))))
    return question.is_confidential and not is_wanted


def _form_for(raw_review: RawReview, known: Form | None, config: FormConfig) -> Form:
    if known is None:
        return _detect(raw_review, config)
    if raw_review.answers.keys() <= known.titles.keys():
        return known
    # A revision stage adds fields, such as a final rating, that the invitation did not have.
    settled = known.as_config().model_dump(include={"rating", "confidence", "words"})
    layout = FormLayout(wordings=tuple((key, key) for key in known.titles))
    found = _detect(replace(raw_review, layout=layout), config.model_copy(update=settled))
    return known.with_questions_of(found)


def _detect(raw_review: RawReview, config: FormConfig) -> Form:
    return FormDetector(questions_of([raw_review]), config, _LIVE).form()


def _question(key: str, spec: Json) -> Question:
    param = dig(spec, "value", "param")
    param = param if isinstance(param, dict) else spec
    lists = ("enum", "items", "value-dropdown", "value-radio", "values-checkbox", "values-dropdown")
    offered = (param.get(name) for name in lists)
    options: list[object] = next((each for each in offered if isinstance(each, list)), [])
    ends = param.get("range") or [param.get("minimum"), param.get("maximum")]
    if not options and isinstance(ends, list) and [type(end) for end in ends] == [int, int]:
        options = list(range(ends[0], min(ends[1], ends[0] + 100) + 1))
    is_text = not options and param.get("type", "string") == "string"
    return Question(
        key,
        key,
        Counter(map(_option_text, options)),
        is_choice=not is_text or "value-checkbox" in param,
        is_restricted=hides_from_authors(spec.get("readers")),
        lists_all_options=bool(options),
    )


def _option_text(option: object) -> str:
    if not isinstance(option, dict):
        return as_text(option)
    value, description = as_text(option.get("value")), as_text(option.get("description"))
    if not isinstance(option.get("value"), int | float) or not description:
        return value
    return description if description.startswith(value) else f"{value}: {description}"
