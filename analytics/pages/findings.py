"""Puts the studies' findings into sentences, and picks the ten with which the analysis opens."""

from collections.abc import Mapping
from dataclasses import dataclass
from string import Formatter

from ..studies.results import (
    MIN_SUPPORT,
    Analysis,
    Cell,
    Share,
    Study,
    StudyFinding,
    StudyResult,
    StudyTable,
    Withheld,
    as_estimate,
)
from .charts import has_chart
from .drawing import in_table

_MOST_FINDINGS = 10
# The report's questions in order, each with the studies that answer it. The first has the chart.
_QUESTIONS = {
    "What became of the submissions?": ["funnel"],
    "What changed since last time?": ["comparison"],
    "Did decisions follow the ratings?": ["decisions"],
    "Who got the orals and spotlights?": ["tiers"],
    "Were all groups treated alike?": ["groups"],
    "Were all areas treated alike?": ["tracks"],
    "Did it matter who the area chair was?": ["area_chairs"],
    "How much was the luck of the draw?": ["agreement"],
    "Did the rebuttal change ratings?": ["score_changes"],
    "Did reviewers follow each other?": ["conformity", "influence"],
    "How many crossed the acceptance line?": ["crossings"],
    "Did reviews come on time?": ["punctuality"],
}


@dataclass(frozen=True, slots=True)
class ReportFinding:
    """One item of the opening report, which is also one slide."""

    question: str
    answer: str
    chart: StudyTable
    study: Study


def report_findings(analysis: Analysis) -> list[ReportFinding]:
    """Answer the report's questions, as far as there are figures and a chart to answer with."""
    studies = {s.key: (s, s.result) for s in analysis.studies if s.result and not s.suffix}
    if analysis.lacks_earlier_scores:
        studies.pop("score_changes", None)
    findings = []
    for question, keys in _QUESTIONS.items():
        if keys[0] not in studies:
            continue
        study, result = studies[keys[0]]
        answer = " ".join(text for k in keys if k in studies for text in _headlines(studies[k][1]))
        if answer and (chart := next(filter(has_chart, result.tables), None)):
            scope = f"In {study.scope}: " if study.scope else ""
            findings.append(ReportFinding(question, scope + answer, chart, study))
    return findings[:_MOST_FINDINGS]


def _headlines(result: StudyResult) -> list[str]:
    """Return the sentences that are fit for the report, which are those with no figure missing."""
    # A share of this venue's own cases is a fact, so its interval is left to the appendix.
    facts = {name: in_table(c)[0] for name, c in result.figures.items() if isinstance(c, Share)}
    return [
        _sentence(finding, result.figures | facts)
        for finding in result.findings
        if finding.headline and not {None, Withheld()} & set(_cells(finding, result.figures))
    ]


def sentences(result: StudyResult) -> list[str]:
    """Put all of a study's findings into sentences."""
    return [_sentence(finding, result.figures) for finding in result.findings]


def _cells(finding: StudyFinding, figures: Mapping[str, Cell]) -> list[Cell]:
    """Return the figures that the finding's text names."""
    return [figures[name] for _, name, _, _ in Formatter().parse(finding.text) if name]


def _sentence(finding: StudyFinding, figures: Mapping[str, Cell]) -> str:
    """Fill in a finding's figures, and put the verdict of its test in front."""
    too_few, cells = f"The cases are too few to tell {finding.topic}", _cells(finding, figures)
    if None in cells:
        return f"{too_few}."
    # A sentence with one number withheld may still have another that is worth quoting.
    if Withheld() in cells and not any(map(as_estimate, cells)):
        return (
            f"Withheld, since it would reveal a group of fewer than {MIN_SUPPORT}: {finding.topic}."
        )
    text, verdicts = _FigureFormatter().vformat(finding.text, (), figures), finding.verdicts
    if verdicts is None or (test := as_estimate(figures[verdicts.test])) is None:
        return text[0].upper() + text[1:]
    if test.is_clear:
        return f"{verdicts.above if test.value > 0 else verdicts.below}: {text}"
    return f"{too_few if test.support < verdicts.fewest_cases else verdicts.unclear}: {text}"


class _FigureFormatter(Formatter):
    """Formats the cells in a finding. `{name:points}` is a difference between two shares."""

    def format_field(self, value: Cell, format_spec: str) -> str:
        if format_spec == "points":
            return f"{in_sentence(value).replace('%', '')} percentage points"
        return in_sentence(value)


def in_sentence(cell: Cell) -> str:
    """Format a cell for running text."""
    if isinstance(cell, Withheld):
        return "[withheld]"
    value, interval = in_table(cell)
    return f"{value} ({interval})" if interval else value
