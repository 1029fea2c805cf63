"""Grades, acknowledgements and signs of life, from a file and from the live service alike."""

import pytest
from support.exports import DAY, PSEUDONYMS, START, VENUE, note, paper_note, review_note

from chairside.analytics.triage.thresholds import has_reacted
from chairside.core.assembly import assemble
from chairside.core.config import VenueConfig
from chairside.core.permissions import readable_by
from chairside.core.records import Audience, VenueFacts
from chairside.plugin.openreview.notes.events import Scrubber, to_event
from chairside.plugin.openreview.notes.history import _merged
from chairside.plugin.openreview.notes.readers import read_notes

PAPER, CONFIG = f"{VENUE}/Submission1", VenueConfig()
CHAIRS, SENIORS, AREA_CHAIRS = (
    f"{VENUE}/Program_Chairs",
    f"{PAPER}/Senior_Area_Chairs",
    f"{PAPER}/Area_Chairs",
)
RESPONSE = note("c1", "Rebuttal", {"rebuttal": "We fixed it."}, by="Authors", replyto="r1", on=3)
GREAT = "Great_or_Irresponsible_Reviewer_Report"


@pytest.fixture(params=["file", "live"])
def paper_with(request):
    def read(extra, audience=Audience.PROGRAM_CHAIRS):
        if request.param == "live":
            event = to_event(extra, Scrubber.of(PSEUDONYMS, CONFIG))
            assert "Secret" not in repr(event)
            extra = _merged({}, event.note) if event else paper_note()
        notes = [paper_note(), review_note(), RESPONSE, extra]
        records = read_notes(notes, config=CONFIG, pseudonyms=PSEUDONYMS).records
        assert "Secret" not in repr(records)
        return assemble(readable_by(audience, records), VenueFacts()).papers[0]

    return read


@pytest.mark.parametrize(
    ("kind", "fields", "grades"),
    [
        ("Rating", {"review_quality": 0}, [-1]),
        ("Rating", {"review_quality": 1}, [0]),
        ("Rating", {"review_quality": "2: exceeds expectations"}, [1]),
        ("Rating", {"rating": "Meets Expectations", "rating_justification": "Below, Secret"}, [0]),
        ("Rating", {"rating": 2}, []),
        ("Rating", {"review_quality": 5}, []),
        (GREAT, {"rating": 0, "justification": "Secret"}, [1]),
        (GREAT, {"rating": 1, "justification": "Secret"}, [-1]),
    ],
)
def test_an_area_chair_grades_a_review(paper_with, kind, fields, grades):
    paper = paper_with(note("g", kind, fields, by="Area_Chair_a1", replyto="r1"))
    assert [grade.quality for grade in paper.grades] == grades


@pytest.mark.parametrize("readers", [[CHAIRS, AREA_CHAIRS], [CHAIRS, SENIORS, AREA_CHAIRS]])
def test_seniors_see_a_grade_only_if_openreview_shows_it_to_them(paper_with, readers):
    fields = {"review_quality": 2}
    grade = note("g", "Rating", fields, by="Area_Chair_a1", replyto="r1", readers=readers)
    assert bool(paper_with(grade, Audience.SENIOR_AREA_CHAIRS).grades) is (SENIORS in readers)


def test_authors_grade_nobody(paper_with):
    assert not paper_with(
        note("g", "Rating", {"review_quality": 0}, by="Authors", replyto="r1")
    ).grades


@pytest.mark.parametrize(
    ("kind", "fields", "readers"),
    [
        ("Mandatory_Acknowledgement", {"mandatory_acknowledgement": ["I read it."]}, ["everyone"]),
        ("Rebuttal_Acknowledgement", {"acknowledgement": "I confirm"}, ["everyone"]),
        ("Rebuttal_Acknowledgement", {"acknowledgement": "I confirm"}, [AREA_CHAIRS]),
        ("Chat", {"message": "Yes"}, [f"{PAPER}/Reviewers/Submitted"]),
        ("Official_Comment", {"comment": "Secret: I keep my score."}, [AREA_CHAIRS]),
    ],
)
def test_a_reviewer_has_reacted_once_the_response_is_there(paper_with, kind, fields, readers):
    for on, counts in ((5, True), (2, False)):
        (thread,) = paper_with(note("a", kind, fields, on=on, readers=readers)).threads
        assert has_reacted(thread) is counts


@pytest.mark.parametrize(
    ("kind", "by", "counts"),
    [
        ("Official_Comment", "Area_Chair_a1", True),
        ("Official_Comment", "Area_Chair1", True),
        ("Chat", "Action_Editor_a1", True),
        ("Author_AC_Confidential_Comment", "Senior_Program_Committee_a1", True),
        ("Official_Comment", "Secondary_Area_Chair_a1", False),
        ("Official_Comment", "Senior_Area_Chairs", False),
        ("Official_Comment", "Program_Committee_a1", False),
    ],
)
def test_a_confidential_comment_shows_that_the_area_chair_is_at_work(paper_with, kind, by, counts):
    comment = note("a", kind, {"comment": "Secret"}, by=by, on=5, readers=[AREA_CHAIRS])
    active = paper_with(comment).area_chair_active
    assert (active and active.timestamp() * 1000) == (START + 5 * DAY if counts else None)
