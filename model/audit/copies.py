"""Finds reviews that share much of their text with another review.

Each sentence has a key (see `shared_text.py`), so the index tells how many submissions hold it.
Only reviews that share uncommon keys are compared word by word.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from ...core.audit import Duplicate
from ...core.predictions import ReviewPart
from ...core.records import Review, Submission
from ...core.venue import Paper
from ..text.sentences import part_named
from .shared_text import (
    HashedSentence,
    TextHashes,
    align,
    duplicate_of,
    length,
    prose_of,
    to_show,
)
from .terms import summary_span
from .text_index import Holders, KeyKind, TextIndex, crossing_a_limit

_MOST_KEYS_A_REVIEW = 40

_REVIEWED = KeyKind.FACT.key_of(b"reviewed")
_CO_REVIEWS_OVERLAP = KeyKind.FACT.key_of(b"co-reviews overlap")

# A sentence that more submissions hold is widespread, and then boilerplate. Small venues have
# lower limits, which stop changing before `_MOST_HOLDERS` submissions are reviewed.
_FEW_PASTES, _MOST_PASTES = 4, 25
_MOST_HOLDERS = 40

# What makes two reviews worth comparing.
_FEWEST_SHARED_KEYS = 2
_MOST_COMPARED = 8
_LEAST_SHARE_OF_RUNS = 0.07
_FEWEST_RUNS_OF_CRITICISM = 8
_SHARE_OF_RUNS_OF_A_DUPLICATE = 0.5

# What makes them duplicates. Only longer words are counted, of which a sentence has about ten.
_LEAST_SHARE_OF_WORDS, _LEAST_SHARE_OF_SENTENCES = 0.35, 0.4
_FEWEST_WORDS, _FEWEST_SENTENCES = 30, 4
# In characters. A shorter sentence is often a line that a reviewer writes in every review.
_FULL_SENTENCE = 50
_WIDESPREAD_SHARE_OF_STOCK = 0.2
_SHARE_OF_A_STOCK_REVIEW = 0.3
_FEWEST_WORDS_OF_STOCK = 80
_NEARLY_ALL = 0.7

_MOST_DUPLICATES = 5


def sentence_keys(paper: Paper) -> set[int]:
    """Return the keys of a paper's review sentences, for the index."""
    by_review = _keys_by_review([t.review for t in paper.threads if t.review.sections])
    keys = set().union(*by_review)
    if sum(map(len, by_review)) - len(keys) >= _FEWEST_SHARED_KEYS:
        keys.add(_CO_REVIEWS_OVERLAP)
    return keys | {_REVIEWED} if by_review else keys


def find_copies(
    papers: Sequence[Paper], keys: Mapping[str, Collection[int]], index: TextIndex
) -> dict[str, tuple[Duplicate, ...]]:
    """Return the duplicates of each review that has any. `keys` are those of `papers`."""
    sentences = KeyKind.SENTENCE.among(chain.from_iterable(keys.values()))
    spread = _Spread(index.holders(sentences | {_REVIEWED}, _MOST_HOLDERS))
    # Most submissions are cleared by their keys, and need not be read again.
    panels = {
        paper.id: _PaperReviews(paper)
        for paper in papers
        if (own := keys.get(paper.id))
        and (_CO_REVIEWS_OVERLAP in own or spread.sharers(own, paper.id))
    }
    sharers_by_review = {
        review: spread.sharers(review.keys, id)
        for id, panel in panels.items()
        for review in panel.reviews
    }
    absent = set().union(*sharers_by_review.values()) - panels.keys()
    panels |= {id: _PaperReviews(paper) for id, paper in index.papers(absent).items()}
    found = {}
    for review, ids in sharers_by_review.items():
        near = [panels[id] for id in (review.submission.id, *ids) if id in panels]
        duplicates = [
            duplicate
            for panel in near
            for other in panel.resembling(review, spread.boilerplate)
            if _overlap_enough(review, other)
            and (duplicate := _as_duplicate(review, other, spread))
        ]
        if duplicates:
            duplicates.sort(key=lambda one: (not one.on_same_paper, -one.share, one.review_id))
            found[review.record.id] = tuple(duplicates[:_MOST_DUPLICATES])
    return found


