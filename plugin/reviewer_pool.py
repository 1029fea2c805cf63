"""Reads a chair's table of reviewers. Only the columns asked for are kept, so no name ever is."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ..core.errors import InputError
from .files.cells import column_key
from .files.grids import read_rows
from .files.sources import Format, find_sources

_SPREADSHEETS = (Format.TEXT, Format.XML, Format.XLS, Format.XLSX)
_OTHER_NAMES = {
    "countryregion": "country",
    "affiliation": "institution",
    "organisation": "institution",
    "organization": "institution",
    "position": "seniority",
}


def read_pool(path: Path, traits: Sequence[str]) -> list[dict[str, str]]:
    """For each row under the header, its answers to those of `traits` that the table has."""
    cure = f"Give one table with a row for each reviewer, and any of: {', '.join(traits)}."
    with ExitStack() as stack:
        sources = find_sources(path, stack)
        if len(sources) != 1 or sources[0].format not in _SPREADSHEETS:
            raise InputError(path, "it is not a table", cure)
        rows = read_rows(sources[0])
        for header in rows:
            names = [_OTHER_NAMES.get(key, key) for key in map(column_key, header.cells)]
            if places := {trait: names.index(trait) for trait in traits if trait in names}:
                answers = [dict(enumerate(row.cells)) for row in rows if row.sheet == header.sheet]
                if answers:
                    return [{t: cells.get(i, "") for t, i in places.items()} for cells in answers]
    raise InputError(path, "it has no reviewers under a known column", cure)
