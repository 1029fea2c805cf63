"""Which fields to use, where an export holds hidden ones too and doesn't say which they are.

A list of confidential names can never be complete, so here a field has to be known as harmless.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ....core.config import VenueConfig
from ..batch import Batch
from ..files.cells import column_key, plain_words
from ..forms import wording
from ..forms.questions import Question

_TO_AUTHORS = re.compile(
    r"\b(?:to|for) (?:the )?authors?\b(?! (?:s )?(?:response|rebuttal|feedback|identit))"
)
_USUAL_PART = re.compile(
    r"\b(?:summary|summari[sz]e|synopsis|strengths?|weakness(?:es)?|pros|cons|limitations?|typos"
    r"|soundness|correctness|novelty|originality|significance|contributions?|clarity|presentation"
    r"|writing|reproducibility|related work|technical (?:quality|merit)"
    r"|(?:strong|weak|positive|negative) (?:points?|aspects?)|points (?:in favou?r|for|against)"
    r"|reasons? (?:to|for) (?:the )?(?:accept|reject|overall|score|rating|recommend)\w*"
    r"|(?:detailed|main|full|general|major|minor|constructive) "
    r"(?:comments?|review|feedback|remarks?|evaluation|issues|points|concerns)"
    r"|(?:requested|required|suggested) (?:changes|revisions?|improvements?)|for improvement"
    r"|questions? (?:\w+ ){0,4}(?:rebuttal|response|feedback|revision)|justification"
    r"|comments (?:added )?(?:after|on) (?:the )?(?:rebuttal|response))\b"
    r"|^(?:(?:review |paper )?(?:review|text|title|report)|questions|overall evaluation)$"
)
_UNADDRESSED = re.compile(r"comments?|feedback|remarks|suggestions")
# These spoil a name that would otherwise pass, as in "Summary of the discussion".
_COMMITTEE_MATTER = re.compile(
    r"\b(?:[st]?pcs?|committee|chairs?|editors?|admin\w*|reviewers?|shepherd\w*|meta ?review\w*"
    r"|discuss\w*|meeting|awards?|best|champion\w*|internal|hidden|secret|notes?|self|personal"
    r"|(?:impact|effect|quality) of (?:\w+ ){0,2}(?:rebuttal|revision|response)"
    r"|(?:rebuttal|revision|response|review) (?:impact|quality)|reviews)\b"
)
_MAIN_SCORES = (wording.OVERALL, wording.SCORE, wording.CONFIDENCE, wording.EXPERTISE)


@lru_cache(maxsize=1024)
def is_for_authors(name: str) -> bool:
    """Whether a field's name leaves no doubt that the authors read it."""
    words = plain_words(name)
    if wording.is_confidential(name):
        return False
    is_usual = _USUAL_PART.search(words) and not _COMMITTEE_MATTER.search(words)
    return bool(is_usual or _TO_AUTHORS.search(words))


def _is_usual_score(question: Question) -> bool:
    """A score gives less away than prose, so any name of an aspect will do."""
    is_aspect = not question.is_prose and question.mentions(wording.ASPECT)
    return is_aspect and not question.mentions(_COMMITTEE_MATTER)


def doubtful(questions: Sequence[Question]) -> list[Question]:
    """The questions that may be hidden. The form itself drops those that say they are."""
    # A plain "Comments" is the review, unless another field is the one for the authors.
    names = {question: plain_words(question.wording) for question in questions}
    is_addressed = any(map(_TO_AUTHORS.search, names.values()))
    return [
        question
        for question, name in names.items()
        if not is_for_authors(question.wording) and not question.is_confidential
        if not _is_usual_score(question)
        if is_addressed or not _UNADDRESSED.fullmatch(name)
    ]


def withhold(batch: Batch, source: str, questions: Iterable[Question]) -> frozenset[str]:
    """The keys of those `questions` that the chair hasn't asked for. The chair is told of them."""
    asked_for = _asked_for(batch.config)
    withheld = [
        question
        for question in questions
        if asked_for.isdisjoint(_spellings(question)) and not _is_main_score(question)
    ]
    names = ", ".join(f'"{question}"' for question in withheld if question.answers)
    notice = (
        f"{source} doesn't say who may read each field, so these are treated as confidential: "
        f"{names}. If the authors see one, add it to prose or aspects under [form] in a file for "
        "--config."
    )
    if names and notice not in batch.notices:
        batch.notices.append(notice)
    return frozenset(question.key for question in withheld)


def _is_main_score(question: Question) -> bool:
    """Chairs need the rating and the confidence whoever else may see them."""
    return not question.is_prose and any(map(question.is_about, _MAIN_SCORES))


def _asked_for(config: VenueConfig) -> set[str]:
    return {
        column_key(name)
        for form in (config.form, *config.tracks.values())
        for name in (
            *(form.prose or ()),
            *(form.aspects or ()),
            *(form.ethics or ()),
            *(form.rating, form.rating_after, form.confidence),
        )
        if name
    }


def _spellings(question: Question) -> Iterable[str]:
    return map(column_key, (question.key, question.wording, wording.headline(question.wording)))


def confidential(config: VenueConfig, questions: Iterable[Question]) -> set[str]:
    """The keys that their wording or the chair rules out, for text that no form will sift."""
    banned = set(map(column_key, config.form.confidential))
    return {q.key for q in questions if q.is_confidential or not banned.isdisjoint(_spellings(q))}
