"""Cuts reviews into points, weighs them, and groups those that are one concern."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

import numpy as np

from ...core.concerns import QuoteSource
from ...core.predictions import Floats, Integers, ReviewPart
from ...core.venue import Thread
from ..kernels.concerns import TERMS, sum_rows
from ..rebuttal.cues import additions
from ..text.sentences import FormText
from .forum import (
    ForumText,
    Label,
    Mark,
    Mask,
    Ranges,
    SentenceRole,
    after,
    as_ranges,
    before,
    columns,
    heads_minor_points,
    singly,
)
from .weights import ConcernModel

# How sure the model must be to cut within a paragraph, and between two paragraphs.
_CUT_IN_A_LINE, _CUT_AT_A_LINE = 0.6, 0.3
_IS_A_POINT, _MAY_BE_A_POINT, _IS_A_FRAME = 0.55, 0.4, 0.4
_CRITICAL_PARTS = ReviewPart.WEAKNESSES, ReviewPart.QUESTIONS
_LIES_IN_A_POINT = 0.3
_CITES = 0.15
_STATES_A_POINT = 0.5
_IS_MINOR = 0.5
_LONGEST_LEAD = 30
_REWRITTEN_SHARE = 0.6
_LIST_MARKS = [Mark.NAMED, Mark.NUMBERED, Mark.LETTERED, Mark.BULLET]


class Statement(IntEnum):
    """The outputs of `ConcernModel.statements`. Each of the first three implies those before it."""

    RAISES = 0
    """It criticises or asks, and does not merely praise, sum up or announce."""
    STANDS_ALONE = 1
    CRITICISES = 2
    MINOR = 3


@dataclass(frozen=True, slots=True, eq=False)
class ReviewText:
    """The sentences of one review. Arrays have a row for each."""

    thread: Thread
    sentences: Integers
    """Their numbers in the forum. Those added after the response are left out."""
    added: Integers
    parts: Integers
    starts_part: Integers
    features: Floats


@dataclass(frozen=True, slots=True, eq=False)
class RaisedPoint:
    review_id: str
    sentences: range
    """In the forum."""
    part: ReviewPart
    label: Label | None
    """The number that its writer gave it."""
    place: int
    """Its place in its part of the review, from 1."""
    statements: Floats
    """(sentences, Statement)."""
    is_minor: bool


def read_review(forum: ForumText, thread: Thread) -> ReviewText:
    own = np.array(forum.sentences(QuoteSource.REVIEW, thread.id), np.int64)
    spans = [forum.spans[sentence] for sentence in own.tolist()]
    form = FormText.of(thread.review)
    parts = form.parts_of(spans).astype(np.int64)
    starts = np.array([start for start, _ in spans], np.int64)
    fields = np.searchsorted([start for start, _ in form.fields], starts, side="right")
    is_added = np.zeros(len(own), bool)
    for start, end in additions(thread) if thread.responses else ():
        is_added |= (start <= starts) & (starts < end)
    if is_added.sum() > _REWRITTEN_SHARE * len(own):
        is_added[:] = False
    sentences, parts, fields = own[~is_added], parts[~is_added], fields[~is_added]
    starts_part = np.diff(fields * len(ReviewPart) + parts, prepend=-1) != 0
    starts_part[1:] |= np.diff(sentences) > 1

    meanings = forum.meanings(singly(sentences))
    like_previous = np.einsum("ij,ij->i", meanings, before(meanings))
    context = columns(forum.roles[sentences], forum.shapes[sentences], like_previous)
    place = np.arange(len(sentences))
    features = columns(
        context,
        before(context),
        after(context),
        parts[:, None] == np.arange(len(ReviewPart)),
        starts_part,
        place / max(len(place), 1),
        np.log1p(place),
    )
    return ReviewText(thread, sentences, own[is_added], parts, starts_part, features)


def statement_features(forum: ForumText, review: ReviewText, model: ConcernModel) -> Floats:
    return columns(review.features, forum.roles_of_ends(model.roles, review.sentences))


def find_points(forum: ForumText, review: ReviewText, model: ConcernModel) -> list[RaisedPoint]:
    """List the points of a review in the order written."""
    begins, lies_in_point = forum.chances(model.cuts, review.sentences, review.features).T
    statements = forum.chances(
        model.statements, review.sentences, statement_features(forum, review, model)
    )
    marks = forum.marks[review.sentences]
    raises = statements[:, Statement.RAISES] * np.minimum(lies_in_point / _LIES_IN_A_POINT, 1)
    roles = forum.roles[review.sentences]
    raises *= ~marks[:, Mark.REFERENCE] * (1 - roles[:, SentenceRole.FILLS_A_FIELD])
    cites = roles[:, SentenceRole.CITATION].tolist()
    is_listed = np.any(marks[:, _LIST_MARKS], axis=1)
    announces = marks[:, Mark.COLON] & (statements[:, Statement.STANDS_ALONE] < _STATES_A_POINT)
    raises[announces & np.roll(is_listed, -1)] = 0
    is_frame = (marks[:, Mark.ENDS_LINE] & (raises < _IS_A_FRAME)).tolist()
    under_minor, raised = under_minor_heading(forum, review), raises.tolist()
    points = []
    places: Counter[ReviewPart] = Counter()
    for item in _items(forum, review, begins, statements):
        first, part = item.start, ReviewPart(review.parts[item.start])
        # A doubtful item among the weaknesses or questions is folded, and not dropped.
        surest = max(raised[first : item.stop])
        least = _MAY_BE_A_POINT if part in _CRITICAL_PARTS else _IS_A_POINT
        if surest < least or min(cites[first : item.stop]) > _CITES:
            continue
        # A heading such as "Weaknesses:" is no part of the point that follows it.
        while is_frame[first] and not is_listed[first]:
            first += 1
        numbered = next((row for row in item[:2] if is_listed[row]), None)
        labels = () if numbered is None else forum.labels[review.sentences[numbered]]
        own = statements[first : item.stop]
        minor = own[:, Statement.MINOR] @ own[:, Statement.RAISES] / own[:, Statement.RAISES].sum()
        places[part] += 1
        points.append(
            RaisedPoint(
                review_id=review.thread.id,
                sentences=range(review.sentences[first], review.sentences[item.stop - 1] + 1),
                part=part,
                label=labels[0] if labels else None,
                place=places[part],
                statements=own,
                is_minor=bool(under_minor[first] or minor > _IS_MINOR or surest < _IS_A_POINT),
            )
        )
    return points


def under_minor_heading(forum: ForumText, review: ReviewText) -> Mask:
    """Tell which sentences the reviewer put under a heading such as "Typos"."""
    marks = forum.marks[review.sentences]
    is_listed = np.any(marks[:, _LIST_MARKS], axis=1)
    is_heading = marks[:, Mark.TITLE] | (marks[:, Mark.COLON] & marks[:, Mark.ENDS_LINE])
    is_marked = marks[:, [Mark.COLON, Mark.HEADING, Mark.EMPHASIS]].any(axis=1)
    starts_section = review.starts_part | (marks[:, Mark.TITLE] & is_marked & ~is_listed)
    flags, is_minor, is_inline = np.zeros(len(marks), bool), False, False
    for row in np.flatnonzero(review.starts_part | marks[:, Mark.STARTS_LINE]).tolist():
        text = forum.text(review.sentences[row])
        if heads_minor_points(text) and (is_heading[row] or ":" in text[:_LONGEST_LEAD]):
            # "Minor: ..." marks its own line, and "Minor comments:" all of its section.
            flags[row:], is_minor, is_inline = True, True, is_listed[row] or not is_heading[row]
        elif is_minor and (is_inline or starts_section[row]):
            flags[row:] = is_minor = False
    return flags


def _items(
    forum: ForumText, review: ReviewText, begins: Floats, statements: Floats
) -> Iterator[range]:
    """Cut the review where its writer did. Where the markup is silent, `begins` decides."""
    marks = forum.marks[review.sentences].tolist()
    states = (statements[:, Statement.STANDS_ALONE] > _STATES_A_POINT).tolist()
    items: list[_Item] = []
    for row, sentence in enumerate(review.sentences.tolist()):
        own, above = marks[row], marks[row - 1]
        kind = next((mark for mark in _LIST_MARKS if own[mark]), None)
        new = _Item(row, kind, forum.indents[sentence])
        is_led_into = above[Mark.COLON] or above[Mark.TITLE]
        if review.starts_part[row]:
            is_cut = True
        elif not own[Mark.STARTS_LINE] and items[-1].kind:
            is_cut = kind is items[-1].kind
        elif not own[Mark.STARTS_LINE]:
            is_cut = not is_led_into and (bool(kind) or begins[row] > _CUT_IN_A_LINE)
        elif kind:
            is_cut = not items[-1].takes(new, is_led_into)
        elif own[Mark.REFERENCE]:
            is_cut = not is_led_into and not above[Mark.REFERENCE]
        elif own[Mark.DISPLAY] or (is_led_into and not (items[-1].kind and own[Mark.TITLE])):
            is_cut = False
        else:
            is_cut = own[Mark.TITLE] or above[Mark.REFERENCE] or begins[row] > _CUT_AT_A_LINE
        if is_cut:
            items.append(new)
        items[-1].is_stated |= states[row]
    for first, stop in pairwise([*(item.first for item in items), len(marks)]):
        yield range(first, stop)


@dataclass(slots=True)
class _Item:
    """An entry of a list, or a paragraph, as far as it has been read."""

    first: int
    kind: Mark | None
    indent: int
    is_stated: bool = False
    """One of its sentences states a point."""
    has_bullets: bool = False

    def takes(self, entry: "_Item", is_led_into: bool) -> bool:
        """Take in a list's entry if it belongs here, and tell whether it does.

        A list within a point belongs to that point. One under a mere topic is a list of points.
        """
        if self.kind and entry.kind:
            is_lower = _LIST_MARKS.index(entry.kind) > _LIST_MARKS.index(self.kind)
            is_within = (
                is_lower
                or entry.indent > self.indent + 1
                or (is_led_into and entry.kind != self.kind)
            )
        else:
            is_within = entry.kind is Mark.BULLET and (is_led_into or self.has_bullets)
        if is_within and self.is_stated:
            self.has_bullets = True
        elif is_led_into and entry.first == self.first + 1 and (is_within or not self.kind):
            # A lone title or lead-in goes with the first entry of its list.
            self.kind, self.indent, self.is_stated = entry.kind, entry.indent, False
        else:
            return False
        return True


# Each point is compared with at most this many others, so a freak submission stays affordable.
MOST_COMPARED = 200
SAME_CONCERN = 0.7
_LEAST_SIMILARITY = 0.25
_COMMON, _STOP_WORD = 2.5, 0.7
_LONG_HEADLINE = 28
_QUESTION_WEIGHT, _DANGLING = 0.25, 0.1
_GOOD_HEADLINE = 0.8
# Of the two outputs of `ConcernModel.reasons`: repeated words, and repeated meaning.
_SHARES_OF_REASONS = np.array([0.85, 0.15])


@dataclass(frozen=True, slots=True, eq=False)
class PointWeights:
    """Each point's headline and weight."""

    headlines: Ranges
    weights: Floats


