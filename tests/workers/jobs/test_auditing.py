"""The audit in the live service: one new review at a time, and for each chair only their share."""

from dataclasses import replace

import pytest
from support.mailbox import body
from support.openreview import CHAIRS, VENUE
from support.service import PAGES, cli
from support.similarity import prose

from chairside.core.db.accounts import load_chair
from chairside.core.permissions import chair_id
from chairside.core.report import Reason
from chairside.plugin.service.chair_view import ChairView
from chairside.plugin.service.venue_state import FitInputs
from chairside.workers.jobs import indexing

SHARED = prose("shared", 12)


def copy(live, conference, *papers):
    for paper in papers:
        live.send(conference.revise(paper, 1, review=" ".join(SHARED)))
        live.settle()


def copied(live):
    reports = live.reports().items()
    return {id for id, report in reports if Reason.COPIED in [f.reason for f in report.flags]}


def seen_by(live, person):
    browser = live.browser(f"{person}@example.org")
    routes = ("submission?id=paper3", "", "submissions.csv")
    pages = [browser.get(f"{PAGES}/{route}").text for route in routes]
    return [*pages, cli("digest", "preview", VENUE, f"{person}@example.org")]


def test_a_new_copy_marks_both_sides_and_a_deleted_duplicate_clears_the_flag(
    live, conference, openreview, monkeypatch
):
    monkeypatch.setattr(FitInputs, "is_outgrown", lambda *arguments: False)
    copy(live, conference, 3)
    assert copied(live) == set()
    fetched, fetch = set(), indexing.load_stored_venue

    def noting(connection, venue, ids):
        fetched.update(ids)
        return fetch(connection, venue, ids)

    monkeypatch.setattr(indexing, "load_stored_venue", noting)
    copy(live, conference, 5)
    assert copied(live) == {"paper3", "paper5"}
    assert fetched <= {"paper3", "paper5"}
    live.send(openreview.edit(f"{VENUE}/-/Edit", {"id": "review51", "ddate": 1}))
    live.settle()
    assert copied(live) == set()


def test_a_duplicate_is_named_only_to_those_who_may_see_its_submission(live, conference):
    copy(live, conference, 3, 5)
    page, *_ = seen_by(live, "pat")
    assert "a review of submission #5" in page
    assert "Study number 5" in page
    page, *others = seen_by(live, "arun")
    assert "a review of another submission" in page
    assert not any(mark in "".join([page, *others]) for mark in ("#5", "number 5", "paper5"))


@pytest.mark.parametrize("conflict", [1, 2], ids=["own paper", "listed"])
def test_a_duplicate_under_a_conflict_does_not_exist_for_that_chair(live, conference, conflict):
    copy(live, conference, 3, conflict)
    assert all(Reason.COPIED.label in page for page in seen_by(live, "pat")[:2])
    for shown in seen_by(live, "cora"):
        assert not any(mark in shown for mark in (Reason.COPIED.label, "copied", "shares much"))


def test_a_duplicate_that_area_chairs_may_not_read_does_not_exist_for_them(
    live, conference, openreview
):
    live.send(openreview.edit(f"{VENUE}/-/Edit", {"id": "review21", "readers": [CHAIRS]}))
    copy(live, conference, 3, 2)
    assert "shares much" in seen_by(live, "pat")[0]
    assert not any("shares much" in shown for shown in seen_by(live, "arun"))


def test_mail_and_forum_notes_tell_of_a_copy_without_its_text(
    live, conference, openreview, mailbox
):
    cli("posting", "on", VENUE)
    copy(live, conference, 3, 5)
    cli("digest", "send", VENUE)
    live.settle()
    (message,), (note,) = mailbox.to("pat@example.org"), openreview.reports()["paper3"]
    for text in (body(message), body(message, "html"), str(note["content"])):
        assert "shares much of its text" in text
        assert not any(sentence[:-1] in text for sentence in SHARED)


def test_a_forum_note_keeps_silent_on_a_duplicate_that_one_of_its_readers_has_a_conflict_with(
    live, conference, openreview
):
    cli("posting", "on", VENUE)
    copy(live, conference, 3, 2)
    notes = {forum: str(own[0]["content"]) for forum, own in openreview.reports().items()}
    assert "shares much" in notes["paper2"]
    assert "shares much" not in notes["paper3"]


def test_a_table_of_signals_replaces_the_last_one(live, tmp_path):
    def load(*rows):
        (tmp_path / "signals.csv").write_text("\n".join(["review_id,name,value", *rows]))
        cli("venue", "signals", VENUE, tmp_path / "signals.csv")
        live.settle()
        return {id: r.entry().signals for id, r in live.reports().items() if r.paper.signals}

    assert load("review31,Detector,0.9", "review51,Detector,0.2") == {
        "paper3": {"Detector": ("0.9",)},
        "paper5": {"Detector": ("0.2",)},
    }
    assert load("review31,Detector,0.7") == {"paper3": {"Detector": ("0.7",)}}
    assert "Detector" in seen_by(live, "arun")[1]


def test_chairs_who_see_different_evidence_keep_their_own_marks(live, conference):
    copy(live, conference, 3, 5)
    chair = live.read(load_chair, VENUE, chair_id("pat@example.org"))
    chair_view, report = ChairView(VENUE, chair, live.context.pseudonyms), live.reports()["paper3"]
    other = replace(report.flags[0], evidence="as an area chair sees it")
    with live.context.store.writing() as connection:
        chair_view.set_handled(connection, report, report.flags[0], True)
        chair_view.set_handled(connection, report, other, True)
        chair_view.set_handled(connection, report, other, False)
        assert list(chair_view.handled(connection, report)) == [report.flags[0]]
