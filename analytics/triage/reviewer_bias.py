"""Estimates which reviewers score above or below their colleagues, with a linear mixed model.

A rating is the sum of three independent normal parts: the paper's quality, the reviewer's leniency
and noise. Papers and reviewers are crossed, which general mixed-model libraries fit with dense
matrices. Here the papers are eliminated, and the sparse system that is left for the reviewers is
solved by conjugate gradients. The variances are maximum-likelihood estimates, found by Newton's
method.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import NormalDist, fmean

import numpy as np

from ...core.predictions import Floats, Integers
from ...core.report import PanelBias
from ...core.venue import Paper, Venue

# Up to this many reviewers, the inverse's diagonal is exact. Beyond, random probes estimate it.
_EXACT_UP_TO = 256
_PROBES = 24
_MAX_UPDATES = 40
_MAX_FACTOR = 5
_MAX_SOLVER_STEPS = 500
# Both are shares of the total variance. The floor keeps the equations solvable.
_SETTLED = 1e-4
_FLOOR = 1e-4


@dataclass(frozen=True, slots=True, eq=False)
class MixedFit:
    variances: Floats
    """Of quality, leniency and noise."""
    variance_errors: Floats
    leniency: Floats
    """By reviewer, shrunk towards zero."""
    leniency_errors: Floats
    expected_leniency_variance: float
    """What the reviewers' figures rest on. Unlike the likeliest variance, it is never zero."""


def fit_mixed_model(scores: Floats, papers: Integers, reviewers: Integers) -> MixedFit:
    """Fit the model. `scores` are centred and not all zero. Papers and reviewers count from 0."""
    total = float(np.mean(scores**2))
    variances = total * np.array([0.4, 0.1, 0.5])
    probes = _probes(int(reviewers.max()) + 1)
    solved_probes = np.zeros_like(probes)
    for _ in range(_MAX_UPDATES):
        system = _HendersonEquations(papers, reviewers, variances)
        solved_probes = system.solve(probes, start=solved_probes)
        information = system.information(scores)
        gradient = system.gradient(scores, probes, solved_probes)
        updated = _newton_step(variances, gradient, information, _FLOOR * total)
        if np.abs(updated - variances).max() < _SETTLED * total:
            break
        variances = updated
    likeliest, errors = system.variances, np.sqrt(np.abs(np.diag(np.linalg.pinv(information))))
    # In a small venue the likeliest spread of leniency is often zero, though a large one is quite
    # possible. Taking it at its word would make every reviewer average for certain.
    expected = _mean_above_zero(likeliest[1], errors[1])
    system = _HendersonEquations(
        papers, reviewers, np.array([likeliest[0], expected, likeliest[2]])
    )
    solved_probes = system.solve(probes, start=solved_probes)
    # A probed diagonal is noisy, but the true one is never below the reciprocal of the matrix's.
    diagonal = np.maximum((probes * solved_probes).sum(axis=1), 1 / system.matrix.diagonal())
    return MixedFit(
        variances=likeliest,
        variance_errors=errors,
        leniency=system.split(scores)[1],
        leniency_errors=np.sqrt(system.variances[2] * diagonal),
        expected_leniency_variance=expected,
    )


def _mean_above_zero(estimate: float, error: float) -> float:
    """Return the mean of a normal distribution around `estimate` that is cut off below zero."""
    if error == 0:
        return float(estimate)
    normal, distance = NormalDist(), estimate / error
    return float(estimate + error * normal.pdf(distance) / normal.cdf(distance))


def _newton_step(variances: Floats, gradient: Floats, information: Floats, floor: float) -> Floats:
    """Update the variances. None falls below `floor`, or changes by more than `_MAX_FACTOR`."""
    free = (variances > floor) | (gradient > 0)
    step = np.zeros_like(variances)
    step[free] = np.linalg.lstsq(information[np.ix_(free, free)], gradient[free])[0]
    lowest = np.maximum(variances / _MAX_FACTOR, floor)
    updated: Floats = np.clip(variances + step, lowest, variances * _MAX_FACTOR)
    return updated


def _probes(size: int) -> Floats:
    """Return columns whose outer products sum to the identity, exactly or on average."""
    if size <= _EXACT_UP_TO:
        return np.eye(size)
    signs: Floats = np.random.default_rng(0).choice([-1.0, 1.0], (size, _PROBES))
    return signs / sqrt(_PROBES)


