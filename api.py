"""The Python API: `load` a venue's files and `predict` from them."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from os import PathLike
from pathlib import Path

import pandas as pd

from .analytics.pages import exports
from .analytics.triage.ranking import rank
from .core.config import load_config
from .core.report import Report
from .core.venue import Venue
from .workers.loading import load_venue, read_now
from .workers.one_shot import assess_venue

File = str | PathLike[str]


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Predictions:
    reviews: pd.DataFrame
    """The columns of `reviews.csv`."""
    submissions: pd.DataFrame
    """The columns of `submissions.csv`, most urgent first."""
    reports: dict[str, Report]
    """Everything behind each submission's page, by submission id."""


def load(
    *inputs: File,
    before: File | None = None,
    config: File | None = None,
    accept_rate: float | None = None,
    signals: File | None = None,
    assignments: File | None = None,
    now: date | str | None = None,
    phrases: File | None = None,
) -> Venue:
    """Load a venue as `chairside report` does. Warn of items that could not be read in full."""
    choices = load_config(Path(config) if config else None, accept_rate)
    paths = [Path(path) for path in inputs]
    venue, export = load_venue(
        paths,
        Path(before) if before else None,
        choices,
        signals=Path(signals) if signals else None,
        assignments=Path(assignments) if assignments else None,
        now=read_now(now),
        phrases=Path(phrases) if phrases else None,
    )
    for problem in export.problems:
        warnings.warn(str(problem), stacklevel=2)
    return venue


def predict(venue: Venue, model: File | None = None) -> Predictions:
    """Run the models and checks on a venue. `model` is "fast" or a trained model's folder."""
    reports = list(assess_venue(venue, str(model) if model else None))
    ranked = rank(report.entry() for report in reports)
    rows = (row for report in reports for row in exports.review_rows(report))
    reviews = exports.reviews_table(rows, ranked)
    return Predictions(
        reviews=_frame(reviews.rows, reviews.columns),
        submissions=_frame(exports.submission_rows(ranked), exports.SUBMISSION_COLUMNS),
        reports={report.paper.id: report for report in reports},
    )


def _frame(rows: Iterable[Mapping[str, object]], columns: Sequence[str]) -> pd.DataFrame:
    frame = pd.DataFrame(list(rows), columns=list(columns))
    # A column of nothing but None would hold objects, on which arithmetic fails.
    return frame.astype({name: float for name in columns if frame[name].isna().all()})
