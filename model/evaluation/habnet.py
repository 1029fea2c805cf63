"""Measures a text model against baselines, as the HabNet paper does."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from ...core.errors import ChairsideError
from ...core.predictions import TextPrediction
from ...core.progress_callback import Progress, silent
from .. import metrics
from ..habnet.predictor import TextPredictor
from ..metrics import MetricEstimate, MetricTable, Row, by_paper, spearman
from ..text.sentences import FormText
from ..training.corpus import (
    PastVenue,
    Split,
    TrainingPaper,
    check_enough,
    examples_of,
    in_batches,
    papers_of,
)
from ..venue_fit.ratings import fit_ratings, levels_of, worst_to_best

Column = NDArray[np.floating[Any]]
_RIDGE_PENALTIES = (0.5, 1.0, 2.0, 4.0)


@dataclass(frozen=True, slots=True)
class Splits:
    """The papers of one scale: those to train on, those to tune on, and those to measure."""

    train: Sequence[TrainingPaper]
    dev: Sequence[TrainingPaper]
    measured: Sequence[TrainingPaper]


@dataclass(frozen=True, slots=True)
class PredictedRatings:
    """For each review, the mean and the mode of the predicted distribution of its rating."""

    expected: Column
    likeliest: Column


@dataclass(frozen=True, slots=True)
class SystemPredictions:
    """What one model or baseline predicts for the measured papers."""

    ratings: PredictedRatings | None
    acceptance: Column | None
    """For each paper, the probability; from a system without one, 0 or 1."""


def texts_of(papers: Sequence[TrainingPaper]) -> list[str]:
    return [example.prose.text for example in examples_of(papers)]


def forms_of(papers: Sequence[TrainingPaper]) -> list[FormText]:
    return [example.prose.form for example in examples_of(papers)]


def ratings_of(papers: Sequence[TrainingPaper]) -> list[float]:
    return [example.rating for example in examples_of(papers)]


def in_papers(values: Sequence[Any] | Column, papers: Sequence[TrainingPaper]) -> list[list[Any]]:
    """Group the values, one for each review, by paper."""
    rest = iter(values)
    return [list(islice(rest, len(paper.reviews))) for paper in papers]


def on_scale(
    splits: Splits, dev_scores: Sequence[float], scores: Sequence[float]
) -> PredictedRatings:
    """Turn scores into ratings by a fit to the dev split, so that no measured rating is used."""
    scale = splits.measured[0].scale
    fit = fit_ratings(dev_scores, ratings_of(splits.dev), scale)
    probabilities = np.array([fit.probabilities(score) for score in scores])
    values = worst_to_best(scale)
    return PredictedRatings(probabilities @ values, values[probabilities.argmax(axis=1)])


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


def baselines(splits: Splits) -> Iterator[tuple[str, SystemPredictions]]:
    """Train the simple models, and yield each one's name and predictions."""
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
        yield name, SystemPredictions(PredictedRatings(ratings, ratings), decisions)

    dev_scores, scores = (ridge.scores(texts_of(part)) for part in (splits.dev, splits.measured))
    means = _means(dev_scores, splits.dev), _means(scores, splits.measured)
    acceptance = _decide(LogisticRegression(C=100), means[0], splits.dev, means[1])
    yield "TF-IDF ridge", SystemPredictions(on_scale(splits, dev_scores, scores), acceptance)

    known, unknown = (_means(ratings_of(part), part) for part in (splits.train, splits.measured))
    acceptance = _decide(LogisticRegression(C=100), known, splits.train, unknown)
    yield "Scores alone", SystemPredictions(None, acceptance)


def _means(values: Sequence[float], papers: Sequence[TrainingPaper]) -> Column:
    return np.array([[np.mean(panel)] for panel in in_papers(values, papers)])


def _decide(
    classifier: Any, known: Any, papers: Sequence[TrainingPaper], unknown: Any
) -> Column | None:
    """Fit a classifier of decisions to the papers' `known` features, and apply it to `unknown`."""
    decided = [index for index, paper in enumerate(papers) if paper.accepted is not None]
    outcomes = [papers[index].accepted for index in decided]
    if len(set(outcomes)) < 2:
        return None
    classifier.fit(known[decided], outcomes)
    if hasattr(classifier, "predict_proba"):
        return np.array(classifier.predict_proba(unknown)[:, 1])
    return np.array(classifier.predict(unknown), dtype=float)


_WORDS_SHOWN = 15
_WORD_SMOOTHING = 20
_FAR = 0.2
_REMOVED = 3
_FEWEST_SENTENCES = 8
_MOST_REVIEWS = 600


