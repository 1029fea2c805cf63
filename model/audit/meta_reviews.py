"""Finds the sentence in which a meta-review gives its reason, or contradicts its verdict."""

import re

from ...core.audit import Span
from ..text.sentences import first_part, split_sentences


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
_DISSENT_CUES = (
    (_DEPARTS, 3),
    (_any_of(_CHAIR), 1),
    (_any_of(_PANEL), 0.5),
    (_TURNS, 1),
    (_CAUSE, 1),
)
_WEIGHT_OF_ITS_SIDE = 1.5
_ENOUGH = 2
_FEWEST_WORDS = 6
_LONGEST_SENTENCE = 1000
# "Despite the high scores, I recommend rejection" notes the departure and gives no reason.
_FEWEST_WORDS_OF_A_REASON = 12
# "No major concerns remain" has a word of criticism, and is praise.
_ALL_IS_WELL = _any_of(
    r"(?:no|without) (?:\w+ ){0,2}(?:concerns?|issues?|flaws?|weakness\w*|problems?)",
    r"(?:concerns?|issues?)\b.{0,40}\b(?:been|were|are) (?:\w+ )?(?:addressed|resolved|minor)",
    r"(?:addressed|resolved) (?:\w+'? ){0,3}(?:concerns?|issues?)",
)
_NEGATION = re.compile(r"\b(?:not|cannot|never|unable|hard|difficult)\b|n['’]t\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;:]|\b(?:and|but|so|thus|hence|therefore)\b", re.IGNORECASE)

_WRITER = r"I|we|(?:the |this )?(?:S?ACs?|PCs?|area chairs?|meta-? ?reviewer|committee)"
_FILLER = (
    r"(?:['’](?:m|d|re|ve))?(?:,? (?:am|are|is|have|has|do|does|would|will|must|can|like|to|also|"
    r"thus|therefore|hence|happy|pleased|glad|delighted|inclined|going|opting|decided|tends?|"
    r"\w+ly|not|cannot|unable|\w+n['’]t)){0,5}"
)
_PAPER = r"(?:th(?:e|is) (?:paper|work|submission|manuscript)|it)"
_SIDE = r"(?P<side>accept(?:ance|ing|ed)?|reject(?:ion|ing|ed)?|publication)"
# Each is the writer's own verdict on this paper, and not a report of somebody else's.
_OWN_VERDICTS = [
    _any_of(pattern)
    for pattern in (
        rf"(?:{_WRITER}){_FILLER} (?:recommend|suggest|vote|propose|decide|lean|support)\w* "
        rf"(?:(?:that|{_PAPER}|for|to|towards?|an?|the|its|be|is|weak|clear|strong|not) ){{0,4}}"
        rf"{_SIDE}(?! (?:sampling|rates?|of (?!{_PAPER})))",
        rf"(?:{_WRITER}){_FILLER} {_SIDE} th(?:e|is) (?:paper|submission|manuscript)",
        rf"(?:my|our|the final) (?:\w+ )?(?:recommendation|decision) is (?:\w+ ){{0,2}}{_SIDE}",
        rf"(?:I|we) (?:think|believe) (?:that )?{_PAPER} (?:merits|deserves|warrants) {_SIDE}",
        rf"^(?:(?:recommendation|decision): )?{_SIDE}(?=[.!]$)",
        rf"(?<!\w )(?:(?:I|we) (?:think|believe) (?:that )?)?th(?:e|is) (?:paper|submission) "
        rf"(?:should|cannot|can['’]t|can not|is)(?: not| therefore| thus| be| ready for)* {_SIDE}",
    )
]
# With one of these, a sentence may be about another time, another venue or what might have been.
_NOT_FINAL = _any_of(
    r"if|unless|until|once|whether|provided|would have|initial\w*|originally|at first",
    r"workshop|resubmi\w+|future|another|elsewhere|journal|findings|before|oral|spotlight",
)


def find_contradiction(text: str, accepts: bool) -> Span | None:
    """Find the sentence in which the writer gives the opposite verdict to the one entered.

    There is none if they also give the entered verdict, since then they are weighing both.
    """
    text = first_part(text)
    verdicts = {span: _own_verdict(text[slice(*span)]) for span in split_sentences(text)}
    if accepts in verdicts.values():
        return None
    return next((span for span, verdict in verdicts.items() if verdict is not None), None)


def _own_verdict(sentence: str) -> bool | None:
    """Return True if the sentence accepts the paper, False if it rejects it, and else None."""
    if len(sentence) > _LONGEST_SENTENCE or _NOT_FINAL.search(sentence):
        return None
    sentence = " ".join(sentence.replace("*", "").split())
    for pattern in _OWN_VERDICTS:
        if found := pattern.search(sentence):
            is_rejection = found["side"].lower().startswith("reject")
            clause = _CLAUSE_END.split(sentence[: found.start()])[-1] + found[0]
            is_negated = _NEGATION.search(clause) is not None
            return None if is_rejection and is_negated else not (is_rejection or is_negated)
    return None


def find_dissent(text: str, accepts: bool) -> Span | None:
    """Find the sentence that argues most plainly for the side that the writer takes."""
    if find_contradiction(text, accepts):
        return None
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
    own = sentence[turn.start() if turn else 0 :]
    if not accepts and not _NEGATION.search(own):
        own = _ALL_IS_WELL.sub("", own)
    is_on_its_side = _side(accepts).search(own) is not None
    is_decision = _CAUSE.search(sentence) and _VERDICT.search(sentence)
    if not is_on_its_side and not is_decision and not _DEPARTS.search(sentence):
        return 0
    cues = sum(weight for cue, weight in _DISSENT_CUES if cue.search(sentence))
    cues += accepts and _SETTLES.search(sentence) is not None
    return cues + _WEIGHT_OF_ITS_SIDE * is_on_its_side