def weigh(forum: ForumText, points: Sequence[RaisedPoint], model: ConcernModel) -> PointWeights:
    """Choose each point's headline, and weigh the point by what meta-reviews tend to repeat."""
    sentences, features = reason_features(forum, points)
    reasons = forum.chances(model.reasons, sentences, features) @ _SHARES_OF_REASONS
    statements = np.concatenate([point.statements for point in points])
    stands_alone, criticises = statements[:, [Statement.STANDS_ALONE, Statement.CRITICISES]].T
    quality = _QUESTION_WEIGHT * stands_alone + (1 - _QUESTION_WEIGHT) * criticises
    quality *= np.minimum(_LONG_HEADLINE / np.maximum(forum.lengths[sentences], 1), 1)
    # A sentence that leads into something is not complete without it.
    is_last = np.isin(sentences, [point.sentences[-1] for point in points])
    quality[forum.marks[sentences, Mark.COLON] & is_last] *= _DANGLING
    quality = np.minimum(quality / _GOOD_HEADLINE, 1)
    merits = quality * reasons
    # Within a point, a sentence that authors would quote, or that could open it, states it best.
    is_quoted, opens = forum.roles[sentences][:, [SentenceRole.QUOTED, SentenceRole.OPENS_POINT]].T
    fitness = quality * reasons**2 * np.sqrt(is_quoted * opens)
    headlines, weights, first = [], [], 0
    for point in points:
        best = int(fitness[first : first + len(point.sentences)].argmax())
        start = point.sentences[best]
        is_open = forum.marks[start, Mark.COLON] and start + 1 in point.sentences
        headlines.append(range(start, start + 1 + is_open))
        weights.append(merits[first + best])
        first += len(point.sentences)
    return PointWeights(as_ranges(headlines), np.array(weights))


