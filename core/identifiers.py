"""How people and submissions are identified: by pseudonym, and by the ids that chairs type."""

import hmac
import re
import unicodedata
from dataclasses import dataclass, field

from .records import Submission

# Still a profile id in shape, so that the note reader treats it as a person.
_MASKED = re.compile(r"~#([0-9a-f]{20})")


def masked(pseudonym: str) -> str:
    """Return what stands for a person in a stored or pulled note. It reads as their pseudonym."""
    return f"~#{pseudonym}"


@dataclass(frozen=True, slots=True)
class Pseudonyms:
    """Turns a profile id, an address or a name into a pseudonym, whatever its case or spacing."""

    key: bytes = field(repr=False)

    def __call__(self, identity: str) -> str:
        if known := _MASKED.fullmatch(identity):
            return known[1]
        plain = " ".join(unicodedata.normalize("NFKC", identity).casefold().split())
        return hmac.digest(self.key, b"person:" + plain.encode(), "sha256")[:10].hex()


_NUMBER = r"(?:(?:\S+/)?(?:submission|paper)[-_]?)?#?(\d{1,9})(?:\.0+)?"
_NUMBER_OR_RANGE = re.compile(rf"{_NUMBER}(?:[-–—]{_NUMBER})?")
_FORUM_LINK = re.compile(r"https?://\S+[?&]id=([\w-]+)(?:&\S*)?")
_LONGEST_RANGE = 100_000


def names_of(submission: Submission) -> set[str]:
    """Return a submission's id and number, for matching with `meanings_of` a chair's entry."""
    id = submission.id.casefold()
    number = int(id) if submission.number is None and id.isdecimal() else submission.number
    return {id} if number is None else {id, str(number)}


def terms_of(submission: Submission) -> set[str]:
    """Return the submission's names and its chairs, for matching with `Viewer.search_terms`."""
    return names_of(submission).union(submission.area_chairs, submission.senior_area_chairs)


def meanings_of(entry: str) -> set[str]:
    """Return the ids and numbers that an entry may mean, as in 05, #5, 8-9 or a link."""
    text = entry.casefold()
    if link := _FORUM_LINK.fullmatch(text):
        return {link[1]}
    return {text, *map(str, numbers_in(entry))}


def numbers_in(entry: str) -> range:
    """Return the numbers in an entry that is a number or a rising range, and otherwise none."""
    if not (match := _NUMBER_OR_RANGE.fullmatch(entry.casefold())):
        return range(0)
    numbers = range(int(match[1]), int(match[2] or match[1]) + 1)
    return numbers if len(numbers) <= _LONGEST_RANGE else range(0)
