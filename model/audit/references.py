"""Finds lists of references that a reviewer presses on authors.

Asking for related work is ordinary. It is worth a look when most of the works that a review asks
for share an author, or when reviews of different papers ask for the same list.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from ...core.audit import AuditFinding, Duplicate, SharedSentence, Span
from ...core.records import Review
from ...core.report import Reason
from ...core.venue import Paper
from .matcher import Passage, compile_phrase, plain_words
from .shared_text import (
    duplicate_of,
)
from .terms import LONGEST_TEXT
from .text_index import Holders, KeyKind, TextIndex, crossing_a_limit

_FEWEST_WORKS = 3
_LEAST_SHARE = 0.65
_MOST_SHOWN = 5
# A work that the reviews of more submissions name is simply well known.
_MOST_HOLDERS = 40

_YEAR = re.compile(r"(?:19|20)\d\d")
# Some lists have their numbered entries on one line.
_ENTRY_BREAK = re.compile(r" \[(?<=[.:;] \[)(?=\d{1,2}\] [A-Z])")
_LONGEST_REFERENCE = 500
_LABEL = re.compile(r"[\s*+•-]*(?:\[[^\]]{1,20}\]:?|\(?\w?\d{1,2}[.)])?[\s*]*")
# The first long stretch without a comma or a full stop.
_TITLE = re.compile(r"(?:^|(?<=[.,:)\"“] )|(?<=[\"“*]))(?!and )\w[^\s.,\"”]*(?: [^\s.,\"”(]+){3,}")
_NOT_A_TITLE = re.compile(
    r"(?i:(?:in )?(?:proc\b|proceedings|advances in neural|ieee|international|arxiv|journal))"
    r"|.* et al$|(?:[A-Z]\S* ){1,3}(?:and|&)(?: [A-Z]\S*){1,3}$"
)
_AUTHOR_BREAK = re.compile(r"[,;&]|\band\b|\bet\.? al\b")
_NAME = re.compile(r"[^\W\d_][\w'’-]*")
_CITED_BY_NAME = re.compile(
    r"\b(?!Author)([A-Z][\w'’-]{2,30})(?: et al\.?| (?:and|&) [A-Z][\w'’-]{1,30})?"
    r",? \(?((?:19|20)\d\d[a-z]?)"
)
# So many researchers have each of these that an initial doesn't tell them apart.
_COMMON_SURNAMES = frozenset(
    "chen gao guo han he hu huang jiang kim lee li lin liu lu luo ma park shi song sun tang wang "  # noqa: SIM905
    "wei wu xie xu yang yu zhang zhao zheng zhou zhu".split()
)
_ADVISES = "(please|should|must|need* to|suggest*|recommend*|consider|encourage*|ask*)"
_WORKS = "(references|citations|papers|works?|articles|studies|literature)"
_ASKS_TO_CITE = compile_phrase(
    f"{_ADVISES} ~6 (cite|cited|citing)|(not|fail* to|none ~4 (is|are)) [been] (cite|cited)"
    f"|{_ADVISES} ~4 (add|includ|discuss|mention|acknowledg)* ~7 {_WORKS}"
    f"|cite (these|the following)|(add|include) (these|the following) ~1 {_WORKS}"
    f"|(missing|misses|missed|uncited|omit*|overlook*) ~4 {_WORKS}"
    f"|{_WORKS} ~3 missing"
    f"|{_WORKS} ~5 (not|should be|must be) (added|included|discussed|mentioned)"
)


@dataclass(frozen=True, slots=True)
class Reference:
    """One line of a review's list of references."""

    span: Span
    title: str
    """In `plain_words`."""
    authors: frozenset[str]

    @property
    def key(self) -> int:
        return KeyKind.FACT.key_of(f"reference {self.title}".encode())


# The checks on wording and the index both ask, for one batch of submissions after another.
@lru_cache(maxsize=1024)
def requested_works(text: str) -> tuple[Reference, ...]:
    """Return the distinct works that a review lists, if it lists several and asks to cite any."""
    found, start = {}, 0
    for line in _ENTRY_BREAK.sub("\n[", text[:LONGEST_TEXT]).split("\n"):
        could_be = len(line) <= _LONGEST_REFERENCE and (line.startswith("[") or _YEAR.search(line))
        if could_be and (reference := _read_reference(line, start)):
            found[reference.title] = reference
        start += len(line) + 1
    if len(found) < _FEWEST_WORKS or not _ASKS_TO_CITE.search(plain_words(text[:LONGEST_TEXT])):
        return ()
    return tuple(found.values())


def _read_reference(line: str, start: int) -> Reference | None:
    entry = _LABEL.sub("", line, count=1)
    titles = (one for one in _TITLE.finditer(entry) if not _NOT_A_TITLE.match(one[0].strip()))
    if (title := next(titles, None)) is None:
        return None
    authors = entry[: title.start()]
    is_numbered = line.lstrip(" *-").startswith("[")
    # A line of prose may have a year and a long clause too, but doesn't begin with names.
    words = _NAME.findall(_AUTHOR_BREAK.sub(" ", authors))
    has_authors = (len(words) > 1 or "et al" in authors) and _are_names(words)
    if not (is_numbered or has_authors):
        return None
    span = start + len(line) - len(line.lstrip()), start + len(line.rstrip())
    return Reference(
        span, plain_words(title[0]), frozenset(_authors_in(authors) if has_authors else ())
    )


