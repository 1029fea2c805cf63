"""Cells and tables as plain values, for JSON and for spreadsheets."""

import re
from collections.abc import Iterator

from ..studies.results import StudyTable, SubmissionList
from ..studies.results_values import Cell, Withheld, as_estimate
from .exports import as_csv

Row = dict[str, object]

_DIGITS = 6
_WITHHELD = "Withheld"
_NEGATIVE = re.compile(r"−[0-9]+(\.[0-9]+)?")
_NEGATIVE_RANGE = re.compile(r"−[0-9.]+ to −?[0-9.]+")


def rounded(number: float | None) -> float | None:
    return None if number is None else round(number, _DIGITS) + 0.0


def effect(cell: Cell) -> dict[str, float | None] | None:
    if (estimate := as_estimate(cell)) is None:
        return None
    numbers = {"estimate": estimate.value, "low": estimate.low, "high": estimate.high}
    return {name: rounded(number) for name, number in numbers.items()}


def plain(cell: Cell) -> object:
    if isinstance(cell, int | str):
        return cell
    estimate, numbers = as_estimate(cell), effect(cell)
    if estimate and numbers and estimate.p is not None:
        return numbers | {"p_corrected": float(f"{estimate.p:.3g}")}
    return numbers


def flat(table: StudyTable) -> tuple[list[str], list[Row]]:
    """Columns and rows in which an interval's ends and a p-value have columns of their own.

    A withheld cell is empty, as an unknown one is, and a last column names it.
    """
    rows = [dict(_fields(table.columns, row)) for row in table.rows]
    used = {column for row in rows for column in row}
    columns = [
        column
        for name in table.columns
        for column in (name, f"{name} (low)", f"{name} (high)", f"{name} (p_corrected)")
        if column == name or column in used
    ]
    columns += [_WITHHELD] if _WITHHELD in used else []
    return columns, [dict.fromkeys(columns) | row for row in rows]


def table_as_csv(table: StudyTable | SubmissionList) -> str:
    if isinstance(table, SubmissionList):
        return as_csv(table.columns, (dict(zip(table.columns, r, strict=True)) for r in table.rows))
    columns, rows = flat(table)
    typed = ({name: _as_typed(value) for name, value in row.items()} for row in rows)
    return as_csv(columns, typed, headings=list(map(_as_typed, columns)))


def _fields(columns: list[str], row: list[Cell]) -> Iterator[tuple[str, object]]:
    cells = list(zip(columns, row, strict=True))
    for name, cell in cells:
        value = plain(cell)
        for part, number in (value if isinstance(value, dict) else {"estimate": value}).items():
            if number is not None:
                yield (name if part == "estimate" else f"{name} ({part})"), number
    if withheld := [name for name, cell in cells if isinstance(cell, Withheld)]:
        yield _WITHHELD, "; ".join(withheld)


def _as_typed(value: object) -> object:
    """Labels have a true minus sign, which a spreadsheet takes for text."""
    if not isinstance(value, str):
        return value
    text = value.replace("−", "-")
    if _NEGATIVE.fullmatch(value):
        return float(text)
    # A text that starts with a hyphen would pass for a formula.
    return f"from {text}" if _NEGATIVE_RANGE.fullmatch(value) else text
