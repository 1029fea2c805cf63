"""Makes the table of concerns of a submission: each point, its answer and its fate."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.concerns import (
    Concern,
    ConcernTable,
    Fate,
    LastWord,
    Point,
    Quote,
    QuoteSource,
    Reaction,
    Stance,
)
from ...core.predictions import Integers, ReviewPart
from ...core.records import Comment, Role
from ...core.venue import Paper, Thread
from .answers import Answer, find_answers, find_reactions
from .forum import ForumText, Mark, SentenceRole, as_ranges, singly, without_bold_number
from .points import RaisedPoint, ReviewText, find_points, group, read_review, weigh
from .weights import ConcernModel, load_concern_model

_STRENGTHS = 3
_IS_PRAISE = 0.6
_REPEATS = 0.5
_SHORTEST_QUOTE, _LONGEST_QUOTE = 10, 60
_SHORT_CLAIM, _NEARLY_BEST = 25, 0.7


def find_concerns(papers: Sequence[Paper], model: ConcernModel | None = None) -> list[ConcernTable]:
    """Give a table for each submission, by default with the shipped model.

    Each submission is read alone, so its table never depends on the others.
    """
    model = model or load_concern_model()
    return [_table(ForumText.read(paper, model), model) for paper in papers]


def _table(forum: ForumText, model: ConcernModel) -> ConcernTable:
    reviews = [read_review(forum, thread) for thread in forum.paper.threads]
    points: list[RaisedPoint] = []
    outcomes: list[tuple[Answer, Reaction | None, Fate]] = []
    last_words = []
    for review in reviews:
        thread, own = review.thread, find_points(forum, review, model)
        reactions = find_reactions(forum, review, own, model)
        is_all_read = not _unread_replies(forum.paper, thread)
        for index, answer in enumerate(find_answers(forum, thread, own, model)):
            reaction = reactions.by_point.get(index)
            outcomes.append((answer, reaction, _fate(answer, reaction, is_all_read)))
        points += own
        if reactions.last_word:
            last_words.append(_last_word(thread, reactions.last_word))
    return ConcernTable(
        claim=_claim(forum, reviews),
        strengths=_strengths(forum, reviews, points),
        concerns=_concerns(forum, points, outcomes, model) if points else (),
        last_words=tuple(last_words),
    )


def _concerns(
    forum: ForumText,
    points: Sequence[RaisedPoint],
    outcomes: Sequence[tuple[Answer, Reaction | None, Fate]],
    model: ConcernModel,
) -> tuple[Concern, ...]:
    weighed = weigh(forum, points, model)
    groups = group(forum, points, weighed, model)
    places = [
        (points[n].is_minor, n != own[0], row, n) for row, own in enumerate(groups) for n in own
    ]
    ranks = {place[-1]: rank for rank, place in enumerate(sorted(places, key=lambda p: p[:3]), 1)}

    def point(index: int) -> Point:
        raised, (answer, reaction, fate) = points[index], outcomes[index]
        headline = forum.quote(*weighed.headlines[index])
        text = forum.texts[headline.source, headline.id]
        start, end = without_bold_number(text, headline.start, headline.end)
        return Point(
            quote=forum.quote(raised.sentences.start, raised.sentences.stop),
            headline=replace(headline, start=start, end=end),
            rank=ranks[index],
            weight=round(float(weighed.weights[index]), 3),
            is_minor=raised.is_minor,
            answer=answer.passages,
            reaction=reaction,
            fate=fate,
        )

    return tuple(Concern(tuple(map(point, own))) for own in groups)


def _fate(answer: Answer, reaction: Reaction | None, is_all_read: bool) -> Fate:
    stance = reaction.stance if reaction else Stance.UNSTATED
    if stance is Stance.ACCEPTS:
        return Fate.ACCEPTED
    if stance in (Stance.OBJECTS, Stance.PARTLY):
        return Fate.STILL_OBJECTS
    if answer.passages:
        return Fate.ANSWERED
    return Fate.NO_ANSWER if answer.is_missing and is_all_read else Fate.UNKNOWN


def _unread_replies(paper: Paper, thread: Thread) -> list[Comment]:
    """List what the authors wrote after the reviewer's first follow-up. It may answer any point."""
    later = [c for c in paper.general_responses if c not in thread.general_responses]
    return later + [comment for comment in thread.discussion if comment.role is Role.AUTHOR]


