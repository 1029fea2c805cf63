"""How much of a score is the paper, the reviewer and noise, and who drew an unusual panel."""

import pandas as pd

from ...core.report import PanelBias
from ...core.venue import Paper
from ..triage.reviewer_bias_calibration import ReviewerBias, Variance, fit_reviewer_bias
from .estimation import count, sample
from .frames import CycleFrames, ranges
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable, SubmissionList
from .results_values import Cell, Count, Estimate, Z

_PANEL_COLUMNS = ["submission_id", "title", "panel", "mean_rating", "calibrated_mean"]


def study_leniency(cycle: CycleFrames) -> StudyResult:
    reviewer_bias = fit_reviewer_bias(cycle.venue)
    if reviewer_bias is None:
        raise MissingDataError(
            "It needs reviewer identities, and reviewers with several submissions each."
        )
    panels = [(d, panel) for d in cycle.venue.papers if (panel := reviewer_bias.panel(d))]
    reviewers = pd.DataFrame(
        {
            "case": Count.of(("reviewer", person) for person in reviewer_bias.reviewers).cases,
            "offset": [leniency.offset for leniency in reviewer_bias.reviewers.values()],
        }
    )
    support = min(len(reviewer_bias.reviewers), len(panels))
    parts = {
        "The submission": reviewer_bias.quality,
        "The reviewer's leniency": reviewer_bias.leniency,
        "Noise": reviewer_bias.noise,
    }
    deviations = {label: _deviation(part, support) for label, part in parts.items()}
    quality, leniency, noise = deviations.values()
    return StudyResult(
        sample=sample(cycle.reviews.dropna(subset="score")) | {"reviewers": count(reviewers)},
        figures={
            "quality_sd": quality,
            "leniency_sd": leniency,
            "noise_sd": noise,
            "harsh_panels": Count.of(d.id for d, panel in panels if panel.lean == "harsh"),
            "kind_panels": Count.of(d.id for d, panel in panels if panel.lean == "kind"),
        },
        findings=[
            StudyFinding(
                "how much reviewers differ in leniency",
                "Reviewers' leniency has a standard deviation of {leniency_sd} points, against "
                "{quality_sd} for the submissions' quality.",
                headline=True,
            ),
            StudyFinding(
                "which submissions drew a harsh or a kind panel",
                "Of the submissions, {harsh_panels} probably drew a harsh panel and {kind_panels} "
                "a kind one.",
            ),
        ],
        tables=[
            StudyTable(
                "score_parts",
                "What a score is made of",
                ["Part", "Standard deviation"],
                [[label, deviation] for label, deviation in deviations.items()],
                Chart("dots", "Standard deviation in points", ("Standard deviation",)),
            ),
            _offsets(reviewers, cycle.venue.scale.span),
        ],
        listings=[*_panel_listings(panels), _review_listing(cycle, reviewer_bias)],
        limits="That a harsh reviewer is wrong. A few reviews say little about a person, so "
        "offsets are shrunk towards zero; even so, weak papers make their reviewers look harsh.",
    )


def _deviation(part: Variance, support: int) -> Estimate:
    low, high = max(part.value - Z * part.error, 0), part.value + Z * part.error
    return Estimate(part.value**0.5, support, low**0.5, high**0.5)


def _offsets(reviewers: pd.DataFrame, span: float) -> StudyTable:
    bands = ranges(reviewers["offset"], -span / 10, span / 10, 10)
    rows: list[list[Cell]] = [[b, count(reviewers, bands == b)] for b in bands.cat.categories]
    return StudyTable(
        "leniency",
        "Reviewers by their shrunken offset",
        ["Offset in points", "Reviewers"],
        rows,
        Chart("bars", "Reviewers", ("Reviewers",)),
        note="Positive is kind.",
        chart_only=True,
    )


def _panel_listings(panels: list[tuple[Paper, PanelBias]]) -> list[SubmissionList]:
    rows: list[list[str | float | None]] = [
        [d.id, d.submission.title, panel.lean, d.mean_rating, panel.calibrated_mean]
        for d, panel in sorted(panels, key=lambda pair: -abs(pair[1].leniency))
    ]
    leaning = [row for row in rows if row[2]]
    return [
        SubmissionList(
            "unusual_panels", "The harshest and kindest panels", _PANEL_COLUMNS, leaning
        ),
        SubmissionList(
            "calibrated_means", "All calibrated means", _PANEL_COLUMNS, rows, on_page=False
        ),
    ]


def _review_listing(cycle: CycleFrames, reviewer_bias: ReviewerBias) -> SubmissionList:
    """By review and not by pseudonym, which would tell a chair nothing."""
    direction = cycle.venue.scale.direction
    rows: list[list[str | float | None]] = [
        [r.submission_id, r.id, r.rating, r.rating - direction * own.offset, own.offset, own.error]
        for r in (thread.review for thread in cycle.venue.threads())
        if r.rating is not None and (own := reviewer_bias.reviewers.get(r.reviewer_id or ""))
    ]
    columns = ["submission_id", "review_id", "rating", "calibrated_rating", "offset", "error"]
    return SubmissionList(
        "calibrated_ratings", "All calibrated ratings", columns, rows, on_page=False
    )
