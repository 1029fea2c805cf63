"""Finds a reviewer's last word on their rating, where it announces a move that did not happen."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...core.audit import AuditCheck, AuditFinding
from ...core.scales import Scale
from ...core.venue import Thread
from ..text.patterns import LazyPattern
from ..text.sentences import split_sentences
from .passages import Cues, Passage, Sentence, any_of, phrase, plain_words

# How many characters before a sentence may show that it was written after the rebuttal.
_CONTEXT = 400

PROMISE_CUES = Cues(
    """score, rating, recommendation, grade., my evaluation, my assessment, my vote, my mark,
    my rate, my point, my review to, my initial, my overall, my original, my final"""
)
_UP = any_of(
    "(rais|increas|improv|elevat|upgrad)(e|es|ed|ing), rise, bump*, lift*, boost*, upp(ed|ing)"
)
_DOWN = any_of("lower(ed|ing)?, (decreas|reduc|downgrad)(e|ed|ing), drop(ped|ping)?")
_EITHER_WAY = any_of("(updat|chang|revis|mov)(e|ed|ing), adjust*, modif(y|ied|ying)")
_MOVE = f"((?P<up>{_UP})|(?P<down>{_DOWN})|{_EITHER_WAY})"
_WHICH = (
    "[own|original|initial|previous|prior|old|current|given] [overall|final|total|official] "
    "[review|evaluation|recommendation|rating]"
)
_RATING = any_of("scores?, ratings?, recommendation, grade")
_MY_RATING = any_of(
    f"""(my|by|the|our|your|its|the papers) {_WHICH} {_RATING},
    my {_WHICH} (evaluation|assessment|vote|mark|rate|points?(?= to|$)|review(?= to [an?] #))"""
)
_MOVES_RATING = phrase(f"{_MOVE} [up] [slightly|a bit] ({_MY_RATING}|{_WHICH} {_RATING})")
_RATING_MOVED = phrase(
    f"[my|the] {_WHICH} {_RATING} [has been|have been|is|was] [now|therefore|thus] {_MOVE}(?<=ed)"
)
_OTHER_SCORE = phrase(
    "^(for|of|on|in|regarding) [the] "
    "(soundness|presentation|contribution|confidence|clarity|novelty|correctness|originality)",
    "^(function|confidence)",
)

# Only these may stand between "I" and the verb, so "I can't raise" and "I may raise" fall out.
_ADVERB = any_of(
    """also, now, therefore, thus, hence, however, nevertheless, nonetheless, just, already, then,
    still, indeed, very, further, hereby, more than, accordingly, consequently, correspondingly,
    subsequently, slightly, happily, gladly, readily, finally, definitely, certainly, temporarily,
    tentatively, only, marginally, unfortunately, ultimately"""
)
_DONE = any_of(
    f"{_ADVERB}, have, am, m, ve, do, did, (decided?|determined?|chosen?|choose|opted|agree) to"
)
_INTENDED = any_of(
    """will, shall, be, would, must, should, can, feel, comfortable( with)?, in favou?r of,
    (like|love|happy|glad|pleased|delighted|willing|inclined|ready) to,
    (going|want|plan|intend|have) to"""
)
_I = "(i|ive|im|we)"
# After these the subject may be left out: "I read the response and have raised my score".
_JOINT = "(and|but|so|therefore|thus|hence|edit|update|rebuttal)"
_HAS_DONE = LazyPattern(
    f"(^|\\b({_I}|{_JOINT}|(leads|leading|led|convinced) me to) )({_DONE} ){{0,5}}$"
)
_INTENDS = LazyPattern(f"(^|\\b({_I}|{_JOINT}) )(({_DONE}|{_INTENDED}) ){{1,6}}$")
_HAS_OWN_SUBJECT = LazyPattern(f"\\b({_I}|am|have) ({_DONE} ){{0,5}}$")
_OFFERS = phrase("open to|consider|reconsider|may|might|could|hope|forward to|not (be|able)")
_PLANS = phrase("will|would|willing|happy to|glad to")
_FIRST_PERSON = phrase("i|ive|im|my")
# Methods raise scores too, so without "I" or "my" only a note such as "Score raised." counts.
_BARE_NOTE = phrase(
    f"^[edit|update] [(post|after) ~2 rebuttal] ({_MOVE} [the] {_RATING}|{_RATING} ~2 \\w+ed)"
    "( accordingly| (from|to) ~4 #)?$",
    "(rating \\w+ed|(raised|increased|lowered) rating) [from #] to [an?] #",
)
_CONDITION = phrase(
    "if|unless|once|until|before|provided that|assuming|pending|depending|whether|otherwise",
    "as long as|as soon as|in case|subject to|conditional*|conditioned|contingent",
    "in (that|which|the \\w+) case|had there been|hold on",
    "should (the|you|your|my|these|this|they)|were (they|these|the)|as needed|reconsider and",
)
_DOUBTS = phrase("(not|hardly) ~2 (think|feel|believe|sure|convinced|led|mean)( \\S+){0,5} $")
_LATER = phrase("after|when|upon|provided|during|based on ~3 (rebuttal|discussion|answers)")
# A rating that the form does not offer, or a return to the first one.
_TAKES_BACK = phrase(
    "(no|not) ~4 (option|available|possible|allow*|exist*)|granularity|interface",
    f"{_RATING} (back|to its original)",
)
_KEEPS = phrase(
    f"(keep*|kept|maintain*|retain*|stand by|stick* (to|with)|stay* with|revert*) {_MY_RATING}",
    f"(not|unable to) ~3 {_MOVE} {_MY_RATING}",
    f"my {_WHICH} {_RATING} ~1 (remains?|stays?|stands|unchanged)",
)
_NO_FURTHER = phrase("further|higher|more|beyond|above|again")
_AFTER_REBUTTAL = phrase(
    "(post|after) ~3 (rebuttal|responses?|discussion|revision|feedback)",
    "(thank*|read|appreciate) ~5 (rebuttal|responses?|reply|clarifications?|answers)",
    "(have|has) ~1 (addressed|resolved|clarified|answered)",
    "(based on|during|since) the (revision|rebuttal)|edit|update",
)
_VERDICT = "[an?] [weak|strong|clear|borderline|marginal*] (accept*|reject*|above|below|positive)"
_SAYS_WHERE_TO = phrase(f"^~8 (to|towards?) [be] {_VERDICT}", "^~1 (up|down)(wards?)?|^by (one|#)")
_NUMBER = r"(?:minus )?\d+(?:\.\d+)?"
_FROM = LazyPattern(rf"(?:\S+ ){{0,4}}?from (?:[a-z]+ ){{0,3}}?({_NUMBER})\b")
_TO = LazyPattern(
    r"(?:(?!by |and |but |due )\S+ ){0,7}?to (?:an? |be )?"
    rf"(?:(?:weak|borderline|accept|reject) ){{0,2}}({_NUMBER})\b"
)


@dataclass(frozen=True, kw_only=True)
class _Promise:
    sentence: Sentence
    direction: int
    """1 for a more favourable rating, -1 for a less favourable one, 0 where it is not said."""
    origin: float | None
    target: float | None


def find_broken_promise(
    passages: Sequence[Passage], thread: Thread, scale: Scale
) -> list[AuditFinding]:
    """One finding at most, since a later word overrides an earlier one."""
    rating = thread.review.rating
    # Any move counts, even one that is smaller than promised: the reviewer has not forgotten.
    if rating is None or thread.change:
        return []
    said = [
        (sentence, passage)
        for passage in _in_order_of_writing(passages, thread)
        for sentence in passage.sentences_with(PROMISE_CUES)
        if sentence.says(_FIRST_PERSON) or sentence.says(_BARE_NOTE)
    ]
    first_draft = _first_draft(thread) if said else set()
    standing: _Promise | None = None
    for sentence, passage in said:
        if sentence.comment_id is None and sentence.text in first_draft:
            continue
        is_late = bool(sentence.comment_id or first_draft) or _follows_rebuttal(sentence, passage)
        if promise := _promise_in(sentence, thread, scale, is_late=is_late):
            # Up and then down again may well end where it began.
            undoes = standing is not None and standing.direction * promise.direction < 0
            standing = None if undoes and promise.target is None else promise
        elif is_late and _retracts(sentence):
            standing = None
    if standing is None or not _is_broken(standing, rating, thread.change == 0, scale):
        return []
    finding = standing.sentence.finding(AuditCheck.PROMISE_NOT_KEPT)
    return [replace(finding, promised_rating=standing.target)]


def _in_order_of_writing(passages: Sequence[Passage], thread: Thread) -> list[Passage]:
    posted = {comment.id: comment.posted for comment in thread.discussion}
    last_edit = thread.review.edited or thread.review.at
    return sorted(passages, key=lambda passage: posted.get(passage.comment_id or "", last_edit))


def _first_draft(thread: Thread) -> set[str]:
    """The review's sentences before the rebuttal. Empty where they are unknown."""
    text = thread.earlier.text if thread.earlier else ""
    return {text[start:end] for start, end in split_sentences(text)}


def _follows_rebuttal(sentence: Sentence, review: Passage) -> bool:
    start, end = sentence.span
    context = review.text[max(0, start - _CONTEXT) : end]
    return _AFTER_REBUTTAL.search(plain_words(context)) is not None


def _promise_in(
    sentence: Sentence, thread: Thread, scale: Scale, *, is_late: bool
) -> _Promise | None:
    """`is_late` says that the sentence is known to have been written after the first review."""
    if sentence.text.startswith(">") or sentence.text.endswith("?") or sentence.says(_TAKES_BACK):
        return None
    for move, is_done in _moves(sentence):
        rest = move.string[move.end() + 1 :]
        direction = 1 if move["up"] else -1 if move["down"] else 0
        target = _target(rest, scale, thread.review.rating)
        # "I will update my score" leaves open whether it will change at all.
        is_definite = is_done or direction or target is not None or _SAYS_WHERE_TO.search(rest)
        if not is_definite or _OTHER_SCORE.search(rest) or _fits_a_sub_score(move, target, thread):
            continue
        # In a first review, "I will raise my score" is an offer, and "I lowered it" gives a reason.
        speaks_for_itself = (is_done and (direction >= 0 or target is not None)) or (
            target is not None and thread.edited_after_response
        )
        if is_late or speaks_for_itself:
            origin = _number(_FROM.match(rest), scale)
            return _Promise(sentence=sentence, direction=direction, origin=origin, target=target)
    return None


def _moves(sentence: Sentence) -> Iterator[tuple[re.Match[str], bool]]:
    """Each unconditional move, and whether it is reported as done rather than intended."""
    words = sentence.words
    is_conditional = sentence.says(_CONDITION)
    for move in _MOVES_RATING.finditer(words):
        lead, verb = words[: move.start()], move[0].split()[0]
        if _DOUBTS.search(lead):
            continue
        if _is_done(lead, verb, is_conditional=is_conditional):
            yield move, True
        elif _is_intended(lead, verb) and not (
            is_conditional or _LATER.search(words, move.end()) or sentence.says(_KEEPS)
        ):
            yield move, False
    passive = None if is_conditional else _RATING_MOVED.search(words)
    if passive and (passive[0].startswith("my") or sentence.says(_BARE_NOTE)):
        yield passive, True


def _is_done(lead: str, verb: str, *, is_conditional: bool) -> bool:
    if not _HAS_DONE.search(lead):
        return False
    if verb.endswith("ed"):
        return True
    if _HAS_OWN_SUBJECT.search(lead):
        # "If so, I raise my score" is an offer. In "I am raising it", an "if" is about the rest.
        return not is_conditional or verb.endswith("ing") or "decided" in lead
    # In "I will read it and raise my score", the verb takes its mood from the one before.
    return not (is_conditional or _OFFERS.search(lead) or _PLANS.search(lead))


def _is_intended(lead: str, verb: str) -> bool:
    if verb.endswith("ed"):
        return False
    return bool(_PLANS.search(lead) if _HAS_DONE.search(lead) else _INTENDS.search(lead))


def _fits_a_sub_score(move: re.Match[str], target: float | None, thread: Thread) -> bool:
    """As in "This bears on soundness, so I lowered the score to 2", where soundness stands at 2."""
    aspects = thread.review.aspects.items()
    return any(value == target and name.lower() in move.string for name, value in aspects)


def _retracts(sentence: Sentence) -> bool:
    return sentence.says(_KEEPS) and not (sentence.says(_NO_FURTHER) or sentence.says(_CONDITION))


def _target(rest: str, scale: Scale, rating: float | None) -> float | None:
    if (number := _number(_TO.match(rest), scale)) is not None:
        return number
    names = [plain_words(re.split("[,:(]", label)[0]) for label in scale.labels]
    named = [
        (len(name), value)
        for name, value in zip(names, scale.values, strict=False)
        if name and re.search(rf"\bto (an? )?{name}\b", rest)
    ]
    # Beside numbers, "to accept" may mean any accepting rating, so it can only clear a reviewer.
    return max(named)[1] if named and (scale.worded or max(named)[1] == rating) else None


def _number(match: re.Match[str] | None, scale: Scale) -> float | None:
    if match is None or scale.worded:
        return None
    value = float(match[1].replace("minus ", "-"))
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
