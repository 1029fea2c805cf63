"""Studies of reviews: how their scores relate, what they criticise, and text against rating."""

from itertools import combinations_with_replacement
from math import inf

import pandas as pd

from ...core.predictions import PointKind, Weakness
from .estimation import (
    correlation,
    count,
    jackknife,
    mean,
    require,
    resting_on,
    sample,
    share,
    slope,
)
from .frames import NO_TEXTS, Bands, CycleFrames, label, other_answers, ranges
from .results import Chart, ChartKind, Estimate, MissingDataError, RowLabels, StudyResult

_OVERALL = "Overall score"


def study_correlations(cycle: CycleFrames) -> StudyResult:
    """Correlate the overall score, the aspect scores and the confidence with each other."""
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
    result = StudyResult(
        sample=sample(cycle.reviews[reviews[others].notna().any(axis="columns")]),
        figures={"closest": closest, "closest_correlation": with_overall.get(closest or "")},
        limits="This does not show what drives the rating: reviewers may fill in the other scores "
        "to match it.",
        at_acl="Soundness and substance went most closely with the rating, and then originality "
        "and meaningful comparison.",
    )
    text = "“{closest}” has a correlation of {closest_correlation} with the rating"
    text += ", the strongest of all." if len(others) > 1 else "."
    result.add_finding("which scores go with the rating", text)
    result.add_table(
        "correlations_with_overall",
        "Correlation with the rating",
        ["Question", "Correlation"],
        with_overall.items(),
        Chart("dots", "Pearson's correlation", reference=0),
    )
    if len(others) > 1:
        result.add_table(
            "correlations",
            "All correlations",
            ["Correlation of", *names],
            [[row, *(found[row, column] for column in names)] for row in names],
            Chart("grid", "Pearson's correlation"),
            chart_only=True,
        )
    return result


_KINDS = {
    PointKind.STRENGTH: ("Strengths", "1.92, each of 22 words"),
    PointKind.WEAKNESS: ("Weaknesses", "2.38, each of 56 words"),
    PointKind.QUESTION: ("Questions", "0.87, each of 35 words"),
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
    """Count a review's strengths, weaknesses and questions, and the types of its weaknesses."""
    reviews = require(cycle.reviews.dropna(subset=PointKind.WEAKNESS.value), NO_TEXTS)
    numbers = {str(kind): mean(reviews, kind) for kind in PointKind}
    columns = {weakness: f"weak_{weakness}" for weakness in Weakness}
    reviews = reviews.assign(typed=reviews[list(columns.values())].sum(axis=1))
    shares = {weakness: share(reviews, reviews[column] > 0) for weakness, column in columns.items()}
    commonest = max(Weakness, key=lambda weakness: (reviews[columns[weakness]] > 0).sum())
    result = StudyResult(
        sample=sample(reviews),
        figures={**numbers, "commonest": str(commonest), "commonest_share": shares[commonest]},
        limits="The counts are approximate. A model sorts the sentences, and gives a criticism a "
        "type only if that is clear.",
    )
    result.add_finding(
        "what reviews are made of",
        "The average review has {strength} sentences of praise, {weakness} of criticism and "
        "{question} questions.",
    )
    text = "Criticism is most often of type “{commonest}”, in {commonest_share} of reviews."
    result.add_finding("what reviewers criticise most", text)
    result.add_table(
        "review_parts",
        "The parts of a review",
        ["Part", "Sentences in a review", "Words in a sentence", "Arguments at ACL 2018"],
        [
            (label, numbers[kind], _ratio(reviews, f"{kind}_words", kind), at_acl)
            for kind, (label, at_acl) in _KINDS.items()
        ],
        Chart("dots", "Sentences in a review", ("Sentences in a review",)),
        note="ACL's form asked for whole arguments, which often run to several sentences.",
    )
    result.add_table(
        "weakness_types",
        "What is criticised",
        ["Type", "Reviews that raise it", "Share of typed criticisms", "At ACL 2018"],
        [
            (w.capitalize(), shares[w], _ratio(reviews, c, "typed", percent=True), _TYPES_AT_ACL[w])
            for w, c in columns.items()
        ],
        Chart("dots", "Share of reviews", ("Reviews that raise it",)),
        note="The share of criticisms is among those to which the model could give a type.",
    )
    return result


def _ratio(reviews: pd.DataFrame, part: str, whole: str, percent: bool = False) -> Estimate | None:
    """Estimate the sum of the column `part`, divided by that of `whole`."""
    terms = reviews[["paper"]].assign(part=reviews[part], whole=reviews[whole])
    ratio = jackknife(
        terms[terms["whole"] > 0],
        lambda sums: sums["part"] / sums["whole"],
        bounds=(0, 1 if percent else inf),
        percent=percent,
    )
    cases = int(terms.loc[terms["part"] > 0, "paper"].nunique())
    return resting_on(ratio, cases)


_MOST_LEVELS = 11


def study_mismatch(cycle: CycleFrames) -> StudyResult:
    """Tell how far ratings lie from what their text implies, by score and by confidence."""
    reviews = require(cycle.reviews.dropna(subset=["text_rating", "score"]), NO_TEXTS)
    # A text that is older than its rating is set against the rating that it was written for.
    direction = cycle.venue.scale.direction
    reviews = reviews.assign(score=(direction * reviews["written_for"]).fillna(reviews["score"]))
    implied = direction * reviews["text_rating"]
    reviews = reviews.assign(
        implied=implied,
        distance=(reviews["score"] - implied).abs(),
        band=cycle.bands(reviews["score"]),
    )
    result = StudyResult(
        sample=sample(reviews),
        figures={
            "correlation": correlation(reviews, "score", "implied"),
            "flagged": share(reviews, "flagged"),
            "distance_per_confidence": slope(reviews, "distance", "confidence", within=["band"]),
        },
        limits="This cannot tell whether the reviewer or the model is off. The model seldom "
        "expects an extreme rating, so those lie furthest from it, and it fits best the venues "
        "that it learnt from.",
    )
    result.add_finding(
        "how well ratings match their text",
        "Ratings have a correlation of {correlation} with what their text implies, and {flagged} "
        "are flagged as at odds with it.",
    )
    _add_distances(result, reviews, "score", reviews["band"])
    if reviews["confidence"].nunique() > 1:
        result.add_test(
            "whether confident reviewers match their text better",
            "at equal ratings, each point of confidence changes the distance by "
            "{distance_per_confidence} points.",
            test="distance_per_confidence",
            above="Confident reviewers' ratings lie further from their text",
            below="Confident reviewers' ratings lie nearer to their text",
            unclear="Confidence makes no clear difference",
        )
        bands = _confidence_bands(cycle, reviews)
        labels: RowLabels = "names" if (reviews["confidence_words"] != "").any() else "steps"
        _add_distances(result, reviews, "confidence", bands, labels)
    return result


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


def _add_distances(
    result: StudyResult, reviews: pd.DataFrame, by: str, bands: Bands, labels: RowLabels = "fixed"
) -> None:
    distance = "Mean distance from the text's rating"
    # A confidence in words is often a whole sentence, for which only dots have room.
    kind: ChartKind = "dots" if labels == "names" else "curves"
    result.add_table(
        f"mismatch_by_{by}",
        f"Mismatch by {'rating' if by == 'score' else by}",
        [by.capitalize(), "Reviews", distance, "Flagged"],
        [
            (str(band), count(group), mean(group, "distance"), share(group, "flagged"))
            for band, group in reviews.groupby(bands, observed=False)
        ],
        Chart(kind, "Points from the text's rating", (distance,)),
        labels=labels,
    )
