"""Forum notes that a submission's own area chairs and senior area chairs may read."""

from datetime import timedelta

import pytest
from support.conference import ROSTER
from support.openreview import VENUE
from support.service import cli
from support.similarity import prose

from chairside.plugin.openreview import poller
from chairside.plugin.openreview.posting import Posting
from chairside.plugin.service.connecting import start_posting

ARUN, SAM, PAT, CORA = (f"~{name}_Example1" for name in ("Arun", "Sam", "Pat", "Cora"))


@pytest.fixture
def venue(service, conference, openreview, monkeypatch):
    """Arun chairs 1 to 4 under Sam. Cora wrote 1, and has a conflict with 2."""
    monkeypatch.setattr(poller, "_PEOPLE_EVERY", timedelta(0))
    for paper in (f"{VENUE}/Submission{number}" for number in (1, 2, 3, 4)):
        openreview.add_group(f"{paper}/Area_Chairs", f"{paper}/Area_Chair_a1")
        openreview.add_group(f"{paper}/Senior_Area_Chairs", SAM)
    conference.post(3, "Decision", "Program_Chairs", [], decision="Reject (Unreleased)")
    for number in (3, 4):
        conference.revise(number, 1, review=" ".join(prose("shared", 12)))
    cli("venue", "connect", VENUE)
    service.load_roster(ROSTER)
    service.settle()
    return service


def read_by(openreview, person):
    notes = (note for (note,) in openreview.reports().values())
    return {int(n["forum"][-1]): n for n in notes if openreview.may_read(person, n)}


def share(venue, readers):
    cli("posting", "on", VENUE, "--readers", readers)
    venue.settle()


def test_area_chairs_read_nothing_in_it_that_they_may_not_see(venue, openreview):
    preview = cli("posting", "preview", VENUE, "--readers", "area-chairs")
    assert f"{VENUE}/Submission3/Senior_Area_Chairs, {VENUE}/Submission3/Area_Chairs\n" in preview
    share(venue, "area-chairs")
    notes = read_by(openreview, ARUN)
    # Cora's name among the nonreaders of 2 would hint at its authors.
    assert notes.keys() == read_by(openreview, SAM).keys() == {1, 3, 4}
    assert read_by(openreview, CORA).keys() == {3, 4, 5, 6}
    assert not any(word in str(notes) for word in ("Cora", "Unreleased", "#4", "#3"))
    assert "Same text in two reviews" in notes[3]["content"]["summary"]["value"]
    assert not read_by(openreview, "~Secret_Author3")
    assert not read_by(openreview, "~Secret_Reviewer1")
    edits = [edit for edit in openreview.edits if edit["invitation"].endswith("Chair_Report")]
    assert not any(openreview.may_read(ARUN, edit) for edit in edits)

    for number in (4, 6):
        edge = {"invitation": f"{VENUE}/Area_Chairs/-/Conflict", "tail": ARUN}
        openreview.edges.append(edge | {"head": f"paper{number}"})
    venue.send({"domain": VENUE, "id": "any"})
    venue.settle()
    notes = read_by(openreview, ARUN)
    assert notes.keys() == {1, 3}
    assert "Same text" not in str(notes)


def test_notes_are_taken_back_role_by_role(venue, openreview):
    share(venue, "area-chairs")
    assert "can still read 5 notes" in cli("posting", "off", VENUE)
    share(venue, "senior-area-chairs")
    assert (len(read_by(openreview, ARUN)), len(read_by(openreview, SAM))) == (0, 3)
    share(venue, "program-chairs")
    assert not read_by(openreview, SAM)
    assert "Unreleased" in str(read_by(openreview, PAT)[3])
    assert cli("posting", "off", VENUE) == "Posting is off.\n"


def test_the_first_releases_invitation_gets_no_field_that_it_lacks(venue, openreview):
    cli("posting", "on", VENUE)
    del openreview.invitations[f"{VENUE}/-/Chair_Report"]["edit"]["note"]["content"]["summary"]
    with venue.store.writing() as connection:
        start_posting(connection, VENUE, Posting())
    venue.settle()
    assert len(read_by(openreview, PAT)) == 6


def test_a_planted_phrase_is_in_no_note_that_area_chairs_read(venue, openreview, tmp_path):
    (tmp_path / "phrases.csv").write_text(f"phrase\n{prose('shared', 12)[0]}\n")
    cli("venue", "phrases", VENUE, tmp_path / "phrases.csv")
    share(venue, "program-chairs")
    assert "Planted phrase" in str(read_by(openreview, PAT)[3])
    share(venue, "area-chairs")
    assert "Planted phrase" not in str(read_by(openreview, ARUN)[3])
