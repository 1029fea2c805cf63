"""How chairs name submissions: by id, by number in any usual spelling, or by a range."""

import re

from .records import Submission

_NUMBER = r"(?:(?:\S+/)?(?:submission|paper)[-_]?)?#?(\d{1,9})(?:\.0+)?"
_NUMBER_OR_RANGE = re.compile(rf"{_NUMBER}(?:[-–—]{_NUMBER})?")
_FORUM_LINK = re.compile(r"https?://\S+[?&]id=([\w-]+)(?:&\S*)?")
_LONGEST_RANGE = 100_000


def names_of(submission: Submission) -> set[str]:
    """A chair names a submission if one of `meanings_of` their entry is among these."""
    id = submission.id.casefold()
    number = int(id) if submission.number is None and id.isdecimal() else submission.number
    return {id} if number is None else {id, str(number)}


def meanings_of(entry: str) -> set[str]:
    """The entry as an id, and whatever else it spells: 05, #5, Submission5, 8-9 or a link."""
    text = entry.casefold()
    if link := _FORUM_LINK.fullmatch(text):
        return {link[1]}
    return {text, *map(str, numbers_in(entry))}


def numbers_in(entry: str) -> range:
    """Empty if the entry is neither a number nor a rising range."""
    if not (match := _NUMBER_OR_RANGE.fullmatch(entry.casefold())):
        return range(0)
    numbers = range(int(match[1]), int(match[2] or match[1]) + 1)
    return numbers if len(numbers) <= _LONGEST_RANGE else range(0)
