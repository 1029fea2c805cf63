"""Runs the checks that compare reviews and meta-reviews with the rest of their venue.

The `keys_of` every paper go into a `TextIndex`, and `compare` looks a few papers up in it. When
papers change, they are compared again, along with the submissions that `affected_by` names.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ...core.audit import Similarity
from ...core.predictions import Integers
from ...core.venue import Paper
from ..text.lexicon import Lexicon
from .copies import copies_affected, find_copies, sentence_keys
from .meta_copies import find_meta_copies, meta_copies_affected, meta_keys
from .references import find_same_lists, reference_keys, same_lists_affected
from .terms import term_extractor_of
from .text_index import TextIndex
from .wrong_paper import find_wrong_papers, topic_keys, wrong_papers_affected


def keys_of(paper: Paper, lexicon: Lexicon) -> Integers:
    """Return a paper's keys for the index. They change with the lexicon and with this code."""
    keys = sentence_keys(paper) | topic_keys(paper, term_extractor_of(lexicon)) | meta_keys(paper)
    return np.array(sorted(keys | reference_keys(paper)), np.int64)


def index_of(papers: Sequence[Paper], keys_by_id: Mapping[str, Integers]) -> TextIndex:
    """Return the index of papers that are all in memory."""
    by_id = {paper.id: paper for paper in papers}
    return TextIndex(lambda ids: {id: by_id[id] for id in ids}).updated(keys_by_id)


def compare(papers: Sequence[Paper], index: TextIndex, lexicon: Lexicon) -> dict[str, Similarity]:
    """Find what is copied, seems to be about another paper, or asks for the same references.

    The findings are returned by the id of the review or meta-review. `index` must hold `papers`.
    """
    keys = {paper.id: index.keys(paper.id) for paper in papers}
    duplicates = find_copies(papers, keys, index)
    duplicates |= find_meta_copies(papers, index, term_extractor_of(lexicon))
    wrong = find_wrong_papers(papers, keys, index, term_extractor_of(lexicon))
    lists = find_same_lists(papers, index)
    return {
        id: Similarity(
            duplicates=duplicates.get(id, ()),
            wrong_paper=wrong.get(id),
            same_lists=lists.get(id, ()),
        )
        for id in sorted({*duplicates, *wrong, *lists})
    }


def affected_by(changed: Collection[str], before: TextIndex, after: TextIndex) -> set[str]:
    """Return the submissions to compare again now that some have changed. These may be among them.

    A submission counts as changed even if its keys are the same, since others may quote its text.
    """
    changes = [{*before.keys(id), *after.keys(id)} for id in changed]
    checks = copies_affected, wrong_papers_affected, meta_copies_affected, same_lists_affected
    return set().union(*(check(changes, before, after) for check in checks))