def reason_features(forum: ForumText, points: Sequence[RaisedPoint]) -> tuple[Integers, Floats]:
    """Give the sentences of all points, and their features for `ConcernModel.reasons`."""
    threads = forum.paper.threads
    ranges = as_ranges([point.sentences for point in points])
    sizes, writers = np.diff(ranges)[:, 0], _writers(forum, points)
    point_of = np.arange(len(points)).repeat(sizes)
    place = np.arange(sizes.sum()) - (sizes.cumsum() - sizes)[point_of]
    sentences = ranges[point_of, 0] + place
    each, writer_of = singly(sentences), writers[point_of]

    texts = [forum.sentences(QuoteSource.REVIEW, thread.id) for thread in threads]
    compared = ranges[:MOST_COMPARED]
    shared, totals = forum.shared_stems(each, np.concatenate([as_ranges(texts), compared]))
    shares = shared / (totals[:, None] + 1)
    in_reviews = shares[:, : len(texts)] * (writer_of[:, None] != np.arange(len(texts)))
    is_other = writer_of[:, None] != writers[:MOST_COMPARED]
    meanings, point_meanings = (
        forum.meanings_of_words(own, forum.is_off_subject) for own in (each, ranges)
    )
    echoes = meanings @ point_meanings[:MOST_COMPARED].T * is_other
    firsts = np.flatnonzero(np.diff(writers[:MOST_COMPARED], prepend=-1))
    peers = max(len(threads) - 1, 1)

    ratings = np.array([_rating(forum, thread) for thread in threads])
    of_points = columns(
        np.log(sizes),
        np.log([point.place for point in points]),
        [
            (p.is_minor, p.part is ReviewPart.QUESTIONS, p.part is ReviewPart.WEAKNESSES)
            for p in points
        ],
        np.log(np.bincount(writers)[writers]),
        (ratings - ratings.mean())[writers],
    )
    return sentences, columns(
        forum.roles[sentences],
        forum.shapes[sentences],
        np.concatenate([point.statements for point in points]),
        of_points[point_of],
        place == 0,
        np.log1p(place),
        np.einsum("ij,ij->i", meanings, point_meanings[point_of]),
        np.log1p(totals / np.maximum(forum.lengths[sentences], 1)),
        np.einsum("ij,ij->i", meanings, forum.meanings(each)),
        _echoed_words(forum, ranges, each) / (forum.lengths[sentences, None] + 3),
        in_reviews.max(axis=1),
        in_reviews.sum(axis=1) / peers,
        (shares[:, len(texts) :] * is_other).max(axis=1),
        echoes.max(axis=1),
        np.maximum.reduceat(echoes, firsts, axis=1).sum(axis=1) / peers,
    )


