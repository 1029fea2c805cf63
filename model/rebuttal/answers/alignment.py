"""Finds the part of a response that answers each sentence of a review.

Authors answer in blocks: a quotation or a heading, then prose that may share no word with the
criticism. So blocks are matched to the review's paragraphs, and not only sentence to sentence.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ....core.predictions import AnswerSpan, Floats, Integers
from .cues import is_filler
from .exchange import TERMS, Exchange, Mask, Rebuttal

# Every pair of sentences is compared, so the rest of a huge text is left out.
REVIEW_LIMIT = 400
_RESPONSE_LIMIT = 1500
# Chosen on DISAPERE's train and dev splits.
ANSWERED = -0.02
_RIVALRY = 0.5
_ORDER = 0.08
_UNRELATED = 0.06
_SHOWN = 2

_NEW_ITEM = re.compile(
    r"[*(\[]{0,3}(?:\d{1,2}[.):\]]|[-*•+]\s|Re\b|Regarding|About|Concerning|On )"
)


@dataclass(frozen=True, slots=True)
class AnswerMatch:
    strength: float
    """Above `ANSWERED`, the sentence seems to have been answered."""
    closest: AnswerSpan
    passages: tuple[AnswerSpan, ...]
    """The closest with a neighbour, in the order of the text."""


@dataclass(frozen=True, eq=False)
class Alignment:
    rebuttal: Rebuttal
    candidates: list[list[int]]
    """For each block, its sentences that can serve as an answer."""
    strengths: Floats
    """(blocks, review sentences)"""
    cosines: Floats
    """(response sentences, review sentences)"""

    def match(self, sentence: int, above: float = -np.inf) -> AnswerMatch | None:
        """None unless its strength is above that."""
        block, strength = self._best_blocks[sentence]
        if strength <= above:
            return None
        rows = self.candidates[block]
        best = int(self.cosines[:, sentence].take(rows).argmax())
        shown = rows[: best + _SHOWN][-_SHOWN:]
        passages = tuple(map(self._passage, shown))
        return AnswerMatch(strength, passages[shown.index(rows[best])], passages)

    @cached_property
    def _best_blocks(self) -> list[tuple[int, float]]:
        blocks, strengths = self.strengths.argmax(axis=0), self.strengths.max(axis=0)
        return list(zip(blocks.tolist(), strengths.tolist(), strict=True))

    def _passage(self, row: int) -> AnswerSpan:
        index, start, end = self.rebuttal.places[row].tolist()
        return AnswerSpan(self.rebuttal.comments[index].id, start, end)


def align(exchange: Exchange) -> Alignment | None:
    """None where the review is empty or the authors wrote nothing of their own."""
    rebuttal, size = exchange.rebuttal, min(len(exchange.review_spans), REVIEW_LIMIT)
    is_own = rebuttal.is_own[:_RESPONSE_LIMIT].tolist()
    if not size or not any(is_own):
        return None
    vectors = _term_vectors(exchange, size, len(is_own))
    cosines = _cosines(vectors @ vectors.T)
    blocks, candidates = _blocks(rebuttal, is_own)
    strengths = _strengths(cosines, _opens_paragraph(exchange, size), np.array(blocks))
    strengths[[not rows for rows in candidates]] = -np.inf
    return Alignment(rebuttal, candidates, strengths, cosines[size:, :size])


def _strengths(cosines: Floats, opens_paragraph: Mask, blocks: Integers) -> Floats:
    """`cosines` is over the review's sentences and then the response's, where `blocks` begin."""
    size = len(opens_paragraph)
    paragraphs, paragraph_of = opens_paragraph.nonzero()[0], opens_paragraph.cumsum() - 1
    groups = np.concatenate([paragraphs, size + blocks])
    by_group = np.add.reduceat(cosines, groups)
    group_products = np.add.reduceat(by_group, groups, axis=1)
    lengths, of_blocks = _lengths(group_products), slice(len(paragraphs), None)

    block_sentence = by_group[of_blocks, :size] / lengths[of_blocks, None]
    block_paragraph = (group_products[of_blocks] / lengths).take(paragraph_of, axis=1)
    block_paragraph /= lengths[of_blocks, None]
    best_pair = np.maximum.reduceat(cosines[size:, :size], blocks)
    best_in_paragraph = np.maximum.reduceat(best_pair, paragraphs, axis=1).take(
        paragraph_of, axis=1
    )
    strengths: Floats = (block_sentence + block_paragraph + best_pair + best_in_paragraph) / 4
    is_unrelated = strengths < _UNRELATED
    # A block that fits another sentence far better is about that one, and authors keep the order.
    strengths -= _RIVALRY * strengths.max(axis=1, keepdims=True)
    strengths -= _ORDER * np.abs(_shares(len(blocks))[:, None] - _shares(size))
    strengths[is_unrelated] = -np.inf
    return strengths


def _term_vectors(exchange: Exchange, of_review: int, of_response: int) -> Floats:
    """For so many sentences of each. Dense, which at this size is far quicker than sparse."""
    terms, rarities, lengths = exchange.terms, exchange.rarities, exchange.lengths
    if of_review + of_response < len(lengths):
        is_read = np.zeros(len(lengths), bool)
        is_read[:of_review] = is_read[len(exchange.review_spans) :][:of_response] = True
        is_kept = is_read.repeat(lengths)
        terms, rarities, lengths = terms[is_kept], rarities[is_kept], lengths[is_read]
    # Only the terms in use get a column.
    is_used, column_of = np.zeros(TERMS, bool), np.empty(TERMS, np.int16)
    is_used.put(terms, True)
    used = is_used.nonzero()[0]
    column_of[used] = np.arange(len(used))
    vectors = np.zeros((len(lengths), len(used)), np.float32)
    cells = (np.arange(len(lengths)) * len(used)).repeat(lengths) + column_of.take(terms)
    np.add.at(vectors.reshape(-1), cells, rarities)
    return vectors


def _lengths(products: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.maximum(products.diagonal(), 1e-9))
    return lengths


def _cosines(products: Floats) -> Floats:
    lengths = _lengths(products)
    cosines: Floats = products / lengths / lengths[:, None]
    return cosines


def _shares(count: int) -> Floats:
    return np.arange(count) / max(count - 1, 1)


def _opens_paragraph(exchange: Exchange, size: int) -> Mask:
    text, spans = exchange.review, exchange.review_spans[:size]
    return np.array([True, *["\n" in text[end:start] for (_, end), (start, _) in pairwise(spans)]])


def _blocks(rebuttal: Rebuttal, is_own: list[bool]) -> tuple[list[int], list[list[int]]]:
    """The first row of each block, and its rows that can serve as an answer."""
    firsts: list[int] = []
    candidates: list[list[int]] = []
    last_comment, last_end, text = -1, 0, ""
    for row, (comment, start, end) in enumerate(rebuttal.places[: len(is_own)].tolist()):
        if opens := comment != last_comment:
            text = rebuttal.comments[comment].text
        # Prose stays with the quotation above it.
        elif is_own[row - 1]:
            breaks = text.count("\n", last_end, start)
            is_new_item = breaks > 1 or (breaks == 1 and _NEW_ITEM.match(text, start) is not None)
            opens = is_new_item or not is_own[row]
        if opens:
            firsts.append(row)
            candidates.append([])
        if is_own[row] and not is_filler(text[start:end]):
            candidates[-1].append(row)
        last_comment, last_end = comment, end
    return firsts, candidates
