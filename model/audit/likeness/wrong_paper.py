"""Finds reviews that are about another paper.

A logistic model weighs how a review's terms differ from those of the title, the abstract and the
co-reviews. Grave doubt raises the check alone. Slighter doubt raises it only if the review plainly
fits another submission, which the index finds by the terms that are out of place.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise
from operator import attrgetter, mul
from textwrap import shorten
from typing import NamedTuple, TypeVar

from ....core.likeness import Match, WrongPaper
from ....core.records import Review
from ....core.venue import Dossier
from .index import Index, Kind
from .terms import Glossary, Term, Terms, summary_span

Item = TypeVar("Item")


class Signs(NamedTuple):
    """How a review stands to a paper. Amounts of terms are weighted by their rarity."""

    core_named: float
    """The log of the share of the paper's recurring terms that the review uses."""
    pairs_named: float
    """The same for the pairs of terms in the abstract and the other summaries."""
    title_named: float
    summary_echoed: float
    """The share of the summary's terms that the abstract or another summary has."""
    review_echoed: float
    """The share of the review's terms that the abstract or another review has."""
    foreign_theme: float
    """The log of the summary's terms that recur in the review, and that nobody else uses."""
    foreign_name: float
    """1 if the summary introduces a name that nobody else uses."""
    summary_size: float
    paper_size: float
    """The logs of how much there is on each side to go by."""


# Fitted to planted swaps by `benchmarks/audit_likeness.py --fit`.
_WEIGHTS = Signs(
    core_named=-1.42,
    pairs_named=-0.94,
    title_named=-1.87,
    summary_echoed=-4.65,
    review_echoed=-9.29,
    foreign_theme=1.89,
    foreign_name=1.27,
    summary_size=-1.31,
    paper_size=1.76,
)
_INTERCEPT = -15.65
# Limits on the model's log odds.
_GRAVE_DOUBT, _SOME_DOUBT = 1.5, -4.0
_PLAIN_FIT = -3.5
# How much better the other paper must fit. Less will do if it has a review that belongs here.
_PLAIN_GAP, _GAP_OF_A_SWAP = 6.5, 3.0

# Most reviews are cleared by their summary alone, without reading the rest.
_CLEARLY_ECHOED = 0.35
_MOST_CO_REVIEWS = 8
_MOST_REPEATS = 4
# Sums of weights. A term of the field, such as "pruning", weighs about 2, and a rare name 6.
_LEAST_SUMMARY, _LEAST_PAPER = 20.0, 60.0
_LEAST_KNOWN_WORDS = 0.7

_TOPICS, _STRAY_TOPICS = 10, 20
# A topic that so many submissions hold points to none of them.
_MOST_HOLDERS = 60
_MOST_STRAYS = 1000
_FEWEST_SHARED_TOPICS = 2
_MOST_COMPARED = 2
_SAME_SUMMARY = 0.7
_ABSTRACT_OPENING = 400

_NAME = re.compile(r"\b[A-Za-z][a-z0-9]{0,20}[A-Z][A-Za-z0-9]*")
_INTRODUCES = re.compile(
    r"\b(?:propos|introduc|present|releas|develop|called|named|termed|dubbed)", re.IGNORECASE
)
# A refusal or a note to the chairs is about no paper at all, and has none of these.
_DESCRIBES = re.compile(
    r"\b(?:propos|introduc(?:e|ing)|present(?:s|ed|ing)?\b|stud(?:y|ie)|investigat|develop|explor"
    r"|analy[sz]|address|consider|examin|describes|focus|aims?\b|tackl|provid|design|extend"
    r"|demonstrat|shows|proves?\b|evaluates|releas|method|approach|framework|benchmark|algorithm"
    r"|offers|contributes|deals with|is about)",
    re.IGNORECASE,
)
_FIRST_PERSON = re.compile(r"\b(?:I(?=[ '’][a-z])|[Mm]y\b)")
_INTRODUCTION_REACH = 90
_LEAST_NAME_WEIGHT = 4.5


