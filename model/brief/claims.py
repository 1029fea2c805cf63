"""Judgements that reviewers make of the whole paper, each in many wordings.

"The novelty is limited" and "this is rather incremental" share no word, yet say the same.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from ...core.briefs import Subject
from ..text.patterns import LazyPattern
from .judgements import Statement

_PAPER = r"(?:paper|manuscript|submission|writing|presentation|exposition)"
_VERY = r"(?:(?:\w{2,12}ly|very|quite|rather|somewhat|a bit|a little|also|still|too|overall) ){0,2}"
_IS = rf"(?:is|are|seems?|appears?|remains?|feels?|looks?)(?: to be)? {_VERY}"
_OF_IT = r"(?: (?:of|in) (?:th(?:e|is) )?(?:proposed )?(?:paper|work|method|approach|framework))?"
_TESTS = r"(?:experiments|evaluations?|(?:experimental|empirical) (?:validation|study|analysis))"
_GAINS = r"(?:improvements?|gains?)"
_NOVELTY = r"(?:novelty|originality|innovation)"


@dataclass(frozen=True, slots=True, eq=False)
class PaperClaim:
    cues: frozenset[str]
    """A sentence without any of these words isn't searched."""
    pattern: LazyPattern

    def is_made_by(self, statement: Statement) -> bool:
        return not self.cues.isdisjoint(statement.words) and self.is_worded_in(statement)

    def is_worded_in(self, statement: Statement) -> bool:
        return self.pattern.search(statement.text.lower()) is not None


def _claim(cues: str, *wordings: str) -> PaperClaim:
    """All in lower case, since a pattern that ignores case is several times slower."""
    return PaperClaim(frozenset(cues.split()), LazyPattern(rf"\b(?:{'|'.join(wordings)})\b"))


PRAISES = {
    Subject.CLARITY: _claim(
        "written follow read writing presentation",
        rf"{_PAPER} {_IS}(?:\w+ and )?(?:well[- ]written|clearly written|easy to (?:follow|read))",
        rf"(?:writing|presentation){_OF_IT} {_IS}(?:clear|good|excellent)",
        r"(?:well|clearly)[- ]written (?:paper|and)",
    ),
    Subject.NOVELTY: _claim(
        "novel original innovative",
        rf"(?:idea|method|approach|framework|work|paper|contribution)s?\b[^.;]{{0,70}} {_IS}"
        r"(?:\w+ and )?(?:novel|original|innovative)",
        r"(?:novel|innovative)(?: and \w+)? (?:idea|method|approach|framework|contribution)",
    ),
    Subject.EXPERIMENTS: _claim(
        "extensive comprehensive thorough convincing solid rigorous",
        rf"(?:extensive|comprehensive|thorough|convincing|solid)(?: and \w+| set of)? {_TESTS}",
        rf"{_TESTS} {_IS}(?:\w+ and )?(?:extensive|comprehensive|thorough|convincing|solid"
        r"|rigorous)",
    ),
    Subject.RESULTS: _claim(
        "improvement improvements gain gains results outperforms",
        r"(?:significant|substantial|large|impressive|strong)"
        rf"(?: performance| empirical)? {_GAINS}",
        rf"(?:results|{_GAINS}) {_IS}(?:strong|impressive|significant|substantial)",
        r"(?:strong|impressive) (?:empirical |experimental )?results|significantly outperforms",
    ),
    Subject.MOTIVATION: _claim(
        "motivated motivation",
        rf"(?:paper|work|method|approach|problem|idea) {_IS}(?:\w+ and )?"
        r"(?:well|clearly)[- ]motivated",
        rf"motivation{_OF_IT} {_IS}(?:clear|strong|good|convincing|compelling)",
    ),
}

