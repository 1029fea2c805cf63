"""Trains the model of concerns, measures it, and prints tables to judge by reading.

    python benchmarks/concerns.py train LABELS VENUE...
    python benchmarks/concerns.py measure LABELS VENUE... --split test
    python benchmarks/concerns.py read LABELS VENUE... --split test

A venue is a folder with `notes.jsonl.gz` and `split.csv`. Choose settings with `--split dev`.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

from chairside.core.config import VenueConfig
from chairside.core.venue import Paper
from chairside.model.concerns.table import find_concerns
from chairside.model.concerns.weights import (
    SHIPPED_FILE,
    ConcernModel,
    load_concern_model,
    save_concern_model,
)
from chairside.model.evaluation import concerns as evaluation
from chairside.model.training.concern_examples import as_plain_prose, read_exchanges
from chairside.model.training.concerns import train_concern_model
from chairside.model.training.corpus import stable_random
from chairside.workers.loading import load_past_venues

BORDERLINE = 0.38, 0.6
PAPERS_READ, PAPERS_TIMED = 10, 200


def print_borderline_papers(papers: Sequence[Paper], model: ConcernModel) -> None:
    """Print the first three rows of some borderline papers, and every row that joins reviewers."""
    rated = [paper for paper in papers if paper.mean_rating is not None]
    low, high = BORDERLINE
    chosen = [
        paper for paper in rated if low <= paper.scale.to_unit(paper.mean_rating or 0) <= high
    ]
    chosen = sorted(chosen, key=lambda paper: stable_random(f"read {paper.id}"))[:PAPERS_READ]
    for paper, table in zip(chosen, find_concerns(chosen, model), strict=True):
        print(f"\n{paper.id} {paper.ratings}")
        texts = {thread.id: thread.review.text for thread in paper.threads}
        for row, concern in enumerate(table.concerns, 1):
            if row <= 3 or len(concern.points) > 1:
                quotes = (point.headline for point in concern.points)
                print(f"{row:2}.", "\n  + ".join(texts[q.id][q.start : q.end] for q in quotes))


def time_and_count(papers: Sequence[Paper], model: ConcernModel) -> dict[str, float]:
    find_concerns(papers[:1], model)
    start = time.process_time()
    tables = find_concerns(papers, model)
    seconds = time.process_time() - start
    joined = sum(any(len(row.points) > 1 for row in table.concerns) for table in tables)
    return {"ms a paper": 1000 * seconds / len(papers), "with a joint row": joined / len(papers)}


def show(name: str, figures: dict[str, float]) -> None:
    print(f"{name}:", ", ".join(f"{key} {round(value, 3)}" for key, value in figures.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["train", "measure", "read"])
    parser.add_argument("labels", type=Path)
    parser.add_argument("venues", type=Path, nargs="+")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--weights", type=Path, default=SHIPPED_FILE)
    options = parser.parse_args()
    venues = [past for past, _ in load_past_venues(options.venues, VenueConfig())]
    if options.action == "train":
        save_concern_model(train_concern_model(venues, options.labels), options.weights)
        return
    model = load_concern_model(options.weights)
    if options.action == "measure":
        exchanges = read_exchanges(options.labels, options.split)
        for name, own in {
            "Pairs": exchanges,
            "Pairs without line breaks": list(map(as_plain_prose, exchanges)),
            "Pairs in one simulated rebuttal": list(evaluation.as_one_rebuttal(exchanges)),
        }.items():
            show(name, evaluation.measure_pairs(own, model))
    for past in venues:
        papers = [paper for paper in past.part(options.split).papers if paper.threads]
        if options.action == "read":
            print_borderline_papers(papers, model)
        else:
            figures = time_and_count(papers[:PAPERS_TIMED], model)
            show(past.name, figures | evaluation.measure_reasons(papers, model))


if __name__ == "__main__":
    main()
