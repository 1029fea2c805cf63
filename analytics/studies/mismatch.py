"""Where ratings are at odds with their own text, by score and by confidence."""

import pandas as pd

from ..analysis.cycle import NO_TEXTS, Bands, Cycle
from ..analysis.estimation import correlation, mean, sample, share, slope
from ..analysis.results import Chart, Finding, Lacking, Result, Table, Verdicts
from ..analysis.values import Cell

_DISTANCE = "Mean distance from the text's rating"


def study(cycle: Cycle) -> Result:
    reviews = cycle.reviews.dropna(subset=["text_rating", "score"])
    if reviews.empty:
        raise Lacking(NO_TEXTS)
    implied = cycle.venue.scale.direction * reviews["text_rating"]
    reviews = reviews.assign(
        implied=implied,
        distance=(reviews["score"] - implied).abs(),
        band=cycle.bands(reviews["score"]),
    )
    findings, tables = _FINDINGS[:1], [_table(reviews, "score", reviews["band"])]
    if reviews["confidence"].nunique() > 1:
        surer = cycle.venue.confidence_scale.direction if cycle.venue.confidence_scale else 1
        findings = _FINDINGS
        tables.append(_table(reviews, "confidence", (surer * reviews["confidence"]).round()))
    return Result(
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
    Finding(
        "how well ratings match their text",
        "Ratings have a correlation of {correlation} with what their text implies, and {flagged} "
        "are flagged as at odds with it.",
    ),
    Finding(
        "whether confident reviewers match their text better",
        "at equal scores, each point of confidence goes with "
        "{distance_per_confidence} points of distance.",
        Verdicts(
            "distance_per_confidence",
            above="Confident reviewers' ratings lie further from their text",
            below="Confident reviewers' ratings lie nearer to their text",
            unclear="Confidence makes no clear difference",
        ),
    ),
]


def _table(reviews: pd.DataFrame, by: str, groups: Bands) -> Table:
    rows: list[list[Cell]] = [
        [
            f"{label:g}" if isinstance(label, float) else str(label),
            len(group),
            mean(group, "distance"),
            share(group, "flagged"),
        ]
        for label, group in reviews.groupby(groups, observed=True)
    ]
    return Table(
        f"mismatch_by_{by}",
        f"Mismatch by {by}",
        [by.capitalize(), "Reviews", _DISTANCE, "Flagged"],
        rows,
        Chart("curves", "Points from the text's rating", (_DISTANCE,)),
    )
