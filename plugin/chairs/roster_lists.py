"""Reads a roster's list of submissions. An unclear entry would hide nothing, so it is refused."""

import re
from collections.abc import Collection, Iterator

from ...core.submission_names import meanings_of, numbers_in
from ..inputs.files.cells import is_blank

_LEAD_IN = re.compile(r"\b(?:submissions?|papers?|no\.)\s+(?=#?\d)|#\s*(?=\d)", re.IGNORECASE)
_THROUGH = re.compile(r"(?<=\d)\s*(?:[-–—]|\sto\s)\s*(?=\d+\b)")
_BETWEEN_ENTRIES = re.compile(r"\s(?:and|&)\s|,?[\s;|]+")
_THOUSANDS = re.compile(r"[1-9]\d?,\d{3}")
# The ids that a submission still to come may have: OpenReview's, or a few letters and a number.
_LIKELY_ID = re.compile(r"(?=.+[A-Z\d])(?=.*[A-Za-z])[\w-]{9,12}|[A-Za-z]+\d+")
_MONTH = re.compile(r"\d+-[A-Za-z]{3}-\d+")


class UnclearEntryError(ValueError):
    """Its text says which entry, and why."""


def read_submission_list(
    cell: str, known: Collection[str] | None, *, is_conflicts: bool
) -> tuple[str, ...]:
    """`known` holds `names_of` each submission. With None, any word may be an id."""
    if is_blank(cell):
        return ()
    if known and cell.casefold() in known:
        return (cell,)
    parts = _BETWEEN_ENTRIES.split(_THROUGH.sub("-", _LEAD_IN.sub("", cell)))
    entries = [entry for part in parts for entry in _split_at_commas(part, known, is_conflicts)]
    for entry in entries:
        if known is not None and not _is_clear(entry, known):
            raise UnclearEntryError(f"{entry[:40]!r} names no submission")
    # A spreadsheet saves 12 as 12.0.
    return tuple(re.sub(r"^(\d+)\.0+$", r"\1", entry) for entry in entries)


def _split_at_commas(part: str, known: Collection[str] | None, is_conflicts: bool) -> Iterator[str]:
    """Only the venue's own numbers tell whether "1,407" is one submission or two."""
    if _THOUSANDS.fullmatch(part):
        whole = part.replace(",", "")
        if (known and whole in known) or not (known or is_conflicts):
            raise UnclearEntryError(f"{part!r} could be {whole} or two submissions")
        if is_conflicts:
            yield whole  # It may be still to come, and hiding too much does the lesser harm.
    yield from filter(None, part.split(","))


def _is_clear(entry: str, known: Collection[str]) -> bool:
    meanings = meanings_of(entry)
    if numbers_in(entry) or any(meaning in known for meaning in meanings):
        return True
    is_link = entry.casefold() not in meanings
    # A spreadsheet turns the range 8-9 into a date.
    return is_link or (_LIKELY_ID.fullmatch(entry) is not None and not _MONTH.fullmatch(entry))
