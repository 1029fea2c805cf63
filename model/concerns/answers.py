"""Finds the authors' answer to each point, and what the reviewer then said of it.

A conditional random field gives each sentence of the response to one point or to none. One network
scores how well a sentence fits a point, and another whether it turns to a new point. So an answer
runs on past the sentence that names its point, and the order of the points counts as evidence.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import groupby

import numpy as np

from ...core.concerns import Quote, QuoteSource, Reaction, Stance
from ...core.predictions import Floats, Integers, ReviewPart
from ...core.venue import Thread
from ..kernels.concerns import align
from .forum import (
    ForumText,
    Mark,
    Mask,
    Ranges,
    SentenceRole,
    after,
    as_ranges,
    before,
    columns,
    part_headed,
    past_restatement,
    singly,
)
from .points import RaisedPoint, ReviewText
from .weights import ConcernModel

# The work grows with the sentences and the square of the points. Few real threads pass these.
MOST_POINTS, MOST_SENTENCES = 60, 600
COPIED = 0.55
"""A sentence with this share of its word triples in a point is a quotation of it."""
_SURE_OF_DIRECT, _SURE_OF_GENERAL = 0.6, 0.65
_SURE_OF_NO_ANSWER = 0.05
_PARTED_SHARE = 0.8
_UNRELATED = 0.35
_COURTESY = 0.7
_LONGEST_PREAMBLE = 2
_LARGEST_LOGIT = 30
_REVIEWER = re.compile(r"\b(?:(?:Anon)?[Rr]eviewers? ?#?|R ?#?)(\d\b|[A-Za-z0-9]{4}\b)")
_ADDRESS_REACH = 60
_LONGEST_ADDRESS = 12


@dataclass(frozen=True, slots=True, eq=False)
class Exchange:
    """The sentences of a response, set beside the points of a review."""

    sentences: Integers
    pairs: Floats
    """(sentences, points, features), for `ConcernModel.fits`."""
    turns: Floats
    """(sentences, features), for `ConcernModel.moves`."""
    copied: Floats
    """(sentences, points): how much of the sentence is copied from the point."""
    named: Floats
    """(sentences, points): 1 where a label such as "W2" names the point."""
    similarity: Floats
    """(sentences, points): how alike in meaning the sentence's paragraph and the point are."""


@dataclass(frozen=True, slots=True)
class Answer:
    passages: tuple[Quote, ...] = ()
    is_missing: bool = False
    """The response is parted into answers, and none is about the point."""


def find_answers(
    forum: ForumText, thread: Thread, points: Sequence[RaisedPoint], model: ConcernModel
) -> list[Answer]:
    """Give an answer, which may be empty, for each point."""
    read = points[:MOST_POINTS]
    passages: list[list[Quote]] = [[] for _ in points]
    is_parted, is_mentioned = False, np.zeros(len(read), bool)
    for comments, is_general in (thread.direct_responses, False), (thread.general_responses, True):
        sentences = forum.sentences_of_comments(comments)
        if not read or not len(sentences):
            continue
        exchange = set_beside(forum, thread, read, sentences[:MOST_SENTENCES], is_general)
        chances = chances_of(exchange, model)
        sure = _SURE_OF_GENERAL if is_general else _SURE_OF_DIRECT
        found = list(_passages(forum, exchange, chances, sure))
        for point, rows in found:
            first, last = exchange.sentences[[rows[0], rows[-1]]].tolist()
            quote = forum.quote(first, last + 1)
            start = past_restatement(forum.texts[quote.source, quote.id], quote.start, quote.end)
            passages[point].append(replace(quote, start=start))
        is_parted |= not is_general and _is_parted(forum, exchange, found)
        is_mentioned |= chances[:, :-1].max(axis=0) > _SURE_OF_NO_ANSWER
        is_mentioned |= exchange.similarity.max(axis=0) > _UNRELATED
        is_mentioned |= len(sentences) > MOST_SENTENCES
    missing = set(np.flatnonzero(is_parted & ~is_mentioned).tolist())
    # Authors often deal with all minor points in one sentence, which fits none of them.
    missing -= {n for n, point in enumerate(read) if point.is_minor or passages[n]}
    return [Answer(tuple(own), n in missing) for n, own in enumerate(passages)]


