"""Shows how a review has changed from one version to another."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise

from ...core.records import Review
from ...core.venue import Thread

Passage = list[tuple[str, str]]
"""Pieces of text, each with the HTML element that marks it: "del", "ins" or "span"."""

_MOST_EDITS_SHOWN = 5
# Comparing takes quadratic time, so longer passages are shown as removed and added whole.
_MOST_PIECES_COMPARED = 1_000
_LEAST_IN_COMMON = 0.5
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+|\n+|(?<=。)")


@dataclass(frozen=True)
class ReviewEdit:
    before: Review
    after: Review

    @cached_property
    def scores(self) -> list[tuple[str, float | str | None, float | str | None]]:
        """Each score that has changed, with its earlier and its later value."""
        old, new = _scores(self.before), _scores(self.after)
        names = (name for name in old | new if old.get(name) != new.get(name))
        return [(name, old.get(name), new.get(name)) for name in names]

    @cached_property
    def passages(self) -> list[Passage]:
        """The sentences that were removed, added or reworded."""
        changes = _compared(_sentences(self.before), _sentences(self.after))
        return [_reworded(old, new) for old, new in changes if old != new]


def edits_between(versions: Sequence[Review]) -> list[ReviewEdit]:
    """Return the last few edits that changed anything, latest first."""
    pairs = [pair for pair in pairwise(versions) if _content(pair[0]) != _content(pair[1])]
    return [ReviewEdit(*pair) for pair in reversed(pairs[-_MOST_EDITS_SHOWN:])]


def edits_since_rebuttal(thread: Thread) -> list[ReviewEdit]:
    """Compare a review with its state before the rebuttal, if that is known with its text."""
    has_text = thread.earlier and thread.earlier.sections
    return edits_between([thread.earlier, thread.review]) if thread.earlier and has_text else []


def _content(review: Review) -> object:
    return _scores(review), _sentences(review)


def _scores(review: Review) -> dict[str, float | str | None]:
    main = {"rating": review.rating, "confidence": review.confidence}
    return {**main, "final vote": review.final_vote or None, **review.aspects}


def _sentences(review: Review) -> list[str]:
    parts = _BETWEEN_SENTENCES.split(f"{review.text}\n{review.last_word}")
    return [" ".join(words) for part in parts if (words := part.split())]


def _compared(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Cut two sequences into stretches that correspond. Those of a pair may be equal or empty."""
    if max(len(old), len(new)) > _MOST_PIECES_COMPARED:
        yield " ".join(old), " ".join(new)
        return
    for _, old_start, old_end, start, end in SequenceMatcher(None, old, new).get_opcodes():
        yield " ".join(old[old_start:old_end]), " ".join(new[start:end])


def _reworded(old: str, new: str) -> Passage:
    """Mark the words that differ, or the whole of both texts if they have little in common."""
    pairs = list(_compared(old.split(), new.split()))
    in_common = sum(len(before) for before, after in pairs if before == after)
    if in_common < _LEAST_IN_COMMON * min(len(old), len(new)):
        pairs = [(old, new)]
    passage: Passage = []
    for before, after in pairs:
        passage += [("span", after)] if before == after else [("del", before), ("ins", after)]
    return [(element, text) for element, text in passage if text]
