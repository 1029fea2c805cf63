"""Trains the rebuttal model on past venues: its forecaster, and the scorers that feed it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from ...core.errors import ChairsideError
from ...core.predictions import Floats, Integers, ResponseScores, TextPrediction
from ...core.progress_callback import Progress, silent
from ...core.venue import Venue
from ..metrics import confusion_table, f1_by_class
from ..models import Models
from ..rebuttal.cases import KEEP, MOVES, ForecastCase, Predictions, gather_cases
from ..rebuttal.exchange import Mask, Responses
from ..rebuttal.features import (
    NAMES,
    RESPONSE_COLUMNS,
    STAGES,
    DesignMatrix,
    Stage,
    fit_rebuttal_stats,
    make_design,
    unit_values,
)
from ..rebuttal.forecast import (
    FACTOR_WEIGHTS,
    Forecaster,
    Head,
    Moments,
    chances_from,
    given_factor,
    labels_from,
    standardise,
    step_chances,
)
from ..rebuttal.rebuttal_model import RebuttalModel
from ..text.lexicon import Lexicon
from ..text.sentences import Document, FormText
from .corpus import PastVenue, in_batches, stable_random
from .rebuttal_scorers import TRAINING_COLUMNS, fit_scorers, read_labels

# Precisions of normal priors on the weights, which centre on zero or on an earlier fit.
_PENALTY = 30.0
_INTERCEPT_PENALTY = 4.0
# A venue counts for no more reviews than this, or the largest would decide alone.
_VENUE_WEIGHT = 8000
# With fewer of a change than this, a refit keeps what depends on it.
ENOUGH_CHANGES = 50
_RISE_THRESHOLDS = np.arange(0.1, 0.51, 0.01)
_FALL_THRESHOLDS = np.arange(0.02, 0.31, 0.005)


@dataclass(frozen=True, slots=True, eq=False)
class ForecastExamples:
    """The reviews whose change of rating is known, as the forecaster sees them."""

    cases: Sequence[ForecastCase]
    design: DesignMatrix
    gains: Floats
    """Each change, as a share of the scale. Positive is more favourable."""
    papers: Integers
    """A number for each review's submission."""
    weights: Floats

    @classmethod
    def of(
        cls, venue: Venue, responses: Responses, predictions: Predictions, lexicon: Lexicon
    ) -> "ForecastExamples":
        """Gather the examples of a venue with one scale."""
        changes = {thread.id: thread.change for thread in venue.threads()}
        cases = gather_cases(venue, responses, predictions, lexicon)
        cases = [case for case in cases if changes[case.review_id] is not None]
        gains = np.array([changes[case.review_id] for case in cases], float)
        return cls(
            cases,
            make_design(cases, fit_rebuttal_stats(venue, predictions), rebuttal_open=False),
            gains * venue.scale.direction / venue.scale.span,
            np.unique([case.submission_id for case in cases], return_inverse=True)[1],
            np.full(len(cases), min(1, _VENUE_WEIGHT / max(len(cases), 1))),
        )

    @classmethod
    def join(cls, parts: Sequence["ForecastExamples"]) -> "ForecastExamples":
        offsets = np.cumsum([0, *(part.papers.max(initial=-1) + 1 for part in parts[:-1])])
        return cls(
            [case for part in parts for case in part.cases],
            DesignMatrix.stack([part.design for part in parts]),
            np.concatenate([part.gains for part in parts]),
            np.concatenate([p.papers + offset for p, offset in zip(parts, offsets, strict=True)]),
            np.concatenate([part.weights for part in parts]),
        )

    def take(self, rows: Integers) -> "ForecastExamples":
        cases = [self.cases[row] for row in rows]
        parts = (self.gains[rows], self.papers[rows], self.weights[rows])
        return ForecastExamples(cases, self.design.take(rows), *parts)

    @property
    def moves(self) -> Integers:
        moves: Integers = KEEP - np.sign(self.gains).astype(int)
        return moves


