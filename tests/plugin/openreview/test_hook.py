"""Saving a stage rebuilds every paper's invitation, so the hook has to look first."""

import copy

import pytest
from support.conference import DUE, content
from support.openreview import ACCOUNT, CHAIRS, VENUE
from support.service import cli
from support.stages import rebuild

from chairside.plugin.openreview import hook

PAPER = f"{VENUE}/Submission2"
REVIEW = f"{PAPER}/-/Official_Review"
A_DAY_LATER = DUE + 86_400_000


@pytest.fixture(autouse=True)
def _stages(service, conference, monkeypatch):
    monkeypatch.setattr(hook, "PAGE_SIZE", 4)
    conference.open_stages()
    cli("venue", "connect", VENUE)


def on_child(id, **settings):
    return lambda server: server.invitations[id].update(settings)


def on_note(id, **fields):
    return lambda server: server.edit(f"{VENUE}/-/Edit", {"id": id, **fields})


def narrow_form(server):
    del server.invitations[REVIEW]["edit"]["note"]["content"]["confidence"]


SETTINGS = {
    f"{REVIEW}: duedate is {A_DAY_LATER} (2100-01-02 00:00 UTC), and becomes {DUE}": on_child(
        REVIEW, duedate=A_DAY_LATER
    ),
    f"{REVIEW}: expdate is 1000 (": on_child(REVIEW, expdate=1000),
    f"{REVIEW}: ddate is 1000 (": on_child(REVIEW, ddate=1000),
    f'{REVIEW}: invitees is ["~Stand_In1"]': on_child(REVIEW, invitees=["~Stand_In1"]),
    f'{REVIEW}: noninvitees is ["~Late1"], and becomes unset': on_child(
        REVIEW, noninvitees=["~Late1"]
    ),
    f"{REVIEW}: edit.note.content.confidence is unset": narrow_form,
    f"{PAPER}/Official_Review3/-/Rebuttal: duedate": on_child(
        f"{PAPER}/Official_Review3/-/Rebuttal", duedate=A_DAY_LATER
    ),
    f'{REVIEW}: the invitation is "open", and becomes "deleted"': on_note(
        "paper2", content=content(venueid=f"{VENUE}/Withdrawn_Submission")
    ),
    f'note review21: readers is ["{CHAIRS}"]': on_note("review21", readers=[CHAIRS]),
    f'note review21: writers is ["{CHAIRS}"]': on_note("review21", writers=[CHAIRS]),
    f'note review21: content.aside.readers is ["{VENUE}"]': on_note(
        "review21", content={"aside": {"readers": [VENUE]}}
    ),
}


def state(server):
    """All but the hook itself."""
    children = {
        id: {name: value for name, value in invitation.items() if name != "postprocesses"}
        for id, invitation in server.invitations.items()
        if "/Submission" in id
    }
    return copy.deepcopy((children, server.notes))


@pytest.mark.parametrize("line", SETTINGS, ids=range(len(SETTINGS)))
def test_a_papers_own_setting_stops_the_hook_unless_it_is_given_up(line, openreview):
    SETTINGS[line](openreview)
    before = state(openreview)
    assert f"Submission2, {line}" in cli("hook", "install", VENUE, status=2)
    assert openreview.calls["POST /invitations/edits"] == 0
    assert f"Submission2, {line}" in cli("hook", "install", VENUE, "--discard-paper-settings")
    assert state(openreview) != before
    assert "Removed from" in cli("hook", "remove", VENUE)


def test_removing_it_and_renewing_its_secret_look_first_too(openreview):
    cli("hook", "install", VENUE)
    openreview.invitations[REVIEW]["duedate"] = A_DAY_LATER
    assert "Installed in" in cli("hook", "install", VENUE)
    assert "duedate" in cli("hook", "remove", VENUE, status=2)
    cli("venue", "secret", VENUE, "--renew")
    assert "duedate" in cli("hook", "install", VENUE, status=2)
    assert openreview.invitations[REVIEW]["duedate"] == A_DAY_LATER
    assert "duedate" in cli("hook", "remove", VENUE, "--discard-paper-settings")
    assert openreview.invitations[REVIEW]["duedate"] == DUE


def withdraw_a_paper(server):
    on_note("paper2", content=content(venueid=f"{VENUE}/Withdrawn_Submission"))(server)


def decide_every_paper(server):
    for number in range(1, 7):
        outcome = VENUE if number % 2 else f"{VENUE}/Rejected_Submission"
        on_note(f"paper{number}", content=content(venueid=outcome))(server)


def add_an_ethics_review(server):
    server.groups[VENUE]["content"] |= content(ethics_reviewers_name="Ethics_Reviewers")
    on_note("paper2", content=content(flagged_for_ethics_review=True))(server)
    stage = server.invitations[f"{VENUE}/-/Official_Review"]
    stage["content"] |= content(review_readers=[CHAIRS, f"{VENUE}/Submission{{number}}/Authors"])
    stage["edit"]["content"]["noteReaders"] = {}
    readers = ["${5/content/noteReaders/value}", "${3/signatures}"]
    stage["edit"]["invitation"]["edit"]["note"]["readers"] = readers


@pytest.mark.parametrize(
    "history", [lambda _: None, withdraw_a_paper, decide_every_paper, add_an_ethics_review]
)
def test_where_nothing_would_be_lost_nothing_is(history, openreview):
    history(openreview)
    for name in ("Official_Review", "Official_Comment", "Rebuttal"):
        rebuild(openreview, f"{VENUE}/-/{name}")
    before = state(openreview)
    cli("hook", "install", VENUE)
    _, ours = openreview.invitations[f"{VENUE}/Submission1/-/Official_Review"]["postprocesses"]
    assert "Chairside" in ours["script"]
    cli("hook", "remove", VENUE)
    assert state(openreview) == before


def test_it_waits_out_a_rate_limit_between_two_stages(openreview):
    openreview.faults["POST /invitations/edits"] = [None, "limit"]
    cli("hook", "install", VENUE)
    assert openreview.invitations[f"{PAPER}/-/Official_Comment"]["postprocesses"]


def test_hidden_stages_do_not_pass_for_absent_ones(openreview):
    openreview.groups[CHAIRS]["members"].remove(ACCOUNT)
    assert "lacks a program chair's rights" in cli("hook", "remove", VENUE, status=2)
