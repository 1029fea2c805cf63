"""Where the reviewers work and how senior they are, as the chair lists it (Gao et al., Figs. 5, 6).

Nothing is inferred from names.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .frames import CycleFrames
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable
from .results_values import MIN_SUPPORT, Cell, Count, Share

TRAITS = ("country", "institution", "seniority")
_SHOWN = 10


def study_pool(cycle: CycleFrames) -> StudyResult:
    if not cycle.pool:
        raise MissingDataError(
            "It needs a table of reviewers with their country, institution or seniority: "
            "give one with --reviewers."
        )
    figures: dict[str, Cell] = {}
    findings, tables = [], []
    everyone = Count.of(("row of the pool", row) for row in range(len(cycle.pool)))
    pool = pd.DataFrame(list(cycle.pool), index=everyone.cases)
    for trait in (trait for trait in TRAITS if trait in pool):
        counts = _tally(pool[trait])
        total = _sum(counts.values())
        commonest = next((name for name, number in counts.items() if number >= MIN_SUPPORT), None)
        figures[trait] = commonest
        figures[f"{trait}_share"] = Share(counts[commonest], total) if commonest else None
        text = (
            f"The commonest {trait} is “{{{trait}}}”, with {{{trait}_share}} of those who gave one."
        )
        findings.append(StudyFinding(f"which {trait} is commonest", text))
        tables.append(_table(trait, counts, Count(np.setdiff1d(pool.index, total.cases))))
    return StudyResult(
        sample={"reviewers": everyone},
        figures=figures,
        findings=findings,
        tables=tables,
        limits="Who did the most reviewing. One institution under two names counts as two.",
        at_acl="36.9% of reviewers worked in the United States, 8.7% in China and 7.8% in the "
        "United Kingdom. Of those who gave their seniority, 50.2% were professors.",
    )


def _tally(answers: "pd.Series[str]") -> dict[str, Count]:
    """Largest first. Answers that differ only in case or spacing are one, as first spelt."""
    given = answers.dropna().map(lambda answer: " ".join(answer.split()))
    given = given[given != ""]
    names = given.groupby(given.map(str.casefold)).transform("first")
    counts = {str(name): Count(own.index.to_numpy()) for name, own in names.groupby(names)}
    return {name: counts[name] for name in names.value_counts().index}


def _sum(counts: Iterable[Count]) -> Count:
    return Count(np.concatenate([np.empty(0, np.int64), *(count.cases for count in counts)]))


def _table(trait: str, counts: dict[str, Count], unknown: Count) -> StudyTable:
    total, shown = _sum(counts.values()), list(counts.items())[:_SHOWN]
    if len(counts) > _SHOWN:
        shown.append(("All others", _sum(list(counts.values())[_SHOWN:])))
    rows: list[list[Cell]] = [[name, number, Share(number, total)] for name, number in shown]
    return StudyTable(
        f"pool_{trait}",
        f"Reviewers by {trait}",
        [trait.capitalize(), "Reviewers", "Share"],
        [*rows, ["Not given", unknown, ""]] if unknown else rows,
        Chart("dots", "Share of reviewers", ("Share",)),
        labels="names",
    )