def set_beside(
    forum: ForumText,
    thread: Thread,
    points: Sequence[RaisedPoint],
    sentences: Integers,
    is_general: bool,
) -> Exchange:
    """Work out the features of each sentence, and of each pair of a sentence and a point."""
    marks, each = forum.marks[sentences], singly(sentences)
    marks[0, Mark.STARTS_LINE] = True
    targets = as_ranges([point.sentences for point in points])
    lines, line_of = _stretches(sentences, marks[:, Mark.STARTS_LINE])
    copied = forum.copied(each, targets)
    # The opening of a point or an answer says most about it.
    openings = np.minimum(targets, targets[:, :1] + 1)
    both = np.concatenate([each, lines])
    meanings = forum.meanings(both)
    by_meaning = meanings @ forum.meanings(np.concatenate([targets, openings])).T
    by_stems = forum.stem_cosines(both, np.concatenate([targets, openings]))
    count, size = len(sentences), len(points)
    similarity = np.stack(
        [copied]
        + [
            matrix[rows, start : start + size]
            for matrix in (by_meaning, by_stems)
            for rows in (slice(count), count + line_of)
            for start in (0, size)
        ],
        axis=2,
    )
    best = similarity.max(axis=1)
    labels = _label_matches(forum, sentences, points)
    line_meanings = meanings[count + line_of]
    context = columns(
        forum.roles[sentences],
        forum.shapes[sentences],
        best,
        labels.max(axis=1),
        np.einsum("ij,ij->i", meanings[:count], before(meanings[:count])),
        np.einsum("ij,ij->i", line_meanings, before(line_meanings)),
        np.log(np.diff(lines)[line_of]),
    )
    place = np.arange(count) / count
    setting = columns(
        np.full((count, 3), [is_general, np.log(size), np.log(count)]),
        _addressees(forum, thread, sentences) if is_general else np.zeros((count, 2)),
        _rivals(forum, thread, meanings[count:])[line_of] if is_general else np.zeros((count, 2)),
    )
    of_points = columns(
        [point.statements.max(axis=0) for point in points],
        [(point.is_minor, point.part is ReviewPart.QUESTIONS) for point in points],
        np.log1p(np.diff(forum.words_of(targets))),
    )
    of_sentences = columns(setting, forum.shapes[sentences, :1], marks[:, Mark.STARTS_LINE])
    pairs = np.concatenate(
        [
            similarity,
            similarity - best[:, None],
            (similarity - similarity.max(axis=0))[:, :, [3, 7]],
            labels,
            np.abs(place[:, None] - np.arange(size) / size)[:, :, None],
            np.broadcast_to(of_points, (count, *of_points.shape)),
            np.broadcast_to(of_sentences[:, None], (count, size, of_sentences.shape[1])),
        ],
        axis=2,
        dtype=np.float32,
    )
    habits = np.broadcast_to(marks[marks[:, Mark.STARTS_LINE]].mean(axis=0), marks.shape)
    turns = columns(context, before(context), after(context), setting, place, habits)
    return Exchange(sentences, pairs, turns, copied, labels[:, :, 0], similarity[:, :, 3])


def odds(fits: Floats, moves: Floats) -> tuple[Floats, Floats]:
    """Turn the two networks' logits into the arguments of `align`."""
    with_none = np.column_stack([fits, np.zeros(len(fits))])
    fit_odds, move_odds = (
        np.exp(logits.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT), dtype=np.float64)
        for logits in (with_none, moves)
    )
    return fit_odds, move_odds


def chances_of(exchange: Exchange, model: ConcernModel) -> Floats:
    """Return each sentence's chance of answering each point. The last column is for none."""
    pairs = exchange.pairs
    fits = model.fits.logits(pairs.reshape(-1, pairs.shape[2])).reshape(pairs.shape[:2])
    return align(*odds(fits, model.moves.logits(exchange.turns)))[0]


def _stretches(sentences: Integers, is_first: Mask) -> tuple[Ranges, Integers]:
    """Cut the sentences at each that is first. Give the ranges, and the one that each lies in."""
    firsts = np.flatnonzero(is_first)
    lasts = np.append(firsts[1:], len(sentences)) - 1
    return np.column_stack([sentences[firsts], sentences[lasts] + 1]), np.cumsum(is_first) - 1


