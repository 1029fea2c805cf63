"""Reads a note's fields: ticked options, recommendations, decisions and the people assigned."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from typing import Any, Literal

from ....core.config import VenueConfig
from ....core.identifiers import Pseudonyms, masked
from ....core.records import SECTION_BREAK, Audience, Deadlines, Person
from ...importers.batch import FormLayout, ImportBatch, RawReview
from ...importers.decisions import DecisionMeaning, meaning_of, recommends_acceptance
from ...importers.files.cells import plain_words
from ...importers.forms import questions, wording
from ...importers.forms.questions import Question
from ...importers.forms.wording import numbered, short_label, verdict
from ..names import label_of, pseudonym_of
from .kinds import ISSUE_CODE, NoteKind
from .note import Json, Note, as_text, dig, milliseconds, strings, time_of

PAPER_FLAG = "flagged_for_ethics_review"
TICKED_KINDS = (NoteKind.COMPLAINT, NoteKind.ETHICS_FLAG, NoteKind.GRADE, NoteKind.RECOMMENDATION)

_YES, _NO = ("yes", "true", "1"), ("", "no", "false", "0")
_LONGEST_LABEL = 120
# In the order of their numbers on OpenReview's own form.
_GRADES: dict[str, Literal[-1, 0, 1]] = {"below": -1, "meets": 0, "exceeds": 1}
_GRADE_WORD = re.compile(r"^(?:\d+ )?(?:(below)|(meets?)|(exceeds?|above))(?: expectations?\b|$)")
_NO_RECOMMENDATION = wording.any_of("certification|track|award|comments?")


def ticks_of(note: Note) -> dict[str, Any]:
    """Return the fields without prose of a note whose kind is among the `TICKED_KINDS`.

    The prose of those notes is for chairs alone. Applying this twice changes nothing.
    """
    reduce = {NoteKind.RECOMMENDATION: _recommendation, NoteKind.GRADE: _grade}.get(
        note.kind, _tick
    )
    reduced = {key: reduce(key, value) for key, value in note.values.items()}
    return {key: value for key, value in reduced.items() if value is not None}


def is_ticks(value: object) -> bool:
    """Tell whether the answer to a review's ethics question was picked, and not written."""
    return isinstance(value, list | bool) or questions.is_option(as_text(value))


def is_yes(value: object) -> bool:
    return plain_words(as_text(value)).partition(" ")[0] in _YES


def complaint_codes(note: Note) -> tuple[str, ...] | None:
    """Return what a complaint ticks, or None if it is praise or a flag that was taken back."""
    ticks = ticks_of(note)
    codes = tuple(code for key, tick in ticks.items() for code in _codes(key, tick))
    if "irresponsible" in note.name:
        # The same form serves for praise, which is rated 0.
        is_praise = "great" in note.name and ticks.get("rating") != 1
        return None if is_praise else ("Irresponsible reviewer", *codes)
    if "flag" in note.name or "flag" in ticks:
        if not any(ticks.values()):
            return None
        return codes or (("Insufficient review",) if "insufficient" in note.name else ())
    return codes


def quality_of(note: Note) -> Literal[-1, 0, 1] | None:
    """Return a review's grade from -1 to 1, or None if it is on a scale that we don't know."""
    ticks = ticks_of(note)
    if note.kind is NoteKind.GRADE:
        return next(map(_GRADES.get, ticks.values()), None)
    # ARR's report has a reversed scale: 0 is great, and 1 is unacceptable.
    return 1 if ticks.get("rating") == 0 else -1 if ticks.get("rating") == 1 else None


def is_flag_raised(note: Note) -> bool:
    return any(ticks_of(note).values())


def _codes(key: str, tick: object) -> tuple[str, ...]:
    if isinstance(tick, list):
        return strings(tick)
    return (key,) if tick is True and "flag" not in key.lower() else ()


def _tick(key: str, value: object) -> object:
    """Reduce an answer to what was ticked or picked. Return None for prose."""
    text = as_text(value)
    if ISSUE_CODE.match(key) or (wording.FLAG.search(plain_words(key)) and value is not None):
        # A ticked box holds its own label.
        return plain_words(text).partition(" ")[0] not in _NO
    if isinstance(value, bool):
        return value
    if key == "rating" and (option := numbered(text)):
        return option.value
    if isinstance(value, list) and re.search("issue|reason|problem|categor", key.lower()):
        return [label for label in strings(value) if len(label) <= _LONGEST_LABEL]
    return None


