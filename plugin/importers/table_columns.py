"""Finds the columns of a plain table under the names that other systems give them."""

import re
from collections.abc import Sequence
from itertools import product

from .files.cells import column_key, is_blank, plain_words
from .files.tables import Table

_SUBMISSIONS = (
    *("paper", "submission", "proposal", "manuscript", "article", "contribution"),
    *("application", "talk", "poster", "ms", "entry", "project"),
)
_NUMBERED = ("id", "no", "nr", "num", "number", "code", "ref", "reference")
# These name the submission only together with a word for a number.
_NUMBERED_THINGS = (*_SUBMISSIONS, "abstract", "session", "tracking")
_ID_KEYS = frozenset(
    key
    for thing, number in product(_NUMBERED_THINGS, _NUMBERED)
    for key in (thing + number, f"{number}of{thing}", f"{number}ofthe{thing}")
)
# Alone, these may as well hold a title, or number the rows.
_VAGUE_ID_KEYS = frozenset({*_SUBMISSIONS, "id"})
MARKS = _ID_KEYS | _VAGUE_ID_KEYS | {"abstract"}

_OF_THE_SUBMISSION = rf"(?:{'|'.join(_SUBMISSIONS)}|abstract|session)"
_REVIEWER = "(?:reviewer|referee|evaluator|assessor|judge)"
# By the documented column's key, the keys of the columns that stand in for it.
_OTHER_NAMES = {
    "title": rf"{_OF_THE_SUBMISSION}(?:title|name)",
    "abstract": rf"{_OF_THE_SUBMISSION}abstract",
    "track": rf"trackname|{_OF_THE_SUBMISSION}track",
    "decision": rf"(?:final|editors?|editorial|chairs?|{_OF_THE_SUBMISSION})decision",
    "reviewerid": rf"{_REVIEWER}(?:id|username)",
    "revieweremail": rf"{_REVIEWER}email(?:address)?",
    "reviewername": rf"{_REVIEWER}(?:full)?name",
    "reviewer": rf"{_REVIEWER}|reviewedby",
    "due": r"(?:review)?(?:due(?:date|by|on|at)?|deadline)|datedue",
}
_DATE_IN_NAME = re.compile(r"\b(?:dates?|timestamp|due|deadline|overdue)\b|\b\w+ed (?:at|on)$")
_DATE = re.compile(r"(?:\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{2,4})(?:[ T,][\d:.+ APMZUTC-]*)?")
_LONGEST_NAME_OF_A_DATE = 4


def id_candidates(table: Table) -> list[int]:
    """Return the places of the columns that could hold the submission's id, by their names."""
    keys = [column_key(name) for name in table.header]
    numbered = [
        place
        for place, (name, key) in enumerate(zip(table.header, keys, strict=True))
        if key in _ID_KEYS or (key in _NUMBERED_THINGS and "#" in name)
    ]
    return numbered or [place for place, key in enumerate(keys) if key in _VAGUE_ID_KEYS]


def add_documented_names(table: Table) -> None:
    """Make each column known by its documented name too. Raises InputError if two could serve."""
    if not table.has("submissionid", "paperid"):
        _choose(table, "submissionid", id_candidates(table))
        _refuse_row_numbers(table)
    keys = [column_key(name) for name in table.header]
    for documented, pattern in _OTHER_NAMES.items():
        if not table.has(documented):
            places = [place for place, key in enumerate(keys) if re.fullmatch(pattern, key)]
            _choose(table, documented, places)


def _choose(table: Table, documented: str, places: Sequence[int]) -> None:
    if len(places) > 1:
        name = re.sub(r"(?<=\w)(id|email|name)$", r"_\1", documented)
        rivals = " or ".join(f'"{table.header[place]}"' for place in places)
        cause, cure = f"its {name} could be {rivals}", f"Which is it? Call that column {name}."
        raise table.error(cause, cure)
    if places:
        table.columns[documented] = places[0]


def _refuse_row_numbers(table: Table) -> None:
    """Raise InputError if a column called just "ID" has no repeats, and so may number reviews."""
    place = table.columns["submissionid"]
    if column_key(table.header[place]) != "id":
        return
    ids = table.preview("submissionid")
    if len(ids) == len(set(ids)):
        cause = f'"{table.header[place]}" could be the id of the review or of the submission'
        cure = "Call the column that says which paper a review is of submission_id."
        raise table.error(cause, cure)


def is_date_column(name: str, cells: Sequence[str]) -> bool:
    """Tell whether a column says when something happened or is due, and so holds no answers."""
    words, filled = plain_words(name), [cell for cell in cells if not is_blank(cell)]
    # A question such as "Is the related work up to date?" is longer.
    is_named = len(words.split()) <= _LONGEST_NAME_OF_A_DATE and _DATE_IN_NAME.search(words)
    return bool(is_named or (filled and all(map(_DATE.fullmatch, filled))))
