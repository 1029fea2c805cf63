"""Fits the parts of the model of concerns: scorers, answer tagging and word vectors."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import pairwise
from random import Random
from typing import Any
from zlib import crc32

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from ...core.concerns import QuoteSource
from ...core.predictions import Floats, Integers, ReviewPart
from ...core.venue import Paper, Thread
from ..concerns.answers import COPIED, MOST_POINTS, Exchange, odds, set_beside
from ..concerns.forum import ForumText, Mark, Mask, SentenceRole, as_ranges, singly
from ..concerns.points import RaisedPoint, find_points, read_review, under_minor_heading
from ..concerns.weights import ConcernModel, Scorer, WordTable
from ..habnet.tokens import TokenizedReview, Vocabulary
from ..kernels.concerns import MOVES, TERMS, align
from ..kernels.words import NOT_ASCII, keys_of
from .concern_examples import (
    LabelledExchange,
    ScorerExamples,
    answered_alike,
    answered_items,
    as_paper,
    find_headed_answers,
    listed_items,
    point_names,
)
from .habnet import pretrained_vectors
from .habnet_recipes import MINILM

# A scorer with many examples takes batches that are four times as large.
_BATCH, _MANY_EXAMPLES = 1024, 100_000


def _steps(optimizer: torch.optim.Optimizer, batches: Sequence[Integers]) -> Iterator[Integers]:
    """Yield each batch, and then step by the gradients that the caller has computed for it.

    The learning rate falls linearly to zero.
    """
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for batch in batches:
        optimizer.zero_grad()
        yield batch
        optimizer.step()
        schedule.step()


def _shuffled_batches(count: int, size: int, epochs: int) -> list[Integers]:
    """Deal the numbers below `count` into batches of about `size`, anew for each epoch."""
    random, parts = np.random.default_rng(0), max(count // size, 1)
    return [one for _ in range(epochs) for one in np.array_split(random.permutation(count), parts)]


class ScorerNetwork(nn.Module):
    """The trainable form of a scorer's network, which standardises its features."""

    def __init__(self, sample: Floats, units: int, outputs: int, dropout: float = 0) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.mean = torch.from_numpy(sample.mean(axis=0))
        self.spread = torch.from_numpy(sample.std(axis=0) + 0.1)
        self.dropout = nn.Dropout(dropout)
        self.hidden, self.output = nn.Linear(sample.shape[1], units), nn.Linear(units, outputs)

    def forward(self, features: Floats) -> Tensor:
        standard = (torch.from_numpy(features) - self.mean) / self.spread
        logits: Tensor = self.output(self.hidden(self.dropout(standard)).relu())
        return logits

    @torch.no_grad()
    def scorer(self, wording: Floats | None = None) -> Scorer:
        """Return the trained scorer, with the standardisation folded into its first layer."""
        weights = self.hidden.weight / self.spread
        hidden = torch.vstack([weights.T, self.hidden.bias - weights @ self.mean]).numpy()
        output = torch.vstack([self.output.weight.T, self.output.bias]).numpy()
        no_wording = np.zeros((1, output.shape[1]), np.float32)
        return Scorer(no_wording if wording is None else wording, hidden, output)


