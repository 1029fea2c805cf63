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

from ...core.audit import MatchingPaper, WrongPaper
from ...core.records import Review
from ...core.report import Reason
from ...core.venue import Paper
from .matcher import Passage, load_matcher
from .terms import Term, TermExtractor, Terms, summary_span
from .text_index import KeyKind, TextIndex, crossing_a_limit

Item = TypeVar("Item")


class TopicOverlap(NamedTuple):
    """What a review and a paper have in common. Terms are weighted by their rarity."""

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


# Fitted to planted swaps by `benchmarks/audit_similarity.py --fit`.
_WEIGHTS = TopicOverlap(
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
_GRAVE_DOUBT, _SOME_DOUBT = 1.6, -4.0
_PLAIN_FIT = -3.5
# How much better the other paper must fit. Less will do if it has a review that belongs here.
_PLAIN_GAP, _GAP_OF_A_SWAP = 6.5, 3.0

# Most reviews are cleared by their summary alone, without reading the rest.
_CLEARLY_ECHOED = 0.35
_MOST_CO_REVIEWS = 8
_MOST_REPEATS = 4
# Sums of weights. A term of the field, such as "pruning", weighs about 2, and a rare name 6.
_LEAST_SUMMARY, _FULL_SUMMARY, _LEAST_PAPER = 20.0, 35.0, 60.0
# A `foreign_theme` this large takes a rare name that is used three times, or the like.
_SUBJECT_OF_ITS_OWN = 2.7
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


def topic_keys(paper: Paper, extractor: TermExtractor) -> set[int]:
    """Return the keys of a paper's topics, and of the topics of its reviews that are in doubt."""
    subject = PaperTopic(paper, extractor)
    keys = {KeyKind.TOPIC.key_of(topic) for topic in subject.topics()}
    for doubt in subject.doubted:
        keys |= subject.stray_keys(doubt.review)
    return keys


def find_wrong_papers(
    papers: Sequence[Paper],
    keys: Mapping[str, Collection[int]],
    index: TextIndex,
    extractor: TermExtractor,
) -> dict[str, WrongPaper]:
    """Return a finding for each review that seems to be about another paper, by review id."""
    # Indexing has cleared most submissions already, and they need not be read again.
    topics = [
        PaperTopic(paper, extractor)
        for paper in papers
        if KeyKind.STRAY_TOPIC.among(keys.get(paper.id, ()))
    ]
    suspects = [
        _Suspect(topic, doubt, _as(KeyKind.TOPIC, topic.stray_keys(doubt.review)))
        for topic in topics
        for doubt in topic.doubted
    ]
    holders = index.holders(set().union(*(suspect.keys for suspect in suspects)), _MOST_HOLDERS)
    candidates = [suspect.candidates(holders) for suspect in suspects]
    others = index.papers(set().union(*candidates))
    read = {id: PaperTopic(paper, extractor) for id, paper in others.items()}
    return {
        suspect.doubt.review.id: finding
        for suspect, ids in zip(suspects, candidates, strict=True)
        if (finding := suspect.finding([read[id] for id in ids if id in read]))
    }


def wrong_papers_affected(
    changes: Sequence[set[int]], before: TextIndex, after: TextIndex
) -> set[str]:
    """Return the submissions with a review that may seem to be about one that changed.

    `changes` has, for each submission that changed, its old and new keys together.
    """
    topics = KeyKind.TOPIC.among(chain.from_iterable(changes))
    old, new = (index.holders(topics, _MOST_HOLDERS) for index in (before, after))
    strays = after.holders(_as(KeyKind.STRAY_TOPIC, topics), _MOST_STRAYS)
    crossing = set(crossing_a_limit(old, new, _MOST_HOLDERS - 1))
    affected = {id for key in _as(KeyKind.STRAY_TOPIC, crossing) for id in strays[key]}
    for own in changes:
        shared = Counter(id for key in _as(KeyKind.STRAY_TOPIC, own & topics) for id in strays[key])
        affected.update(id for id, count in shared.items() if count >= _FEWEST_SHARED_TOPICS)
    return affected


def _as(kind: KeyKind, keys: set[int]) -> set[int]:
    return set(map(kind.key, keys))


class ReviewTerms:
    """The terms of a review's summary and of its whole text."""

    def __init__(self, review: Review, extractor: TermExtractor) -> None:
        self.id, self._sections, self._extractor = review.id, review.sections, extractor
        self.span = summary_span(review)
        self.summary_text = review.text[slice(*self.span)]
        self.summary = extractor.read(self.summary_text)
        self.summary_size = extractor.total(self.summary.distinct)

    @cached_property
    def whole(self) -> Terms:
        # A reviewer with one thing to say pastes it under every question.
        answers = dict.fromkeys(section.text for section in self._sections)
        return self._extractor.read(" ".join(answers))

    @cached_property
    def can_be_judged(self) -> bool:
        """Whether the summary describes some work in particular, in the lexicon's language."""
        words = self.summary.in_order
        return (
            self.summary_size >= _LEAST_SUMMARY
            and sum(map(self._extractor.knows, words)) >= _LEAST_KNOWN_WORDS * len(words)
            and _DESCRIBES.search(self.summary_text) is not None
        )

    @cached_property
    def reports_a_breach(self) -> bool:
        """Whether the summary may be a note to the chairs, which is about no paper's subject."""
        reasons = {one.check.reason for one in load_matcher().find(Passage(self.summary_text))}
        return not reasons.isdisjoint((Reason.POLICY_VIOLATION, Reason.DECLINED))

    @cached_property
    def is_a_full_account(self) -> bool:
        """A short or general summary, or an opinion in its place, names little of any paper."""
        is_opinion = _FIRST_PERSON.search(self.summary_text) is not None
        return self.summary_size >= _FULL_SUMMARY and not is_opinion and not self.reports_a_breach

    @cached_property
    def introduced_names(self) -> set[Term]:
        text, extractor = self.summary_text, self._extractor
        return {
            term
            for name in _NAME.finditer(text)
            if _INTRODUCES.search(text, max(name.start() - _INTRODUCTION_REACH, 0), name.start())
            for term in extractor.read(name[0]).distinct
            if extractor.weight(term) >= _LEAST_NAME_WEIGHT
        }

    def repeats(self, other: "ReviewTerms") -> bool:
        ours, theirs = self.summary.distinct, other.summary.distinct
        return len(ours & theirs) > _SAME_SUMMARY * len(ours | theirs)


class _Doubt(NamedTuple):
    """A review that may be about another paper, with the log odds that it is."""

    review: ReviewTerms
    overlap: TopicOverlap
    odds: float


class PaperTopic:
    """What a submission is about, by its own account and its reviewers'."""

    def __init__(self, paper: Paper, extractor: TermExtractor) -> None:
        self.paper, self._extractor = paper, extractor
        submission = paper.submission
        self._title = extractor.read(submission.title)
        # The common word between them keeps the title's last term from pairing with the next.
        self._abstract = extractor.read(f"{submission.title} and {submission.abstract}")
        reviews = sorted(
            (t.review for t in paper.threads if t.review.sections), key=attrgetter("id")
        )
        self.reviews = [ReviewTerms(review, extractor) for review in reviews]
        self._accounts = [self._abstract, *(review.summary for review in self.reviews)]
        # One review of another paper adds nothing here, since two accounts must agree.
        self._echoes = _after_the_first([terms.distinct for terms in self._accounts])

    @cached_property
    def doubted(self) -> list[_Doubt]:
        """The reviews that may be about another paper."""
        total, agreed, found = self._extractor.total, set(self._echoes), []
        for review in self.reviews:
            if total(review.summary.distinct & agreed) < _CLEARLY_ECHOED * review.summary_size:
                overlap = self.overlap(review, self.co_reviews(review))
                if overlap and (odds := _log_odds(overlap)) > _SOME_DOUBT:
                    found.append(_Doubt(review, overlap, odds))
        return found

    def odds_against(self, stranger: ReviewTerms) -> float:
        """Return the log odds that another paper's review is not about this one."""
        # A copy of that review on this paper would make any paper fit.
        others = [review for review in self.co_reviews(stranger) if not review.repeats(stranger)]
        overlap = self.overlap(stranger, others)
        return _log_odds(overlap) if overlap else math.inf

    def co_reviews(self, review: ReviewTerms) -> list[ReviewTerms]:
        return list(islice((r for r in self.reviews if r is not review), _MOST_CO_REVIEWS))

    def overlap(
        self, review: ReviewTerms, co_reviews: Sequence[ReviewTerms]
    ) -> TopicOverlap | None:
        """Compare a review with this paper. Return None where there is too little to go by."""
        total, weight = self._extractor.total, self._extractor.weight
        summary, whole, title = review.summary.distinct, review.whole, self._title.distinct
        accounts = [self._abstract, *(other.summary for other in co_reviews)]
        texts = [self._abstract.distinct, *(other.whole.distinct for other in co_reviews)]
        summed_up = set().union(*(terms.distinct for terms in accounts))
        said = summed_up.union(*texts)
        if not review.can_be_judged or (paper_size := total(said)) < _LEAST_PAPER:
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
        return TopicOverlap(
            core_named=math.log(core_share + 0.02),
            pairs_named=math.log(
                (len(pairs.intersection(pairwise(whole.in_order))) + 0.5) / (len(pairs) + 3)
            ),
            title_named=(total(title & whole.distinct) + 1) / (total(title) + 2),
            summary_echoed=total(summary & summed_up) / review.summary_size,
            review_echoed=total(whole.distinct & said) / (total(whole.distinct) + 1),
            foreign_theme=math.log(max(theme, 0) + 5),
            foreign_name=float(not review.introduced_names.isdisjoint(foreign)),
            summary_size=math.log(review.summary_size),
            paper_size=math.log(paper_size),
        )

    def topics(self) -> list[bytes]:
        """Return the terms and pairs by which a review that belongs here would find this paper."""
        mentions = Counter([*self._echoes, *self._title.distinct, *self._abstract.repeated])
        accounts = (self._title, *self._accounts[:_MOST_CO_REVIEWS])
        pairs = Counter(_after_the_first([terms.pairs for terms in accounts]))
        return self._weightiest(mentions, pairs, _TOPICS)

    def stray_keys(self, review: ReviewTerms) -> set[int]:
        """Return a doubted review's keys, by which a change to its real paper finds it."""
        counts = review.whole.counts
        terms = {term: min(counts[term], _MOST_REPEATS) for term in review.summary.distinct}
        pairs = {pair: min(terms[pair[0]], terms[pair[1]]) for pair in review.summary.pairs}
        return set(map(KeyKind.STRAY_TOPIC.key_of, self._weightiest(terms, pairs, _STRAY_TOPICS)))

    def _weightiest(
        self, terms: Mapping[Term, int], pairs: Mapping[tuple[Term, Term], int], most: int
    ) -> list[bytes]:
        """Return the `most` weightiest terms, and as many pairs."""
        weight = self._extractor.weight
        single = [(weight(term) ** 2 * count, term) for term, count in terms.items()]
        double = [((weight(a) + weight(b)) * n, b"%b %b" % (a, b)) for (a, b), n in pairs.items()]
        return [topic for ranked in (single, double) for _, topic in sorted(ranked)[-most:]]


@dataclass(frozen=True, slots=True)
class _Suspect:
    """A doubted review, while the paper that it may be about is looked for."""

    paper: PaperTopic
    doubt: _Doubt
    keys: set[int]
    """The keys that the paper which it is really about would hold."""

    def candidates(self, holders: Mapping[int, Sequence[str]]) -> list[str]:
        found = (holders.get(key, ()) for key in self.keys)
        votes = Counter(chain.from_iterable(ids for ids in found if len(ids) < _MOST_HOLDERS))
        del votes[self.paper.paper.id]
        fewest = max(_FEWEST_SHARED_TOPICS, max(votes.values(), default=0) - 1)
        often = [id for id, count in votes.items() if count >= fewest]
        return sorted(often, key=lambda id: (-votes[id], id))[:_MOST_COMPARED]

    def finding(self, candidates: Sequence[PaperTopic]) -> WrongPaper | None:
        review = self.doubt.review
        match = next((_as_match(other.paper) for other in candidates if self._fits(other)), None)
        # A review in general words names little of its paper, but has no other subject either.
        has_own_subject = self.doubt.overlap.foreign_theme > _SUBJECT_OF_ITS_OWN
        is_grave = self.doubt.odds > _GRAVE_DOUBT and has_own_subject and review.is_a_full_account
        if not (is_grave or match):
            return None
        return WrongPaper(summary=review.span, match=match, rests_on_match=not is_grave)

    def _fits(self, other: PaperTopic) -> bool:
        """Tell whether the review fits the other paper plainly better than its own."""
        review, _, odds = self.doubt
        odds_there = other.odds_against(review)
        gap = odds - odds_there
        if odds_there > _PLAIN_FIT or gap < _GAP_OF_A_SWAP:
            return False
        is_telling = review.is_a_full_account or (
            odds > _GRAVE_DOUBT and not review.reports_a_breach
        )
        return (gap > _PLAIN_GAP and is_telling) or any(
            theirs.odds - self.paper.odds_against(theirs.review) > _GAP_OF_A_SWAP
            for theirs in other.doubted[:_MOST_CO_REVIEWS]
        )


def _log_odds(overlap: TopicOverlap) -> float:
    return _INTERCEPT + math.fsum(map(mul, _WEIGHTS, overlap))


def _after_the_first(sets: Sequence[set[Item]]) -> list[Item]:
    """List each item once for every set that has it, except the first such set."""
    seen: set[Item] = set()
    again: list[Item] = []
    for items in sets:
        again += items & seen
        seen |= items
    return again


def _as_match(paper: Paper) -> MatchingPaper:
    submission = paper.submission
    return MatchingPaper(
        submission_id=submission.id,
        number=submission.number,
        title=submission.title,
        abstract_opening=shorten(submission.abstract, _ABSTRACT_OPENING, placeholder=" …"),
    )
