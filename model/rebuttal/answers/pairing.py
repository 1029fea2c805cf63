"""The pairs of criticism and answer that are sure enough to show a chair.

The authors' own structure decides: a quotation, then a label such as "W2", then a heading.
Prose without any is paired only where it echoes one item far more than any other.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from operator import add
from typing import NamedTuple

import numpy as np

from ....core.predictions import AnswerSpan, Concern, Critique, Floats, Point, PointKind, ReviewPart
from .alignment import Alignment
from .exchange import Rebuttal
from .outline import Outline, OutlineItem
from .replies import Label, ResponsePart, split_replies, start_of_prose

# These are cosines of sentences, and were chosen on the train and dev papers of three venues.
_COPIED = 0.8
_QUOTED = 0.6
_HEADED = 0.3
_LABELLED = 0.1
_ECHOED = 0.5
# A label is believed if its item fits nearly as well as the best one.
_LABEL_SHARE = 0.7
_LEAD_OVER_RIVAL = 1.4
_OPENING_SENTENCES = 4
_POINT_LENGTH = 420
_ANSWER_LENGTH = 260
_LONGEST_SENTENCE = 700
_SHORTEST_POINT = 25
_MOST_ANSWERS = 3
_NOT_CRITICAL = (ReviewPart.SUMMARY, ReviewPart.STRENGTHS)


class _Basis(IntEnum):
    """What ties an answer to its point, from the least telling to the most."""

    WORDING = 0
    HEADING = 1
    LABEL = 2
    QUOTATION = 3


class _AnswerLink(NamedTuple):
    basis: _Basis
    fit: float
    item: OutlineItem
    pointers: Sequence[int]
    """The rows of the response that show which of the item's sentences is meant."""
    answers: Sequence[int]


def pair_up(
    outline: Outline, critique: Critique, alignment: Alignment, direct_comments: int
) -> tuple[Concern, ...]:
    """In the review's order. Only the first `direct_comments` comments can mean its labels."""
    cosines, rebuttal = alignment.cosines, alignment.rebuttal
    items = [item for item in outline.items if item.sentences.stop <= cosines.shape[1]]
    if not items:
        return ()
    firsts = [item.sentences.start for item in items]
    fits = np.maximum.reduceat(cosines[:, : items[-1].sentences.stop], firsts, axis=1)
    linker = _Linker(items, fits.tolist())
    replies = split_replies(rebuttal, (cosines.max(axis=1) >= _COPIED).tolist())
    links = [link for r in replies for link in linker.links(r, r.comment < direct_comments)]
    kinds = {point.end: point.kind for point in critique.points}
    taken: set[int] = set()
    pairs = []
    for link in sorted(links, key=lambda link: (link.basis, link.fit), reverse=True):
        # Authors also quote praise, and echo a summary.
        if link.item.part in _NOT_CRITICAL or taken.issuperset(link.item.sentences):
            continue
        sentences = _pointed_to(link, outline, cosines)
        start, end = outline.extent(sentences)
        if (
            taken.isdisjoint(sentences)
            and _SHORTEST_POINT <= end - start <= _LONGEST_SENTENCE
            and not outline.titles.issuperset(sentences)
            and _is_a_concern(link, {kinds.get(outline.spans[index][1]) for index in sentences})
            and (answers := _opening(rebuttal, link.answers))
        ):
            taken.update(sentences)
            is_question = link.item.part is ReviewPart.QUESTIONS or outline.text[end - 1] == "?"
            kind = PointKind.QUESTION if is_question else PointKind.WEAKNESS
            pairs.append(Concern(Point(start, end, kind), answers))
    return tuple(sorted(pairs, key=lambda pair: pair.point.start))


