"""What reviews are made of, and what they criticise (Gao et al., Tables 2 and 4)."""

from math import inf

import pandas as pd

from ...core.predictions import PointKind, Weakness
from .estimation import jackknife, mean, resting_on, sample, share
from .frames import NO_TEXTS, CycleFrames
from .results import Chart, MissingDataError, StudyFinding, StudyResult, StudyTable
from .results_values import Cell, Estimate

_KINDS = {
    PointKind.STRENGTH: ("Strengths", "1.92 of 22 words"),
    PointKind.WEAKNESS: ("Weaknesses", "2.38 of 56 words"),
    PointKind.QUESTION: ("Questions", "0.87 of 35 words"),
}
_TYPES_AT_ACL = {
    Weakness.EVALUATION: "28%",
    Weakness.WRITING: "18%",
    Weakness.NOVELTY: "8%",
    Weakness.DATA: "8%",
    Weakness.MOTIVATION: "5%",
    Weakness.TECHNICAL: "not given",
}


def study_criticism(cycle: CycleFrames) -> StudyResult:
    reviews = cycle.reviews.dropna(subset=PointKind.WEAKNESS.value)
    if reviews.empty:
        raise MissingDataError(NO_TEXTS)
    numbers = {kind: mean(reviews, kind) for kind in PointKind}
    anatomy: list[list[Cell]] = [
        [label, numbers[kind], _ratio(reviews, f"{kind}_words", kind), at_acl]
        for kind, (label, at_acl) in _KINDS.items()
    ]
    columns = {weakness: f"weak_{weakness}" for weakness in Weakness}
    reviews = reviews.assign(typed=reviews[list(columns.values())].sum(axis=1))
    raising = {w: share(reviews.assign(hit=reviews[c] > 0), "hit") for w, c in columns.items()}
    types: list[list[Cell]] = [
        [w.capitalize(), raising[w], _ratio(reviews, c, "typed", percent=True), _TYPES_AT_ACL[w]]
        for w, c in columns.items()
    ]
    commonest = max(Weakness, key=lambda weakness: (reviews[columns[weakness]] > 0).sum())
    return StudyResult(
        sample=sample(reviews),
        figures={
            **{str(kind): number for kind, number in numbers.items()},
            "commonest": str(commonest),
            "commonest_share": raising[commonest],
        },
        findings=[
            StudyFinding(
                "what reviews are made of",
                "The average review has {strength} sentences of praise, {weakness} of criticism "
                "and {question} questions.",
            ),
            StudyFinding(
                "what reviewers criticise most",
                "Criticism is most often of type “{commonest}”, in {commonest_share} of reviews.",
            ),
        ],
        tables=[
            StudyTable(
                "review_parts",
                "The parts of a review",
                ["Part", "Sentences in a review", "Words in a sentence", "Arguments at ACL 2018"],
                anatomy,
                Chart("dots", "Sentences in a review", ("Sentences in a review",)),
                note="ACL's form asked for whole arguments, which often run to several sentences.",
            ),
            StudyTable(
                "weakness_types",
                "What is criticised",
                ["Type", "Reviews that raise it", "Share of typed criticisms", "At ACL 2018"],
                types,
                Chart("dots", "Share of reviews", ("Reviews that raise it",)),
            ),
        ],
        limits="Exact counts. Sentences are model-labelled, and get a type only if it is clear.",
    )


def _ratio(reviews: pd.DataFrame, part: str, whole: str, percent: bool = False) -> Estimate | None:
    terms = reviews[["paper"]].assign(part=reviews[part], whole=reviews[whole])
    ratio = jackknife(
        terms[terms["whole"] > 0],
        lambda sums: sums["part"] / sums["whole"],
        bounds=(0, 1 if percent else inf),
        percent=percent,
    )
    cases = int(terms.loc[terms["part"] > 0, "paper"].nunique())
    return resting_on(ratio, cases)