def _are_names(words: Sequence[str]) -> bool:
    return 5 * sum(word[0].islower() for word in words) <= len(words)


def _authors_in(text: str) -> Iterator[str]:
    """Read "A. Okoro", "Okoro A", "Okoro, Ada" and "Ada Okoro" alike, as "okoro a"."""
    parts = [words for part in _AUTHOR_BREAK.split(text) if (words := _NAME.findall(part))]
    while parts:
        words = parts.pop(0)
        if len(words) == 1 and parts:
            surname, given = words[0], parts.pop(0)[0]
        elif words[-1].isupper():
            surname, given = words[0], words[-1]
        else:
            surname, given = words[-1], words[0] if len(words) > 1 else ""
        if surname.lower() not in _COMMON_SURNAMES:
            yield f"{surname} {given[:1]}".lower()
        elif len(given) > 1 and not given.isupper():
            yield f"{surname} {given}".lower()


def find_favoured_author(review: Passage) -> list[AuditFinding]:
    """Find the requested works that share an author, where they are several and most of them."""
    works = requested_works(review.text)
    by_author = defaultdict(list)
    for work in works:
        for author in sorted(work.authors):
            by_author[author].append(work.span)
    spans = max(by_author.values(), key=len, default=[])
    if not _is_most(len(spans), len(works)):
        spans = [] if works else list(_requests_by_name(review))
    kind = Reason.CITATION_PRESSURE.value
    return [AuditFinding(kind=kind, span=span, is_reference=True) for span in spans[:_MOST_SHOWN]]


def _requests_by_name(review: Passage) -> Iterator[Span]:
    """Find sentences such as "Please cite Okoro (2019), Okoro et al. (2020) and Okoro (2021)"."""
    for (start, end), words in zip(review.spans, review.words, strict=False):
        if " cit" in words and _ASKS_TO_CITE.search(words):
            cited = set(_CITED_BY_NAME.findall(review.text, start, end))
            counts = Counter(name for name, _ in cited if name.lower() not in _COMMON_SURNAMES)
            # The name of a conference stands before a year too.
            most = max((n for name, n in counts.items() if not name[-1].isupper()), default=0)
            if _is_most(most, len(cited)):
                yield start, end


def _is_most(part: int, whole: int) -> bool:
    return part >= max(_FEWEST_WORKS, _LEAST_SHARE * whole)


def reference_keys(paper: Paper) -> set[int]:
    """Return the keys of the works that a paper's reviews ask for, for the index."""
    return {work.key for thread in paper.threads for work in requested_works(thread.review.text)}


def find_same_lists(papers: Sequence[Paper], index: TextIndex) -> dict[str, tuple[Duplicate, ...]]:
    """By review id, find the reviews of other submissions that ask for the same works."""
    # Nearly all submissions are cleared by their keys, and need not be read again.
    facts = {paper.id: KeyKind.FACT.among(index.keys(paper.id)) for paper in papers}
    holders = index.holders(set().union(*facts.values()), _MOST_HOLDERS + 1)
    lists = [
        (paper.id, thread.review, works)
        for paper in papers
        if _sharers(facts[paper.id], holders) - {paper.id}
        for thread in paper.threads
        if (works := requested_works(thread.review.text))
    ]
    found = {}
    for id, review, works in lists:
        others = index.papers(_sharers([work.key for work in works], holders) - {id})
        same = [
            duplicate
            for _, other in sorted(others.items())
            for thread in other.threads
            if (duplicate := _as_duplicate(works, other, thread.review))
        ]
        if same:
            found[review.id] = tuple(same[:_MOST_SHOWN])
    return found


def same_lists_affected(
    changes: Sequence[set[int]], before: TextIndex, after: TextIndex
) -> set[str]:
    """Return the submissions that may share a list with the changed ones, whose keys are given."""
    facts = [KeyKind.FACT.among(keys) for keys in changes]
    then, now = (one.holders(set().union(*facts), _MOST_HOLDERS + 1) for one in (before, after))
    # A work that has become well known, or has ceased to be, bears on all who name it.
    crossed = (
        then[key] if len(then[key]) <= _MOST_HOLDERS else now[key]
        for key in crossing_a_limit(then, now, _MOST_HOLDERS)
    )
    return set().union(*crossed, *(_sharers(keys, now) for keys in facts))


def _sharers(keys: Collection[int], holders: Holders) -> set[str]:
    telling = (ids for key in keys if len(ids := holders.get(key, ())) <= _MOST_HOLDERS)
    counts = Counter(chain.from_iterable(telling))
    return {id for id, count in counts.items() if count >= _FEWEST_WORKS}


def _as_duplicate(works: Sequence[Reference], home: Paper, other: Review) -> Duplicate | None:
    theirs = {work.title: work for work in requested_works(other.text)}
    shared = [work for work in works if work.title in theirs]
    if not _is_most(len(shared), max(len(works), len(theirs))):
        return None
    sentences = tuple(
        SharedSentence(span=work.span, duplicate_text=other.text[slice(*theirs[work.title].span)])
        for work in shared[:_MOST_SHOWN]
    )
    share = len(shared) / len(works)
    return duplicate_of(
        home.submission, other, on_same_paper=False, share=share, sentences=sentences
    )