def _label_matches(forum: ForumText, sentences: Integers, points: Sequence[RaisedPoint]) -> Floats:
    """Compare labels such as "W2" with the points in seven ways: (sentences, points, 7)."""
    matches = np.zeros((len(sentences), len(points), 7), np.float32)
    is_question = np.array([
        (p.label.part or p.part if p.label else p.part) is ReviewPart.QUESTIONS for p in points
    ])  # fmt: skip
    own = np.array([point.label.number if point.label else -1 for point in points])
    places = np.array([point.place for point in points])
    overall = np.arange(1, len(points) + 1)
    found, heading = [], ReviewPart.OTHER
    is_title = forum.marks[sentences, Mark.TITLE].tolist()
    for row, sentence in enumerate(sentences.tolist()):
        if is_title[row]:
            heading = part_headed(forum.text(sentence)) or heading
        found += [(row, label.part or heading, label.number) for label in forum.labels[sentence]]
    if found:
        rows, parts, numbers = np.array(found).T[:, :, None]
        in_part = (parts != ReviewPart.OTHER) & (is_question == (parts == ReviewPart.QUESTIONS))
        ways = (
            in_part & (numbers == own),
            in_part & (numbers == places),
            (parts == ReviewPart.OTHER) & (numbers == own),
            numbers == own,
            numbers == overall,
            in_part,
            (numbers != own) & (own > 0),
        )
        np.maximum.at(matches, rows[:, 0], np.stack(ways, axis=2))
    return matches


def _addressees(forum: ForumText, thread: Thread, sentences: Integers) -> Floats:
    """Tell for each sentence whether it addresses this reviewer, and whether only others."""
    tags = {t.id: _tag(t.review.signature) for t in forum.paper.threads}
    addressees = np.zeros((len(sentences), 2), np.float32)
    marks = forum.marks[sentences]
    section = 0, 0
    firsts = np.flatnonzero(marks[:, Mark.STARTS_LINE]).tolist()
    for first, stop in zip(firsts, [*firsts[1:], len(sentences)], strict=True):
        opening = forum.text(sentences[first])[:_ADDRESS_REACH]
        named = set(_REVIEWER.findall(opening)) & set(tags.values())
        section = (0, 0) if marks[first, Mark.STARTS_TEXT] else section
        line = (tags[thread.id] in named, tags[thread.id] not in named) if named else section
        # A short line that names reviewers heads all that follows it.
        if forum.lengths[sentences[first:stop]].sum() <= _LONGEST_ADDRESS:
            section = line
        addressees[first:stop] = line
    return addressees


def _rivals(forum: ForumText, thread: Thread, meanings: Floats) -> Floats:
    """Return each passage's similarity to the other reviews, and its lead over this review."""
    own = forum.sentences(QuoteSource.REVIEW, thread.id)
    sentences = np.arange(min(forum.review_sentences, MOST_SENTENCES))
    sentences = sentences[forum.roles[sentences, SentenceRole.SUMMARY] < 0.5]
    similarity = meanings @ forum.meanings(singly(sentences)).T
    is_own = (own.start <= sentences) & (sentences < own.stop)
    best, rival = (similarity[:, part].max(axis=1, initial=0) for part in (is_own, ~is_own))
    return columns(rival, rival - best)


def _tag(signature: str) -> str:
    found = _REVIEWER.search(signature)
    return found[1] if found else signature


def _passages(
    forum: ForumText, exchange: Exchange, chances: Floats, sure: float
) -> Iterator[tuple[int, range]]:
    """List each passage as its point and its rows of the exchange, without what it only quotes."""
    marks, roles = forum.marks[exchange.sentences], forum.roles[exchange.sentences]
    is_quotation = exchange.copied > COPIED
    is_copied = np.any(is_quotation, axis=1)
    is_marked = marks[:, [Mark.BLOCK_QUOTE, Mark.TITLE, Mark.QUESTION, Mark.NAMED]].any(axis=1)
    is_restated = is_marked & (roles[:, SentenceRole.BY_AUTHORS] < 0.5)
    # Some authors put their own answers behind quotation marks, and then the marks tell nothing.
    if marks[:, Mark.BLOCK_QUOTE].mean() < 0.5:
        is_restated |= marks[:, Mark.BLOCK_QUOTE]
    is_restated &= ~marks[:, Mark.ANSWER]
    is_heading = is_copied | is_restated | (marks[:, Mark.TITLE] & marks[:, Mark.ENDS_LINE])
    states = chances.argmax(axis=1).tolist()
    comments = marks[:, Mark.STARTS_TEXT].cumsum().tolist()
    for (point, _), run in groupby(range(len(states)), lambda row: (states[row], comments[row])):
        rows = list(run)
        # What stands just before the quotation of a point is no part of its answer.
        opening = next((row for row in rows[:_LONGEST_PREAMBLE] if is_copied[row]), rows[0])
        own = [row for row in rows if row >= opening and not is_heading[row]]
        own = own or [row for row in rows if not is_heading[row]]
        if not own or point == chances.shape[1] - 1 or chances[own, point].mean() < sure:
            continue
        # Authors often quote or name several points, and then answer them together.
        top = own[0]
        while top and is_heading[top - 1]:
            top -= 1
        is_meant = exchange.named[rows[0]] + is_quotation[top : own[0]].any(axis=0)
        for one in dict.fromkeys([point, *np.flatnonzero(is_meant).tolist()]):
            yield one, range(own[0], own[-1] + 1)


