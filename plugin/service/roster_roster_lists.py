"""Reads a roster's list of submissions. An unclear entry would hide nothing, so it is refused."""

import re
from collections.abc import Collection, Iterator

from ...core.permissions_submission_names import meanings_of, numbers_in
from ..importers.files.cells import is_blank

_LEAD_IN = re.compile(r"\b(?:submissions?|papers?|no\.)\s+(?=#?\d)|#\s*(?=\d)", re.IGNORECASE)
_THROUGH = re.compile(r"(?<=\d)\s*(?:[-–—]|\sto\s)\s*(?=\d+\b)")
_BETWEEN_ENTRIES = re.compile(r"\s(?:and|&)\s|,?[\s;|]+")
_THOUSANDS = re.compile(r"[1-9]\d?,\d{3}")
_OPENREVIEW_ID = re.compile(r"(?=.+[A-Z\d])(?=.*[A-Za-z])[\w-]{9,12}")
_WORD_AND_NUMBER = re.compile(r"([A-Z]?[a-z]*|[A-Z]+)[-_]?\d+")
_MONTH = re.compile(r"\d+-[A-Za-z]{3}-\d+")
# An export lacks the papers that are hidden from whoever made it, and they may be the last ones.
_NUMBERS_BEYOND_THE_LAST = 5


class UnclearEntryError(ValueError):
    """Its text says which entry, and why."""


class SubmissionListReader:
    """Checks each entry against `known`, which holds `names_of` each submission of the venue.

    With None, any word may be an id. An empty venue has no ids to go by, so there an entry must
    be a number, a link or an id such as OpenReview's.
    """

    def __init__(self, known: Collection[str] | None) -> None:
        self._known = known
        names = known or ()
        self._last_number = max((int(name) for name in names if name.isdecimal()), default=0)
        ids = [name for name in names if not name.isdecimal()]
        self._has_only_numbers = bool(names) and not ids
        self._prefixes = {found[1] for id in ids if (found := _WORD_AND_NUMBER.fullmatch(id))}

    def read(self, cell: str, *, is_conflicts: bool) -> tuple[str, ...]:
        if is_blank(cell) and not (is_conflicts and "?" in cell):
            return ()
        if self._known and cell.casefold() in self._known:
            return (cell,)
        parts = _BETWEEN_ENTRIES.split(_THROUGH.sub("-", _LEAD_IN.sub("", cell)))
        entries = [entry for part in parts for entry in self._split_at_commas(part, is_conflicts)]
        for entry in entries:
            self._check(entry, is_conflicts)
        # A spreadsheet saves 12 as 12.0.
        return tuple(re.sub(r"^(\d+)\.0+$", r"\1", entry) for entry in entries)

    def _split_at_commas(self, part: str, is_conflicts: bool) -> Iterator[str]:
        """Only the venue's own numbers tell whether "1,407" is one submission or two."""
        if _THOUSANDS.fullmatch(part):
            known, whole = self._known, part.replace(",", "")
            if (known and whole in known) or not (known or is_conflicts):
                raise UnclearEntryError(f"{part!r} could be {whole} or two submissions")
            if is_conflicts and self._is_within_reach(int(whole)):
                yield whole  # It may be still to come, and hiding too much does the lesser harm.
        yield from filter(None, part.split(","))

    def _check(self, entry: str, is_conflicts: bool) -> None:
        if self._known is None or any(name in self._known for name in meanings_of(entry)):
            return
        if numbers := numbers_in(entry):
            # "12 28" may have lost its space.
            if is_conflicts and not self._is_within_reach(numbers[0]):
                last = f"the highest number is {self._last_number}"
                raise UnclearEntryError(f"{entry!r} names no submission: {last}")
            if is_conflicts and self._known and not self._last_number:
                raise UnclearEntryError(f"{entry!r} names no submission: they have no numbers")
        elif not self._could_be_an_id(entry):
            raise UnclearEntryError(f"{entry[:40]!r} names no submission")

    def _is_within_reach(self, number: int) -> bool:
        return not self._last_number or number <= self._last_number + _NUMBERS_BEYOND_THE_LAST

    def _could_be_an_id(self, entry: str) -> bool:
        """Whether a submission that is still to come could be called so."""
        # A spreadsheet turns the range 8-9 into a date.
        if self._has_only_numbers or _MONTH.fullmatch(entry):
            return False
        if numbered := _WORD_AND_NUMBER.fullmatch(entry):
            return numbered[1].casefold() in self._prefixes
        is_link = entry.casefold() not in meanings_of(entry)
        return is_link or _OPENREVIEW_ID.fullmatch(entry) is not None
