"""Requests for a revision, from a faulty review to the difference that comes back."""

import pytest
from support.committee import Committee, field, without_tokens, words
from support.conference import ROSTER
from support.factories import day, review
from support.openreview import VENUE
from support.service import PAGES, cli, submit

from chairside.analytics.pages.progress import REVISION_REQUESTS
from chairside.analytics.pages.review_text import edits_between
from chairside.core.db.venues import save_records
from chairside.core.records import Audience, Complaint, Role
from chairside.core.report import FlagKind, Reason

DRAFT = "revision?id=p2&review=p2-1"
CURT, MENDED = "The proof is wrong. Reject.", "The proof of Lemma 2 is wrong. Reject."


@pytest.fixture
def committee(mailbox):
    with Committee() as committee:
        committee.add(review(1, 6, "p2", on=2, text=CURT), complaint("p2"))
        committee.settle()
        yield committee


def complaint(paper, **fields):
    about = {"submission_id": paper, "review_id": f"{paper}-1"}
    return Complaint(id=f"{paper}-complaint", role=Role.AUTHOR, at=day(2), **about, **fields)


def ask(committee, person, action="record", path=DRAFT, **form):
    seen = field(committee.get("pat", path).text, "seen")
    form = {"seen": seen, "subject": "Please", "message": "Dear [name]: [submissions]"} | form
    return committee.post(person, path, action=action, **form)


def faults(committee, person="pat"):
    queue = committee.read(committee.chair_view(person).queue)
    flags = (flag for entry in queue.ranked for flag in entry.flags)
    return [flag.label for flag in flags if flag.reason.kind is FlagKind.REVIEW_FAULT]


def test_a_flag_waits_and_comes_back_with_the_difference(committee):
    def today():
        return words(committee.get("pat", ""))

    assert "5 of 6 submissions are ready for release" in today()
    assert "Check 1 submission with a fault in a review" in today()
    draft = words(committee.get("arun", DRAFT))
    assert REVISION_REQUESTS[Reason.REPORTED] in draft
    assert "The proof" not in draft
    assert "Dear colleague: #2 Study number 2" in ask(committee, "arun", "send").text
    assert faults(committee) == ["Review was reported (waiting)"]
    assert "with a fault in a review" not in today()
    assert "5 of 6 submissions are ready for release" in today()

    committee.add(review(1, 5, "p2", on=3, text=MENDED), complaint("p2", deleted=True))
    committee.settle()
    assert faults(committee) == ["Revised on request"]
    page = committee.get("arun", "submission?id=p2").text
    card = page[page.index('id="flag-revised"') :].partition("</li>")[0]
    assert "<ins>of Lemma 2</ins>" in card
    assert "Rating: <del>6</del> → <ins>5</ins>" in card
    close = "revision/close?id=p2&review=p2-1"
    assert committee.post("arun", close, seen="an earlier version").status_code == 409
    assert committee.post("arun", close, seen=field(card, "seen")).status_code == 303
    assert faults(committee) == []
    assert "6 of 6 submissions are ready for release" in today()


def test_a_request_in_every_role_and_with_bad_input(committee):
    committee.add(complaint("p1"))
    committee.settle()
    path = "revision?id=p1&review=p1-1"
    for person, status in {"cora": 404, "bea": 404, None: 401}.items():
        assert ask(committee, person, path=path).status_code == status
    assert committee.get("pat", "revision?id=p1&review=p2-1").status_code == 404
    assert committee.get("pat", "revision?id=p4&review=p4-1").status_code == 409
    for wrong in ({"subject": " "}, {"seen": "an earlier version"}):
        refused = ask(committee, "sam", path=path, message="My own words", **wrong)
        assert (refused.status_code, "My own words" in refused.text) == (400, True)
    assert faults(committee) == ["Review was reported"] * 2


def test_a_request_about_a_hidden_fault_leaves_no_trace_for_the_area_chair(committee):
    committee.add(complaint("p3", audience=Audience.PROGRAM_CHAIRS))
    committee.settle()
    before = without_tokens(committee.get("arun", "submission?id=p3"))
    assert ask(committee, "pat", path="revision?id=p3&review=p3-1").status_code == 303
    assert without_tokens(committee.get("arun", "submission?id=p3")) == before
    committee.add(review(1, 4, "p3", on=3, text=""))
    committee.settle()
    assert "Revised on request" in faults(committee)
    assert "Revised on request" not in faults(committee, "arun")


def test_the_digest_names_who_edited_and_the_page_shows_how(committee):
    cli("digest", "send", VENUE)
    committee.settle()
    committee.add(review(1, 6, "p2", on=3, text=MENDED))
    committee.settle()
    assert "Reviewer 1 edited their review." in words(committee.get("arun", "digest"))
    assert "<ins>of Lemma 2</ins>" in committee.get("arun", "submission?id=p2").text


def test_a_version_that_area_chairs_could_not_read_stays_hidden(committee):
    secret = review(1, 6, "p2", on=3, text="I know the author.", audience=Audience.PROGRAM_CHAIRS)
    committee.add(secret, review(1, 6, "p2", on=4, text=MENDED))
    committee.settle()
    assert "I know the author" in committee.get("pat", "submission?id=p2").text
    assert "I know" not in committee.get("arun", "submission?id=p2").text


def test_only_what_differs_is_shown():
    before = review(text="It is new. The writing is poor.\r\nThe end.")
    after = review(text="It is new.  The end. I raise a point about time.")
    (edit,) = edits_between([before, before, after])
    assert edit.passages == [
        [("del", "The writing is poor.")],
        [("ins", "I raise a point about time.")],
    ]
    assert edits_between([before, review(text=" ".join(before.text.split()))]) == []


def test_every_fault_but_a_planted_phrase_can_be_put_to_the_reviewer():
    faults = {reason for reason in Reason if reason.kind is FlagKind.REVIEW_FAULT}
    assert faults - REVISION_REQUESTS.keys() <= {"planted_phrase", "revised"}
    assert "planted_phrase" not in REVISION_REQUESTS


def test_a_request_goes_through_openreview_once(service, conference, openreview):
    conference.staff(2, [1, 2, 3])
    cli("venue", "connect", VENUE)
    service.load_roster(ROSTER.replace("~Cora_Example1,2", "~Cora_Example1,3"))
    service.settle()
    pat = service.browser("pat@example.org")

    def send(number):
        (report,) = (one for one in service.reports().values() if one.paper.id == f"paper{number}")
        thread = report.paper.threads[0]
        with service.store.writing() as connection:
            about = {"submission_id": report.paper.id, "review_id": thread.id}
            record = Complaint(id=f"c{number}", role=Role.AUTHOR, at=day(2), **about)
            save_records(connection, VENUE, [record])
        service.settle()
        path = f"{PAGES}/revision?id=paper{number}&review={thread.id}"
        form = {"seen": field(pat.get(path).text, "seen"), "message": "[submissions]"}
        status = submit(pat, path, action="send", subject="Please", **form).status_code
        service.settle()
        return status, words(pat.get(f"{PAGES}/submission?id=paper{number}"))

    status, page = send(2)
    assert (status, "(waiting)" in page, " Sent." in page) == (303, True, True)
    assert send(2)[0] == 409
    # Every program chair can look up a message, and Cora has a conflict with this submission.
    status, page = send(3)
    assert ("(waiting)" in page, "Not sent." in page) == (False, True)
    (message,) = openreview.messages
    assert message["groups"] == [f"{VENUE}/Submission2/Reviewer_r1"]
    assert message["replyTo"] == "chairs@example.org"
    assert message["message"].endswith("<https://openreview.net/forum?id=paper2>")
