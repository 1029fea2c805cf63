"""Reminders through OpenReview, from the chair's click to the message."""

import re
import time

import pytest
from support.committee import words
from support.conference import ROSTER
from support.openreview import CHAIRS, VENUE
from support.service import PAGES, cli, submit

from chairside.workers.jobs import sending

ROUTE, LIST = "POST /messages/requests", f"{PAGES}/chase?list=late-reviews"


@pytest.fixture
def arun(service, conference):
    """He is the area chair of submission 2, whose fourth review is missing."""
    conference.staff(2, [1, 2, 3, 4])
    cli("venue", "connect", VENUE)
    service.load_roster(ROSTER.replace("~Cora_Example1,2", "~Cora_Example1,3"))
    service.settle()
    return service.browser("arun@example.org")


def draft(browser):
    return submit(browser, f"{PAGES}/chase/draft?list=late-reviews", which="all").location


def send(browser, path):
    message = "Dear [name], *please*:\r\n[submissions]"
    return submit(browser, path, action="send", subject="Late", message=message)


def reminded(browser):
    return re.findall(r'class="reminded">([^,]+)', browser.get(LIST).text)


def test_a_reminder_goes_out_once_and_only_when_asked(arun, service, openreview):
    pat = service.browser("pat@example.org")
    own, pats = draft(arun), draft(pat)
    assert "Dear Reviewer r4," in arun.get(own).text
    submit(arun, own, action="preview", subject="Late", message="Hello")
    service.settle()
    assert openreview.messages == []
    send(arun, own), send(arun, own), send(pat, pats)
    assert reminded(pat) == ["Being sent"]
    service.settle()
    (message,) = openreview.messages
    assert message["groups"] == [f"{VENUE}/Submission2/Reviewer_r4"]
    forum = "<https://openreview.net/forum?id=paper2>"
    assert message["message"] == f"Dear Reviewer r4, \\*please\\*:  \n\\#2 Study number 2 {forum}"
    assert message["replyTo"] == "chairs@example.org"
    assert "Arun" not in str(message)
    assert "Sent, under an hour ago (Arun Example)" in words(pat.get(LIST))
    assert "reminder" not in draft(pat)


@pytest.mark.parametrize(
    ("fault", "shown", "messages"), [("limit", "Sent", 1), (lambda: None, "Perhaps sent", 1)]
)
def test_only_what_surely_did_not_go_out_is_tried_again(
    arun, service, openreview, fault, shown, messages
):
    openreview.faults[ROUTE] = [fault]
    send(arun, draft(arun))
    service.work()
    time.sleep(1.1)  # The lockout is kept in the store, by the clock.
    service.let_time_pass()
    service.settle()
    assert (reminded(arun), len(openreview.messages)) == ([shown], messages)


def test_a_refused_reminder_says_so_and_can_be_sent_again(arun, service, openreview):
    invitation = openreview.invitations.pop(f"{VENUE}/Submission2/-/Message")
    send(arun, draft(arun))
    service.settle()
    assert reminded(arun) == ["Not sent"]
    openreview.invitations[invitation["id"]] = invitation
    path = draft(arun)
    assert "Dear [name], *please*" in arun.get(path).text
    send(arun, path)
    service.settle()
    assert (reminded(arun), len(openreview.messages)) == (["Sent", "Not sent"], 1)


def test_no_reminder_tells_a_program_chair_of_their_conflict(arun, service, openreview):
    service.load_roster(ROSTER)
    service.settle()
    send(arun, draft(arun))
    service.settle()
    assert (reminded(arun), openreview.messages) == (["Not sent"], [])
    assert "conflict" not in arun.get(LIST).text


def test_a_worker_that_dies_while_sending_does_not_send_again(
    arun, service, openreview, monkeypatch
):
    real = sending.send_reminder

    def send_and_die(*arguments, **options):
        real(*arguments, **options)
        raise MemoryError

    monkeypatch.setattr(sending, "send_reminder", send_and_die)
    send(arun, draft(arun))
    service.work()
    service.let_time_pass()
    service.settle()
    assert (reminded(arun), len(openreview.messages)) == (["Perhaps sent"], 1)


def test_nobody_is_reminded_of_a_review_that_has_arrived_since(arun, service, conference):
    send(arun, draft(arun))
    service.send(conference.review(2, 4, 5))
    service.work("read", "survey", "fit", "report")
    service.settle()
    assert conference.server.messages == []


@pytest.mark.parametrize(("readers", "shown"), [([CHAIRS], ["Sent"]), (["everyone"], [])])
def test_only_a_decision_that_the_sender_may_see_calls_a_reminder_off(
    arun, service, conference, readers, shown
):
    send(arun, draft(arun))
    decision = conference.decide(2, "Reject")["note"]["id"]
    conference.server.edit(f"{VENUE}/-/Edit", {"id": decision, "readers": readers})
    for edit in conference.server.edits[-2:]:
        service.send(edit)
    service.work("read", "survey", "fit", "report")
    service.settle()
    assert (reminded(arun), len(conference.server.messages)) == (shown, len(shown))
