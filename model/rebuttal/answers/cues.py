"""Telling phrases. A whole review or response is passed in lower case."""

import re

_REVISED = ("we have", "we've", "we also", "we now", "we added", "revis", "updated")
_NEW_RESULT = re.compile(r"(?:additional|new|more|extra) (?:\w{1,20} )?(?:exp|result|basel|ablat)")
_OFFER = re.compile(
    r"(?:rais|increas|updat|improv|adjust|chang|reconsider|revis|upgrad)\w{0,5} (?:my|the) "
    r"(?:\w{1,12} )?(?:score|rating|decision|assessment|recommendation)"
)
_THANKS_FOR_MOVING = re.compile(
    r"(?:thank|appreciat|grateful)(?:(?!\b(?:if|could|would|consider\w{0,3}|hope)\b)[^.\n]){0,80}"
    r"(?:raising|raised|increasing|increased|updating|updated) (?:the|your|our) "
    r"(?:\w{1,12} )?(?:score|rating)"
)
_COURTESY = re.compile(
    r"thank|appreciat|sorry|apologi|we hope|let us know|feel free|(?:good|great) (?:point|question)"
)
_LONGEST_FILLER = 130


def is_filler(sentence: str) -> bool:
    """A mere courtesy, which answers nothing."""
    if len(sentence) > _LONGEST_FILLER or not _COURTESY.search(lowered := sentence.lower()):
        return False
    return not count_revisions(lowered) and "we will" not in lowered


def count_revisions(response: str) -> int:
    """How often the authors speak of what they have already done."""
    return sum(map(response.count, _REVISED))


def count_new_results(response: str) -> int:
    return len(_NEW_RESULT.findall(response))


def offers_to_move(review: str) -> bool:
    return _OFFER.search(review) is not None


def quotes_an_offer(response: str) -> bool:
    """Only a reviewer says "my score", so this shows an offer even without the review's text."""
    return "my score" in response or "my rating" in response


def tells_the_outcome(response: str) -> bool:
    """A reviewer can move without a word, and the authors' thanks then give it away."""
    return ("score" in response or "rating" in response) and bool(
        _THANKS_FOR_MOVING.search(response)
    )
