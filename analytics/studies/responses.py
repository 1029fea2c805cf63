"""Author responses by what became of the score (Gao et al., Table 5 and Figs. 7 to 9)."""

import numpy as np
import pandas as pd

from .estimation import mean, sample, share, slope
from .frames import MOVES, NO_RESPONSES, CycleFrames, ranges
from .frames_text_findings import QUALITIES
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable, TestWording
from .results_values import Cell, Estimate

# Raised, kept and lowered. The paper's scorers had other ranges, so only the order compares.
_AT_ACL = {
    "response_words": "373, 297, 260",
    "similarity": "0.38, 0.29, 0.30",
    "specificity": "0.29, 0.28, 0.24",
    "politeness": "about 0.19 each",
    "convincingness": "0.60, 0.58, 0.49",
}
_LEAD = "Raised, less the rest"


def study_responses(cycle: CycleFrames) -> StudyResult:
    compared = cycle.compared()
    is_answered = compared["response_words"] > 0
    reviews = compared[is_answered]
    if reviews.empty:
        raise MissingDataError(NO_RESPONSES)
    qualities = [quality for quality in QUALITIES if reviews[quality].notna().any()]
    measures = {"response_words": "Length in words"} | {q: q.capitalize() for q in qualities}
    groups = [reviews[reviews["move"] == move] for move in MOVES]
    means: list[list[Cell]] = [
        [label, *(mean(group, measure) for group in groups), _AT_ACL[measure]]
        for measure, label in measures.items()
    ]
    reviews = reviews.assign(log_words=np.log2(reviews["response_words"]))
    leads = {"Length": _lead(reviews, "log_words")}
    leads |= {quality.capitalize(): _lead(reviews, quality) for quality in qualities}
    return StudyResult(
        sample=sample(reviews),
        figures={
            "raised_with_response": share(reviews, "rose"),
            "raised_without_response": share(compared[~is_answered], "rose"),
            "per_doubling": slope(reviews, "rose", "log_words", within=["level"], percent=True),
        },
        findings=_FINDINGS if not is_answered.all() else _FINDINGS[1:],
        tables=[
            StudyTable(
                "response_effects",
                "How the responses to raised scores stand out",
                ["Measure", _LEAD],
                [[label, lead] for label, lead in leads.items()],
                Chart("dots", "Difference in standard deviations", (_LEAD,), reference=0),
                note="Among reviews that began with the same score. Length is on a log scale.",
            ),
            StudyTable(
                "responses",
                "The average response, by what became of the score",
                ["Measure", *MOVES.values(), "At ACL 2018"],
                means,
                note="The other measures run from 0 to 1. ACL's came from other scorers, so only "
                "their order compares."
                if qualities
                else "The other measures need the text models.",
            ),
            *(_distribution(reviews, quality) for quality in qualities),
        ],
        limits="That writing more, or more politely, would help: authors with a good case write "
        "more, and those without hope don't respond. The scorers learnt from other kinds of text.",
    )


_FINDINGS = [
    StudyFinding(
        "whether responding made a difference",
        "Of the reviews that got a response {raised_with_response} were raised, against "
        "{raised_without_response} of those that got none.",
        headline=True,
    ),
    StudyFinding(
        "whether longer responses did better",
        "doubling the length goes with {per_doubling} added to the share of scores raised.",
        TestWording(
            "per_doubling",
            above="Longer responses did better",
            below="Longer responses did worse",
            unclear="Longer responses did not clearly do better",
        ),
    ),
]


def _lead(reviews: pd.DataFrame, measure: str) -> Estimate | None:
    standardised = reviews.assign(z=reviews[measure] / reviews[measure].std())
    return slope(standardised.replace(np.inf, np.nan), "z", "rose", within=["level"])


def _distribution(reviews: pd.DataFrame, quality: str) -> StudyTable:
    reviews = reviews.dropna(subset=quality)
    low, high = reviews[quality].quantile([0.02, 0.98])
    bands = ranges(reviews[quality], low, high, 8)
    rows: list[list[Cell]] = [
        [
            str(band),
            *(share(reviews.assign(hit=bands == band)[reviews["move"] == m], "hit") for m in MOVES),
        ]
        for band in bands.cat.categories
    ]
    return StudyTable(
        f"response_{quality}",
        f"The distribution of {quality}",
        [quality.capitalize(), *MOVES.values()],
        rows,
        Chart("curves", "Share of responses", tuple(MOVES.values())),
        chart_only=True,
        labels="steps",
    )
