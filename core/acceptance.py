"""A venue's places: how many submissions it can accept, overall or in each track."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated

from pydantic import Field

from .errors import InputError

MOST_PLACES = 1_000_000

_WHOLE_NUMBER = re.compile(r"\d{1,9}|\d{1,3}(,\d{3}){1,2}")
_Count = Annotated[int, Field(ge=1, le=MOST_PLACES, strict=True)]
Quota = _Count | dict[str, _Count] | None


def places_of_track(quota: Quota, track: str) -> int | None:
    """None unless the track has places of its own. Letter case and spacing don't matter."""
    if not isinstance(quota, dict) or not track:
        return None
    return next((count for name, count in quota.items() if is_same_track(name, track)), None)


def is_same_track(one: str, other: str) -> bool:
    return one.casefold().split() == other.casefold().split()


def tracks_not_found(quota: Quota, tracks: Collection[str]) -> list[str]:
    names = quota if isinstance(quota, dict) else ()
    return [name for name in names if not any(is_same_track(name, t) for t in tracks if t)]


def check_tracks(quota: Quota, tracks: Collection[str]) -> None:
    """A misspelt track would quietly get the accept rate in place of its places."""
    if unknown := tracks_not_found(quota, tracks):
        names = ", ".join(repr(track) for track in sorted(tracks) if track)
        cure = f"The tracks are {names}." if names else "The input has none, so give one number."
        raise InputError("places", f"no submission is in the track {unknown[0]!r}", cure)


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
    count = int(text.replace(",", "")) if _WHOLE_NUMBER.fullmatch(text.strip()) else 0
    return count if 1 <= count <= MOST_PLACES else None


def read_quota(options: Sequence[str]) -> Quota:
    """From the command line: one number, or TRACK=NUMBER for each track."""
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
