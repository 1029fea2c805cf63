"""Measures coverage on DISAPERE, whose annotators linked response sentences to review sentences."""

import gzip
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from ...core.errors import InputError
from ...core.predictions import AnswerSpan, Point, PointKind
from ...core.records import Comment, Review, Role, Section
from ...core.venue import Thread
from ..metrics import MetricTable, Row, auc
from ..rebuttal.answers.alignment import ANSWERED, align
from ..rebuttal.answers.coverage import cover, sentence_at
from ..rebuttal.answers.exchange import Exchange, Rebuttal, compare
from ..rebuttal.scorers import Scorers, read_reviews
from ..text.sentences import Span
from ..training.rebuttal_scorers import CURE, UNREADABLE

Sentences = Sequence[Mapping[str, Any]]
Guess = tuple[float, int | None]
"""How strongly a concern seems answered, and by which of the labelled response sentences."""


@dataclass(frozen=True, slots=True)
class LabelledPair:
    review: str
    review_spans: list[Span]
    response: str
    response_spans: list[Span]
    answers: dict[int, set[int]]
    """The response sentences for each request or criticism. Repeating it is not an answer."""
    is_test: bool

    @classmethod
    def parse(cls, item: Mapping[str, Any]) -> "LabelledPair":
        review, response = item["review_sentences"], item["rebuttal_sentences"]
        answers: dict[int, set[int]] = {
            index: set()
            for index, sentence in enumerate(review)
            if sentence["polarity"] == "pol_negative" or sentence["review_action"] == "arg_request"
        }
        for index, sentence in enumerate(response):
            kind, targets = sentence["alignment"]
            if (
                kind == "context_sentences"
                and sentence["rebuttal_action"] != "rebuttal_structuring"
            ):
                for target in answers.keys() & set(targets):
                    answers[target].add(index)
        return cls(*_joined(review), *_joined(response), answers, item["split"] == "test")


def evaluate_alignment(pairs: Sequence[LabelledPair], scorers: Scorers) -> MetricTable:
    """On the test split. Each baseline calls as many unanswered as we do on the other splits."""
    exchanges = list(_exchanges(pairs, scorers))
    tfidf = TfidfVectorizer(sublinear_tf=True).fit(
        sentence for pair in pairs for side in _sentences(pair) for sentence in side
    )
    both = list(zip(pairs, exchanges, strict=True))
    methods = {
        "Chairside": [guess for pair, exchange in both for guess in _ours(pair, exchange)],
        "TF-IDF": [guess for pair in pairs for guess in _closest(pair, tfidf, None)],
        "TF-IDF without quotations": [g for pair, e in both for g in _closest(pair, tfidf, e)],
    }
    truths = [answers for pair in pairs for answers in pair.answers.values()]
    is_test = np.array([pair.is_test for pair in pairs for _ in pair.answers])
    share = (np.array([guess[0] for guess in methods["Chairside"]])[~is_test] <= ANSWERED).mean()
    answered = np.array([bool(truth) for truth in truths])[is_test]
    rows: dict[str, Row] = {}
    for name, guesses in methods.items():
        strengths = np.array([strength for strength, _ in guesses])
        threshold = ANSWERED if name == "Chairside" else np.quantile(strengths[~is_test], share)
        shown = strengths[is_test] > threshold
        right = np.array([g[1] in truth for g, truth in zip(guesses, truths, strict=True)])[is_test]
        rows[name] = {
            "concerns": len(answered),
            "truly unanswered": 1 - answered.mean(),
            "best sentence right": right[answered].mean(),
            "shown answers right": right[shown].mean(),
            "answered AUC": auc(answered, strengths[is_test]),
            "unanswered precision": 1 - answered[~shown].mean(),
            "unanswered recall": 1 - shown[~answered].mean(),
        }
    return MetricTable("Coverage on DISAPERE's test split", rows)


def evaluate_concerns(pairs: Sequence[LabelledPair], scorers: Scorers) -> MetricTable:
    """How well the criticisms and requests of the test split are found in the first place."""
    tested = [pair for pair in pairs if pair.is_test]
    found = right = 0
    for pair, critique in zip(
        tested, read_reviews([p.review for p in tested], scorers), strict=True
    ):
        points = [point for point in critique.points if point.kind is not PointKind.STRENGTH]
        sentences = {sentence_at(pair.review_spans, point.start, point.end) for point in points}
        found += len(sentences)
        right += len(sentences & pair.answers.keys())
    total = sum(len(pair.answers) for pair in tested)
    row: Row = {
        "concerns": total,
        "precision": right / max(found, 1),
        "recall": right / max(total, 1),
    }
    return MetricTable("Concerns on DISAPERE's test split", {"criticism or request": row})


