"""Reads the table of signals: what an outside tool, such as a detector, says of each review."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ...core.errors import InputError, Problem
from ...core.records import UNDATED, Signal
from .files.cells import read_number
from .files.tables import TableRow, tables_at

_CURE = "Give a table with the columns review_id, name and value."
_MOST_NAMES = 10
_LONGEST_NAME, _LONGEST_VALUE = 40, 100


@dataclass(frozen=True, slots=True)
class SignalTable:
    signals: list[Signal]
    problems: list[Problem]


def read_signals(
    path: Path, submission_of: Mapping[str, str], at: datetime = UNDATED
) -> SignalTable:
    """Read a table of signals. `submission_of` maps each known review to its submission."""
    signals: dict[str, Signal] = {}
    problems: list[Problem] = []
    for table in tables_at(path, {"reviewid"}, _CURE):
        if missing := [key for key in ("name", "value") if not table.has(key)]:
            raise table.error(f"it has no column {missing[0]!r}", _CURE)
        table.refuse_doubles("reviewid", "name", "value")
        for review_id, line in table.lines(("reviewid",), problems):
            name, value = _name_and_value(line)
            if review_id not in submission_of:
                problems.append(line.problem("skipped: there is no such review"))
            elif value:
                id, paper = f"{review_id} {name}", submission_of[review_id]
                signal = Signal(
                    id=id, at=at, submission_id=paper, review_id=review_id, name=name, value=value
                )
                if signals.setdefault(id, signal) != signal:
                    cause = f"an earlier row gives this review another {name}"
                    raise line.error(cause, "Keep one row for each name.")
    if problems and not signals:
        cure = "Use the ids in the review_id column of reviews.csv."
        raise InputError(path, "none of its reviews is in the venue", cure)
    if len({signal.name for signal in signals.values()}) > _MOST_NAMES:
        cause = f"it is past the limit of {_MOST_NAMES} names"
        raise InputError(path, cause, "Each name becomes a column, so keep those that you need.")
    return SignalTable(list(signals.values()), problems)


def _name_and_value(line: TableRow) -> tuple[str, str]:
    # "None" is a label that a detector may well give, so only an empty cell is no value.
    name, value = (" ".join(line.cells[line.columns[key]].split()) for key in ("name", "value"))
    if not 0 < len(name) <= _LONGEST_NAME or len(value) > _LONGEST_VALUE:
        cure = f"A name has up to {_LONGEST_NAME} characters, and a value up to {_LONGEST_VALUE}."
        raise line.error("a name is missing, or a cell is too long", cure)
    number = read_number(value.removesuffix("%"))
    return name, value if number is None else f"{number:.10g}"
