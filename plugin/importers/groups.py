"""Reads a chair's tables for the analysis: groups of submissions, and the pool of reviewers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...analytics.phrasing import counted
from ...analytics.studies.results import Groups
from ...core.errors import InputError, Problem
from ...core.records import Submission
from .files.cells import column_key, is_blank, read_id
from .files.tables import tables_at
from .papers import SubmissionIndex

_IDS = ("submissionid", "paperid")
_CURE = "Give a table with the column submission_id, and a column for each way to group them."
_MOST_COLUMNS = 20
_LONGEST_NAME = 200
_MOST_SHOWN = 3
# Elsewhere these mean no answer, but here they can be North America, or no funding.
_NOT_BLANK = ("NA", "None", "none")


def read_groups(path: Path, submissions: Iterable[Submission]) -> tuple[Groups, list[str]]:
    """Return each column's values by the file's own ids, and notices of what was passed over.

    Raises InputError if the file names none of the submissions.
    """
    groups, problems = _read(path)
    matched, unknown = match_groups(groups, submissions)
    if not matched:
        cure = "Use the submissions' numbers, or the ids in submissions.csv."
        raise InputError(path, "none of its submissions is in the venue", cure)
    notices = [f"In the groups, {one.place}: {one.cause}." for one in problems[:_MOST_SHOWN]]
    if unknown:
        how_many = counted(len(unknown), "id")
        examples = ", ".join(unknown[:_MOST_SHOWN]) + (" and more" if unknown[_MOST_SHOWN:] else "")
        notices.append(f"No submission was found for {how_many} in the groups: {examples}.")
    return groups, notices


def match_groups(groups: Groups, submissions: Iterable[Submission]) -> tuple[Groups, list[str]]:
    """Return the groups by these submissions' ids, and the entries that name none of them."""
    index = SubmissionIndex(submissions)
    named = {entry: index.find(entry) for values in groups.values() for entry in values}
    found = {entry: min(ids) for entry, ids in named.items() if len(ids) == 1}
    matched = {
        column: {found[entry]: value for entry, value in values.items() if entry in found}
        for column, values in groups.items()
    }
    unknown = [entry for entry in named if entry not in found]
    return {column: values for column, values in matched.items() if values}, unknown


def _read(path: Path) -> tuple[Groups, list[Problem]]:
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    spellings: dict[tuple[str, str], str] = {}
    problems: list[Problem] = []
    for table in tables_at(path, _IDS, _CURE):
        table.refuse_doubles(*filter(None, table.columns))
        names = {
            i: _tidy(n) for i, n in enumerate(table.header) if column_key(n) not in ("", *_IDS)
        }
        for id, line in table.lines(_IDS, problems):
            for place, column in names.items():
                value = _tidy(read_id(line.cells[place]))
                if is_blank(value) and value not in _NOT_BLANK:
                    continue
                value = spellings.setdefault((column, value.casefold()), value)
                if groups[column].setdefault(id, value) != value:
                    cause = f"an earlier row gives submission {id} another {column}"
                    raise line.error(cause, "Keep one row for each submission.")
    # A column in which no two submissions are alike holds titles or names, and is not kept.
    groups = {name: own for name, own in groups.items() if len(set(own.values())) < len(own)}
    if not groups:
        raise InputError(path, "no column puts two submissions into one group", _CURE)
    if len(groups) > _MOST_COLUMNS:
        cause = f"it is past the limit of {_MOST_COLUMNS} columns"
        raise InputError(path, cause, "Keep those that you want to study.")
    return groups, problems


def _tidy(cell: str) -> str:
    return " ".join(cell.split())[:_LONGEST_NAME]


_OTHER_NAMES = {
    "country": ("countryregion",),
    "institution": ("affiliation", "organisation", "organization"),
    "seniority": ("position",),
}


def read_pool(path: Path, traits: Sequence[str]) -> list[dict[str, str]]:
    """Read a table of reviewers. Only the columns in `traits` are kept, so no name ever is."""
    cure = f"Give a table with a row for each reviewer, and any of: {', '.join(traits)}."
    keys = {trait: (trait, *_OTHER_NAMES.get(trait, ())) for trait in traits}
    pool: list[dict[str, str]] = []
    for table in tables_at(path, {key for own in keys.values() for key in own}, cure):
        given = [trait for trait in traits if table.has(*keys[trait])]
        pool += ({trait: line.get(*keys[trait]) for trait in given} for line in table.all_lines())
    if not pool:
        raise InputError(path, "it has no reviewers under its header", cure)
    return pool
