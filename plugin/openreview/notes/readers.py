"""Reads many notes into records, from a file or from a live venue."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from ....core.config import FormConfig, VenueConfig
from ....core.errors import InputError, Problem
from ....core.identifiers import Pseudonyms
from ....core.records import AnyRecord, Assignment, Comment, Export, Role, Submission
from ...importers.batch import FormLayout, ImportBatch, RawReview
from ...importers.files.sources import Source
from ...importers.format_reader import FormatReader, Items
from ...importers.forms import wording
from ...importers.forms.detection import FormDetector
from ...importers.forms.form import Form
from ...importers.forms.questions import Question
from ...importers.forms.reviews import questions_of, read_raw_review
from ..names import COMMITMENT_READERS, UNKNOWN_ROLES, own_name
from .conversion import add_note, convert_note, parse_note, signed_name
from .fields import join_recommendations
from .kinds import NoteKind, kind_by_name
from .note import (
    Json,
    Note,
    as_text,
    dig,
    flatten,
    hides_from_authors,
    infer_role_names,
    paper_number,
)

LINK_FIELD = "paper_link"
_FORUM_LINK = re.compile(r"openreview\.net/(?:forum|pdf)\?(?:\S*&)?id=([\w-]+)")
# The paper's fate at ARR, and who was late there, say nothing about it at the conference.
_ARRS_OWN = (
    NoteKind.DECISION,
    NoteKind.WITHDRAWAL,
    NoteKind.DESK_REJECTION,
    NoteKind.REVERSION,
    NoteKind.ABSENCE,
)


def linked_forum(submission: Note) -> str | None:
    """Return the id of the ARR forum that a commitment's `paper_link` names, if any."""
    match = _FORUM_LINK.search(as_text(submission.values.get(LINK_FIELD)))
    return match[1] if match else None


def is_shared(note: Note) -> bool:
    """Tell whether ARR has made the note public, or opened it to the conference."""
    return not {"everyone", COMMITMENT_READERS}.isdisjoint(map(own_name, note.readers))


def is_handed_over(reply: Note) -> bool:
    """Tell whether a note of the ARR forum goes to the commitment. ARR's discussion does not."""
    kind = kind_by_name(reply.name)
    is_open = is_shared(reply) or not hides_from_authors(list(reply.readers))
    is_wanted = kind in (NoteKind.REVIEW, NoteKind.META_REVIEW) or (
        is_open and kind not in _ARRS_OWN
    )
    return is_wanted and reply.id != reply.forum


def commitments_by_forum(notes: Iterable[Note]) -> dict[str, str]:
    """Map the id of each linked forum among the notes to the id of its commitment."""
    venues: dict[str, str] = {}
    links = []
    for note in notes:
        venues[note.forum] = note.venue or venues.get(note.forum, "")
        if note.id == note.forum and not note.deleted and (forum := linked_forum(note)):
            is_active = not re.search("Withdrawn|Desk_Rejected", note.text("venueid"))
            links.append((is_active, note.number or 0, note.id, forum))
    # Authors type the link, so one to a submission of the same venue must not swallow that paper.
    # Of two commitments of one paper, the one that stands gets the reviews.
    return {
        forum: id
        for _, _, id, forum in sorted(links)
        if venues.get(forum, venues[id]) != venues[id]
    }


def moved_to(commitment: str, reply: Note) -> Note:
    """Return a reply from the ARR forum as if it had been posted under the commitment."""
    replyto = commitment if reply.replyto == reply.forum else reply.replyto
    return replace(reply, forum=commitment, replyto=replyto)


INSTALLATION_KEY = "pulled_by"
"""Added to a pulled submission, to tell which installation's secret key made its pseudonyms."""
PARTIAL_KEY = "partial"
"""Added to a pulled submission: whether the pull held only one area chair's submissions."""