def topic_keys(dossier: Dossier, glossary: Glossary) -> set[int]:
    paper = Paper(dossier, glossary)
    keys = {Kind.TOPIC.key_of(topic) for topic in paper.topics()}
    for reading, _ in paper.doubted:
        keys |= paper.stray_keys(reading)
    return keys


def find_wrong_papers(
    dossiers: Sequence[Dossier],
    keys: Mapping[str, Collection[int]],
    index: Index,
    glossary: Glossary,
) -> dict[str, WrongPaper]:
    """By review id, for the reviews that seem to be about another paper."""
    # Indexing has cleared most submissions already, and they need not be read again.
    papers = [Paper(d, glossary) for d in dossiers if Kind.STRAY_TOPIC.among(keys.get(d.id, ()))]
    doubts = [
        _Doubt(paper, reading, odds, _as(Kind.TOPIC, paper.stray_keys(reading)))
        for paper in papers
        for reading, odds in paper.doubted
    ]
    holders = index.holders(set().union(*(doubt.keys for doubt in doubts)), _MOST_HOLDERS)
    candidates = [doubt.candidates(holders) for doubt in doubts]
    others = index.dossiers(set().union(*candidates))
    read = {id: Paper(dossier, glossary) for id, dossier in others.items()}
    return {
        doubt.reading.review.id: finding
        for doubt, ids in zip(doubts, candidates, strict=True)
        if (finding := doubt.settle([read[id] for id in ids if id in read]))
    }


def wrong_papers_affected(before: set[int], after: set[int], index: Index) -> set[str]:
    """The submissions with a review that may seem to be about one that had or has these keys."""
    topics = Kind.TOPIC.among(before | after)
    changed = topics & (before ^ after)
    counts = index.holders(changed, _MOST_HOLDERS + 1)
    at_limit = {
        key for key in changed if len(counts.get(key, ())) + (key not in after) == _MOST_HOLDERS
    }
    strays = index.holders(_as(Kind.STRAY_TOPIC, topics), _MOST_STRAYS)
    shared = Counter(chain.from_iterable(strays.values()))
    return {id for id, count in shared.items() if count >= _FEWEST_SHARED_TOPICS}.union(
        *(strays.get(key, ()) for key in _as(Kind.STRAY_TOPIC, at_limit))
    )


def _as(kind: Kind, keys: set[int]) -> set[int]:
    return set(map(kind.key, keys))


class Reading:
    """A review's terms."""

    def __init__(self, review: Review, glossary: Glossary) -> None:
        self.review, self._glossary = review, glossary
        self.span = summary_span(review)
        self.summary_text = review.text[slice(*self.span)]
        self.summary = glossary.read(self.summary_text)
        self.summary_size = glossary.total(self.summary.distinct)

    @cached_property
    def whole(self) -> Terms:
        # A reviewer with one thing to say pastes it under every question.
        answers = dict.fromkeys(section.text for section in self.review.sections)
        return self._glossary.read(" ".join(answers))

    @cached_property
    def can_be_judged(self) -> bool:
        """Whether the summary describes some work in particular, in the lexicon's language."""
        words = self.summary.in_order
        return (
            self.summary_size >= _LEAST_SUMMARY
            and sum(map(self._glossary.knows, words)) >= _LEAST_KNOWN_WORDS * len(words)
            and _DESCRIBES.search(self.summary_text) is not None
        )

    @cached_property
    def introduced_names(self) -> set[Term]:
        text, glossary = self.summary_text, self._glossary
        return {
            term
            for name in _NAME.finditer(text)
            if _INTRODUCES.search(text, max(name.start() - _INTRODUCTION_REACH, 0), name.start())
            for term in glossary.read(name[0]).distinct
            if glossary.weight(term) >= _LEAST_NAME_WEIGHT
        }

    def repeats(self, other: "Reading") -> bool:
        ours, theirs = self.summary.distinct, other.summary.distinct
        return len(ours & theirs) > _SAME_SUMMARY * len(ours | theirs)


