"""Renders the decision worksheet, with a few quotations for each submission."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from markupsafe import Markup

from ...core.acceptance import tracks_not_found
from ...core.briefs import Quote, Verdict
from ...core.config import VenueConfig
from ...core.report import Report
from ...core.workflow import Side
from ..decisions.agenda import AgendaTopic, shown_flags
from ..decisions.pools import Pool, WorksheetList, WorksheetRow
from ..phrasing import line_origin, reviewer_name
from . import review_text
from .progress import ListPage
from .reports import PageUrls
from .templating import render

_STRENGTHS = 1
_CONCERNS = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class KeyQuote:
    is_praise: bool
    words: Markup
    reviewer: str
    rating: float | None
    shared_by: int = 1
    verdict: Verdict | None = None
    """What the reviewer said after the authors' response."""


def key_quotes_of(report: Report) -> tuple[KeyQuote, ...]:
    """Shared concerns come before those of one reviewer."""
    brief, threads = report.brief, {thread.id: thread for thread in report.paper.threads}

    def quoted(
        quote: Quote, is_praise: bool, shared_by: int = 1, verdict: Verdict | None = None
    ) -> KeyQuote:
        thread = threads[quote.review_id]
        return KeyQuote(
            is_praise=is_praise,
            words=review_text.quoted(thread.review, quote.start, quote.end),
            reviewer=reviewer_name(thread, report.paper),
            rating=thread.review.rating,
            shared_by=shared_by,
            verdict=verdict,
        )

    key_quotes = [quoted(quote, True) for quote in brief.strengths[:_STRENGTHS]]
    for first, *others in [*brief.shared, *((one,) for one in brief.objections)][:_CONCERNS]:
        verdict = first.reaction.verdict if first.reaction else None
        key_quotes.append(quoted(first.quote, False, 1 + len(others), verdict))
    return tuple(key_quotes)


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
