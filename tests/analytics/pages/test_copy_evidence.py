"""What a chair is told of two reviews that share their text."""

from html import unescape

import pytest
from support.factories import day, review, submission, venue
from support.pages import render_submission
from support.reports import flagged_report, rated, report_on
from support.similarity import audit, bystanders, prose

from chairside.analytics.progress.scorecards import conduct_of
from chairside.analytics.triage.thresholds import FlagThresholds
from chairside.core.audit import AuditFinding
from chairside.core.records import Audience
from chairside.core.report import Reason, ReviewFindings
from chairside.plugin.service.redaction import without_unknown_people

TEXT = " ".join(prose("shared", 12))


def reports(second_writer, second_day):
    """Return the reports on p1, which Ann reviewed on day 1, and on p2, with who is faulted."""
    whole = venue(
        *(submission("p1"), submission("p2")),
        review(paper="p1", text=TEXT, reviewer_id="ann"),
        review(paper="p2", text=TEXT, reviewer_id=second_writer, created=day(second_day)),
    )
    found, thresholds = audit([*whole.papers, *bystanders(20)]), FlagThresholds.of(whole)
    findings = {id: ReviewFindings(similarity=found[id]) for id in ("p1-1", "p2-1")}
    both = [
        flagged_report(whole, paper, thresholds, {f"{paper.id}-1": findings[f"{paper.id}-1"]})
        for paper in whole.papers
    ]
    conducts = [conduct_of(report, thresholds, None) for report in both]
    return both, [Reason.COPIED in conduct.reviews[0].findings for conduct in conducts]


@pytest.mark.parametrize(
    ("writer", "posted", "told", "faulted"),
    [
        ("bob", 3, "The other was posted first. They have different writers.", [False, True]),
        ("ann", 3, "The other was posted first. One person wrote both.", [True, True]),
        (None, 1, "The dates don't tell which came first. </p>", [True, True]),
    ],
)
def test_a_copy_says_how_much_who_and_which_came_first(writer, posted, told, faulted):
    (_, second), found = reports(writer, posted)
    page = " ".join(unescape(render_submission(second)).split())
    assert f"100% of the review by Reviewer 1 is also in the other. {told}" in page
    assert found == faulted


def test_only_program_chairs_learn_whether_one_person_wrote_both():
    (_, second), _ = reports("ann", 3)
    for audience in Audience:
        page = render_submission(without_unknown_people(second, audience))
        assert ("One person wrote both" in page) is (audience is Audience.PROGRAM_CHAIRS)


def test_a_rating_that_does_not_move_the_mean_is_not_said_to():
    declined = AuditFinding(kind=Reason.DECLINED, span=(0, 9))
    report = report_on(
        *rated(7, 6, 8), findings={"p1-1": ReviewFindings(audit_findings=(declined,))}
    )
    [flag] = [flag for flag in report.flags if flag.reason is Reason.DECLINED]
    assert flag.text.endswith("The mean would be 7 without it too.")
