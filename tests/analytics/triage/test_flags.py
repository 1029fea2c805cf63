from dataclasses import replace

import pytest
from support.factories import comment, day, decision, review, submission
from support.reports import ordinary_papers, rated, report_on

from chairside.analytics.pages.exports import submission_rows
from chairside.analytics.pages.summary import summarize
from chairside.analytics.triage.ranking import Urgency, count_reasons, rank, tier
from chairside.core.concerns import Concern, ConcernTable, Point, Quote, QuoteSource
from chairside.core.predictions import Crossing, ResponseQuality, TextRating
from chairside.core.records import Status
from chairside.core.report import Flag, FlagStatus, PanelBias, Reason, ReviewFindings

LONG = ResponseQuality(
    words=900, similarity=None, specificity=None, politeness=None, convincingness=None
)
WORDS, ANSWER = Quote(QuoteSource.REVIEW, "p1-1", 0, 9), Quote(QuoteSource.COMMENT, "a", 0, 9)
POINT = Point(quote=WORDS, headline=WORDS, rank=1, weight=1, is_minor=False, answer=(ANSWER,))
ANSWERED = ConcernTable(concerns=(Concern((POINT,)),) * 3)


# Somewhere else a reviewer has replied, so the source is known to hold replies.
DISCUSSED = [comment("x", "other0-1", paper="other0"), comment("y", "x", "other0", on=6, by=1)]


def reasons(*records, **options):
    return [reason for flag in report_on(*records, **options).flags for reason in flag.reasons]


def at_odds(expected):
    implied = TextRating(expected=expected, low=6, high=8, mismatch=0.99, flagged=True)
    return {"p1-1": ReviewFindings(text_rating=implied)}


def test_a_plain_case_raises_nothing():
    assert reasons(*rated(3, 3, 4), comment("a", "p1-1"), decision(False)) == []


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (rated(6, 6, 7), Reason.BORDERLINE),
        (rated(1, 2, 8), Reason.DISAGREEMENT),
        (rated(3, 3), Reason.TOO_FEW_REVIEWS),
        ([submission()], Reason.TOO_FEW_REVIEWS),
        ([*rated(3, 3), review(3, 3, text="Weak.")], Reason.THIN_REVIEW),
        ([*rated(3, 3, confidence=5), review(3, 3, confidence=1)], Reason.THIN_REVIEW),
        ([*rated(3, 3, 4), decision(True)], Reason.DECISION_AT_ODDS),
        ([*rated(8, 8, 9), decision(False)], Reason.DECISION_AT_ODDS),
    ],
)
def test_each_fault_raises_its_reason_alone(records, expected):
    assert reasons(*records) == [expected]


def test_two_reviews_are_enough_where_that_is_usual():
    others = [review(n, 5, paper=f"o{paper}") for paper in range(9) for n in (1, 2)]
    assert reasons(*rated(2, 2), among=others) == []
    assert reasons(*rated(2, 2), among=others, config={"min_reviews": 3})


def test_decisions_are_judged_by_the_share_really_accepted():
    others = ordinary_papers()
    generous = [decision(index >= 8, paper=f"other{index}") for index in range(40)]
    assert reasons(*rated(5, 5, 5), decision(True), among=others + generous) == []


def test_a_withdrawn_submission_needs_nobody():
    assert reasons(submission(status=Status.WITHDRAWN), *rated(1, 9)) == []


def test_a_mismatch_keeps_its_evidence_when_only_the_fit_moves():
    def flag(rating, expected):
        return report_on(*rated(rating, 3, 3), findings=at_odds(expected)).flags[0]

    assert flag(3, 7.0).text == "Reviewer 1 gave 3, but the text reads like 7."
    assert flag(3, 7.0).evidence == flag(3, 7.2).evidence != flag(2, 7.0).evidence


