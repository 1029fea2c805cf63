"""A venue in mid-cycle gives the same workflow whether it is polled, pulled or pushed."""

import csv
import json
from datetime import UTC, datetime, timedelta

import pytest
from support.conference import DUE, ROSTER, content
from support.openreview import CHAIRS, VENUE
from support.service import PAGES, cli

from chairside.core.db import schema
from chairside.core.db.jobs import JobKind
from chairside.core.records import Audience, Excuse
from chairside.core.workflow import Owed
from chairside.plugin.openreview import poller
from chairside.workers.loading import load_venue
from chairside.workers.one_shot import assess_venue

ARUN, SAM, SUE, ERIC = "~Arun_Example1", "~Sam_Example1", "~Sue_Example1", "~Eric_Example1"
OWN_CHAIRS = ["Senior_Area_Chairs", "Area_Chairs"]
PAST = datetime(2023, 11, 1, tzinfo=UTC)
FUTURE = datetime.fromtimestamp(DUE / 1000, UTC)


def paper(number):
    return f"{VENUE}/Submission{number}"


@pytest.fixture
def mid_cycle(conference, openreview):
    openreview.groups[VENUE]["content"] |= content(
        ethics_chairs_id=f"{VENUE}/Ethics_Chairs", meta_review_recommendation="my_call"
    )
    openreview.add_group(f"{VENUE}/Ethics_Chairs", ERIC, SAM)
    openreview.add_group(f"{VENUE}/Senior_Area_Chairs", SAM)
    for number in (2, 3):
        conference.staff(number, [1, 2, 3, 4, 5])
        openreview.add_group(f"{paper(number)}/Senior_Area_Chairs", SAM, ERIC)
    conference.staff(6, [1, 2, 3], identity_readers=[])
    secondary = f"{paper(3)}/Secondary_Area_Chair"
    openreview.add_group(f"{secondary}_s1", SUE)
    openreview.add_group(f"{secondary}s", f"{secondary}_s1")
    openreview.groups[f"{paper(3)}/Area_Chairs"]["members"].append(f"{secondary}s")
    conference.set_deadline("Official_Review", duedate=PAST.timestamp() * 1000, expdate=DUE)
    conference.set_deadline("Official_Review", 6, duedate=DUE)
    conference.set_deadline("Meta_Review", duedate=PAST.timestamp() * 1000 + 1)

    post = conference.post
    post(2, "Delay_Notification", "Reviewer_r4", OWN_CHAIRS, notification="Secret trip")
    why = {"declaration": "Medical", "explanation": "Secret illness"}
    post(2, "Emergency_Declaration", "Reviewer_r5", OWN_CHAIRS, **why)
    post(3, "Emergency_Declaration", "Area_Chair_a1", OWN_CHAIRS, **why)
    post(3, "Official_Comment", "Area_Chair_a1", OWN_CHAIRS, comment="Secret worry")
    post(2, "Rating", "Area_Chair_a1", OWN_CHAIRS, under=1, review_quality=0, why="Secret reason")
    call = {"value": "Borderline", "readers": [CHAIRS, f"{paper(2)}/Area_Chairs"]}
    fields = {"summary": "Split panel.", "my_call": call, "poor_reviews": "Secret list"}
    written = post(2, "Meta_Review", "Area_Chair_a1", OWN_CHAIRS, **fields)["note"]
    call = call | {"value": "Reject"}
    revision = {"id": written["id"], "forum": "paper2", "content": {"my_call": call}}
    signed = {"signatures": [f"{paper(2)}/Senior_Area_Chairs"]}
    openreview.edit(f"{paper(2)}/-/Meta_Review_SAC_Revision", revision, **signed)
    return conference


def owed(workflow):
    return {
        (task.owes, task.person.signature): (task.due, task.excuse)
        for task in workflow.tasks
        if not task.is_done
    }


def all_that_is_stored(service):
    tables = (schema.note_events, schema.contents, schema.key_values)
    return service.read(lambda db: str([db.execute(table.select()).all() for table in tables]))