FAULTS = {
    Subject.CLARITY: _claim(
        "follow read understand written organized organised writing presentation confusing",
        rf"(?<!in the ){_PAPER}{_OF_IT} {_IS}(?:\w+ and )?"
        r"(?:(?:hard|difficult|not easy) to (?:follow|read|understand)"
        r"|poorly (?:written|organi[sz]ed)|not (?:very )?(?:well|clearly)[- ]"
        r"(?:written|organi[sz]ed))",
        rf"(?:writing|presentation)(?: quality)?{_OF_IT} "
        rf"(?:{_IS}(?:poor|unclear|confusing|not clear)"
        r"|(?:needs|requires) (?:\w+ ){0,3}improve\w+|(?:should|must|could|can) be "
        r"(?:\w+ly )?improved)",
        r"poor (?:writing|presentation)|(?:hard|difficult) to (?:follow|read) th(?:e|is) paper",
        rf"(?:find|found) th(?:e|is) {_PAPER} {_VERY}(?:hard|difficult|confusing)",
    ),
    Subject.NOVELTY: _claim(
        "novelty novel new originality innovation incremental combination extension",
        r"(?:simple|straightforward|mere|direct) (?:combination|extension) of (?:\w+ )?"
        r"(?:existing|known|prior|previous)",
        rf"{_NOVELTY}(?: and \w+)?{_OF_IT} {_IS}"
        rf"(?:not {_VERY}(?:enough|clear|significant|high|sufficient)|unclear|incremental)",
        r"(?:question|doubts?|(?:not (?:very )?sure|concerned|unsure) about) (?:\w+ ){0,3}novelty",
        r"(?:quite|rather|somewhat|very|largely|fairly|just) incremental",
        r"(?:limited|marginal|insufficient|weak|low|little|lacks?(?: of| in)?) "
        rf"(?:\w+al )?{_NOVELTY}",
        rf"{_NOVELTY}\b[^.;]{{0,110}} {_IS}"
        r"(?:limited|marginal|low|weak|insufficient|modest|lacking)",
        rf"{_IS}(?:an )?incremental(?! learning)|incremental (?:contribution|novelty|extension)",
        rf"(?:idea|method|approach|framework|work|paper)\b[^.;,]{{0,40}} "
        rf"{_IS}not {_VERY}(?:novel|new)",
        rf"concerns? (?:is |about |with |regarding )+(?:the )?(?:\w+al )?{_NOVELTY}",
    ),
    Subject.EXPERIMENTS: _claim(
        "experiments evaluation evaluations experimental empirical",
        rf"{_TESTS}{_OF_IT} {_IS}(?:limited|insufficient|weak|inadequate|narrow|unconvincing"
        rf"|not {_VERY}(?:convincing|sufficient|comprehensive|thorough|extensive|enough))",
        rf"(?:limited|insufficient|weak|inadequate|narrow) {_TESTS}",
    ),
    Subject.RESULTS: _claim(
        "marginal small modest minor limited negligible minimal significant substantial "
        "impressive weak strong",
        rf"{_GAINS}\b[^.;]{{0,60}} {_IS}(?:marginal|small|modest|minor|limited|negligible|minimal"
        rf"|not {_VERY}(?:significant|substantial|impressive))",
        rf"(?:marginal|modest|negligible|minimal|limited) (?:performance )?{_GAINS}",
        rf"results {_IS}(?:weak|not {_VERY}(?:strong|impressive|significant))",
    ),
    Subject.MOTIVATION: _claim(
        "motivated motivation",
        rf"motivation{_OF_IT} {_IS}(?:unclear|weak|unconvincing|not {_VERY}"
        r"(?:clear|convincing|strong))",
        rf"(?:paper|work|method|approach|problem) {_IS}(?:not well|poorly)[- ]motivated",
        r"(?:weak|unclear) motivation(?! for| of| behind)",
    ),
}

_LACKS = (
    r"(?:no|lacks?|lacking|lack of|missing|absence of|insufficient|without"
    r"|(?:not|n['’]t) (?:provide|include|report|present|offer|conduct))(?: \w+){0,2}"
)
_IS_LACKING = rf"{_IS}(?:missing|lacking|absent|insufficient|not (?:provided|reported|included))"
_THEORY = r"theoretical (?:analys[ie]s|justifications?|guarantees?|grounding|foundations?|support)"
_ABLATIONS = r"ablation(?:s| study| studies| experiments)"
_COST = (
    r"(?:runtime|latency|time complexity|(?:efficiency|complexity|cost) (?:analysis|comparison))"
)
_TESTED = r"(?:experiments?|evaluat\w+|tested|validated|conducted)"