class OpenReviewNotes(FormatReader):
    """Reads OpenReview's notes from JSON files.

    Notes wait for `flush`, because what one means can depend on a later note or another file.
    """

    def __init__(self, batch: ImportBatch) -> None:
        super().__init__(batch)
        self._waiting: dict[bool, deque[tuple[Note, str, str]]] = {False: deque(), True: deque()}
        """Each note with its file and place, by whether it is of the state before the rebuttal."""
        self._commitments: dict[str, str] = {}
        self._originals: set[str] = set()
        self._numbers: dict[str, str] = {}
        self._assignments: set[Assignment] = set()
        self._assigned_at: dict[str, datetime] = {}
        """By forum, the time of the latest note that lists its reviewers."""

    def add_json(self, first: Any, items: Items, source: Source, earlier: bool) -> bool:
        """Look for notes in the whole file. That uses up `items`, so no reader can follow."""
        problems: list[Problem] = []
        has_notes = False
        for place, item in items:
            for raw in flatten(item):
                if note := parse_note(raw, source.name, place, problems):
                    has_notes = True
                    self._check_pull_marks(note, source.name, earlier)
                    self._waiting[earlier].append((note, source.name, place))
                    if not self._numbers.get(note.forum):
                        self._numbers[note.forum] = paper_number(raw)
                    if isinstance(raw.get("original"), str) and raw["original"] != raw["id"]:
                        self._originals.add(raw["original"])
        if has_notes:
            self.batch.problems += problems
        return has_notes or not problems

    def _check_pull_marks(self, note: Note, source: str, earlier: bool) -> None:
        """Check that a pulled note has our pseudonyms, and record whether the pull was partial."""
        batch, extras = self.batch, note.extras
        is_checked = batch.is_import and INSTALLATION_KEY in extras
        if is_checked and extras[INSTALLATION_KEY] != batch.pseudonyms(INSTALLATION_KEY):
            cause = "it was pulled under another secret key, so no conflict would be recognised"
            raise InputError(source, cause, "Run `chairside pull` with this installation.")
        if not earlier and isinstance(is_partial := extras.get(PARTIAL_KEY), bool):
            # A part that comes together with the whole venue adds nothing to it.
            batch.is_partial = is_partial and batch.is_partial is not False

    def flush(self) -> None:
        """Convert the waiting notes. Of the state before the rebuttal, only reviews are kept."""
        batch, start = self.batch, len(self.batch.records)
        for note, source, place in self._take_waiting(earlier=False):
            convert_note(batch, note, source, place)
            if "assignments" in note.extras and note.id in batch.fully_assigned:
                at = note.modified or batch.at
                self._assigned_at[note.id] = max(at, self._assigned_at.get(note.id, at))
        self._assignments.update(r for r in batch.records[start:] if isinstance(r, Assignment))

        before = ImportBatch(config=batch.config, pseudonyms=batch.pseudonyms, as_of=batch.as_of)
        for note, source, place in self._take_waiting(earlier=True):
            convert_note(before, note, source, place)
        batch.problems += before.problems
        batch.raw_reviews += (
            replace(raw, review=replace(raw.review, before_rebuttal=True))
            for raw in before.raw_reviews
            if not raw.review.deleted
        )

    def _take_waiting(self, earlier: bool) -> Iterator[tuple[Note, str, str]]:
        """Yield the notes with their venue's role names, and ARR's moved to their commitments."""
        waiting = self._waiting[earlier]
        by_venue: dict[str, list[Note]] = defaultdict(list)
        for note, _, _ in waiting:
            by_venue[note.venue].append(note)
        roles = {venue: infer_role_names(by_venue.pop(venue)) for venue in list(by_venue)}
        self._commitments |= commitments_by_forum(note for note, _, _ in waiting)
        # Each note is let go as soon as it is converted, which saves memory.
        while waiting:
            note, source, place = waiting.popleft()
            if note.roles is UNKNOWN_ROLES:
                note.roles = roles[note.venue]
            if note.forum not in self._commitments:
                yield note, source, place
            elif is_handed_over(note):
                yield moved_to(self._commitments[note.forum], note), source, place

    def finish(self) -> None:
        """Complete the records with what only all the notes together can tell."""
        join_recommendations(self.batch)
        if count := len(self._commitments):
            self.batch.notices.append(
                f"Submissions that take their reviews from the forum in `paper_link`: {count:,}."
            )
        records = list(map(self._with_number, self.batch.records))
        authors = {r.id: r.authors for r in records if isinstance(r, Submission)}
        # API v1 keeps a blind submission's original as a second note, which must not count twice.
        self.batch.records = [
            self._with_role(record, authors.get(record.submission_id, ()))
            for record in records
            if record.submission_id not in self._originals and not self._is_taken_back(record)
        ]

    def _is_taken_back(self, record: AnyRecord) -> bool:
        """Tell whether a later pull no longer lists this assignment."""
        is_pulled = isinstance(record, Assignment) and record in self._assignments
        return is_pulled and record.at < self._assigned_at[record.submission_id]

    def _with_number(self, record: AnyRecord) -> AnyRecord:
        """Give a submission without a number the one in the groups of its replies."""
        if isinstance(record, Submission) and record.number is None:
            number = self._numbers.get(record.id)
            return replace(record, number=int(number)) if number else record
        return record

    def _with_role(self, record: AnyRecord, authors: Iterable[str]) -> AnyRecord:
        """Mark a comment as the authors' if one of them signed it by name."""
        if isinstance(record, Comment) and record.signature:
            names = (signed_name(self.batch, record.submission_id, author) for author in authors)
            if record.signature in names:
                return replace(record, role=Role.AUTHOR, signature="")
        return record


