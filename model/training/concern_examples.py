"""Reads labelled data and past venues as examples for the model of concerns."""

import csv
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ...core.concerns import QuoteSource
from ...core.predictions import Floats, Integers, ReviewPart
from ...core.records import Comment, Review, Role, Section, Submission
from ...core.scales import Scale
from ...core.venue import Paper, Thread
from ..concerns.answers import COPIED, Says, posts_of, stance_features
from ..concerns.forum import ForumText, Label, Mark, SentenceRole, as_ranges, columns, singly
from ..concerns.points import (
    RaisedPoint,
    find_points,
    pair_features,
    read_review,
    reason_features,
    statement_features,
    telling_words,
    views_of,
    weigh,
)
from ..concerns.weights import ConcernModel
from .corpus import Split, stable_random
from .rebuttal_scorers import read_labels

Span = tuple[int, int, str]
"""A start, an end, and the name of the point."""

_WHITESPACE_TOKENS = {"[line_break_token]": "\n", "[tab_token]": "\t"}
_TOKEN = re.compile("|".join(map(re.escape, _WHITESPACE_TOKENS)))
_MOST_BUCKETS = 2**17


@dataclass(frozen=True, slots=True, eq=False)
class ScorerExamples:
    """What one of the model's scorers learns from: features, targets and hashed n-grams."""

    features: Floats
    targets: Floats
    """(examples, outputs), from 0 to 1. NaN is unknown."""
    wording: sparse.csr_array | None = None

    @classmethod
    def of_sentences(
        cls, forum: ForumText, sentences: Integers, features: Floats, targets: Floats
    ) -> "ScorerExamples":
        """Make an example of each of the sentences that has any known target."""
        known = ~np.isnan(targets).all(axis=1)
        ranges = 2 * forum.words_of(singly(sentences[known]))
        sizes = np.diff(ranges)[:, 0]
        bounds = np.append(0, sizes.cumsum())
        grams = forum.grams[np.arange(bounds[-1]) + (ranges[:, 0] - bounds[:-1]).repeat(sizes)]
        values = (np.maximum(sizes / 2, 1) ** -0.5).astype(np.float32).repeat(sizes)
        wording = sparse.csr_array(
            (values, grams % _MOST_BUCKETS, bounds), (len(sizes), _MOST_BUCKETS)
        )
        return cls(features[known], targets[known].astype(np.float32), wording)


@dataclass(frozen=True, slots=True)
class LabelledExchange:
    """A review and its response from the RR corpus (Cheng et al., 2020), as a submission."""

    paper: Paper
    concerns: list[Span]
    answers: list[Span]


def read_exchanges(folder: Path, split: Split) -> list[LabelledExchange]:
    """Read one split of the RR corpus. It lacks its test part, so half of dev stands in."""
    exchanges = []
    for row in _json_rows(folder / "review_rebuttal_pairs.jsonl.gz", split.replace("test", "dev")):
        if split != "train" and (stable_random(row["submission_id"]) < 0.5) != (split == "dev"):
            continue
        review, concerns = _restored(row["review"], row["concerns"])
        response, answers = _restored(row["response"], row["answers"])
        paper = as_paper(row["submission_id"], review, response)
        exchanges.append(LabelledExchange(paper, concerns, answers))
    return exchanges


def read_faults(folder: Path) -> list[tuple[str, bool]]:
    """List sentences of reviews and meta-reviews, with whether people found them to be negative."""
    aspects = read_labels(folder, {"review_aspects": ["text", "tags"]}, "train")["review_aspects"]
    sentences = list(zip(aspects["text"], aspects["tags"].str.contains("-NEG"), strict=True))
    (meta,) = read_labels(
        folder, {"meta_review_sentences": ["sentence", "label"]}, "train"
    ).values()
    sentences += zip(meta["sentence"], meta["label"] == "weakness", strict=True)
    for row in _json_rows(folder / "substantiation.jsonl.gz", "train"):
        claims = (span for span in row["spans"] if span[2].startswith("Eval"))
        sentences += [(row["review"][a:b], "neg" in name) for a, b, name in claims]
    return sentences