# "The experiments are limited" is left out, since two reviewers may miss different things.
_SAME_COMPLAINT = (
    FAULTS[Subject.CLARITY],
    FAULTS[Subject.NOVELTY],
    FAULTS[Subject.RESULTS],
    FAULTS[Subject.MOTIVATION],
    _claim(
        "computational computation computationally runtime time efficiency complexity latency cost",
        rf"{_LACKS} (?:(?:analysis|discussion|comparison) (?:of|on) (?:the )?)?{_COST}",
        rf"{_COST}(?: \w+)? {_IS_LACKING}|computationally (?:expensive|intensive|costly)",
        r"computation(?:al)? (?:costs?|overheads?|complexity|efficiency|burden)",
        r"(?:runtime|(?:training|inference|running) time) (?:analysis|comparisons?|costs?)",
    ),
    _claim(
        "bars deviation deviations seeds statistical",
        r"error bars|standard deviations|(?:multiple|random|different) seeds",
        r"statistical significance",
    ),
    _claim(
        "code",
        rf"no (?:source )?code|code {_IS}not (?:\w+ly )?(?:provided|available|released|included)",
        r"not (?:provide|release|include) (?:the |any |their )?(?:source )?code",
    ),
    _claim("typos grammatical", r"(?:many|several|numerous|multiple) (?:typos|grammatical errors)"),
    _claim(
        "ablation ablations",
        rf"{_LACKS} {_ABLATIONS}(?! (?:on|of|for|about|regarding|comparing|over)\b)",
        rf"{_LACKS} {_ABLATIONS}[^.]{{0,50}} (?:each|individual|different) (?:component|module)s?",
    ),
    _claim(
        "scalability scale scales",
        rf"scalability\b[^.;]{{0,50}} {_IS}(?:unclear|limited|questionable|uncertain|a concern)",
        r"scalability (?:concerns?|issues?)|(?:limited|concerns? about(?: the)?) scalability",
        r"(?:unclear|not clear) (?:how|whether|if) (?:\w+ ){1,5}scales?",
    ),
    _claim(
        "small larger",
        rf"{_TESTED}\b[^.;]{{0,50}} small(?:[- ]scale)? (?:language )?(?:models|llms)",
        rf"{_TESTED} (?:\w+ ){{0,2}}(?:on|with) larger(?:[- ]scale)? (?:language )?(?:models|llms)",
    ),
    _claim(
        "baseline baselines sota state",
        rf"{_LACKS} comparisons? (?:with|to|against) (?:\w+ ){{0,2}}"
        r"(?:baselines|sota|state-of-the)",
        r"(?:limited|insufficient|missing|weak|inadequate) baselines?(?: comparisons?)?(?= ?[:.*])",
        rf"baselines?(?: comparisons?)? {_IS}(?:limited|insufficient|weak|inadequate)",
    ),
    _claim("theoretical", rf"{_LACKS} {_THEORY}|{_THEORY} {_IS_LACKING}"),
    _claim(
        "hyperparameter hyperparameters hyper",
        r"(?:many|several|multiple|number of) (?:\w+ )?hyper-?parameters",
        r"hyper-?parameters? sensitivity|sensitiv\w+ (?:\w+ ){1,5}hyper-?parameters?",
    ),
    _claim(
        "recent newer outdated old",
        r"compar\w+ (?:\w+ ){1,3}(?:more recent|newer)",
        rf"(?:more recent|newer|outdated|old) baselines|baselines\b[^.;]{{0,40}} {_IS}"
        r"(?:outdated|old)",
    ),
    _claim(
        "synthetic toy real",
        r"(?:only|limited to|solely)(?: \w+){0,3} (?:synthetic|toy) (?:data\w*|\w+s)",
        rf"{_LACKS} real[- ]world (?:experiments?|data\w*|evaluations?|validation)",
    ),
    _claim(
        "dataset datasets",
        r"(?:only (?:\w+ ){0,3}(?:one|two|three|a single|a few)|(?:on|to) a single) "
        r"(?:\w+ )?datasets?",
        rf"{_TESTED}\b[^.;]{{0,40}} small(?:[- ]scale)? datasets",
    ),
)
_CUED_BY = {
    cue: [claim for claim in _SAME_COMPLAINT if cue in claim.cues]
    for cue in frozenset[str]().union(*(claim.cues for claim in _SAME_COMPLAINT))
}
_CUES = frozenset(_CUED_BY)


def complaints_of(statement: Statement) -> set[PaperClaim]:
    """Those that are the same concern, whoever makes them."""
    return {claim for claim in _cued_by(statement) if claim.is_worded_in(statement)}


def same_complaints(statements: Sequence[Statement]) -> set[tuple[int, int]]:
    """The places of each two in which different reviewers make one complaint.

    The statements of one review must stand together.
    """
    suspects: dict[PaperClaim, list[int]] = defaultdict(list)
    for place, statement in enumerate(statements):
        for claim in _cued_by(statement):
            suspects[claim].append(place)
    reviews = [statement.quote.review_id for statement in statements]
    pairs: set[tuple[int, int]] = set()
    for claim, places in suspects.items():
        # The search is slow, so it stops once only one reviewer is left who could make it.
        made: list[int] = []
        for place in places:
            if not made and reviews[place] == reviews[places[-1]]:
                break
            if claim.is_worded_in(statements[place]):
                made.append(place)
        pairs.update((a, b) for a, b in combinations(made, 2) if reviews[a] != reviews[b])
    return pairs


def _cued_by(statement: Statement) -> set[PaperClaim]:
    if statement.text.endswith("?"):
        return set()
    return {claim for cue in statement.words & _CUES for claim in _CUED_BY[cue]}
