"""The chase lists and the area chairs' pages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from ...core.cycle import Phase
from ..reports.pages import Links
from ..templating import render
from ..triage.ranking import Tier, tier
from . import reminders
from .debts import GIVEN_UP_AFTER, ChaseList, Grouping, grouped, most_pressing_first
from .overview import Overview
from .places import Places
from .stacks import Stack, reviews_missing
from .today import lacking

Item = TypeVar("Item")

_LIST_NAMES = {
    ChaseList.LATE_REVIEWS: "Late reviews",
    ChaseList.EMERGENCIES: "Need an emergency reviewer",
    ChaseList.REPLIES: "Silent reviewers",
    ChaseList.META_REVIEWS: "Missing meta-reviews",
    ChaseList.COMING_REVIEWS: "Reviews not yet due",
}
_LEADING_LIST = {Phase.DISCUSSION: ChaseList.REPLIES, Phase.META_REVIEWS: ChaseList.META_REVIEWS}


@dataclass(frozen=True, slots=True)
class Leaf(Generic[Item]):
    """One page of a long list."""

    items: Sequence[Item]
    number: int
    last: int

    @classmethod
    def of(cls, items: Sequence[Item], number: int, size: int) -> "Leaf[Item]":
        last = max(-(-len(items) // size), 1)
        number = min(max(number, 1), last)
        return cls(items[(number - 1) * size : number * size], number, last)


@dataclass(frozen=True, slots=True)
class CyclePages:
    venue_name: str
    overview: Overview
    links: Links
    places: Places
    extra: Mapping[str, object] = field(default_factory=lambda: {"live": False})
    """What the service adds to every page."""

    def leading_list(self) -> ChaseList:
        """The one that matters most in this phase, of those that have any row."""
        first = _LEADING_LIST.get(self.overview.phase, ChaseList.LATE_REVIEWS)
        return next((kind for kind in (first, *ChaseList) if self.overview.count_on(kind)), first)

    def chase_leaf(
        self, kind: ChaseList, by: Grouping, number: int, size: int
    ) -> Leaf[Sequence[object]]:
        """Each item is a group of debts, or one shortage."""
        groups: Sequence[Sequence[object]]
        if kind is ChaseList.EMERGENCIES:
            groups = [[shortage] for shortage in self.overview.shortages]
        else:
            groups = grouped(most_pressing_first(self.overview.chase_lists[kind]), by)
        return Leaf.of(groups, number, size)

    def chase(
        self, kind: ChaseList, by: Grouping, leaf: Leaf[Sequence[object]], **more: object
    ) -> str:
        names = dict(_LIST_NAMES)
        if not self.overview.is_timed(ChaseList.LATE_REVIEWS):
            names[ChaseList.LATE_REVIEWS] = "Missing reviews"
        is_remindable = kind is not ChaseList.EMERGENCIES
        return self._render(
            "chase.html",
            kind=kind,
            by=by,
            leaf=leaf,
            names=names,
            Grouping=Grouping,
            given_up_days=GIVEN_UP_AFTER.days,
            lacking=lacking(self.overview),
            wording=is_remindable and reminders.draft(kind, self.venue_name, "The program chairs"),
            reminders=reminders,
            **more,
        )

    def area_chairs(self) -> str:
        unchaired = [e for e in self.overview.active if e.is_open and not e.paperwork.area_chairs]
        return self._render("area_chairs.html", unchaired=unchaired)

    def area_chair(self, stack: Stack, **more: object) -> str:
        return self._render(
            "area_chair.html",
            stack=stack,
            debts=most_pressing_first(stack.debts),
            is_urgent=lambda entry: tier(entry) is Tier.FIRST,
            reviews_missing=reviews_missing,
            **more,
        )

    def _render(self, template: str, **context: object) -> str:
        return render(
            f"cycle/{template}",
            venue_name=self.venue_name,
            overview=self.overview,
            links=self.links,
            places=self.places,
            **self.extra,
            **context,
        )
