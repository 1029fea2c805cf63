"""Measures the forecaster on a past venue, beside the paper's method on the same folds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import rankdata

from ...core.acceptance_line import AcceptanceLine
from ...core.predictions import Forecast, Move
from ...core.predictions_arrays import Floats, Integers
from ...core.venue import Venue
from ..metrics import auc, calibration_error, macro_f1
from ..metrics_figures import MetricTable, Row, by_paper
from ..rebuttal.cases import DECREASE, INCREASE, KEEP, MOVES
from ..rebuttal.features import STAGES, DesignMatrix, Stage
from ..rebuttal.forecast import crossing
from ..rebuttal.forecast_forecaster import Forecaster
from ..training.corpus import PastVenue
from ..training.rebuttal import Examples, fit_forecaster
from .gao_protocol_paper_features import gao_features
from .gao_protocol_protocol import GaoClassifier, benchmark_rows, grouped_folds

_OURS, _THEIRS = "refitted here, 10-fold", "paper's method, same folds"
_PERMUTATIONS = 1000


@dataclass(frozen=True, slots=True, eq=False)
class _Forecasts:
    chances: Floats
    labels: Integers

    @classmethod
    def blank(cls, size: int) -> "_Forecasts":
        return cls(np.zeros((size, len(MOVES))), np.full(size, KEEP))

    @classmethod
    def by(cls, model: Forecaster, design: DesignMatrix) -> "_Forecasts":
        chances = model.probabilities(design)
        return cls(chances, model.labels(chances))


def evaluate_forecaster(
    past: PastVenue, examples: Examples, start: Forecaster, start_name: str
) -> Iterator[MetricTable]:
    """`start` is measured as it is, and refitted in each fold, thresholds included."""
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
    examples: Examples, benchmark: Integers, start: Forecaster
) -> tuple[_Forecasts, _Forecasts]:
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


def _measure(examples: Examples, rows: Integers, made: _Forecasts) -> Row:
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
    examples: Examples, rows: Integers, ours: _Forecasts, theirs: _Forecasts
) -> dict[str, Row]:
    """An interval from drawing papers, and p from swapping the methods' answers paper by paper."""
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


def _measure_crossing(venue: Venue, examples: Examples, chances: Floats, model: Forecaster) -> Row:
    forecasts = {
        case.review_id: Forecast(p_increase=up, p_keep=keep, p_decrease=down, label=Move.KEEP)
        for case, (up, keep, down) in zip(examples.cases, chances.tolist(), strict=True)
    }
    means = {d.id: mean for d in venue.papers if (mean := d.mean_rating) is not None}
    line = AcceptanceLine.draw(list(means.values()), venue.scale, venue.config.accept_rate)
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