def _grade(key: str, value: object) -> object:
    """Reduce an answer to "below", "meets" or "exceeds". Return None if it is no grade."""
    name, text = plain_words(key), as_text(value)
    if wording.EXPLANATION.search(name) or not re.search("quality|rating", name):
        return None
    if worded := _GRADE_WORD.search(plain_words(text)):
        return list(_GRADES)[(worded.lastindex or 0) - 1]
    is_standard = key == "review_quality" and text in ("0", "1", "2")
    return list(_GRADES)[int(text)] if is_standard else None


def _recommendation(key: str, value: object) -> object:
    """Reduce an answer to its verdict or score. Return None if it is neither."""
    name, text = plain_words(key), as_text(value)
    is_other = _NO_RECOMMENDATION.search(name) or wording.EXPLANATION.search(name)
    if is_other or not wording.SCORE.search(name) or isinstance(value, list | bool):
        return None
    is_option = len(text) <= _LONGEST_LABEL and (numbered(text) or verdict(text) is not None)
    return value if is_option else short_label(text) if verdict(text) is not None else None


RECOMMENDATION_KEY = "recommendation_field"
"""Added to a meta-review's note where the venue has a name of its own for that field."""
DECISIONS_KEY = "decision_meanings"
"""Added to a decision or a meta-review: what the labels of the venue's Decision form mean."""

_ARR_SCORE = "overall_assessment"
_RECOMMENDATIONS = ("recommendation", "preliminary_recommendation", _ARR_SCORE)
# On ARR's scale 2 is "resubmit next cycle", 2.5 is "borderline Findings" and 3 is "Findings".
_ARR_RESUBMIT, _ARR_FINDINGS = 2, 3

_MESSAGES = frozenset({"comment", "rebuttal", "question", "message", "metareview", "review"})
# ICLR 2026 asks how each reviewer's score would have moved, so the answer may open with a number.
_META_REVIEW_PROSE = _MESSAGES | {"summary", "reviewer_concerns", "reviewer_scores"}
# ARR gives these readers of their own only when it releases the meta-review.
_FOR_CHAIRS = wording.any_of("(?:great|poor) reviews|reviews to remove|best paper|^explanation$")


def recommendation_fields(meta_review: Note) -> tuple[str, ...]:
    """List the fields that may hold the recommendation. The first with an answer counts."""
    worded = (key for key in meta_review.values if _is_recommendation(key, meta_review))
    named = strings(meta_review.extras.get(RECOMMENDATION_KEY))
    return ("final_recommendation", *named, *_RECOMMENDATIONS, *worded)


def decision_meanings(note: Note, config: VenueConfig) -> dict[str, str]:
    """Return what the venue's labels mean. The config file's come first, and so override."""
    given = note.extras.get(DECISIONS_KEY)
    known = [meaning.value for meaning in DecisionMeaning]
    venues = {k: v for k, v in given.items() if v in known} if isinstance(given, dict) else {}
    return {**config.decisions, **venues, **config.decisions}


def accepts(meta_review: Note, recommendation: str, config: VenueConfig) -> bool | None:
    """Tell whether the recommendation is to accept, or return None if that is unclear."""
    if DECISIONS_KEY in meta_review.extras:
        config = config.model_copy(update={"decisions": decision_meanings(meta_review, config)})
    score = numbered(recommendation)
    is_arr = "summary_of_reasons_to_publish" in meta_review.values or "/ARR/" in meta_review.venue
    is_on_arr_scale = is_arr and recommendation == meta_review.text(_ARR_SCORE)
    if score is None or not is_on_arr_scale or recommendation in config.decisions:
        return recommends_acceptance(recommendation, config)
    return None if _ARR_RESUBMIT < score.value < _ARR_FINDINGS else score.value >= _ARR_FINDINGS


def reasoning(note: Note, verdict_fields: tuple[str, ...]) -> str:
    """Return the prose of a meta-review or a decision, without the verdict itself."""
    private = filter(is_for_chairs, note.values)
    return message(note, _META_REVIEW_PROSE, frozenset((*verdict_fields, *private)))


def is_for_chairs(key: str) -> bool:
    """Tell whether a field of a meta-review is for chairs alone, going by its name."""
    return _FOR_CHAIRS.search(plain_words(key)) is not None


def message(
    note: Note, always: frozenset[str] = _MESSAGES, never: frozenset[str] = frozenset()
) -> str:
    """Return the prose of a note that is no review, as far as its authors may come to read it."""
    left_out = never | note.hidden | {"title"}
    return SECTION_BREAK.join(
        answer
        for key, answer in note.answers().items()
        if key not in left_out
        and isinstance(note.values[key], str)
        and (key in always or _is_open_prose(key, answer))
    )


