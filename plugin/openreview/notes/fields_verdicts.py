"""What a meta-review or a decision says, on the forms that venues use."""

from ....core.config import VenueConfig
from ....core.records import SECTION_BREAK
from ...importers.batch_decisions import Outcome, recommends_acceptance
from ...importers.files.cells import plain_words
from ...importers.forms import wording
from ...importers.forms.questions import Question
from ...importers.forms.wording_options import numbered
from .note import Note, strings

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
    """The first of these that has an answer counts."""
    worded = (key for key in meta_review.values if _is_recommendation(key, meta_review))
    named = strings(meta_review.extras.get(RECOMMENDATION_KEY))
    return ("final_recommendation", *named, *_RECOMMENDATIONS, *worded)


def decision_meanings(note: Note, config: VenueConfig) -> dict[str, str]:
    """What the venue's labels mean. The config file's come first, since the first match counts."""
    given = note.extras.get(DECISIONS_KEY)
    known = [outcome.value for outcome in Outcome]
    venues = {k: v for k, v in given.items() if v in known} if isinstance(given, dict) else {}
    return {**config.decisions, **venues, **config.decisions}


def accepts(meta_review: Note, recommendation: str, config: VenueConfig) -> bool | None:
    if DECISIONS_KEY in meta_review.extras:
        config = config.model_copy(update={"decisions": decision_meanings(meta_review, config)})
    score = numbered(recommendation)
    is_arr = "summary_of_reasons_to_publish" in meta_review.values or "/ARR/" in meta_review.venue
    is_on_arr_scale = is_arr and recommendation == meta_review.text(_ARR_SCORE)
    if score is None or not is_on_arr_scale or recommendation in config.decisions:
        return recommends_acceptance(recommendation, config)
    return None if _ARR_RESUBMIT < score.value < _ARR_FINDINGS else score.value >= _ARR_FINDINGS


def reasoning(note: Note, verdict_fields: tuple[str, ...]) -> str:
    """The prose of a meta-review or a decision, without the verdict itself."""
    private = filter(is_for_chairs, note.values)
    return message(note, _META_REVIEW_PROSE, frozenset((*verdict_fields, *private)))


def is_for_chairs(key: str) -> bool:
    return _FOR_CHAIRS.search(plain_words(key)) is not None


def message(
    note: Note, always: frozenset[str] = _MESSAGES, never: frozenset[str] = frozenset()
) -> str:
    """The prose of a note that is no review, as far as its authors may come to read it."""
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