class Paper:
    """What a submission is about, by its own account and its reviewers'."""

    def __init__(self, dossier: Dossier, glossary: Glossary) -> None:
        self.dossier, self._glossary = dossier, glossary
        submission = dossier.submission
        self._title = glossary.read(submission.title)
        # The common word between them keeps the title's last term from pairing with the next.
        self._abstract = glossary.read(f"{submission.title} and {submission.abstract}")
        reviews = sorted(
            (t.review for t in dossier.threads if t.review.sections), key=attrgetter("id")
        )
        self.readings = [Reading(review, glossary) for review in reviews]
        self._accounts = [self._abstract, *(reading.summary for reading in self.readings)]
        # One review of another paper adds nothing here, since two accounts must agree.
        self._echoes = _after_the_first([terms.distinct for terms in self._accounts])

    @cached_property
    def doubted(self) -> list[tuple[Reading, float]]:
        """The reviews that may be about another paper, each with its log odds."""
        total, agreed, found = self._glossary.total, set(self._echoes), []
        for reading in self.readings:
            if total(reading.summary.distinct & agreed) < _CLEARLY_ECHOED * reading.summary_size:
                signs = self.signs(reading, self.co_reviews(reading))
                if signs and (odds := _log_odds(signs)) > _SOME_DOUBT:
                    found.append((reading, odds))
        return found

    def odds_against(self, stranger: Reading) -> float:
        """The log odds that another paper's review is not about this one."""
        # A copy of that review on this paper would make any paper fit.
        others = [reading for reading in self.co_reviews(stranger) if not reading.repeats(stranger)]
        signs = self.signs(stranger, others)
        return _log_odds(signs) if signs else math.inf

    def co_reviews(self, reading: Reading) -> list[Reading]:
        return list(islice((r for r in self.readings if r is not reading), _MOST_CO_REVIEWS))

    def signs(self, reading: Reading, co_reviews: Sequence[Reading]) -> Signs | None:
        """None where there is too little to go by."""
        total, weight = self._glossary.total, self._glossary.weight
        summary, whole, title = reading.summary.distinct, reading.whole, self._title.distinct
        accounts = [self._abstract, *(other.summary for other in co_reviews)]
        texts = [self._abstract.distinct, *(other.whole.distinct for other in co_reviews)]
        summed_up = set().union(*(terms.distinct for terms in accounts))
        said = summed_up.union(*texts)
        if not reading.can_be_judged or (paper_size := total(said)) < _LEAST_PAPER:
            return None
        # Each mention of a term after its first counts, so this list repeats what matters most.
        core = [*title, *title, *self._abstract.repeated]
        core += _after_the_first([terms.distinct for terms in accounts])
        core += _after_the_first([terms & summed_up for terms in texts])
        pairs = set().union(*(terms.pairs for terms in accounts))
        foreign = summary - said
        theme = math.fsum(
            weight(term) * min(whole.counts[term] - 1, _MOST_REPEATS) for term in foreign
        )
        # The small constants keep a share of very little from being extreme.
        core_share = (total(filter(whole.distinct.__contains__, core)) + 1) / (total(core) + 10)
        return Signs(
            core_named=math.log(core_share + 0.02),
            pairs_named=math.log(
                (len(pairs.intersection(pairwise(whole.in_order))) + 0.5) / (len(pairs) + 3)
            ),
            title_named=(total(title & whole.distinct) + 1) / (total(title) + 2),
            summary_echoed=total(summary & summed_up) / reading.summary_size,
            review_echoed=total(whole.distinct & said) / (total(whole.distinct) + 1),
            foreign_theme=math.log(max(theme, 0) + 5),
            foreign_name=float(not reading.introduced_names.isdisjoint(foreign)),
            summary_size=math.log(reading.summary_size),
            paper_size=math.log(paper_size),
        )

    def topics(self) -> list[bytes]:
        """The terms and pairs by which a review that belongs here would find this paper."""
        mentions = Counter([*self._echoes, *self._title.distinct, *self._abstract.repeated])
        accounts = (self._title, *self._accounts[:_MOST_CO_REVIEWS])
        pairs = Counter(_after_the_first([terms.pairs for terms in accounts]))
        return self._weightiest(mentions, pairs, _TOPICS)

    def stray_keys(self, reading: Reading) -> set[int]:
        """They are indexed too, so that a change to the paper it is about finds this review."""
        counts = reading.whole.counts
        terms = {term: min(counts[term], _MOST_REPEATS) for term in reading.summary.distinct}
        pairs = {pair: min(terms[pair[0]], terms[pair[1]]) for pair in reading.summary.pairs}
        return set(map(Kind.STRAY_TOPIC.key_of, self._weightiest(terms, pairs, _STRAY_TOPICS)))

    def _weightiest(
        self, terms: Mapping[Term, int], pairs: Mapping[tuple[Term, Term], int], most: int
    ) -> list[bytes]:
        """So many terms, and as many pairs."""
        weight = self._glossary.weight
        single = [(weight(term) ** 2 * count, term) for term, count in terms.items()]
        double = [((weight(a) + weight(b)) * n, b"%b %b" % (a, b)) for (a, b), n in pairs.items()]
        return [topic for ranked in (single, double) for _, topic in sorted(ranked)[-most:]]


