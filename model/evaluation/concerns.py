"""Measures the table of concerns against people's labels and against real meta-reviews."""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from ...core.concerns import ConcernTable, Fate, Point, Quote
from ...core.venue import Paper, Thread
from ..concerns.table import find_concerns
from ..concerns.weights import ConcernModel
from ..text.sentences import split_sentences
from ..training.concern_examples import LabelledExchange, Span

_WORDS_READ = 70
_SHORTEST_META_REVIEW = 80
_DRAWS = 10


def measure_pairs(exchanges: Sequence[LabelledExchange], model: ConcernModel) -> dict[str, float]:
    """Count the points that get the answer that people gave them.

    A quotation is taken for the labelled point in which at least half of it lies.
    """
    counts: Counter[str] = Counter()
    tables = find_concerns([exchange.paper for exchange in exchanges], model)
    for exchange, table in zip(exchanges, tables, strict=True):
        labelled = {span[2] for span in exchange.concerns} & {span[2] for span in exchange.answers}
        right = []
        for point in _points(table):
            name = _name_of([point.quote], exchange.concerns)
            if name and name == _name_of(point.answer, exchange.answers):
                right.append(name)
            is_unanswered = point.fate is Fate.NO_ANSWER
            counts.update(shown=bool(point.answer), unanswered=is_unanswered)
            counts.update(overlooked=is_unanswered and name in labelled)
        counts.update(right=len(right), found=len(set(right)), labelled=len(labelled))
    return {
        "labelled pairs": counts["labelled"],
        "precision": counts["right"] / max(counts["shown"], 1),
        "recall": counts["found"] / max(counts["labelled"], 1),
        "said to have no answer": counts["unanswered"],
        "of those, answered": counts["overlooked"],
    }


def as_one_rebuttal(exchanges: Sequence[LabelledExchange]) -> Iterator[LabelledExchange]:
    """Simulate one rebuttal to all reviewers, by joining a paper's responses without headings."""
    by_paper = defaultdict(list)
    for exchange in exchanges:
        by_paper[exchange.paper.id].append(exchange)
    for own in (own for own in by_paper.values() if len(own) > 1):
        texts = [exchange.paper.threads[0].response_text + "\n\n" for exchange in own]
        reviews = [exchange.paper.threads[0].review for exchange in own]
        peers = [Thread(review=replace(review, id=str(n))) for n, review in enumerate(reviews)]
        joined = replace(own[0].paper.threads[0].direct_responses[0], text="".join(texts))
        for index, exchange in enumerate(own):
            thread = Thread(review=reviews[index], general_responses=(joined,))
            paper = replace(exchange.paper, threads=(thread, *peers[:index], *peers[index + 1 :]))
            shift = sum(map(len, texts[:index]))
            answers = [(start + shift, end + shift, name) for start, end, name in exchange.answers]
            yield replace(exchange, paper=paper, answers=answers)


def measure_reasons(papers: Sequence[Paper], model: ConcernModel) -> dict[str, float]:
    """Compare the first headlines with random sentences, by the words of rejecting meta-reviews.

    Rare words count for more, and those of the abstract not at all.
    """
    reviews = {paper.id: "\n".join(t.review.text for t in paper.threads) for paper in papers}
    frequency = Counter(stem for text in reviews.values() for stem in _stems(text))
    weights = {stem: 1 + math.log((len(papers) + 1) / (n + 1)) for stem, n in frequency.items()}
    ours, chance, draw = [], [], random.Random(0)
    for paper in papers:
        meta_review, text = paper.summing_up.text if paper.summing_up else "", reviews[paper.id]
        known = _stems(f"{paper.submission.title} {paper.submission.abstract}")
        wanted = {stem: weights[stem] for stem in (_stems(meta_review) - known) & _stems(text)}
        if paper.accepted or len(meta_review.split()) < _SHORTEST_META_REVIEW or not wanted:
            continue
        texts = {thread.id: thread.review.text for thread in paper.threads}
        headlines = (point.headline for point in _points(find_concerns([paper], model)[0]))
        ours.append(_share((texts[q.id][q.start : q.end] for q in headlines), wanted))
        sentences = [text[start:end] for start, end in split_sentences(text)]
        sentences = [sentence for sentence in sentences if 6 <= len(sentence.split()) <= 60]
        shuffles = (draw.sample(sentences, len(sentences)) for _ in range(_DRAWS))
        chance.append(sum(_share(shuffle, wanted) for shuffle in shuffles) / _DRAWS)
    return {"papers": len(ours), "times random sentences": sum(ours) / (sum(chance) or math.nan)}


def _points(table: ConcernTable) -> list[Point]:
    points = (point for concern in table.concerns for point in concern.points)
    return sorted(points, key=lambda point: point.rank)


def _name_of(quotes: Sequence[Quote], spans: Sequence[Span]) -> str | None:
    overlaps: Counter[str] = Counter()
    for quote in quotes:
        for start, end, name in spans:
            overlaps[name] += max(min(end, quote.end) - max(start, quote.start), 0)
    length = sum(quote.end - quote.start for quote in quotes)
    return next((name for name, overlap in overlaps.items() if 2 * overlap >= length), None)


def _stems(text: str) -> set[str]:
    words = re.findall("[a-z]{3,}", text.lower())
    return {word[:6] for word in words if word not in ENGLISH_STOP_WORDS}


def _share(sentences: Iterable[str], wanted: dict[str, float]) -> float:
    read = _stems(" ".join(" ".join(sentences).split()[:_WORDS_READ]))
    return sum(weight for stem, weight in wanted.items() if stem in read) / sum(wanted.values())
