"""Whether area chairs, or senior area chairs, decide differently at the same ratings.

A chair's gap is the share of their submissions that is accepted, less the share that the other
chairs accept at the same ratings. Most of a gap is chance, so the spread of the true gaps is
estimated, and each gap is shrunk accordingly. The worksheet uses this too, so it needs no pandas.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.predictions import Floats, Integers
from ...core.records import Person
from ...core.report import QueueEntry

_LEVEL = 0.05
_FEWEST_CHAIRS = 3
_FEWEST_SUBMISSIONS = 30
_SMALLEST_LEVEL, _MOST_LEVELS = 8, 200


class DecidedSubmission(NamedTuple):
    """How one rated submission is decided, and who is in charge of it."""

    pool: str
    """Only the submissions of one pool, such as a track, are compared with each other."""
    rating: float
    accepted: bool
    area_chairs: Sequence[Person]
    senior_area_chairs: Sequence[Person]


@dataclass(frozen=True, slots=True)
class UnusualChair:
    """A chair whose gap is too large for chance, even among so many chairs."""

    chair: Person
    submissions: int
    accepted: int
    expected: float
    """How many of them the other chairs would accept at the same ratings."""
    shrunken_gap: float


@dataclass(frozen=True, slots=True)
class ChairDifferences:
    """How far the chairs of one role differ. Each spread is a standard deviation of their gaps."""

    role: str
    chairs: int
    raw_spread: float
    spread: float
    """What is left of `raw_spread` when chance is taken out. `low` and `high` are its interval."""
    low: float
    high: float
    unusual: list[UnusualChair]
    """Only program chairs may see these."""

    @property
    def differ(self) -> bool:
        return self.low > 0 or bool(self.unusual)


def compare_on_worksheet(
    entries: Iterable[QueueEntry], drafts: Mapping[str, bool | None]
) -> list[ChairDifferences]:
    """Compare the chairs by each submission's draft decision, else its decision or recommendation.

    `drafts` tells, by submission id, whether a draft decision accepts.
    """
    outcomes = []
    for entry in entries:
        if entry.is_active and entry.placing and entry.mean_rating is not None:
            sides = drafts.get(entry.submission_id), entry.accepted, entry.placing.is_recommended
            if (accepted := next((side for side in sides if side is not None), None)) is not None:
                chairs = entry.workflow.area_chairs, entry.workflow.senior_area_chairs
                outcomes.append(
                    DecidedSubmission(entry.track, entry.mean_rating, accepted, *chairs)
                )
    return compare_chairs(outcomes)


def compare_chairs(outcomes: Sequence[DecidedSubmission]) -> list[ChairDifferences]:
    """Compare the area chairs, and then the seniors. A role with too little data is left out."""
    ratings = np.array([outcome.rating for outcome in outcomes])
    levels = rating_levels(ratings, [outcome.pool for outcome in outcomes])
    accepted = np.array([outcome.accepted for outcome in outcomes], float)
    roles = {
        "Area chairs": [outcome.area_chairs for outcome in outcomes],
        "Senior area chairs": [outcome.senior_area_chairs for outcome in outcomes],
    }
    compared = (_compare(role, teams, levels, accepted) for role, teams in roles.items())
    return [differences for differences in compared if differences]


def rating_levels(ratings: Floats, pools: Sequence[object]) -> Integers:
    """Number the sets of cases that count as having the same rating, within each pool.

    Equal ratings always share a level. A rare rating joins its neighbours, to have any company.
    """
    levels = np.zeros(len(ratings), np.int64)
    pool_numbers = np.unique(np.array(pools), return_inverse=True)[1]
    for pool in np.unique(pool_numbers):
        own = ratings[pool_numbers == pool].round(6)
        size = max(_SMALLEST_LEVEL, len(own) // _MOST_LEVELS)
        _, places, counts = np.unique(own, return_inverse=True, return_counts=True)
        # By its middle rank, a common rating stays apart from the rare ones on both sides.
        middle_ranks = counts.cumsum() - (counts + 1) // 2
        levels[pool_numbers == pool] = pool * len(ratings) + (middle_ranks // size)[places]
    return np.unique(levels, return_inverse=True)[1]


def _compare(
    role: str, teams: Sequence[Sequence[Person]], levels: Integers, accepted: Floats
) -> ChairDifferences | None:
    pairs = [
        (row, chair) for row, team in enumerate(teams) for chair in team if not chair.is_secondary
    ]
    rows = np.array([row for row, _ in pairs], np.int64)
    ids, owners = np.unique([chair.id for _, chair in pairs], return_inverse=True)
    if len(ids) < _FEWEST_CHAIRS:
        return None
    # These arrays have a row for each chair, and a column for each level of the ratings.
    own, own_accepted = np.zeros((2, len(ids), levels.max() + 1))
    np.add.at(own, (owners, levels[rows]), 1)
    np.add.at(own_accepted, (owners, levels[rows]), accepted[rows])
    total, total_accepted = np.bincount(levels), np.bincount(levels, accepted).astype(np.int64)
    # A level that one chair has all alone says nothing about them.
    own, own_accepted = own * (own < total), own_accepted * (own < total)
    others, rate = np.maximum(total - own, 1), total_accepted / total
    sizes = own.sum(axis=1)
    if np.count_nonzero(sizes) < _FEWEST_CHAIRS or sizes.sum() < _FEWEST_SUBMISSIONS:
        return None
    expected = (own * (total_accepted - own_accepted) / others).sum(axis=1)
    level_variance = rate * (1 - rate) * total / np.maximum(total - 1, 1)
    gaps = (own_accepted.sum(axis=1) - expected) / np.maximum(sizes, 1)
    noise = (level_variance * own * total / others).sum(axis=1) / np.maximum(sizes, 1) ** 2
    variances = _variances(gaps[sizes > 0], noise[sizes > 0], sizes[sizes > 0])
    people, true_variance = {chair.id: chair for _, chair in pairs}, variances[1]
    # The exact test is slow, and a gap within two standard errors could never pass it.
    unusual = [
        UnusualChair(
            people[ids[i]],
            int(sizes[i]),
            int(own_accepted[i].sum()),
            float(expected[i]),
            float(gaps[i] * true_variance / (true_variance + noise[i])),
        )
        for i in np.flatnonzero((gaps**2 > 4 * noise) & (noise > 0))
        if _p_value(own[i], own_accepted[i].sum(), total, total_accepted) * len(ids) <= _LEVEL
    ]
    raw, spread, low, high = (variance**0.5 for variance in variances)
    return ChairDifferences(role, int(np.count_nonzero(sizes)), raw, spread, low, high, unusual)


def _variances(gaps: Floats, noise: Floats, sizes: Floats) -> list[float]:
    """Return the variance of the gaps, the part of it beyond chance, and that part's interval."""
    weights, chairs = sizes / sizes.sum(), len(gaps)
    excess = gaps**2 - noise
    value = weights @ excess
    # The error that the chairs' own scatter suggests can be far too small where they are few.
    observed = weights**2 @ (excess - value) ** 2
    modelled = 2 * weights**2 @ (noise + max(value, 0)) ** 2
    reach = 2 * np.sqrt(max(observed, modelled) * chairs / (chairs - 1))
    ends = value - reach, max(value, 0) + reach
    return [max(float(variance), 0.0) for variance in (weights @ gaps**2, value, *ends)]


def _p_value(own: Floats, accepted: float, total: Integers, total_accepted: Integers) -> float:
    """Return the two-sided chance of so few or so many acceptances, if chairs make no difference.

    The acceptances at each level are then dealt out at random, which is hypergeometric.
    """
    log_factorial = np.append(0, np.log(np.arange(1, total.max() + 1)).cumsum())
    chances, fewest = np.ones(1), 0
    for level in np.flatnonzero(own):
        drawn, yes = int(own[level]), int(total_accepted[level])
        no = total[level] - yes
        hits = np.arange(max(0, drawn - no), min(drawn, yes) + 1)
        logs = -log_factorial[np.array([hits, yes - hits, drawn - hits, no - drawn + hits])].sum(0)
        odds = np.exp(logs - logs.max())
        chances, fewest = np.convolve(chances, odds / odds.sum()), fewest + hits[0]
    place = int(accepted) - fewest
    return float(2 * min(chances[: place + 1].sum(), chances[place:].sum()))