def copies_affected(changes: Sequence[set[int]], before: TextIndex, after: TextIndex) -> set[str]:
    """Return the submissions whose duplicates may differ between the two indexes.

    `changes` has, for each submission that changed, its old and new keys together.
    """
    keys = KeyKind.SENTENCE.among(chain.from_iterable(changes))
    old, new = (index.holders(keys | {_REVIEWED}, _MOST_HOLDERS) for index in (before, after))
    few_pastes, most_pastes = _limits(new)
    if _limits(old) != (few_pastes, most_pastes):
        # In a small venue, one more reviewed submission changes what counts as boilerplate.
        return {*old[_REVIEWED], *new[_REVIEWED]}
    crossing = crossing_a_limit(old, new, few_pastes, most_pastes)
    affected = {id for key in crossing for id in (*old[key], *new[key])}
    for own in changes:
        shared = Counter(
            id for key in own & keys if len(new[key]) <= most_pastes for id in new[key]
        )
        affected.update(id for id, count in shared.items() if count >= _FEWEST_SHARED_KEYS)
    return affected


def _limits(holders: Holders) -> tuple[int, int]:
    """Return the numbers of holders above which a sentence is widespread, and is boilerplate."""
    reviewed = len(holders.get(_REVIEWED, ()))
    return min(reviewed // 8, _FEW_PASTES), min(2 * reviewed // 3, _MOST_PASTES)


def _most_frequent(holders: Sequence[Sequence[str]], own_id: str) -> list[str]:
    """Given the holders of each of a review's keys, return those worth comparing with it."""
    if len(holders) < _FEWEST_SHARED_KEYS:
        return []
    counts = Counter(chain.from_iterable(holders))
    often = [id for id, count in counts.items() if count >= _FEWEST_SHARED_KEYS and id != own_id]
    return sorted(often, key=lambda id: (-counts[id], id))[:_MOST_COMPARED]


class _Spread:
    """How widely the venue holds some sentences."""

    def __init__(self, holders: Holders) -> None:
        few_pastes, most_pastes = _limits(holders)
        self.widespread = {key for key, ids in holders.items() if len(ids) > few_pastes}
        self.boilerplate = {key for key in self.widespread if len(holders[key]) > most_pastes}
        self._telling = {key: ids for key, ids in holders.items() if 1 < len(ids) <= most_pastes}

    def sharers(self, keys: Iterable[int], own_id: str) -> list[str]:
        """Return the other submissions that hold several of these keys, boilerplate aside."""
        return _most_frequent(list(filter(None, map(self._telling.get, keys))), own_id)


@dataclass(frozen=True, eq=False)
class _IndexedReview:
    """A review with its keys. Its runs and sentences are found only if it is compared."""

    record: Review
    submission: Submission
    keys: set[int]

    @cached_property
    def runs(self) -> tuple[set[int], set[int]]:
        """The runs of the whole text, and those outside its summary and its strengths."""
        text = self.record.text
        praise = (
            s.text for s in self.record.sections if part_named(s.name) is ReviewPart.STRENGTHS
        )
        whole, *retold = TextHashes([text, text[slice(*summary_span(self.record))], *praise]).runs()
        return set(whole), set(whole).difference(*retold)

    @cached_property
    def prose(self) -> list[HashedSentence]:
        return prose_of(self.record.text, self.submission)


class _PaperReviews:
    """The reviews of one submission, with a small index of their own."""

    def __init__(self, paper: Paper) -> None:
        records = sorted((thread.review for thread in paper.threads), key=lambda r: r.id)
        self.reviews = [
            _IndexedReview(record, paper.submission, keys)
            for record, keys in zip(records, _keys_by_review(records), strict=True)
        ]
        self._by_id = {review.record.id: review for review in self.reviews}
        self._counts = Counter(chain.from_iterable(review.keys for review in self.reviews))

    def resembling(self, review: _IndexedReview, boilerplate: set[int]) -> list[_IndexedReview]:
        """Return the reviews here that share several keys with the given one."""
        # A review of this paper is itself one holder of each of its keys.
        own = int(review.record.id in self._by_id)
        keys = [key for key in review.keys - boilerplate if self._counts.get(key, 0) > own]
        holders = [self._holders[key][:_MOST_PASTES] for key in keys]
        return [self._by_id[id] for id in _most_frequent(holders, review.record.id)]

    @cached_property
    def _holders(self) -> dict[int, list[str]]:
        holders = defaultdict(list)
        for review in self.reviews:
            for key in review.keys:
                holders[key].append(review.record.id)
        return holders


def _overlap_enough(review: _IndexedReview, other: _IndexedReview) -> bool:
    """Tell quickly whether a pair is worth the slower comparison by sentences."""
    (ours, our_criticism), (theirs, their_criticism) = review.runs, other.runs
    shared = ours & theirs
    fewer, more = sorted((len(ours), len(theirs)))
    if len(shared) < _LEAST_SHARE_OF_RUNS * fewer:
        return False
    # Two accounts of one paper and its merits may both quote its introduction, which we never see.
    return (
        review.submission.id != other.submission.id
        or len(our_criticism & their_criticism) >= _FEWEST_RUNS_OF_CRITICISM
        or len(shared) >= _SHARE_OF_RUNS_OF_A_DUPLICATE * more
    )


def _as_duplicate(
    review: _IndexedReview, other: _IndexedReview, spread: _Spread
) -> Duplicate | None:
    """Return `other` as a duplicate of `review`, or None if they share too little.

    The answer is the same from either side, unless just one is made of stock phrases.
    """
    keys = review.keys & other.keys
    # Boilerplate that only one of them has stays in, or a third submission could change the answer.
    ignored = keys & spread.boilerplate
    ours, theirs = ([s for s in r.prose if not s.keys & ignored] for r in (review, other))
    pairs = list(align(ours, theirs))
    our_shared = [sentence for sentence, _ in pairs]
    their_shared = [sentence for sentence, _ in align(theirs, ours)]
    words = min(length(our_shared), length(their_shared))
    if words < _FEWEST_WORDS and min(_full(our_shared), _full(their_shared)) < _FEWEST_SENTENCES:
        return None
    if not (_is_much(our_shared, ours) or _is_much(their_shared, theirs)):
        return None
    share, their_share = length(our_shared) / length(ours), length(their_shared) / length(theirs)
    # A few stock sentences are more often pasted from the venue's guidelines than from a review.
    is_stock = len(keys & spread.widespread) > max(_WIDESPREAD_SHARE_OF_STOCK * len(keys), 1)
    # A review that is made of stock phrases resembles many others by chance.
    is_stock |= len(review.keys & spread.widespread) > _SHARE_OF_A_STOCK_REVIEW * len(review.keys)
    if is_stock and words < _FEWEST_WORDS_OF_STOCK and min(share, their_share) < _NEARLY_ALL:
        return None
    posted, their_posted = review.record.created, other.record.created
    writers = review.record.reviewer_id, other.record.reviewer_id
    duplicate = duplicate_of(
        other.submission,
        other.record,
        on_same_paper=review.submission.id == other.submission.id,
        share=share,
        sentences=to_show(pairs, other.record.text),
    )
    return replace(
        duplicate,
        is_earlier=(
            their_posted < posted if posted and their_posted and posted != their_posted else None
        ),
        has_same_writer=writers[0] == writers[1] if all(writers) else None,
    )


def _is_much(part: Sequence[HashedSentence], whole: Sequence[HashedSentence]) -> bool:
    """Tell whether the part has many of a review's words, or many of its full sentences."""
    has_words = length(part) >= _LEAST_SHARE_OF_WORDS * length(whole)
    fewest_sentences = max(_FEWEST_SENTENCES, _LEAST_SHARE_OF_SENTENCES * _full(whole))
    return has_words or _full(part) >= fewest_sentences


def _full(sentences: Sequence[HashedSentence]) -> int:
    """Count the full sentences."""
    return sum(end - start >= _FULL_SENTENCE for start, end in (one.span for one in sentences))


def _keys_by_review(reviews: Sequence[Review]) -> list[set[int]]:
    """Return each review's keys. A long review keeps its smallest, as any copy of it will."""
    found = TextHashes([review.text for review in reviews]).keys()
    return [set(sorted(keys)[:_MOST_KEYS_A_REVIEW]) for keys in found]
