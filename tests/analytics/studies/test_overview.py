from dataclasses import replace
from datetime import timedelta

import pytest
from support.simulated_scores import OPENING, simulate, with_deadline, with_reviews
from support.simulated_texts import reports_of, with_texts
from support.validity import cycle_of

from chairside.analytics.pages.findings import sentences
from chairside.analytics.studies import overview
from chairside.analytics.studies.disclosure import for_public
from chairside.analytics.studies.frames import CycleFrames, measure_texts
from chairside.analytics.studies.results import MissingDataError, Withheld
from chairside.analytics.studies.suite import analyze
from chairside.core.audit import AuditFinding
from chairside.core.records import Assignment, Decision, Status


def venue_with(desk_rejected=0, withdrawn=0, accepted=20):
    """Of 60 submissions, the last 20 are in a second track. The withdrawn ones were reviewed."""

    def fated(place, paper):
        status = Status.WITHDRAWN if place < desk_rejected + withdrawn else Status.ACTIVE
        status = Status.DESK_REJECTED if place < desk_rejected else status
        track = "Main" if place < 40 else "Demos"
        is_in = place >= 60 - accepted
        decision = Decision(id="d", submission_id=paper.id, label="", accepted=is_in)
        return replace(
            paper,
            submission=replace(paper.submission, status=status, track=track),
            threads=() if status is Status.DESK_REJECTED else paper.threads,
            decision=decision if accepted and status is Status.ACTIVE else None,
        )

    venue = simulate(papers=60).venue
    return replace(venue, papers=tuple(fated(*pair) for pair in enumerate(venue.papers)))


def test_the_funnel_counts_each_stage_in_all_and_by_track():
    result = overview.study_funnel(cycle_of(venue_with(desk_rejected=3, withdrawn=5, accepted=24)))
    stages, tracks = result.tables
    assert [count for _, count in stages.rows] == [60, 3, 5, 57, 24]
    assert [row[:-1] for row in tracks.rows] == [
        ["Main", 40, 3, 5, 37, 4],
        ["Demos", 20, 0, 0, 20, 20],
    ]
    assert result.figures["acceptance_rate"].estimate().value == 0.4


def test_before_the_decisions_nothing_is_said_of_acceptance():
    result = overview.study_funnel(cycle_of(venue_with(accepted=0)))
    assert list(result.figures) == ["submitted", "desk_rejected", "withdrawn", "reviewed"]


def test_there_is_no_acceptance_rate_while_many_are_undecided():
    venue = venue_with(accepted=50)
    papers = [d if n < 20 else replace(d, decision=None) for n, d in enumerate(venue.papers)]

    result = overview.study_funnel(cycle_of(replace(venue, papers=tuple(papers))))

    assert "acceptance_rate" not in result.figures
    assert "Acceptance rate" not in result.tables[1].columns
    assert "So far 10 are accepted and 40 have no decision" in sentences(result)[0]


@pytest.mark.parametrize(
    ("desk_rejected", "shown"), [(13, [60, 13, 47, 24]), (3, [60, Withheld(), 57, 24])]
)
def test_a_public_funnel_withholds_a_small_step_and_keeps_the_totals(desk_rejected, shown):
    public = for_public(analyze(venue_with(desk_rejected, accepted=24)))
    figures = public.studies[0].result.figures
    assert [figures[key] for key in ("submitted", "desk_rejected", "reviewed", "accepted")] == shown


def test_reviews_are_judged_by_their_own_due_time_and_missing_ones_are_counted():
    def posted(review):
        days = (4, 5, 5.5, 20)[int(review.id[-1])]
        return replace(review, created=OPENING + timedelta(days=days))

    def assigned(paper, people, due=None):
        own = (
            Assignment(id=person, submission_id=paper.id, reviewer_id=person, due=due)
            for person in people
        )
        return replace(paper, assignments=tuple(own))

    venue = with_deadline(with_reviews(simulate(papers=20).venue, posted))
    first, second, *rest = venue.papers
    extended = [thread.review.reviewer_id for thread in first.threads] + ["not due yet"]
    first = assigned(first, extended, OPENING + timedelta(days=40))
    papers = (first, assigned(second, ["absent"]), *rest)
    venue = replace(venue, papers=papers, now=OPENING + timedelta(days=30))

    result = overview.study_punctuality(cycle_of(venue))

    assert [row[1] for row in result.tables[0].rows] == [42, 19, 0, 0, 19]
    assert (result.figures["on_time"].hits, result.figures["missing"]) == (42, 1)


def test_without_a_deadline_no_review_is_late():
    with pytest.raises(MissingDataError, match="deadlines"):
        overview.study_punctuality(cycle_of(simulate(papers=20).venue))


def test_the_audit_counts_a_review_once_and_under_each_check():
    venue = with_texts(simulate(papers=20).venue)
    reports = reports_of(venue)
    rude, residue = (AuditFinding(kind=k, span=(0, 4)) for k in ("rude", "chatbot_residue"))
    findings = reports[0].findings
    for id, audit_findings in zip(findings, [(rude, residue), (rude,)], strict=False):
        findings[id] = replace(findings[id], audit_findings=audit_findings)

    figures = overview.study_audit(CycleFrames(venue, measure_texts(reports))).figures

    names = ("found", "submissions", "rude", "chatbot_residue", "copied")
    assert [figures[name] for name in names] == [2, 1, 2, 1, 0]
