"""Measures the rebuttal model's sentence scorers and its forecaster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.metrics import precision_recall_fscore_support

from ...core.acceptance import AcceptanceLine
from ...core.predictions import Floats, Forecast, Integers, Move, PointKind, Weakness
from ...core.progress_callback import Progress, silent
from ...core.venue import Venue
from ..metrics import MetricTable, Row, auc, by_paper, calibration_error, macro_f1, spearman
from ..models import Models
from ..rebuttal.cases import DECREASE, INCREASE, KEEP, MOVES
from ..rebuttal.exchange import Mask, Rebuttal, compare
from ..rebuttal.features import STAGES, DesignMatrix, Stage
from ..rebuttal.forecast import Forecaster, crossing
from ..rebuttal.rebuttal_model import RebuttalModel
from ..rebuttal.scorers import QUALITIES, Scorers, classify, weakness_types
from ..training.corpus import PastVenue
from ..training.rebuttal import (
    ForecastExamples,
    fit_forecaster,
    gather_examples,
    read_earlier_texts,
    read_responses,
    train_forecaster,
)
from ..training.rebuttal_scorers import (
    TRAINING_COLUMNS,
    Labels,
    has_tag,
    read_labels,
    weakness_labels,
)
from .gao_protocol import GaoClassifier, benchmark_rows, gao_features, grouped_folds

TEST_COLUMNS = TRAINING_COLUMNS | {
    "politeness_reviews": ("text", "score", "source"),
    "specificity_opinions": ("text", "score", "source"),
}
_EXTREMES = 10
_SHORTEST_LISTED = 10


def measure_scorers(
    labels: Path, venues: Sequence[PastVenue], model: RebuttalModel, progress: Progress = silent
) -> Iterator[MetricTable]:
    """Measure the sentence scorers on `labels`, and list each venue's extreme sentences."""
    tables, scorers = read_labels(labels, TEST_COLUMNS, "test"), model.scorers
    yield _measure_qualities(tables, scorers)
    yield _measure_critique(tables, scorers)
    for past in venues:
        yield from _extremes(past, model, progress)


def _measure_qualities(labels: Labels, scorers: Scorers) -> MetricTable:
    """Compare each scorer with length alone, in words or characters, whichever does better."""
    rows: dict[str, Row] = {}
    for name, quality, table in _test_sets(labels):
        index = QUALITIES.index(quality)
        is_paired = "better" in table
        sides = [table[side].tolist() for side in (("better", "worse") if is_paired else ("text",))]
        values = [np.column_stack([scorers.score(s)[:, index], _lengths(s)]) for s in sides]
        if is_paired:
            results = ((np.sign(values[0] - values[1]).mean(axis=0) + 1) / 2).tolist()
        else:
            results = [spearman(column, table["score"]) for column in values[0].T]
        rows[name] = {
            "rows": len(table),
            "measure": "accuracy" if is_paired else "Spearman",
            "scorer": results[0],
            "length": max(results[1:], key=abs),
        }
    return MetricTable("Sentence scorers on their test sets", rows)


def _measure_critique(labels: Labels, scorers: Scorers) -> MetricTable:
    """Measure the kinds on all sentences, and the types of weakness on the critical ones."""
    table = labels["review_aspects"]
    sentences, tags = table["text"].tolist(), table["tags"]
    logits = scorers.aspect_logits(sentences)
    kinds = classify(sentences, logits, [len(sentences)])
    is_critical = has_tag(tags, "-NEG")
    # A question is shown as a concern, whatever its tone.
    is_statement = np.array([kind is not PointKind.QUESTION for kind in kinds])
    rows = {
        kind.value: _retrieval(
            has_tag(tags, tag)[is_statement], np.array([k is kind for k in kinds])[is_statement]
        )
        for kind, tag in ((PointKind.WEAKNESS, "-NEG"), (PointKind.STRENGTH, "-POS"))
    }
    types = weakness_types(logits[is_critical])
    for kind, truth in zip(Weakness, weakness_labels(tags)[is_critical].T, strict=True):
        rows[f"type: {kind}"] = _retrieval(truth, np.array([found is kind for found in types]))
    return MetricTable("Review sentences on the test split", rows)


