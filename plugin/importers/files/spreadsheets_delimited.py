"""CSV and its relatives, with any of the usual delimiters."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterator

from ....core.errors import InputError
from . import sources_limits
from .cells import ID_COLUMNS, is_header
from .sources import EXPORT_AGAIN, Source

_DELIMITERS = ",;\t|"
_ANY_DELIMITER = re.compile(f"[{_DELIMITERS}]")
# A column's name may be a question, with brackets, commas and apostrophes of its own.
_WORDING = re.compile(r"\([^()]*\)|, |['\\]")
_OPENING_CHARACTERS = 200_000
_SAMPLE_CHARACTERS = 80
_SAMPLE_ROWS = 100


def delimited_rows(
    source: Source, marks: Collection[str] = ID_COLUMNS
) -> Iterator[tuple[str, int, list[str]]]:
    """Each row with its first line's number, under a sheet without a name."""
    csv.field_size_limit(max(csv.field_size_limit(), sources_limits.TEXT_CHARACTERS + 1))
    with source.open_text() as stream:
        delimiter = _delimiter(_sample(stream.read(_OPENING_CHARACTERS), marks))
    number, taken = 1, list[str]()
    widths: deque[int] = deque(maxlen=_SAMPLE_ROWS)
    try:
        for cells in csv.reader(_lines(source, taken), delimiter=delimiter, skipinitialspace=True):
            if len(taken) > 1 and not _is_well_quoted(taken, delimiter):
                cause = "a quotation mark is never closed, or the file is cut short"
                cure = "Write a quotation mark inside a cell twice, or export the file again."
                raise InputError(source.name, cause, cure, f"line {number}")
            if not taken[-1].endswith("\n") and len(cells) < min(widths, default=0):
                cause = "the file is cut short"
                raise InputError(source.name, cause, EXPORT_AGAIN, f"line {number}")
            if len(cells) > 1:
                widths.append(len(cells))
            yield "", number, cells
            number += len(taken)
            taken.clear()
    except csv.Error as error:
        raise sources_limits.too_long(source.name, f"line {number}") from error


def _lines(source: Source, taken: list[str]) -> Iterator[str]:
    """Notes each line in `taken`. An empty one at the end shows up any quotation left open."""
    with source.open_text() as stream:
        while line := stream.readline(sources_limits.LINE_CHARACTERS + 1):
            if len(line) > sources_limits.LINE_CHARACTERS:
                raise csv.Error("the line is too long")
            taken.append(line)
            yield line
    taken.append("")


def _is_well_quoted(lines: list[str], delimiter: str) -> bool:
    """Within one line a stray mark does no harm. Across lines it swallows other rows."""
    unpadded = (re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line) for line in lines)
    try:
        next(csv.reader(unpadded, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _sample(opening: str, marks: Collection[str]) -> str:
    """The start of the header, or else of the file. Prose would mislead by its commas."""
    lines = opening.strip().split("\n")[:_SAMPLE_ROWS]
    header = next(
        (line for line in lines if is_header(_ANY_DELIMITER.split(line), marks)), lines[0]
    )
    return _WORDING.sub("", header)[:_SAMPLE_CHARACTERS]


def _delimiter(sample: str) -> str:
    """Commas, where the sample shows none: it has one column, or a space after each comma."""
    if set(_ANY_DELIMITER.findall(sample)) <= {","}:
        return ","
    import clevercsv  # It is slow to load.

    dialect = clevercsv.Detector().detect(sample, delimiters=list(_DELIMITERS))
    return (dialect and dialect.delimiter) or ","