def test_a_thin_review_keeps_its_evidence_whatever_the_sentence_says():
    def flag(**fields):
        return report_on(*rated(3, 3), review(3, 3, **{"text": "Weak."} | fields)).flags[0]

    renamed = flag(signature="Reviewer_abcd")
    assert renamed.text != flag().text
    assert renamed.evidence == flag().evidence != flag(text="Weak, sadly.").evidence


def test_an_unanswered_rebuttal_counts_near_the_line_until_someone_reacts():
    near = [*rated(5, 6, 6), comment("a", "p1-1"), *DISCUSSED]
    assert Reason.UNANSWERED_REBUTTAL in reasons(*near)
    assert Reason.UNANSWERED_REBUTTAL not in reasons(*near, comment("b", "a", on=6, by=1))
    assert Reason.UNANSWERED_REBUTTAL not in reasons(*near, review(2, 6, on=7, text="Read it."))


def test_silence_is_not_claimed_where_the_source_cannot_show_a_reply():
    assert Reason.UNANSWERED_REBUTTAL not in reasons(*rated(5, 6, 6), comment("a"))


def test_a_thorough_rebuttal_ignored_by_a_critic():
    records = [*rated(4, 7, 7), comment("a"), comment("b", "a", on=6, by=2)]
    findings = {f"p1-{number}": ReviewFindings(response=LONG) for number in (1, 2, 3)}
    report = report_on(*records, findings=findings, concerns=ANSWERED)
    flags = {flag.reason: flag for flag in report.flags}
    assert flags[Reason.SILENCE].reasons == (Reason.IGNORED_REBUTTAL,)
    assert flags[Reason.SILENCE].review_ids == ("p1-1",)
    unmatched = report_on(*records, findings=findings).flags
    assert not any(Reason.IGNORED_REBUTTAL in flag.reasons for flag in unmatched)


def test_the_reasons_about_silence_are_one_flag_and_keep_their_spelling_in_the_csv():
    records = [*rated(4, 7, 7), comment("a"), *DISCUSSED]
    findings = {f"p1-{number}": ReviewFindings(response=LONG) for number in (1, 2, 3)}
    entry = report_on(*records, findings=findings, concerns=ANSWERED).entry()
    assert [flag.label for flag in entry.flags].count("Silent reviewer") == 1
    (row,) = submission_rows([entry])
    assert "unanswered_rebuttal;ignored_rebuttal" in row["reasons"]
    assert "silence" not in row["reasons"]


@pytest.mark.parametrize(
    ("now", "before", "is_raised"),
    [((8, 7, 7), 3, True), ((2, 7, 7), 8, True), ((4, 3, 3), 2, False), ((9, 9, 9), 7, False)],
)
def test_a_change_without_a_word_counts_only_across_the_line(now, before, is_raised):
    records = [*rated(*now), review(1, before, before_rebuttal=True)]
    unexplained = {"p1-1": ReviewFindings(change_is_explained=False)}
    assert (Reason.UNEXPLAINED_CHANGE in reasons(*records, findings=unexplained)) == is_raised
    assert Reason.UNEXPLAINED_CHANGE not in reasons(*records)


def test_a_likely_crossing_counts_only_before_the_decision():
    crossing = Crossing(probability=0.4, upward=True, mean_before=5.67)
    assert Reason.MAY_CROSS in reasons(*rated(5, 6, 6), crossing=crossing)
    assert Reason.MAY_CROSS not in reasons(*rated(5, 6, 6), decision(False), crossing=crossing)


def test_a_harsh_panel_counts_only_if_it_changes_the_side():
    assert Reason.UNUSUAL_PANEL in reasons(*rated(5, 6, 6), panel=PanelBias(-1, 0.2, 6.7, "harsh"))
    assert reasons(*rated(3, 3, 3), panel=PanelBias(-1, 0.2, 4, "harsh")) == []


