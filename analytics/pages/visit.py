"""What a page is made from: one chair's view of a venue, and the arguments in the page's URL."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar
from urllib.parse import quote, urlencode

from ...core.config import VenueConfig
from ...core.permissions import ChairRole, Viewer
from ...core.report import Report
from ..decisions.pools import DecisionResults, result_of
from ..progress.overview import Overview

Value = TypeVar("Value")
Choice = TypeVar("Choice", bound=StrEnum)

Args = Mapping[str, str]
"""The arguments in a page's URL, such as `{"list": "replies", "page": "2"}`."""
Context = dict[str, Any]
"""The variables of a template."""


class PageNotFoundError(Exception):
    """The URL's arguments name nothing that this chair can see."""


class NotReadyError(Exception):
    """The page needs a report that is still being made. The message is shown to the chair."""


class Visit(ABC):
    """A venue as one chair may see it at one moment.

    The report's folder fills it from memory, and the service from the store. Whatever a page takes
    from here has passed the permissions already.
    """

    live: ClassVar[bool]
    """True in the service, where chairs can act."""

    def __init__(self, venue_name: str, config: VenueConfig, viewer: Viewer) -> None:
        self.venue_name, self.config, self.viewer = venue_name, config, viewer
        self._computed: dict[Hashable, Any] = {}

    @property
    @abstractmethod
    def overview(self) -> Overview:
        """The chair's queue, and the counts that follow from it."""

    @property
    def now(self) -> datetime | None:
        """The moment by which lateness is judged. None if the input has no dates."""
        return self.overview.now

    @property
    def role(self) -> ChairRole:
        return self.viewer.role

    @cached_property
    def results(self) -> DecisionResults:
        """Where each active submission stands, going by the platform's decisions."""
        return {e.submission_id: result_of(e.decision, e.accepted) for e in self.overview.active}

    @abstractmethod
    def from_reports(
        self, extract: Callable[[Report], Value], ids: list[str] | None = None
    ) -> dict[str, Value]:
        """Return what `extract` takes from the reports of these submissions, or of all, by id.

        The folder keeps no whole report, so `extract` must be a `from_report` in `registry.py`.
        """

    def each_report(self, extract: Callable[[Report], Value]) -> Iterator[Value]:
        """Like `from_reports` for all submissions, but one at a time, for large results."""
        return iter(self.from_reports(extract).values())

    def once(self, compute: Callable[["Visit"], Value]) -> Value:
        """Return `compute(self)`, and remember it, since a folder has many pages of one list."""
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        value: Value = self._computed[compute]
        return value


@dataclass(frozen=True, slots=True)
class ListPage(Generic[Value]):
    """One page of a long list. A number out of range gives the nearest page."""

    whole: Sequence[Value]
    asked_for: int
    size: int

    @property
    def last(self) -> int:
        return max(math.ceil(len(self.whole) / self.size), 1)

    @property
    def number(self) -> int:
        return min(max(self.asked_for, 1), self.last)

    @property
    def items(self) -> Sequence[Value]:
        return self.whole[(self.number - 1) * self.size : self.number * self.size]


def with_query(path: str, anchor: str, args: Mapping[str, object]) -> str:
    """Append the arguments that are not empty, and the anchor, to a path."""
    given = {key: value for key, value in args.items() if value not in (None, "")}
    query = urlencode(given, doseq=True)
    return path + (f"?{query}" if query else "") + (f"#{quote(anchor)}" if anchor else "")


def values_of(args: Args, name: str) -> list[str]:
    """Return an argument's values that are not empty. In the service, it may be repeated."""
    values = args.getlist(name) if hasattr(args, "getlist") else [args.get(name, "")]
    return [value for value in values if value.strip()]


def page_number(args: Args) -> int:
    try:
        return int(args.get("page", 1))
    except ValueError:
        return 1


def choice(kind: type[Choice], text: str | None) -> Choice | None:
    """Return the member of `kind` that an argument names, or None if it names none."""
    return next((member for member in kind if member == text), None)
