"""Where ratings are at odds with their own text, by score and by confidence."""

from dataclasses import replace
from typing import Literal

import pandas as pd

from .estimation import correlation, count, mean, sample, share, slope
from .frames import NO_TEXTS, Bands, CycleFrames, label, ranges
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable, TestWording
from .results_values import Cell

_DISTANCE = "Mean distance from the text's rating"
_MOST_LEVELS = 11
_Kind = Literal["curves", "dots"]


def study_mismatch(cycle: CycleFrames) -> StudyResult:
    reviews = cycle.reviews.dropna(subset=["text_rating", "score"])
    if reviews.empty:
        raise MissingDataError(NO_TEXTS)
    # A text that is older than its rating is set against the rating that it was written for.
    direction = cycle.venue.scale.direction
    reviews = reviews.assign(score=(direction * reviews["written_for"]).fillna(reviews["score"]))
    implied = direction * reviews["text_rating"]
    reviews = reviews.assign(
        implied=implied,
        distance=(reviews["score"] - implied).abs(),
        band=cycle.bands(reviews["score"]),
    )
    findings, tables = _FINDINGS[:1], [_table(reviews, "score", reviews["band"], "curves")]
    if reviews["confidence"].nunique() > 1:
        findings = _FINDINGS
        # Dots have room for sentences.
        kind: _Kind = "dots" if (reviews["confidence_words"] != "").any() else "curves"
        table = _table(reviews, "confidence", _confidence_bands(cycle, reviews), kind)
        tables.append(replace(table, labels="names" if kind == "dots" else "steps"))
    return StudyResult(
        sample=sample(reviews),
        figures={
            "correlation": correlation(reviews, "score", "implied"),
            "flagged": share(reviews, "flagged"),
            "distance_per_confidence": slope(reviews, "distance", "confidence", within=["band"]),
        },
        findings=findings,
        tables=tables,
        limits="Whether the reviewer or the model is off. The model seldom expects an extreme "
        "rating, so those lie furthest from it, and it fits best the venues that it learnt from.",
    )


_FINDINGS = [
    StudyFinding(
        "how well ratings match their text",
        "Ratings have a correlation of {correlation} with what their text implies, and {flagged} "
        "are flagged as at odds with it.",
    ),
    StudyFinding(
        "whether confident reviewers match their text better",
        "at equal scores, each point of confidence goes with "
        "{distance_per_confidence} points of distance.",
        TestWording(
            "distance_per_confidence",
            above="Confident reviewers' ratings lie further from their text",
            below="Confident reviewers' ratings lie nearer to their text",
            unclear="Confidence makes no clear difference",
        ),
    ),
]


def _confidence_bands(cycle: CycleFrames, reviews: pd.DataFrame) -> Bands:
    """As the reviewers gave it: in words, as numbers, or in ranges of a fine scale."""
    surer = cycle.venue.confidence_scale.direction if cycle.venue.confidence_scale else 1
    given = surer * reviews["confidence"]
    if given.nunique() > _MOST_LEVELS:
        return ranges(given, given.min(), given.max(), _MOST_LEVELS)
    names = {
        level: str(words.mode().iloc[0]) or label(float(level))
        for level, words in reviews["confidence_words"].groupby(given)
    }
    return given.map(names).astype(pd.CategoricalDtype(list(dict.fromkeys(names.values())), True))


def _table(reviews: pd.DataFrame, by: str, groups: Bands, kind: _Kind) -> StudyTable:
    rows: list[list[Cell]] = [
        [str(band), count(group), mean(group, "distance"), share(group, "flagged")]
        for band, group in reviews.groupby(groups, observed=False)
    ]
    return StudyTable(
        f"mismatch_by_{by}",
        f"Mismatch by {by}",
        [by.capitalize(), "Reviews", _DISTANCE, "Flagged"],
        rows,
        Chart(kind, "Points from the text's rating", (_DISTANCE,)),
    )
