"""Which sentences of one text stand in another, despite light edits."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...core.audit import SharedSentence, Span
from ...core.records import Submission
from ..text.patterns import Fragments, LazyPattern
from ..text.sentences import split_sentences
from .text_index import LONGEST_TEXT
from .text_index_hashes import Hashes

_LEAST_SHARE_OF_A_SENTENCE = 0.6
_MOST_SHOWN = 5

_PUBLISHED = "arxiv|proceedings|conference on|transactions on|journal of|advances in neural"
_REFERENCE = LazyPattern(
    rf"^\W{{0,4}}\[\w{{1,12}}\].*(?:19|20)\d\d|(?:19|20)\d\d\W{{0,4}}$|https?:|\bpp\.|{_PUBLISHED}",
    re.IGNORECASE,
)
_PART_OF_A_REFERENCE = Fragments(f"19|20|http|pp.|{_PUBLISHED}")
_LONGEST_REFERENCE = 400


@dataclass(frozen=True, slots=True)
class HashedSentence:
    span: Span
    words: set[int]
    """Only the longer ones, of which a sentence has about ten."""
    runs: list[int]
    keys: set[int]


Pair = tuple[HashedSentence, HashedSentence]


def prose_of(text: str, submission: Submission) -> list[HashedSentence]:
    """The sentences that are neither references nor quoted from the paper's abstract."""
    lines = text[:LONGEST_TEXT].split("\n")
    text = "\n".join(" " * len(line) if _is_reference(line) else line for line in lines)
    spans = split_sentences(text)
    hashes = Hashes([text[start:end] for start, end in spans])
    quotable = set(Hashes([f"{submission.title}.{submission.abstract}"]).runs()[0])
    return [
        HashedSentence(span, set(words), runs, set(keys))
        for span, words, runs, keys in zip(
            spans, hashes.words(), hashes.runs(), hashes.keys(), strict=True
        )
        if 2 * sum(run in quotable for run in runs) < len(runs)
    ]


def align(ours: Sequence[HashedSentence], theirs: Sequence[HashedSentence]) -> Iterator[Pair]:
    """Each of our sentences that stands in theirs, once, with its closest counterpart."""
    place_of = {run: place for place, sentence in enumerate(theirs) for run in sentence.runs}
    seen: set[tuple[int, ...]] = set()
    for sentence in ours:
        places = Counter(place_of[run] for run in sentence.runs if run in place_of)
        if not places or (runs := tuple(sentence.runs)) in seen:
            continue
        seen.add(runs)
        # A sentence may have been split in two.
        closest = [theirs[place] for place, _ in places.most_common(2)]
        found = set().union(*(sentence.words & counterpart.words for counterpart in closest))
        if len(found) >= _LEAST_SHARE_OF_A_SENTENCE * len(sentence.words):
            yield sentence, closest[0]


def length(sentences: Iterable[HashedSentence]) -> int:
    return sum(len(sentence.words) for sentence in sentences)


def to_show(pairs: Sequence[Pair], their_text: str) -> tuple[SharedSentence, ...]:
    """The longest few, in the order of our text."""
    longest = sorted(pairs, key=lambda pair: -len(pair[0].words))[:_MOST_SHOWN]
    return tuple(
        SharedSentence(span=own.span, duplicate_text=their_text[slice(*counterpart.span)])
        for own, counterpart in sorted(longest, key=lambda pair: pair[0].span)
    )


def _is_reference(line: str) -> bool:
    could_be = len(line) <= _LONGEST_REFERENCE and _PART_OF_A_REFERENCE.occur_in(line)
    return could_be and _REFERENCE.search(line) is not None