def _is_parted(forum: ForumText, exchange: Exchange, found: Sequence[tuple[int, range]]) -> bool:
    """Tell whether nearly all that the authors say has been given to one point or another."""
    is_placed = np.zeros(len(exchange.sentences), bool)
    for _, rows in found:
        is_placed[rows.start : rows.stop] = True
    marks = forum.marks[exchange.sentences]
    is_aside = marks[:, [Mark.REFERENCE, Mark.TITLE, Mark.BLOCK_QUOTE]].any(axis=1)
    is_aside |= forum.roles[exchange.sentences, SentenceRole.COURTESY] > _COURTESY
    is_aside |= exchange.copied.max(axis=1) > COPIED
    words = forum.lengths[exchange.sentences] * ~is_aside
    answers = len({rows for _, rows in found})
    return answers > 1 and bool(words[is_placed].sum() >= _PARTED_SHARE * words.sum())


# A false "accepts" hides an open concern from the chair, so it takes the most evidence.
_SURE_OF_ACCEPTING, _SURE_OF_OBJECTING, _MAY_OBJECT = 0.65, 0.65, 0.5
_SURE_OF_THE_POINT, _LEAST_SIMILARITY = 0.6, 0.3
_LONGEST_LAST_WORD = 3


class Says(IntEnum):
    """The outputs of `ConcernModel.stances`."""

    ACCEPTS = 0
    OBJECTS = 1
    OF_THE_WHOLE = 2
    """It speaks of the response as a whole, and not of one point."""
    RATING = 3
    """It tells what becomes of the rating."""


@dataclass(frozen=True, slots=True)
class Reactions:
    """What one reviewer said of the response as a whole, and of single points."""

    last_word: Reaction | None
    by_point: dict[int, Reaction]


def posts_of(forum: ForumText, review: ReviewText) -> Iterator[Integers]:
    """List the sentences of all that the reviewer wrote after the response, the latest first."""
    thread = review.thread
    posts = [
        np.array(forum.sentences(QuoteSource.LAST_WORD, thread.id), np.int64),
        *(forum.sentences_of_comments([comment]) for comment in reversed(thread.follow_ups)),
        review.added,
    ]
    return (post[:MOST_SENTENCES] for post in posts if len(post))


def stance_features(forum: ForumText, post: Integers) -> Floats:
    place = np.arange(len(post))
    return columns(
        forum.roles[post],
        forum.shapes[post],
        np.log1p(place),
        np.log1p(place[::-1]),
        np.broadcast_to(forum.roles[post].mean(axis=0), forum.roles[post].shape),
    )


def find_reactions(
    forum: ForumText, review: ReviewText, points: Sequence[RaisedPoint], model: ConcernModel
) -> Reactions:
    """Find what a reviewer said after the response. The latest post about a point counts."""
    last_word, courtesy, by_point = None, None, dict[int, Reaction]()
    for post in posts_of(forum, review):
        says = forum.chances(model.stances, post, stance_features(forum, post))
        says[_is_quoted(forum, review, post)] = 0
        whole = _of_the_whole(forum, post, says)
        specific = dict(_of_points(forum, review, points[:MOST_POINTS], post, says, model))
        by_point = specific | by_point
        if whole.stance is Stance.UNSTATED and says[:, [Says.RATING, Says.OBJECTS]].max() < 0.5:
            courtesy = courtesy or whole
            continue
        # An objection that names its points leaves the others open. One that names none is to all.
        is_general = (says[:, Says.OBJECTS] * says[:, Says.OF_THE_WHOLE]).max() > _SURE_OF_OBJECTING
        if whole.stance is Stance.ACCEPTS and not last_word:
            by_point = dict.fromkeys(range(len(points)), whole) | by_point
        elif whole.stance is Stance.OBJECTS and is_general and not specific and not last_word:
            by_point = {n: whole for n, point in enumerate(points) if not point.is_minor} | by_point
        last_word = last_word or whole
    return Reactions(last_word or courtesy, by_point)


