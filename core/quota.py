"""A venue's places: how many submissions it can accept, overall or in each track."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import Field

MOST_PLACES = 1_000_000

_Count = Annotated[int, Field(ge=1, le=MOST_PLACES, strict=True)]
Quota = _Count | dict[str, _Count] | None


def places_of_track(quota: Quota, track: str) -> int | None:
    """None unless the track has places of its own. Letter case and spacing don't matter."""
    if not isinstance(quota, dict) or not track:
        return None
    return next((count for name, count in quota.items() if is_same_track(name, track)), None)


def is_same_track(one: str, other: str) -> bool:
    return one.casefold().split() == other.casefold().split()


def tracks_not_found(quota: Quota, tracks: Sequence[str]) -> list[str]:
    names = quota if isinstance(quota, dict) else ()
    return [name for name in names if not any(is_same_track(name, t) for t in tracks if t)]


def shared_out(places: int, sizes: Mapping[str, int]) -> dict[str, int]:
    """In proportion to the sizes, and adding up. The largest remainders get what is left over."""
    total = sum(sizes.values()) or 1
    shares = {key: places * size // total for key, size in sizes.items()}
    by_remainder = sorted(sizes, key=lambda key: (-(places * sizes[key] % total), key))
    for key in by_remainder[: places - sum(shares.values())]:
        shares[key] += 1
    return shares


def read_count(text: str) -> int | None:
    """A number of places as someone typed it. None if it is not one."""
    digits = text.strip().replace(",", "")
    is_count = digits.isdecimal() and len(digits) < 10 and 1 <= int(digits) <= MOST_PLACES
    return int(digits) if is_count else None
