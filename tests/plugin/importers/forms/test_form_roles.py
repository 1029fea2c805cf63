"""Scores that are no rating, short scales, aspects in words, last words and ethics questions."""

import pytest
from support.exports import cmt_reviews, note, read, write_cmt, write_notes, write_table

from chairside.core.errors import InputError
from chairside.model.rebuttal.cues import explains_change
from chairside.plugin.importers.forms.form import WITHHELD

PROSE = [f"Point {n} needs a proof.\nThe baselines are weak." for n in range(60)]
FOUR, FIVE, SEVEN = ([*range(1, top + 1)] for top in (4, 5, 7))
LATER = [f"I have read response {n}, and keep my score." for n in range(60)]


def venue_of(tmp_path, fields, count, **form):
    fields = {"review": PROSE} | fields
    notes = [
        note(f"r{n}", "Official_Review", {k: v[n % len(v)] for k, v in fields.items()}, paper=n + 1)
        for n in range(count)
    ]
    return read(write_notes(tmp_path / "notes.jsonl", notes), form=form)[0]


def reviews(venue):
    return [thread.review for thread in venue.threads()]


@pytest.mark.parametrize("count", [1, 60])
@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"scope": ["4: Relevant"], "novelty": SEVEN, "technical_quality": SEVEN}, "novelty, tech"),
        ({"Soundness": FIVE, "Excitement": FIVE, "Reviewer_Confidence": FIVE}, "Soundness, Exc"),
        ({"clarity": FIVE, "confidence": FIVE}, "clarity"),
        ({"elegance": FIVE, "novelty": FIVE}, "elegance, novelty"),
    ],
)
def test_a_form_that_scores_only_aspects_asks(tmp_path, fields, named, count):
    with pytest.raises(InputError, match=f"only scores for {named}"):
        venue_of(tmp_path, fields, count)
    chosen = named.partition(",")[0]
    assert reviews(venue_of(tmp_path, fields, count, rating=chosen))[0].rating == 1
    assert reviews(venue_of(tmp_path, fields, count, rating=""))[0].rating is None


def test_hotcrps_keywords_are_known(tmp_path):
    fields = {"OveMer": [4], "RevExp": [2], "Novelty": [3], "ComPC": LATER}
    review = reviews(venue_of(tmp_path, fields, 3))[0]
    assert (review.rating, review.confidence, review.text) == (4, 2, PROSE[0])


def test_a_papers_fit_is_no_rating_even_where_it_speaks_of_rejection(tmp_path):
    fields = {"scope": ["1: Reject as out of scope", "2: Acceptable"]}
    assert {review.rating for review in reviews(venue_of(tmp_path, fields, 9))} == {None}


@pytest.mark.parametrize(
    ("labels", "scale"),
    [
        ({1: "Strong Reject", 2: "Weak Reject", 3: "Weak Accept", 4: "Strong Accept"}, "1 to 4"),
        ({1: "Reject", 2: "Weak Reject", 3: "Weak Accept", 4: "Accept"}, "1 to 4"),
        ({2: "Weak Reject", 4: "Strong Accept"}, "1 to 4"),
        ({1: "Reject", 2: "Borderline", 3: "Accept"}, "1 to 3"),
        ({1: "Poor", 2: "Fair", 3: "Good", 4: "Excellent"}, "1 to 4"),
        ({1: "Strong Accept", 4: "Strong Reject"}, "1 to 4 (1 is best)"),
        ({1: "Strong Reject", 4: "Borderline", 7: "Strong Accept"}, "1 to 7"),
        ({1: "Strong Reject", 2: "Reject", 3: "Borderline", 4: "Accept"}, "1 to 5"),
        ({1: "Reject", 2: "Weak Reject", 3: "Borderline", 4: "Weak Accept"}, "1 to 5"),
        ({3: "Reject", 7: "Accept"}, "1 to 10"),
        ({2: "Strong Reject", 5: "Borderline Accept", 8: "Strong Accept"}, "1 to 10"),
    ],
)
def test_labels_show_where_a_scale_ends(tmp_path, labels, scale):
    options = [f"{value}: {label}" for value, label in labels.items()]
    assert str(venue_of(tmp_path, {"recommendation": options}, 4).scale) == scale


