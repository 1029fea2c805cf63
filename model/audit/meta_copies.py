"""Finds meta-reviews that mostly repeat the reviews, or another submission's meta-review."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain

from ...core.audit import Duplicate, Span
from ...core.records import Decision, MetaReview, Review
from ...core.venue import Paper
from .shared_text import (
    HashedSentence,
    Pair,
    TextHashes,
    align,
    duplicate_of,
    length,
    prose_of,
    to_show,
)
from .terms import LONGEST_TEXT, Term, TermExtractor, summary_span
from .text_index import KeyKind, TextIndex

# It keeps the keys of meta-reviews apart from those of reviews, which are counted separately.
_SALT = KeyKind.FACT.key_of(b"meta-review")
_MOST_KEYS = 40
_MOST_PASTES = 4
"""A sentence in more meta-reviews than this is boilerplate."""

_LEAST_SHARE = 0.6
_NEARLY_ALL = 0.85
_FEWEST_WORDS = 25
_FEWEST_WORDS_OF_A_SOURCE = 10
# Of uncommon terms: in what a review shares, and of a paper's own in what a meta-review shares.
_FEWEST_TERMS_OF_A_REVIEW, _FEWEST_TERMS = 5, 3
_LEAST_WEIGHT_OF_A_TERM = 1.0
_MOST_DUPLICATES = 3

# The lexicon finds these words uncommon, yet they would fit any paper.
_SHOP_TALK = """
    accept acceptance acknowledge active adequately advise agreed alleviate appreciate assessment
    audience bar before borderline broad camera cannot carefully chair clarification clarify
    clarity clearly committee community comparative competitive conference congratulations
    consensus constructive convincing decision detailed easy encourage engagement every extensive
    feedback final future helpful hence hope iclr icml importantly incorporate incremental
    insufficient intuitive lack limitations major manuscript meta minor mixed neurips next novelty
    opinions overall phase pleased poor positive prepare presentation promising publication raised
    reached readability ready rebuttal recommend regret reject relevant response resubmit revise
    revision significance solid sound strengthen strongly submission substantial suggest thank
    thorough timely typos unanimous unconvincing unfortunately valuable venue weakness written
"""
_REVIEWER = r"(?:(?:anon)?reviewers?|referees?|reviews?|R ?#?\d+)"
_QUOTATION = re.compile(
    r"^[ \t]*>.*$|\"[^\"]{0,3000}\"|“[^“”]{0,3000}”|``[^`]{0,3000}''"
    # What follows a reviewer's name and a colon is theirs, up to the end of the paragraph.
    rf"|\b(?!review:){_REVIEWER}\b[^\n.:]{{0,60}}:\s*(?:.+\n?)+",
    re.IGNORECASE | re.MULTILINE,
)
_CREDITS_THE_REST = re.compile(
    rf"\b(?:quot(?:e[sd]?|ing)|cop(?:y|ied)|past(?:ed|ing)|taken|borrow\w*|adapted|excerpt\w*)\b"
    rf"[^\n.]{{0,40}}\b{_REVIEWER}\b|\b{_REVIEWER}\b[^\n.]{{0,30}}\b(?:puts? it|own words)\b",
    re.IGNORECASE,
)
_NAMES_A_REVIEWER = re.compile(rf"\b{_REVIEWER}\b", re.IGNORECASE)


def meta_keys(paper: Paper) -> set[int]:
    """Return the keys of the sentences in a paper's meta-review, for the index."""
    if (note := paper.summing_up) is None:
        return set()
    return set(sorted(set(map(_salted, TextHashes([note.text]).keys()[0])))[:_MOST_KEYS])


def find_meta_copies(
    papers: Sequence[Paper], index: TextIndex, extractor: TermExtractor
) -> dict[str, tuple[Duplicate, ...]]:
    """Find meta-reviews that mostly repeat the paper's reviews or another meta-review.

    Only text that is about a paper counts, since everybody uses stock phrases. The duplicates are
    returned by the id of the paper's `summing_up`.
    """
    keys = {paper.id: meta_keys(paper) for paper in papers}
    holders = index.holders(set().union(*keys.values()), _MOST_PASTES + 1)
    boilerplate = {key for key, ids in holders.items() if len(ids) > _MOST_PASTES}
    sharers = {id: _sharers(own - boilerplate, holders) - {id} for id, own in keys.items()}
    others = index.papers(set().union(*sharers.values()))
    found = {}
    for paper in papers:
        if (note := paper.summing_up) is None or not keys[paper.id]:
            continue
        # Only its own keys count, so that the answer doesn't depend on what is compared with it.
        stock = boilerplate & keys[paper.id]
        sentences = prose_of(note.text, paper.submission)
        own = [one for one in sentences if stock.isdisjoint(map(_salted, one.keys))]
        near = [others[id] for id in sorted(sharers[paper.id]) if id in others]
        duplicates = [
            *_in_reviews(paper, note.text, own, extractor),
            *_in_meta_reviews(paper, note.text, own, near, extractor),
        ]
        if duplicates:
            found[note.id] = tuple(duplicates)
    return found


def meta_copies_affected(
    changes: Sequence[set[int]], before: TextIndex, after: TextIndex
) -> set[str]:
    """Return the submissions that share a changed sentence, unless it stays boilerplate."""
    keys = KeyKind.FACT.among(chain.from_iterable(changes))
    both = (index.holders(keys, _MOST_PASTES + 1).values() for index in (before, after))
    return {id for ids in chain(*both) if len(ids) <= _MOST_PASTES for id in ids}