def attended_words(
    name: str, papers: Sequence[TrainingPaper], predictions: Sequence[TextPrediction]
) -> MetricTable:
    """List the attended words that are most typical of accepted and of rejected papers."""
    counts: dict[bool | None, Counter[str]] = {True: Counter(), False: Counter(), None: Counter()}
    for paper, panel in zip(papers, in_papers(predictions, papers), strict=True):
        for example, prediction in zip(paper.reviews, panel, strict=True):
            text = example.prose.text
            counts[paper.accepted].update({text[a:b].lower() for a, b in prediction.word_spans})
    rows: dict[str, Row] = {}
    for label, own, other in (
        ("Accepted", counts[True], counts[False]),
        ("Rejected", counts[False], counts[True]),
    ):
        balance = own.total() / max(other.total(), 1)
        lift = {
            word: (count + _WORD_SMOOTHING) / (other[word] * balance + _WORD_SMOOTHING)
            for word, count in own.items()
        }
        rows[label] = {"Words": ", ".join(sorted(lift, key=lambda w: (-lift[w], w))[:_WORDS_SHOWN])}
    return MetricTable(f"{name}: the words attended to most, compared with the other outcome", rows)


def errors(
    name: str, papers: Sequence[TrainingPaper], expected: Column, acceptance: Column
) -> MetricTable:
    """Count the large errors in each direction."""
    scale = papers[0].scale
    gaps = (expected - ratings_of(papers)) * scale.direction / scale.span
    outcomes = Counter(
        (paper.accepted, bool(probability > 0.5))
        for paper, probability in zip(papers, acceptance, strict=True)
    )
    counts = {
        "Accepted papers read as rejected": outcomes[True, False],
        "Rejected papers read as accepted": outcomes[False, True],
        f"Reviews read over {_FAR:.0%} of the scale too harshly": int((gaps < -_FAR).sum()),
        f"Reviews read over {_FAR:.0%} of the scale too kindly": int((gaps > _FAR).sum()),
    }
    return MetricTable(f"{name}: errors by direction", {k: {"Count": n} for k, n in counts.items()})


def faithfulness(
    name: str,
    predictor: TextPredictor,
    papers: Sequence[TrainingPaper],
    predictions: Sequence[TextPrediction],
) -> MetricTable:
    """Test the highlights by removing the highlighted sentences and predicting again.

    Changes are in standard deviations of the ratings.
    """
    random = np.random.default_rng(0)
    owners = [(paper.venue, paper.id) for paper in papers for _ in paper.reviews]
    long = [i for i, r in enumerate(predictions) if len(r.sentence_spans) >= _FEWEST_SENTENCES]
    chosen, texts = random.permutation(long)[:_MOST_REVIEWS].tolist(), forms_of(papers)
    rankings = {
        "Most favourable": [-predictions[i].sentence_push for i in chosen],
        "Least favourable": [predictions[i].sentence_push for i in chosen],
        "Most attended": [-predictions[i].sentence_attention for i in chosen],
        "Random": [random.random(len(predictions[i].sentence_spans)) for i in chosen],
    }
    groups = [owners[i] for i in chosen]
    rows: dict[str, Row] = {}
    for label, ranks in rankings.items():
        shortened = [
            _without(texts[i], predictions[i], np.argsort(rank)[:_REMOVED].tolist())
            for i, rank in zip(chosen, ranks, strict=True)
        ]
        changes = np.subtract(
            [r.score for r in predictor.read(shortened)], [predictions[i].score for i in chosen]
        )
        rows[label] = {
            "Mean change": by_paper(groups, np.mean, changes),
            "Mean size of change": by_paper(groups, np.mean, np.abs(changes)),
            "Share that fell": by_paper(groups, np.mean, changes < 0),
        }
    return MetricTable(
        f"{name}: the score with {_REMOVED} sentences removed ({len(chosen)} reviews)", rows
    )


def _without(form: FormText, prediction: TextPrediction, removed: Sequence[int]) -> FormText:
    """Replace the removed sentences with line breaks, so that each field begins where it did."""
    text = form.text
    for start, end in prediction.sentence_spans[list(removed)].tolist():
        text = text[:start] + "\n" * (end - start) + text[end:]
    return FormText(text, form.fields)


