"""A page shows a venue's own values, and explains any number that is ours."""

from dataclasses import replace

from support.pages import render_submission
from support.reports import rated, report_on

from chairside.analytics.pages.exports import review_rows
from chairside.core.scales import Scale


def page(report, scale=None):
    report = replace(report, paper=replace(report.paper, scale=scale or report.paper.scale))
    return render_submission(report)


def test_a_confidence_in_words_is_shown_in_words():
    report = report_on(*rated(6, confidence=1.0, confidence_words="An educated guess"))
    assert "confidence “An educated guess”" in page(report)
    assert "has low confidence." in page(report)
    assert review_rows(report)[0]["confidence_words"] == "An educated guess"


def test_the_numbers_of_a_scale_in_words_are_explained():
    scale = Scale((-2, 2), ("Reject", "Accept"), worded=True)
    assert "“Reject” as -2, “Accept” as 2" in page(report_on(*rated(2), among=[]), scale)


def test_a_venue_without_ratings_is_not_said_to_have_a_scale():
    text = page(report_on(*rated(None), among=[]))
    assert "No review has a rating" in text
    assert "on the scale" not in text


def test_the_line_names_its_scale_since_each_track_may_have_its_own():
    assert "is 6.33 on the scale 1 to 10" in page(report_on(*rated(6)))


def test_a_better_rating_on_a_reversed_scale_has_not_risen():
    report = report_on(*rated(1), *rated(3, before_rebuttal=True), among=[])
    assert "Improved from 3 to 1" in page(report, Scale((1, 2, 3), higher_is_better=False))
