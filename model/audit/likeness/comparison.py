"""Compares reviews with the rest of their venue: `copied`, `wrong_paper`, `meta_review_copied`.

    index = index_venue(venue.dossiers, lexicon)
    found = compare(venue.dossiers[:250], index, lexicon)

A live venue keeps its index in the store. When a dossier changes, its `keys_of` replace its old
ones, and it is compared again along with the submissions that `affected_by` names.
"""

from collections.abc import Sequence

from ....core.likeness import Likeness
from ....core.venue import Dossier
from ...rebuttal.scoring.lexicon import Lexicon
from .copies import copies_affected, find_copies, sentence_keys
from .index import Index, MemoryIndex
from .meta_copies import find_meta_copies, meta_copies_affected, meta_keys
from .terms import glossary_of
from .wrong_paper import find_wrong_papers, topic_keys, wrong_papers_affected


def keys_of(dossier: Dossier, lexicon: Lexicon) -> set[int]:
    """The same in every process. Another lexicon, or a change to this code, needs a new index."""
    return sentence_keys(dossier) | topic_keys(dossier, glossary_of(lexicon)) | meta_keys(dossier)


def index_venue(dossiers: Sequence[Dossier], lexicon: Lexicon) -> MemoryIndex:
    return MemoryIndex(dossiers, lambda dossier: keys_of(dossier, lexicon))


def compare(dossiers: Sequence[Dossier], index: Index, lexicon: Lexicon) -> dict[str, Likeness]:
    """By id, for reviews and meta-reviews with a finding. `index` must hold these dossiers."""
    keys = index.keys([dossier.id for dossier in dossiers])
    twins = find_copies(dossiers, keys, index)
    twins |= find_meta_copies(dossiers, index, glossary_of(lexicon))
    wrong = find_wrong_papers(dossiers, keys, index, glossary_of(lexicon))
    return {
        id: Likeness(twins=twins.get(id, ()), wrong_paper=wrong.get(id))
        for id in sorted(twins.keys() | wrong.keys())
    }


def affected_by(before: set[int], after: set[int], index: Index) -> set[str]:
    """The submissions to compare again now that one has changed. It may be among them.

    `index` already holds `after`, which is empty for a deletion, and no later change. Ask even if
    the keys are the same as `before`, since the text that others quote may not be.
    """
    checks = copies_affected, wrong_papers_affected, meta_copies_affected
    return set().union(*(check(before, after, index) for check in checks))