def _last_word(thread: Thread, reaction: Reaction) -> LastWord:
    posted = [comment.posted for comment in thread.follow_ups if comment.id == reaction.quote.id]
    replies = (comment for comment in thread.discussion if comment.role is Role.AUTHOR)
    later = tuple(comment.id for comment in replies if posted and comment.posted > posted[0])
    return LastWord(review_id=thread.id, reaction=reaction, later_reply_ids=later)


def _claim(forum: ForumText, reviews: Sequence[ReviewText]) -> Quote | None:
    """Quote the abstract where it says what is new, or else the opening of a reviewer's summary."""
    abstract = forum.sentences(QuoteSource.ABSTRACT, forum.paper.id)
    if abstract:
        claims = forum.roles[abstract, SentenceRole.CLAIM]
        first = abstract[(claims >= _NEARLY_BEST * claims.max()).argmax()]
        is_short = forum.lengths[first] < _SHORT_CLAIM and first + 1 in abstract
        return forum.quote(first, first + 1 + is_short)
    openings = [first for review in reviews for first in _quotable(forum, review.sentences)[:1]]
    summaries = [n for n in openings if forum.roles[n, SentenceRole.SUMMARY] > 0.5]
    if not summaries:
        return None
    # Of the reviewers' openings, the one most like the others is least likely to be mistaken.
    meanings = forum.meanings(singly(np.array(summaries)))
    first = summaries[(meanings @ meanings.sum(axis=0)).argmax()]
    goes_on = not forum.marks[first, Mark.ENDS_LINE] or forum.marks[first, Mark.COLON]
    is_short = forum.lengths[first] < _SHORT_CLAIM and goes_on
    own = forum.sentences(QuoteSource.REVIEW, forum.quote(first, first + 1).id)
    return forum.quote(first, min(first + 1 + is_short, own.stop))


def _strengths(
    forum: ForumText, reviews: Sequence[ReviewText], points: Sequence[RaisedPoint]
) -> tuple[Quote, ...]:
    """Quote a few sentences of praise that say different things, from different reviews."""
    critical = {sentence for point in points for sentence in point.sentences}
    candidates, writers, priors = [], [], []
    for writer, review in enumerate(reviews):
        parts = dict(zip(review.sentences.tolist(), review.parts.tolist(), strict=True))
        for sentence in _quotable(forum, review.sentences):
            praise = forum.roles[sentence, SentenceRole.PRAISE]
            if parts[sentence] == ReviewPart.STRENGTHS:
                praise = (1 + 2 * praise) / 3
            elif parts[sentence] != ReviewPart.OTHER:
                continue
            if praise > _IS_PRAISE and sentence not in critical:
                candidates.append(sentence)
                writers.append(writer)
                priors.append(praise)
    rows = np.array(candidates, np.int64)
    abstract = as_ranges([forum.sentences(QuoteSource.ABSTRACT, forum.paper.id)])
    # Praise that names what it praises tells more than "well written" does.
    substance = forum.shared_stems(singly(rows), abstract)[1] / forum.lengths[rows] ** 0.5
    merits = np.array(priors) * np.log1p(substance) ** 2
    merits *= forum.roles[rows, SentenceRole.OPENS_POINT] ** 0.25
    meanings, chosen = forum.meanings(singly(rows)), list[int]()
    while len(chosen) < _STRENGTHS and merits.max(initial=0) > 0:
        best = merits.argmax()
        chosen.append(candidates[best])
        merits *= (meanings @ meanings[best] < _REPEATS) * (np.array(writers) != writers[best])
    return tuple(forum.quote(sentence, sentence + 1) for sentence in chosen)


def _quotable(forum: ForumText, own: Integers) -> list[int]:
    lengths, is_open = forum.lengths[own], forum.marks[own, Mark.COLON]
    quotable: list[int] = own[
        (lengths >= _SHORTEST_QUOTE) & (lengths <= _LONGEST_QUOTE) & ~is_open
    ].tolist()
    return quotable
