"""A review as its writer laid it out: sentences in items, and items in the form's parts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from ....core.predictions import ReviewPart
from ....core.venue import Thread
from ...text.sentences import FormText, Span, split_sentences
from .edits import additions

_LIST_MARK = re.compile(
    r"(?P<bullet>[-–•·+]\s{0,4}|\*\s{1,4})?"
    r"(?:(?P<bold>\*\*)?[(\[]?(?:(?:[WQSC]|Weakness |Question )[.-]?(?=\d))?(?P<number>\d{1,2})"
    r"(?:\.\d)?(?:[.):\]]{1,2}(?!\d)|(?=\*\*))(?P<closed>\*\*[.:]?)?\s{0,4}"
    r"|\(?(?:[a-h]|[iv]{1,3})[.)]\s{1,4})?"
)
_MINOR = re.compile(
    r"[\W\d_]{0,10}(?:(?:some|other|a few|more|additional) )?"
    r"(?:(?P<minor>minors?|typos?|nits?|nitpicks?|small(?:er)? \w+s|references?|misc\w*)"
    r"|major|main)\b",
    re.IGNORECASE,
)
_PARTS = {part.value: part for part in ReviewPart}
_LONGEST_TITLE = 110
_LONGEST_PLAIN_TITLE = 45


@dataclass(slots=True)
class OutlineItem:
    """One entry of a list, or one paragraph, together with its title."""

    part: ReviewPart
    sentences: range
    is_minor: bool
    """It stands under a heading such as "Typos" or "References"."""
    number: int | None = None
    """The number by which the authors would name it: its own, or else its place in its part."""
    is_numbered: bool = False


@dataclass(frozen=True, slots=True)
class Outline:
    text: str
    """Later additions are blanked, since the authors could not have answered them."""
    added: list[Span]
    """Where those additions are."""
    spans: list[Span]
    """Every sentence, without the bullet or number before it."""
    items: list[OutlineItem]
    titles: set[int]
    """The sentences that only head what follows them."""

    def extent(self, sentences: range) -> Span:
        return self.spans[sentences[0]][0], self.spans[sentences[-1]][1]


def outline(thread: Thread) -> Outline:
    form, added = FormText.of(thread.review), additions(thread)
    text = _blanked(form.text, added)
    spans = split_sentences(text)
    parts = form.parts_of(spans).tolist()
    items: list[OutlineItem] = []
    titles: set[int] = set()
    bullets: set[int] = set()
    is_minor = False
    for line in _lines(text, spans):
        first, (start, end) = line.start, spans[line.start]
        part, mark = _PARTS[parts[first]], _LIST_MARK.match(text, start, end)
        assert mark, "every piece of the pattern is optional"
        spans[first] = _without_mark(mark, end), end
        above = items[-1] if items and items[-1].part is part else None
        is_minor &= above is not None
        is_under_title = above is not None and len(above.sentences) == 1 and first - 1 in titles
        if _is_title(text[spans[first][0] : end], is_alone=len(line) == 1):
            titles.add(first)
            if heading := _MINOR.match(text, start, end):
                is_minor = bool(heading["minor"])
        elif is_under_title and not mark[0]:
            items[-1].sentences = range(first - 1, line.stop)
            continue
        # An indented bullet is part of the entry above it.
        if mark["bullet"] and text[start - 1 : start] not in (" ", "\t"):
            bullets.add(first)
        number = int(mark["number"]) if mark["number"] else None
        items.append(OutlineItem(part, line, is_minor, number, is_numbered=number is not None))
    for _, of_a_part in groupby(items, lambda item: item.part):
        _number(list(of_a_part), bullets)
    return Outline(text, added, spans, items, titles)


def _blanked(text: str, stretches: Sequence[Span]) -> str:
    kept, position = [], 0
    for start, end in stretches:
        kept += [text[position:start], "\n" * (end - start)]
        position = end
    return "".join(kept) + text[position:]


def _lines(text: str, spans: Sequence[Span]) -> Iterator[range]:
    first = 0
    for index in range(1, len(spans)):
        if text.find("\n", spans[index - 1][1], spans[index][0]) >= 0:
            yield range(first, index)
            first = index
    if spans:
        yield range(first, len(spans))


def _without_mark(mark: re.Match[str], end: int) -> int:
    # In "**1. Title**" the number stays, since the emphasis would lose its opening.
    if mark["bold"] and not mark["closed"]:
        return mark.start("bold")
    return mark.end() if mark.end() < end else mark.start()


def _is_title(sentence: str, is_alone: bool) -> bool:
    if not sentence or len(sentence) > _LONGEST_TITLE:
        return False
    if sentence[0] == "#" or sentence.rstrip("*_ ").endswith(":"):
        return True
    if sentence.startswith("**") and sentence.rstrip(".").endswith("**"):
        return True
    return is_alone and len(sentence) <= _LONGEST_PLAIN_TITLE and sentence[-1] not in ".?!"


def _number(items: Sequence[OutlineItem], bullets: set[int]) -> None:
    """What follows a numbered entry belongs to it. Without numbers, entries are counted."""
    has_numbers = any(item.is_numbered for item in items)
    has_bullets = any(item.sentences.start in bullets for item in items)
    number = 0
    for item in items:
        if has_numbers:
            number = item.number or number
        elif not has_bullets or item.sentences.start in bullets:
            number += 1
        item.number = number or None
