"""This cycle beside earlier ones."""

from collections.abc import Sequence
from dataclasses import replace

from .results import Analysis, Chart, Study, StudyFinding, StudyResult, StudyTable
from .results_values import Cell, Estimate
from .results_years import MEASURES, Measure, Year

_NOT_STUDIED = "not studied"
_THIS_CYCLE = "This cycle"
_TOLD = {
    "accepted": "the share accepted",
    "on_time": "the share of reviews on time",
    "increase_share": "the share of scores raised",
    "alpha_before": "agreement before the rebuttal",
}


def with_earlier_years(analysis: Analysis, earlier: Sequence[Year]) -> Analysis:
    """With the comparison as its second study. `earlier` is in order, with the latest last."""
    if not earlier:
        return analysis
    first, *rest = analysis.studies
    return replace(analysis, studies=[first, _study(analysis, earlier), *rest])


def _study(analysis: Analysis, earlier: Sequence[Year]) -> Study:
    now, last = _year_of(analysis), earlier[-1]
    years = [*earlier, now]
    measures = [one for one in MEASURES if any(one in year.figures for year in earlier)]
    rows: list[list[Cell]] = [
        ["Submissions", *(year.submissions for year in years)],
        ["Reviews", *(year.reviews for year in years)],
        *([m.label, *(year.figures.get(m, _NOT_STUDIED) for year in years)] for m in measures),
    ]
    figures: dict[str, Cell] = {"last": last.name}
    figures |= {"submissions": now.submissions, "submissions_last": last.submissions}
    text = "Submissions went from {submissions_last} at “{last}” to {submissions}."
    findings = [StudyFinding("how the venue's size changed", text, headline=True)]
    for measure in measures:
        if (key := measure.figure) in _TOLD and measure in now.figures.keys() & last.figures.keys():
            figures |= {key: now.figures[measure], f"{key}_last": last.figures[measure]}
            text = f"{_TOLD[key].capitalize()} went from {{{key}_last}} to {{{key}}}."
            findings.append(StudyFinding(f"how {_TOLD[key]} changed", text))
    side_by_side = StudyTable(
        "comparison", "Side by side", ["Figure", *(y.name for y in years)], rows
    )
    result = StudyResult(
        sample={},
        figures=figures,
        findings=findings,
        tables=[side_by_side, *(_trend(m, years) for m in measures if m.is_charted)],
        limits="Why a figure moved. Forms, scales, the length of the rebuttal and what an export "
        "holds differ from year to year, and no difference is tested.",
    )
    return Study("comparison", "Beside earlier years", result)


def _year_of(analysis: Analysis) -> Year:
    results = {s.key: s.result.figures for s in analysis.studies if s.result and not s.suffix}
    known = (measure for measure in MEASURES if measure.figure in results.get(measure.study, ()))
    figures = {measure: _untested(results[measure.study][measure.figure]) for measure in known}
    return Year(_THIS_CYCLE, analysis.submissions, analysis.reviews, figures)


def _untested(cell: Cell) -> Cell:
    """Beside other years, the star of a clear result would seem to mark a difference."""
    return replace(cell, p=None) if isinstance(cell, Estimate) else cell


def _trend(measure: Measure, years: Sequence[Year]) -> StudyTable:
    rows: list[list[Cell]] = [[y.name, y.figures[measure]] for y in years if measure in y.figures]
    return StudyTable(
        f"comparison_{measure.figure}",
        measure.label,
        ["Cycle", measure.label],
        rows,
        Chart("dots", "", (measure.label,)),
        chart_only=True,
    )