def _question(key: str, answer: str) -> Question:
    question = Question(key, key)
    question.answers[answer] = 1
    return question


def _is_open_prose(key: str, answer: str) -> bool:
    return _question(key, answer).is_prose and not wording.is_confidential(key)


def _is_recommendation(key: str, meta_review: Note) -> bool:
    question = _question(key, meta_review.text(key))
    is_verdict = question.is_about(wording.SCORE) and question.has_verdicts
    return is_verdict and key not in _META_REVIEW_PROSE and not wording.is_confidential(key)


STAFFING_KEYS = ("chairs", "assignments", "deadlines")
_LONGEST_NAME = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class AssignedReviewer:
    """A reviewer's place on a submission. The fields are as on `Assignment`."""

    reviewer_id: str
    signature: str
    name: str = ""
    email: str = ""
    known_to: Audience = Audience.PROGRAM_CHAIRS

    def unnamed(self) -> "AssignedReviewer":
        return replace(self, name="", email="")


@dataclass(frozen=True, slots=True, kw_only=True)
class NotePeople:
    """Who works on a submission, and until when. A field is None if the note doesn't say.

    OpenReview keeps this in groups and invitations. We add it to the submission's note, under the
    keys that docs/openreview.md shows.
    """

    chairs: tuple[Person, ...] | None = None
    seats: tuple[AssignedReviewer, ...] | None = None
    deadlines: Deadlines | None = None

    @classmethod
    def read(cls, note: Json, pseudonyms: Pseudonyms, show_names: bool) -> "NotePeople":
        """Read the keys from a note. Any other shape is ignored, as another script's."""
        chairs, seats, dates = map(note.get, STAFFING_KEYS)
        return cls(
            chairs=tuple(_chairs(chairs, pseudonyms)) if _is_table(chairs) else None,
            seats=tuple(_seats(seats, pseudonyms, show_names)) if _is_table(seats) else None,
            deadlines=_deadlines(dates) if isinstance(dates, dict) else None,
        )

    def as_keys(self) -> dict[str, Any]:
        keys: dict[str, Any] = {}
        if self.chairs is not None:
            keys["chairs"] = [_filled(replace(one, id=masked(one.id))) for one in self.chairs]
        if self.seats is not None:
            keys["assignments"] = list(map(_filled, self.seats))
        if self.deadlines is not None:
            dates: dict[str, datetime] = _filled(self.deadlines)
            keys["deadlines"] = {stage: milliseconds(date) for stage, date in dates.items()}
        return keys


def _is_table(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(row, dict) for row in value)


def _filled(item: Person | AssignedReviewer | Deadlines) -> dict[str, Any]:
    return {key: value for key, value in asdict(item).items() if value}


def _line(row: Json, key: str) -> str:
    return " ".join(as_text(row.get(key))[:_LONGEST_NAME].split())


def _chairs(rows: Any, pseudonyms: Pseudonyms) -> Iterator[Person]:
    for row in rows:
        if identity := _line(row, "id"):
            yield Person(
                id=pseudonym_of(identity, pseudonyms),
                signature=label_of(_line(row, "signature")),
                name=_line(row, "name"),
                email=_line(row, "email"),
                is_secondary=row.get("is_secondary") is True,
            )


def _seats(rows: Any, pseudonyms: Pseudonyms, show_names: bool) -> Iterator[AssignedReviewer]:
    for row in rows:
        identity, known_to = _line(row, "reviewer_id"), _line(row, "known_to")
        seat = AssignedReviewer(
            reviewer_id=identity and pseudonym_of(identity, pseudonyms),
            signature=label_of(_line(row, "signature")),
            name=_line(row, "name"),
            email=_line(row, "email"),
            known_to=Audience(known_to) if known_to in list(Audience) else Audience.PROGRAM_CHAIRS,
        )
        if seat.reviewer_id or seat.signature:
            yield seat if show_names else seat.unnamed()


def _deadlines(dates: Json) -> Deadlines:
    return Deadlines(**{stage.name: time_of(dates.get(stage.name)) for stage in fields(Deadlines)})


_NEXT_ROUND = re.compile(r"\b(?:proceed|advance|continue|phase|round|stage)\b")
_STILL_OPEN = re.compile(
    r"\b(?:wait ?list\w*|shepherd\w*|conditional|discuss\w*|borderline|hold)\b"
)


