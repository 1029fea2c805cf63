"""Judges whether a sentence that a loose rule has matched really shows the fault.

Each check has a logistic model over `features_of`. `benchmarks/audit_train.py` fits them.
"""

import json
import math
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from ...core.predictions import ReviewPart
from ...core.venue import Paper, Thread
from ..text.sentences import FormText
from .matcher import Candidate, compile_phrase, plain_words

WEIGHTS_FILE = Path(__file__).parents[1] / "weights" / "audit" / "classifier.json"

_STEM_LETTERS = 6
_WORDS_BESIDE_A_MATCH = 3
_LONGEST_ABSTRACT = 3000
# In characters. In a short review, an excuse is the whole message.
_REVIEW_LENGTHS = (350, 700, 1200, 2000)
_LOW_RATING = 0.3
# How much each group of features counts. The sentence's and the neighbours' are shared among words.
_SENTENCE, _SETTING, _NEIGHBOURS = 3.0, 0.8, 0.5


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


def is_finding(candidate: Candidate, paper: Paper, thread: Thread) -> bool:
    if any(rule.is_certain for rule in candidate.rules):
        return True
    return load_classifiers()[candidate.check].score(features_of(candidate, paper, thread)) > 0


def features_of(candidate: Candidate, paper: Paper, thread: Thread) -> dict[str, float]:
    """Describe the sentence, its neighbours and its place, and how it stands to the abstract."""
    words, rule = _stems(candidate.words), candidate.rules[0].name
    own = {*words, *map(" ".join, pairwise(["^", *words, "$"]))}
    for match in candidate.matches:
        before, after = _stems(match.string[: match.start()]), _stems(match.string[match.end() :])
        own |= {f"in match: {word}" for word in _stems(match[0])}
        own |= {f"before match: {word}" for word in before[-_WORDS_BESIDE_A_MATCH:]}
        own |= {f"after match: {word}" for word in after[:_WORDS_BESIDE_A_MATCH]}
    # The same word can mean different things in sentences of different rules.
    own |= {f"{rule}: {word}" for word in words}
    neighbours = set(_stems(candidate.passage.words_around(candidate.index))) - own
    return (
        {name: _SENTENCE / math.sqrt(len(own)) for name in own}
        | {f"near: {word}": _NEIGHBOURS / math.sqrt(len(neighbours)) for word in neighbours}
        | dict.fromkeys(_setting(candidate, paper, thread), _SETTING)
    )


def _setting(candidate: Candidate, paper: Paper, thread: Thread) -> list[str]:
    review, passage, text = thread.review, candidate.passage, candidate.text
    subject = f"{paper.submission.title} {paper.submission.abstract}"[:_LONGEST_ABSTRACT]
    subject_words = set(_stems(plain_words(subject)))
    key_words = (max(_stems(match[1]), key=len) for match in candidate.matches)
    start = passage.spans[candidate.index]
    length = sum(map(len, {section.text for section in review.sections}))
    facts = {
        "key word is in the abstract": not subject_words.isdisjoint(key_words),
        "in the summary or the strengths": passage.comment_id is None
        and FormText.of(review).parts_of([start])[0] in (ReviewPart.SUMMARY, ReviewPart.STRENGTHS),
        "a question": text.endswith("?"),
        "has a quotation": any(mark in text for mark in '"“`') or text.startswith(">"),
        "has a mark": candidate.mark is not None,
        "low rating": review.rating is not None
        and paper.scale.to_unit(review.rating) < _LOW_RATING,
        **{f"review under {limit}": length < limit for limit in _REVIEW_LENGTHS},
    }
    rule = candidate.rules[0]
    terms = [
        name for name, one in rule.terms.items() if compile_phrase(one).search(candidate.words)
    ]
    return [
        *(f"term: {name}" for name in terms),
        *(f"term of {rule.breach or rule.name}: {name}" for name in terms),
        *(f"rule: {one.name}" for one in candidate.rules),
        *(f"fact: {name}" for name, holds in facts.items() if holds),
    ]


def _stems(words: str) -> list[str]:
    return ["#" if word.isdigit() else word[:_STEM_LETTERS] for word in words.split()]
