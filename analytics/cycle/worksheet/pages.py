"""The worksheet as pages: one list of one pool at a time."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ....core.config import VenueConfig
from ....core.cycle import Side
from ....core.quota import tracks_not_found
from ...phrasing import line_origin
from ...reports.pages import Links
from ...templating import render
from ..views import Leaf
from .agenda import Topic, shown_flags
from .gists import Quoted
from .pools import Listing, Pool, Row

ROWS_A_PAGE = 50


@dataclass(frozen=True, slots=True)
class View:
    pool: Pool
    listing: Listing
    leaf: Leaf[Row]

    @classmethod
    def of(cls, pool: Pool, listing: Listing | None = None, number: int = 1) -> "View":
        listing = listing or pool.first_listing
        return cls(pool, listing, Leaf(pool.rows(listing), number, ROWS_A_PAGE))

    def all_pages(self) -> Iterator["View"]:
        for number in range(1, self.leaf.last + 1):
            yield replace(self, leaf=Leaf(self.leaf.whole, number, ROWS_A_PAGE))

    def agenda(self) -> list[tuple[Topic, int, int]]:
        """Each topic of the list, with its number of rows and the page on which it begins."""
        counts = Counter(row.topic for row in self.leaf.whole if row.topic)
        agenda, rows_before = [], 0
        for topic, count in counts.items():
            agenda.append((topic, count, rows_before // ROWS_A_PAGE + 1))
            rows_before += count
        return agenda


@dataclass(frozen=True, slots=True, kw_only=True)
class WorksheetPages:
    venue_name: str
    config: VenueConfig
    pools: Sequence[Pool]
    is_whole: bool
    """As for `pools_of`."""
    links: Links
    address: Callable[[Pool, Listing, int], str]
    """Of a page of a list."""
    extra: Mapping[str, object] = field(default_factory=lambda: {"live": False, "meeting": None})
    """What the service adds."""

    def render(self, view: View | None, gists: Mapping[str, Sequence[Quoted]]) -> str:
        """`gists` are by submission id, for the rows of the `view` at least."""
        tracks = {track for pool in self.pools for track in pool.tracks}
        line = view.pool.line if view else None
        return render(
            "cycle/worksheet.html",
            venue_name=self.venue_name,
            links=self.links,
            config=self.config,
            pools=self.pools,
            is_whole=self.is_whole,
            address=self.address,
            view=view,
            gists=gists,
            tracks=tracks,
            unknown_tracks=tracks_not_found(self.config.places, tracks) if self.is_whole else [],
            line_origin=line_origin(line, self.config.accept_rate) if line else "",
            shown_flags=shown_flags,
            Listing=Listing,
            Side=Side,
            **self.extra,
        )
