"""Sorts submissions into the pools that compete for the same places, and each pool into lists."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from ....core.codec import digest
from ....core.config import VenueConfig
from ....core.cycle import Side
from ....core.line import AcceptanceLine
from ....core.quota import places_of_track, shared_out
from ....core.records import Status
from ....core.reports import Placing, QueueEntry
from ...triage.lines import Contender, Lines
from .agenda import Case, Topic, business_of


class Listing(StrEnum):
    """A submission is on one of these, except that the tied ones are also to be discussed."""

    DISCUSS = "discuss"
    ABOVE = "above"
    TIED = "tied"
    BELOW = "below"
    UNRATED = "unrated"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Listing.DISCUSS: "To discuss",
    Listing.ABOVE: "Safely above",
    Listing.TIED: "Tied on the line",
    Listing.BELOW: "Clearly below",
    Listing.UNRATED: "Without a rating",
}


@dataclass(frozen=True, slots=True)
class Row:
    entry: QueueEntry
    side: Side | None = None
    topic: Topic | None = None
    why: str = ""


@dataclass(frozen=True, kw_only=True)
class Pool:
    """One track with places of its own, or all other submissions on one scale."""

    key: str
    name: str
    scale_name: str
    entries: Sequence[QueueEntry]
    """Without those that were withdrawn or desk-rejected."""
    line: AcceptanceLine | None
    places: int | None
    """None where none are set, or the pool is only some of those who compete for them."""

    @cached_property
    def sides(self) -> Counter[Side | None]:
        return Counter(map(self.side_of, self.entries))

    @property
    def places_for_the_tied(self) -> int | None:
        if self.places is None or self.line is None or self.line.places is None:
            return None
        return self.line.places - self.sides[Side.ABOVE]

    def side_of(self, entry: QueueEntry) -> Side | None:
        mean = entry.mean_rating
        return None if mean is None or self.line is None else self.line.side_of(mean)

    @cached_property
    def lists(self) -> dict[Listing, list[Row]]:
        lists: dict[Listing, list[Row]] = {listing: [] for listing in Listing}
        cases = []
        for entry in sorted(self.entries, key=lambda e: (e.number or 0, e.submission_id)):
            mean, line = entry.mean_rating, self.line
            if mean is None or line is None or entry.placing is None:
                lists[Listing.UNRATED].append(Row(entry))
            else:
                cases.append(Case(entry, entry.placing, line, mean, line.side_of(mean)))
        for case in sorted(cases, key=Case.merit):
            row = Row(case.entry, case.side, *business_of(case) or ())
            if row.topic:
                lists[Listing.DISCUSS].append(row)
            if row.side is Side.TIED or not row.topic:
                lists[Listing(case.side)].append(row)
        for listing in (Listing.DISCUSS, Listing.TIED):
            lists[listing].sort(key=lambda row: row.topic or 0)
        return lists


def pools_of(entries: Sequence[QueueEntry], config: VenueConfig, *, is_whole: bool) -> list[Pool]:
    """Largest first.

    Where `entries` are the whole venue as one chair knows it, the lines are drawn from them alone.
    A line that other submissions had helped to draw would give those away: whoever knows the number
    of places can count how many are missing above it. A mere stack keeps the lines of its reports.
    """
    own_places = {t: places_of_track(config.places, t) for t in {e.track for e in entries}}
    groups: dict[tuple[str, str], list[QueueEntry]] = defaultdict(list)
    placings: dict[tuple[str, str], Placing] = {}
    for entry in entries:
        if entry.placing:
            key = entry.track if own_places[entry.track] else "", entry.placing.scale_id
            groups[key].append(entry)
            placings[key] = entry.placing
    active = {key: [e for e in own if e.status is Status.ACTIVE] for key, own in groups.items()}
    shares = {}
    if isinstance(config.places, int):
        shares = shared_out(config.places, {scale: len(own) for (_, scale), own in active.items()})
    pools = []
    for (track, scale_id), group in groups.items():
        placing, own = placings[track, scale_id], active[track, scale_id]
        places, line = None, placing.line
        if is_whole:
            places = own_places[track] if track else shares.get(scale_id)
            rivals = [
                Contender(e.mean_rating, e.status is Status.ACTIVE, e.accepted) for e in group
            ]
            line = Lines.draw(rivals, placing.direction, places, config.accept_rate).decided
        pool = Pool(
            key=digest(f"{track} {scale_id}")[:8],
            name=track or _name(group, is_all=len(groups) == 1),
            scale_name=placing.scale_name,
            entries=own,
            line=line,
            places=places,
        )
        pools += [pool] if own else []
    return sorted(pools, key=lambda pool: (-len(pool.entries), pool.name, pool.key))


def with_own_sides(entries: Sequence[QueueEntry], config: VenueConfig) -> list[QueueEntry]:
    """So that what a program chair counts or downloads agrees with their worksheet."""
    pools = pools_of(entries, config, is_whole=True)
    sides = {entry.submission_id: pool.side_of(entry) for pool in pools for entry in pool.entries}
    return [
        entry
        if (side := sides.get(entry.submission_id, entry.side)) is entry.side
        else replace(entry, side=side)
        for entry in entries
    ]


def _name(group: Sequence[QueueEntry], *, is_all: bool) -> str:
    if is_all:
        return "All submissions"
    tracks = sorted({entry.track or "No track" for entry in group})
    return (
        ", ".join(tracks) if len(tracks) <= 2 else f"{tracks[0]} and {len(tracks) - 1} other tracks"
    )