def test_polled_pulled_and_pushed_workflow_is_the_same(mid_cycle, service, tmp_path):
    cli("venue", "connect", VENUE)
    seniors = f"sam@example.org,senior_area_chair,,{SAM},\n"
    service.load_roster(f"{ROSTER}{seniors}sue@example.org,area_chair,,{SUE},\n")
    service.settle()
    polled = {id: report.workflow for id, report in service.reports().items()}
    meta_due = PAST + timedelta(milliseconds=1)
    assert owed(polled["paper2"]) == {
        (Owed.REVIEW, "Reviewer r4"): (PAST + timedelta(days=4), Excuse.DELAY),
        (Owed.REVIEW, "Reviewer r5"): (PAST, Excuse.EMERGENCY),
    }
    assert owed(polled["paper3"]) == {
        (Owed.REVIEW, "Reviewer r4"): (PAST, None),
        (Owed.REVIEW, "Reviewer r5"): (PAST, None),
        (Owed.META_REVIEW, "Area Chair a1"): (meta_due, Excuse.EMERGENCY),
    }
    assert owed(polled["paper6"])[Owed.REVIEW, "Reviewer r3"] == (FUTURE, None)
    chairs = polled["paper3"].area_chairs + polled["paper3"].senior_area_chairs
    assert [(chair.name, chair.is_secondary) for chair in chairs] == [
        ("Arun Example", False),
        ("Sue Example", True),
        ("Sam Example", False),
    ]
    assert polled["paper3"].area_chair_active is not None
    second = service.venue().papers[1]
    meta_review = second.meta_review
    assert (meta_review.text, meta_review.accepts) == ("Split panel.", False)
    assert (meta_review.recommendation, meta_review.signature) == ("Reject", "Area Chair a1")
    assert [(grade.review_id, grade.quality) for grade in second.grades] == [("review21", -1)]
    for chair, own in {"sue": {3}, "sam": {2, 3}}.items():
        browser = service.browser(f"{chair}@example.org")
        pages = {n: browser.get(f"{PAGES}/submission?id=paper{n}") for n in (2, 3, 4)}
        assert {number for number, page in pages.items() if page.status_code == 200} == own

    cli("pull", VENUE, "--out", tmp_path / "pulled")
    lines = (tmp_path / "pulled" / "notes.jsonl").read_text()
    for text in (lines, all_that_is_stored(service)):
        assert "Secret" not in text
        assert "Medical" not in text
    venue, export = load_venue([tmp_path / "pulled"])
    assert export.problems == []
    pulled = {report.paper.id: report.workflow for report in assess_venue(venue)}
    assert pulled == polled
    assert venue.papers[1].meta_review.recommendation == "Reject"
    cli("report", tmp_path / "pulled", "--out", tmp_path / "out")
    with (tmp_path / "out" / "chase.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["submission_id"] == "paper3"]
    assert sorted(row["owes"] for row in rows) == ["meta_review", "review", "review"]

    cli("venue", "disconnect", VENUE)
    cli("purge", VENUE, "--yes")
    assert service.send({"notes": list(map(json.loads, lines.splitlines()))}).status_code == 202
    service.settle()
    assert {id: report.workflow for id, report in service.reports().items()} == polled


@pytest.fixture
def seats(service, conference, monkeypatch):
    """Reads the people again, and returns the assignments of submission 2."""
    monkeypatch.setattr(poller, "_PEOPLE_EVERY", timedelta(0))
    cli("venue", "connect", VENUE)

    def read():
        service.send({"domain": VENUE, "id": "any"})
        service.work(JobKind.POLL, JobKind.READ)
        return {one.signature: one for one in service.venue().papers[1].assignments}

    return read


def test_only_those_still_listed_are_assigned(seats, conference, openreview, service):
    conference.staff(2, [1, 4, 5])
    openreview.groups[f"{paper(2)}/Reviewer_r5"]["readers"] = ["~Somebody_Else1"]
    assert {signature: one.reviewer_id for signature, one in seats().items()} == {
        "Reviewer r1": service.context.pseudonyms("~Secret_Reviewer1"),
        "Reviewer r4": service.context.pseudonyms("~Secret_Reviewer4"),
        "Reviewer r5": "",
    }
    conference.submit(2, title="A second state of the submission")
    openreview.groups[f"{paper(2)}/Reviewers"]["members"] = ["~Secret_Reviewer1"]
    assert list(seats()) == ["Reviewer r1"]


def test_reviewers_are_known_to_the_deanonymizers_alone(seats, conference, openreview):
    openreview.add_group(f"{paper(2)}/Senior_Area_Chairs", SAM)
    for listed, audience in [
        (OWN_CHAIRS, Audience.AREA_CHAIRS),
        (["Senior_Area_Chairs"], Audience.SENIOR_AREA_CHAIRS),
        (["Area_Chairs"], Audience.PROGRAM_CHAIRS),
        (["Reviewers"], Audience.PROGRAM_CHAIRS),
    ]:
        conference.staff(2, [1], identity_readers=listed)
        assert seats()["Reviewer r1"].known_to is audience
    del openreview.groups[f"{paper(2)}/Reviewers"]["deanonymizers"]
    assert seats()["Reviewer r1"].known_to is Audience.PROGRAM_CHAIRS


def test_reviewers_are_named_only_while_the_venue_shows_names(
    seats, conference, openreview, service
):
    conference.staff(2, [1, 2, 3])
    openreview.add_group(f"{paper(2)}/Reviewer_r2", "secret@example.org")
    service.configure("show_names = true")
    assert [(one.name, one.email) for _, one in sorted(seats().items())] == [
        ("Secret Reviewer 1", ""),
        ("", "secret@example.org"),
        ("Secret Reviewer 3", ""),
    ]
    service.configure("show_names = false")
    assert len(seats()) == 3
    assert "secret" not in all_that_is_stored(service).lower()
