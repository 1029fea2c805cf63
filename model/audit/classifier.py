"""Judges whether a sentence that a loose rule has matched really shows the fault.

Each check has a logistic model over `features_of`. `benchmarks/audit_train.py` fits them.
"""

import json
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from zlib import crc32

from ...core.predictions import ReviewPart
from ...core.venue import Paper, Thread
from ..text.sentences import FormText
from .matcher import Check, MatchedSentence, compile_phrase, plain_words

WEIGHTS_FILE = Path(__file__).parents[1] / "weights" / "audit" / "classifier.json"

_STEM_LETTERS = 6
_WORDS_BESIDE_A_MATCH = 3
_LONGEST_ABSTRACT = 3000
# In characters. In a short review, an excuse is the whole message.
_REVIEW_LENGTHS = (350, 500, 750, 1200, 2000)
_SHORT_REVIEW = "review under 750"
_LOW_RATING = 0.3
_LONG_SENTENCE = 200
_QUOTATION = re.compile(r'"[^"]*"|“[^“”]*”|`[^`]*`')
# How much each group of features counts.
_WORDING, _ORDER_OF_TERMS, _NEIGHBOURS, _SETTING = 3.0, 1.5, 0.5, 0.8


@dataclass(frozen=True, slots=True)
class Classifier:
    """The model of one check. A candidate is a finding if its score is above 0."""

    intercept: float
    weights: dict[str, float]

    def score(self, features: dict[str, float]) -> float:
        terms = (self.weights.get(name, 0) * value for name, value in features.items())
        return self.intercept + math.fsum(terms)


@cache
def load_classifiers() -> dict[str, Classifier]:
    """Return the shipped models, by the name of their check."""
    stored = json.loads(WEIGHTS_FILE.read_bytes())
    return {check: Classifier(**fields) for check, fields in stored.items()}


def is_finding(candidate: MatchedSentence, paper: Paper, thread: Thread) -> bool:
    """Tell whether the candidate really shows its check's fault."""
    if any(rule.is_certain for rule in candidate.rules):
        return True
    classifier = load_classifiers()[candidate.check.reason]
    return classifier.score(features_of(candidate, paper, thread)) > 0


def features_of(candidate: MatchedSentence, paper: Paper, thread: Thread) -> dict[str, float]:
    """Describe the sentence, its neighbours and its place, and how it stands to the abstract."""
    wording = _wording(candidate)
    around = candidate.passage.words_around(candidate.index)
    terms = _terms_in(candidate.words, candidate.check)
    neighbours = {*_stems(around), *map("term {}".format, _terms_in(around, candidate.check))}
    neighbours -= {*wording, *map("term {}".format, terms)}
    facts = [name for name, holds in _facts(candidate, paper, thread).items() if holds]
    kind = candidate.rules[0].breach or candidate.rules[0].name
    setting = [
        *(f"term: {name}" for name in terms),
        *(f"term of {kind}: {name}" for name in terms),
        *(f"rule: {rule.name}" for rule in candidate.rules),
        *(f"phrase: {crc32(match.re.pattern.encode())}" for match in candidate.matches),
        *(f"fact: {name}" for name in facts),
        *(f"term in a short review: {name}" for name in terms if _SHORT_REVIEW in facts),
    ]
    return (
        _sharing(_WORDING, wording)
        | _sharing(_ORDER_OF_TERMS, [f"terms: {a}, {b}" for a, b in combinations(terms, 2)])
        | _sharing(_NEIGHBOURS, [f"near: {word}" for word in neighbours])
        | dict.fromkeys(setting, _SETTING)
    )


def _sharing(weight: float, names: Collection[str]) -> dict[str, float]:
    """Give the features equal values, whose vector has the given length."""
    return {name: weight / math.sqrt(len(names)) for name in names}


def _wording(candidate: MatchedSentence) -> set[str]:
    """Return the sentence's words and pairs of words, and those in and beside its matches."""
    words = _stems(candidate.words)
    found = {*words, *map(" ".join, pairwise(["^", *words, "$"]))}
    for match in candidate.matches:
        before, after = _stems(match.string[: match.start()]), _stems(match.string[match.end() :])
        found |= {f"in match: {word}" for word in _stems(match[0])}
        found |= {f"before match: {word}" for word in before[-_WORDS_BESIDE_A_MATCH:]}
        found |= {f"after match: {word}" for word in after[:_WORDS_BESIDE_A_MATCH]}
    # The same word can mean different things in sentences of different rules.
    return found | {f"{candidate.rules[0].name}: {word}" for word in words}


def _terms_in(words: str, check: Check) -> list[str]:
    """Return the names of the check's terms that the words have, in the order of the words."""
    matches = ((compile_phrase(term).search(words), name) for name, term in check.terms.items())
    return [name for _, name in sorted((match.start(), name) for match, name in matches if match)]


def _facts(candidate: MatchedSentence, paper: Paper, thread: Thread) -> dict[str, bool]:
    review, passage, text = thread.review, candidate.passage, candidate.text
    subject = f"{paper.submission.title} {paper.submission.abstract}"[:_LONGEST_ABSTRACT]
    quoted = " ".join(_QUOTATION.findall(text))
    key_words = {max(_stems(match[1]), key=len) for match in candidate.matches}
    # The parts depend on the headings before the sentence.
    parts = FormText.of(review).parts_of(passage.spans[: candidate.index + 1])
    length = sum(map(len, {section.text for section in review.sections}))
    return {
        "key word is in the abstract": not key_words.isdisjoint(_stems(plain_words(subject))),
        "key word is quoted": not key_words.isdisjoint(_stems(plain_words(quoted))),
        "in the summary or the strengths": passage.comment_id is None
        and parts[-1] in (ReviewPart.SUMMARY, ReviewPart.STRENGTHS),
        "in a comment": passage.comment_id is not None,
        "a question": text.endswith("?"),
        "a long sentence": len(text) > _LONG_SENTENCE,
        "has a quotation": bool(quoted),
        "low rating": review.rating is not None
        and paper.scale.to_unit(review.rating) < _LOW_RATING,
        **{f"review under {limit}": length < limit for limit in _REVIEW_LENGTHS},
    }


def _stems(words: str) -> list[str]:
    return ["#" if word.isdigit() else word[:_STEM_LETTERS] for word in words.split()]
