"""A forecast is on the pages only while its outcome is open."""

import pytest
from support.factories import comment, decision, review, submission
from support.reports import rated, report_on

from chairside.analytics.reports.pages import Links, render_queue, render_submission
from chairside.core.rebuttals import Crossing, Forecast, Move
from chairside.core.records import Status
from chairside.core.reports import Findings

LINKS = Links("assets", "index.html", str)
FORECAST = Forecast(p_increase=0.37, p_keep=0.61, p_decrease=0.02, label=Move.INCREASE)


def pages(*records, **options):
    report = report_on(
        *rated(5, 6, 6),
        comment("a", "p1-1"),
        *records,
        findings={"p1-1": Findings(forecast=FORECAST)},
        crossing=Crossing(probability=0.43, upward=True, mean_before=5.67),
        **options,
    )
    assert report.entry().p_cross == 0.43
    return render_submission(report, LINKS), render_queue("Venue", [report.entry()], LINKS)


def test_an_open_forecast_is_shown_with_its_direction():
    page, queue = pages()
    assert "Rise 37%" in page
    assert "lifts it over the line" in page
    assert "43% <small>upwards" in queue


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
