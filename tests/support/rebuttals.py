"""A simulated rebuttal with known causes, and shortcuts through the rebuttal model."""

import csv
from functools import cache

import numpy as np

from chairside.model.rebuttal.features import fit_rebuttal_stats
from chairside.model.rebuttal.rebuttal_model import load_rebuttal_model
from chairside.model.training.rebuttal import ForecastExamples
from support import factories as make

shipped = cache(load_rebuttal_model)
SENTENCE = "We have added the comparison with larger models to the second table. "


def read_responses(venue):
    comments = {c.id: c.text for thread in venue.threads() for c in thread.responses}
    return dict(zip(comments, shipped().read_responses(list(comments.values())), strict=True))


def forecasts(venue, predictions=None, model=None):
    predictions = predictions or {}
    rebuttal_stats = fit_rebuttal_stats(venue, predictions)
    return (model or shipped()).forecast(venue, rebuttal_stats, read_responses(venue), predictions)


def examples(venue):
    return ForecastExamples.of(venue, read_responses(venue), {}, shipped().scorers.lexicon)


def history(papers, seed=0, pull=1.0, base=-2.0):
    """Rows of a plain table. Reviewers follow their peers by `pull`, and like long responses."""
    random = np.random.default_rng(seed)
    for paper in range(papers):
        ratings = np.clip(np.round(random.normal(5.5, 1) + random.normal(0, 1.3, 3)), 2, 9)
        for number, before in enumerate(ratings, 1):
            gap, sentences = (ratings.sum() - before) / 2 - before, random.integers(1, 9)
            odds = np.exp([base + pull * gap + 0.3 * (sentences - 4), 0, -3.5 - pull * gap])
            change = random.choice([1, 0, -1], p=odds / odds.sum())
            yield {
                "submission_id": f"p{paper}",
                "review_id": number,
                "rating_before": before,
                "rating": before + change,
                "response": SENTENCE * sentences,
            }


def records(rows):
    for row in rows:
        paper, number = row["submission_id"], row["review_id"]
        yield make.review(number, row["rating_before"], paper, before_rebuttal=True)
        yield make.review(number, row["rating"], paper, on=9)
        parent = f"{paper}-{number}"
        yield make.comment(f"{parent}-answer", parent, paper, text=row["response"])


def past_venue(papers, **causes):
    return make.venue(*records(history(papers, **causes)))


def write_table(path, rows):
    rows = [row | {"review_id": f"{row['submission_id']}-{row['review_id']}"} for row in rows]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path