def test_the_queue_puts_grave_and_close_cases_first():
    reports = [
        report_on(*rated(3, 3, 4), decision(True)),
        report_on(*rated(5, 7, 7), findings=at_odds(8)),
        report_on(*rated(3, 3, 3), findings=at_odds(8)),
        report_on(*rated(5, 5, 5)),
        report_on(*rated(2, 2, 2)),
        report_on(submission(status=Status.WITHDRAWN), *rated(6, 6, 7)),
    ]
    entries = [report.entry() for report in reports]
    ranked = rank(reversed(entries))
    assert [replace(entry, look_first=False) for entry in ranked] == entries
    assert list(map(tier, ranked[1:4])) == [Urgency.FIRST, Urgency.LATER, Urgency.NONE]
    assert count_reasons(entries)[Reason.MISMATCH] == 2


def flagged(number, reason, weight, **fields):
    flag = Flag(reason=reason, weight=weight, text="", evidence="", **fields)
    return replace(report_on(*rated(3, 3, 3)).entry(), number=number, flags=(flag,))


@pytest.mark.parametrize(("size", "most"), [(3, 3), (30, 5), (119, 5), (400, 20)])
def test_look_first_is_one_in_twenty_or_five(size, most):
    entry = flagged(0, Reason.RUDE, 10)
    ranked = rank(replace(entry, number=number) for number in range(size))
    assert [one.number for one in ranked if tier(one) is Urgency.FIRST] == list(range(most))
    assert sum(one.look_first for one in rank(ranked[: size // 4])) == min(size // 4, 5)


def test_what_is_late_or_a_case_or_waiting_is_not_to_look_at_first():
    elsewhere = [
        flagged(1, Reason.TOO_FEW_REVIEWS, 10),
        flagged(2, Reason.META_REVIEW_MISSING, 8),
        flagged(3, Reason.ETHICS_FLAG, 10),
        flagged(4, Reason.POLICY_VIOLATION, 12),
        flagged(5, Reason.RUDE, 10, status=FlagStatus.WAITING),
        flagged(6, Reason.SILENCE, 5, merged=(Reason.IGNORED_REBUTTAL,)),
    ]
    ranked = rank([*elsewhere, flagged(7, Reason.MISMATCH, 5)])
    assert [(one.number, one.look_first) for one in ranked[:2]] == [(7, True), (4, False)]
    assert list(map(tier, ranked[1:])) == [Urgency.LATER] * 6


def test_being_near_the_line_counts_once_towards_look_first():
    near = flagged(1, Reason.MAY_CROSS, 4)
    both = replace(near, flags=near.flags + flagged(1, Reason.BORDERLINE, 3).flags)
    assert list(map(tier, rank([both]))) == [Urgency.LATER]


def test_the_summary_tells_the_story():
    records = [*rated(6, 3, 3), review(1, 4, before_rebuttal=True), comment("a", "p1-1")]
    assert summarize(report_on(*records, decision(False))) == [
        "The decision is “Reject”.",
        "Three reviewers rated it 3, 3 and 6, a mean of 4, which is short of the assumed "
        "acceptance line of 6.33.",
        "The authors responded to 1 of 3 reviews; Reviewer 1 went from 4 to 6.",
    ]


def test_a_split_panel_is_urgent_only_until_its_submission_is_decided():
    split = rated(2, 8, 9)
    pending, decided = report_on(*split), report_on(*split, decision(True))
    for report in (pending, decided):
        assert {flag.reason for flag in report.flags} == {Reason.DISAGREEMENT, Reason.BORDERLINE}
    assert list(map(tier, rank([pending.entry(), decided.entry()]))) == [
        Urgency.FIRST,
        Urgency.LATER,
    ]


@pytest.mark.parametrize(("due", "order"), [(-1, [1, 2, 3]), (5, [2, 3, 1])])
def test_no_review_at_all_after_the_deadline_leads_the_queue(due, order):
    config = {"deadlines": {"reviews": day(due)}}
    unreviewed = report_on(submission(number=1), config=config).entry()
    ranked = rank([flagged(2, Reason.WRONG_PAPER, 14), flagged(3, Reason.RUDE, 11), unreviewed])
    assert [one.number for one in ranked] == order