@dataclass(frozen=True, slots=True)
class _Linker:
    items: Sequence[OutlineItem]
    fits: list[list[float]]
    """For each row of the response, its best cosine with each item. Lists are quicker here."""

    def links(self, reply: ResponsePart, is_direct: bool) -> Iterator[_AnswerLink]:
        rows = [row for paragraph in reply.paragraphs for row in paragraph]
        headed = self._fit(reply.heading)
        best = headed.index(max(headed))
        pointers = reply.heading or rows[:2]
        if headed[best] >= _QUOTED and reply.heading[0] != rows[0]:
            yield _AnswerLink(_Basis.QUOTATION, headed[best], self.items[best], pointers, rows)
            return
        fits = list(map(add, headed, self._fit(rows[:_OPENING_SENTENCES])))
        if is_direct and reply.label and (named := self._named(reply.label, fits)) is not None:
            yield _AnswerLink(_Basis.LABEL, fits[named], self.items[named], pointers, rows)
        elif is_direct and headed[best] >= _HEADED and _stands_out(fits, best):
            yield _AnswerLink(_Basis.HEADING, headed[best], self.items[best], pointers, rows)
        else:
            for paragraph in reply.paragraphs:
                fits = self._fit(paragraph[:2])
                best = fits.index(max(fits))
                if fits[best] >= _ECHOED and _stands_out(fits, best):
                    yield _AnswerLink(
                        _Basis.WORDING, fits[best], self.items[best], paragraph[:2], paragraph
                    )

    def _fit(self, rows: Sequence[int]) -> list[float]:
        best = self.fits[rows[0]] if rows else [0.0] * len(self.items)
        for row in rows[1:]:
            best = [a if a > b else b for a, b in zip(best, self.fits[row], strict=True)]
        return best

    def _named(self, label: Label, fits: Sequence[float]) -> int | None:
        """Authors often number the points their own way, so the wording has to agree."""
        named = [
            index
            for index, item in enumerate(self.items)
            if item.number == label.number
            and (item.part is label.part or (item.is_numbered and item.part not in _NOT_CRITICAL))
        ]
        best = max(named, key=fits.__getitem__, default=None)
        is_borne_out = best is not None and fits[best] >= max(_LABELLED, _LABEL_SHARE * max(fits))
        return best if is_borne_out else None


def _stands_out(fits: Sequence[float], best: int) -> bool:
    return sum(_LEAD_OVER_RIVAL * fit >= fits[best] for fit in fits) == 1


def _pointed_to(link: _AnswerLink, outline: Outline, cosines: Floats) -> range:
    """What the authors quote of the item. If they don't, as much of it as there is room for."""
    own = link.item.sentences
    if len(own) == 1:
        return own
    closest = cosines[:, own.start : own.stop].take(link.pointers, axis=0).max(axis=0)
    fits = dict(zip(own, closest.tolist(), strict=True))
    first = last = max(own, key=fits.__getitem__)

    def can_add(sentence: int) -> bool:
        if sentence not in own:
            return False
        start, end = outline.extent(range(min(first, sentence), max(last, sentence) + 1))
        is_meant = link.basis is not _Basis.QUOTATION or fits[sentence] > _HEADED
        return end - start <= _POINT_LENGTH and (is_meant or last in outline.titles)

    while can_add(first - 1):
        first -= 1
    while can_add(last + 1):
        last += 1
    return range(first, last + 1)


def _is_a_concern(link: _AnswerLink, kinds: set[PointKind | None]) -> bool:
    """`kinds` are the scorer's for the sentences."""
    part = link.item.part
    if kinds & {PointKind.WEAKNESS, PointKind.QUESTION}:
        return True
    if link.basis is _Basis.QUOTATION:
        return part is not ReviewPart.OTHER or PointKind.STRENGTH not in kinds
    return (
        part is not ReviewPart.OTHER
        and link.basis > _Basis.WORDING
        and PointKind.STRENGTH not in kinds
    )


def _opening(rebuttal: Rebuttal, rows: Sequence[int]) -> tuple[AnswerSpan, ...]:
    """The opening of an answer, with neighbouring sentences joined."""
    passages: list[AnswerSpan] = []
    length = 0
    for row in rows[:_MOST_ANSWERS]:
        index, start, end = rebuttal.places[row].tolist()
        comment = rebuttal.comments[index]
        if length >= _ANSWER_LENGTH or length + end - start > _LONGEST_SENTENCE:
            break
        length += end - start
        if passages and not comment.text[passages[-1].end : start].strip(" "):
            start = passages.pop().start
        else:
            start = start_of_prose(comment.text, start, end)
        passages.append(AnswerSpan(comment.id, start, end))
    return tuple(passages)