def _extremes(past: PastVenue, model: RebuttalModel, progress: Progress) -> Iterator[MetricTable]:
    """List the sentences of a venue's responses that each scorer rates highest and lowest."""
    responses = read_responses(past.venue, model, progress)
    pairs = [
        (thread.review.text, Rebuttal.of(thread.direct_responses or thread.responses, responses))
        for thread in past.venue.threads()
        if thread.responses
    ]
    sentences: list[str] = []
    scores: list[list[float]] = []
    for rebuttal in (exchange.rebuttal for exchange in compare(pairs, model.scorers.lexicon)):
        sentences += compress(rebuttal.sentences(), rebuttal.is_own)
        scores += rebuttal.scores[rebuttal.is_own].tolist()
    for quality, column in zip(QUALITIES, np.reshape(scores, (-1, len(QUALITIES))).T, strict=True):
        rows = _top_and_bottom(sentences, column)
        yield MetricTable(f"{past.name}: the top and bottom sentences in {quality}", rows)


def _top_and_bottom(sentences: Sequence[str], scores: Floats) -> dict[str, Row]:
    """List the top and bottom ten. As in the paper, sentences under ten words are skipped."""
    scored = zip(sentences, scores.tolist(), strict=True)
    score_of = {text: score for text, score in scored if len(text.split()) >= _SHORTEST_LISTED}
    ranked = sorted(score_of, key=score_of.__getitem__)
    return {
        f"{end} {place}": {"score": score_of[text], "sentence": " ".join(text.split())}
        for end, order in (("top", ranked[::-1]), ("bottom", ranked))
        for place, text in enumerate(order[:_EXTREMES], 1)
    }


def _test_sets(labels: Labels) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for quality in QUALITIES:
        for name in (name for name in TEST_COLUMNS if name.startswith(quality)):
            if name in TRAINING_COLUMNS:
                yield name, quality, labels[name]
            else:
                for source, part in labels[name].groupby("source"):
                    yield f"{name} ({source})", quality, part


def _lengths(texts: Sequence[str]) -> Floats:
    return np.array([(len(text.split()), len(text)) for text in texts], float).reshape(-1, 2)


def _retrieval(truth: Mask, found: Mask) -> Row:
    precision, recall, _, _ = precision_recall_fscore_support(
        truth, found, average="binary", zero_division=0
    )
    return {
        "named": int(found.sum()),
        "precision": precision,
        "recall": recall,
        "base rate": float(truth.mean()),
    }


_OURS, _THEIRS = "refitted here, 10-fold", "paper's method, same folds"
_PERMUTATIONS = 1000


@dataclass(frozen=True, slots=True, eq=False)
class _Forecasts:
    """For each review, the chance of each move, and the move that is named."""

    chances: Floats
    labels: Integers

    @classmethod
    def blank(cls, size: int) -> "_Forecasts":
        return cls(np.zeros((size, len(MOVES))), np.full(size, KEEP))

    @classmethod
    def by(cls, model: Forecaster, design: DesignMatrix) -> "_Forecasts":
        chances = model.probabilities(design)
        return cls(chances, model.labels(chances))


def measure_forecaster(
    past: PastVenue, others: Sequence[PastVenue], models: Models, progress: Progress = silent
) -> Iterator[MetricTable]:
    """Measure a forecaster on `past` as it is, and refitted in each fold, beside Gao et al.'s.

    It is the model's own, or one trained on `others` if there are any.
    """
    past = replace(past, venue=past.venue.by_scale()[0]) if past.venue.papers else past
    earlier_texts = read_earlier_texts(past, models, progress)
    examples = gather_examples(past, models.rebuttal, earlier_texts, progress)
    start = (
        train_forecaster(others, models, True, progress) if others else models.rebuttal.forecaster
    )
    start_name = "trained on the others" if others else "the model as it is"
    progress("Cross-validating", None)
    rows = benchmark_rows(examples)
    ours, theirs = _cross_validate(examples, rows, start)
    design = examples.design
    awaiting = np.full_like(design.stages, STAGES.index(Stage.AWAITING))
    predictions = {
        start_name: _Forecasts.by(start, design),
        f"{start_name}, blind to the response": _Forecasts.by(
            start, DesignMatrix(design.features, awaiting, design.possible)
        ),
        _OURS: ours,
        _THEIRS: theirs,
    }
    is_test = np.array([past.splits.get(case.submission_id) == "test" for case in examples.cases])
    for part, chosen in (("all papers", rows), ("test split", rows[is_test[rows]])):
        if len(chosen):
            up, kept, down = np.bincount(examples.moves[chosen], minlength=len(MOVES))
            yield MetricTable(
                f"{past.name}, {part}: {up:,} up, {kept:,} kept, {down:,} down",
                {name: _measure(examples, chosen, made) for name, made in predictions.items()},
            )
    yield MetricTable(
        f"{past.name}: refitted less the paper's method", _paired(examples, rows, ours, theirs)
    )
    crossings = {
        name: _measure_crossing(past.venue, examples, predictions[name].chances, start)
        for name in (start_name, _OURS)
    }
    yield MetricTable(f"{past.name}: crossing the acceptance line", crossings)


