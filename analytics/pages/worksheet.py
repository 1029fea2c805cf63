"""The decision worksheet, with a few quotations for each submission."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from ...core.acceptance import tracks_not_found
from ...core.briefs import Quote, Verdict
from ...core.report import Report
from ...core.workflow import Side
from ..decisions.agenda import AgendaTopic, shown_flags
from ..decisions.pools import Pool, WorksheetList, WorksheetRow, pools_of
from ..phrasing import line_origin, reviewer_name
from . import review_text
from .visit import Args, Context, ListPage, Visit, choice, page_number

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
    """Pick one strength and two concerns to quote, those that reviewers share first."""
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
    """One page of one of a pool's lists."""

    pool: Pool
    listing: WorksheetList
    list_page: ListPage[WorksheetRow]

    @classmethod
    def of(
        cls, pool: Pool, listing: WorksheetList | None = None, number: int = 1
    ) -> "WorksheetView":
        listing = listing or pool.first_listing
        return cls(pool, listing, ListPage(pool.rows(listing), number, ROWS_A_PAGE))

    def agenda(self) -> list[tuple[AgendaTopic, int, int]]:
        """List each topic with its number of rows and the page on which it begins."""
        counts = Counter(row.topic for row in self.list_page.whole if row.topic)
        agenda, rows_before = [], 0
        for topic, count in counts.items():
            agenda.append((topic, count, rows_before // ROWS_A_PAGE + 1))
            rows_before += count
        return agenda


def worksheet_page(visit: Visit, args: Args) -> Context:
    pools, config = visit.once(pools_in), visit.config
    is_whole = visit.viewer.can_view_whole_venue() and not config.partial
    view = requested_view(pools, args) or (WorksheetView.of(pools[0]) if pools else None)
    shown = [row.entry.submission_id for row in view.list_page.items] if view else []
    tracks = {track for pool in pools for track in pool.tracks}
    line = view.pool.line if view else None
    return {
        "config": config,
        "pools": pools,
        "is_whole": is_whole,
        "view": view,
        "key_quotes_by_id": visit.from_reports(key_quotes_of, shown),
        "tracks": tracks,
        "unknown_tracks": tracks_not_found(config.places, tracks) if is_whole else [],
        "line_origin": line_origin(line, config.accept_rate) if line else "",
        "shown_flags": shown_flags,
        "Listing": WorksheetList,
        "Side": Side,
        "meeting": None,
    }


def worksheet_variants(visit: Visit) -> Iterator[Args]:
    for pool in visit.once(pools_in):
        for listing in filter(pool.size_of, WorksheetList):
            for number in range(1, WorksheetView.of(pool, listing).list_page.last + 1):
                yield {"pool": pool.key, "list": listing, "page": str(number)}


def pools_in(visit: Visit) -> list[Pool]:
    is_whole = visit.viewer.can_view_whole_venue()
    return pools_of(visit.overview.ranked, visit.config, is_whole=is_whole)


def requested_view(pools: Sequence[Pool], args: Args) -> WorksheetView | None:
    """Return the page of the list that the arguments name, or None if they name no pool."""
    pool = next((pool for pool in pools if pool.key == args.get("pool")), None)
    listing = choice(WorksheetList, args.get("list"))
    return WorksheetView.of(pool, listing, page_number(args)) if pool else None
