"""The studies' input: a review cycle as data frames, with a few numbers from the text models.

In every frame, `score` and `before` are the final and the earlier rating. They are turned so that
higher is more favourable, and stretched to the span of the venue's scale where a track has its own.
NaN is unknown. `case` identifies a row's review or submission across studies; see `CaseCount`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from math import nan
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ...core.acceptance import AcceptanceLine
from ...core.predictions import Critique, Move, PointKind, Weakness
from ...core.records import UNDATED, Review
from ...core.report import Reason, Report, ReviewFindings
from ...core.scales import Scale
from ...core.venue import Paper, Thread, Venue, word_count
from ..phrasing import number
from ..triage.audit_flags import AUDIT_REASONS, checks_of
from ..triage.thresholds import FlagThresholds
from .estimation import count, require
from .results import MIN_SUPPORT, CaseCount, Estimate, Groups, StudyResult

Bands: TypeAlias = "pd.Series[Any]"
"""Ordered categories, each named by its label."""

MOVES = {Move.INCREASE: "Raised", Move.KEEP: "Kept", Move.DECREASE: "Lowered"}
NO_TEXTS = "It needs the reviews' text, as read by the text models."
NO_RESPONSES = "It needs the authors' responses."

# Beyond these, scores are too finely graded to serve as categories, or as a table's rows.
_MAX_LEVELS = 30
_MAX_BANDS = 11
_REVIEW_TYPES: dict[str, type] = {
    "paper": int,
    "case": np.int64,
    "submission_id": str,
    "review_id": str,
    "reviewer": object,
    "track": str,
    "scale": int,
    "score": float,
    "before": float,
    "confidence": float,
    "confidence_words": str,
    "confidence_before": float,
    "posted": float,
    "response_words": float,
    "accepted": float,
}


@dataclass(frozen=True, eq=False)
class CycleFrames:
    """One review cycle, as the data frames that the studies read."""

    venue: Venue
    texts: pd.DataFrame
    """What `measure_texts` returns."""
    pool: Sequence[Mapping[str, str]] = ()
    """One row for each reviewer, as the chair supplied it."""
    groups: Groups = field(default_factory=dict)

    @cached_property
    def thresholds(self) -> FlagThresholds:
        return FlagThresholds.of(self.venue)

    @cached_property
    def track_thresholds(self) -> dict[str, FlagThresholds]:
        """Each track's thresholds, with the acceptance line that the queue uses for it."""
        tracks = {paper.submission.track for paper in self.venue.papers}
        return {track: self.thresholds.in_track(track) for track in tracks}

    @cached_property
    def reviews(self) -> pd.DataFrame:
        """One row for each review, in order. The column `paper` indexes `venue.papers`.

        `peers` is the co-reviewers' earlier mean, and `gap` is that less the own earlier score.
        `level` is the own earlier score as a category, for comparing reviews that began alike.
        """
        scales = [part.scale for part in self.venue.by_scale()]
        rows = [
            self._row(thread, paper, position, scales.index(paper.scale))
            for position, paper in enumerate(self.venue.papers)
            for thread in paper.threads
        ]
        frame = pd.DataFrame(rows, columns=list(_REVIEW_TYPES)).astype(_REVIEW_TYPES)
        frame = frame.merge(self.texts, how="left", on=["submission_id", "review_id"])
        earlier = frame.groupby("paper")["before"]
        others = (earlier.transform("count") - 1).replace(0, nan)
        change = (frame["score"] - frame["before"]).round(9)
        peers = (earlier.transform("sum") - frame["before"]) / others
        return frame.assign(
            person=_people(frame["reviewer"]),
            change=change,
            move=np.sign(change).map({1: Move.INCREASE, 0: Move.KEEP, -1: Move.DECREASE}),
            rose=(change > 0).astype(float).where(change.notna()),
            fell=(change < 0).astype(float).where(change.notna()),
            peers=peers,
            gap=(peers - frame["before"]).round(9),
            level=frame.groupby("scale")["before"].transform(_levels)
            + frame["scale"] * _MAX_LEVELS,
            # Reviewers see each other only later, so the earlier score is the independent one.
            first=frame["before"].fillna(frame["score"]),
        )

    @cached_property
    def papers(self) -> pd.DataFrame:
        """One row for each rated paper. `before` is known only if all its earlier scores are."""
        rated = self.reviews.dropna(subset="score").groupby("paper")
        frame = rated.agg(
            submission_id=("submission_id", "first"),
            track=("track", "first"),
            scale=("scale", "first"),
            accepted=("accepted", "first"),
            reviews=("score", "size"),
            score=("score", "mean"),
            before=("before", "mean"),
        )
        is_complete = rated["before"].count() == frame["reviews"]
        cases = CaseCount.of(frame["submission_id"]).cases
        return frame.assign(before=frame["before"].where(is_complete), case=cases).reset_index()

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """One row for each two reviews of a paper with earlier scores. `row` indexes `reviews`."""
        columns = ["paper", "person", "before", "confidence", "confidence_before"]
        known = self.reviews.dropna(subset="before")[columns].reset_index(names="row")
        pairs = known.merge(known, on="paper", suffixes=("", "_peer"))
        pairs = pairs[pairs["row"] != pairs["row_peer"]]
        return pairs.assign(gap=(pairs["before_peer"] - pairs["before"]).round(9))

    def compared(self) -> pd.DataFrame:
        """Return the reviews whose change is known."""
        need = "It needs the ratings from before the rebuttal."
        return require(self.reviews.dropna(subset="change"), need)

    def with_peers(self) -> pd.DataFrame:
        """Return the reviews whose change is known, and that have a peer with an earlier score."""
        need = "It needs submissions with two or more ratings from before the rebuttal."
        return require(self.compared().dropna(subset="peers"), need)

    def decided(self) -> pd.DataFrame:
        """Return the rated papers that have a decision."""
        return require(self.papers.dropna(subset="accepted"), "It needs the decisions.")

    def bands(self, scores: "pd.Series[float]") -> Bands:
        """Label scores with the scale's values, or with ranges of a fine scale, worst first."""
        scale = self.venue.scale
        ratings = scale.direction * scores
        # A rare rating between two steps joins the nearer, since a label of its own would show it.
        uses = ratings.round(9).value_counts()
        values = np.unique([*scale.values, *uses.index[uses >= MIN_SUPPORT]])
        if len(values) <= _MAX_BANDS:
            labels = [rating_label(value, scale) for value in values]
            edges = np.array([-np.inf, *(values[1:] + values[:-1]) / 2, np.inf])
            banded = pd.cut(ratings, edges.tolist(), labels=labels)
        else:
            banded = ranges(ratings, scale.low, scale.high, _MAX_BANDS)
        return banded.cat.reorder_categories(banded.cat.categories[:: scale.direction])

    def _row(self, thread: Thread, paper: Paper, position: int, scale: int) -> dict[str, object]:
        review, submission = thread.review, paper.submission
        stretch = paper.scale.direction * self.venue.scale.span / paper.scale.span
        surer = self.venue.confidence_scale.direction if self.venue.confidence_scale else 1
        posted, earlier = review.created, thread.earlier
        return {
            "paper": position,
            "case": hash((submission.id, thread.id)),
            "submission_id": submission.id,
            "review_id": thread.id,
            "reviewer": review.reviewer_id,
            "track": submission.track,
            "scale": scale,
            "score": _times(stretch, review.rating),
            "before": _times(stretch, thread.rating_before),
            "confidence": _times(surer, review.confidence),
            "confidence_words": review.confidence_words,
            "confidence_before": _times(surer, earlier.confidence if earlier else None),
            "posted": posted.timestamp() if posted and posted > UNDATED else nan,
            "response_words": thread.response_words,
            "accepted": paper.accepted,
        }


