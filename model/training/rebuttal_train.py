"""Trains the rebuttal model's two parts on past venues."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.db.database import batches
from ...core.errors import ChairsideError
from ...core.predictions import ResponseScores
from ...core.predictions_readings import TextPrediction
from ...core.progress_callback import Progress, silent
from ...core.venue import Venue
from ..models import Models
from ..rebuttal.cases import Predictions
from ..rebuttal.forecast_forecaster import Forecaster
from ..rebuttal.rebuttal_model import RebuttalModel
from ..text.sentences import split_sentences
from ..text.sentences_parts import FormText
from .corpus import PastVenue, chance
from .rebuttal import ENOUGH_CHANGES, Examples, fit_forecaster
from .rebuttal_scorers import TRAINING_COLUMNS, fit_scorers
from .rebuttal_scorers_labels import read_labels

_TEXTS_AT_ONCE = 1000
# More than these barely improves the word vectors.
_TEXTS_FOR_VECTORS = 40_000


def train_scorers(
    venues: Sequence[PastVenue], labels: Path, models: Models, progress: Progress = silent
) -> RebuttalModel:
    """The word vectors come from the venues' prose, and everything else from `labels`."""
    tables = read_labels(labels, TRAINING_COLUMNS, "train")
    progress("Training the sentence models", None)
    threads = [thread for past in venues for thread in past.part("train").threads()]
    texts = {t.review.text for t in threads} | {c.text for t in threads for c in t.responses}
    sample = sorted(texts, key=chance)[:_TEXTS_FOR_VECTORS]
    prose = [text[start:end] for text in sample for start, end in split_sentences(text)]
    return replace(models.rebuttal, scorers=fit_scorers(tables, prose))


def train_forecaster(
    venues: Sequence[PastVenue], models: Models, from_scratch: bool, progress: Progress = silent
) -> Forecaster:
    """Papers that a split.csv assigns to the test split are left out."""
    parts, counts = [], {}
    for past in venues:
        examples = gather_examples(
            past, models.rebuttal, read_earlier_texts(past, models, progress), progress
        )
        is_free = [past.splits.get(case.submission_id) != "test" for case in examples.cases]
        parts.append(examples.take(np.flatnonzero(is_free)))
        counts[past.name] = sum(is_free)
    together = Examples.join(parts)
    changes = int(np.count_nonzero(together.gains))
    if changes < (ENOUGH_CHANGES if from_scratch else 1):
        raise ChairsideError(
            f"Only {changes} ratings changed. A refit needs one, and training from scratch "
            f"{ENOUGH_CHANGES}. Add venues."
        )
    start = None if from_scratch else models.rebuttal.forecaster
    training = {"reviews": counts, "start": start and start.training}
    return fit_forecaster(together, start).model_copy(update={"training": training})


def gather_examples(
    past: PastVenue, model: RebuttalModel, predictions: Predictions, progress: Progress
) -> Examples:
    if all(thread.change is None for thread in past.venue.threads()):
        raise ChairsideError(
            f"{past.name}: no review has a known rating from before the rebuttal. Put that state "
            'in the venue\'s folder, in a file named "before", or add a column rating_before.'
        )
    responses = read_responses(past.venue, model, progress)
    lexicon = model.scorers.lexicon
    return Examples.join(
        [Examples.of(part, responses, predictions, lexicon) for part in past.venue.by_scale()]
    )


def read_responses(
    venue: Venue, model: RebuttalModel, progress: Progress
) -> dict[str, ResponseScores]:
    texts = {comment.id: comment.text for thread in venue.threads() for comment in thread.responses}
    advance = progress("Reading responses", len(texts))
    predictions: dict[str, ResponseScores] = {}
    for ids in batches(list(texts), _TEXTS_AT_ONCE):
        predictions.update(zip(ids, model.read_responses([texts[i] for i in ids]), strict=True))
        advance(len(ids))
    return predictions


def has_learnt_outcomes(models: Models, past: PastVenue) -> bool:
    """Whether the text model trained on the final ratings of earlier texts that it would read."""
    if not _earlier_texts(past):
        return False
    return past.name in models.text.manifest.venues


def _earlier_texts(past: PastVenue) -> dict[str, FormText]:
    threads = past.venue.threads()
    return {t.id: FormText.of(t.earlier) for t in threads if t.earlier and t.earlier.sections}


def read_earlier_texts(
    past: PastVenue, models: Models, progress: Progress
) -> dict[str, TextPrediction]:
    """Nothing where the predictions would give the changes away."""
    texts = {} if has_learnt_outcomes(models, past) else _earlier_texts(past)
    advance = progress("Reading earlier reviews", len(texts))
    predictions: dict[str, TextPrediction] = {}
    for ids in batches(list(texts), _TEXTS_AT_ONCE):
        predictions.update(zip(ids, models.text.read([texts[i] for i in ids]), strict=True))
        advance(len(ids))
    return predictions