def pair_features(
    forum: ForumText, points: Sequence[RaisedPoint], headlines: Ranges, model: ConcernModel
) -> tuple[Integers, Floats]:
    """Give the pairs of points that may be one concern, and their features for
    `ConcernModel.same`.
    """
    size, writers = len(points), _writers(forum, points)
    ranges = np.concatenate([as_ranges([point.sentences for point in points]), headlines])
    views = views_of(forum, ranges)
    matrices = [*(view @ view.T for view in views), forum.stem_cosines(ranges, ranges)]
    is_other = writers[:, None] != writers
    nearness = np.maximum(matrices[0][:size, :size], matrices[2][:size, :size])
    one, other = np.nonzero(np.triu(is_other & (nearness > _LEAST_SIMILARITY)))
    features = []
    for matrix in matrices:
        whole, crossed = matrix[:size, :size], matrix[:size, size:]
        best = (whole * is_other).max(axis=1)
        features += [whole[one, other], matrix[size + one, size + other]]
        features += _unordered(crossed[one, other], crossed[other, one])
        features += _unordered(best[one] - whole[one, other], best[other] - whole[one, other])
    topics = model.topics.chances(columns(*views))
    for own in (topics[:size], topics[size:]):
        shared = np.sqrt(own[one] * own[other])
        features += [
            shared.sum(axis=1),
            shared.max(axis=1),
            np.abs(own[one] - own[other]).sum(axis=1),
        ]
    features.append(shared)
    of_points = columns(
        np.log1p(np.diff(forum.words_of(ranges[:size]))),
        forum.shapes[headlines[:, 0], :2],
        np.einsum("ij,ij->i", views[0], views[2]).reshape(2, size).T,
        [point.statements.max(axis=0) for point in points],
    )
    features += _unordered(of_points[one], of_points[other])
    return np.column_stack([one, other]), columns(*features)


def views_of(forum: ForumText, ranges: Ranges) -> list[Floats]:
    """Give three meanings of each range: apart from the paper's subject, in plain
    words, and whole.
    """
    is_common = forum.lexicon.rarity[forum.rows[: len(forum.is_off_subject)]] < _COMMON
    views = [forum.meanings_of_words(ranges, words) for words in (forum.is_off_subject, is_common)]
    return [*views, forum.meanings(ranges)]


