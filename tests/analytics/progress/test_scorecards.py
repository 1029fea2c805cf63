import random
from dataclasses import replace

import pytest
from support.cycles import absence, assignment
from support.factories import PLAIN_TEXT, comment, day, review, submission, venue
from support.pages import page_of, visit_of
from support.reports import flagged_report

from chairside.analytics.pages.scorecards import (
    Scorecards,
    scorecards_table,
)
from chairside.analytics.progress.scorecards import (
    Lapse,
    ReviewerStanding,
    Timing,
    conduct_of,
    panel_work_of,
)
from chairside.analytics.triage.reviewer_bias import fit_reviewer_bias
from chairside.analytics.triage.thresholds import FlagThresholds
from chairside.core.audit import AuditFinding, Duplicate, Similarity
from chairside.core.identifiers import Pseudonyms
from chairside.core.permissions import Chair, ChairRole, Viewer
from chairside.core.records import Complaint, Deadlines, Excuse, Grade, Role, Status
from chairside.core.report import Reason, ReviewFindings
from chairside.plugin.service.redaction import redacted

PAPERS = ("p1", "p2", "p3", "p4")
DUE = Deadlines(reviews=day(10))


def papers(**fields):
    """Each has three ordinary reviews, so that those set the median."""
    for id in PAPERS:
        yield submission(id, deadlines=DUE, **fields)
        for number in (1, 2, 3):
            yield review(number, 6, id, reviewer_id=f"{id} {number}")


def written(who="kim", rating=6, on=5, text=PLAIN_TEXT * 2, ids=PAPERS):
    return [review(4, rating, id, on, text, reviewer_id=who, created=day(on)) for id in ids]


def panels(*records, audit_findings=None):
    whole = venue(*records, show_names=True)
    thresholds, reviewer_bias, work = FlagThresholds.of(whole), fit_reviewer_bias(whole), []
    for paper in whole.papers:
        report = flagged_report(whole, paper, thresholds)
        for id in report.findings.keys() & (audit_findings or {}).keys():
            report.findings[id] = ReviewFindings(
                audit_findings=(AuditFinding(kind=audit_findings[id], span=(0, 9)),)
            )
        conduct = conduct_of(report, thresholds, reviewer_bias)
        work.append(panel_work_of(replace(report, conduct=conduct)))
    return work


def scorecards(*records, **more):
    return Scorecards(panels(*records, **more), day(30))


def kim(*records, **more):
    return next(card for card in scorecards(*records, **more).cards if card.id == "kim")


def grades(quality):
    return [
        Grade(id=f"g{id}", submission_id=id, review_id=f"{id}-4", quality=quality) for id in PAPERS
    ]


def test_thanks_need_enough_reviews_that_stand_out():
    brief = PLAIN_TEXT[:350]
    assert kim(*papers(), *written()).standing() is ReviewerStanding.THANKS
    assert kim(*papers(), *written(ids=PAPERS[:2])).standing() is ReviewerStanding.TOO_FEW
    assert kim(*papers(), *written(text=brief)).standing() is ReviewerStanding.ORDINARY
    assert kim(*papers(), *written(text=brief), *grades(1)).standing() is ReviewerStanding.THANKS


def test_one_lapse_is_no_pattern_and_two_in_four_are():
    once = kim(*papers(), *written(ids=PAPERS[1:]), *written(on=14, ids=PAPERS[:1]))
    twice = kim(*papers(), *written(ids=PAPERS[2:]), *written(on=14, ids=PAPERS[:2]))
    assert (once.standing(), twice.standing()) == (ReviewerStanding.ORDINARY, ReviewerStanding.LOOK)
    assert kim(*papers(), *written(text="Fine."), *grades(-1)).patterns() == {
        Lapse.THIN: 4,
        Lapse.GRADED_LOW: 4,
    }
    assert kim(*papers(), *written(on=10.5)).timed(Timing.ON_TIME) == 4


@pytest.mark.parametrize("excuse", list(Excuse))
def test_an_announced_delay_or_emergency_never_counts(excuse):
    work = [*papers(), *(assignment("kim", id) for id in PAPERS), *written(on=25, ids=PAPERS[:2])]
    assert kim(*work).patterns() == {Lapse.MISSING: 2, Lapse.LATE: 2}
    excused = kim(*work, *(absence("kim", excuse, id) for id in PAPERS))
    assert (excused.patterns(), excused.timed(Timing.EXCUSED)) == ({}, 4)


def test_whoever_stood_in_is_not_late_and_nothing_is_owed_on_a_withdrawn_paper():
    asked_late = (assignment("kim", id, created=day(12)) for id in PAPERS)
    assert kim(*papers(), *asked_late, *written(on=14)).standing() is ReviewerStanding.THANKS
    lapsed = scorecards(*papers(status=Status.WITHDRAWN), *(assignment("kim", id) for id in PAPERS))
    assert "kim" not in lapsed.standings


