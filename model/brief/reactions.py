"""What a reviewer said of the authors' response: in a comment, a last word or an edit."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...core.briefs import Reaction, ReactionSource, Verdict
from ...core.venue import Thread
from ..text.patterns import CuedPattern, Fragments, LazyPattern
from ..text.sentences import Span, first_part, split_sentences
from .judging_words import COMMONPLACE, words_of

_LATEST_COMMENTS = 3
_SENTENCES_READ = 40
_SHORTEST, _LONGEST = 20, 400
_TERMS_OF_A_POINT = 3
_SHORTEST_TERM = 5

# Most sentences have none of these, and skip the slower patterns.
_CUES = Fragments(
    "concern|question|comment|issue|doubt|point|worries|weakness|convinc|satisf|persua|address"
    "|resolv|alleviat|answered|still|remain|happy|score|rating|assessment|recommendation|decision"
)
_WORRIES = "concern|question|comment|issue|doubt|point|worries|weakness"
_SETTLING = "address|resolv|answer|clarif|cleared|alleviat|allay|solv|settl|dispel"
_WORRY = r"(?:concerns?|questions?|comments?|issues?|doubts?|points?|worries|weakness(?:es)?)"
_SETTLED = rf"(?:{_SETTLING})\w{{0,5}}"
_CONTENT = CuedPattern(
    rf"\b{_SETTLED} (?:\w+ ){{0,4}}(?:my|all(?: the)?|most(?: of the)?) (?:\w+ ){{0,2}}{_WORRY}"
    rf"|\b{_WORRY}\b[^.]{{0,60}}\b(?:are|is|been|were|was) (?:\w+ ){{0,2}}{_SETTLED}"
    r"|\bI(?: am|['’]m) (?:\w+ ){0,2}(?:satisfied|convinced by|happy with)"
    rf"|\bno (?:further|more|other|remaining) {_WORRY}",
    re.IGNORECASE,
    openings=f"{_SETTLING}|{_WORRIES}|i am|i'm|i’m|no ",
)
_DISCONTENT = CuedPattern(
    r"(?:\bnot|n['’]t) (?:\w+ ){0,2}(?:convinc|satisf|persua|address|resolv|alleviat)"
    r"|\bun(?:convinc|resolved|addressed|satisf|answered)"
    rf"|\b{_WORRY}\b[^.]{{0,70}}\b(?:remains?|still remaining|persists?|stands?|still "
    r"(?:holds?|exists?))\b(?! my)"
    r"|\b(?:still|remain) (?:\w+ ){0,3}(?:concern|unclear|not clear|doubt|reservation|s[kc]eptic"
    r"|missing|lack|limited|weak|confus|worried)",
    re.IGNORECASE,
    openings=f"not |n't|n’t|un|{_WORRIES}|still |remain ",
)
_IN_PART = LazyPattern(
    r"\b(?:some(?: of)?(?: my| the)? (?:\w+ )?(?:concerns|questions|issues|points|comments)"
    r"|partial(?:ly)?|partly|in part|part of|to some extent|somewhat|a few of|several of"
    r"|many of)\b",
    re.IGNORECASE,
)
_SUPPOSING = LazyPattern(
    r"\b(?:if|unless|once|whether|hope|will be|would be|should be|to be|try\w*|attempt\w*|efforts?"
    r"|time to|for (?:\w+ )?(?:addressing|answering|clarifying))\b|\?",
    re.IGNORECASE,
)
_OF_ONE_POINT = LazyPattern(
    rf"\b{_WORRY} (?:regarding|about|on|around|with|#?\d)|\bother {_WORRY} (?:are|have)", re.I
)
_TURN = LazyPattern(r"(?:^|[.!] )(?:However|But|Nevertheless|That said|Still)\b", re.M)
_BUT = LazyPattern(r"\b(?:but|however|although|though|while|except|nevertheless|yet)\b", re.I)
_HOLD = "keep|kept|maintain|retain|stick|stand|remain"
_MOVE = "rais|increas|lower|decreas|updat|upgrad|chang|bump"
_ON_THE_RATING = CuedPattern(
    rf"\b(?:{_HOLD}|{_MOVE})"
    r"\w{0,4} (?:\w+ ){0,4}(?:score|rating|assessment|recommendation|evaluation|decision)s?\b",
    re.IGNORECASE,
    openings=f"{_HOLD}|{_MOVE}",
)


@dataclass(frozen=True, slots=True)
class _Response:
    reaction: Reaction
    text: str
    is_narrow: bool
    """It is about one point, or a reservation follows it."""


class Reactions:
    """Of one reviewer. Their latest judgement of the response is the one that counts."""

    def __init__(self, thread: Thread, added: Sequence[Span]) -> None:
        """`added` are the stretches that the review has gained since the response."""
        self._remarks: list[_Response] = []
        for remarks in _posts(thread, added):
            if any(map(_is_judgement, remarks)):
                self._remarks = remarks
                break
            self._remarks = self._remarks or remarks

    def to(self, concern: frozenset[str]) -> Reaction | None:
        """Their judgement of that concern, given its words, or else of the whole response."""
        terms = {word for word in concern - COMMONPLACE if len(word) >= _SHORTEST_TERM}
        judgements = list(filter(_is_judgement, self._remarks))
        for remark in judgements:
            if len(terms.intersection(words_of(remark.text))) >= _TERMS_OF_A_POINT:
                return replace(remark.reaction, is_on_the_point=True)
        if not judgements:
            return self._remarks[0].reaction if self._remarks else None
        # Of mixed feelings, a chair needs the part that is still open.
        for remark in judgements:
            if remark.reaction.verdict is not Verdict.SATISFIED:
                return remark.reaction
        whole = next((remark.reaction for remark in judgements if not remark.is_narrow), None)
        return whole or replace(judgements[0].reaction, verdict=Verdict.PARTLY)


def _is_judgement(remark: _Response) -> bool:
    return remark.reaction.verdict is not Verdict.UNSTATED


def _posts(thread: Thread, added: Sequence[Span]) -> Iterator[list[_Response]]:
    """The latest first."""
    yield _remarks(thread.review.last_word, ReactionSource.LAST_WORD)
    for comment in reversed(thread.follow_ups[-_LATEST_COMMENTS:]):
        yield _remarks(comment.text, ReactionSource.COMMENT, comment_id=comment.id)
    if thread.responses and added:
        yield _remarks(thread.review.text, ReactionSource.REVIEW, within=added)


def _remarks(
    text: str, source: ReactionSource, comment_id: str = "", within: Sequence[Span] = ()
) -> list[_Response]:
    """The sentences that judge the response, or that say what becomes of the rating."""
    text = first_part(text)
    spans = [
        (offset + start, offset + end)
        for offset, stop in within or [(0, len(text))]
        for start, end in split_sentences(text[offset:stop])
    ]
    remarks = []
    for start, end in spans[:_SENTENCES_READ]:
        is_quoted = text[text.rfind("\n", 0, start) + 1] == ">"
        if is_quoted or not _SHORTEST <= end - start <= _LONGEST:
            continue
        sentence = " ".join(text[start:end].split())
        if verdict := _verdict(sentence):
            reaction = Reaction(
                verdict=verdict, source=source, start=start, end=end, comment_id=comment_id
            )
            is_narrow = _OF_ONE_POINT.search(sentence) or _TURN.search(
                text, end - 1, end + _LONGEST
            )
            remarks.append(_Response(reaction, sentence, bool(is_narrow)))
    return remarks


def _verdict(sentence: str) -> Verdict | None:
    if not _CUES.occur_in(sentence):
        return None
    if discontent := _DISCONTENT.search(sentence):
        if _SUPPOSING.search(sentence, 0, discontent.start()) and not _BUT.search(sentence):
            return None
        is_mixed = _BUT.search(sentence) and any(
            map(_CONTENT.search, (sentence[: discontent.start()], sentence[discontent.end() :]))
        )
        return Verdict.PARTLY if is_mixed else Verdict.UNSATISFIED
    if _CONTENT.search(sentence) and not _SUPPOSING.search(sentence):
        is_mixed = bool(_IN_PART.search(sentence) or _BUT.search(sentence))
        return Verdict.PARTLY if is_mixed else Verdict.SATISFIED
    return Verdict.UNSTATED if _ON_THE_RATING.search(sentence) else None