def as_paper(id: str, review: str, response: str) -> Paper:
    """Make a paper with one review and one response."""
    thread = Thread(
        review=Review(id="review", submission_id=id, sections=(Section("review", review),)),
        direct_responses=(Comment(id="answer", submission_id=id, role=Role.AUTHOR, text=response),),
    )
    return Paper(submission=Submission(id=id), scale=Scale((0.0, 1.0)), threads=(thread,))


def as_plain_prose(exchange: LabelledExchange) -> LabelledExchange:
    """Take all line breaks out of the review and the response."""
    (thread,) = exchange.paper.threads
    texts = (text.replace("\n", " ") for text in (thread.review.text, thread.response_text))
    return replace(exchange, paper=as_paper(exchange.paper.id, *texts))


def read_model_labels(name: str) -> dict[str, list[dict[str, str]]]:
    """Give the rows of a model-labelled file by submission. They hold ids and offsets, no text."""
    rows = defaultdict(list)
    with Path(__file__).with_name(f"concern_{name}.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            rows[row["submission_id"]].append(row)
    return dict(rows)


def _json_rows(path: Path, split: str) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [row for row in map(json.loads, file) if row["split"] == split]


def _restored(text: str, spans: list[Span]) -> tuple[str, list[Span]]:
    """Put back the line breaks and tabs that part of the corpus spells out."""

    def restore(part: str) -> str:
        return _TOKEN.sub(lambda token: _WHITESPACE_TOKENS[token[0]], part)

    moved = [(len(restore(text[:a])), len(restore(text[:b])), point) for a, b, point in spans]
    return restore(text), moved


_LIST_MARKS = [Mark.BULLET, Mark.NUMBERED, Mark.NAMED]
_HEADING_MARKS = [Mark.BLOCK_QUOTE, Mark.HEADING, Mark.TITLE, Mark.NAMED, Mark.REFERENCE]
_FEWEST_QUOTED_WORDS = 6
_PASTED_SHARE, _FEWEST_PASTED_WORDS = 0.4, 40


@dataclass(frozen=True, slots=True)
class ListedItem:
    """A point as the markup of a form's weaknesses or questions shows it."""

    sentences: range
    label: Label | None


@dataclass(frozen=True, slots=True)
class HeadedAnswer:
    """An answer whose heading quotes or names an item. The ranges are of the forum's sentences."""

    item: int
    heading: range
    answer: range


def listed_items(forum: ForumText, thread: Thread) -> list[ListedItem]:
    """Split a review's weaknesses and questions at its list marks, or else at its lines."""
    review = read_review(forum, thread)
    items = []
    for part in (ReviewPart.WEAKNESSES, ReviewPart.QUESTIONS):
        own = review.sentences[review.parts == part]
        marks = forum.marks[own]
        is_listed = marks[:, Mark.STARTS_LINE] & marks[:, _LIST_MARKS].any(axis=1)
        is_first = is_listed if is_listed.sum() > 1 else marks[:, Mark.STARTS_LINE]
        for first, stop in pairwise([*np.flatnonzero(is_first), len(own)]):
            labels = forum.labels[own[first]]
            label = Label(labels[0].part or part, labels[0].number) if labels else None
            if not marks[first, Mark.REFERENCE]:
                items.append(ListedItem(range(own[first], own[stop - 1] + 1), label))
    return items


def find_headed_answers(
    forum: ForumText, thread: Thread, items: Sequence[ListedItem]
) -> list[HeadedAnswer]:
    """List the direct answers that begin by quoting an item, or by naming it as "W2" does."""
    if not items:
        return []
    sentences = forum.sentences_of_comments(thread.direct_responses)
    marks = forum.marks[sentences]
    copied = forum.copied(singly(sentences), as_ranges([item.sentences for item in items]))
    is_quoted = (copied.max(axis=1) > COPIED) & (forum.lengths[sentences] >= _FEWEST_QUOTED_WORDS)
    labels = [forum.labels[sentence] for sentence in sentences]
    # Authors who never write "W" often number all points as Q1, Q2 and so on.
    keeps_parts = any(label.part is ReviewPart.WEAKNESSES for own in labels for label in own)
    own_labels = [item.label for item in items]
    meant: dict[int, int] = {}
    for row in np.flatnonzero(marks[:, Mark.STARTS_LINE]).tolist():
        if is_quoted[row]:
            meant[row] = int(copied[row].argmax())
        elif keeps_parts and len(labels[row]) == 1 and own_labels.count(labels[row][0]) == 1:
            meant[row] = own_labels.index(labels[row][0])
    is_heading = is_quoted | marks[:, _HEADING_MARKS].any(axis=1)
    may_turn = is_heading | marks[:, [Mark.STARTS_TEXT, Mark.EMPHASIS, Mark.NUMBERED]].any(axis=1)
    may_turn &= marks[:, Mark.STARTS_LINE] & ~marks[:, Mark.ANSWER]
    headed = []
    for row, following in pairwise([*meant, len(sentences)]):
        first = row
        while first < following and (is_heading[first] or marks[first, Mark.QUESTION]):
            first += 1
        # Between the answers to two neighbouring items, any heading is a mere subheading.
        is_enclosed = meant.get(following) == meant[row] + 1
        ends = marks[:, Mark.STARTS_TEXT] if is_enclosed else may_turn
        stop = next((n for n in range(first + 1, following) if ends[n]), following)
        if first < stop and sentences[stop - 1] - sentences[row] == stop - 1 - row:
            heading = range(sentences[row], sentences[first])
            answer = range(heading.stop, sentences[stop - 1] + 1)
            headed.append(HeadedAnswer(meant[row], heading, answer))
    return headed


def answered_items(forum: ForumText) -> list[list[tuple[range, range]]]:
    """List, for each review, the items that have a known answer, with that answer."""
    reviews = []
    for thread in forum.paper.threads:
        items = listed_items(forum, thread)
        headed = find_headed_answers(forum, thread, items)
        reviews.append([(items[found.item].sentences, found.answer) for found in headed])
    return reviews


def answered_alike(
    forum: ForumText, reviews: Sequence[Sequence[tuple[range, range]]]
) -> Iterator[tuple[range, range, bool]]:
    """Pair the items of different reviews, and tell whether both got the same pasted answer."""
    for one, other in combinations(filter(None, reviews), 2):
        left, right = (as_ranges([answer for _, answer in side]) for side in (one, other))
        shares = np.minimum(forum.copied(left, right), forum.copied(right, left).T)
        is_long = np.diff(forum.words_of(left)) >= _FEWEST_PASTED_WORDS
        for (row, column), is_pasted in np.ndenumerate((shares > _PASTED_SHARE) & is_long):
            yield one[row][0], other[column][0], bool(is_pasted)


_UNKNOWN = float("nan")
# In the order of `Statement`.
_STATEMENTS = {
    "none": (0, 0, 0, _UNKNOWN),
    "fragment": (1, 0, 0, 0),
    "question": (1, 1, 0, 0),
    "vague": (1, 1, 0.4, 0),
    "criticism": (1, 1, 1, 0),
    "minor": (1, _UNKNOWN, 0, 1),
}
# In the order of `Says`.
_STANCES = {
    "none": (0, 0, _UNKNOWN, 0),
    "rating": (0, 0, 1, 1),
    "accepts_all": (1, 0, 1, _UNKNOWN),
    "accepts_point": (1, 0, 0, 0),
    "partly": (1, 1, 1, _UNKNOWN),
    "objects_to_all": (0, 1, 1, _UNKNOWN),
    "objects_to_point": (0, 1, 0, 0),
}
_SHORTEST_META_REVIEW = 60
# Reviewers who give their points titles label them for free. These words in a title name a topic.
_TOPICS = [
    re.compile(words, re.IGNORECASE)
    for words in (
        "novel|incremental|original|innovat|contribution",
        "baseline|comparison",
        "related work|literature|citation|reference|prior work",
        "writing|presentation|clarity|readab|organi[sz]ation|notation",
        "cost|efficien|overhead|runtime|latency|complexity",
        "ablation",
        "dataset|benchmark|scope|generali[sz]|real-world|limited (?:eval|exp)",
        "theor",
        "hyper-?param|sensitivity",
        "motivat|justif",
        "marginal|gain|improvement|performance",
        "detail|reproduc",
        "assumption",
        "scalab|scale|larger",
        "limitations?\\W*$|failure",
        "statistic|variance|error bar",
    )
]
_LONGEST_TITLE = 8
_MEAN_REASON = 0.15


def point_names(forum: ForumText, sentences: Sequence[int], spans: Sequence[Span]) -> list[str]:
    """Name the labelled point in which the middle of each sentence lies, or give ""."""
    middles = (sum(forum.spans[sentence]) / 2 for sentence in sentences)
    return [next((name for a, b, name in spans if a <= at < b), "") for at in middles]


def cuts_by_people(exchange: LabelledExchange, model: ConcernModel) -> ScorerExamples:
    """Label whether each sentence begins a point and lies in one, as people marked it."""
    forum = ForumText.read(exchange.paper, model)
    review = read_review(forum, forum.paper.threads[0])
    names = np.array(point_names(forum, review.sentences.tolist(), exchange.concerns), str)
    previous = np.append("", names)[:-1]
    begins = np.where((names == "") & (previous == ""), _UNKNOWN, names != previous)
    # Mostly answered points are marked, so an unmarked sentence may well be a point too.
    lies_in_point = np.where(names != "", 1, 0 if exchange.concerns else _UNKNOWN)
    targets = np.column_stack([begins, lies_in_point])
    return ScorerExamples.of_sentences(forum, review.sentences, review.features, targets)


def cuts_by_forms(paper: Paper, model: ConcernModel, as_prose: bool) -> Iterator[ScorerExamples]:
    """Label sentences by the form's fields and lists. `as_prose` hides both from the model."""
    forum = ForumText.read(paper, model)
    for thread in paper.threads:
        review = read_review(forum, thread)
        is_critical = np.isin(review.parts, [ReviewPart.WEAKNESSES, ReviewPart.QUESTIONS])
        lies_in_point = np.where(review.parts == ReviewPart.OTHER, _UNKNOWN, is_critical)
        begins = np.where(review.starts_part, 1, _UNKNOWN)
        for item in listed_items(forum, thread):
            if forum.marks[item.sentences.start, [Mark.BULLET, Mark.NUMBERED, Mark.NAMED]].any():
                rows = np.searchsorted(review.sentences, item.sentences)
                is_inside = ~forum.marks[item.sentences, Mark.STARTS_LINE]
                begins[rows[is_inside]], begins[rows[0]] = 0, 1
        targets, seen = np.column_stack([begins, lies_in_point]), forum
        if as_prose:
            text = " ".join(map(forum.text, review.sentences.tolist())).replace("\n", " ")
            starts = np.cumsum([0, *(len(forum.text(s)) + 1 for s in review.sentences.tolist())])
            plain = replace(thread.review, sections=(Section("review", text),))
            plain_thread = replace(thread, review=plain, direct_responses=(), general_responses=())
            seen = ForumText.read(replace(paper, threads=(plain_thread,)), model)
            review = read_review(seen, plain_thread)
            own_starts = [seen.spans[sentence][0] for sentence in review.sentences.tolist()]
            targets = targets[np.searchsorted(starts, own_starts, side="right") - 1]
        yield ScorerExamples.of_sentences(seen, review.sentences, review.features, targets)


def labelled_sentence(forum: ForumText, source: QuoteSource, id: str, offset: str) -> int:
    """Find the sentence that a row of a model-labelled file means."""
    return next(s for s in forum.sentences(source, id) if forum.spans[s][1] > int(offset))


def statement_examples(
    forum: ForumText, labels: Sequence[Mapping[str, str]], model: ConcernModel
) -> Iterator[ScorerExamples]:
    """Yield the review sentences whose kind of statement is model-labelled."""
    for thread in forum.paper.threads:
        if own := [row for row in labels if row["review_id"] == thread.id]:
            review = read_review(forum, thread)
            targets = np.full((len(review.sentences), 4), _UNKNOWN)
            for row in own:
                sentence = labelled_sentence(forum, QuoteSource.REVIEW, thread.id, row["start"])
                targets[review.sentences == sentence] = _STATEMENTS[row["label"]]
            features = statement_features(forum, review, model)
            yield ScorerExamples.of_sentences(forum, review.sentences, features, targets)


def all_points(forum: ForumText, model: ConcernModel) -> list[RaisedPoint]:
    reviews = (read_review(forum, thread) for thread in forum.paper.threads)
    return [point for review in reviews for point in find_points(forum, review, model)]


def has_reasons(paper: Paper) -> bool:
    """Tell whether the paper's meta-review is long enough to give reasons."""
    meta_review = paper.summing_up.text if paper.summing_up else ""
    return len(meta_review.split()) >= _SHORTEST_META_REVIEW


def reason_examples(paper: Paper, model: ConcernModel) -> Iterator[ScorerExamples]:
    """Label each sentence by how much of it the meta-review repeats, in words and in meaning."""
    assert paper.summing_up
    forum = ForumText.read(paper, model)
    verdict = ForumText.read(as_paper(paper.id, paper.summing_up.text, ""), model)
    if not (points := all_points(forum, model)):
        return
    sentences, features = reason_features(forum, points)
    weights = telling_words(forum)
    gains = np.isin(forum.stems[: len(weights)], verdict.stems) * weights
    totals = np.append(0, gains.cumsum())[forum.words_of(singly(sentences))]
    by_words = np.diff(totals)[:, 0] / (forum.lengths[sentences] + 3)
    each = np.arange(len(verdict.spans))
    criticisms = each[
        verdict.roles[:, SentenceRole.WEAKNESS] > verdict.roles[:, SentenceRole.SUMMARY]
    ]
    similarity = forum.meanings(singly(sentences)) @ verdict.meanings(singly(criticisms)).T
    targets = np.column_stack([by_words, similarity.max(axis=1, initial=0) ** 3])
    # A long meta-review repeats more of everything, so each paper is put on one scale.
    targets = np.minimum(_MEAN_REASON * targets / (targets.mean(axis=0) + 1e-6), 1)
    yield ScorerExamples.of_sentences(forum, sentences, features, targets)


def topic_examples(forum: ForumText) -> ScorerExamples:
    """Label each titled item, and the first sentence after its title, by the title's topics."""
    ranges, targets = list[range](), []
    for item in (item for thread in forum.paper.threads for item in listed_items(forum, thread)):
        first = item.sentences.start
        title, colon, _ = forum.text(first).partition(":")
        if len(title.split()) <= _LONGEST_TITLE and (colon or forum.marks[first, Mark.TITLE]):
            own = [item.sentences, item.sentences[:1], item.sentences[1:2], item.sentences[1:]]
            ranges += filter(None, own)
            targets += [[bool(topic.search(title)) for topic in _TOPICS] for one in own if one]
    features = columns(*views_of(forum, as_ranges(ranges)))
    return ScorerExamples(features, np.array(targets, np.float32).reshape(-1, len(_TOPICS)))


def pair_examples(
    forum: ForumText, labels: Sequence[Mapping[str, str]], model: ConcernModel
) -> Iterator[ScorerExamples]:
    """Give the labelled pairs of points, as far as the model still finds both."""
    if not (points := all_points(forum, model)):
        return
    pairs, features = pair_features(forum, points, weigh(forum, points, model).headlines, model)
    point_of = {sentence: n for n, point in enumerate(points) for sentence in point.sentences}
    for row in labels:
        ends = (row["review_id"], row["start"]), (row["other_review_id"], row["other_start"])
        pair = [
            point_of.get(labelled_sentence(forum, QuoteSource.REVIEW, *end), -1) for end in ends
        ]
        own = features[(pairs == sorted(pair)).all(axis=1)]
        yield ScorerExamples(own, np.full((len(own), 1), row["label"] == "same", np.float32))


def stance_examples(
    forum: ForumText, labels: Sequence[Mapping[str, str]]
) -> Iterator[ScorerExamples]:
    """Yield the reviewers' later sentences whose stance is model-labelled."""
    targets = np.full((len(forum.spans), len(Says)), _UNKNOWN)
    for row in labels:
        sentence = labelled_sentence(forum, QuoteSource(row["source"]), row["id"], row["start"])
        targets[sentence] = _STANCES[row["label"]]
    for thread in forum.paper.threads:
        for post in posts_of(forum, read_review(forum, thread)):
            yield ScorerExamples.of_sentences(
                forum, post, stance_features(forum, post), targets[post]
            )
