"""What a question's wording says about its purpose. Every pattern reads `plain_words`."""

import re
from functools import lru_cache

from ..files.cells import plain_words

_LONGEST_TITLE = 60
_LONGEST_WORDING = 2000
_TAG = re.compile(r"[\[{(]([^\]})]+)[\]})]")
# These say when or whether to answer, so the question's name is in what follows them.
_PREFIX = re.compile(
    r"\W*(\d+[.)]|optional|required|mandatory|confidential|(?:pre|post)\W?rebuttal)"
    r"[\]}):. ]+(?=\w)",
    re.IGNORECASE,
)
_ASIDE = re.compile(r" \([^()]*\)")
_SENTENCE_END = re.compile(r"(?<=[a-zA-Z\"')])[.?:;](?: |$)| \(")


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


_SCORE = "rating|score|recommendation|assessment|evaluation|grade|merit|opinion|verdict|decision"
_STAGE = "final|preliminary|initial|updated|revised|(?:pre|post) ?rebuttal"
_COMMITTEE = (
    r"(?:(?:senior|area|program|programme|technical|general|conference|workshop|track|action"
    r"|associate|handling|(?:other )?reviewers and(?: the)?) )*"
    r"(?:chairs?|committee|editors?|organi[sz]ers|meta ?reviewers?|s?acs?|[st]?pcs?|aes?)"
)
_SHOWN = "visible|available|shown|shared|seen|sent|forwarded|passed on|released|disclosed"

OVERALL = any_of(
    rf"overall (?:paper |numerical )?(?:{_SCORE}|judge?ment|impression|quality)",
    rf"^(?:(?:{_STAGE}|your|paper|review|reviewer|acceptance|total) )*"
    rf"(?:{_SCORE}|overall)(?: (?:{_STAGE}|(?:before|after)(?: the)?(?: rebuttal)?))?$",
    r"(?:rate|score|grade) (?:the|this) (?:paper|submission|manuscript|work)(?! s\b)",
    "ove mer",  # HotCRP's keyword for "Overall merit". Its others below are as short.
    rf"(?:{_STAGE}|your) (?:rating|score|recommendation|decision)",
)
# Alone, these are as likely to be about the paper's experiments, or to ask for prose.
VAGUE = any_of("^(?:evaluation|assessment|merit|opinion)$")
SCORE = any_of(_SCORE, "overall", "recommend", "accept(?:ed|ance)?")
AFTER_REBUTTAL = any_of(
    "final|updated|revised|post ?(?:rebuttal|response|discussion|feedback)",
    r"(?:after|following|in light of)(?: \w+){0,5} (?:rebuttal|responses?|feedback|discussion)",
    "after$",
)
BEFORE_REBUTTAL = any_of("preliminary|initial|original|pre ?rebuttal|before")
MAY_CHANGE = any_of(
    "(?:can|may|will|able to|chance to) (?:\\w+ ){0,2}(?:chang|updat|revis|edit)\\w*"
)
CONFIDENCE = any_of("confidence|confident|certainty|how (?:sure|certain)")
EXPERTISE = any_of("expertise|experience assessment|familiarity|familiar|knowledgeable|rev exp")
ASPECT = any_of(
    "soundness|sound|correctness|technical|presentation|clarity|clear|writing|readability",
    "contributions?|originality|novelty|significance|impact|relevance|excitement|substance",
    "reproducibility|reproduced?|replicability|experiments?|experimental|empirical|quality",
    "organi[sz]ation|resources",
    "datasets?|software|comparison|scholarship|related work|methodology|motivation",
    "scope|fit|appropriateness|suitability|relevant|audience|interest|rigou?r|validity|depth",
    "completeness|thoroughness|innovation|importance|usefulness|applicability|references",
)
# Whether a paper belongs at the venue, which says nothing of how good it is.
FIT = any_of("scope|fit|appropriateness|suitability|relevance|relevant|audience")
LAST_WORD = any_of(
    r"final (?:(?:rating|score|recommendation) )?justification",
    r"justif\w+(?: \w+){0,2} final (?:rating|score|recommendation)",
    "post ?(?:rebuttal|response|discussion)",
    r"(?:after|following)(?: \w+){0,4} (?:rebuttal|authors? (?:s )?(?:response|feedback))",
)
# "What would change your opinion after the rebuttal?" is asked before it.
LOOKS_AHEAD = any_of("would|could|might|will|questions?")
# The field of a journal's later note, which a review lacks until the discussion is over.
LATER_RATING = any_of("^decision recommendation$")
CONFIDENTIAL = any_of(
    r"confidential(?:ly)?|(?<!differentially )private(?! data)|off the record|^com pc$",
    r"(?:internal|hidden|secret) (?:comments?|notes?|remarks?|use)|^(?:internal|hidden|secret)$",
    rf"(?:comments?|notes?|remarks?|messages?|feedback) (?:only )?(?:to|for) (?:the )?{_COMMITTEE}",
    rf"{_COMMITTEE} (?:eyes )?only|only (?:\w+ ){{0,3}}(?:to|for|by) (?:the )?{_COMMITTEE}",
    rf"^(?:(?:to|for) (?:the )?{_COMMITTEE}|{_COMMITTEE} (?:comments?|notes?|remarks?|feedback))",
    rf"only (?:the )?{_COMMITTEE} (?:\w+ ){{0,4}}(?:see|read)",
    rf"^(?!.*author).*\b(?:{_SHOWN}) (?:to|with|by) (?:the )?{_COMMITTEE}",
    rf"(?:not|never|won t) (?:be )?(?:\w+ )?(?:{_SHOWN}) (?:to|with|by) (?:the )?authors?",
    r"(?:(?:hidden|kept|withheld) from|invisible to|not (?:meant |intended )?for)"
    r" (?:the )?authors?",
    r"authors? (?:will not|will never|won t|cannot|can t|do not|don t)"
    r" (?:be able to )?(?:see|have access)",
)
NOT_CONFIDENTIAL = any_of("(?:non|not) confidential")
_TO_COMMITTEE = any_of(
    f"(?:to|for|tell|inform) (?:the )?{_COMMITTEE}|{_COMMITTEE} (?:should|need|ought)|eyes only"
)
# Small print that sends confidential remarks somewhere else.
_ELSEWHERE = any_of(
    "(?:do not|don t|never) (?:put|include|write|enter|add) (?:any )?(?:confidential|comments)",
    "(?:next|following|separate|other|last|previous) (?:question|box|field|section)|instead",
)
# Topics that are for chairs when a question is about them, though any question may mention them.
SENSITIVE = any_of(
    "ethic(?:s|al)|anonymity|anonymi[sz]ed|anonymous|identity|identities|double blind",
    "plagiarism|misconduct|conflicts? of interest|dual submission|knowledge of",
    r"(?:know|guess|recogni[sz]ed?) (?:who |any of )?the authors?",
    "(?:handled|reviewed) previously|previously reviewed",
    r"(?:sub|secondary|external|co) ?reviewers?|e ?mail|affiliation|^(?:\w+ )?names?$|^reviewer$",
)
HOUSEKEEPING = any_of(
    "(?:paper|submission) title$|^abstract$|^authors?$|^keywords$|^pdf$|^review assessment|^number",
    r"acknowledge?(?:ment)?|code of conduct|certif(?:y|ication)|confirm(?:ation)?|agreement",
    "experience assessment|first time|awards?|best paper|nominat(?:e|ion)|your (?:review )?stack",
    "hours|time spent|llm usage|id$",
)
EXPLANATION = any_of("justif(?:y|ication)|explain|explanation|reasons?|rationale|why")
PROSE = any_of(
    "^(?:(?:review )?title|body|content)$|(?:meta ?)?review$|text|report|summary|summari[sz]e",
    "strengths?|weakness(?:es)?|pros|cons",
    "detailed|(?:strong|weak) points|comments?|remarks?|feedback|questions?|suggestions?",
    "limitations?|^pap sum$|^com aut$",
    "describe|list|discuss|typos|requested changes|concerns|rebuttal|response|reply|message",
    EXPLANATION.pattern,
)
FLAG = any_of("flag(?:ged)?$")
CLOSED_QUESTION = any_of("^(?:is|are|do|does|did|has|have|would|should|can|will)")


