"""How the overall, aspect and confidence scores go together (Gao et al., Fig. 2)."""

from itertools import combinations_with_replacement

import pandas as pd

from .estimation import correlation, sample
from .frames import CycleFrames, other_answers
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable
from .results_values import Cell, Estimate

_OVERALL = "Overall score"


def study_correlations(cycle: CycleFrames) -> StudyResult:
    answers = pd.DataFrame([other_answers(thread.review) for thread in cycle.venue.threads()])
    others = [str(name) for name in answers.columns if name != _OVERALL]
    if not others:
        raise MissingDataError("It needs aspect or confidence scores.")
    reviews = answers.assign(paper=cycle.reviews["paper"], **{_OVERALL: cycle.reviews["score"]})
    names = [_OVERALL, *others]
    found: dict[tuple[str, str], Estimate | None] = {}
    for first, second in combinations_with_replacement(names, 2):
        found[first, second] = found[second, first] = correlation(reviews, first, second)
    with_overall = {name: found[_OVERALL, name] for name in others}
    strengths = {name: abs(each.value) for name, each in with_overall.items() if each}
    closest = max(strengths, key=strengths.__getitem__, default=None)
    tables = [
        StudyTable(
            "correlations_with_overall",
            "Correlation with the overall score",
            ["Question", "Correlation"],
            [[name, each] for name, each in with_overall.items()],
            Chart("dots", "Pearson's correlation", ("Correlation",), reference=0),
        )
    ]
    if len(others) > 1:
        rows: list[list[Cell]] = [[a, *(found[a, b] for b in names)] for a in names]
        chart = Chart("grid", "Pearson's correlation", tuple(names))
        columns = ["Correlation of", *names]
        tables.append(
            StudyTable("correlations", "All correlations", columns, rows, chart, chart_only=True)
        )
    text = "“{closest}” has a correlation of {closest_correlation} with the overall score"
    return StudyResult(
        sample=sample(cycle.reviews[reviews[others].notna().any(axis="columns")]),
        figures={"closest": closest, "closest_correlation": with_overall.get(closest or "")},
        findings=[
            StudyFinding(
                "which scores go with the overall one",
                f"{text}, the strongest of all." if len(others) > 1 else f"{text}.",
            )
        ],
        tables=tables,
        limits="What drives the overall score: reviewers may fill in the others to match it.",
        at_acl="Soundness and substance went most closely with the overall score, and then "
        "originality and meaningful comparison.",
    )