def fit_forecaster(examples: ForecastExamples, start: Forecaster | None = None) -> Forecaster:
    """Fit a forecaster. With `start`, it leaves those weights only as far as the data justify."""
    # A rating outside the declared scale can make a move that the model rules out.
    is_possible = examples.design.possible[np.arange(len(examples.gains)), examples.moves]
    examples = examples.take(np.flatnonzero(is_possible))
    moments = _moments(examples.design) | (start.moments if start else {})
    inputs = standardise(examples.design, moments)
    heads = {stage: _fit_head(stage, inputs, examples, start) for stage in STAGES}
    if start:
        model = start.model_copy(update={"moments": moments, "heads": heads})
    else:
        settings = {"thresholds": (0.5, 0.5), "step_decay": 0.1, "correlation": 0.0}
        model = Forecaster(moments=moments, heads=heads, **settings)
    if (examples.moves != KEEP).sum() < ENOUGH_CHANGES:
        return model
    chances = model.probabilities(examples.design)
    fitted = {
        "thresholds": _fit_thresholds(chances, examples, model.thresholds if start else None),
        "step_decay": _fit_step_decay(examples),
        "correlation": _fit_correlation(chances, examples),
    }
    return model.model_copy(update=fitted)


def _moments(design: DesignMatrix) -> Moments:
    """Return the mean and standard deviation of each feature that varies."""
    columns = zip(NAMES, design.features.T, strict=True)
    known = {name: column[~np.isnan(column)] for name, column in columns}
    return {
        name: (float(values.mean()), float(values.std()))
        for name, values in known.items()
        if len(values) and values.std() > 1e-6
    }


def _fit_head(
    stage: Stage, inputs: Floats, examples: ForecastExamples, start: Forecaster | None
) -> Head:
    """Fit the weights for one stage of the rebuttal."""
    # Before a response is due, every review is a fair example, answered in the end or not.
    rows = (examples.design.stages == STAGES.index(stage)) | (stage is Stage.AWAITING)
    is_used = np.append(~RESPONSE_COLUMNS | (stage is Stage.ANSWERED), True)
    prior = start.heads[stage].matrix() if start else np.zeros((len(is_used), 2))
    penalties = np.append(np.full(len(NAMES), _PENALTY), _INTERCEPT_PENALTY)
    weights = _most_probable(
        inputs[rows] * is_used,
        examples.design.possible[rows],
        np.eye(len(MOVES))[examples.moves[rows]],
        examples.weights[rows],
        prior,
        penalties[:, None],
    ).round(5)
    by_name = dict(zip(NAMES, weights[:-1].tolist(), strict=True))
    return Head(intercepts=weights[-1].tolist(), weights=by_name)


def _most_probable(
    inputs: Floats, possible: Mask, truth: Floats, counts: Floats, prior: Floats, penalties: Floats
) -> Floats:
    """Fit a multinomial logistic regression with a normal prior around `prior`.

    scikit-learn can neither rule out a class for some rows nor centre its penalty.
    """

    def loss(flat: Floats) -> tuple[float, Floats]:
        shift = flat.reshape(prior.shape)
        chances = chances_from(inputs @ (prior + shift), possible)
        misfit = -counts @ np.log((chances * truth).sum(axis=1) + 1e-300)
        errors = np.delete(chances - truth, KEEP, axis=1) * counts[:, None]
        gradient = inputs.T @ errors + penalties * shift
        return misfit + (penalties * shift**2).sum() / 2, gradient.ravel()

    if not len(inputs):
        return prior
    best = minimize(loss, np.zeros(prior.size), jac=True, method="L-BFGS-B", options={"ftol": 1e-8})
    weights: Floats = prior + best.x.reshape(prior.shape)
    return weights


def _fit_thresholds(
    chances: Floats, examples: ForecastExamples, earlier: tuple[float, float] | None
) -> tuple[float, float]:
    """Find the thresholds with the best macro-F1, first for a rise and then for a fall."""
    moves, weights = examples.moves, examples.weights

    def merit(thresholds: tuple[float, float]) -> float:
        table = confusion_table(moves, labels_from(chances, thresholds), len(MOVES), weights)
        return float(f1_by_class(table).mean())

    rise, fall = earlier or (0.5, 0.5)
    rises, _, falls = np.bincount(moves, minlength=len(MOVES))
    if not earlier or rises >= ENOUGH_CHANGES:
        rise, fall = max(product(_RISE_THRESHOLDS.tolist(), [fall]), key=merit)
    if not earlier or falls >= ENOUGH_CHANGES:
        rise, fall = max(product([rise], _FALL_THRESHOLDS.tolist()), key=merit)
    return round(rise, 3), round(fall, 3)