@pytest.mark.parametrize(("count", "scale"), [(8, "1 to 5"), (24, "1 to 4")])
def test_many_bare_ratings_show_it_too(tmp_path, count, scale):
    assert str(venue_of(tmp_path, {"rating": FOUR}, count).scale) == scale


@pytest.mark.parametrize("count", [1, 60])
def test_aspects_in_words_are_kept_as_words(tmp_path, count):
    fields = {
        "rating": FIVE,
        "originality": ["Very Good", "Poor"],
        "technical_quality": ["Fair: there are some flaws.", "Good: it holds."],
        "comments_on_clarity": [f"It is good, but see line {n} of the proof." for n in range(60)],
    }
    review = reviews(venue_of(tmp_path, fields, count))[0]
    assert review.aspect_words == {"originality": "Very Good", "technical quality": "Fair"}
    assert review.aspects == {"originality": 5, "technical quality": 3}
    assert "see line 0" in review.text


def test_words_of_unknown_order_are_shown_and_not_ranked(tmp_path):
    fields = {"rating": FIVE, "novelty": ["Incremental", "Groundbreaking"]}
    review = reviews(venue_of(tmp_path, fields, 10))[0]
    assert (review.aspect_words, review.aspects) == ({"novelty": "Incremental"}, {})


@pytest.mark.parametrize("count", [1, 60])
@pytest.mark.parametrize(
    "name",
    [
        "final_justification",
        "justification_of_the_final_rating",
        "final_rating_justification",
        "post_rebuttal_comments",
        "comments_added_after_rebuttal",
    ],
)
def test_what_is_asked_after_the_rebuttal_is_the_last_word(tmp_path, name, count):
    thread = next(venue_of(tmp_path, {"rating": FIVE, name: LATER}, count).threads())
    assert (thread.review.text, thread.review.last_word) == (PROSE[0], LATER[0])
    assert explains_change(thread)


@pytest.mark.parametrize(
    "fields",
    [
        {"rating": FIVE, "questions_for_rebuttal": LATER},
        {"rating": FIVE, "final_remarks": LATER},
        {"final_rating": FIVE, "justification_of_the_final_rating": LATER},
    ],
)
def test_other_prose_is_no_last_word(tmp_path, fields):
    review = reviews(venue_of(tmp_path, fields, 5))[0]
    assert (review.last_word, LATER[0] in review.text) == ("", True)


def test_of_a_hidden_last_word_only_the_fact_is_kept(tmp_path):
    hidden = {"value": "A secret reason.", "readers": ["V/Program_Chairs"]}
    fields = {"rating": FIVE, "final_justification": [hidden], "post_rebuttal_note_to_AC": LATER}
    assert reviews(venue_of(tmp_path, fields, 3))[0].last_word == WITHHELD


@pytest.mark.parametrize(
    ("question", "answers", "flags"),
    [
        ("Does the paper raise ethical concerns?", ["No", "Yes", "N/A"], [(), ("Yes",), ()]),
        ("Ethics flag", ["No concerns that I can see", "yes"], [(), ("yes",)]),
        ("Ethics flag", ["Yes, the faces were scraped", "No"], [(), ()]),
        ("Any ethical concerns? Explain.", ["Yes, the faces were scraped", "Yes"], [(), ()]),
        ("Ethical considerations", ["Good", "Excellent"] * 3, [()] * 6),
        ("Does the paper follow the ethics guidelines?", ["Yes", "No"], [(), ()]),
        ("Code of Ethics Check. Might this involve a violation?", ["Yes", "No"], [("Yes",), ()]),
        ("[Policy] Does the work raise ethical concerns?", ["Yes", "No"], [("Yes",), ()]),
        ("[Ethics] Does the paper comply with the code?", ["Yes", "No"], [(), ()]),
    ],
)
def test_ethics_questions_of_spreadsheets(tmp_path, question, answers, flags):
    export = cmt_reviews(["Overall rating", question], *([5, answer] for answer in answers))
    table = [["submission_id", "rating", question], *([1, 5, answer] for answer in answers)]
    for path in (
        write_cmt(tmp_path / "Reviews.xls", export),
        write_table(tmp_path / "r.csv", table),
    ):
        assert [review.ethics for review in reviews(read(path)[0])] == flags


