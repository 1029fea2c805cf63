"""The queue's rows as HTML. Drawing 20,000 takes seconds, so the service keeps them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from ...core.recall import DecodedCache
from ...core.report import QueueEntry
from ..phrasing import number
from ..triage.ranking import tier
from .exports_signal_columns import SignalColumn
from .templating import environment

DrawnRow = tuple[Markup, Markup]
"""What comes before the row's priority, and what comes after it."""

_DRAWN: DecodedCache[DrawnRow] = DecodedCache()
_WORTH_KEEPING = 1_000


@dataclass(frozen=True, slots=True, kw_only=True)
class QueueColumns:
    has_tracks: bool
    has_area_chairs: bool
    has_acceptance: bool
    has_crossing: bool
    has_decisions: bool
    signals: Sequence[SignalColumn]


def draw_rows(
    ranked: Sequence[QueueEntry], columns: QueueColumns, address_of: Callable[[str], str]
) -> list[DrawnRow]:
    macros = vars(environment().get_template("reports/queue_row.html").module)
    entries = {entry.submission_id: entry for entry in ranked}

    def draw(ids: list[str]) -> dict[str, DrawnRow]:
        return {id: draw_row(entries[id]) for id in ids}

    def draw_row(entry: QueueEntry) -> DrawnRow:
        own_tier, address = tier(entry), address_of(entry.submission_id)
        # Jinja's own joins would take a quarter of the time.
        reasons = " ".join([flag.reason for flag in entry.flags])
        ratings = ", ".join(map(number, sorted(entry.ratings)))
        chairs = entry.workflow.area_chairs + entry.workflow.senior_area_chairs
        people = " ".join([chair.name for chair in chairs])
        return (
            macros["opening"](entry, own_tier, reasons, people),
            macros["cells"](entry, own_tier, address, ratings, columns),
        )

    if len(ranked) < _WORTH_KEEPING:
        return list(map(draw_row, ranked))
    # One address stands for them all, since they differ only in the submission's id.
    scope = repr(columns), address_of(min(entries))
    cache_keys = {id: (entry,) for id, entry in entries.items()}
    return list(_DRAWN.values(scope, cache_keys, draw).values())


def numbered(rows: Sequence[DrawnRow], first: int) -> Markup:
    return Markup(
        "".join(
            f'{opening}<td class="rank" data-value="{priority}">{priority}</td>{cells}'
            for priority, (opening, cells) in enumerate(rows, start=first)
        )
    )