def fit_scorer(
    examples: Sequence[ScorerExamples],
    *,
    steps: int,
    units: int = 32,
    buckets: int = 2**15,
    decay: float = 1e-4,
    wording_decay: float = 1e-5,
    dropout: float = 0,
) -> Scorer:
    """Minimise the cross-entropy of the known targets, with an L2 penalty on all weights."""
    features = np.concatenate([part.features for part in examples])
    targets = torch.from_numpy(np.concatenate([part.targets for part in examples])).float()
    is_known, targets = ~targets.isnan(), targets.nan_to_num()
    shares = is_known / is_known.float().mean(dim=0).clamp(min=1e-6)
    network = ScorerNetwork(features, units, targets.shape[1], dropout)
    grams = _wording(examples, buckets)
    wording = torch.zeros(grams.shape[1], targets.shape[1], requires_grad=True)
    groups = [
        {"params": network.parameters(), "weight_decay": decay, "lr": 0.01},
        {"params": [wording], "weight_decay": wording_decay, "lr": 0.05},
    ]
    size = _BATCH * (4 if len(features) > _MANY_EXAMPLES else 1)
    batches = list(np.random.default_rng(0).integers(len(features), size=(steps, size)))
    for rows in _steps(torch.optim.Adam(groups, fused=True), batches):
        batch = grams[rows]
        # SciPy multiplies sparse matrices much faster than PyTorch, so the gradient of
        # `wording` is computed here and not by autograd.
        sums = torch.from_numpy(batch @ wording.detach().numpy()).requires_grad_()
        loss = nn.functional.binary_cross_entropy_with_logits(
            network(features[rows]) + sums, targets[rows], shares[rows], reduction="sum"
        )
        torch.autograd.backward(loss / len(rows))
        wording.grad = torch.from_numpy(batch.T @ np.asarray(sums.grad))
    return network.scorer(wording.detach().numpy())


def _wording(examples: Sequence[ScorerExamples], buckets: int) -> sparse.csr_array:
    if examples[0].wording is None:
        return sparse.csr_array((sum(len(part.targets) for part in examples), 1), dtype=np.float32)
    grams = sparse.vstack([part.wording for part in examples], format="csr")
    parts = grams.data, grams.indices % buckets, grams.indptr
    return sparse.csr_array(parts, (grams.shape[0], buckets))


_FORBIDDEN = 1e-12
_ANSWERS_BATCH = 32
_LONGEST = 200
_LEAST_COVERED = 0.5


@dataclass(frozen=True, slots=True, eq=False)
class AlignmentExample:
    """A response beside a review's points, with the labels on which sentence answers which."""

    pairs: Floats
    turns: Floats
    allowed: Floats
    """(sentences, points + 1): 1 where the labels let the sentence answer the point, or none."""

    @classmethod
    def of(cls, exchange: Exchange, allowed: Floats) -> "AlignmentExample":
        return cls(exchange.pairs, exchange.turns, np.maximum(allowed, _FORBIDDEN))


def aligned_by_people(
    labelled: LabelledExchange, model: ConcernModel
) -> Iterator[AlignmentExample]:
    """Label a response by the answers that people marked in it."""
    forum = ForumText.read(labelled.paper, model)
    (thread,) = forum.paper.threads
    points = _points(forum, thread, model)
    sentences = forum.sentences_of_comments(thread.responses)
    if not points or not len(sentences):
        return
    exchange = set_beside(forum, thread, points, sentences, is_general=False)
    held = [point_names(forum, point.sentences, labelled.concerns) for point in points]
    names = point_names(forum, sentences.tolist(), labelled.answers)
    allowed = np.zeros((len(names), len(points) + 1))
    marks = forum.marks[sentences][:, [Mark.BLOCK_QUOTE, Mark.TITLE, Mark.NAMED, Mark.QUESTION]]
    is_heading = marks.any(axis=1) | (exchange.copied.max(axis=1) > COPIED)
    below = ""
    for row in reversed(range(len(names))):
        # The corpus often leaves out the quotation above an answer.
        below = names[row] or (below if is_heading[row] else "")
        allowed[row, :-1] = [bool(below) and below in own for own in held]
        allowed[row, -1] = not allowed[row].any()
    yield AlignmentExample.of(exchange, allowed)


