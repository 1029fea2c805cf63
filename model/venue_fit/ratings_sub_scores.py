"""What the form's other scores, such as soundness and clarity, say of the rating.

Each is measured against its own use at the venue, so its scale need not be known. They start with
equal weights, which the venue's ratings then correct as far as their number allows.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...core.predictions_arrays import Floats
from ...core.scales import Scale
from .ratings import RatingFit, fit_ratings
from .ratings_acceptance import Standardizer

_MOST_QUESTIONS = 32
# Until answers show otherwise, a question runs from 1 to 4 and is used about this way.
_LOWEST, _HIGHEST = 1, 4
_USUAL_ANSWERS = Standardizer(mean=0.53, spread=0.23)
_USUAL_RATINGS = Standardizer(mean=0.5, spread=0.21)
# In standard deviations. No mistyped answer counts for more.
_LIMIT = 3
# The prior, as at ICLR: a sub-score's correlation with the rating and with another sub-score, and
# what is left of the weights of the text and of the sub-scores once each has the other beside it.
_WITH_RATING, _WITH_EACH_OTHER = 0.55, 0.45
_TEXT_SHARE, _SUB_SCORE_SHARE = 0.6, 0.7
_REVIEWS_OF_FORM_PRIOR = 30


@dataclass(frozen=True, slots=True)
class SubScores:
    usual: dict[str, Standardizer] = field(default_factory=dict)
    """By question. No rating goes into these."""
    direction: int = 1
    """That of the rating, which the other scores are first assumed to share."""

    @classmethod
    def of(cls, reviews: Sequence[Mapping[str, float]], direction: int) -> "SubScores":
        answers = defaultdict(list)
        for aspects in reviews:
            for question, answer in aspects.items():
                answers[question].append(answer)
        commonest = sorted(answers, key=lambda question: (-len(answers[question]), question))
        return cls({q: _standing(answers[q]) for q in commonest[:_MOST_QUESTIONS]}, direction)

    def standings(self, aspects: Mapping[str, float]) -> Floats | None:
        """None if no question is answered. One that is skipped counts as the mean of the others."""
        known = {
            question: self.direction * max(-_LIMIT, min(usual(aspects[question]), _LIMIT))
            for question, usual in self.usual.items()
            if question in aspects
        }
        if not known:
            return None
        mean = sum(known.values()) / len(known)
        return np.array([known.get(question, mean) for question in self.usual])

    def table(self, reviews: Sequence[Mapping[str, float]]) -> Floats:
        """A row of `standings` for each review, or of NaN."""
        table = np.full((len(reviews), len(self.usual)), np.nan)
        for row, aspects in zip(table, reviews, strict=True):
            if (standings := self.standings(aspects)) is not None:
                row[:] = standings
        return table


@dataclass(frozen=True, slots=True, eq=False)
class FormFit:
    weights_alone: Floats
    alone: RatingFit
    weights_with_text: Floats
    """The text's comes first."""
    with_text: RatingFit

    def score_alone(self, standings: Floats) -> float:
        return float(self.weights_alone @ standings)

    def score_with_text(self, text_score: float, standings: Floats) -> float:
        return float(self.weights_with_text @ [text_score, *standings.tolist()])


def fit_form(text_scores: Floats, standings: Floats, ratings: Floats, scale: Scale) -> FormFit:
    is_given = ~np.isnan(standings[:, 0])
    standings, ratings = standings[is_given], ratings[is_given]
    with_text = np.column_stack([text_scores[is_given], standings])
    given, places = np.unique(ratings, return_inverse=True)
    units = np.array([scale.to_unit(rating) for rating in given.tolist()])[places]
    targets = units / _USUAL_RATINGS.updated(units.tolist()).spread
    questions = standings.shape[1]
    equal = np.full(questions, _WITH_RATING / (1 + (questions - 1) * _WITH_EACH_OTHER))
    alone = _weights(standings, targets, equal)
    together = _weights(with_text, targets, np.append(_TEXT_SHARE, _SUB_SCORE_SHARE * equal))
    return FormFit(
        weights_alone=alone,
        alone=fit_ratings(standings @ alone, ratings, scale),
        weights_with_text=together,
        with_text=fit_ratings(with_text @ together, ratings, scale),
    )


def _standing(answers: Sequence[float]) -> Standardizer:
    low = min(_LOWEST, *answers)
    span = max(_HIGHEST, *answers) - low
    return Standardizer(low + span * _USUAL_ANSWERS.mean, span * _USUAL_ANSWERS.spread).updated(
        answers
    )


def _weights(features: Floats, targets: Floats, prior: Floats) -> Floats:
    """A ridge regression that shrinks towards `prior`."""
    if not len(targets):
        return prior
    centred = features - features.mean(axis=0)
    products = centred.T @ centred + _REVIEWS_OF_FORM_PRIOR * np.eye(len(prior))
    return prior + np.linalg.solve(products, centred.T @ (targets - centred @ prior))
