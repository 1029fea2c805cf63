"""OpenReview notes, API v1 or v2, as records: from a dump, or one at a time from a live venue."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from ...core.config import FormConfig, VenueConfig
from ...core.errors import InputError, Problem
from ...core.pseudonyms import Pseudonyms
from ...core.records import Comment, Export, Role, Submission
from ..batch import Batch, Draft
from ..forms import wording
from ..forms.detection import Detection
from ..forms.form import Form
from ..forms.questions import Question
from ..forms.reviews import detections, survey_drafts
from .notes_records import add_note, signed_name
from .notes_shape import Json, Kind, MalformedNoteError, Note, as_text, hides_from_authors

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

    Without `form`, each review's own fields have to show which is which. A bad note becomes one of
    the export's problems and never an exception. Chairside's own reports yield nothing.
    """
    batch = Batch(config=config, pseudonyms=pseudonyms, as_of=seen)
    for index, item in enumerate(notes, start=1):
        for raw in _flatten(item):
            _add(batch, raw, _LIVE, f"note {index}")
    for draft in batch.drafts:
        try:
            own_form = _form_for(draft, form, config.form)
        except InputError as error:
            batch.problems.append(Problem(_LIVE, draft.place, f"{error.cause}. {error.cure}"))
            own_form = _detect(draft, config.form.model_copy(update={"rating": ""}))
        states, fault = own_form.read(draft.review, draft.answers, draft.hidden)
        batch.records += states
        if fault and not draft.review.deleted:
            batch.problems.append(Problem(_LIVE, draft.place, fault))
    facts = (form or Form()).facts(name=min(batch.names, default=""))
    return Export(facts=facts, records=batch.records, problems=batch.problems)


def read_invitation(invitation: Json, config: VenueConfig) -> Form | None:
    """The form that a review invitation defines, or None if it defines none.

    Raises InputError where the chair has to say which field is the rating.
    """
    paths = (("edit", "invitation", "edit", "note"), ("edit", "note"), ("reply",))
    fields = next(filter(None, (_dig(invitation, *path, "content") for path in paths)), None)
    if not isinstance(fields, dict):
        return None
    questions = [_question(key, spec) for key, spec in fields.items() if isinstance(spec, dict)]
    return Detection(questions, config.form, str(invitation.get("id", _LIVE))).form()


def infer_form(notes: Iterable[Json], config: VenueConfig) -> Form | None:
    """The form that most of these notes' reviews share. Raises InputError as `read_invitation`."""
    batch = Batch(config=config, pseudonyms=Pseudonyms(b""))  # Only the answers are of use.
    for raw in _flatten(list(notes)):
        _add(batch, raw, _LIVE, "")
    return next((detection.form() for _, _, detection in detections(batch)), None)


def kind_of(note: Json) -> Kind | None:
    """None for a note that yields no record: malformed, of an unknown kind, or our own report."""
    try:
        kind = Note.parse({**note, "content": note.get("content") or {}}).kind
    except MalformedNoteError:
        return None
    return None if kind in (Kind.OTHER, Kind.OWN_REPORT) else kind


def is_confidential(name: str, field: object, config: FormConfig) -> bool:
    """Whether a review's field is for chairs alone, so that it need not even be stored.

    A rating or a confidence is always needed, whoever else may see it.
    """
    value, readers = (
        (field.get("value"), field.get("readers")) if isinstance(field, dict) else (field, None)
    )
    question = Question(
        name, name, Counter([as_text(value)]), is_restricted=hides_from_authors(readers)
    )
    detection = Detection([question], config, _LIVE)
    if any(map(detection.find, (config.rating, config.rating_after, config.confidence))):
        return False
    is_score = question.is_about(wording.OVERALL) or question.is_about(wording.CONFIDENCE)
    if is_score and (question.is_numeric or question.has_verdicts or not as_text(value)):
        return False
    if any(map(detection.find, config.confidential)):
        return True
    is_wanted = any(map(detection.find, (*(config.prose or ()), *(config.aspects or ()))))
    return question.is_confidential and not is_wanted