def aligned_by_authors(paper: Paper, model: ConcernModel) -> Iterator[AlignmentExample]:
    """Label responses by their own quotations and numbers, and mostly hide those afterwards.

    Some are also set among the responses to the other reviews, to simulate a general response.
    """
    forum, random = ForumText.read(paper, model), Random(paper.id)
    for thread in paper.threads:
        items = listed_items(forum, thread)
        headed = find_headed_answers(forum, thread, items)
        own = forum.sentences_of_comments(thread.direct_responses)
        covered = sum(len(found.heading) + len(found.answer) for found in headed)
        if not headed or len(own) > _LONGEST or covered < _LEAST_COVERED * len(own):
            continue
        if not (points := _points(forum, thread, model)):
            continue
        allowed = np.zeros((len(forum.spans), len(points) + 1))
        allowed[:, -1] = 1
        allowed[own[forum.roles[own, SentenceRole.COURTESY] < 0.7]] = 1
        allowed[own[forum.marks[own, Mark.REFERENCE]], :-1] = 0
        for found in headed:
            item = set(items[found.item].sentences)
            meant = [not item.isdisjoint(point.sentences) for point in points]
            allowed[found.heading.start : found.answer.stop] = [*meant, not any(meant)]
        # What lies between the answers to neighbouring items goes on with the first, also in a
        # further comment, unless it is a greeting or a title.
        for found, following in pairwise(headed):
            if following.item == found.item + 1:
                rest = np.arange(found.answer.stop, following.heading.start)
                allowed[rest] = allowed[found.answer.start]
                is_greeting = forum.roles[rest, SentenceRole.COURTESY] > 0.5
                allowed[rest[is_greeting | forum.marks[rest, Mark.TITLE]], -1] = 1
        # Where the last answer ends and the farewell begins is not known.
        last = np.array(headed[-1].answer)
        closing = last[forum.marks[last, Mark.STARTS_LINE].cumsum() > 1]
        allowed[closing, -1] = 1
        allowed[closing[forum.roles[closing, SentenceRole.COURTESY] > 0.7], :-1] = 0

        is_general = random.random() < 0.3
        threads = paper.threads if is_general else (thread,)
        comments = [comment for one in threads for comment in one.direct_responses]
        sentences = forum.sentences_of_comments(comments)
        headings = [found.heading for found in headed]
        hidden = random.choice(
            [[], headings, headings, random.sample(headings, len(headings) // 2)]
        )
        seen = _without_headings(forum, hidden, hides_labels=random.random() < 0.7)
        sentences = sentences[~np.isin(sentences, [s for heading in hidden for s in heading])]
        if len(sentences) <= 2 * _LONGEST:
            exchange = set_beside(seen, thread, points, sentences, is_general)
            yield AlignmentExample.of(exchange, allowed[sentences])


def fit_alignment(examples: Sequence[AlignmentExample], epochs: int) -> tuple[Scorer, Scorer]:
    """Train the conditional random field that gives each sentence of a response to a point.

    Labels may leave open which point a sentence answers, so training raises the total chance of all
    alignments that agree with them. The result is `ConcernModel.fits` and `ConcernModel.moves`.
    """
    pairs, turns = _stacked(examples[:: max(len(examples) // 300, 1)])
    fits, moves = ScorerNetwork(pairs, 32, 1), ScorerNetwork(turns, 48, MOVES, dropout=0.1)
    optimizer = torch.optim.AdamW([*fits.parameters(), *moves.parameters()], 0.01, weight_decay=0.1)
    for chosen in _steps(optimizer, _shuffled_batches(len(examples), _ANSWERS_BATCH, epochs)):
        batch = [examples[index] for index in chosen]
        pairs, turns = _stacked(batch)
        logits = fits(pairs)[:, 0], moves(turns)
        gradients = _gradients(batch, *(part.detach().numpy() for part in logits))
        torch.autograd.backward(logits, [torch.from_numpy(part) for part in gradients])
    return fits.scorer(), moves.scorer()


def _points(forum: ForumText, thread: Thread, model: ConcernModel) -> list[RaisedPoint]:
    return find_points(forum, read_review(forum, thread), model)[:MOST_POINTS]


def _without_headings(forum: ForumText, hidden: Sequence[range], hides_labels: bool) -> ForumText:
    """Make the answers under hidden headings look as if they had never had any."""
    seen = copy(forum)
    seen.marks, seen.labels = forum.marks.copy(), list(forum.labels)
    del seen.shapes
    starts = [Mark.STARTS_TEXT, Mark.STARTS_LINE, Mark.STARTS_PARAGRAPH]
    for heading in hidden:
        seen.marks[heading.stop, starts] |= seen.marks[heading.start, starts]
        if hides_labels:
            seen.marks[heading.stop, [Mark.ANSWER, Mark.NUMBERED, Mark.BULLET]] = False
            seen.labels[heading.stop] = ()
        else:
            seen.marks[heading.stop, Mark.NUMBERED] |= bool(forum.labels[heading.start])
            seen.labels[heading.stop] = forum.labels[heading.start]
    return seen


def _stacked(examples: Sequence[AlignmentExample]) -> tuple[Floats, Floats]:
    pairs = [one.pairs.reshape(-1, one.pairs.shape[2]) for one in examples]
    return np.concatenate(pairs), np.concatenate([one.turns for one in examples])


def _gradients(
    batch: Sequence[AlignmentExample], fits: Floats, moves: Floats
) -> tuple[Floats, Floats]:
    """Give the loss's gradients: the chances without the labels, less those with them."""
    of_fits, of_moves = [], []
    for one in batch:
        sentences, points = one.pairs.shape[:2]
        own_fits, fits = np.split(fits, [sentences * points])
        own_moves, moves = np.split(moves, [sentences])
        fit_odds, move_odds = odds(own_fits.reshape(sentences, points), own_moves)
        free, bound = align(fit_odds, move_odds), align(fit_odds * one.allowed, move_odds)
        of_fits.append((free[0] - bound[0])[:, :-1].ravel())
        of_moves.append(free[1] - bound[1])
    return np.concatenate(of_fits, dtype=np.float32), np.concatenate(of_moves, dtype=np.float32)


_WORDS, _WIDTH, _STEM = 16_000, 128, 6
_FEWEST_PAPERS = 5
_PAPERS_IN_A_BATCH, _EPOCHS = 24, 4
_TEMPERATURE = 0.08
_LONGEST_PASSAGE, _LONGEST_FILLER = 120, 12
_FORM_ROLES = {
    SentenceRole.SUMMARY: ReviewPart.SUMMARY,
    SentenceRole.PRAISE: ReviewPart.STRENGTHS,
    SentenceRole.WEAKNESS: ReviewPart.WEAKNESSES,
    SentenceRole.QUESTION: ReviewPart.QUESTIONS,
}

Pair = tuple[Integers, Integers]
"""The words of two passages that are about the same thing."""


def start_lexicon(papers: Sequence[Paper]) -> WordTable:
    """Choose the words, and give them pretrained vectors.

    A word must occur under several papers, which keeps the names of methods out of the weights.
    """
    in_papers: Counter[str] = Counter()
    in_texts: Counter[str] = Counter()
    texts = 0
    for paper in papers:
        own = [text for t in paper.threads for text in (t.review.text, t.response_text) if text]
        words = [
            {word for words in TokenizedReview.parse(text).words for word in words} for text in own
        ]
        in_papers.update(set().union(*words))
        in_texts.update(word for distinct in words for word in distinct)
        texts += len(own)
    common = sorted((-n, word) for word, n in in_papers.items() if n >= _FEWEST_PAPERS)
    chosen = [word for _, word in common if word.isascii()][:_WORDS]
    assert NOT_ASCII not in keys_of(chosen)
    rarity = np.log(texts / np.array([*(in_texts[word] for word in chosen), _FEWEST_PAPERS]))
    table = pretrained_vectors(MINILM, Vocabulary(chosen)).roll(-1, dims=0)
    axes = torch.linalg.eigh(table.T @ table).eigenvectors[:, -_WIDTH:]
    vectors = (
        nn.functional.normalize(table @ axes).numpy() * np.sqrt(rarity / rarity.max())[:, None]
    )
    stems = np.array([crc32(word[:_STEM].encode()) % TERMS for word in [*chosen, ""]], np.int32)
    return WordTable(keys_of(chosen), stems, rarity.astype(np.float32), vectors.astype(np.float32))


def related_passages(forum: ForumText) -> list[Pair]:
    """Pair each item with its answer, its own opening, and items that got the same answer."""
    reviews = answered_items(forum)
    pairs = [pair for review in reviews for pair in review]
    pairs += [(one, other) for one, other, same in answered_alike(forum, reviews) if same] * 2
    for thread in forum.paper.threads:
        longer = (item.sentences for item in listed_items(forum, thread) if len(item.sentences) > 2)
        pairs += [(sentences[:1], sentences[1:]) for sentences in longer]
    bounds = (forum.words_of(as_ranges(pair)) for pair in pairs)
    return [
        (forum.rows[a:b][:_LONGEST_PASSAGE], forum.rows[c:d][:_LONGEST_PASSAGE])
        for (a, b), (c, d) in bounds
    ]


def tune_vectors(lexicon: WordTable, papers: Sequence[Sequence[Pair]]) -> WordTable:
    """Train the word vectors so that related passages get similar sums.

    A batch holds whole papers, so the vectors must tell a paper's points apart, and gain little
    by knowing its subject.
    """
    table = torch.tensor(lexicon.vectors, requires_grad=True)
    log_lengths = torch.zeros(len(table), 1, requires_grad=True)
    groups: list[dict[str, Any]] = [{"params": [table]}, {"params": [log_lengths], "lr": 0.03}]
    optimizer = torch.optim.Adam(groups, 0.004, fused=True)
    papers = [pairs for pairs in papers if pairs]
    for chosen in _steps(optimizer, _shuffled_batches(len(papers), _PAPERS_IN_A_BATCH, _EPOCHS)):
        pairs = [pair for paper in chosen for pair in papers[paper]]
        vectors = table * log_lengths.exp()
        left, right = (_meanings(vectors, side) for side in zip(*pairs, strict=True))
        scores, truth = left @ right.T / _TEMPERATURE, torch.arange(len(pairs))
        loss = nn.functional.cross_entropy(scores, truth)
        torch.autograd.backward(loss + nn.functional.cross_entropy(scores.T, truth))
    return replace(lexicon, vectors=(table * log_lengths.exp()).detach().numpy())


def role_examples(forum: ForumText) -> ScorerExamples:
    """Label sentences by where they stand, as in a form's strengths or a response's first line."""
    targets = np.full((len(forum.spans), len(SentenceRole)), np.nan, np.float32)
    for sentences, role, truth in (*_roles_in_reviews(forum), *_roles_in_comments(forum)):
        targets[np.array(sentences, np.int64), role] = truth
    return ScorerExamples.of_sentences(forum, np.arange(len(targets)), forum.shapes[:, :1], targets)


def fault_examples(sentence: str, is_negative: bool, lexicon: WordTable) -> ScorerExamples:
    """Make an example of a sentence that people labelled as negative or not."""
    forum = ForumText(as_paper("", sentence, ""), lexicon)
    targets = np.full((len(forum.spans), len(SentenceRole)), np.nan, np.float32)
    if len(targets):
        targets[forum.lengths.argmax(), SentenceRole.FINDS_FAULT] = is_negative
    return ScorerExamples.of_sentences(forum, np.arange(len(targets)), forum.shapes[:, :1], targets)


_Labelled = tuple[Integers | Sequence[int], SentenceRole, Mask | bool]
"""Some sentences, a role, and whether each or all of them have it."""


def _roles_in_reviews(forum: ForumText) -> Iterator[_Labelled]:
    openings = []
    for thread in forum.paper.threads:
        review = read_review(forum, thread)
        in_form = review.parts != ReviewPart.OTHER
        for role, part in _FORM_ROLES.items():
            yield review.sentences[in_form], role, review.parts[in_form] == part
        # Without responses, the reviews of a paper would teach only what year it is from.
        if thread.responses:
            yield review.sentences, SentenceRole.BY_AUTHORS, False
            yield review.sentences, SentenceRole.REACTION, False
        if (is_minor := under_minor_heading(forum, review)).any():
            is_critical = ~np.isin(review.parts, [ReviewPart.SUMMARY, ReviewPart.STRENGTHS])
            yield review.sentences[is_critical], SentenceRole.MINOR, is_minor[is_critical]
        yield review.sentences, SentenceRole.CITATION, forum.marks[review.sentences, Mark.REFERENCE]
        for part in (ReviewPart.WEAKNESSES, ReviewPart.QUESTIONS):
            own = review.sentences[review.parts == part]
            yield own, SentenceRole.FILLS_A_FIELD, bool(forum.lengths[own].sum() <= _LONGEST_FILLER)
        for item in listed_items(forum, thread):
            if len(item.sentences) > 1:
                yield item.sentences, SentenceRole.OPENS_POINT, np.arange(len(item.sentences)) == 0
        openings += [
            range(s, s + 2) for s in review.sentences[review.parts == ReviewPart.SUMMARY][:1]
        ]
    # The claim is the sentence of the abstract that the reviewers' summaries open by retelling.
    abstract = np.array(forum.sentences(QuoteSource.ABSTRACT, forum.paper.id), np.int64)
    if openings and len(abstract):
        ranges = np.minimum(as_ranges(openings), len(forum.spans))
        retold = forum.stem_cosines(singly(abstract), ranges).sum(axis=1)
        yield abstract, SentenceRole.CLAIM, retold == retold.max()


def _roles_in_comments(forum: ForumText) -> Iterator[_Labelled]:
    for thread, answers in zip(forum.paper.threads, answered_items(forum), strict=True):
        for _, answer in answers:
            yield answer, SentenceRole.BY_AUTHORS, True
            yield answer, SentenceRole.OPENS_ANSWER, np.arange(len(answer)) == 0
        responses = [
            forum.sentences(QuoteSource.COMMENT, one.id) for one in thread.direct_responses
        ]
        for item, _ in answers:
            is_quoted = (
                forum.copied(singly(np.array(item)), as_ranges(responses)).max(axis=1) > COPIED
            )
            if 0 < is_quoted.sum() <= len(item) / 2:
                yield item, SentenceRole.QUOTED, is_quoted
        for _, answer in answers[:-1]:
            yield answer, SentenceRole.COURTESY, False
        if answers:
            own = forum.sentences_of_comments(thread.direct_responses)
            lines = forum.marks[own, Mark.STARTS_LINE].cumsum()
            is_frame = (lines == 1) & (own < answers[0][1].start) & ~forum.marks[own, Mark.TITLE]
            is_frame |= (
                (lines == lines[-1]) & (own > answers[-1][1].start) & (forum.lengths[own] > 0)
            )
            yield own[is_frame], SentenceRole.COURTESY, True
        follow_ups = forum.sentences_of_comments(thread.follow_ups)
        yield follow_ups, SentenceRole.REACTION, True
        if thread.change is not None:
            yield follow_ups, SentenceRole.RAISES_RATING, thread.change > 0


def _meanings(vectors: Tensor, passages: Sequence[Integers]) -> Tensor:
    words = torch.from_numpy(np.concatenate(passages)).long()
    offsets = torch.tensor([0, *map(len, passages[:-1])]).cumsum(0)
    return nn.functional.normalize(nn.functional.embedding_bag(words, vectors, offsets, mode="sum"))
