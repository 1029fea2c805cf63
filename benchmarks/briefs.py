"""Prints how many submissions get each part of the brief, and random items of each kind to read.

    python benchmarks/briefs.py ../shared/data/venues/iclr2024 --split test --seed 1

A venue is a folder with `notes.jsonl.gz` and `split.csv`. Choose settings with `--split dev`.
"""

import argparse
import csv
import gzip
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

import chairside
from chairside.analytics.pages.brief_quotes import answer_words, reaction_words
from chairside.core.briefs import Brief, Quote
from chairside.core.predictions import Coverage
from chairside.core.venue import Paper
from chairside.model.brief.selection import write_brief
from chairside.model.rebuttal.answers.outline import outline
from chairside.model.rebuttal.rebuttal_model import RebuttalModel, load_rebuttal_model


def draw(venue: Path, split: str, papers: int, seed: int) -> Sequence[Paper]:
    with (venue / "split.csv").open(newline="", encoding="utf-8") as file:
        ids = [row["submission_id"] for row in csv.DictReader(file) if row["split"] == split]
    drawn = set(random.Random(seed).sample(ids, min(papers, len(ids))))
    with tempfile.TemporaryDirectory() as scratch, gzip.open(venue / "notes.jsonl.gz") as lines:
        notes = Path(scratch) / "notes.jsonl"
        notes.write_bytes(b"".join(line for line in lines if orjson.loads(line)["forum"] in drawn))
        return [paper for paper in chairside.load(notes).papers if paper.threads]


def write(paper: Paper, model: RebuttalModel) -> tuple[Brief, dict[str, Coverage], float]:
    """The last is the CPU time of the outlines and the brief."""
    threads = paper.threads
    reviews = {thread.id: thread.review.text for thread in threads}
    comments = {comment.id: comment.text for thread in threads for comment in thread.responses}
    critiques = dict(zip(reviews, model.read_reviews([*reviews.values()]), strict=True))
    predictions = model.read_responses([*comments.values()]) if comments else []
    coverage = model.cover(threads, critiques, dict(zip(comments, predictions, strict=True)))
    start = time.process_time()
    outlines = {thread.id: outline(thread) for thread in threads}
    brief = write_brief(paper, outlines, critiques, coverage, model.scorers.lexicon)
    return brief, coverage, time.process_time() - start


def items(
    paper: Paper, brief: Brief, coverage: dict[str, Coverage]
) -> Iterator[tuple[str, list[str]]]:
    """Each with its kind."""
    threads = {thread.id: thread for thread in paper.threads}

    def words(quote: Quote) -> str:
        return threads[quote.review_id].review.text[quote.start : quote.end]

    for quote in brief.strengths:
        yield "case for", [words(quote)]
    for group in brief.shared:
        yield "shared concern", [words(objection.quote) for objection in group]
    for clash in brief.contradictions:
        yield "contradiction", [words(clash.praise), words(clash.fault)]
    for objection in brief.concerns():
        thread = threads[objection.quote.review_id]
        yield "case against", [words(objection.quote)]
        if objection.answers:
            yield "answer", [words(objection.quote), answer_words(thread, objection.answers)]
        if reaction := objection.reaction:
            yield "reaction", [f"{reaction.verdict}: {reaction_words(thread, reaction)}"]
    for review_id, covered in coverage.items():
        for pair in covered.pairs:
            point = words(Quote(review_id, pair.point.start, pair.point.end))
            yield "point by point", [point, answer_words(threads[review_id], pair.answers)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("venues", type=Path, nargs="+")
    parser.add_argument("--split", default="dev")
    parser.add_argument("--papers", type=int, default=200, help="of each venue")
    parser.add_argument("--items", type=int, default=40, help="of each kind")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    model = load_rebuttal_model()
    found: dict[str, list[list[str]]] = defaultdict(list)
    for venue in arguments.venues:
        papers = draw(venue, arguments.split, arguments.papers, arguments.seed)
        holders: dict[str, set[str]] = defaultdict(set)
        seconds = 0.0
        for paper in papers:
            brief, coverage, spent = write(paper, model)
            seconds += spent
            for kind, lines in items(paper, brief, coverage):
                holders[kind].add(paper.id)
                found[kind].append(lines)
        shares = (f"{kind} {len(ids) / len(papers):.0%}" for kind, ids in sorted(holders.items()))
        cost = f"{1000 * seconds / len(papers):.1f} ms each"
        print(f"{venue.name}, {len(papers)} papers, {cost}: {', '.join(shares)}")
    for kind, all_items in sorted(found.items()):
        print(f"\n## {kind}: {len(all_items)}")
        size = min(arguments.items, len(all_items))
        for number, lines in enumerate(random.Random(arguments.seed).sample(all_items, size), 1):
            print(f"{number:2}.", "\n    ".join(" ".join(line.split()) for line in lines))


if __name__ == "__main__":
    main()
