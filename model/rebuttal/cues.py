"""Finds what reviewers and authors say of the rebuttal: offers, revisions and updated reviews."""

import re

from ...core.records import SECTION_BREAK, Review
from ...core.venue import Thread, is_by_reviewer_of
from ..text.patterns import CuedPattern, Fragments
from ..text.sentences import Span, is_read_whole, split_sentences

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


_FEWEST_WORDS = 4
_DISCUSSION = r"(?:rebuttals?|responses?|reply|replies|feedback|discussions?|revisions?)"
_UPDATE = re.compile(
    r"^[\W_]{0,12}(?:edit|updated?|addendum)\b[^\n:]{0,30}(?::|[\W_]{0,12}$)"
    rf"|\b(?:post|after)[\s-](?:the |reading |author(?:s|s'|'s)? ){{0,3}}{_DISCUSSION}\b"
    rf"|\b(?:I have|I've|I|having) read [^.\n]{{0,40}}\b{_DISCUSSION}\b"
    rf"|\bthank[^.\n]{{0,40}}\b(?:rebuttal|responses?|reply|clarifications?)\b"
    r"|\b(?:raised|increased|lowered|decreased|changed|updated|raising|increasing|lowering)"
    r" (?:my|the) (?:\w{1,12} )?(?:score|rating)\b(?! function)(?![^.\n]{0,40}\bif\b)",
    re.IGNORECASE | re.MULTILINE,
)
# Each of those wordings begins with one of these, or with the line on which it stands.
_OPENINGS_OF_AN_UPDATE = Fragments(
    "edit|update|addendum|post|after|i have read|i've read|i read|having read|thank"
    "|raised|increased|lowered|decreased|changed|raising|increasing|lowering"
)
_LONGEST_LEAD = 13
_HINT = CuedPattern(
    r"rebuttal|\bmy (?:\w{1,12} )?(?:score|rating)|author.{0,3} (?:respon|repl)",
    re.IGNORECASE,
    openings="rebuttal|my |author",
)
# An update above this share of its section was put on top, and the review goes on below it.
_TOP = 0.2


def additions(thread: Thread) -> list[Span]:
    """Find the new parts of a review. Without its earlier text, find those that say they are."""
    text = thread.review.text
    if thread.earlier and (earlier := thread.earlier.text):
        if earlier == text:
            return []
        known = {_letters(earlier[start:end]) for start, end in split_sentences(earlier)}
        return [(a, b) for a, b in split_sentences(text) if _letters(text[a:b]) not in known]
    return _announced(thread.review) if thread.edited_after_response or thread.change else []


def explains_change(thread: Thread) -> bool:
    """Tell whether the reviewer wrote anything new. Without all the text, assume that they did."""
    own = [comment for comment in thread.discussion if is_by_reviewer_of(comment, thread.review)]
    comments = thread.follow_ups if thread.responses else own
    if comments or thread.review.last_word or not (text := thread.review.text):
        return True
    if not is_read_whole(text) or (thread.earlier and not is_read_whole(thread.earlier.text)):
        return True
    # Without the earlier text, a chair is better served by a missed flag than by a false one.
    if not (thread.earlier and thread.earlier.text) and _HINT.search(text):
        return True
    return sum(len(text[start:end].split()) for start, end in additions(thread)) >= _FEWEST_WORDS


def _letters(sentence: str) -> str:
    return "".join(sentence.split()).lower()


def _first_update(text: str) -> re.Match[str] | None:
    for start in _OPENINGS_OF_AN_UPDATE.starts_in(text):
        lead = max(start - _LONGEST_LEAD, 0)
        line = max(text.rfind("\n", lead, start) + 1, lead)
        if update := _UPDATE.match(text, line) or _UPDATE.match(text, start):
            return update
    return None


def _announced(review: Review) -> list[Span]:
    spans = []
    offset = 0
    for section in review.sections:
        text = section.text
        if update := _first_update(text):
            start = text.rfind("\n", 0, update.end()) + 1
            is_on_top = start < _TOP * len(text)
            paragraph_end = text.find("\n\n", update.end() + 2) if is_on_top else -1
            end = len(text) if paragraph_end < 0 else paragraph_end
            spans.append((offset + start, offset + end))
        offset += len(text) + len(SECTION_BREAK)
    return spans
