"""Draws the acceptance lines of one scale. Reports and the worksheet both get theirs here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Protocol

from ...core.acceptance_line import AcceptanceLine

_DECISIONS_TO_DRAW_A_LINE = 10
# Until this share has a rating, the others are still being reviewed and keep their part of the
# places. After that they are stragglers.
_MOSTLY_RATED = 0.75


class RatedSubmission(Protocol):
    """A paper, or a queue's entry."""

    @property
    def mean_rating(self) -> float | None: ...
    @property
    def is_active(self) -> bool: ...
    @property
    def accepted(self) -> bool | None: ...


@dataclass(frozen=True, slots=True)
class AcceptanceLines:
    assumed: AcceptanceLine | None
    decided: AcceptanceLine | None
    """Where decisions turn, or `assumed` until most are in."""

    @classmethod
    def draw(
        cls, contenders: Sequence[RatedSubmission], direction: int, places: int | None, rate: float
    ) -> "AcceptanceLines":
        """For submissions that compete for the same `places`. Without those, the `rate` serves."""
        reviewed = [one for one in contenders if one.mean_rating is not None]
        rated = [one for one in reviewed if one.is_active]
        active = sum(one.is_active for one in contenders)
        if places is not None and len(rated) < _MOSTLY_RATED * active:
            places = ceil(places * len(rated) / active)
        # Venues count withdrawn submissions in their rate, yet only the others can be accepted.
        wanted = rate * len(reviewed) if places is None else places
        assumed = _line(rated, direction, wanted)
        assumed = assumed and replace(assumed, places=places)
        return cls(assumed, _decided_line(rated, direction) or assumed)


def _line(rated: Sequence[RatedSubmission], direction: int, wanted: float) -> AcceptanceLine | None:
    means = [one.mean_rating for one in rated if one.mean_rating is not None]
    return AcceptanceLine.among(means, direction, min(wanted / max(len(means), 1), 1))


def _decided_line(rated: Sequence[RatedSubmission], direction: int) -> AcceptanceLine | None:
    decided = [one for one in rated if one.accepted is not None]
    accepted = sum(one.accepted is True for one in decided)
    if len(decided) < max(_DECISIONS_TO_DRAW_A_LINE, len(rated) / 2) or not accepted:
        return None
    line = _line(decided, direction, accepted)
    # Pages show whole percents. Chairs whose figures agree that far can share their reports.
    return line and replace(line, decided_share=round(accepted / len(decided), 2))