def other_answers(review: Review) -> dict[str, float]:
    """Return a review's aspect scores and confidence, by the names that a table shows."""
    answers = {name.replace("_", " ").capitalize(): value for name, value in review.aspects.items()}
    return answers if review.confidence is None else answers | {"Confidence": review.confidence}


def ranges(values: "pd.Series[float]", low: float, high: float, most: int) -> Bands:
    """Sort values into about `most` round ranges or fewer. The outer ones take in outliers."""
    span = max(high - low, 1e-6)
    unit = 10 ** np.floor(np.log10(span / most))
    step = next(unit * size for size in (1, 2, 5, 10) if span / (unit * size) <= most)
    first = np.floor(low / step + 1e-9)
    ends = np.round(step * np.arange(first, max(np.ceil(high / step - 1e-9), first + 1) + 1), 9)
    labels = [f"{label(a, 9)} to {label(b, 9)}" for a, b in pairwise(ends)]
    if round(values.min(), 9) < ends[0]:
        labels[0] = f"Under {label(ends[1], 9)}"
    if round(values.max(), 9) > ends[-1]:
        labels[-1] = f"At least {label(ends[-2], 9)}" if labels[1:] else "All"
    return pd.cut(values.round(9), [-np.inf, *ends[1:-1], np.inf], labels=labels, right=False)


def label(value: float, digits: int = 2) -> str:
    """Format a number with a true minus sign, which no spreadsheet takes for a formula."""
    return number(value, digits).replace("-", "−")