def read_decision_labels(group: Json, stage: Json) -> dict[str, str]:
    """Read each label and its meaning from the venue's group and its Decision invitation."""
    form = dig(stage, "edit", "invitation", "edit", "note", "content")
    offered = dig(form, "decision", "value", "param", "enum")
    offered = offered if isinstance(offered, list) else []
    labels = strings([dig(option, "value") or option for option in offered])
    path = ("content", "accept_decision_options", "value")
    accepting = strings(dig(group, *path) or dig(stage, *path))
    by_label = {label: _meaning(label, accepting) for label in labels or accepting}
    return {
        label: (DecisionMeaning.UNDECIDED if meaning is DecisionMeaning.UNKNOWN else meaning).value
        for label, meaning in by_label.items()
    }


def _meaning(label: str, accepting: tuple[str, ...]) -> DecisionMeaning:
    """Decide what a label means, from its wording and the venue's list of accepting labels."""
    worded, words = meaning_of(label, {}), plain_words(label)
    if label in accepting:
        if "accept" in words:
            return (
                DecisionMeaning.REJECT
                if worded is DecisionMeaning.REJECT
                else DecisionMeaning.ACCEPT
            )
        # AAAI lists "Proceed to Phase 2", so that OpenReview keeps those papers in review.
        return DecisionMeaning.UNDECIDED if _NEXT_ROUND.search(words) else DecisionMeaning.ACCEPT
    is_left_out = worded is DecisionMeaning.ACCEPT and "accept" in words
    is_final = worded is DecisionMeaning.UNKNOWN and not _NEXT_ROUND.search(words)
    if accepting and (is_left_out or is_final):
        return DecisionMeaning.UNDECIDED if _STILL_OPEN.search(words) else DecisionMeaning.REJECT
    return worded


RECOMMENDATION = FormLayout("Recommendation", is_main=False)
"""Marks the raw review of such a note, until it is joined to its review."""

_Writer = tuple[str, str, bool]


def join_recommendations(batch: ImportBatch) -> None:
    """Make each reviewer's last recommendation a part of their review as it stands."""
    recommendations = _latest([d for d in batch.raw_reviews if d.layout is RECOMMENDATION])
    if not recommendations:
        return
    raw_reviews = [
        raw_review for raw_review in batch.raw_reviews if raw_review.layout is not RECOMMENDATION
    ]
    reviews = _latest(raw_reviews)
    standing = {key: one for key, one in recommendations.items() if not one.review.deleted}
    if strays := len(standing.keys() - reviews.keys()):
        batch.left_out["recommendations whose review is not in the input"] += strays
    batch.raw_reviews = [
        _joined(raw_review, standing[key])
        if (key := _writer(raw_review)) in standing
        and raw_review.review.at == reviews[key].review.at
        else raw_review
        for raw_review in raw_reviews
    ]


def _writer(raw_review: RawReview) -> _Writer:
    return (
        raw_review.review.submission_id,
        raw_review.review.signature,
        raw_review.review.before_rebuttal,
    )


def _latest(raw_reviews: Sequence[RawReview]) -> dict[_Writer, RawReview]:
    ordered = sorted(
        raw_reviews, key=lambda raw_review: (raw_review.review.at, raw_review.review.id)
    )
    return {
        _writer(raw_review): raw_review for raw_review in ordered if raw_review.review.signature
    }


def _joined(raw_review: RawReview, recommendation: RawReview) -> RawReview:
    """Add a recommendation to its review. That counts as an edit, so no forecast reads it."""
    review, later = raw_review.review, recommendation.review
    keys = {
        key: f"final_{key}" if key in raw_review.answers else key for key in recommendation.answers
    }
    answers = {keys[key]: answer for key, answer in recommendation.answers.items()}
    guarded = {keys[key]: audience for key, audience in _guarded(recommendation).items()}
    edited = max(filter(None, (review.edited, later.edited)), default=None)
    return replace(
        raw_review,
        review=replace(review, at=max(review.at, later.at), edited=edited),
        answers=raw_review.answers | answers,
        hidden=raw_review.hidden.union(guarded),
        audiences={**raw_review.audiences, **guarded},
    )


def _guarded(recommendation: RawReview) -> dict[str, Audience]:
    """Return the audience of each answer in a recommendation that area chairs may not read."""
    of_note = recommendation.review.audience
    audiences = {
        key: Audience.narrowest((of_note, recommendation.audiences.get(key, of_note)))
        for key in recommendation.answers
    }
    return {key: own for key, own in audiences.items() if own is not Audience.AREA_CHAIRS}
