"""Which part of a review each sentence is in: by its field's name, or else by the headings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ...core.predictions_readings import ReviewPart
from ...core.records import SECTION_BREAK, Review

Start = tuple[int, ReviewPart]
"""Where in the text a part begins."""

_STRENGTHS = (
    r"strengths?|pros?|positives?|merits|advantages|(?:strong|positive|good) (?:points?|aspects?)"
    r"|(?:reasons?|arguments?|points?) (?:to|for) accept\w{0,4}|points in favou?r"
)
_WEAKNESSES = (
    r"weakness(?:es)?|cons?|negatives?|concerns?|shortcomings|drawbacks|disadvantages|criticisms?"
    r"|(?:weak|negative) (?:points?|aspects?)|(?:areas?|opportunities) (?:for|of) improvement"
    r"|(?:reasons?|arguments?|points?) (?:to|for) reject\w{0,4}|points against"
)
_SUMMARY = r"summary|summari[sz]e|synopsis|overview|what is th(?:e|is) paper about"
# These sum up the reviewer's opinion, and not the paper.
_VERDICT = r"summary of (?:the |your |my )?(?:review|recommendation)|(?:review|overall) summary"
_REST = (
    r"comments?|remarks?|feedback|suggestions?|typos?|minor|details|overall|conclusions?|review"
    r"|recommendation|assessment|evaluation(?=[*_ ]{0,4}$)|decision|justification|references?"
)
_BOTH = rf"(?:{_STRENGTHS})\b.{{0,40}}?\b(?:{_WEAKNESSES}|weak|limitations)"
_MEANINGS = (
    rf"(?P<OTHER>{_VERDICT}|{_BOTH}|strong and weak|{_REST})"
    rf"|(?P<STRENGTHS>{_STRENGTHS})|(?P<WEAKNESSES>{_WEAKNESSES})|(?P<QUESTIONS>questions?)"
    rf"|(?P<SUMMARY>{_SUMMARY})"
)
_IN_A_NAME = re.compile(rf"\b(?:summary of (?=strengths|weaknesses))?(?:{_MEANINGS})\b", re.I)
_LONGEST_NAME = 300
_HEADING = re.compile(
    r"[\W\d_]{0,10}(?:(?:the|my|main|major|minor|key|paper|brief|other|some|general|specific"
    r"|detailed|additional|potential|summary of(?= strengths| weaknesses)) ){0,2}"
    rf"(?:{_MEANINGS})(?: ?[/&,(][\w ()/&,]{{1,30}}| (?:of|for|to|and) [\w ]{{1,30}})?"
    r"[*_ \]]{0,4}(?::|\W{0,8}$)",
    re.I,
)
_LONGEST_HEADING = 60
_NUMBERED = re.compile(r"\W{0,6}(?:(?P<STRENGTHS>S)|(?P<WEAKNESSES>W)|(?P<QUESTIONS>Q))\d{1,2}\b")
_PARAGRAPH_END = re.compile(r"[.!?]\s{0,3}\n")


@dataclass(frozen=True, slots=True, order=True)
class FormText:
    """A review's prose, and what its form asked for in each field."""

    text: str
    fields: tuple[Start, ...] = ()

    @classmethod
    def of(cls, review: Review) -> "FormText":
        fields, start = [], 0
        for section in review.sections:
            fields.append((start, part_named(section.name)))
            start += len(section.text) + len(SECTION_BREAK)
        if len(fields) == 1:
            # A lone field holds the whole review, whatever it is called.
            return cls(review.text)
        return cls(review.text, tuple(fields))

    def __str__(self) -> str:
        """All that a prediction depends on. The cache takes its key from this."""
        return "".join(f"\0{start} {part.value}\0" for start, part in self.fields) + self.text

    def parts_of(self, sentences: Sequence[tuple[int, int]]) -> NDArray[np.uint8]:
        firsts = np.array([start for start, _ in sentences], dtype=np.int64)
        fields = self.fields or ((0, ReviewPart.OTHER),)
        bounds = [*np.searchsorted(firsts, [start for start, _ in fields]).tolist(), len(firsts)]
        parts = np.zeros(len(firsts), dtype=np.uint8)
        for (_, part), first, end in zip(fields, bounds, bounds[1:], strict=False):
            parts[first:end] = part
            if part is ReviewPart.OTHER:
                for offset, headed in _under_headings(self.text, sentences[first:end]):
                    parts[first + offset : end] = headed
        return parts


@lru_cache(maxsize=1024)
def part_named(name: str) -> ReviewPart:
    """By the first telling word. A field for both strengths and weaknesses is `OTHER`."""
    found = _IN_A_NAME.search(name[:_LONGEST_NAME].replace("_", " "))
    return ReviewPart[found.lastgroup] if found and found.lastgroup else ReviewPart.OTHER


def _under_headings(text: str, sentences: Sequence[tuple[int, int]]) -> Iterator[Start]:
    """The index of each sentence that begins a part, with that part."""
    part, begun, has_judged = ReviewPart.OTHER, 0, False
    for index, (start, end) in enumerate(sentences):
        found = _NUMBERED.match(text, start, end)
        # Most sentences are ruled out here, which is far quicker than trying the pattern.
        if end - start <= _LONGEST_HEADING or ":" in text[start : start + _LONGEST_HEADING]:
            found = found or _HEADING.match(text, start, end)
        if found and found.lastgroup:
            part, begun = ReviewPart[found.lastgroup], index
            # After the strengths or the weaknesses, "Summary" introduces the verdict.
            if part is ReviewPart.SUMMARY and has_judged:
                part = ReviewPart.OTHER
            has_judged |= part in (ReviewPart.STRENGTHS, ReviewPart.WEAKNESSES)
            yield index, part
    if part is ReviewPart.SUMMARY:
        # With no heading to end it, a summary is taken to be one paragraph.
        for index in range(begun, len(sentences) - 1):
            if _PARAGRAPH_END.match(text, sentences[index][1] - 1):
                yield index + 1, ReviewPart.OTHER
                return
