"""Chooses the sentences to quote for a text's rating: whole ones that judge the paper.

A line of the summary or a reference can move the score too, but it shows a chair nothing.
"""

import re

import numpy as np

from ...core.predictions_readings import ReviewPart, TextPrediction

_MOST = 3
_FEWEST_WORDS, _MOST_WORDS = 6, 70
# A quoted sentence pushes at least this share as hard as the first.
_SHARE_OF_STRONGEST = 0.2

_PRAISE = re.compile(
    r"\b(?:well[- ]\w+|clear(?:ly)?|easy to|good|great|nice(?:ly)?|excellent|strong(?:ly)?|solid"
    r"|novel|original|interesting|important|significant|valuable|useful|convincing(?:ly)?"
    r"|compelling|thorough(?:ly)?|comprehensive|extensive|rigorous(?:ly)?|sound|elegant|impressive"
    r"|insightful|innovative|creative|timely|promising|effective|enjoy\w*|appreciate\w*|I like\w*"
    r"|accept\w*|no (?:\w+ )?(?:weakness|concern|flaw)\w*)\b",
    re.IGNORECASE,
)
_BLAME = re.compile(
    r"n['’]t\b|\b(?:not|no|never|neither|nor|cannot|only|too|little|lack\w*|miss(?:es|ing)|fail\w*"
    r"|un(?:clear|convinc|fair|support|justif|substantiat|realistic|defined|readable)\w*"
    r"|in(?:sufficient|adequate|complete|consisten|correct|accura|cremental)\w*|weak(?:ly|er|ens)?"
    r"|limited|poor\w*|marginal\w*|trivial|narrow|flaw\w*|wrong|errors?|confus\w+|vague\w*|hard"
    r"|difficult|questionable|doubt\w*|concern(?:ed|s)?|misleading|over(?:claim|stat)\w+|outdated"
    r"|merely|omit\w*|reject\w*|below)\b",
    re.IGNORECASE,
)
_DESCRIPTION = re.compile(
    r"\W*(?:in this \w+,? )?(?:th(?:e|is) (?:paper|work|manuscript|study|submission|authors?)"
    r"|they|it)(?: \w+ly| also| then)? (?:propos|present|introduc|stud|consider|describ|investigat"
    r"|develop|explor|examin|focus|aim)",
    re.IGNORECASE,
)
_REFERENCE = re.compile(r"\A\W{0,3}\[\w{1,12}\]|https?://|\barxiv\b|\bproceedings\b|\bdoi\b", re.I)
# Without these marks a line is a heading, an item of a list or a piece of a formula.
_ENDS_A_STATEMENT = re.compile(r"""[.!]["'”’)\]*_]{0,3}\Z""")
_STARTS_A_SENTENCE = re.compile(r"[\W\d_]{0,10}[A-Z]")
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|do(?:es)?|did|seems?|lacks?|appears?|remains?|I)\b|n['’]t\b"
)
_TITLE = re.compile(r"[\W\d]{0,8}\*\*[^*]+\*\*\W{0,2}")


def judging_sentences(
    text: str, prediction: TextPrediction, favourable: bool
) -> tuple[tuple[int, int], ...]:
    """The spans that push the score hardest one way, strongest first. There may be none."""
    pushes = prediction.sentence_push * (1 if favourable else -1)
    parts = prediction.sentence_parts
    chosen: dict[str, int] = {}
    floor = 0.0
    for index in np.argsort(-pushes, kind="stable").tolist():
        if pushes[index] <= floor or len(chosen) == _MOST:
            break
        sentence = text[slice(*prediction.sentence_spans[index])]
        part = ReviewPart.OTHER if parts is None else ReviewPart(parts[index])
        if _is_statement(sentence) and _judges(sentence, part, favourable):
            chosen.setdefault(sentence, index)
            floor = floor or _SHARE_OF_STRONGEST * pushes[index]
    return tuple(
        (start, end) for start, end in prediction.sentence_spans[[*chosen.values()]].tolist()
    )


def _is_statement(sentence: str) -> bool:
    if not _FEWEST_WORDS <= len(sentence.split()) <= _MOST_WORDS or sentence[-1] in "?:,":
        return False
    if _REFERENCE.search(sentence) or not _STARTS_A_SENTENCE.match(sentence):
        return False
    is_closed = _ENDS_A_STATEMENT.search(sentence) and not _TITLE.fullmatch(sentence)
    return bool(is_closed or _VERB.search(sentence))


def _judges(sentence: str, part: ReviewPart, favourable: bool) -> bool:
    if part not in (
        ReviewPart.OTHER,
        ReviewPart.STRENGTHS if favourable else ReviewPart.WEAKNESSES,
    ):
        return False
    if part is ReviewPart.OTHER and _DESCRIPTION.match(sentence):
        return False
    if favourable:
        is_negated = part is ReviewPart.OTHER and _BLAME.search(sentence)
        return bool(_PRAISE.search(sentence)) and not is_negated
    return bool(_BLAME.search(sentence))