def add_dump(batch: Batch, items: Iterable[tuple[str, Any]], source: str, earlier: bool) -> int:
    """Adds a file's notes, each given with its place, and returns how many there were.

    Of an earlier state only the reviews count.
    """
    count = 0
    own = Batch(config=batch.config, pseudonyms=batch.pseudonyms, as_of=batch.as_of)
    originals = set()
    for place, item in items:
        for raw in _flatten(item):
            count += _add(own if earlier else batch, raw, source, place)
            if isinstance(raw, dict) and isinstance(raw.get("original"), str):
                originals.add(raw["original"])
    batch.problems += own.problems
    batch.drafts += (
        replace(draft, review=replace(draft.review, before_rebuttal=True))
        for draft in own.drafts
        if not draft.review.deleted
    )
    # API v1 keeps a blind submission's original as a second note, which must not count twice.
    batch.records = [r for r in batch.records if r.submission_id not in originals]
    _recognise_authors(batch)
    return count


def _recognise_authors(batch: Batch) -> None:
    """Authors who signed a comment with their own name are known only from the submission."""
    authors = {r.id: r.authors for r in batch.records if isinstance(r, Submission)}
    for index, record in enumerate(batch.records):
        if isinstance(record, Comment) and record.signature:
            forum = record.submission_id
            if any(
                record.signature == signed_name(batch, forum, a) for a in authors.get(forum, ())
            ):
                batch.records[index] = replace(record, role=Role.AUTHOR, signature="")


def _flatten(item: Any) -> Iterator[Any]:
    """The notes in an item: itself, a list, `{"notes": [...]}`, and any replies in `details`."""
    pending = [item]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += reversed(item)
        elif isinstance(item, dict) and "id" not in item and isinstance(item.get("notes"), list):
            pending.append(item["notes"])
        else:
            yield item
            replies = _dig(item, "details", "replies") or _dig(item, "details", "directReplies")
            if isinstance(replies, list):
                pending.append(replies)


def _add(batch: Batch, raw: Any, source: str, place: str) -> bool:
    """Whether `raw` was a note at all."""
    try:
        if not isinstance(raw, dict):
            raise MalformedNoteError("it is not a JSON object")
        note = Note.parse(raw)
        place = f"{place} (id {note.id[:40]})"
        add_note(batch, note, raw, source, place)
    except MalformedNoteError as error:
        batch.problems.append(Problem(source, place, f"the note was skipped because {error}"))
        return False
    return bool(note.invitation) or note.kind is not Kind.SUBMISSION or "forum" in raw


def _form_for(draft: Draft, known: Form | None, config: FormConfig) -> Form:
    if known is None:
        return _detect(draft, config)
    if draft.answers.keys() <= known.titles.keys():
        return known
    # A revision stage adds fields, such as a final rating, that the invitation did not have.
    settled = known.as_config().model_dump(exclude={"prose", "aspects", "rating_after"})
    found = _detect(draft, config.model_copy(update=settled))
    return known.model_copy(
        update={
            "titles": found.titles | known.titles,
            "rating_after": known.rating_after or found.rating_after,
            "prose": (*known.prose, *(key for key in found.prose if key not in known.titles)),
        }
    )


def _detect(draft: Draft, config: FormConfig) -> Form:
    form = Detection(survey_drafts([draft]), config, _LIVE).form()
    return form if config.scale else form.model_copy(update={"scale": None})


def _question(key: str, spec: Json) -> Question:
    param = _dig(spec, "value", "param")
    param = param if isinstance(param, dict) else spec
    lists = ("enum", "items", "value-dropdown", "value-radio", "values-checkbox", "values-dropdown")
    options = next((param[name] for name in lists if isinstance(param.get(name), list)), [])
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


def _dig(item: Any, *keys: str) -> Any:
    for key in keys:
        item = item.get(key) if isinstance(item, dict) else None
    return item
