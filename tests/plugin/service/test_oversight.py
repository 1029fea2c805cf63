"""What senior and program chairs rely on can't be changed, or read, from below."""

from dataclasses import replace

import pytest
from support.committee import Committee, field, words
from support.factories import day, decision
from support.openreview import VENUE

from chairside.core.db.accounts import load_roster, save_roster
from chairside.core.db.schema import report_views
from chairside.core.permissions import Chair, ChairRole
from chairside.core.records import Audience, MetaReview
from chairside.core.report import Reason

pytestmark = pytest.mark.slow


@pytest.fixture
def service():
    with Committee() as committee:
        advice = {"recommendation": "Accept", "accepts": True, "text": "I like it."}
        committee.add(MetaReview(id="m1", submission_id="p3", at=day(15), **advice))
        committee.add(*committee.reviews(2, (6, 6, 77), on=2))
        committee.settle()
        yield committee


def entry(service, person, id):
    queue = service.read(service.chair_view(person).queue).ranked
    return next(one for one in queue if one.submission_id == id)


def mark(service, person, id, reason, handled="yes"):
    (flag,) = (flag for flag in service.reports()[id].flags if flag.reason is reason)
    form = {"reason": reason, "evidence": flag.evidence, "handled": handled}
    return service.post(person, f"submission?id={id}", **form).status_code


def test_an_area_chair_cannot_clear_the_flag_on_their_own_meta_review(service):
    at_odds = Reason.META_REVIEW_AT_ODDS
    assert f'value="{at_odds}"' not in service.get("arun", "submission?id=p3").text
    assert mark(service, "arun", "p3", at_odds) == 403
    assert at_odds in {flag.reason for flag in entry(service, "pat", "p3").flags}
    assert mark(service, "sam", "p3", at_odds) == 303
    assert at_odds not in {flag.reason for flag in entry(service, "pat", "p3").flags}
    assert mark(service, "arun", "p3", at_odds, handled="no") == 403


def test_a_mark_from_below_waits_for_a_program_chair_to_confirm_it(service):
    assert mark(service, "arun", "p2", Reason.RATING_OFF_SCALE) == 303
    assert entry(service, "arun", "p2").handled_below == ()
    assert [f.reason for f in entry(service, "pat", "p2").handled_below] == ["rating_off_scale"]
    assert "Confirm" in words(service.get("pat", "submission?id=p2"))
    assert mark(service, "pat", "p2", Reason.RATING_OFF_SCALE) == 303
    assert entry(service, "pat", "p2").handled_below == ()


def test_the_roster_adds_no_senior_where_the_platform_names_one(service):
    sue = Chair(email="sue@example.org", role=ChairRole.SENIOR_AREA_CHAIR, submissions=("2",))
    with service.store.writing() as connection:
        save_roster(connection, VENUE, [*load_roster(connection, VENUE).values(), sue])
    service.post("arun", "ask?id=p2", audience="senior_area_chairs", text="For Sam alone")
    question = field(service.get("sam", "submission?id=p2").text, "ask")
    page = words(service.get("sue", "submission?id=p2"))
    assert "Study number 2" in page and "For Sam alone" not in page
    assert service.post("sue", "answer?id=p2", ask=question).status_code == 404


def test_without_a_copy_for_its_readers_a_report_is_not_ready(service):
    service.add(replace(decision(True, "p2"), label="Secret", audience=Audience.PROGRAM_CHAIRS))
    service.settle()
    with service.store.writing() as connection:
        connection.execute(report_views.delete().filter_by(view="area_chairs"))
    assert "Secret" in words(service.get("pat", "submission?id=p2"))
    assert "Not ready yet" in words(service.get("arun", "submission?id=p2"))


def test_a_decision_that_is_hidden_again_leaves_the_phase_and_the_line(service):
    decisions = [decision(number < 3, f"p{number}") for number in range(1, 7)]
    service.add(*decisions)
    service.settle()
    assert entry(service, "arun", "p2").workflow.phase == "decided"
    service.add(*(replace(one, at=day(21), audience=Audience.PROGRAM_CHAIRS) for one in decisions))
    service.settle()
    assert entry(service, "pat", "p2").workflow.phase == "decided"
    assert entry(service, "arun", "p2").workflow.phase != "decided"