def cmt_venue(tmp_path, questions, answers):
    return read(write_cmt(tmp_path / "Reviews.xls", cmt_reviews(questions, *answers)))


def test_a_heading_does_not_hide_the_confidence(tmp_path):
    questions = ["Score", "About you. How confident are you in your assessment?"]
    review = reviews(cmt_venue(tmp_path, questions, [[7, 2]])[0])[0]
    assert (review.rating, review.confidence) == (7, 2)


@pytest.mark.parametrize("none", ["[Not Answered]", "Not Answered", "No change"])
def test_not_answered_keeps_the_first_rating(tmp_path, none):
    answers = [[3, none], [4, none], [5, none], [4, 6]]
    venue, export = cmt_venue(tmp_path, ["Overall score", "Final score"], answers)
    assert ([t.change for t in venue.threads()], export.problems) == ([0, 0, 0, 2], [])


def test_a_final_rating_that_leaves_steps_unused_is_on_the_same_scale(tmp_path):
    answers = [[first, max(first, 3)] for first in range(1, 8)] * 4
    venue, _ = cmt_venue(tmp_path, ["Overall score (1-7)", "Final score"], answers)
    assert [thread.change for thread in venue.threads()][:3] == [2, 1, 0]


def test_a_final_vote_is_kept_beside_the_rating(tmp_path):
    answers = [[2, "Accept"], [3, "Accept"], [5, "Reject"], [4, "[Not Answered]"]]
    venue, _ = cmt_venue(tmp_path, ["Overall score", "[Post rebuttal] Final opinion"], answers)
    assert not venue.rebuttal_open
    assert [r.final_vote for r in reviews(venue)] == ["Accept", "Accept", "Reject", ""]
    assert [(d.ratings, d.final_votes) for d in venue.papers] == [
        ([2, 3, 5], (2, 1)),
        ([4], (0, 0)),
    ]


def test_whatever_the_authors_can_read_is_kept(tmp_path):
    hidden = {"value": "Maybe", "readers": ["V/Program_Chairs"]}
    fields = {
        "rating": [*FIVE * 2, "5 or 6"],
        "limitations": ["Yes", *PROSE],
        "paper_type": ["Theory"],
        "shepherd": [hidden],
        "note_to_AC": LATER,
    }
    first, *_, last = reviews(venue_of(tmp_path, fields, 11))
    assert [(a.name, a.text) for a in first.other_answers] == [
        ("Limitations", "Yes"),
        ("Paper type", "Theory"),
    ]
    assert ([a.text for a in last.other_answers], first.text) == (["5 or 6", "Theory"], PROSE[0])


def test_prose_that_the_chair_left_out_is_shown_only_if_plainly_for_the_authors(tmp_path):
    fields = {"rating": FIVE, "weaknesses": PROSE, "further_thoughts": LATER}
    review = reviews(venue_of(tmp_path, fields, 9, prose=["review"]))[0]
    assert [answer.name for answer in review.other_answers] == ["Weaknesses"]


@pytest.mark.parametrize(("top", "scales"), [(5, ["1 to 10", "1 to 5"]), (10, ["1 to 10"])])
def test_two_forms_under_one_name_are_told_apart_by_their_fields(tmp_path, top, scales):
    forms = [("summary", 10)] * 15 + [("position", top)] * 10
    notes = [
        note(f"r{n}-{k}", "Official_Review", {field: PROSE[n], "rating": (n + k) % end + 1}, n + 1)
        for n, (field, end) in enumerate(forms)
        for k in range(2)
    ]
    venue, _ = read(write_notes(tmp_path / "notes.jsonl", notes))
    assert [str(part.scale) for part in venue.by_scale()] == scales
