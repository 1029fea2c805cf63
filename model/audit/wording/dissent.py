"""Finds the sentence in which an area chair says why they go against the reviewers."""

import re

from ....core.likeness import Span
from ...text.excerpts import first_part
from ...text.sentences import split_sentences


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b", re.IGNORECASE)


_PANEL = r"(?:anon)?review(?:er)?s?\d?|referees?|R ?#?\d|scores?|ratings?|panel"
_CHAIR = r"I|we|my|our|S?ACs?|PCs?|(?:area |program(?:me)? )?chairs?|meta-? ?reviewer|committee"
_DEPARTS = _any_of(
    r"overrul\w+|overrid\w+|overturn\w*|discount\w*|disregard\w*|down-?weigh\w*|outweigh\w*",
    r"(?:less|little|no|more|lower) weight|go(?:ing)? against|sid(?:e|es|ing) with",
    rf"(?:despite|in spite of|notwithstanding|contrary to)\b.{{0,60}}\b(?:{_PANEL})",
    rf"(?:{_CHAIR})\b.{{0,30}}\b(?:disagrees?|(?:do|does|did) ?n[o']t (?:\w+ )?(?:agree|share))",
    r"(?:my|own|careful|close) reading",
    r"(?:not|n't)\b.{0,40}\b(?:warrant|justif\w+|grounds|(?:a|enough|sufficient) reason)",
    r"(?:not|n't|never) (?:\w+ )?(?:respond|engag|updat|participat|repl[yi])\w*",
)
_FOR = _any_of(
    r"address\w*|resolv\w+|satisf\w+|convinc\w+|answer\w*|clarif\w+|novel\w*|interest\w*|valu\w+",
    r"important|useful|strong|solid|merits?|promising|significant|contributions?|worth\w*|minor",
)
_AGAINST = _any_of(
    r"concerns?|flaw\w*|errors?|wrong|incorrect|invalid\w*|lack\w*|missing|insufficient\w*|weak\w*",
    r"limited|unclear|incremental|problems?|issues?|violat\w+|plagiar\w+|leak\w*|fail\w*|overlap\w*",
    r"(?:not|n't) (?:\w+ )?(?:convinc|support|enough|sufficient|hold|novel|new|ready|clear)\w*",
)
_TURNS = _any_of(
    "however|but|although|though|while|yet|nevertheless|nonetheless|unfortunately|despite"
)
_CAUSE = _any_of("because|since|due to|given|reasons?|therefore|hence|thus")
_VERDICT = _any_of(r"accept\w*|reject\w*|recommend\w*")
_DESCRIBES = re.compile(
    r"\W*(?:in )?(?:this|the) (?:paper|work|submission|authors?),? (?:\w+ ){0,2}"
    r"(?:propos|present|introduc|stud|consider|investigat|describ|develop|tackl|explor)",
    re.IGNORECASE,
)
_SETTLES = _any_of(
    r"(?:concerns?|issues?|questions?|points)\b.{0,100}\b(?:addressed|resolved|answered|minor)",
    r"(?:address|resolv|answer)\w*\b.{0,60}\b(?:concerns?|issues?|questions?|points)",
)
# Each cue with its weight. A reason takes the first, or the writer's side and any other.
_CUES = ((_DEPARTS, 3), (_any_of(_CHAIR), 1), (_any_of(_PANEL), 0.5), (_TURNS, 1), (_CAUSE, 1))
_WEIGHT_OF_ITS_SIDE = 1.5
_ENOUGH = 2
_FEWEST_WORDS = 6
_LONGEST_SENTENCE = 1000
# "Despite the high scores, I recommend rejection" notes the departure and gives no reason.
_FEWEST_WORDS_OF_A_REASON = 12


def find_reason(text: str, accepts: bool) -> Span | None:
    """The sentence that argues most plainly for the side that the writer takes."""
    text = first_part(text)
    spans = split_sentences(text)
    weights = [_weight(text[start:end], accepts) for start, end in spans]
    for place in sorted(range(len(spans)), key=lambda place: -weights[place]):
        if weights[place] < _ENOUGH:
            break
        start, end = spans[place]
        if (text[end - 1] == ":" or _is_short(text[start:end])) and place + 1 < len(spans):
            end = spans[place + 1][1]
        if not _is_short(text[start:end]) or _side(accepts).search(text, start, end):
            return start, end
    return None


def _is_short(passage: str) -> bool:
    return len(passage.split()) < _FEWEST_WORDS_OF_A_REASON


def _side(accepts: bool) -> re.Pattern[str]:
    return _FOR if accepts else _AGAINST


def _weight(sentence: str, accepts: bool) -> float:
    if len(sentence) > _LONGEST_SENTENCE or len(sentence.split()) < _FEWEST_WORDS:
        return 0
    if _DESCRIBES.match(sentence) and not _TURNS.search(sentence):
        return 0
    # In "The idea is nice, but the proof is wrong" the writer's own side comes after the turn.
    turn = re.search(r"\b(?:but|however|yet)\b", sentence, re.IGNORECASE)
    is_on_its_side = _side(accepts).search(sentence, turn.start() if turn else 0) is not None
    is_decision = _CAUSE.search(sentence) and _VERDICT.search(sentence)
    if not is_on_its_side and not is_decision and not _DEPARTS.search(sentence):
        return 0
    cues = sum(weight for cue, weight in _CUES if cue.search(sentence))
    cues += accepts and _SETTLES.search(sentence) is not None
    return cues + _WEIGHT_OF_ITS_SIDE * is_on_its_side