def test_a_grave_finding_counts_and_vigilance_or_an_authors_complaint_does_not():
    def standing(kind, *more):
        return kim(*papers(), *written(), *more, audit_findings={"p1-4": kind}).standing()

    complaint = Complaint(id="c", submission_id="p2", review_id="p2-4", role=Role.AUTHOR)
    assert standing(Reason.RUDE) is ReviewerStanding.LOOK
    assert standing(Reason.POLICY_VIOLATION, complaint) is ReviewerStanding.THANKS
    assert standing(Reason.IDENTITY_LEAK) is ReviewerStanding.THANKS


def test_a_copy_counts_only_for_a_chair_who_may_know_of_its_duplicate():
    names = {"submission_id": "p2", "number": 2, "title": "", "review_id": "p2-4", "signature": ""}
    duplicate = Duplicate(on_same_paper=False, share=1, sentences=(), **names)
    whole = venue(*papers(), *written())
    thresholds, found = (
        FlagThresholds.of(whole),
        {"p1-4": ReviewFindings(similarity=Similarity(duplicates=(duplicate,)))},
    )
    report = flagged_report(whole, whole.papers[0], thresholds, found)
    report = replace(report, conduct=conduct_of(report, thresholds, None))
    for conflicts, findings in (((), ["copied"]), (("p2",), [])):
        chair = Chair(email="pat@example.org", role=ChairRole.PROGRAM_CHAIR, conflicts=conflicts)
        seen = redacted(report, [Viewer.of(chair, Pseudonyms(b"key"))], {"p2": submission("p2")})
        assert [one for facts in seen.conduct.reviews for one in facts.findings] == findings


@pytest.mark.parametrize("replies", [True, False])
def test_disagreeing_with_co_reviewers_never_counts(replies):
    talk = [comment(f"a{id}", f"{id}-4", id, on=12) for id in PAPERS]
    talk += [comment("a", "p1-1", on=12), comment("b", "a", on=13, by=1)]
    talk += [comment(f"b{id}", f"a{id}", id, on=13, by=4) for id in PAPERS if replies]

    def facts(first, last):
        revised = (replace(one, rating=last, at=day(14), edited=day(14)) for one in written())
        card = kim(*papers(), *talk, *written(rating=first), *(revised if first != last else ()))
        return card.standing(), card.patterns(), card.replies, card.full_reviews

    agrees = facts(6, 6)
    assert agrees[0] is (ReviewerStanding.THANKS if replies else ReviewerStanding.ORDINARY)
    assert agrees == facts(1, 1) == facts(10, 10) == facts(1, 6) == facts(6, 1)


def test_leniency_is_the_reviewer_bias_and_has_no_part_in_the_lists():
    chance, records = random.Random(3), []
    for n in range(40):
        quality = chance.uniform(3, 7)
        records.append(submission(f"p{n}"))
        for number, who in enumerate(chance.sample(range(10), 3)):
            rating = max(round(quality + chance.gauss(0, 0.7) - 3 * (who == 0)), 1)
            records.append(review(number, rating, f"p{n}", reviewer_id=f"r{who}"))
    cards, fitted = scorecards(*records), fit_reviewer_bias(venue(*records)).reviewers
    for id, leniency in cards.leniencies.items():
        assert leniency.offset == pytest.approx(fitted[id].offset, abs=0.02)
        assert leniency.error == pytest.approx(fitted[id].error, rel=0.2)
    assert cards.leniencies["r0"].offset < -1.5
    assert cards.standings["r0"] is cards.standings["r1"]


@pytest.mark.parametrize("show_names", [True, False])
def test_names_only_where_the_venue_shows_them(show_names):
    named = (assignment("kim", id, name="Kim <Example>") for id in PAPERS)
    work = panels(*papers(), *named, *written())
    cards, extracts = Scorecards(work, day(30)), {p.submission_id: {panel_work_of: p} for p in work}
    page = page_of(
        "reviewers", visit_of([], day(30), extracts, show_names=show_names), list="thanks"
    )
    assert ("Kim" in page, "Kim &lt;Example&gt;" in page) == (show_names, show_names)
    assert "Reviewer 4" in page
    (row,) = (r for r in scorecards_table(cards, show_names=show_names).rows if r["reviews"] == 4)
    assert row["reviewer"] == ("Kim <Example>" if show_names else "Reviewer 4 on p1")
    assert (row["list"], row["on_time"], row["leniency"]) == ("thanks", 4, None)