def evaluate_pairs(pairs: Sequence[LabelledPair], scorers: Scorers) -> MetricTable:
    """The pairs that pages show. One is right if part of its answer is linked to its point."""
    tested = [pair for pair in pairs if pair.is_test]
    critiques = read_reviews([pair.review for pair in tested], scorers)
    predictions = scorers.read_responses([pair.response for pair in tested])
    shown = right = reached = 0
    for pair, critique, prediction in zip(tested, critiques, predictions, strict=True):
        review = Review(id="", submission_id="", sections=(Section("review", pair.review),))
        thread = Thread(review=review, direct_responses=(_comment(pair),))
        for found in cover([thread], {"": critique}, {"": prediction}, scorers.lexicon)[""].pairs:
            points = _overlapping(pair.review_spans, [found.point]) & pair.answers.keys()
            answers = _overlapping(pair.response_spans, found.answers)
            answered = sum(bool(pair.answers[point] & answers) for point in points)
            shown, right, reached = shown + 1, right + bool(answered), reached + answered
    total = sum(bool(answers) for pair in tested for answers in pair.answers.values())
    row: Row = {
        "pairs": shown,
        "right": right / max(shown, 1),
        "answered concerns reached": reached / max(total, 1),
    }
    return MetricTable("Point by point on DISAPERE's test split", {"shown on a page": row})


def _overlapping(spans: Sequence[Span], stretches: Sequence[Point | AnswerSpan]) -> set[int]:
    return {
        index
        for index, (start, end) in enumerate(spans)
        if any(start < stretch.end and stretch.start < end for stretch in stretches)
    }


def _comment(pair: LabelledPair) -> Comment:
    return Comment(id="", submission_id="", role=Role.AUTHOR, text=pair.response)


def _joined(sentences: Sentences) -> tuple[str, list[Span]]:
    text, spans = "", []
    for sentence in sentences:
        spans.append((len(text), len(text) + len(sentence["text"])))
        text += sentence["text"] + (sentence["suffix"] or " ")
    return text, spans


def _sentences(pair: LabelledPair) -> tuple[list[str], list[str]]:
    return (
        [pair.review[start:end] for start, end in pair.review_spans],
        [pair.response[start:end] for start, end in pair.response_spans],
    )


def _exchanges(pairs: Sequence[LabelledPair], scorers: Scorers) -> Iterator[Exchange]:
    predictions = scorers.read_responses([pair.response for pair in pairs])
    sides = []
    for pair, prediction in zip(pairs, predictions, strict=True):
        comment = _comment(pair)
        sides.append((pair.review, Rebuttal.of([comment], {comment.id: prediction})))
    return compare(sides, scorers.lexicon)


def _ours(pair: LabelledPair, exchange: Exchange) -> Iterator[Guess]:
    alignment = align(exchange)
    for concern in pair.answers:
        sentence = sentence_at(exchange.review_spans, *pair.review_spans[concern])
        match = alignment.match(sentence) if alignment and sentence is not None else None
        if match:
            first = match.closest
            yield match.strength, sentence_at(pair.response_spans, first.start, first.end)
        else:
            yield -1, None


def _closest(
    pair: LabelledPair, tfidf: TfidfVectorizer, exchange: Exchange | None
) -> Iterator[Guess]:
    review, response = (tfidf.transform(side) for side in _sentences(pair))
    cosines = (review @ response.T).toarray()
    if exchange:
        places = exchange.rebuttal.places[exchange.rebuttal.is_own].tolist()
        own = {sentence_at(pair.response_spans, start, end) for _, start, end in places}
        cosines *= [index in own for index in range(len(pair.response_spans))]
    return ((cosines[concern].max(), cosines[concern].argmax()) for concern in pair.answers)


def read_disapere(folder: Path) -> list[LabelledPair]:
    """Empty where the folder lacks it, as it may: its licence forbids commercial use."""
    path = folder / "disapere.jsonl.gz"
    if not path.exists():
        return []
    try:
        with gzip.open(path) as lines:
            return [LabelledPair.parse(json.loads(line)) for line in lines]
    except (*UNREADABLE, KeyError, TypeError) as error:
        raise InputError(path, f"can't be read as DISAPERE: {error}", CURE) from error
