"""A form's ethics questions. Only their ticks are ever kept, since the prose is for chairs."""

import re
from collections.abc import Mapping
from functools import lru_cache

from ..files.cells import plain_words
from . import wording as words
from .options import numbered
from .questions import Question

_MOST_OPTIONS = 12

_ETHICS = words.any_of("ethic(?:s|al|ally)")
# A yes to these means that all is well, or is about the reviewer and not the paper.
_NO_FLAG = words.any_of(
    "compl(?:y|ies|iance|iant)|adhere[sd]?|conforms?|follow(?:s|ed)?|abide[sd]?|agree(?:ment)?",
    "acknowledge?(?:ment)?|confirm(?:ation)?|certif(?:y|ication)|have read|statement|approval",
    "address(?:ed|es)?|discuss(?:ed|es)|adequate(?:ly)?|free (?:of|from)|ethically|^code of",
)
_DETAILS = words.any_of(
    "details?|descri(?:be|ption)|comments?|specify|elaborate|list", words.EXPLANATION.pattern
)
_CALLS_FOR_REVIEW = words.any_of(
    "flag(?:ged)?|needs?|require[sd]?|review(?: is)? needed|(?:sent|referred) (?:to|for)"
)
_FOLLOW_UP = words.any_of("expertise|areas?|categor(?:y|ies)")
_ALL_IS_WELL = re.compile(
    r"^(?:no|n|none|nope|not|nothing|false|0|n a|na|ok|unsure|maybe|i (?:do not|don t))\b"
    r"|^(?:unknown|don t|can ?not|can t|excellent|(?:very )?good|fair|fine|adequate|very minor)\b"
    r"|^(?!yes\b|major|ethics review needed)"
    r".*\b(?:no|not|n t|without)\b.*\b(?:ethic|concern|issue|need|requir|flag)"
)
_YES = re.compile(r"yes|y|true|1|x|flag(?:ged)?(?: this paper)?(?: for(?: an)? ethic\w+ review)?")
# The words of the options at ICLR, NeurIPS and ICML. An answer in these alone is safe to keep.
_STOCK_WORDS = frozenset(
    """yes y true 1 x no not none false 0 there are is a an for of or and this the paper only very
    flag flagged major minor serious significant potential potentially possible ethics ethical
    concern concerns issue issues review need needs needed required e g other reasons please specify
    below privacy security safety discrimination bias fairness responsible research practice human
    subjects rights annotator compensation data release harmful insights methodologies applications
    legal compliance gdpr copyright terms use web crawling policies integrity plagiarism dual
    submission unprofessional behaviors exchange between authors reviewers consent quality
    representativeness deception harassment environmental impact improper involving including
    surveillance inappropriate inadequate algorithm evaluation irb documentation""".split()  # noqa: SIM905
)
_SEPARATOR = re.compile(r"""(?:;|\n|(?<=['"]), (?=['"]))(?![^()]*\))""")


@lru_cache(maxsize=1024)
def is_ethics_question(wording: str) -> bool:
    """Whether it asks if the paper raises a concern, as against what the concern is."""
    name = plain_words(words.headline(wording))
    is_other = _NO_FLAG.search(name) or _DETAILS.search(name)
    return _ETHICS.search(name) is not None and not is_other


def is_ticked_off(question: Question) -> bool:
    """Whether it is an ethics question whose answers are picked, and not written."""
    if not is_ethics_question(question.wording):
        return False
    if question.is_choice or question.lists_all_options:
        return True
    answers = question.answers
    if all(map(is_option, answers)):
        return bool(answers) or _calls_for_review(question.wording)
    # Reviewers who write prose don't write the same, except to say that all is well.
    ticks = [tick for answer in answers.elements() for tick in _raised(answer)]
    if _calls_for_review(question.wording) and all(map(is_option, ticks)):
        return True
    return 0 < len(set(ticks)) <= min(_MOST_OPTIONS, len(ticks) / 3) and not question.mentions(
        _DETAILS
    )


def is_option(answer: str) -> bool:
    """Whether one answer, seen by itself, is surely no prose."""
    return all(_STOCK_WORDS.issuperset(plain_words(tick).split()) for tick in _ticks(answer))


def concerns(answers: Mapping[str, str]) -> tuple[str, ...]:
    """The ticked categories among one review's answers, which go by their questions' wording."""
    raised = {wording: _raised(answer) for wording, answer in answers.items()}
    calls = [ticks for wording, ticks in raised.items() if _calls_for_review(wording)]
    if calls and not any(calls):
        return ()
    ticks = tuple(dict.fromkeys(tick for ticks in raised.values() for tick in ticks))
    # A bare yes adds nothing to the categories that follow it.
    return tuple(tick for tick in ticks if not _YES.fullmatch(plain_words(tick))) or ticks[:1]


def _calls_for_review(wording: str) -> bool:
    name = plain_words(words.headline(wording))
    return _CALLS_FOR_REVIEW.search(name) is not None and not _FOLLOW_UP.search(name)


def _raised(answer: str) -> list[str]:
    ticks = [tick for tick in _ticks(answer) if not _ALL_IS_WELL.search(plain_words(tick))]
    return ["Yes" if tick.lower() in ("true", "1", "x", "y") else tick for tick in ticks]


def _ticks(answer: str) -> list[str]:
    """Several are joined by semicolons, or stand in a table's cell as Python prints a list."""
    if (option := numbered(answer)) and option.label:
        answer = option.label
    parts = (part.strip().strip("[]'\"") for part in _SEPARATOR.split(answer))
    return [part for part in parts if plain_words(part)]
