import pytest
from support.exports import PSEUDONYMS, VENUE, note

from chairside.core.config import VenueConfig
from chairside.plugin.openreview.notes.readers import read_notes

CHAIRS_ONLY = {"value": "Between us.", "readers": [f"{VENUE}/Submission1/Area_Chairs"]}
ARR = {
    "metareview": "One.",
    "summary_of_reasons_to_publish": "Two.",
    "summary_of_suggested_revisions": "Three.",
    "note_to_chairs": "Between us.",
    "poor_reviews": "Reviewer k3Zp did not read it.",
    "explanation": "It took the reviewer ten minutes, and it shows in every line of the text. " * 5,
    "ethical_concerns": "Between us.",
}


def record(kind, content, **fields):
    raw = note("m1", kind, content, by="Area_Chair_9bQx", **fields)
    return read_notes([raw], config=VenueConfig(), pseudonyms=PSEUDONYMS).records[0]


@pytest.mark.parametrize(
    "content",
    [
        {"metareview": "One.\n\nTwo.\n\nThree.", "confidence": "4: Confident"},
        {"summary": "One.", "reviewer_concerns": "Two.", "reviewer_scores": "Three."},
        {
            "metareview": "One.",
            "justification_for_why_not_higher_score": "Two.",
            "justification_for_why_not_lower_score": "Three.",
        },
        {"metareview": "One.\n\nTwo.", "additional_comments_on_reviewer_discussion": "Three."},
        {"metareview": "One.\n\nTwo.\n\nThree.", "summary": CHAIRS_ONLY},
        ARR,
    ],
)
def test_a_meta_review_is_the_open_prose_of_any_form(content):
    found = record("Meta_Review", content | {"recommendation": "Accept (Poster)"})
    assert (found.text, found.accepts) == ("One.\n\nTwo.\n\nThree.", True)
    assert (found.recommendation, found.signature) == ("Accept (Poster)", "Area Chair 9bQx")


@pytest.mark.parametrize(
    ("score", "side"),
    [(1, False), (2.0, False), (2.5, None), (3, True), ("3.5 = Borderline Conference", True)],
)
def test_arr_recommends_in_halves(score, side):
    assert record("Meta_Review", ARR | {"overall_assessment": score}).accepts is side


def test_a_bare_number_on_another_form_takes_no_side():
    assert record("Meta_Review", {"metareview": "One.", "overall_assessment": 4}).accepts is None


@pytest.mark.parametrize(
    ("key", "added"), [("my_call", {"recommendation_field": "my_call"}), ("ac_decision", {})]
)
def test_a_venue_may_rename_the_recommendation(key, added):
    found = record("Meta_Review", {"metareview": "One.", key: "Weak reject"}, **added)
    assert (found.recommendation, found.accepts, found.text) == ("Weak reject", False, "One.")


@pytest.mark.parametrize(("comment", "kept"), [("Well done.", "Well done."), (CHAIRS_ONLY, "")])
def test_a_decision_keeps_its_comment_unless_that_is_for_chairs(comment, kept):
    found = record("Decision", {"title": "Decision", "decision": "Accept", "comment": comment})
    assert (found.label, found.comment) == ("Accept", kept)