_LIVE = "OpenReview"


def read_notes(
    notes: Iterable[Json],
    *,
    config: VenueConfig,
    pseudonyms: Pseudonyms,
    form: Form | None = None,
    seen: datetime | None = None,
) -> Export:
    """Convert live notes to records. Each is read by itself, so their order changes nothing.

    Only a journal's recommendation has to come together with its review.
    Without `form`, each review's own fields have to show which is which. A bad note becomes one of
    the export's problems and never an exception. Chairside's own reports yield nothing.
    """
    batch = ImportBatch(config=config, pseudonyms=pseudonyms, as_of=seen)
    if form and form.scale and form.scale.provisional:
        form = form.model_copy(update={"scale": None})  # A guess must not turn a rating away.
    for index, raw in enumerate(notes, start=1):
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
    return Export(records=batch.records, problems=batch.problems)


def form_fields(invitation: Json) -> Json | None:
    """Return the fields of the form that a review invitation defines, if it defines one."""
    paths = (("edit", "invitation", "edit", "note"), ("edit", "note"))
    return next(filter(None, (dig(invitation, *path, "content") for path in paths)), None)


def read_form(fields: Json, config: FormConfig, source: str) -> Form:
    """Work out a form from its invitation's fields.

    Raises InputError where the chair has to say which field is the rating.
    """
    questions = [_question(key, spec) for key, spec in fields.items() if isinstance(spec, dict)]
    return FormDetector(questions, config, source).form()


def is_confidential(name: str, field: object, config: FormConfig) -> bool:
    """Tell whether a review's field is for chairs alone, so that it need not even be stored.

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
    """Return the form with which to read a review: the known one, extended if need be."""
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
    """Turn one field of an invitation into a question, with its options as the answers."""
    param = dig(spec, "value", "param")
    param = param if isinstance(param, dict) else spec
    offered = (param.get("enum"), param.get("items"))
    options: list[object] = next((each for each in offered if isinstance(each, list)), [])
    ends = param.get("range") or [param.get("minimum"), param.get("maximum")]
    if not options and isinstance(ends, list) and [type(end) for end in ends] == [int, int]:
        options = list(range(ends[0], min(ends[1], ends[0] + 100) + 1))
    is_text = not options and param.get("type", "string") == "string"
    return Question(
        key,
        key,
        Counter(map(_option_text, options)),
        is_choice=not is_text,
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
