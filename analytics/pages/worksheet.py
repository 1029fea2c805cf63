"""The decision worksheet, with a few quotations for each submission."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup

from ...core.acceptance import tracks_not_found
from ...core.concerns import Fate, Quote
from ...core.report import QueueEntry, Report
from ...core.workflow import Side
from ..decisions.agenda import AgendaTopic, shown_flags
from ..decisions.chair_differences import ChairDifferences, compare_on_worksheet
from ..decisions.pools import (
    OVERRULED,
    Pool,
    State,
    Tally,
    WorksheetList,
    WorksheetRow,
    count_by_area,
    count_recommended,
    in_order_of_tiers,
    pools_of,
    states_of,
)
from ..phrasing import line_origin, reviewer_name
from ..triage.ranking import count_reasons
from .concerns import FATES, ConcernView
from .exports import signal_columns
from .filters import QueueFilter, choices_for, values_by_filter
from .visit import Args, Context, ListPage, Visit, choice, page_number, values_of

_STRENGTHS = 1
_CONCERNS = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class KeyQuote:
    is_praise: bool
    words: Markup
    reviewer: str
    rating: float | None
    shared_by: int = 1
    fate: Fate = Fate.UNKNOWN


def key_quotes_of(report: Report) -> tuple[KeyQuote, ...]:
    """Pick one strength and the weightiest concerns to quote."""
    view = ConcernView(report)

    def quoted(quote: Quote, is_praise: bool, shared_by: int, fate: Fate) -> KeyQuote:
        thread = view.thread(quote)
        return KeyQuote(
            is_praise=is_praise,
            words=view.line(quote),
            reviewer=reviewer_name(thread, report.paper),
            rating=thread.review.rating,
            shared_by=shared_by,
            fate=fate,
        )

    key_quotes = [quoted(q, True, 1, Fate.UNKNOWN) for q in view.table.strengths[:_STRENGTHS]]
    for concern in view.main[:_CONCERNS]:
        first, writers = concern.points[0], {point.review_id for point in concern.points}
        key_quotes.append(quoted(first.headline, False, len(writers), first.fate))
    return tuple(key_quotes)


ROWS_A_PAGE = 50
# The filters that are offered as lists, by their arguments.
_SELECTS = {
    "track": "Track",
    "subject_area": "Subject area",
    "primary_area": "Primary area",
    "area_chair": "Area chair",
    "recommendation": "Recommendation",
}


@dataclass(frozen=True, slots=True)
class WorksheetView:
    """One page of one of a pool's lists, narrowed by the filters."""

    pool: Pool
    matching: Pool
    """The part of the pool that passes the filters."""
    filters: Mapping[str, Sequence[str]]
    listing: WorksheetList
    page_number: int
    page_size: int = ROWS_A_PAGE

    @property
    def list_page(self) -> ListPage[WorksheetRow]:
        return ListPage(self.matching.rows(self.listing), self.page_number, self.page_size)

    @property
    def args(self) -> dict[str, object]:
        """The arguments of its own address."""
        return {"pool": self.pool.key, "list": self.listing, "page": self.page_number} | dict(
            self.filters
        )

    def agenda(self) -> list[tuple[AgendaTopic, int, int]]:
        """List each topic with its number of rows and the page on which it begins."""
        if self.listing is WorksheetList.ALL:
            return []
        counts = Counter(row.topic for row in self.list_page.whole if row.topic)
        agenda, rows_before = [], 0
        for topic, count in counts.items():
            agenda.append((topic, count, rows_before // ROWS_A_PAGE + 1))
            rows_before += count
        return agenda


def worksheet_page(visit: Visit, args: Args) -> Context:
    pools, config = visit.once(pools_in), visit.config
    is_whole = visit.viewer.can_view_whole_venue() and not config.partial
    view = requested_view(visit, args)
    shown = [row.entry.submission_id for row in view.list_page.items] if view else []
    # A folder has the list of all on one page, for a script to filter. Quotations would bloat it.
    is_filtered_by_script = False
    if view and view.listing is WorksheetList.ALL and not visit.live:
        view, shown = replace(view, page_size=len(view.pool.entries)), []
        is_filtered_by_script = True

    def filter_values(entry: QueueEntry) -> dict[str, list[str]]:
        return values_by_filter(entry) | {"state": states_of(entry, visit.results)}

    tracks = {track for pool in pools for track in pool.tracks}
    line = view.pool.line if view else None
    return {
        "config": config,
        "pools": pools,
        "is_whole": is_whole,
        "view": view,
        "preliminary": visit.overview.preliminary,
        "fates": FATES,
        "key_quotes_by_id": visit.from_reports(key_quotes_of, shown),
        "is_filtered_by_script": is_filtered_by_script,
        "filter_values": filter_values,
        "tracks": tracks,
        "unknown_tracks": tracks_not_found(config.places, tracks) if is_whole else [],
        "line_origin": line_origin(line, config.accept_rate) if line else "",
        "shown_flags": shown_flags,
        "Listing": WorksheetList,
        "Side": Side,
        "meeting": None,
        "chair_differences": visit.once(_chair_differences) if is_whole else [],
        **visit.once(_filter_choices),
        **visit.once(_counts),
    }


def _filter_choices(visit: Visit) -> Context:
    """Return what the filters offer: for each list its argument, its label and its options."""
    entries = visit.overview.active
    signals = signal_columns(entries)
    choices = {name: choices_for(name, entries) for name in _SELECTS}
    # The two filters differ only where a submission has several areas.
    if not any(entry.subject_areas[1:] for entry in entries):
        choices["subject_area"] = []
    choices |= {f"signal_{signal.name}": list(signal.labels) for signal in signals if signal.labels}
    selects = [
        (name, _SELECTS.get(name, name.removeprefix("signal_")), [(one, one) for one in own])
        for name, own in choices.items()
    ]
    selects.append(("reason", "Flag", [(one.value, one.label) for one in count_reasons(entries)]))
    return {
        "selects": selects,
        "signals": signals,
        "has_recommendations": bool(choices["recommendation"]),
        "all_recommended": count_recommended(entries),
    }


def _counts(visit: Visit) -> Context:
    """Return the counts by tier and by area, and the states that can be filtered by."""
    entries = visit.overview.active
    tally = Tally(entries, visit.results)
    tiers = in_order_of_tiers(tally.tiers)
    states = [
        *((state.value, state.capitalize()) for state in State),
        *((tier, f"Accepted as {tier}") for tier in tiers if tiers[1:]),
        (OVERRULED, "Area chair overruled"),
    ]
    has_areas = any(entry.subject_areas for entry in entries)
    return {
        "tally": tally,
        "tiers": tiers,
        "areas": count_by_area(entries, visit.results) if has_areas else [],
        "states": states if tally.open < tally.total else [],
    }


def _chair_differences(visit: Visit) -> list[ChairDifferences]:
    if not visit.viewer.can_view_scorecards():
        return []
    sides = {State.ACCEPTED: True, State.REJECTED: False}
    accepted = {id: sides.get(result.state) for id, result in visit.results.items()}
    return compare_on_worksheet(visit.overview.active, accepted)


def worksheet_variants(visit: Visit) -> Iterator[Args]:
    for pool in visit.once(pools_in):
        pages = {one: math.ceil(pool.size_of(one) / ROWS_A_PAGE) for one in WorksheetList}
        pages |= {WorksheetList.UNDISPUTED: 0, WorksheetList.ALL: 1}
        for listing, count in pages.items():
            for number in range(1, count + 1):
                yield {"pool": pool.key, "list": listing, "page": str(number)}


def pools_in(visit: Visit) -> list[Pool]:
    is_whole = visit.viewer.can_view_whole_venue()
    return pools_of(visit.overview.ranked, visit.config, is_whole=is_whole)


def requested_view(visit: Visit, args: Args) -> WorksheetView | None:
    """Return the page of the list that the arguments name. It is None without any submission.

    A search goes through all lists, and on to the next pool if this one has no match.
    """
    pools, queue_filter = visit.once(pools_in), QueueFilter(args)
    wanted = values_of(args, "state")
    filters = queue_filter.args | ({"state": wanted} if wanted else {})

    def passes(entry: QueueEntry) -> bool:
        is_wanted = not wanted or any(part in wanted for part in states_of(entry, visit.results))
        return is_wanted and queue_filter.passes(entry)

    named = [pool for pool in pools if pool.key == args.get("pool")]
    # The search form names no list, and may find its matches in another pool.
    candidates = named if named and args.get("list") else named + pools
    parts = [(pool, pool.narrowed(passes) if filters else pool) for pool in candidates]
    if not parts:
        return None
    pool, matching = next((part for part in parts if part[1].entries), parts[0])
    is_search = "q" in filters or not matching.entries
    usual = WorksheetList.ALL if is_search else matching.first_listing
    listing = choice(WorksheetList, args.get("list")) or usual
    return WorksheetView(pool, matching, filters, listing, page_number(args))
