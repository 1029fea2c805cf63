import pytest
from support.factories import decision, review, submission, venue
from support.reports import ordinary_papers, rated, report_on

from chairside.analytics.pages.summary import describe_line
from chairside.analytics.triage.thresholds import FlagThresholds
from chairside.core.records import Status
from chairside.core.report import Reason
from chairside.core.venue import word_count


def panels(*groups):
    """Each group is a number of submissions and the ratings that each of them got."""
    every = [ratings for count, ratings in groups for _ in range(count)]
    return [r for index, own in enumerate(every) for r in rated(*own, paper=f"o{index}")]


@pytest.mark.parametrize(
    ("ratings", "tied", "is_marked"),
    [((2, 8), 15, True), ((2, 8), 40, True), ((3, 8), 15, True), ((3, 8), 40, False)],
)
def test_ranges_that_tie_with_the_widest_tenth_are_marked_unless_ordinary(ratings, tied, is_marked):
    others = panels((tied, ratings), (100 - tied, (5, 6)))
    flags = report_on(*rated(*ratings), among=others).flags
    assert (Reason.DISAGREEMENT in [flag.reason for flag in flags]) is is_marked


def test_the_accept_rate_counts_withdrawn_submissions():
    records = panels(*((1, (rating,)) for rating in range(1, 11)))
    withdrawn = [submission(f"o{index}", status=Status.WITHDRAWN) for index in range(5)]
    assert FlagThresholds.of(venue(*records, *withdrawn, accept_rate=0.3)).line.mean == 8
    assert FlagThresholds.of(venue(*records, *withdrawn, accept_rate=0.9)).line.mean == 6


def test_the_line_is_assumed_until_most_decisions_are_in():
    generous = [decision(index >= 8, paper=f"other{index}") for index in range(40)]
    early = report_on(review(), among=ordinary_papers() + generous[-12:])
    late = report_on(review(), among=ordinary_papers() + generous)
    assert "is 6.33 on the scale 1 to 10. It is assumed" in describe_line(early)
    assert "is 4 on the scale 1 to 10. It follows the decisions" in describe_line(late)
    assert "30%" not in describe_line(late)


@pytest.mark.parametrize(
    "sentence", ["本文的方法缺乏新意。", "この手法は新しくない。", "วิธีนี้ไม่ใหม่และการทดลองไม่เพียงพอ"]
)
def test_a_long_review_without_spaces_is_not_short(sentence):
    def is_short(text):
        flags = report_on(*rated(3, 3), review(3, 3, text=text)).flags
        return Reason.THIN_REVIEW in [flag.reason for flag in flags]

    assert (is_short(sentence), is_short(sentence * 100)) == (True, False)


def test_words_of_mixed_scripts_add_up():
    assert (word_count("naïve “Bayes” again"), word_count("使用BERT模型，效果很好。")) == (3, 6)
