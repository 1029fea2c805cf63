"""Each track, or else each subject area, against the rest of the venue."""

import pandas as pd

from .estimation import count, regress, resting_on, sample, share
from .frames import CycleFrames
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable, TestWording
from .results_values import MIN_SUPPORT, Cell, Estimate

_MAX_TRACKS = 25
_OTHERS = "All others"
_LEAD = "Score, less the rest's"


def study_tracks(cycle: CycleFrames) -> StudyResult:
    papers = cycle.papers.assign(group=_groups(cycle))
    if papers["group"].nunique() < 2:
        raise MissingDataError(
            "It needs two or more tracks or subject areas, one with ten submissions."
        )
    reviews = cycle.reviews.merge(papers[["paper", "group"]])
    leads: dict[str, Estimate | None] = {}
    rows: list[list[Cell]] = []
    for name in map(str, papers["group"].value_counts().index):
        inside = papers["group"] == name
        leads[name] = _lead(reviews, name)
        raised = share(reviews[reviews["group"] == name], "rose")
        rows.append(
            [name, count(papers, inside), leads[name], share(papers[inside], "accepted"), raised]
        )
    evidence = {name: lead.p for name, lead in leads.items() if lead and lead.p is not None}
    clearest = min(evidence, key=evidence.__getitem__, default=None)
    return StudyResult(
        sample=sample(reviews),
        figures={"clearest": clearest, "clearest_lead": leads.get(clearest or "")},
        findings=[
            StudyFinding(
                "whether tracks differ in their scores",
                "the clearest case is “{clearest}”, whose mean differs from the rest's by "
                "{clearest_lead} points.",
                TestWording(
                    "clearest_lead",
                    above="Tracks differ in their scores",
                    below="Tracks differ in their scores",
                    unclear="No track differs clearly from the rest",
                ),
            )
        ],
        tables=[
            StudyTable(
                "tracks",
                "Tracks, largest first",
                ["Track", "Submissions", _LEAD, "Accepted", "Scores raised"],
                rows,
                Chart("dots", "Mean score, less that of the other tracks", (_LEAD,), reference=0),
            )
        ],
        limits="Whether a track has better submissions or kinder reviewers.",
    )


def _lead(reviews: pd.DataFrame, name: str) -> Estimate | None:
    """Clustered by reviewer too, as a few lenient ones can lift a whole track."""
    inside = reviews["group"] == name
    cases = min(reviews.loc[side, "paper"].nunique() for side in (inside, ~inside))
    found = regress(reviews.assign(inside=inside * 1.0), "score", "inside", second_cluster="person")
    if found is None or cases < MIN_SUPPORT:
        return None
    return resting_on(found.estimate(tested=True), cases)


def _groups(cycle: CycleFrames) -> "pd.Series[str]":
    """Small groups are joined, as their figures would describe single submissions."""
    names = cycle.papers["track"]
    if names.nunique() < 2:
        areas = [paper.submission.subject_areas for paper in cycle.venue.papers]
        names = cycle.papers["paper"].map(lambda position: next(iter(areas[position]), ""))
    sizes = names[names != ""].value_counts().head(_MAX_TRACKS)
    return names.where(names.isin(sizes.index[sizes >= MIN_SUPPORT]), _OTHERS)
