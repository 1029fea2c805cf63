"""Which reviewers score above or below their colleagues, and which papers drew such a panel."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import hypot
from statistics import fmean

import numpy as np

from ...core.predictions_arrays import Floats, Integers
from ...core.report import PanelBias
from ...core.venue import Paper, Venue
from .reviewer_bias import fit_mixed_model, leniency_given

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
        """None if none of its reviewers is known. One who joined since counts as average."""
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
    """For a venue with one scale. None where leniency can't be told apart.

    It is fitted to the earlier ratings where they are known. Later ones have converged, which hides
    whose leniency it was, while the panel's mean keeps it.
    """
    rated = [(d, t) for d in venue.papers for t in d.threads if t.review.rating is not None]
    papers, people = [d for d, _ in rated], [t.review.reviewer_id for _, t in rated]
    if not _is_linked([(d.id, person) for d, person in zip(papers, people, strict=True)]):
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
    """From these ratings alone, so it tells nothing of a submission that was left out of them.

    Each is a submission's id, its track, a pseudonym (or none) and a rating, higher for better.
    """
    ids, tracks, people, favour = zip(*ratings, strict=True)
    papers = _numbered(ids)
    reviewers = _numbered([person or row for row, person in enumerate(people)])
    scores = _centred(np.array(favour), papers, tracks)
    offsets, errors = leniency_given(np.array(variances), scores, papers, reviewers)
    found = zip(offsets.tolist(), errors.tolist(), np.bincount(reviewers).tolist(), strict=True)
    by_number = [Leniency(*figures) for figures in found]
    numbers = zip(people, reviewers.tolist(), strict=True)
    return {person: by_number[number] for person, number in numbers if person}


def _is_linked(assignments: Sequence[tuple[str, str | None]]) -> bool:
    """Leniency shows only where people score several papers that others have scored too."""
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
    """Less the mean of the track, so that a strong track doesn't make its reviewers look kind."""
    sizes = Counter(dict(zip(papers.tolist(), tracks, strict=True)).values())
    large = {track for track, size in sizes.items() if size >= _MIN_SUBMISSIONS}
    groups = _numbered([track if track in large else None for track in tracks])
    centred: Floats = scores - (np.bincount(groups, scores) / np.bincount(groups))[groups]
    return centred
