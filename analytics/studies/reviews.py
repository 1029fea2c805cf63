"""Studies of reviews: how their scores relate, what they criticise, and text against rating."""

from dataclasses import replace
from itertools import combinations_with_replacement
from math import inf
from typing import Literal

import pandas as pd

from ...core.predictions import PointKind, Weakness
from .estimation import correlation, count, jackknife, mean, resting_on, sample, share, slope
from .frames import NO_TEXTS, Bands, CycleFrames, label, other_answers, ranges
from .results import (
    Cell,
    Chart,
    Estimate,
    MissingDataError,
    StudyFinding,
    StudyResult,
    StudyTable,
    TestWording,
)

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


_DISTANCE = "Mean distance from the text's rating"
_MOST_LEVELS = 11
_Kind = Literal["curves", "dots"]


def study_mismatch(cycle: CycleFrames) -> StudyResult:
    reviews = cycle.reviews.dropna(subset=["text_rating", "score"])
    if reviews.empty:
        raise MissingDataError(NO_TEXTS)
    # A text that is older than its rating is set against the rating that it was written for.
    direction = cycle.venue.scale.direction
    reviews = reviews.assign(score=(direction * reviews["written_for"]).fillna(reviews["score"]))
    implied = direction * reviews["text_rating"]
    reviews = reviews.assign(
        implied=implied,
        distance=(reviews["score"] - implied).abs(),
        band=cycle.bands(reviews["score"]),
    )
    findings, tables = _FINDINGS[:1], [_table(reviews, "score", reviews["band"], "curves")]
    if reviews["confidence"].nunique() > 1:
        findings = _FINDINGS
        # Dots have room for sentences.
        kind: _Kind = "dots" if (reviews["confidence_words"] != "").any() else "curves"
        table = _table(reviews, "confidence", _confidence_bands(cycle, reviews), kind)
        tables.append(replace(table, labels="names" if kind == "dots" else "steps"))
    return StudyResult(
        sample=sample(reviews),
        figures={
            "correlation": correlation(reviews, "score", "implied"),
            "flagged": share(reviews, "flagged"),
            "distance_per_confidence": slope(reviews, "distance", "confidence", within=["band"]),
        },
        findings=findings,
        tables=tables,
        limits="Whether the reviewer or the model is off. The model seldom expects an extreme "
        "rating, so those lie furthest from it, and it fits best the venues that it learnt from.",
    )


_FINDINGS = [
    StudyFinding(
        "how well ratings match their text",
        "Ratings have a correlation of {correlation} with what their text implies, and {flagged} "
        "are flagged as at odds with it.",
    ),
    StudyFinding(
        "whether confident reviewers match their text better",
        "at equal scores, each point of confidence goes with "
        "{distance_per_confidence} points of distance.",
        TestWording(
            "distance_per_confidence",
            above="Confident reviewers' ratings lie further from their text",
            below="Confident reviewers' ratings lie nearer to their text",
            unclear="Confidence makes no clear difference",
        ),
    ),
]


def _confidence_bands(cycle: CycleFrames, reviews: pd.DataFrame) -> Bands:
    """Label each review's confidence as it was given: in words, as a number, or by its range."""
    surer = cycle.venue.confidence_scale.direction if cycle.venue.confidence_scale else 1
    given = surer * reviews["confidence"]
    if given.nunique() > _MOST_LEVELS:
        return ranges(given, given.min(), given.max(), _MOST_LEVELS)
    names = {
        level: str(words.mode().iloc[0]) or label(float(level))
        for level, words in reviews["confidence_words"].groupby(given)
    }
    return given.map(names).astype(pd.CategoricalDtype(list(dict.fromkeys(names.values())), True))


def _table(reviews: pd.DataFrame, by: str, groups: Bands, kind: _Kind) -> StudyTable:
    rows: list[list[Cell]] = [
        [str(band), count(group), mean(group, "distance"), share(group, "flagged")]
        for band, group in reviews.groupby(groups, observed=False)
    ]
    return StudyTable(
        f"mismatch_by_{by}",
        f"Mismatch by {by}",
        [by.capitalize(), "Reviews", _DISTANCE, "Flagged"],
        rows,
        Chart(kind, "Points from the text's rating", (_DISTANCE,)),
    )
