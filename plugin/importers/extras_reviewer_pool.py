"""Reads a chair's table of reviewers. Only the columns asked for are kept, so no name ever is."""

from collections.abc import Sequence
from pathlib import Path

from ...core.errors import InputError
from .files.tables import tables_at

_OTHER_NAMES = {
    "country": ("countryregion",),
    "institution": ("affiliation", "organisation", "organization"),
    "seniority": ("position",),
}


def read_pool(path: Path, traits: Sequence[str]) -> list[dict[str, str]]:
    """For each row under the header, its answers to those of `traits` that the table has."""
    cure = f"Give a table with a row for each reviewer, and any of: {', '.join(traits)}."
    keys = {trait: (trait, *_OTHER_NAMES.get(trait, ())) for trait in traits}
    pool: list[dict[str, str]] = []
    for table in tables_at(path, {key for own in keys.values() for key in own}, cure):
        given = [trait for trait in traits if table.has(*keys[trait])]
        pool += ({trait: line.get(*keys[trait]) for trait in given} for line in table.all_lines())
    if not pool:
        raise InputError(path, "it has no reviewers under its header", cure)
    return pool
