"""The HabNet paper's measurements: ratings and decisions on venues pooled by scale."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from scipy.special import expit

from ...core.errors import ChairsideError
from ...core.progress_callback import Progress, silent
from .. import metrics
from ..habnet.predictor import TextPredictor
from ..metrics_figures import MetricTable, Row, by_paper
from ..training.corpus import PastVenue, Split, TrainingPaper, papers_of
from ..venue_fit.ratings import levels_of, worst_to_best
from . import habnet_insights
from .habnet import (
    Column,
    Ratings,
    Splits,
    System,
    baselines,
    forms_of,
    in_papers,
    on_scale,
    ratings_of,
    read_all,
)


def benchmark(
    venues: Sequence[PastVenue],
    readers: Mapping[str, TextPredictor],
    split: Split,
    *,
    with_baselines: bool = False,
    with_insights: bool = False,
    progress: Progress = silent,
) -> Iterator[MetricTable]:
    progress("Splitting sentences", None)
    train = papers_of(venues, "train") if with_baselines else []
    dev, measured = papers_of(venues, "dev"), papers_of(venues, split)
    if not measured:
        raise ChairsideError(f"The {split} split has no rated review in English. Add venues.")
    for scale in dict.fromkeys((p.scale.values, p.scale.direction) for p in measured):
        splits = Splits(*(_with_scale(scale, papers) for papers in (train, dev, measured)))
        systems: dict[str, System] = {}
        if with_baselines:
            progress("Training baselines", None)
            systems |= baselines(splits)
        extras: list[MetricTable] = []
        for name, reader in readers.items():
            systems[name], tables = system_of(name, reader, splits, with_insights, progress)
            extras += tables
        yield from scored(splits.measured, systems, split)
        yield from extras


def _with_scale(
    scale: tuple[tuple[float, ...], int], papers: Sequence[TrainingPaper]
) -> list[TrainingPaper]:
    return [paper for paper in papers if (paper.scale.values, paper.scale.direction) == scale]


def system_of(
    name: str, reader: TextPredictor, splits: Splits, with_insights: bool, progress: Progress
) -> tuple[System, list[MetricTable]]:
    papers = splits.measured
    dev, predictions = (read_all(reader, forms_of(part), progress) for part in (splits.dev, papers))
    ratings = on_scale(splits, [r.score for r in dev], [r.score for r in predictions])
    acceptance = expit(reader.paper_scores(in_papers(predictions, papers)))
    tables = []
    if with_insights:
        tables = [
            habnet_insights.attended_words(name, papers, predictions),
            habnet_insights.errors(name, papers, ratings.expected, acceptance),
            habnet_insights.faithfulness(name, reader, papers, predictions),
        ]
    return System(ratings, acceptance), tables


def scored(
    papers: Sequence[TrainingPaper], systems: Mapping[str, System], split: Split
) -> Iterator[MetricTable]:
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


def _rating_row(papers: Sequence[TrainingPaper], ratings: Ratings) -> Row:
    """Accuracy, F1 and OP take the likeliest rating, and DM the one nearest to the expected."""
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
        "Micro-F1": measure(metrics.micro_f1, truth, predicted),
        "Weighted F1": measure(metrics.weighted_f1, truth, predicted),
        "AUC": measure(metrics.auc, truth, probabilities),
        "Calibration error": measure(metrics.calibration_error, truth, probabilities),
    }