@lru_cache(maxsize=1024)
def headline(wording: str) -> str:
    """The part that names a question: its [tag] or first sentence, without the small print."""
    text, stage = " ".join(wording.replace("_", " ").split())[:_LONGEST_WORDING], ""
    if prefix := _PREFIX.match(text):
        text = text[prefix.end() :]
        stage = f"{prefix[1]} " if prefix[1].lower().endswith(("rebuttal", "confidential")) else ""
    if tag := _TAG.match(text):
        return stage + tag[1].strip()
    return stage + _SENTENCE_END.split(_ASIDE.sub("", text), maxsplit=1)[0]


def title(wording: str) -> str:
    """A heading for the answers to a question."""
    text = headline(wording)
    if len(text) > _LONGEST_TITLE:
        text = text[:_LONGEST_TITLE].rsplit(" ", 1)[0] + "…"
    return text.capitalize() if text.isupper() else text[:1].upper() + text[1:]


@lru_cache(maxsize=1024)
def is_confidential(wording: str) -> bool:
    """Errs towards yes: a lost paragraph costs less than a leaked one."""
    name = plain_words(headline(wording))
    if SENSITIVE.search(name) or (_TO_COMMITTEE.search(name) and "author" not in name):
        return True
    first, *rest = map(plain_words, re.split(r"(?<=[.?!])\s|\n", wording))
    sentences = [first, *(sentence for sentence in rest if not _ELSEWHERE.search(sentence))]
    return any(CONFIDENTIAL.search(NOT_CONFIDENTIAL.sub("", each)) for each in sentences)


@lru_cache(maxsize=1024)
def is_last_word(wording: str) -> bool:
    """Whether prose under this wording is written after the rebuttal, and not for chairs alone."""
    name = plain_words(headline(wording))
    is_other = LOOKS_AHEAD.search(name) or HOUSEKEEPING.search(name) or is_confidential(wording)
    return LAST_WORD.search(name) is not None and not is_other
