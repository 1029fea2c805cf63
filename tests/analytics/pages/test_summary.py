import pytest
from support.reports import rated, report_on

from chairside.analytics.pages.summary import summarize
from chairside.core.predictions import TextPrediction, TextRating
from chairside.core.report import ReviewFindings

SPANS = ("sentence_spans", "sentence_attention", "sentence_push", "word_spans")
PREDICTION = TextPrediction(score=0, vector=(), **dict.fromkeys(SPANS, ()))


@pytest.mark.parametrize(
    ("expected", "written_for", "said"),
    [
        (5.5, None, ["No rating stands out against its text."]),
        (4.5, None, []),
        (1.9, None, ["Reviewer 1 gave 6, but their text suggests about 1.9."]),
        (
            1.9,
            3,
            [
                "Reviewer 1 gave 6, but their text suggests about 1.9. "
                "It was written when their rating was 3."
            ],
        ),
    ],
)
def test_the_lead_does_not_deny_what_the_page_shows(expected, written_for, said):
    likely = {"expected": expected, "low": expected - 1, "high": expected + 1}
    implied = TextRating(**likely, mismatch=0.5, flagged=False, written_for=written_for)
    report = report_on(
        *rated(6), findings={"p1-1": ReviewFindings(prediction=PREDICTION, text_rating=implied)}
    )
    assert [sentence for sentence in summarize(report) if " text" in sentence] == said
