"""Where the reviewers work and how senior they are, as the chair lists it (Gao et al., Figs. 5, 6).

Nothing is inferred from names.
"""

import pandas as pd

from .common.frames import Cycle
from .common.results import Chart, Finding, Lacking, Result, Table
from .common.values import MIN_SUPPORT, Cell, Share

TRAITS = ("country", "institution", "seniority")
_SHOWN = 10


def study(cycle: Cycle) -> Result:
    if not cycle.pool:
        raise Lacking(
            "It needs a table of reviewers with their country, institution or seniority: "
            "give one with --reviewers."
        )
    figures: dict[str, Cell] = {}
    findings, tables = [], []
    pool = pd.DataFrame(list(cycle.pool))
    for trait in (trait for trait in TRAITS if trait in pool):
        counts = _tally(pool[trait])
        total = int(counts.sum())
        is_named = total > 0 and counts.iloc[0] >= MIN_SUPPORT
        figures[trait] = str(counts.index[0]) if is_named else None
        figures[f"{trait}_share"] = Share(int(counts.iloc[0]), total) if is_named else None
        text = (
            f"The commonest {trait} is “{{{trait}}}”, with {{{trait}_share}} of those who gave one."
        )
        findings.append(Finding(f"which {trait} is commonest", text))
        tables.append(_table(trait, counts, len(pool) - total))
    return Result(
        sample={"reviewers": len(pool)},
        figures=figures,
        findings=findings,
        tables=tables,
        limits="Who did the most reviewing. One institution under two names counts as two.",
        at_acl="36.9% of reviewers worked in the United States, 8.7% in China and 7.8% in the "
        "United Kingdom. Of those who gave their seniority, 50.2% were professors.",
    )


def _tally(answers: "pd.Series[str]") -> "pd.Series[int]":
    """Largest first. Answers that differ only in case or spacing are one, as first spelt."""
    given = answers.dropna().map(lambda answer: " ".join(answer.split()))
    given = given[given != ""]
    return given.groupby(given.map(str.casefold)).transform("first").value_counts()


def _table(trait: str, counts: "pd.Series[int]", unknown: int) -> Table:
    total = int(counts.sum())
    shown = [(str(name), int(number)) for name, number in counts.head(_SHOWN).items()]
    if len(counts) > _SHOWN:
        shown.append(("All others", int(counts.iloc[_SHOWN:].sum())))
    rows: list[list[Cell]] = [[name, number, Share(number, total)] for name, number in shown]
    return Table(
        f"pool_{trait}",
        f"Reviewers by {trait}",
        [trait.capitalize(), "Reviewers", "Share"],
        [*rows, ["Not given", unknown, ""]] if unknown else rows,
        Chart("dots", "Share of reviewers", ("Share",)),
        labels="names",
    )
