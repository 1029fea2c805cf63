"""Finds the phrases in reviews and responses that the forecast uses, whatever their case."""

import re

from ..text.patterns import CuedPattern, Fragments

_REVISED = Fragments("we have|we've|we also|we now|we added|revis|updated")
_FURTHER = "additional |new |more |extra "
_NEW_RESULT = CuedPattern(
    rf"(?:{_FURTHER})(?:\w{{1,20}} )?(?:exp|result|basel|ablat)", re.IGNORECASE, openings=_FURTHER
)
_MOVE = "rais|increas|updat|improv|adjust|chang|reconsider|revis|upgrad"
_OFFER = CuedPattern(
    rf"(?:{_MOVE})\w{{0,5}} (?:my|the) "
    r"(?:\w{1,12} )?(?:score|rating|decision|assessment|recommendation)",
    re.IGNORECASE,
    openings=_MOVE,
)
_THANKS = "thank|appreciat|grateful"
_THANKS_FOR_MOVING = CuedPattern(
    rf"(?:{_THANKS})(?:(?!\b(?:if|could|would|consider\w{{0,3}}|hope)\b)[^.\n]){{0,80}}"
    r"(?:raising|raised|increasing|increased|updating|updated) (?:the|your|our) "
    r"(?:\w{1,12} )?(?:score|rating)",
    re.IGNORECASE,
    openings=_THANKS,
)
_RATING = Fragments(" score| rating")
_REVIEWERS_OWN = Fragments("my score|my rating")


def count_revisions(response: str) -> int:
    """Count how often the authors speak of what they have already done."""
    return len(_REVISED.starts_in(response))


def count_new_results(response: str) -> int:
    return _NEW_RESULT.count(response)


def offers_to_move(review: str) -> bool:
    return _OFFER.search(review) is not None


def quotes_an_offer(response: str) -> bool:
    """Tell whether the authors quote an offer to move. Only a reviewer says "my score"."""
    return _REVIEWERS_OWN.occur_in(response)


def tells_the_outcome(response: str) -> bool:
    """Tell whether the authors thank a reviewer for moving, which a forecast must not read."""
    return _RATING.occur_in(response) and _THANKS_FOR_MOVING.search(response) is not None