def _salted(key: int) -> int:
    return KeyKind.FACT.key(key ^ _SALT)


def _sharers(keys: Collection[int], holders: Mapping[int, Sequence[str]]) -> set[str]:
    return set(chain.from_iterable(holders.get(key, ()) for key in keys))


def _in_reviews(
    paper: Paper, text: str, own: Sequence[HashedSentence], extractor: TermExtractor
) -> list[Duplicate]:
    """Return the paper's reviews that the meta-review repeats. Pieces of several add up."""
    reviews = [thread.review for thread in paper.threads]
    runs = set(chain.from_iterable(TextHashes([review.text for review in reviews]).runs()))
    echoed = [one for one in own if not runs.isdisjoint(one.runs)]
    if not _is_most(echoed, own):
        return []
    quoted = list(_quotations(text))
    left = [one for one in echoed if not _is_credited(one, text, quoted)]
    sources = [(r, list(align(left, prose_of(r.text, paper.submission)))) for r in reviews]
    sources = [(review, pairs) for review, pairs in sources if _is_a_source(pairs)]
    shared = list({ours.span: ours for _, pairs in sources for ours, _ in pairs}.values())
    if not _is_most(shared, own) or _borrows_only_a_summary(sources, shared, own):
        return []
    if len(_terms(text, shared, extractor)) < _FEWEST_TERMS_OF_A_REVIEW:
        return []
    duplicates = (
        _duplicate(paper, review, pairs, own, on_same_paper=True) for review, pairs in sources
    )
    return sorted(duplicates, key=lambda duplicate: -duplicate.share)[:_MOST_DUPLICATES]


def _in_meta_reviews(
    paper: Paper,
    text: str,
    own: Sequence[HashedSentence],
    near: Sequence[Paper],
    extractor: TermExtractor,
) -> list[Duplicate]:
    duplicates = []
    for other in near:
        if (note := other.summing_up) is None:
            continue
        pairs = list(align(own, prose_of(note.text, other.submission)))
        shared = [ours for ours, _ in pairs]
        if not _is_most(shared, own):
            continue
        # What an area chair fills into their template for each paper is on one side only.
        theirs = _terms(note.text, [counterpart for _, counterpart in pairs], extractor)
        if _is_about([paper, other], _terms(text, shared, extractor) & theirs, extractor):
            duplicates.append(_duplicate(other, note, pairs, own, on_same_paper=False))
    return sorted(duplicates, key=lambda duplicate: -duplicate.share)[:_MOST_DUPLICATES]


def _is_most(part: Sequence[HashedSentence], whole: Sequence[HashedSentence]) -> bool:
    return length(part) >= max(_FEWEST_WORDS, _LEAST_SHARE * length(whole))


def _borrows_only_a_summary(
    sources: Sequence[tuple[Review, list[Pair]]],
    shared: Sequence[HashedSentence],
    own: Sequence[HashedSentence],
) -> bool:
    """Tell whether it takes only a reviewer's account of the paper, as many area chairs do."""
    if length(shared) >= _NEARLY_ALL * length(own):
        return False
    borrowed = set()
    for review, pairs in sources:
        start, end = summary_span(review)
        borrowed |= {ours.span for ours, theirs in pairs if start <= theirs.span[0] < end}
    return not _is_most(*([s for s in part if s.span not in borrowed] for part in (shared, own)))


def _is_a_source(pairs: Sequence[Pair]) -> bool:
    return length(ours for ours, _ in pairs) >= _FEWEST_WORDS_OF_A_SOURCE


def _quotations(text: str) -> Iterator[Span]:
    text = text[:LONGEST_TEXT]
    yield from (match.span() for match in _QUOTATION.finditer(text))
    if credit := _CREDITS_THE_REST.search(text):
        yield credit.start(), len(text)


def _is_credited(sentence: HashedSentence, text: str, quoted: Sequence[Span]) -> bool:
    middle = sum(sentence.span) // 2
    is_quoted = any(start <= middle < end for start, end in quoted)
    return is_quoted or _NAMES_A_REVIEWER.search(text, *sentence.span) is not None


def _terms(text: str, sentences: Sequence[HashedSentence], extractor: TermExtractor) -> set[Term]:
    terms = extractor.read(" ".join(text[slice(*one.span)] for one in sentences)).distinct
    terms -= extractor.read(_SHOP_TALK).distinct
    return {term for term in terms if extractor.weight(term) >= _LEAST_WEIGHT_OF_A_TERM}


def _is_about(papers: Sequence[Paper], terms: set[Term], extractor: TermExtractor) -> bool:
    return any(len(terms & _topic(paper, extractor)) >= _FEWEST_TERMS for paper in papers)


def _topic(paper: Paper, extractor: TermExtractor) -> set[Term]:
    submission, reviews = paper.submission, (thread.review for thread in paper.threads)
    summaries = (one.text[slice(*summary_span(one))] for one in reviews)
    return extractor.read(" ".join([submission.title, submission.abstract, *summaries])).distinct


def _duplicate(
    home: Paper,
    note: Review | MetaReview | Decision,
    pairs: Sequence[Pair],
    own: Sequence[HashedSentence],
    on_same_paper: bool,
) -> Duplicate:
    share = length(ours for ours, _ in pairs) / length(own)
    sentences = to_show(pairs, note.text)
    return duplicate_of(
        home.submission, note, on_same_paper=on_same_paper, share=share, sentences=sentences
    )