def _cross_validate(
    examples: ForecastExamples, benchmark: Integers, start: Forecaster
) -> tuple[_Forecasts, _Forecasts]:
    """Forecast each fold from the others, by a refit of `start` and by the paper's method."""
    random, moves = np.random.default_rng(0), examples.moves
    features = gao_features(examples.cases).to_numpy()
    ours, theirs = _Forecasts.blank(len(moves)), _Forecasts.blank(len(moves))
    for train, test in grouped_folds(examples.papers, random):
        made = _Forecasts.by(
            fit_forecaster(examples.take(train), start), examples.design.take(test)
        )
        ours.chances[test], ours.labels[test] = made.chances, made.labels
        train = np.intersect1d(train, benchmark)
        method = GaoClassifier.fit(features[train], moves[train], random)
        theirs.chances[test] = method.probabilities(features[test])
        theirs.labels[test] = method.predict(features[test])
    return ours, theirs


def _measure(examples: ForecastExamples, rows: Integers, made: _Forecasts) -> Row:
    moves, chances = examples.moves[rows], made.chances[rows]
    estimate = partial(by_paper, examples.papers[rows].tolist())
    return {
        "macro-F1": estimate(macro_f1, moves, made.labels[rows]),
        "AUC rise": estimate(auc, moves == INCREASE, chances[:, INCREASE]),
        "AUC fall": estimate(auc, moves == DECREASE, chances[:, DECREASE]),
        "calibration error, rise": calibration_error(moves == INCREASE, chances[:, INCREASE]),
        "fall": calibration_error(moves == DECREASE, chances[:, DECREASE]),
    }


def _paired(
    examples: ForecastExamples, rows: Integers, ours: _Forecasts, theirs: _Forecasts
) -> dict[str, Row]:
    """Test the gap between two methods, by swapping their answers on random papers."""
    moves, papers = examples.moves[rows], examples.papers[rows]
    swaps = np.random.default_rng(0).random((_PERMUTATIONS, papers.max() + 1)) < 0.5
    # Ranks put the two methods' chances on one scale, without which swapping would mix them up.
    ranks = [rankdata(made.chances[rows, INCREASE]) for made in (ours, theirs)]
    contests: dict[str, tuple[Callable[..., float], Any, Any, Any]] = {
        "macro-F1": (macro_f1, moves, ours.labels[rows], theirs.labels[rows]),
        "AUC rise": (auc, moves == INCREASE, ranks[0], ranks[1]),
    }
    table: dict[str, Row] = {}
    for name, (metric, truth, first, second) in contests.items():
        gap = partial(_gap, metric)
        observed = by_paper(papers.tolist(), gap, truth, first, second)
        by_chance = [
            gap(truth, np.where(swap, second, first), np.where(swap, first, second))
            for swap in (by_swap[papers] for by_swap in swaps)
        ]
        as_large = int((np.abs(by_chance) >= abs(observed.estimate)).sum())
        table[name] = {"difference": observed, "p": (as_large + 1) / (_PERMUTATIONS + 1)}
    return table


def _gap(metric: Callable[..., float], truth: Integers, first: Floats, second: Floats) -> float:
    return metric(truth, first) - metric(truth, second)


def _measure_crossing(
    venue: Venue, examples: ForecastExamples, chances: Floats, model: Forecaster
) -> Row:
    """Compare each submission's chance of crossing the acceptance line with whether it did."""
    forecasts = {
        case.review_id: Forecast(p_increase=up, p_keep=keep, p_decrease=down, label=Move.KEEP)
        for case, (up, keep, down) in zip(examples.cases, chances.tolist(), strict=True)
    }
    means = {p.id: mean for p in venue.papers if (mean := p.mean_rating) is not None}
    line = AcceptanceLine.draw(
        list(means.values()), venue.scale.direction, venue.config.accept_rate
    )
    outcomes = [
        (line.is_reached_by(means[paper.id]) == found.upward, found.probability, paper.id)
        for paper in venue.papers
        if line and paper.id in means and (found := crossing(paper, forecasts, line, model))
    ]
    if not outcomes:
        return {"submissions": 0}
    crossed, probabilities, papers = zip(*outcomes, strict=True)
    return {
        "submissions": len(papers),
        "crossed": float(np.mean(crossed)),
        "expected": float(np.mean(probabilities)),
        "AUC": by_paper(papers, auc, crossed, probabilities),
        "calibration error": calibration_error(crossed, probabilities),
    }