def _fit_step_decay(examples: ForecastExamples) -> float:
    """Fit how quickly longer moves grow rarer, by maximum likelihood."""
    changed = np.flatnonzero(examples.gains).tolist()
    steps = Counter(
        (examples.cases[i].scale, examples.cases[i].own.rating, examples.gains[i]) for i in changed
    )
    choices = []
    for (scale, rating, gain), count in steps.items():
        distances = (unit_values(scale) - scale.to_unit(rating)) * np.sign(gain)
        distances = distances[distances > 0]
        choices.append((distances, np.abs(distances - abs(gain)).argmin(), count))

    def loss(decay: float) -> float:
        return float(-sum(n * np.log(step_chances(d, decay)[taken]) for d, taken, n in choices))

    return round(float(minimize_scalar(loss, bounds=(0.02, 1), options={"xatol": 1e-3}).x), 3)


def _fit_correlation(chances: Floats, examples: ForecastExamples) -> float:
    """Fit how far the reviewers of one paper move together, by maximum likelihood."""
    rows, moves = np.arange(len(chances)), examples.moves

    def loss(correlation: float) -> float:
        each = np.log(given_factor(chances, correlation)[:, rows, moves] + 1e-300)
        by_paper = np.array([np.bincount(examples.papers, logs) for logs in each])
        return float(-np.log(FACTOR_WEIGHTS @ np.exp(by_paper) + 1e-300).sum())

    return round(float(minimize_scalar(loss, bounds=(0, 0.6), options={"xatol": 0.02}).x), 2)


# More than these barely improves the word vectors.
_TEXTS_FOR_VECTORS = 40_000


def train_scorers(
    venues: Sequence[PastVenue], labels: Path, models: Models, progress: Progress = silent
) -> RebuttalModel:
    """Train word vectors on the venues' texts, and the sentence scorers on `labels`."""
    tables = read_labels(labels, TRAINING_COLUMNS, "train")
    progress("Training the sentence models", None)
    threads = [thread for past in venues for thread in past.part("train").threads()]
    texts = {t.review.text for t in threads} | {c.text for t in threads for c in t.responses}
    sample = sorted(texts, key=stable_random)[:_TEXTS_FOR_VECTORS]
    prose = [sentence for text in sample for sentence in Document(text).sentence_texts()]
    return replace(models.rebuttal, scorers=fit_scorers(tables, prose))


def train_forecaster(
    venues: Sequence[PastVenue], models: Models, from_scratch: bool, progress: Progress = silent
) -> Forecaster:
    """Train the forecaster on the venues, except on papers that a split.csv marks as test."""
    parts, counts = [], {}
    for past in venues:
        examples = gather_examples(
            past, models.rebuttal, read_earlier_texts(past, models, progress), progress
        )
        is_free = [past.splits.get(case.submission_id) != "test" for case in examples.cases]
        parts.append(examples.take(np.flatnonzero(is_free)))
        counts[past.name] = sum(is_free)
    together = ForecastExamples.join(parts)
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
) -> ForecastExamples:
    """Read a past venue's responses, and return its examples on all of its scales."""
    if all(thread.change is None for thread in past.venue.threads()):
        raise ChairsideError(
            f"{past.name}: no review has a known rating from before the rebuttal. Put that state "
            'in the venue\'s folder, in a file named "before", or add a column rating_before.'
        )
    responses = read_responses(past.venue, model, progress)
    lexicon, venues = model.scorers.lexicon, past.venue.by_scale()
    parts = [ForecastExamples.of(venue, responses, predictions, lexicon) for venue in venues]
    return ForecastExamples.join(parts)


def read_responses(
    venue: Venue, model: RebuttalModel, progress: Progress
) -> dict[str, ResponseScores]:
    texts = {comment.id: comment.text for thread in venue.threads() for comment in thread.responses}
    scores = in_batches(model.read_responses, list(texts.values()), "Reading responses", progress)
    return dict(zip(texts, scores, strict=True))


def has_learnt_outcomes(models: Models, past: PastVenue) -> bool:
    """Tell whether the text model trained on this venue, whose final ratings it would leak."""
    return bool(_earlier_texts(past)) and past.name in models.text.manifest.venues


def _earlier_texts(past: PastVenue) -> dict[str, FormText]:
    threads = past.venue.threads()
    return {t.id: FormText.of(t.earlier) for t in threads if t.earlier and t.earlier.sections}


def read_earlier_texts(
    past: PastVenue, models: Models, progress: Progress
) -> dict[str, TextPrediction]:
    """Predict from the reviews' earlier texts, unless the text model knows the later ratings."""
    texts = _earlier_texts(past)
    if not texts or has_learnt_outcomes(models, past):
        return {}
    read = in_batches(models.text.read, list(texts.values()), "Reading earlier reviews", progress)
    return dict(zip(texts, read, strict=True))
