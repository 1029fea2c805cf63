"""Finds the part of a response that answers each sentence of a review.

Authors answer in blocks: a quotation or a heading, then prose that may share no word with the
criticism. So blocks are matched to the review's paragraphs, and not only sentence to sentence.
"""

import re
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats, Integers
from ...core.rebuttals import Passage
from .exchange import Exchange, Mask, Rebuttal

# Every pair of sentences is compared, so the rest of a huge text is left out.
REVIEW_LIMIT = 400
_RESPONSE_LIMIT = 1500
# Chosen on DISAPERE's train and dev splits.
ANSWERED = -0.02
_RIVALRY = 0.5
_ORDER = 0.08
_SHOWN = 3

_NEW_ITEM = re.compile(
    r"[*(\[]{0,3}(?:\d{1,2}[.):\]]|[-*•+]\s|Re\b|Regarding|About|Concerning|On )"
)


@dataclass(frozen=True, slots=True)
class Match:
    strength: float
    """Above `ANSWERED`, the sentence seems to have been answered."""
    passages: tuple[Passage, ...]
    """The closest first."""


@dataclass(frozen=True, slots=True, eq=False)
class Alignment:
    rebuttal: Rebuttal
    block_bounds: Integers
    strengths: Floats
    """(blocks, review sentences)"""
    cosines: Floats
    """(response sentences, review sentences)"""

    def match(self, sentence: int) -> Match:
        block = int(self.strengths[:, sentence].argmax())
        start, end = self.block_bounds[block : block + 2].tolist()
        own = [row for row in range(start, end) if self.rebuttal.is_own[row]]
        closest = sorted(own, key=lambda row: -self.cosines[row, sentence])[:_SHOWN]
        places = (self.rebuttal.places[row].tolist() for row in closest)
        passages = tuple(Passage(self.rebuttal.comments[i].id, a, b) for i, a, b in places)
        return Match(float(self.strengths[block, sentence]), passages)


def align(exchange: Exchange) -> Alignment | None:
    """None where the review is empty or the authors wrote nothing of their own."""
    rebuttal, total = exchange.rebuttal, len(exchange.review_spans)
    size = min(total, REVIEW_LIMIT)
    is_own = rebuttal.is_own[:_RESPONSE_LIMIT]
    if not size or not is_own.any():
        return None
    vectors = _term_vectors(exchange, np.append(np.arange(size), total + np.arange(len(is_own))))
    cosines = _cosines(vectors @ vectors.T)
    pairs = cosines[size:, :size]

    blocks = np.flatnonzero(_opens_block(rebuttal, is_own))
    opens_paragraph = _opens_paragraph(exchange, size)
    paragraphs, paragraph_of = np.flatnonzero(opens_paragraph), np.cumsum(opens_paragraph) - 1
    groups = np.append(paragraphs, size + blocks)
    by_group = np.add.reduceat(cosines, groups)
    group_products = np.add.reduceat(by_group, groups, axis=1)
    block_lengths = np.sqrt(np.maximum(group_products.diagonal()[len(paragraphs) :, None], 1e-9))
    best_pair = np.maximum.reduceat(pairs, blocks)
    views = (
        by_group[len(paragraphs) :, :size] / block_lengths,
        _cosines(group_products)[len(paragraphs) :, paragraph_of],
        best_pair,
        np.maximum.reduceat(best_pair, paragraphs, axis=1)[:, paragraph_of],
    )
    strengths = np.mean(views, axis=0)
    # A block that fits another sentence far better is about that one, and authors keep the order.
    strengths -= _RIVALRY * strengths.max(axis=1, keepdims=True)
    strengths -= _ORDER * np.abs(_shares(len(blocks))[:, None] - _shares(size))
    strengths[~np.logical_or.reduceat(is_own, blocks)] = -1
    strengths[views[-1] == 0] = -1
    return Alignment(rebuttal, np.append(blocks, len(is_own)), strengths, pairs)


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


def _cosines(products: Floats) -> Floats:
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-9))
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
