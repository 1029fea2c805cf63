"""Finds the concerns that two reviewers raise in much the same terms."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, count

import numpy as np

from ...core.predictions import Floats, PointKind
from ..text.lexicon import Lexicon, unit_rows
from .claims import same_complaints
from .judgements import Statement
from .judging_words import COMMONPLACE, COMPLAINT_OF

# The weights were fitted to 170 model-labelled pairs from train and dev papers, and rounded.
_PER_COSINE = 2.0
_PER_COMPLAINT = 1.3
_PER_TERM = 0.5
_ENOUGH = 3.3
# A question names things without saying what is wrong with them, so it needs more.
_QUESTION_HANDICAP = 1.0
_LEAST_COSINE = 0.27
_LEAST_COSINE_OF_TERMS = 0.45
_MOST_COMPLAINTS = 2

_COMPLAINT_RARITY = 6.0
_RAREST = 8.0
_TOPIC_WEIGHT = 0.45
_STEM = 6
_SHORTEST_TERM = 3
_WORDS_REMEMBERED = 2**15
# No stem has a space. Each kind of complaint is one term, and the words without any share one too.
_NO_TERM = " "
_COMPLAINTS = {f" {kind}": _COMPLAINT_RARITY for kind in COMPLAINT_OF.values()}


def find_shared(
    concerns: Sequence[Statement], topic: frozenset[str], lexicon: Lexicon
) -> list[list[Statement]]:
    """The widest shared first.

    `concerns` come review by review. `topic` has the words that describe the paper, which all use.
    """
    groups: list[list[Statement]] = []
    for _, one, other in sorted(_matches(concerns, topic, lexicon), key=lambda match: -match[0]):
        first, second = (_group_of(statement, groups) for statement in (one, other))
        if first is None and second is None:
            groups.append([one, other])
        elif first and not second:
            _join(first, one, other)
        elif second and not first:
            _join(second, other, one)
    return sorted(groups, key=lambda group: -len(group))


def _join(group: list[Statement], known: Statement, new: Statement) -> None:
    if known in group and all(s.quote.review_id != new.quote.review_id for s in group):
        group.append(new)


def _group_of(statement: Statement, groups: Sequence[list[Statement]]) -> list[Statement] | None:
    """One item of a reviewer's list is one concern, however many sentences it has."""
    place = statement.quote.review_id, statement.item
    return next((g for g in groups if any((s.quote.review_id, s.item) == place for s in g)), None)


def _matches(
    concerns: Sequence[Statement], topic: frozenset[str], lexicon: Lexicon
) -> Iterator[tuple[float, Statement, Statement]]:
    """Pairs that make one of the stock complaints, or find the same fault with the same things."""
    has, weights = _terms(concerns, topic, lexicon)
    vectors = unit_rows(has * weights)
    cosines = vectors @ vectors.T
    of_complaints, of_terms = has[:, : len(_COMPLAINTS)], has[:, len(_COMPLAINTS) :]
    complaints, terms = of_complaints @ of_complaints.T, of_terms @ of_terms.T
    evidence = _PER_COSINE * cosines + _PER_TERM * terms
    evidence += _PER_COMPLAINT * np.minimum(complaints, _MOST_COMPLAINTS)
    asks = np.array([statement.kind is PointKind.QUESTION for statement in concerns], bool)
    evidence -= _QUESTION_HANDICAP * (asks | asks[:, None])
    is_match = (evidence >= _ENOUGH) & (cosines >= _LEAST_COSINE)
    is_match &= (complaints > 0) | (cosines >= _LEAST_COSINE_OF_TERMS)
    for pair in same_complaints(concerns):
        is_match[pair] = True
        evidence[pair] += _ENOUGH
    rows, columns = is_match.nonzero()
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        one, other = concerns[row], concerns[column]
        is_a_pair = row < column and one.quote.review_id != other.quote.review_id
        if is_a_pair and PointKind.WEAKNESS in (one.kind, other.kind):
            yield float(evidence[row, column]), one, other


def _terms(
    concerns: Sequence[Statement], topic: frozenset[str], lexicon: Lexicon
) -> tuple[Floats, Floats]:
    """Which concern has which term, and each term's weight. The kinds of complaint come first."""
    telling = [statement.words - COMMONPLACE for statement in concerns]
    # Of the words with one stem, the first in the alphabet gives its weight.
    words = sorted(frozenset[str]().union(*telling), reverse=True)
    terms = list(map(_term_finder(lexicon), words))
    weight_of = {_NO_TERM: 0.0} | _COMPLAINTS | dict(terms)
    for stem in weight_of.keys() & map(_stem, topic):
        weight_of[stem] *= _TOPIC_WEIGHT
    of_term = dict(zip(weight_of, count()))
    of_word = {word: of_term[term] for word, (term, _) in zip(words, terms, strict=True)}
    has = np.zeros((len(concerns), len(weight_of)), np.float32)
    rows = np.arange(len(concerns)).repeat(list(map(len, telling)))
    has[rows, np.fromiter(map(of_word.__getitem__, chain(*telling)), int)] = 1
    return has[:, 1:], np.fromiter(weight_of.values(), np.float32)[1:]


@lru_cache(maxsize=2)
def _term_finder(lexicon: Lexicon) -> Callable[[str], tuple[str, float]]:
    @lru_cache(_WORDS_REMEMBERED)
    def term_and_weight(word: str) -> tuple[str, float]:
        if word in COMPLAINT_OF:
            return f" {COMPLAINT_OF[word]}", _COMPLAINT_RARITY
        if len(word) < _SHORTEST_TERM or word.isdigit():
            return _NO_TERM, 0.0
        return _stem(word), min(lexicon.rarity_of(word), _RAREST)

    return term_and_weight


def _stem(word: str) -> str:
    return word.removesuffix("s")[:_STEM]