def group(
    forum: ForumText, points: Sequence[RaisedPoint], weighed: PointWeights, model: ConcernModel
) -> list[list[int]]:
    """Join the points that are one concern, and order the concerns from weightiest to minor.

    A concern has at most one point from each review, and its points are listed by weight.
    """
    is_minor = np.array([point.is_minor for point in points])
    order = np.lexsort((-weighed.weights, is_minor))
    compared = order[~is_minor[order]][:MOST_COMPARED]
    groups = {index: [index] for index in range(len(compared))}
    if len(compared):
        chosen = [points[index] for index in compared]
        pairs, features = pair_features(forum, chosen, weighed.headlines[compared], model)
        same = np.zeros((len(chosen), len(chosen)))
        same[*pairs.T] = same[*pairs.T[::-1]] = chances = model.same.chances(features)[:, 0]
        for one, other in pairs[np.argsort(-chances)[: (chances > SAME_CONCERN).sum()]].tolist():
            between = same[np.ix_(groups[one], groups[other])]
            if between.min() > 0 and between.mean() > SAME_CONCERN:
                joined = sorted(groups[one] + groups[other])
                groups |= dict.fromkeys(joined, joined)
    major = [compared[own].tolist() for index, own in groups.items() if own[0] == index]
    rest = [[index] for index in order[len(compared) :].tolist()]
    return _weightiest_first(forum, major, weighed) + rest


def _weightiest_first(
    forum: ForumText, groups: list[list[int]], weighed: PointWeights
) -> list[list[int]]:
    """Order the concerns, and hold back one whose headline mostly repeats an earlier one."""
    # Further reviewers add to a concern's weight, though less than the first.
    weights = np.array([math.hypot(*weighed.weights[own]) for own in groups])
    headlines = weighed.headlines[[own[0] for own in groups]]
    meanings = forum.meanings_of_words(headlines, forum.is_off_subject)
    discounts = 1 - np.maximum(meanings @ meanings.T, 0) ** 2
    ordered, discount = [], np.ones(len(groups))
    for _ in groups:
        best = (weights * discount).argmax()
        ordered.append(groups[best])
        weights[best], discount = -1, np.minimum(discount, discounts[best])
    return ordered


def telling_words(forum: ForumText) -> Floats:
    """Weigh each word of the reviews by its rarity. Those of the abstract tell nothing new."""
    words = len(forum.is_off_subject)
    abstract = as_ranges([forum.sentences(QuoteSource.ABSTRACT, forum.paper.id)])
    is_known = np.zeros(TERMS, bool)
    is_known[forum.stems[slice(*forum.words_of(abstract)[0])]] = True
    rarity = forum.lexicon.rarity[forum.rows[:words]]
    weights: Floats = (1 + rarity) * (rarity > _STOP_WORD) * ~is_known[forum.stems[:words]]
    return weights


def _echoed_words(forum: ForumText, points: Ranges, each: Ranges) -> Floats:
    """Sum each sentence's telling words, by how often and where else the reviews use them."""
    weights = telling_words(forum)
    stems = np.unique(forum.stems[: len(weights)], return_inverse=True)[1]
    texts = as_ranges([forum.sentences(QuoteSource.REVIEW, t.id) for t in forum.paper.threads])
    reviews = sum(
        np.bincount(stems[a:b], minlength=len(stems)) > 0 for a, b in forum.words_of(texts)
    )
    is_in_point = np.zeros(len(stems), bool)
    for first, stop in forum.words_of(points).tolist():
        is_in_point[first:stop] = True
    others, uses = np.asarray(reviews)[stems] - 1, np.log(np.bincount(stems)[stems])
    in_points = np.log(np.bincount(stems, is_in_point)[stems].clip(1))
    share = others / max(len(texts) - 1, 1)
    kinds = columns(others == 0, others > 0, share, share * forum.is_off_subject, uses, in_points)
    table = np.concatenate([kinds * weights[:, None], kinds * (weights[:, None] > 0)], axis=1)
    return sum_rows(table, np.arange(len(table)), forum.words_of(each))


def _unordered(one: Floats, other: Floats) -> list[Floats]:
    return [np.minimum(one, other), np.maximum(one, other)]


def _writers(forum: ForumText, points: Sequence[RaisedPoint]) -> Integers:
    numbers = {thread.id: number for number, thread in enumerate(forum.paper.threads)}
    return np.array([numbers[point.review_id] for point in points])


def _rating(forum: ForumText, thread: Thread) -> float:
    """Give the rating that went with the review's text, from 0 to 1."""
    rating = thread.review.rating if thread.rating_before is None else thread.rating_before
    return 0.5 if rating is None else forum.paper.scale.to_unit(rating)
