"""A forecast is on the pages only while its outcome is open."""

from dataclasses import replace

import pytest
from support.factories import comment, day, decision, review, submission, venue
from support.pages import page_of, render_submission, visit_of
from support.reports import ordinary_papers, rated, report_on

from chairside.core.db.cache import CacheFile
from chairside.core.predictions import Acceptance, Crossing, Forecast, Move
from chairside.core.records import Deadlines, MetaReview, Status
from chairside.core.report import ReviewFindings
from chairside.model.models import Models
from chairside.workers.pipeline import assess, fit_venue_stats, read_papers

FORECAST = Forecast(p_increase=0.37, p_keep=0.61, p_decrease=0.02, label=Move.INCREASE)


def pages(*records, **options):
    report = report_on(
        *rated(5, 6, 6),
        comment("a", "p1-1"),
        *records,
        findings={"p1-1": ReviewFindings(forecast=FORECAST)},
        crossing=Crossing(probability=0.43, upward=True, mean_before=5.67),
        **options,
    )
    assert report.entry().p_cross == 0.43
    return render_submission(report), page_of("queue", visit_of([report.entry()]))


def test_an_open_forecast_is_shown_with_its_direction():
    page, queue = pages()
    assert "Rise 37%" in page
    assert "lifts it over the line" in page
    assert "43% <small>upwards" in queue


def test_the_queue_shows_a_chance_of_acceptance_only_until_the_decision():
    acceptance = Acceptance(from_text=0.5, from_text_and_scores=0.71)
    undecided, decided = (
        report_on(*rated(5, 6, 6), *more, acceptance=acceptance).entry()
        for more in ([], [decision(True)])
    )
    assert page_of("queue", visit_of([undecided, decided])).count("71%") == 1
    assert "Chance of acceptance" not in page_of("queue", visit_of([decided]))


@pytest.mark.parametrize(
    ("records", "config"),
    [
        ([decision(False)], {}),
        ([decision(True, paper="other39")], {}),
        ([submission(status=Status.WITHDRAWN)], {}),
        ([review(2, 4, before_rebuttal=True)], {}),
        ([], {"rebuttal": "closed"}),
    ],
)
def test_no_forecast_is_shown_for_what_is_over(records, config):
    shown = "".join(pages(*records, config=config))
    assert not any(words in shown for words in ("Forecast", "37%", "43%"))


@pytest.mark.parametrize(
    ("discussion_ends", "has_meta_review", "is_open"),
    [(3, False, False), (30, True, True), (None, True, False), (None, False, True)],
    ids=["closed 17 days ago", "still open", "summed up", "nothing says that it is over"],
)
def test_no_forecast_outlives_the_discussion(discussion_ends, has_meta_review, is_open, tmp_path):
    paper = submission(deadlines=Deadlines(discussion=discussion_ends and day(discussion_ends)))
    meta_review = MetaReview(id="m", submission_id="p1", text="A close call.")
    records = [paper, *rated(5, 6, 6), comment("a", "p1-1"), *[meta_review] * has_meta_review]
    whole, models = replace(venue(*records, *ordinary_papers(10)), now=day(20)), Models()
    with CacheFile(tmp_path / "cache.db", "test") as cache:
        reports = assess(
            whole,
            fit_venue_stats(whole, read_papers(whole, models, cache)),
            models,
            cache,
        )
        report = next(report for report in reports if report.paper.id == "p1")
    assert report.crossing is not None
    assert (report.open_crossing is not None, report.rebuttal_open) == (is_open, is_open)
