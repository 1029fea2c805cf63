"""The acceptance lines as the studies use and show them. A track with places has its own."""

import pandas as pd

from ...core.acceptance_line import AcceptanceLine
from .estimation import count
from .frames import CycleFrames
from .results import StudyTable
from .results_values import Cell, Estimate


def with_lines(cycle: CycleFrames, papers: pd.DataFrame) -> pd.DataFrame:
    """Keep the papers that have a line, and add it as the column `line`, turned like `score`."""
    means = {
        track: line.direction * line.mean
        for track, thresholds in cycle.track_thresholds.items()
        if (line := thresholds.decided_line)
    }
    return papers.assign(line=papers["track"].map(means).astype(float)).dropna(subset="line")


def reaches_line(papers: pd.DataFrame, scores: "pd.Series[float]") -> "pd.Series[bool]":
    return scores.round(9) >= papers["line"]


def lines_table(cycle: CycleFrames, name: str) -> StudyTable:
    """List each line, whom it is for and where it comes from."""
    papers, own = with_lines(cycle, cycle.papers), cycle.thresholds.track_lines.keys() - {""}
    rest = "All other tracks" if own else "All submissions"
    rows: list[list[Cell]] = []
    for label, group in papers.groupby(papers["track"].where(papers["track"].isin(own), rest)):
        line = cycle.track_thresholds[group["track"].iloc[0]].decided_line
        assert line
        rows.append([str(label), _as_figure(line, group), _origin(line)])
    columns = ["For", "Mean rating", "It is"]
    return StudyTable(name, "The acceptance line", columns, rows, labels="names")


def _as_figure(line: AcceptanceLine, papers: pd.DataFrame) -> Estimate:
    """The line is some submission's own mean, so it describes the smaller of its two sides."""
    is_above = reaches_line(papers, papers["score"])
    sides = [is_above, ~is_above]
    if not line.is_assumed:
        sides += [papers["accepted"] == 1, papers["accepted"] == 0]
    mean = round(line.mean, 2)
    return Estimate(mean, int(min(count(papers, side) for side in sides)), mean, mean)


def _origin(line: AcceptanceLine) -> str:
    if not line.is_assumed:
        return "where the decisions turn"
    return f"assumed from the {'accept rate' if line.places is None else 'number of places'}"