def benchmark(
    venues: Sequence[PastVenue],
    predictors: Mapping[str, TextPredictor],
    split: Split,
    *,
    with_baselines: bool = False,
    with_insights: bool = False,
    progress: Progress = silent,
) -> Iterator[MetricTable]:
    """Measure the models' ratings and decisions, pooling the venues that share a scale."""
    progress("Splitting sentences", None)
    train = papers_of(venues, "train") if with_baselines else []
    dev, measured = papers_of(venues, "dev"), papers_of(venues, split)
    if not measured:
        raise ChairsideError(f"The {split} split has no rated review in English. Add venues.")
    for scale in dict.fromkeys((p.scale.values, p.scale.direction) for p in measured):
        splits = Splits(*(_with_scale(scale, papers) for papers in (train, dev, measured)))
        systems: dict[str, SystemPredictions] = {}
        if with_baselines:
            progress("Training baselines", None)
            systems |= baselines(splits)
        extras: list[MetricTable] = []
        for name, predictor in predictors.items():
            systems[name], tables = run_model(name, predictor, splits, with_insights, progress)
            extras += tables
        yield from comparison_tables(splits.measured, systems, split)
        yield from extras


def _with_scale(
    scale: tuple[tuple[float, ...], int], papers: Sequence[TrainingPaper]
) -> list[TrainingPaper]:
    return [paper for paper in papers if (paper.scale.values, paper.scale.direction) == scale]


def run_model(
    name: str, predictor: TextPredictor, splits: Splits, with_insights: bool, progress: Progress
) -> tuple[SystemPredictions, list[MetricTable]]:
    """Run one model. Return its predictions, and the tables of `--insights` if asked for."""
    papers = splits.measured
    dev, predictions = (
        in_batches(predictor.read, forms_of(part), "Reading reviews", progress)
        for part in (splits.dev, papers)
    )
    ratings = on_scale(splits, [r.score for r in dev], [r.score for r in predictions])
    acceptance = expit(predictor.paper_scores(in_papers(predictions, papers)))
    tables = []
    if with_insights:
        tables = [
            attended_words(name, papers, predictions),
            errors(name, papers, ratings.expected, acceptance),
            faithfulness(name, predictor, papers, predictions),
        ]
    return SystemPredictions(ratings, acceptance), tables


def comparison_tables(
    papers: Sequence[TrainingPaper], systems: Mapping[str, SystemPredictions], split: Split
) -> Iterator[MetricTable]:
    """Yield the tables that compare the systems' ratings and decisions."""
    where = f"{split} split, scale {papers[0].scale}"
    rows = {name: _rating_row(papers, s.ratings) for name, s in systems.items() if s.ratings}
    yield MetricTable(f"Ratings: {len(ratings_of(papers)):,} reviews, {where}", rows)
    decided = [index for index, paper in enumerate(papers) if paper.accepted is not None]
    if decided:
        rows = {
            name: _decision_row([papers[index] for index in decided], system.acceptance[decided])
            for name, system in systems.items()
            if system.acceptance is not None
        }
        yield MetricTable(f"Decisions: {len(decided):,} papers, {where}", rows)


def _rating_row(papers: Sequence[TrainingPaper], ratings: PredictedRatings) -> Row:
    """Measure ratings. Accuracy, F1 and OP take the likeliest, and DM the nearest to expected."""
    scale, truth = papers[0].scale, ratings_of(papers)
    nearest = worst_to_best(scale)[levels_of(ratings.expected, scale)]
    measure = partial(
        by_paper, [(paper.venue, paper.id) for paper in papers for _ in paper.reviews]
    )
    return {
        "Spearman": measure(metrics.spearman, truth, ratings.expected),
        "MAE": measure(metrics.mean_absolute_error, truth, ratings.expected),
        "Accuracy": measure(metrics.accuracy, truth, ratings.likeliest),
        "Macro-F1": measure(metrics.macro_f1, truth, ratings.likeliest),
        "DM": measure(partial(metrics.distance_measure, span=scale.span), truth, nearest),
        "OP": measure(metrics.optimized_precision, truth, ratings.likeliest),
    }


def _decision_row(papers: Sequence[TrainingPaper], probabilities: Column) -> Row:
    truth, predicted = np.array([paper.accepted for paper in papers]), probabilities > 0.5
    measure = partial(by_paper, range(len(papers)))
    return {
        "Accuracy": measure(metrics.accuracy, truth, predicted),
        "Macro-F1": measure(metrics.macro_f1, truth, predicted),
        "Micro-F1": measure(metrics.accuracy, truth, predicted),  # The same, with one label each.
        "Weighted F1": measure(metrics.weighted_f1, truth, predicted),
        "AUC": measure(metrics.auc, truth, probabilities),
        "Calibration error": MetricEstimate(metrics.calibration_error(truth, probabilities)),
    }
