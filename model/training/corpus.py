"""Past venues as examples to train on and to measure with."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import numpy as np

from ...core.db.database import batches
from ...core.errors import ChairsideError
from ...core.predictions import Unreadable
from ...core.progress_callback import Progress
from ...core.scales import Scale
from ...core.venue import Paper, Venue
from ..habnet.tokens import TokenizedReview
from ..text.sentences import FormText, first_part

Split = Literal["train", "dev", "test"]
Item = TypeVar("Item")
Result = TypeVar("Result")

_AT_ONCE = 500
_DEV_SHARE = _TEST_SHARE = 0.15
_FEWEST_TRAIN_REVIEWS, _FEWEST_DEV_REVIEWS = 50, 10


@dataclass(frozen=True, slots=True)
class PastVenue:
    """A finished venue, with its submissions split into train, dev and test."""

    name: str
    venue: Venue
    splits: Mapping[str, Split]
    """By submission id. One that is missing gets its split from a hash of its id."""

    def split_of(self, submission_id: str) -> Split:
        draw = stable_random(submission_id)
        drawn: Split = "test" if draw < _TEST_SHARE else "dev" if draw > 1 - _DEV_SHARE else "train"
        return self.splits.get(submission_id, drawn)

    def part(self, split: Split | Literal["all"]) -> Venue:
        """Return the venue with only the papers of one split."""
        chosen = (paper for paper in self.venue.papers if split in ("all", self.split_of(paper.id)))
        return replace(self.venue, papers=tuple(chosen))


@dataclass(frozen=True, slots=True)
class Example:
    """A rated review."""

    prose: TokenizedReview
    rating: float
    target: float
    """The rating on the common scale: standard deviations above the usual one on its own scale."""


@dataclass(frozen=True, slots=True)
class TrainingPaper:
    """A paper, reduced to what a text model learns from."""

    id: str
    venue: str
    scale: Scale
    accepted: bool | None
    reviews: tuple[Example, ...]


def stable_random(text: str) -> float:
    """Return a number from 0 to 1 that looks random but depends on the text alone."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[-6:]) / 2**48


def papers_of(venues: Sequence[PastVenue], split: Split) -> list[TrainingPaper]:
    """Return the split's papers that have a rated review in English.

    Only the ratings of the train split set the common scale.
    """
    moments = _rating_moments(paper for past in venues for paper in past.part("train").papers)
    papers = [
        TrainingPaper(paper.id, past.name, paper.scale, paper.accepted, _examples(paper, moments))
        for past in venues
        for paper in past.part(split).papers
    ]
    return sorted((paper for paper in papers if paper.reviews), key=lambda p: (p.venue, p.id))


def examples_of(papers: Iterable[TrainingPaper]) -> list[Example]:
    return [example for paper in papers for example in paper.reviews]


def check_enough(train: Sequence[TrainingPaper], dev: Sequence[TrainingPaper]) -> None:
    """Raise an error if there are too few reviews, or too few distinct ratings, to train on."""
    counts = len(examples_of(train)), len(examples_of(dev))
    if counts[0] < _FEWEST_TRAIN_REVIEWS or counts[1] < _FEWEST_DEV_REVIEWS:
        raise ChairsideError(
            f"Too few rated reviews in English: {counts[0]} to train on and {counts[1]} in the dev "
            f"split, where {_FEWEST_TRAIN_REVIEWS} and {_FEWEST_DEV_REVIEWS} are the least. "
            "Add venues."
        )
    if any(len({example.target for example in examples_of(part)}) < 2 for part in (train, dev)):
        raise ChairsideError(
            "All ratings of a split are the same. Add venues whose ratings differ."
        )


def in_batches(
    work: Callable[[Sequence[Item]], list[Result]],
    items: Sequence[Item],
    stage: str,
    progress: Progress,
) -> list[Result]:
    """Apply `work` to a batch of the items at a time, and show its progress as `stage`."""
    advance, results = progress(stage, len(items)), []
    for batch in batches(items, _AT_ONCE):
        results += work(batch)
        advance(len(batch))
    return results


def _rating_moments(papers: Iterable[Paper]) -> dict[tuple[float, ...], tuple[float, float]]:
    """Return the mean and standard deviation of the ratings on each scale, taken as 0 to 1."""
    units: dict[tuple[float, ...], list[float]] = defaultdict(list)
    for paper in papers:
        units[paper.scale.values] += map(paper.scale.to_unit, paper.ratings)
    return {
        scale: (float(np.mean(sorted(used))), float(np.std(sorted(used))))
        for scale, used in units.items()
        if len(set(used)) > 1
    }


def _examples(
    paper: Paper, moments: Mapping[tuple[float, ...], tuple[float, float]]
) -> tuple[Example, ...]:
    mean, spread = moments.get(paper.scale.values, (0.5, 0.2))
    forms = [(FormText.of(thread.review), thread.review.rating) for thread in paper.threads]
    rated = [
        (TokenizedReview.parse(first_part(form.text), form.fields), rating)
        for form, rating in forms
    ]
    return tuple(
        Example(prose, rating, (paper.scale.to_unit(rating) - mean) / spread)
        for prose, rating in rated
        if rating is not None and prose.unreadable() in (None, Unreadable.TOO_SHORT)
    )
