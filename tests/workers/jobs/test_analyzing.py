from support.openreview import VENUE
from support.service import cli

from chairside.core.permissions import chair_id
from chairside.plugin.chairs.desk import ROSTER, Desk
from chairside.plugin.chairs.stored_analyses import ANALYSED, analysis_for


def analysis_of(service, person):
    chair = service.read(ROSTER.get, VENUE, chair_id(f"{person}@example.org"))
    found = service.read(analysis_for, Desk(VENUE, chair, service.context.pseudonyms))
    return found and found[0]


def settle(service):
    service.work()
    service.let_time_pass()
    service.settle()


def delete(openreview, id):
    return openreview.edit(f"{VENUE}/-/Edit", {"id": id, "ddate": 1_700_000_000_000})


def test_a_deleted_submission_is_no_conflict_and_lifts_none(live, openreview):
    cli("venue", "analyze", VENUE)
    live.settle()
    live.send([delete(openreview, "paper1"), delete(openreview, "paper2")])
    settle(live)
    assert set(live.reports()) == {"paper3", "paper4", "paper5", "paper6"}
    assert analysis_of(live, "pat").reviews == 17
    assert analysis_of(live, "cora").reviews != 17
    cli("venue", "analyze", VENUE)
    live.settle()
    assert analysis_of(live, "pat").reviews == analysis_of(live, "cora").reviews == 11


def test_replies_without_their_submission_are_no_conflict(live, conference):
    conference.submit(7)
    live.send(conference.review(7, 1, 5))
    live.settle()
    cli("venue", "analyze", VENUE)
    live.settle()
    assert analysis_of(live, "pat").reviews == 17


def test_the_analysis_follows_decisions_that_are_edited(live, conference, openreview):
    def made_after(*labels):
        for edit, label in zip(edits, labels, strict=False):
            note = {"id": edit["note"]["id"], "content": {"decision": {"value": label}}}
            live.send(openreview.edit(edit["invitation"], note))
        settle(live)
        return analysis_of(live, "pat").studies[0].result.figures.get("accepted")

    live.send(edits := [conference.decide(number, "Awaiting Decision") for number in range(1, 7)])
    cli("venue", "analyze", VENUE)
    assert made_after() is None
    assert made_after("Accept", "Accept", *["Reject"] * 4) == 2
    assert made_after("Reject") == 1
    last = live.read(ANALYSED.get, VENUE)
    live.send(conference.respond(3, 1))
    settle(live)
    assert live.read(ANALYSED.get, VENUE) == last
