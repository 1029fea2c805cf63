"""The worksheet as pages: one list of one pool at a time."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...core.acceptance import tracks_not_found
from ...core.config import VenueConfig
from ...core.workflow import Side
from ..decisions.agenda import AgendaTopic, shown_flags
from ..decisions.pools import Pool, WorksheetList, WorksheetRow
from ..phrasing import line_origin
from .progress import ListPage
from .reports import PageUrls
from .templating import render
from .worksheet_gists import KeyQuote

ROWS_A_PAGE = 50


@dataclass(frozen=True, slots=True)
class WorksheetView:
    pool: Pool
    listing: WorksheetList
    list_page: ListPage[WorksheetRow]

    @classmethod
    def of(
        cls, pool: Pool, listing: WorksheetList | None = None, number: int = 1
    ) -> "WorksheetView":
        listing = listing or pool.first_listing
        return cls(pool, listing, ListPage(pool.rows(listing), number, ROWS_A_PAGE))

    def all_pages(self) -> Iterator["WorksheetView"]:
        for number in range(1, self.list_page.last + 1):
            yield replace(self, list_page=ListPage(self.list_page.whole, number, ROWS_A_PAGE))

    def agenda(self) -> list[tuple[AgendaTopic, int, int]]:
        """Each topic of the list, with its number of rows and the page on which it begins."""
        counts = Counter(row.topic for row in self.list_page.whole if row.topic)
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
    urls: PageUrls
    address: Callable[[Pool, WorksheetList, int], str]
    """Of a page of a list."""
    extra: Mapping[str, object] = field(default_factory=lambda: {"live": False, "meeting": None})
    """What the service adds."""

    def render(
        self, view: WorksheetView | None, key_quotes_by_id: Mapping[str, Sequence[KeyQuote]]
    ) -> str:
        """`key_quotes_by_id` are by submission id, for the rows of the `view` at least."""
        tracks = {track for pool in self.pools for track in pool.tracks}
        line = view.pool.line if view else None
        return render(
            "decisions/worksheet.html",
            venue_name=self.venue_name,
            urls=self.urls,
            config=self.config,
            pools=self.pools,
            is_whole=self.is_whole,
            address=self.address,
            view=view,
            key_quotes_by_id=key_quotes_by_id,
            tracks=tracks,
            unknown_tracks=tracks_not_found(self.config.places, tracks) if self.is_whole else [],
            line_origin=line_origin(line, self.config.accept_rate) if line else "",
            shown_flags=shown_flags,
            Listing=WorksheetList,
            Side=Side,
            **self.extra,
        )
