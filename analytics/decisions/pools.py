"""Sorts submissions into the pools that compete for the same places, and counts their outcomes."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...core.acceptance import AcceptanceLine, Tier, places_of_track, shared_out, tier_of
from ...core.codec import digest
from ...core.config import VenueConfig
from ...core.report import QueueEntry, WorksheetFacts
from ...core.workflow import Side
from ..triage.thresholds import AcceptanceLines
from .agenda import AgendaTopic, RatedEntry, agenda_item_of


class WorksheetList(StrEnum):
    """The worksheet's lists. A tied submission is to be discussed too, and the last two overlap."""

    DISCUSS = "discuss"
    ABOVE = "above"
    JUST_ABOVE = "just-above"
    TIED = "tied"
    JUST_BELOW = "just-below"
    BELOW = "below"
    BY_RATING = "by-rating"
    """All that have a rating, where there is no line to sort them by."""
    UNRATED = "unrated"
    UNDISPUTED = "undisputed"
    ALL = "all"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    WorksheetList.DISCUSS: "To discuss",
    WorksheetList.ABOVE: "Safely above",
    WorksheetList.JUST_ABOVE: "Just above",
    WorksheetList.TIED: "Tied on the line",
    WorksheetList.JUST_BELOW: "Just below",
    WorksheetList.BELOW: "Clearly below",
    WorksheetList.BY_RATING: "Best rated first",
    WorksheetList.UNRATED: "Without a rating",
    WorksheetList.UNDISPUTED: "Not to discuss",
    WorksheetList.ALL: "All",
}


class WorksheetRow(NamedTuple):
    entry: QueueEntry
    rated: RatedEntry | None = None
    """None without a rating or a line."""
    topic: AgendaTopic | None = None
    why: str = ""

    def by_merit(self) -> tuple[tuple[float, ...], int, str]:
        """Return a sort key that puts the better rated first, and the unrated last."""
        mean, placing = self.entry.mean_rating, self.entry.placing
        if self.rated:
            merit = self.rated.merit()
        else:
            merit = (-placing.direction * mean if placing and mean is not None else math.inf,)
        return merit, self.entry.number or 0, self.entry.submission_id


@dataclass(frozen=True, kw_only=True)
class Pool:
    """Submissions that compete for the same places.

    That is one track with places of its own, or all other submissions on one scale.
    """

    key: str
    name: str
    scale_name: str
    entries: Sequence[QueueEntry]
    """Only the active ones: none that was withdrawn or desk-rejected."""
    line: AcceptanceLine | None
    places: int | None
    """None where none are set, or the pool is only some of those who compete for them."""
    _sorted: dict[WorksheetList, list[WorksheetRow]] = field(default_factory=dict, init=False)

    @cached_property
    def sides(self) -> Counter[Side | None]:
        return Counter(self.side_at.get(entry.mean_rating) for entry in self.entries)

    @cached_property
    def side_at(self) -> dict[float | None, Side]:
        """The side of the line for each mean rating that occurs. Even a large venue has few."""
        line, means = self.line, {entry.mean_rating for entry in self.entries}
        return {mean: line.side_of(mean) for mean in means if line and mean is not None}

    @property
    def places_for_the_tied(self) -> int | None:
        if self.places is None or self.line is None or self.line.places is None:
            return None
        return self.line.places - self.sides[Side.ABOVE]

    @cached_property
    def tracks(self) -> set[str]:
        return {entry.track for entry in self.entries} - {""}

    @property
    def first_listing(self) -> WorksheetList:
        return next(filter(self.size_of, WorksheetList))

    def size_of(self, listing: WorksheetList) -> int:
        return len(self.lists[listing])

    def rows(self, listing: WorksheetList) -> list[WorksheetRow]:
        """Return a list's rows by topic, and within a topic the better rated first."""
        if listing not in self._sorted:
            rows = sorted(self.lists[listing], key=WorksheetRow.by_merit)
            if listing is not WorksheetList.ALL:
                rows.sort(key=lambda row: row.topic or 0)
            self._sorted[listing] = rows
        return self._sorted[listing]

    def narrowed(self, passes: Callable[[QueueEntry], bool]) -> "Pool":
        """Return the part of the pool that passes a filter, against the same line."""
        return replace(self, entries=list(filter(passes, self.entries)), places=None)

    @cached_property
    def lists(self) -> dict[WorksheetList, list[WorksheetRow]]:
        """The rows of each list, in no particular order."""
        lists: dict[WorksheetList, list[WorksheetRow]] = {listing: [] for listing in WorksheetList}
        line = self.line
        near = {m for m in self.side_at if line and m is not None and line.is_borderline(m)}
        for entry in self.entries:
            mean = entry.mean_rating
            if mean is None or line is None or entry.placing is None:
                row = WorksheetRow(entry)
                listing = WorksheetList.UNRATED if mean is None else WorksheetList.BY_RATING
            else:
                side = self.side_at[mean]
                rated = RatedEntry(entry, entry.placing, line, mean, side, mean in near)
                row = WorksheetRow(entry, rated, *agenda_item_of(rated) or ())
                listing = WorksheetList.DISCUSS if row.topic else _listing_of(rated)
                if side is Side.TIED:
                    lists[WorksheetList.TIED].append(row)
            lists[listing].append(row)
            lists[WorksheetList.ALL].append(row)
        lists[WorksheetList.UNDISPUTED] = [row for row in lists[WorksheetList.ALL] if not row.topic]
        return lists


