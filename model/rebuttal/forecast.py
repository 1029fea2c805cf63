"""The chance that reviewers' moves carry a submission's mean across the acceptance line.

One rebuttal persuades several reviewers or none, so their moves share one normal factor (a
Gaussian copula). Given the factor they are independent, and their sum is a convolution.
"""

from collections.abc import Mapping
from functools import lru_cache
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from ...core.acceptance_line import AcceptanceLine
from ...core.predictions import Crossing, Forecast
from ...core.predictions_arrays import Floats
from ...core.scales import Scale
from ...core.venue import Paper
from .answers.exchange import Mask
from .cases import DECREASE, INCREASE
from .forecast_forecaster import Forecaster

_FACTORS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
FACTOR_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()
_FINEST_GRID = 200
# The work grows with the square of the panel. A larger one is a mistake in the input.
_LARGEST_PANEL = 30


def given_factor(probabilities: Floats, correlation: float) -> Floats:
    """(factors, reviews, moves). Averaged by `FACTOR_WEIGHTS`, these are `probabilities` again."""
    shift = np.sqrt(correlation) * _FACTORS[:, None]
    rest = np.sqrt(1 - correlation)
    up = ndtr((ndtri(probabilities[:, INCREASE]) + shift) / rest)
    down = ndtr((ndtri(probabilities[:, DECREASE]) - shift) / rest)
    return np.stack([up, np.maximum(1 - up - down, 0), down], axis=-1)


def step_chances(distances: Floats, decay: float) -> Floats:
    """Where a move ends. `distances` are to the values on its side, as shares of the scale."""
    weights = np.exp(-distances / decay)
    chances: Floats = weights / (weights.sum() or 1)
    return chances


def crossing(
    paper: Paper, forecasts: Mapping[str, Forecast], line: AcceptanceLine, model: Forecaster
) -> Crossing | None:
    ratings, chances = [], []
    for thread in paper.threads:
        basis, forecast = thread.forecast_basis, forecasts.get(thread.id)
        if basis and basis.rating is not None and forecast:
            ratings.append(basis.rating)
            chances.append((forecast.p_increase, forecast.p_keep, forecast.p_decrease))
        elif thread.review.rating is not None:
            return None
    if not 0 < len(ratings) <= _LARGEST_PANEL:
        return None
    scale, mean = paper.scale, fmean(ratings)
    spectra = np.array([_spectra(scale, r, model.step_decay, len(ratings)) for r in ratings])
    each = given_factor(np.array(chances), model.correlation).swapaxes(0, 1) @ spectra
    upward, crosses = not line.is_reached_by(mean), _crosses(scale, line, mean, len(ratings))
    totals = np.fft.irfft(FACTOR_WEIGHTS @ each.prod(axis=0), len(crosses))
    probability = min(max(round(float(totals[crosses].sum()), 9), 0.0), 1.0)
    return Crossing(probability=probability, upward=upward, mean_before=mean)


@lru_cache(maxsize=1024)
def _crosses(scale: Scale, line: AcceptanceLine, mean: float, panel: int) -> Mask:
    """For each total gain of a panel, whether its mean ends on the other side of the line."""
    reach = _grid(scale) * panel
    gains = np.arange(-reach, reach + 1) / _grid(scale) / panel * scale.span
    ends = (mean + gains * scale.direction).tolist()
    return np.array([line.is_reached_by(end) != line.is_reached_by(mean) for end in ends])


@lru_cache(maxsize=256)
def _spectra(scale: Scale, rating: float, decay: float, panel: int) -> NDArray[np.complex128]:
    """The Fourier transforms of `_moves`, with room for the sum of a panel's."""
    return np.fft.rfft(_moves(scale, rating, decay), 2 * _grid(scale) * panel + 1)


@lru_cache(maxsize=16)
def _grid(scale: Scale) -> int:
    """The fewest equal steps across the scale that meet all its values, so that ties are exact."""
    units = np.array([scale.to_unit(value) for value in scale.values])
    exact = (n for n in range(1, _FINEST_GRID) if np.allclose(units * n, np.round(units * n)))
    return next(exact, _FINEST_GRID)


def _moves(scale: Scale, rating: float, decay: float) -> Floats:
    """(moves, 2 * grid + 1): the chance of each gain, from minus to plus the whole scale."""
    grid = _grid(scale)
    gains = np.array([scale.to_unit(value) for value in scale.values]) - scale.to_unit(rating)
    table = np.zeros((3, 2 * grid + 1))
    for row, reachable in zip(
        table, (gains[gains > 0], np.zeros(1), gains[gains < 0]), strict=True
    ):
        cells = np.clip(np.round(reachable * grid).astype(int) + grid, 0, 2 * grid)
        np.add.at(row, cells, step_chances(np.abs(reachable), decay))
    return table
