"""Reads a chair's table of reviewers. Only the columns asked for are kept, so no name ever is."""

import csv
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ....core.errors import InputError
from ..files.cells import column_key
from ..files.sources import Format, find_sources

_OTHER_NAMES = {
    "countryregion": "country",
    "affiliation": "institution",
    "organisation": "institution",
    "organization": "institution",
    "position": "seniority",
}


def read_pool(path: Path, traits: Sequence[str]) -> list[dict[str, str]]:
    """For each row under the header, its answers to those of `traits` that the table has."""
    cure = f"Give a CSV file with a row for each reviewer, and any of: {', '.join(traits)}."
    header, *rows = _read_rows(path, cure) or [[]]
    names = [_OTHER_NAMES.get(key, key) for key in map(column_key, header)]
    places = {trait: names.index(trait) for trait in traits if trait in names}
    if not places or not rows:
        raise InputError(path, "it has no reviewers under a known column", cure)
    padded = (row + [""] * len(header) for row in rows)
    return [{trait: row[place] for trait, place in places.items()} for row in padded]


def _read_rows(path: Path, cure: str) -> list[list[str]]:
    with ExitStack() as stack:
        sources = find_sources(path, stack)
        if len(sources) != 1 or sources[0].format is not Format.TEXT:
            raise InputError(path, "it is not a CSV file", cure)
        lines = list(stack.enter_context(sources[0].open_text()))
    reader = csv.reader(lines, delimiter=max(",;\t", key="".join(lines[:1]).count), strict=True)
    try:
        return [row for row in reader if any(row)]
    except csv.Error as error:
        place = f"line {reader.line_num}"
        raise InputError(path, f"not valid CSV: {error}", "Check the quotes.", place) from error
