"""Compares reviews with the rest of their venue: `copied`, `wrong_paper`, `meta_review_copied`.

    index = index_venue(venue.papers, lexicon)
    found = compare(venue.papers[:250], index, lexicon)

A live venue keeps its index in the store. When a paper changes, its `keys_of` replace its old
ones, and it is compared again along with the submissions that `affected_by` names.
"""

from collections.abc import Sequence

from ...core.audit import Similarity
from ...core.venue import Paper
from ..text.lexicon import Lexicon
from .copies import copies_affected, find_copies, sentence_keys
from .similarity import find_meta_copies, meta_copies_affected, meta_keys
from .text_index import term_extractor_of
from .text_index_index import Index, MemoryIndex
from .wrong_paper import find_wrong_papers, topic_keys, wrong_papers_affected


def keys_of(paper: Paper, lexicon: Lexicon) -> set[int]:
    """The same in every process. Another lexicon, or a change to this code, needs a new index."""
    return sentence_keys(paper) | topic_keys(paper, term_extractor_of(lexicon)) | meta_keys(paper)


def index_venue(papers: Sequence[Paper], lexicon: Lexicon) -> MemoryIndex:
    return MemoryIndex(papers, lambda paper: keys_of(paper, lexicon))


def compare(papers: Sequence[Paper], index: Index, lexicon: Lexicon) -> dict[str, Similarity]:
    """By id, for reviews and meta-reviews with a finding. `index` must hold these papers."""
    keys = index.keys([paper.id for paper in papers])
    duplicates = find_copies(papers, keys, index)
    duplicates |= find_meta_copies(papers, index, term_extractor_of(lexicon))
    wrong = find_wrong_papers(papers, keys, index, term_extractor_of(lexicon))
    return {
        id: Similarity(duplicates=duplicates.get(id, ()), wrong_paper=wrong.get(id))
        for id in sorted(duplicates.keys() | wrong.keys())
    }


def affected_by(before: set[int], after: set[int], index: Index) -> set[str]:
    """The submissions to compare again now that one has changed. It may be among them.

    `index` already holds `after`, which is empty for a deletion, and no later change. Ask even if
    the keys are the same as `before`, since the text that others quote may not be.
    """
    checks = copies_affected, wrong_papers_affected, meta_copies_affected
    return set().union(*(check(before, after, index) for check in checks))