class _HendersonEquations:
    """Henderson's equations at given variances, in units of the noise's variance."""

    def __init__(self, papers: Integers, reviewers: Integers, variances: Floats) -> None:
        from scipy import sparse  # Every process of the service imports this module.

        self.papers, self.reviewers, self.variances = papers, reviewers, variances
        self.paper_ridge, self.reviewer_ridge = variances[2] / variances[:2]
        self.paper_weights = 1 / (np.bincount(papers) + self.paper_ridge)
        assignments = sparse.csr_array((np.ones(len(papers)), (papers, reviewers)))
        self.panel_means = sparse.diags_array(self.paper_weights) @ assignments
        loads = sparse.diags_array(np.bincount(reviewers) + self.reviewer_ridge)
        self.matrix = (loads - assignments.T @ self.panel_means).tocsr()

    def solve(self, targets: Floats, start: Floats) -> Floats:
        """Solve for all columns at once by conjugate gradients. SciPy's solver takes just one."""
        scaling = 1 / self.matrix.diagonal()[:, None]
        solution = start.copy()
        residual = targets - self.matrix @ solution
        direction = scaling * residual
        error = _column_dots(residual, direction)
        enough = 1e-10 * _column_dots(targets, scaling * targets)
        tiny = np.finfo(float).tiny
        for _ in range(_MAX_SOLVER_STEPS):
            if (error <= enough).all():
                break
            image = self.matrix @ direction
            step = error / (_column_dots(direction, image) + tiny)
            solution += step * direction
            residual -= step * image
            scaled = scaling * residual
            previous, error = error, _column_dots(residual, scaled)
            direction = scaled + error / (previous + tiny) * direction
        return solution

    def split(self, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """Split the scores into quality by paper, leniency by reviewer and noise by review."""
        paper_sums = np.bincount(self.papers, scores)
        target = (np.bincount(self.reviewers, scores) - self.panel_means.T @ paper_sums)[:, None]
        leniency = self.solve(target, start=np.zeros_like(target))[:, 0]
        quality = self.paper_weights * paper_sums - self.panel_means @ leniency
        return quality, leniency, scores - quality[self.papers] - leniency[self.reviewers]

    def gradient(self, scores: Floats, probes: Floats, solved_probes: Floats) -> Floats:
        """Return the gradient of the log-likelihood with respect to the three variances."""
        reviewer_trace = np.vdot(probes, solved_probes)
        paper_trace = self.paper_weights.sum() + np.vdot(
            self.panel_means @ probes, self.panel_means @ solved_probes
        )
        of_papers = len(self.paper_weights) - self.paper_ridge * paper_trace
        of_reviewers = len(probes) - self.reviewer_ridge * reviewer_trace
        freedom = np.array([of_papers, of_reviewers, len(scores) - of_papers - of_reviewers])
        squares = np.array([part @ part for part in self.split(scores)])
        gradient: Floats = (squares / self.variances - freedom) / (2 * self.variances)
        return gradient

    def information(self, scores: Floats) -> Floats:
        """Return the average of the observed and expected information, which needs no traces."""
        quality, leniency, noise = self.split(scores)
        parts = np.array([quality[self.papers], leniency[self.reviewers], noise])
        parts /= self.variances[:, None]
        whitened = np.array([self.split(part)[2] for part in parts]) / self.variances[2]
        information: Floats = parts @ whitened.T / 2
        return information


def _column_dots(left: Floats, right: Floats) -> Floats:
    dots: Floats = np.einsum("ij,ij->j", left, right)
    return dots


_MIN_REVIEWERS = 5
_MIN_SUBMISSIONS = 10
# A panel leans when it is 90% sure to, and by enough of the scale's span to matter.
_SURE = 1.2816
_MATTERS = 0.02


@dataclass(frozen=True, slots=True)
class Leniency:
    offset: float
    """In points; positive is favourable, on a reversed scale too. Shrunk towards zero."""
    error: float
    reviews: int


@dataclass(frozen=True, slots=True)
class Variance:
    value: float
    error: float


@dataclass(frozen=True, slots=True)
class ReviewerBias:
    quality: Variance
    leniency: Variance
    noise: Variance
    reviewers: dict[str, Leniency]
    """By pseudonym."""
    expected_leniency_variance: float
    """Somewhat above `leniency` where that is uncertain. The reviewers' figures rest on it."""

    def panel(self, paper: Paper) -> PanelBias | None:
        """Return how lenient the paper's reviewers are together, or None if none is known.

        A reviewer who has joined since the fit counts as average.
        """
        people = [t.review.reviewer_id for t in paper.threads if t.review.rating is not None]
        if paper.mean_rating is None or not any(person in self.reviewers for person in people):
            return None
        newcomer = Leniency(0.0, self.expected_leniency_variance**0.5, 0)
        members = [self.reviewers.get(person or "", newcomer) for person in people]
        leniency = fmean(member.offset for member in members)
        error = hypot(*(member.error for member in members)) / len(members)
        scale = paper.scale
        calibrated = min(max(paper.mean_rating - scale.direction * leniency, scale.low), scale.high)
        if abs(leniency) < max(_SURE * error, _MATTERS * scale.span):
            return PanelBias(leniency, error, calibrated, None)
        return PanelBias(leniency, error, calibrated, "kind" if leniency > 0 else "harsh")


def fit_reviewer_bias(venue: Venue) -> ReviewerBias | None:
    """Estimate leniency at a venue with one scale. Return None if the data can't show it.

    It is fitted to the earlier ratings where they are known. Later ones have converged, which hides
    whose leniency it was, while the panel's mean keeps it.
    """
    rated = [(p, t) for p in venue.papers for t in p.threads if t.review.rating is not None]
    papers, people = [p for p, _ in rated], [t.review.reviewer_id for _, t in rated]
    pairs = [(paper.id, person) for paper, person in zip(papers, people, strict=True)]
    if venue.config.partial or not _is_linked(pairs):
        return None
    paper_numbers = _numbered([paper.id for paper in papers])
    # A review without an identity is its own reviewer.
    reviewers = _numbered([person or row for row, person in enumerate(people)])
    ratings = [t.review.rating if t.rating_before is None else t.rating_before for _, t in rated]
    favour = venue.scale.direction * np.array(ratings, dtype=float)
    scores = _centred(favour, paper_numbers, [paper.submission.track for paper in papers])
    if np.allclose(scores, 0):
        return None
    fit = fit_mixed_model(scores, paper_numbers, reviewers)
    loads = np.bincount(reviewers)
    quality, leniency, noise = (
        Variance(float(value), float(error))
        for value, error in zip(fit.variances, fit.variance_errors, strict=True)
    )
    by_pseudonym = {
        person: Leniency(
            round(float(fit.leniency[index]), 4),
            round(float(fit.leniency_errors[index]), 4),
            int(loads[index]),
        )
        for person, index in zip(people, reviewers, strict=True)
        if person
    }
    return ReviewerBias(quality, leniency, noise, by_pseudonym, fit.expected_leniency_variance)


def leniencies_among(
    ratings: Sequence[tuple[str, str, str, float]], variances: Sequence[float]
) -> dict[str, Leniency]:
    """Estimate leniency from these ratings alone, given the model's three variances.

    The result tells nothing of a submission that was left out. Each rating is a submission's id,
    its track, a pseudonym (or none) and a value, higher for better.
    """
    ids, tracks, people, favour = zip(*ratings, strict=True)
    papers = _numbered(ids)
    reviewers = _numbered([person or row for row, person in enumerate(people)])
    scores = _centred(np.array(favour), papers, tracks)
    system = _HendersonEquations(papers, reviewers, np.array(variances))
    # These errors treat the other reviewers' leniency as known, so they are a little low.
    offsets, errors = system.split(scores)[1], np.sqrt(variances[2] / system.matrix.diagonal())
    found = zip(offsets.tolist(), errors.tolist(), np.bincount(reviewers).tolist(), strict=True)
    by_number = [Leniency(*figures) for figures in found]
    numbers = zip(people, reviewers.tolist(), strict=True)
    return {person: by_number[number] for person, number in numbers if person}


def _is_linked(assignments: Sequence[tuple[str, str | None]]) -> bool:
    """Tell whether enough people have rated several papers that others have rated too."""
    panel_sizes = Counter(paper for paper, _ in assignments)
    shared = {(paper, person) for paper, person in assignments if person and panel_sizes[paper] > 1}
    loads = Counter(person for _, person in shared)
    return (
        len({paper for paper, _ in shared}) >= _MIN_SUBMISSIONS
        and sum(load > 1 for load in loads.values()) >= _MIN_REVIEWERS
    )


def _numbered(keys: Sequence[Hashable]) -> Integers:
    # By first appearance, since the order of pseudonyms differs between installations.
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _centred(scores: Floats, papers: Integers, tracks: Sequence[str]) -> Floats:
    """Subtract each track's mean, so that a strong track doesn't make its reviewers look kind."""
    sizes = Counter(dict(zip(papers.tolist(), tracks, strict=True)).values())
    large = {track for track, size in sizes.items() if size >= _MIN_SUBMISSIONS}
    groups = _numbered([track if track in large else None for track in tracks])
    centred: Floats = scores - (np.bincount(groups, scores) / np.bincount(groups))[groups]
    return centred
