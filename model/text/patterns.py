"""Searches for phrases that cost little where they don't match.

`re` tries a pattern that begins with a choice of words at every character of a text, which is slow.
"""

import re

from ahocorasick_rs import BytesAhoCorasick, MatchKind


class Fragments:
    """Short strings, separated by "|", that are all looked for in one pass and in any case.

    Characters beyond ASCII are not told apart from each other, or from a question mark.
    """

    def __init__(self, fragments: str) -> None:
        # With this kind of match, a few dozen fragments are found by vector instructions.
        automaton = BytesAhoCorasick(_folded(fragments).split(b"|"), MatchKind.LeftmostFirst)
        self._find = automaton.find_matches_as_indexes

    def occur_in(self, text: str) -> bool:
        return bool(self._find(_folded(text)))

    def starts_in(self, text: str) -> list[int]:
        """Return where fragments start, in order. One that begins inside another is skipped."""
        return [start for _, start, _ in self._find(_folded(text))]


class CuedPattern:
    """A regular expression that is tried only where one of its `openings` stands.

    Every match must therefore begin with one of them. They are separated by "|".
    """

    def __init__(self, source: str, flags: re.RegexFlag = re.NOFLAG, *, openings: str) -> None:
        listed = tuple(openings.split("|"))
        for later in filter(None, (opening.partition(" ")[2] for opening in listed)):
            if later.startswith(listed) or any(other.startswith(later) for other in listed):
                raise ValueError(f"an opening that ends in {later!r} would hide another")
        self._pattern, self._openings = re.compile(source, flags), Fragments(openings)

    def search(self, text: str) -> re.Match[str] | None:
        for start in self._openings.starts_in(text):
            if match := self._pattern.match(text, start):
                return match
        return None

    def count(self, text: str) -> int:
        """Count the matches that don't overlap."""
        count = end = 0
        for start in self._openings.starts_in(text):
            if start >= end and (match := self._pattern.match(text, start)):
                count, end = count + 1, match.end()
        return count


def _folded(text: str) -> bytes:
    """Encode the text in lower case with one byte for each character, so offsets stay the same."""
    return text.encode("ascii", "replace").lower()