@dataclass(frozen=True, slots=True)
class _Doubt:
    paper: Paper
    reading: Reading
    odds: float
    keys: set[int]
    """Those that the paper it is about would hold."""

    def candidates(self, holders: Mapping[int, Sequence[str]]) -> list[str]:
        found = (holders.get(key, ()) for key in self.keys)
        votes = Counter(chain.from_iterable(ids for ids in found if len(ids) < _MOST_HOLDERS))
        del votes[self.paper.dossier.id]
        fewest = max(_FEWEST_SHARED_TOPICS, max(votes.values(), default=0) - 1)
        often = [id for id, count in votes.items() if count >= fewest]
        return sorted(often, key=lambda id: (-votes[id], id))[:_MOST_COMPARED]

    def settle(self, candidates: Sequence[Paper]) -> WrongPaper | None:
        match = next((_as_match(other.dossier) for other in candidates if self._fits(other)), None)
        # An opinion in the place of a summary often names nothing of its paper, and is no fault.
        is_opinion = _FIRST_PERSON.search(self.reading.summary_text) is not None
        is_grave = self.odds > _GRAVE_DOUBT and not is_opinion
        if not (is_grave or match):
            return None
        return WrongPaper(summary=self.reading.span, match=match, rests_on_match=not is_grave)

    def _fits(self, other: Paper) -> bool:
        odds_there = other.odds_against(self.reading)
        gap = self.odds - odds_there
        if odds_there > _PLAIN_FIT or gap < _GAP_OF_A_SWAP:
            return False
        return gap > _PLAIN_GAP or any(
            odds - self.paper.odds_against(reading) > _GAP_OF_A_SWAP
            for reading, odds in other.doubted[:_MOST_CO_REVIEWS]
        )


def _log_odds(signs: Signs) -> float:
    return _INTERCEPT + math.fsum(map(mul, _WEIGHTS, signs))


def _after_the_first(sets: Sequence[set[Item]]) -> list[Item]:
    """Each item, once for every set that has it but the first."""
    seen: set[Item] = set()
    again: list[Item] = []
    for items in sets:
        again += items & seen
        seen |= items
    return again


def _as_match(dossier: Dossier) -> Match:
    submission = dossier.submission
    return Match(
        submission_id=submission.id,
        number=submission.number,
        title=submission.title,
        abstract_opening=shorten(submission.abstract, _ABSTRACT_OPENING, placeholder=" …"),
    )
