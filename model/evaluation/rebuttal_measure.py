"""Measures the rebuttal model, as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from ...core.progress_callback import Progress, silent
from ..metrics_figures import MetricTable
from ..models import Models
from ..rebuttal.answers.exchange import Rebuttal, compare
from ..rebuttal.rebuttal_model import RebuttalModel
from ..rebuttal.scorers_scorers import QUALITIES
from ..training.corpus import PastVenue
from ..training.rebuttal_scorers_labels import read_labels
from ..training.rebuttal_train import (
    gather_examples,
    read_earlier_texts,
    read_responses,
    train_forecaster,
)
from . import rebuttal_scorer_evaluation
from .answers import evaluate_alignment, evaluate_concerns, evaluate_pairs, read_disapere
from .gao_protocol import run_protocol
from .rebuttal import evaluate_forecaster


def measure_scorers(
    labels: Path, venues: Sequence[PastVenue], model: RebuttalModel, progress: Progress = silent
) -> Iterator[MetricTable]:
    tables, scorers = (
        read_labels(labels, rebuttal_scorer_evaluation.TEST_COLUMNS, "test"),
        model.scorers,
    )
    yield rebuttal_scorer_evaluation.evaluate_scorers(tables, scorers)
    yield rebuttal_scorer_evaluation.evaluate_critique(tables, scorers)
    yield rebuttal_scorer_evaluation.evaluate_rudeness(tables, scorers)
    if pairs := read_disapere(labels):
        yield evaluate_concerns(pairs, scorers)
        yield evaluate_alignment(pairs, scorers)
        yield evaluate_pairs(pairs, scorers)
    for past in venues:
        yield from _extremes(past, model, progress)


def measure_forecaster(
    past: PastVenue, others: Sequence[PastVenue], models: Models, progress: Progress = silent
) -> Iterator[MetricTable]:
    """With `others`, a forecaster trained on them alone takes the place of the model's own."""
    past = replace(past, venue=past.venue.by_scale()[0]) if past.venue.papers else past
    examples = gather_examples(
        past, models.rebuttal, read_earlier_texts(past, models, progress), progress
    )
    if others:
        start, name = train_forecaster(others, models, True, progress), "trained on the others"
    else:
        start, name = models.rebuttal.forecaster, "the model as it is"
    progress("Cross-validating", None)
    return evaluate_forecaster(past, examples, start, name)


def measure_protocol(
    past: PastVenue,
    model: RebuttalModel,
    classifier: str,
    repeats: int,
    progress: Progress = silent,
) -> Iterator[MetricTable]:
    return run_protocol(gather_examples(past, model, {}, progress), classifier, repeats, progress)


def _extremes(past: PastVenue, model: RebuttalModel, progress: Progress) -> Iterator[MetricTable]:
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
        rows = rebuttal_scorer_evaluation.extreme_sentences(sentences, column)
        yield MetricTable(f"{past.name}: the top and bottom sentences in {quality}", rows)
