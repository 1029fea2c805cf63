"""What a venue accepts: its places, its tiers, and the acceptance line with its borderline band."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field

from .errors import InputError
from .workflow import Side

MOST_PLACES = 1_000_000

_WHOLE_NUMBER = re.compile(r"\d{1,9}|\d{1,3}(,\d{3}){1,2}")
_Count = Annotated[int, Field(ge=1, le=MOST_PLACES, strict=True)]
Quota = _Count | dict[str, _Count] | None


def places_of_track(quota: Quota, track: str) -> int | None:
    """Return the track's own number of places, or None. Letter case and spacing don't matter."""
    if not isinstance(quota, dict) or not track:
        return None
    return next((count for name, count in quota.items() if is_same_track(name, track)), None)


def is_same_track(one: str, other: str) -> bool:
    return one.casefold().split() == other.casefold().split()


def tracks_not_found(quota: Quota, tracks: Collection[str]) -> list[str]:
    names = quota if isinstance(quota, dict) else ()
    return [name for name in names if not any(is_same_track(name, t) for t in tracks if t)]


def check_tracks(quota: Quota, tracks: Collection[str]) -> None:
    """Refuse places for a track that doesn't exist. A misspelt one would otherwise be ignored."""
    if unknown := tracks_not_found(quota, tracks):
        names = ", ".join(repr(track) for track in sorted(tracks) if track)
        cure = f"The tracks are {names}." if names else "The input has none, so give one number."
        raise InputError("places", f"no submission is in the track {unknown[0]!r}", cure)


def shared_out(places: int, sizes: Mapping[str, int]) -> dict[str, int]:
    """Divide the places in proportion to the sizes. The largest remainders get what is left."""
    total = sum(sizes.values()) or 1
    shares = {key: places * size // total for key, size in sizes.items()}
    by_remainder = sorted(sizes, key=lambda key: (-(places * sizes[key] % total), key))
    for key in by_remainder[: places - sum(shares.values())]:
        shares[key] += 1
    return shares


def read_count(text: str) -> int | None:
    """Parse a number of places that someone typed. Return None if it is not one."""
    count = int(text.replace(",", "")) if _WHOLE_NUMBER.fullmatch(text.strip()) else 0
    return count if 1 <= count <= MOST_PLACES else None


def read_quota(options: Sequence[str]) -> Quota:
    """Parse the `--places` options: one number, or TRACK=NUMBER for each track."""
    cure = "Give one number, as in --places 120, or one for each track, as in --places Main=100."
    counts: dict[str, int] = {}
    for option in options:
        track, _, number = (part.strip() for part in option.rpartition("="))
        if (count := read_count(number)) is None:
            raise InputError("--places", f"{number!r} is not a number of places", cure)
        if any(not (track and other) or is_same_track(track, other) for other in counts):
            raise InputError("--places", f"{option!r} clashes with an earlier --places", cure)
        counts[track] = count
    return counts.get("", counts)


BORDERLINE_SHARE = 0.2
# Around a line that a chair gives, borderline reaches this share of the scale to either side.
_GIVEN_BAND = 0.05
# Means such as 17/3 differ in their last bits with the order of addition.
_DIGITS = 9


@dataclass(frozen=True, slots=True)
class AcceptanceLine:
    """The mean rating that a submission needs, with the band of borderline means around it."""

    mean: float
    borderline_low: float
    borderline_high: float
    direction: int = 1
    decided_share: float | None = None
    """Set where real decisions drew the line: the share of them that are acceptances."""
    places: int | None = None
    """Set where it is assumed from a number of places, and not from the accept rate."""
    is_given: bool = False
    """A chair has set the line itself."""

    @property
    def is_assumed(self) -> bool:
        return self.decided_share is None

    @classmethod
    def given(cls, mean: float, span: float, direction: int) -> "AcceptanceLine":
        """Make the line that a chair has set."""
        reach = _GIVEN_BAND * span
        low, high = (round(mean + side * reach, 2) for side in (-1, 1))
        return cls(mean, low, high, direction, is_given=True)

    @classmethod
    def draw(
        cls, mean_ratings: Sequence[float], direction: int, accept_rate: float
    ) -> "AcceptanceLine | None":
        """Draw the line at the lowest mean among the best `accept_rate`. None without ratings."""
        if not mean_ratings:
            return None
        means = np.round(mean_ratings, _DIGITS)
        best_first = np.sort(means)[::-direction]
        line = best_first[max(int(np.ceil(round(accept_rate * len(means), _DIGITS))), 1) - 1]
        # Means tie in large groups, so take the width whose share comes nearest to a fifth.
        distances = np.round(np.abs(means - line), _DIGITS - 2)
        widths, counts = np.unique(distances, return_counts=True)
        width = widths[np.argmin(np.abs(np.cumsum(counts) / len(means) - BORDERLINE_SHARE))]
        band = means[distances <= width]
        return cls(float(line), float(band.min()), float(band.max()), direction)

    def is_reached_by(self, mean_rating: float) -> bool:
        return (round(mean_rating, _DIGITS) - self.mean) * self.direction >= 0

    def side_of(self, mean_rating: float) -> Side:
        if round(mean_rating, _DIGITS) == self.mean:
            return Side.TIED
        return Side.ABOVE if self.is_reached_by(mean_rating) else Side.BELOW

    def is_borderline(self, mean_rating: float) -> bool:
        return self.borderline_low <= round(mean_rating, _DIGITS) <= self.borderline_high


class Tier(StrEnum):
    """How an accepted submission is presented, from the highest tier to the lowest."""

    ORAL = "oral"
    SPOTLIGHT = "spotlight"
    POSTER = "poster"

    @property
    def label(self) -> str:
        return self.capitalize()


# Each phrase is used up by the first pattern that matches it, so a "spotlight talk" is no oral.
_PHRASES = (
    (r"(?:not?|non)(?: as| for)?(?: an?)? (?:oral|talk|spotlight|poster)", None),
    (r"(?:spotlight|highlight|lightning)(?: poster| talk| oral)?|top 25", Tier.SPOTLIGHT),
    (r"(?:oral|talk|plenary)(?: (?:and|with) poster| poster)?|top 5", Tier.ORAL),
    (r"poster", Tier.POSTER),
)


@lru_cache(maxsize=1024)
def tier_of(label: str) -> Tier | None:
    """Return the tier that an accepting label names, as in "Accept (Oral)" or "notable-top-25%".

    It is None if the label names no tier, or leaves a choice, as "Oral or poster" does.
    """
    words = " ".join(re.findall(r"[^\W_]+", label.replace("/", " or ").casefold()))
    named = set()
    for pattern, tier in _PHRASES:
        words, matches = re.subn(rf"\b(?:{pattern})s?\b", "", words)
        if matches and tier:
            named.add(tier)
    return named.pop() if len(named) == 1 else None
