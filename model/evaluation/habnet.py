"""The models and baselines that are compared, each reduced to its predictions for one split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from ...core.predictions_readings import TextPrediction
from ...core.progress_callback import Progress
from ..habnet.predictor import TextPredictor
from ..metrics import spearman
from ..text.sentences_parts import FormText
from ..training.corpus import TrainingPaper, check_enough, examples_of
from ..venue_fit.ratings import fit_ratings, levels_of, worst_to_best

Column = NDArray[np.floating[Any]]
_TEXTS_AT_ONCE = 500
_RIDGE_PENALTIES = (0.5, 1.0, 2.0, 4.0)


@dataclass(frozen=True, slots=True)
class Splits:
    """The papers of one scale."""

    train: Sequence[TrainingPaper]
    dev: Sequence[TrainingPaper]
    measured: Sequence[TrainingPaper]


@dataclass(frozen=True, slots=True)
class Ratings:
    expected: Column
    likeliest: Column


@dataclass(frozen=True, slots=True)
class System:
    ratings: Ratings | None
    """For each review."""
    acceptance: Column | None
    """For each paper, the probability; from a system without one, 0 or 1."""


def texts_of(papers: Sequence[TrainingPaper]) -> list[str]:
    return [example.prose.text for example in examples_of(papers)]


def forms_of(papers: Sequence[TrainingPaper]) -> list[FormText]:
    return [example.prose.form for example in examples_of(papers)]


def ratings_of(papers: Sequence[TrainingPaper]) -> list[float]:
    return [example.rating for example in examples_of(papers)]


def in_papers(values: Sequence[Any] | Column, papers: Sequence[TrainingPaper]) -> list[list[Any]]:
    rest = iter(values)
    return [list(islice(rest, len(paper.reviews))) for paper in papers]


def read_all(
    reader: TextPredictor, texts: Sequence[FormText], progress: Progress
) -> list[TextPrediction]:
    advance = progress("Reading reviews", len(texts))
    predictions = []
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        predictions += reader.read(part := texts[start : start + _TEXTS_AT_ONCE])
        advance(len(part))
    return predictions


def on_scale(splits: Splits, dev_scores: Sequence[float], scores: Sequence[float]) -> Ratings:
    """Scores become ratings by a fit to the dev split, so no measured rating is used."""
    scale = splits.measured[0].scale
    fit = fit_ratings(dev_scores, ratings_of(splits.dev), scale)
    probabilities = np.array([fit.probabilities(score) for score in scores])
    values = worst_to_best(scale)
    return Ratings(probabilities @ values, values[probabilities.argmax(axis=1)])


class TfidfRidge:
    """TF-IDF of words and word pairs, and a ridge regression whose penalty is chosen on dev."""

    def __init__(self, train: Sequence[TrainingPaper], dev: Sequence[TrainingPaper]) -> None:
        check_enough(train, dev)
        self.tfidf = TfidfVectorizer(
            ngram_range=(1, 2), min_df=3, sublinear_tf=True, dtype=np.float32
        )
        self.features = self.tfidf.fit_transform(texts_of(train))
        targets, dev_targets = ([e.target for e in examples_of(part)] for part in (train, dev))
        dev_features = self.tfidf.transform(texts_of(dev))
        self._ridge = max(
            (Ridge(penalty, tol=1e-3).fit(self.features, targets) for penalty in _RIDGE_PENALTIES),
            key=lambda ridge: spearman(dev_targets, ridge.predict(dev_features)),
        )

    def scores(self, texts: Sequence[str]) -> list[float]:
        scores: list[float] = self._ridge.predict(self.tfidf.transform(texts)).tolist()
        return scores


def baselines(splits: Splits) -> Iterator[tuple[str, System]]:
    ridge = TfidfRidge(splits.train, splits.dev)
    scale = splits.measured[0].scale
    reviews = ridge.tfidf.transform(texts_of(splits.measured))
    train_papers, papers = (
        ridge.tfidf.transform(map("\n".join, in_papers(texts_of(part), part)))
        for part in (splits.train, splits.measured)
    )
    for name, classifier in {
        "Majority": DummyClassifier(),
        "Naive Bayes": MultinomialNB(alpha=0.05),
        "Logistic regression": LogisticRegression(C=4, tol=1e-3, max_iter=300),
        "SVM": LinearSVC(C=0.5, random_state=0),
    }.items():
        classifier.fit(ridge.features, levels_of(ratings_of(splits.train), scale))
        ratings = worst_to_best(scale)[classifier.predict(reviews)]
        decisions = _decide(classifier, train_papers, splits.train, papers)
        yield name, System(Ratings(ratings, ratings), decisions)

    dev_scores, scores = (ridge.scores(texts_of(part)) for part in (splits.dev, splits.measured))
    means = _means(dev_scores, splits.dev), _means(scores, splits.measured)
    acceptance = _decide(LogisticRegression(C=100), means[0], splits.dev, means[1])
    yield "TF-IDF ridge", System(on_scale(splits, dev_scores, scores), acceptance)

    known, unknown = (_means(ratings_of(part), part) for part in (splits.train, splits.measured))
    acceptance = _decide(LogisticRegression(C=100), known, splits.train, unknown)
    yield "Scores alone", System(None, acceptance)


def _means(values: Sequence[float], papers: Sequence[TrainingPaper]) -> Column:
    return np.array([[np.mean(panel)] for panel in in_papers(values, papers)])


def _decide(
    classifier: Any, known: Any, papers: Sequence[TrainingPaper], unknown: Any
) -> Column | None:
    decided = [index for index, paper in enumerate(papers) if paper.accepted is not None]
    outcomes = [papers[index].accepted for index in decided]
    if len(set(outcomes)) < 2:
        return None
    classifier.fit(known[decided], outcomes)
    if hasattr(classifier, "predict_proba"):
        return np.array(classifier.predict_proba(unknown)[:, 1])
    return np.array(classifier.predict(unknown), dtype=float)
