"""Venues with a track's own stage, two roles of reviewers, their own labels or commitments."""

from datetime import timedelta

import pytest
from support.conference import AAAI, DUE, TWO_REVIEWER_ROLES, Conference, content
from support.exports import DAY, read
from support.openreview import VENUE
from support.service import cli

from chairside.core.assembly import area_chairs_of
from chairside.core.db.jobs import JobKind
from chairside.core.records import Audience
from chairside.core.workflow import Owed
from chairside.plugin.openreview import poller
from chairside.plugin.openreview.names import CONNECTED
from chairside.plugin.openreview.notes.fields import read_decision_labels
from chairside.plugin.openreview.posting import (
    ForumNote,
    create_report_invitation,
    publish,
    send_reminder,
)

PAPER = f"{VENUE}/Submission2"


@pytest.fixture
def poll(service, monkeypatch):
    """Reads the venue anew, and returns its papers by number."""
    monkeypatch.setattr(poller, "_PEOPLE_EVERY", timedelta(0))

    def poll():
        cli("venue", "connect", VENUE)
        service.work(JobKind.POLL, JobKind.READ, JobKind.DETECTED_FORMS)
        return {paper.submission.number: paper for paper in service.venue().papers}

    return poll


def days_after_due(papers):
    dates = (paper.submission.deadlines.reviews for paper in papers.values())
    return [date and (date.timestamp() * 1000 - DUE) / DAY for date in dates]


@pytest.mark.parametrize("days", [21, -7])
def test_a_track_has_the_deadline_of_its_own_stage(conference, poll, days):
    conference.open_track([2, 5], main_due=DUE, track_due=DUE + days * DAY)
    assert days_after_due(poll()) == [0, days, 0, 0, days, 0]


def test_a_track_whose_stage_is_unknown_does_not_get_the_main_deadline(conference, poll):
    conference.open_track([2], main_due=DUE, track_due=DUE + DAY)
    del conference.server.groups[VENUE]["content"]["source_submissions_query_mapping"]
    assert days_after_due(poll()) == [0, None, 0, 0, 0, 0]


def test_a_tracks_reviews_are_read_on_their_own_form(conference, openreview, poll):
    conference.submit(7)
    for reviewer, score in enumerate((1, 4, 5)):
        fields = {"review": "The position is argued well.", "overall_recommendation": score}
        edit = conference.post(7, "Official_Review", f"Reviewer_p{reviewer}", [], **fields)
        openreview.notes[edit["note"]["id"]]["parentInvitations"] = (
            f"{VENUE}/-/Position_Paper_Review"
        )
        openreview.notes[edit["note"]["id"]]["readers"] = ["everyone"]
    papers = poll()
    assert (papers[7].ratings, papers[7].scale.high, papers[1].scale.high) == ([1, 4, 5], 5, 10)


def test_a_reviewer_of_the_second_role_is_reminded_through_the_venue(openreview, service, poll):
    conference = Conference(openreview, TWO_REVIEWER_ROLES).review_everything()
    conference.staff(2, [4])
    conference.staff(2, [5], role="Technical_Reviewers")
    signatures = sorted(one.signature for one in poll()[2].assignments)
    with service.context.openreview() as client:
        for signature in signatures:
            send_reminder(client, client.read_names(VENUE), 2, signature, Owed.REVIEW, "Due", "Hi")
    assert [(m["invitation"], m["groups"], m["parentGroup"]) for m in openreview.messages] == [
        (f"{PAPER}/-/Message", [f"{PAPER}/Reviewer_r4"], f"{PAPER}/Reviewers"),
        (f"{VENUE}/-/Edit", [f"{PAPER}/Technical_Reviewer_r5"], f"{PAPER}/Technical_Reviewers"),
    ]


def test_one_who_is_area_chair_and_senior_is_still_the_area_chair(conference, poll, service):
    conference.add_senior(2, "~Arun_Example1")
    submission = poll()[2].submission
    assert list(area_chairs_of(submission)) == [service.context.pseudonyms("~Arun_Example1")]
    assert [person.signature for person in submission.chairs] == ["Area Chair a1"]


