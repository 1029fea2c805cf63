"""Finds a reviewer's last word on their rating, where it announces a move that did not happen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...core.audit import AuditFinding
from ...core.scales import Scale
from ...core.venue import Paper, Thread
from .classifier import is_finding
from .matcher import MatchedSentence, compile_phrase, plain_words

# How many sentences around one may show that it was written after the rebuttal.
_CONTEXT = 3
_AFTER_REBUTTAL = compile_phrase(
    "(post|after) ~3 (rebuttal|responses?|discussion|revision|feedback)|^edit|^update"
    "|(thank*|read|appreciate) ~5 (rebuttal|responses?|reply|clarifications?|answers)"
    "|(have|has) ~1 (addressed|resolved|clarified|answered)|based on the (revision|rebuttal)"
)
_IS_INTENDED = compile_phrase("will|would|shall|can|willing|happy|glad|inclined|ready")
_UP = compile_phrase("(rais|increas|improv|elevat|upgrad|bump|lift|boost|upp)*|rise")
_DOWN = compile_phrase("(lower|decreas|reduc|downgrad|drop)*")
_LEAVES_ROOM = compile_phrase("further|higher|more|beyond|above|again|if|unless|until")

_MINUS, _DECIMAL_POINT = re.compile(r"(?<=\w )[-−–](?=\d)"), re.compile(r"(?<=\d)\.(?=\d)")
_NUMBER = r"((?:minus )?\d+(?: decimal \d+)?)\b"
_RATING = r"\b(?:scores?|ratings?|recommendation|grade|evaluation|assessment|vote|review) "
_FROM = re.compile(rf"{_RATING}(?:\w+ ){{0,4}}?from (?:[a-z]+ ){{0,3}}?{_NUMBER}")
_TO = re.compile(
    rf"{_RATING}(?:(?!by |and |but |due )\w+ ){{0,7}}?to (?:an? |be )?"
    rf"(?:(?:weak|borderline|accept|reject) ){{0,2}}{_NUMBER}"
)


@dataclass(frozen=True, kw_only=True)
class _Promise:
    finding: AuditFinding
    direction: int
    """1 for a more favourable rating, -1 for a less favourable one, 0 where it is not said."""
    origin: float | None
    target: float | None


def find_broken_promise(
    remarks: Sequence[MatchedSentence], paper: Paper, thread: Thread
) -> list[AuditFinding]:
    """Return one finding at most, since a later remark on the rating overrides an earlier one."""
    rating = thread.review.rating
    # Any move counts, even one that is smaller than promised: the reviewer has not forgotten.
    if rating is None or thread.change:
        return []
    posted = {comment.id: comment.posted for comment in thread.discussion}
    last_edit = thread.review.edited or thread.review.at
    standing: _Promise | None = None
    for remark in sorted(remarks, key=lambda r: posted.get(r.passage.comment_id or "", last_edit)):
        if remark.is_quoted or _is_in_first_draft(remark, thread):
            continue
        if any(rule.name == "keeps" for rule in remark.rules):
            if _follows_rebuttal(remark, thread) and not _LEAVES_ROOM.search(remark.words):
                standing = None
        elif is_finding(remark, paper, thread) and (promise := _promise_in(remark, paper, thread)):
            # Up and then down again may well end where it began.
            undoes = standing is not None and standing.direction * promise.direction < 0
            standing = None if undoes and promise.target is None else promise
    if standing is None or not _is_broken(standing, rating, thread.change == 0, paper.scale):
        return []
    return [replace(standing.finding, promised_rating=standing.target)]


def _is_in_first_draft(remark: MatchedSentence, thread: Thread) -> bool:
    draft = thread.earlier.text if thread.earlier else ""
    return remark.passage.comment_id is None and remark.text in draft


def _follows_rebuttal(remark: MatchedSentence, thread: Thread) -> bool:
    if remark.passage.comment_id or (thread.earlier and thread.earlier.text):
        return True
    lead = remark.passage.words[max(remark.index - _CONTEXT, 0) : remark.index + 1]
    return any(_AFTER_REBUTTAL.search(words.strip()) for words in lead)


def _promise_in(remark: MatchedSentence, paper: Paper, thread: Thread) -> _Promise | None:
    words = plain_words(_DECIMAL_POINT.sub(" decimal ", _MINUS.sub("minus ", remark.text)))
    move = min((match[0] for match in remark.matches), key=len)
    direction = 1 if _UP.search(move) else -1 if _DOWN.search(move) else 0
    target = _target(words, paper.scale, thread.review.rating)
    # As in "This bears on soundness, so I lowered the score to 2", where soundness stands at 2.
    aspects = thread.review.aspects.items()
    if any(value == target and name.lower() in words for name, value in aspects):
        return None
    # In a first review, "I will raise my score" is an offer, and "I lowered it" gives a reason.
    is_done = not _IS_INTENDED.search(words) and (direction >= 0 or target is not None)
    is_edited_in = target is not None and thread.edited_after_response
    if not (is_done or is_edited_in or _follows_rebuttal(remark, thread)):
        return None
    origin = _number(_FROM.search(words), paper.scale)
    return _Promise(finding=remark.finding(), direction=direction, origin=origin, target=target)


def _target(words: str, scale: Scale, rating: float | None) -> float | None:
    if (number := _number(_TO.search(words), scale)) is not None:
        return number
    names = [plain_words(re.split("[,:(]", label)[0]) for label in scale.labels]
    named = [
        (len(name), value)
        for name, value in zip(names, scale.values, strict=False)
        if name and re.search(rf"\bto (an? )?{name}\b", words)
    ]
    # Beside numbers, "to accept" may mean any accepting rating, so it can only clear a reviewer.
    return max(named)[1] if named and (scale.worded or max(named)[1] == rating) else None


def _number(match: re.Match[str] | None, scale: Scale) -> float | None:
    if match is None or scale.worded:
        return None
    value = float(match[1].replace("minus ", "-").replace(" decimal ", "."))
    return value if scale.low <= value <= scale.high else None


def _is_broken(promise: _Promise, rating: float, is_unchanged: bool, scale: Scale) -> bool:
    if rating == promise.target:
        return False
    if promise.origin is not None:
        return rating == promise.origin
    if promise.target is not None:
        shortfall = (promise.target - rating) * scale.direction
        # The rating may be the nearest on offer to a target that is not.
        can_be_told = is_unchanged or promise.target in scale.values
        return can_be_told and shortfall * promise.direction >= 0
    # A rating at the end of the scale has moved already, before the earlier state was taken.
    end_of_scale = {1: 1.0, -1: 0.0}.get(promise.direction)
    return is_unchanged and scale.to_unit(rating) != end_of_scale