def rating_label(rating: float, scale: Scale) -> str:
    """Format a rating. A rating in words is followed by its number, which means are made of."""
    words = scale.label(rating) if scale.worded else ""
    return f"{words} ({label(rating, 9)})" if words else label(rating, 9)


def _times(factor: float, value: float | None) -> float:
    return nan if value is None else factor * value


def _people(reviewers: "pd.Series[str]") -> "pd.Series[int]":
    """Number the reviewers. Each review without an identity counts as another person's."""
    known = pd.Series(pd.factorize(reviewers)[0], index=reviewers.index)
    return known.where(known >= 0, -1 - reviewers.index.to_series())


def _levels(scores: "pd.Series[float]") -> "pd.Series[float]":
    """Number the distinct scores as categories, joining neighbours if there are too many."""
    ranks = scores.rank(method="dense") - 1
    if scores.nunique() <= _MAX_LEVELS:
        return ranks
    return ranks * _MAX_LEVELS // scores.nunique()


QUALITIES = ("similarity", "specificity", "politeness", "convincingness")
_MEASURES = (
    "text_rating",
    "flagged",
    "written_for",
    *QUALITIES,
    *PointKind,
    *(f"{kind}_words" for kind in PointKind),
    *(f"weak_{weakness}" for weakness in Weakness),
)


def measure_texts(reports: Iterable[Report]) -> pd.DataFrame:
    """Collect the text models' numbers, in one row for each review. No report is kept."""
    rows = [
        {"submission_id": report.paper.id, "review_id": thread.id}
        | _measures(report.findings[thread.id], thread.review.text)
        | _checks(report, thread)
        for report in reports
        for thread in report.paper.threads
    ]
    numbers = [*map(str, _MEASURES), *map(check_column, AUDIT_REASONS)]
    types = {"submission_id": str, "review_id": str} | dict.fromkeys(numbers, float)
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def check_column(reason: Reason) -> str:
    return f"check_{reason}"


def _checks(report: Report, thread: Thread) -> dict[str, bool]:
    """Tell which of the audit's checks found something. A review without text isn't counted."""
    found = checks_of(report, thread)
    if not found and not thread.review.sections:
        return {}
    return {check_column(reason): reason in found for reason in AUDIT_REASONS}


def _measures(found: ReviewFindings, text: str) -> dict[str, object]:
    row: dict[str, object] = {}
    is_readable = found.prediction is not None and found.prediction.unreadable is None
    if found.text_rating and is_readable:
        row |= {"text_rating": found.text_rating.expected, "flagged": found.text_rating.flagged}
        row["written_for"] = found.text_rating.written_for
    if found.critique and is_readable:
        row |= _points(found.critique, text)
    if found.response:
        row |= {quality: getattr(found.response, quality) for quality in QUALITIES}
    return row


def _points(critique: Critique, text: str) -> dict[str, int]:
    counts = {}
    for kind in PointKind:
        points = [point for point in critique.points if point.kind is kind]
        counts[str(kind)] = len(points)
        counts[f"{kind}_words"] = sum(word_count(text[p.start : p.end]) for p in points)
    types = [point.weakness for point in critique.points]
    return counts | {f"weak_{weakness}": types.count(weakness) for weakness in Weakness}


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


def add_lines_table(result: StudyResult, cycle: CycleFrames, name: str) -> None:
    """Add a table of the acceptance lines. A track with places of its own has its own line."""
    papers, own = with_lines(cycle, cycle.papers), cycle.thresholds.track_lines.keys() - {""}
    rest = "All other tracks" if own else "All submissions"
    whose = papers["track"].where(papers["track"].isin(own), rest)
    rows = [
        (str(label), _as_figure(line, group), _origin(line))
        for label, group in papers.groupby(whose)
        if (line := cycle.track_thresholds[group["track"].iloc[0]].decided_line)
    ]
    columns = ["For", "Mean rating", "Derived from"]
    result.add_table(name, "The acceptance line", columns, rows, labels="names")


def _as_figure(line: AcceptanceLine, papers: pd.DataFrame) -> Estimate:
    """Return the line as a figure, which is withheld if few papers lie on either side of it."""
    is_above = reaches_line(papers, papers["score"])
    sides = [is_above, ~is_above]
    if not line.is_assumed:
        sides += [papers["accepted"] == 1, papers["accepted"] == 0]
    mean = round(line.mean, 2)
    return Estimate(mean, int(min(count(papers, side) for side in sides)), mean, mean)


def _origin(line: AcceptanceLine) -> str:
    if not line.is_assumed:
        return "the decisions"
    return f"the expected {'accept rate' if line.places is None else 'number of places'}"