def test_the_last_conflict_of_a_role_is_lifted_once_it_is_in_the_trash(conference, poll):
    edge = {"invitation": f"{VENUE}/Area_Chairs/-/Conflict", "head": "paper2", "tail": "~Al_Bo1"}
    conference.server.edges.append(edge)
    assert poll()[2].submission.conflicts
    edge["readers"] = []
    assert poll()[2].submission.conflicts
    edge |= {"readers": [VENUE], "ddate": 1}
    assert not poll()[2].submission.conflicts


def test_decisions_mean_what_the_venue_says(openreview, service, poll, tmp_path):
    conference = Conference(openreview, AAAI).review_everything()
    labels = ["Proceed to Phase 2", "Invite to Archive", "Not this year"]
    for number, label in enumerate(labels, start=1):
        conference.decide(number, label)
    assert [paper.accepted for paper in poll().values()][:3] == [None] * 3
    conference.open_decisions(labels, accepting=labels[:2])
    cli("pull", VENUE, "--out", tmp_path / "pulled")
    for papers in (poll().values(), read(tmp_path / "pulled")[0].papers):
        assert [paper.accepted for paper in papers][:3] == [None, True, False]
    assert list(service.read(CONNECTED.get, VENUE).decisions) == labels
    venue, _ = read(tmp_path / "pulled", decisions={"invite to archive": "reject"})
    assert venue.papers[1].accepted is False


@pytest.mark.parametrize(
    ("label", "is_listed", "meaning"),
    [
        ("Invite to Workshop Track", True, "accept"),
        ("Minor Revision", True, "accept"),
        ("Advance to the second round", True, "undecided"),
        ("Accept (Round 1)", True, "accept"),
        ("Not accepted", True, "reject"),
        ("Accept (Workshop)", False, "reject"),
        ("Oral", False, "accept"),
        ("Major Revision", False, "undecided"),
        ("Waitlist", False, "undecided"),
        ("Desk Reject", False, "desk reject"),
    ],
)
def test_the_list_of_accepting_labels_is_weighed_against_the_wording(label, is_listed, meaning):
    group = {"content": content(accept_decision_options=["Accept", *[label] * is_listed])}
    form = {"decision": {"value": {"param": {"enum": ["Accept", {"value": label}]}}}}
    stage = {"edit": {"invitation": {"edit": {"note": {"content": form}}}}}
    assert read_decision_labels(group, stage) == {"Accept": "accept", label: meaning}


def test_the_pattern_of_readers_suits_a_javascript_server(conference, openreview, service):
    chairs = f"{VENUE}/Co-Chairs"
    openreview.add_group(chairs)
    openreview.groups[VENUE]["content"] |= content(program_chairs_id=chairs)
    readers = (chairs, f"{PAPER}/Area_Chairs")
    note = ForumNote(
        forum="paper2", markdown="Fine.", nonreaders=("~A1",), gist="", readers=readers
    )
    with service.context.openreview() as client:
        names = client.read_names(VENUE)
        create_report_invitation(client, names, Audience.AREA_CHAIRS)
        assert openreview.notes[publish(client, names, note, None)]["readers"] == list(readers)


def test_a_commitment_takes_the_reviews_that_arr_shares_with_it(openreview, poll):
    conference, arr = Conference(openreview), "Rolling.example/2030/May/Submission9"
    openreview.groups[VENUE]["content"] |= content(commitments_venue=True)
    openreview.add_group(f"{arr}/Commitment_Readers", VENUE)
    for number, link in ((1, "https://openreview.net/forum?id=rolled"), (2, "To follow")):
        conference.submit(number)
        openreview.notes[f"paper{number}"]["content"] |= content(paper_link=link)
    for rating, reader in ((3, f"{arr}/Commitment_Readers"), (8, VENUE)):
        openreview.notes[f"r{rating}"] = {
            "id": f"r{rating}",
            "forum": "rolled",
            "replyto": "rolled",
            "invitations": [f"{arr}/-/Official_Review"],
            "signatures": [f"{arr}/Reviewer_x{rating}"],
            "readers": [f"{arr}/Area_Chairs", f"{arr}/Reviewers", reader],
            "tmdate": openreview.tick(),
            "content": content(review="The method is sound.", rating=rating),
        }
    assert [paper.ratings for paper in poll().values()] == [[3], []]