def pools_of(entries: Sequence[QueueEntry], config: VenueConfig, *, is_whole: bool) -> list[Pool]:
    """Sort the submissions into pools, and return the largest first.

    With `is_whole`, the entries are the whole venue as one chair knows it, and the lines are drawn
    from them alone. A line that hidden submissions had helped to draw would give those away, since
    whoever knows the number of places can count how many are missing above it. Otherwise each pool
    keeps the line of its reports.
    """
    own_places = {t: places_of_track(config.places, t) for t in {e.track for e in entries}}
    groups: dict[tuple[str, str], list[QueueEntry]] = defaultdict(list)
    placings: dict[tuple[str, str], WorksheetFacts] = {}
    for entry in entries:
        if entry.placing:
            key = entry.track if own_places[entry.track] else "", entry.placing.scale_id
            groups[key].append(entry)
            placings[key] = entry.placing
    active = {key: [e for e in own if e.is_active] for key, own in groups.items()}
    shares = {}
    if isinstance(config.places, int):
        shares = shared_out(config.places, {scale: len(own) for (_, scale), own in active.items()})
    pools = []
    for (track, scale_id), group in groups.items():
        placing, own = placings[track, scale_id], active[track, scale_id]
        places, line = None, placing.line
        if is_whole and not config.partial:
            places = own_places[track] if track else shares.get(scale_id)
            line = _own_line(group, placing, places, config)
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
    """Set each entry's `side` by the line that these entries alone give.

    What a program chair counts or downloads then agrees with their worksheet.
    """
    pools = pools_of(entries, config, is_whole=True)
    moved = {
        entry.submission_id: replace(entry, side=side)
        for pool in pools
        for entry in pool.entries
        if (side := pool.side_at.get(entry.mean_rating)) is not entry.side
    }
    return [moved.get(entry.submission_id, entry) for entry in entries] if moved else list(entries)


def _own_line(
    group: Sequence[QueueEntry], placing: WorksheetFacts, places: int | None, config: VenueConfig
) -> AcceptanceLine | None:
    """Draw the line from these entries alone, unless a chair has given one for their scale."""
    lines = AcceptanceLines.draw(group, placing.direction, places, config.accept_rate)
    # Reports draw a line of their own where the given one lies outside their scale.
    is_off_scale = placing.line and placing.line.is_assumed and not placing.line.is_given
    if config.line is not None and not is_off_scale:
        lines = lines.assuming(AcceptanceLine.given(config.line, placing.span, placing.direction))
    return lines.decided


def _listing_of(rated: RatedEntry) -> WorksheetList:
    if rated.is_clear:
        return WorksheetList(rated.side)
    return WorksheetList.JUST_ABOVE if rated.side is Side.ABOVE else WorksheetList.JUST_BELOW


def _name(group: Sequence[QueueEntry], *, is_all: bool) -> str:
    if is_all:
        return "All submissions"
    tracks = sorted({entry.track or "No track" for entry in group})
    return (
        ", ".join(tracks) if len(tracks) <= 2 else f"{tracks[0]} and {len(tracks) - 1} other tracks"
    )


class State(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    WAITING = "waiting"
    OPEN = "open"


class DecisionResult(NamedTuple):
    """Where a submission stands in the meeting."""

    state: State
    tier: str = ""
    """For an accepted one, "Oral", "Spotlight" or "Poster", or else the venue's own label."""


DecisionResults = Mapping[str, DecisionResult]
"""By submission id."""


@lru_cache(maxsize=1024)
def result_of(label: str, accepts: bool | None) -> DecisionResult:
    """Return the result that a decision gives. A label such as "Revision" leaves it open."""
    if not accepts:
        return DecisionResult(State.OPEN if accepts is None else State.REJECTED)
    tier = tier_of(label)
    return DecisionResult(State.ACCEPTED, tier.label if tier else label)


OVERRULED = "overruled"


def states_of(entry: QueueEntry, results: DecisionResults) -> list[str]:
    """Return what the filter by state can find a submission by: its state, tier and `OVERRULED`."""
    state, tier = results[entry.submission_id]
    is_recommended = entry.placing.is_recommended if entry.placing else None
    is_overruled = (state, is_recommended) in ((State.ACCEPTED, False), (State.REJECTED, True))
    return [state, tier, OVERRULED] if is_overruled else [state, tier]


def in_order_of_tiers(names: Iterable[str]) -> list[str]:
    """Sort the names of tiers: the usual ones from the highest down, then the venue's own."""
    rank = {tier.label: place for place, tier in enumerate(Tier)}
    return sorted(set(names), key=lambda name: (rank.get(name, len(rank)), name))


class Tally:
    """How many of some submissions are in each state, and how many are accepted in each tier."""

    def __init__(self, entries: Iterable[QueueEntry], results: DecisionResults) -> None:
        states: Counter[State] = Counter()
        self.tiers: Counter[str] = Counter()
        for result, count in Counter(results[entry.submission_id] for entry in entries).items():
            states[result.state] += count
            if result.tier:
                self.tiers[result.tier] += count
        self.total = states.total()
        self.accepted, self.rejected = states[State.ACCEPTED], states[State.REJECTED]
        self.waiting, self.open = states[State.WAITING], states[State.OPEN]


class AreaCount(NamedTuple):
    area: str
    recommended: int
    """How many its area chairs recommend for acceptance."""
    tally: Tally


def count_recommended(entries: Iterable[QueueEntry]) -> int:
    return sum(bool(entry.placing and entry.placing.is_recommended) for entry in entries)


def count_by_area(entries: Iterable[QueueEntry], results: DecisionResults) -> list[AreaCount]:
    """Count each submission under its primary area. The largest area comes first."""
    by_area = defaultdict(list)
    for entry in entries:
        by_area[entry.subject_areas[0] if entry.subject_areas else ""].append(entry)
    counts = (
        AreaCount(area, count_recommended(own), Tally(own, results))
        for area, own in by_area.items()
    )
    return sorted(counts, key=lambda count: (not count.area, -count.tally.total, count.area))