def _is_quoted(forum: ForumText, review: ReviewText, post: Integers) -> Mask:
    """Tell which sentences only repeat the authors' words."""
    responses = [forum.sentences(QuoteSource.COMMENT, one.id) for one in review.thread.responses]
    copied = forum.copied(singly(post), as_ranges(responses)).max(axis=1, initial=0)
    is_quoted: Mask = forum.marks[post, Mark.BLOCK_QUOTE] | (copied > (1 + COPIED) / 2)
    return is_quoted


def _stance(accepting: float, objecting: float) -> Stance:
    if accepting > _SURE_OF_ACCEPTING:
        return Stance.PARTLY if objecting > _MAY_OBJECT else Stance.ACCEPTS
    return Stance.OBJECTS if objecting > _SURE_OF_OBJECTING else Stance.UNSTATED


def _of_the_whole(forum: ForumText, post: Integers, says: Floats) -> Reaction:
    """Quote the most telling sentence of a post, with its neighbours if they tell something too."""
    accepts, objects, of_the_whole, rating = says.T
    accepting = accepts[of_the_whole > 0.5].max(initial=0)
    # A further question is no objection, though it does keep an acceptance from being whole.
    objections = objects * ~forum.marks[post, Mark.QUESTION]
    stance = _stance(
        accepting, objects.max() if accepting > _SURE_OF_ACCEPTING else objections.max()
    )
    if stance is Stance.OBJECTS and accepts.max() > _SURE_OF_ACCEPTING:
        stance = Stance.PARTLY
    telling = {Stance.ACCEPTS: accepts, Stance.UNSTATED: rating + objects}.get(stance, objects)
    first = last = int((telling * (1 + of_the_whole)).argmax())
    tells = np.max([accepts, objects, rating], axis=0) > 0.5
    is_joined = np.diff(post) == 1
    if stance is Stance.PARTLY and first and tells[first - 1] and is_joined[first - 1]:
        first -= 1
    while last + 1 < min(len(post), first + _LONGEST_LAST_WORD) and is_joined[last]:
        is_led_into = forum.marks[post[last], Mark.COLON]
        if not is_led_into and (not tells[last + 1] or forum.marks[post[last], Mark.ENDS_LINE]):
            break
        last += 1
    return Reaction(forum.quote(post[first], post[last] + 1), stance)


def _of_points(
    forum: ForumText,
    review: ReviewText,
    points: Sequence[RaisedPoint],
    post: Integers,
    says: Floats,
    model: ConcernModel,
) -> Iterator[tuple[int, Reaction]]:
    """Align the post with the points as if it were a response, and judge each passage."""
    accepts, objects, of_the_whole, _ = says.T
    is_specific = (np.maximum(accepts, objects) > 0.5) & (of_the_whole < 0.5)
    if not points or not is_specific.any():
        return
    exchange = set_beside(forum, review.thread, points, post, is_general=False)
    chances = chances_of(exchange, model)[:, :-1]
    # The order of the points is weak evidence here, so the words or a label must agree too.
    is_supported = (exchange.similarity > _LEAST_SIMILARITY) | (exchange.named > 0)
    is_about = (chances > _SURE_OF_THE_POINT) & is_supported
    about = np.where(is_about.any(axis=1), is_about.argmax(axis=1), -1).tolist()
    for (point, _), run in groupby(range(len(post)), lambda row: (about[row], post[row] - row)):
        rows = [row for row in run if is_specific[row]]
        if point >= 0 and rows:
            stance = _stance(accepts[rows].max(), objects[rows].max())
            if stance is not Stance.UNSTATED:
                yield point, Reaction(forum.quote(post[rows[0]], post[rows[-1]] + 1), stance)
