"""Past venues as examples to train on and to measure with."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...core.errors import ChairsideError
from ...core.readings import Unreadable
from ...core.scales import Scale
from ...core.venue import Dossier, Venue
from ..text.excerpts import first_part
from ..text.parts import FormText
from ..text.prose import Prose

Split = Literal["train", "dev", "test"]
_DEV_SHARE = _TEST_SHARE = 0.15
_FEWEST_TRAIN_REVIEWS, _FEWEST_DEV_REVIEWS = 50, 10


@dataclass(frozen=True, slots=True)
class PastVenue:
    name: str
    venue: Venue
    splits: Mapping[str, Split]
    """By submission id. One that is missing gets its split from a hash of its id."""

    def split_of(self, submission_id: str) -> Split:
        draw = chance(submission_id)
        drawn: Split = "test" if draw < _TEST_SHARE else "dev" if draw > 1 - _DEV_SHARE else "train"
        return self.splits.get(submission_id, drawn)

    def part(self, split: Split | Literal["all"]) -> Venue:
        chosen = (d for d in self.venue.dossiers if split in ("all", self.split_of(d.id)))
        return replace(self.venue, dossiers=tuple(chosen))


@dataclass(frozen=True, slots=True)
class Example:
    prose: Prose
    rating: float
    target: float
    """The rating on the common scale: standard deviations above the usual one on its own scale."""


@dataclass(frozen=True, slots=True)
class Paper:
    id: str
    venue: str
    scale: Scale
    accepted: bool | None
    reviews: tuple[Example, ...]


def chance(text: str) -> float:
    """A number from 0 to 1 that depends on the text alone."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[-6:]) / 2**48


def papers_of(venues: Sequence[PastVenue], split: Split) -> list[Paper]:
    """The papers with a rated review in English. Only training ratings set the common scale."""
    norms = _norms(dossier for past in venues for dossier in past.part("train").dossiers)
    papers = [
        Paper(dossier.id, past.name, dossier.scale, dossier.accepted, _examples(dossier, norms))
        for past in venues
        for dossier in past.part(split).dossiers
    ]
    return sorted((paper for paper in papers if paper.reviews), key=lambda p: (p.venue, p.id))


def examples_of(papers: Iterable[Paper]) -> list[Example]:
    return [example for paper in papers for example in paper.reviews]


def check_enough(train: Sequence[Paper], dev: Sequence[Paper]) -> None:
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


def _norms(dossiers: Iterable[Dossier]) -> dict[tuple[float, ...], tuple[float, float]]:
    """The mean and spread of each scale. A four-point scale is used far more widely than 1-10."""
    units: dict[tuple[float, ...], list[float]] = defaultdict(list)
    for dossier in dossiers:
        units[dossier.scale.values] += map(dossier.scale.to_unit, dossier.ratings)
    return {
        scale: (float(np.mean(sorted(used))), float(np.std(sorted(used))))
        for scale, used in units.items()
        if len(set(used)) > 1
    }


def _examples(
    dossier: Dossier, norms: Mapping[tuple[float, ...], tuple[float, float]]
) -> tuple[Example, ...]:
    mean, spread = norms.get(dossier.scale.values, (0.5, 0.2))
    forms = [(FormText.of(thread.review), thread.review.rating) for thread in dossier.threads]
    rated = [(Prose.parse(first_part(form.text), form.fields), rating) for form, rating in forms]
    return tuple(
        Example(prose, rating, (dossier.scale.to_unit(rating) - mean) / spread)
        for prose, rating in rated
        if rating is not None and prose.unreadable() in (None, Unreadable.TOO_SHORT)
    )
