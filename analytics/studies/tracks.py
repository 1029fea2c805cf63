"""Each track, or else each subject area, against the rest of the venue."""

import pandas as pd

from .common.estimation import count, regress, resting_on, sample, share
from .common.frames import Cycle
from .common.results import Chart, Finding, Lacking, Result, Table, Verdicts
from .common.values import MIN_SUPPORT, Cell, Estimate

_MAX_TRACKS = 25
_OTHERS = "All others"
_LEAD = "Score, less the rest's"


def study(cycle: Cycle) -> Result:
    papers = cycle.papers.assign(group=_groups(cycle))
    if papers["group"].nunique() < 2:
        raise Lacking("It needs two or more tracks or subject areas, one with ten submissions.")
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
    return Result(
        sample=sample(reviews),
        figures={"clearest": clearest, "clearest_lead": leads.get(clearest or "")},
        findings=[
            Finding(
                "whether tracks differ in their scores",
                "the clearest case is “{clearest}”, whose mean differs from the rest's by "
                "{clearest_lead} points.",
                Verdicts(
                    "clearest_lead",
                    above="Tracks differ in their scores",
                    below="Tracks differ in their scores",
                    unclear="No track differs clearly from the rest",
                ),
            )
        ],
        tables=[
            Table(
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


def _groups(cycle: Cycle) -> "pd.Series[str]":
    """Small groups are joined, as their figures would describe single submissions."""
    names = cycle.papers["track"]
    if names.nunique() < 2:
        areas = [dossier.submission.subject_areas for dossier in cycle.venue.dossiers]
        names = cycle.papers["paper"].map(lambda paper: next(iter(areas[paper]), ""))
    sizes = names[names != ""].value_counts().head(_MAX_TRACKS)
    return names.where(names.isin(sizes.index[sizes >= MIN_SUPPORT]), _OTHERS)
