"""Finds the part of a response that answers each sentence of a review.

Authors answer in blocks: a quotation or a heading, then prose that may share no word with the
criticism. So blocks are matched to the review's paragraphs, and not only sentence to sentence.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ....core.arrays import Floats, Integers
from ....core.rebuttals import Passage
from .cues import is_filler
from .exchange import Exchange, Mask, Rebuttal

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
class Match:
    strength: float
    """Above `ANSWERED`, the sentence seems to have been answered."""
    closest: Passage
    passages: tuple[Passage, ...]
    """The closest with a neighbour, in the order of the text."""


@dataclass(frozen=True, slots=True, eq=False)
class Alignment:
    rebuttal: Rebuttal
    candidates: list[list[int]]
    """For each block, its sentences that can serve as an answer."""
    strengths: Floats
    """(blocks, review sentences)"""
    cosines: Floats
    """(response sentences, review sentences)"""

    def match(self, sentence: int) -> Match | None:
        block = int(self.strengths[:, sentence].argmax())
        strength, rows = float(self.strengths[block, sentence]), self.candidates[block]
        if strength == -np.inf:
            return None
        best = int(self.cosines[rows, sentence].argmax())
        shown = rows[: best + _SHOWN][-_SHOWN:]
        return Match(strength, self._passage(rows[best]), tuple(map(self._passage, shown)))

    def _passage(self, row: int) -> Passage:
        index, start, end = self.rebuttal.places[row].tolist()
        return Passage(self.rebuttal.comments[index].id, start, end)


def align(exchange: Exchange) -> Alignment | None:
    """None where the review is empty or the authors wrote nothing of their own."""
    rebuttal, total = exchange.rebuttal, len(exchange.review_spans)
    size = min(total, REVIEW_LIMIT)
    is_own = rebuttal.is_own[:_RESPONSE_LIMIT]
    if not size or not is_own.any():
        return None
    vectors = _term_vectors(exchange, np.append(np.arange(size), total + np.arange(len(is_own))))
    cosines = _cosines(vectors @ vectors.T)
    blocks = np.flatnonzero(_opens_block(rebuttal, is_own))
    strengths = _strengths(cosines, _opens_paragraph(exchange, size), blocks)
    sentences = rebuttal.sentences()
    candidates = [
        [row for row in range(start, end) if is_own[row] and not is_filler(sentences[row])]
        for start, end in pairwise([*blocks.tolist(), len(is_own)])
    ]
    strengths[[not rows for rows in candidates]] = -np.inf
    return Alignment(rebuttal, candidates, strengths, cosines[size:, :size])


def _strengths(cosines: Floats, opens_paragraph: list[bool], blocks: Integers) -> Floats:
    """`cosines` is over the review's sentences and then the response's, where `blocks` begin."""
    size = len(opens_paragraph)
    paragraphs, paragraph_of = np.flatnonzero(opens_paragraph), np.cumsum(opens_paragraph) - 1
    groups = np.append(paragraphs, size + blocks)
    by_group = np.add.reduceat(cosines, groups)
    group_products = np.add.reduceat(by_group, groups, axis=1)
    of_blocks = slice(len(paragraphs), None)

    block_sentence = by_group[of_blocks, :size] / _lengths(group_products)[of_blocks, None]
    block_paragraph = _cosines(group_products)[of_blocks, paragraph_of]
    best_pair = np.maximum.reduceat(cosines[size:, :size], blocks)
    best_in_paragraph = np.maximum.reduceat(best_pair, paragraphs, axis=1)[:, paragraph_of]
    strengths: Floats = (block_sentence + block_paragraph + best_pair + best_in_paragraph) / 4
    is_unrelated = strengths < _UNRELATED
    # A block that fits another sentence far better is about that one, and authors keep the order.
    strengths -= _RIVALRY * strengths.max(axis=1, keepdims=True)
    strengths -= _ORDER * np.abs(_shares(len(blocks))[:, None] - _shares(size))
    strengths[is_unrelated] = -np.inf
    return strengths


def _term_vectors(exchange: Exchange, sentences: Integers) -> Floats:
    """Dense, over just the terms in use, which at this size is far quicker than sparse."""
    row_of = np.full(len(exchange.lengths), -1)
    row_of[sentences] = np.arange(len(sentences))
    rows = np.repeat(row_of, exchange.lengths)
    is_used = rows >= 0
    terms, columns = np.unique(exchange.terms[is_used], return_inverse=True)
    vectors = np.zeros((len(sentences), len(terms)), np.float32)
    cells = rows[is_used] * len(terms) + columns
    np.add.at(vectors.reshape(-1), cells, exchange.rarities[is_used])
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


def _opens_paragraph(exchange: Exchange, size: int) -> list[bool]:
    spans = exchange.review_spans
    return [True, *("\n" in exchange.review[spans[i - 1][1] : spans[i][0]] for i in range(1, size))]


def _opens_block(rebuttal: Rebuttal, is_own: Mask) -> list[bool]:
    places = rebuttal.places[: len(is_own)].tolist()
    opens = [True]
    for row in range(1, len(places)):
        (earlier_comment, _, earlier_end), (comment, start, _) = places[row - 1 : row + 1]
        text = rebuttal.comments[comment].text
        breaks = text.count("\n", earlier_end, start)
        is_new_item = breaks > 1 or (breaks == 1 and _NEW_ITEM.match(text, start) is not None)
        # Prose stays with the quotation above it.
        follows_prose = bool(is_own[row - 1]) and (is_new_item or not is_own[row])
        opens.append(comment != earlier_comment or follows_prose)
    return opens
