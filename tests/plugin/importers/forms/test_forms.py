"""Forms of real venues, from their field names and options, with made-up answers."""

import pytest
from support.exports import cmt_reviews, note, read, write_cmt, write_notes

from chairside.core.errors import InputError
from chairside.plugin.importers.decisions import DecisionMeaning, meaning_of
from chairside.plugin.importers.forms import wording
from chairside.plugin.importers.forms.wording import numbered

PROSE = [f"1. Point {n} needs a proof.\n2. The baselines are weak." for n in range(60)]
TEN = list(range(1, 11))
FIVE, FOUR = [1, 2, 3, 4, 5], [1, 2, 3, 4]
GRADES = ["1 poor", "2 fair", "3 good", "4 excellent"]
HALVES = [1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5]
SURE = ["3: You are fairly confident.", "4: You are confident, but not certain."]

# Each has its scale, its prose fields, its aspects, and its other fields with their options.
OPENREVIEW_FORMS = {
    "ICLR 2020": (
        "1, 3, 6, 8",
        ["review"],
        {},
        {
            "rating": ["1: Reject", "3: Weak Reject", "6: Weak Accept", "8: Accept"],
            "experience_assessment": [
                "I have read many papers in this area.",
                "I do not know much.",
            ],
            "review_assessment:_thoroughness_in_paper_reading": ["I read it twice.", "N/A"],
        },
    ),
    "ICLR 2023": (
        "1, 3, 5, 6, 8, 10",
        [
            "summary_of_the_paper",
            "strength_and_weaknesses",
            "clarity,_quality,_novelty_and_reproducibility",
            "summary_of_the_review",
        ],
        {"correctness": ["3: Some claims have minor issues.", "4: All claims are supported."]},
        {
            "recommendation": [f"{n}: some words" for n in (1, 3, 5, 6, 8, 10)],
            "confidence": SURE,
            "flag_for_ethics_review": [["NO."]],
        },
    ),
    "ICLR 2026": (
        "0 to 10 in steps of 2",
        ["summary", "strengths", "weaknesses", "questions"],
        {"soundness": FOUR, "presentation": GRADES, "contribution": FOUR},
        {"rating": [0, 2, 4, 6, 8, 10], "confidence": FIVE, "code_of_conduct": ["Yes"]},
    ),
    "NeurIPS 2025": (
        "1 to 6",
        ["summary", "strengths_and_weaknesses", "limitations"],
        {"quality": FOUR, "clarity": FOUR, "significance": FOUR, "originality": FOUR},
        {"rating": [1, 2, 3, 4, 5, 6], "confidence": FIVE, "ethical_concerns": PROSE},
    ),
    "ICML 2025": (
        "1 to 5",
        ["claims_and_evidence", "essential_references_not_discussed", "questions_for_authors"],
        {},
        {"overall_recommendation": FIVE, "ethical_review_concerns": PROSE},
    ),
    "ARR": (
        "1 to 5 in steps of 0.5",
        ["paper_summary", "summary_of_weaknesses", "comments_suggestions_and_typos"],
        {"soundness": HALVES, "excitement": HALVES, "reproducibility": FIVE},
        {
            "confidence": FIVE,
            "overall_assessment": HALVES,
            "best_paper": ["No", "Maybe"],
            "Knowledge_of_or_educated_guess_at_author_identity": ["No", "Yes"],
            "Knowledge_of_paper_source_other": PROSE,
        },
    ),
    "COLM": (
        "1 to 10",
        ["reasons_to_accept", "reasons_to_reject", "questions_to_authors"],
        {},
        {"rating": TEN, "confidence": FIVE, "confidential_comments_to_AC": PROSE},
    ),
    "MIDL": (
        "1 to 5",
        ["detailed_comments", "justification_of_the_preliminary_rating"],
        {},
        {"preliminary_rating": FIVE, "confidence": FIVE, "recommendation": [["Oral"], ["Poster"]]},
    ),
}


def openreview(tmp_path, fields, count=60, **config):
    notes = [
        note(f"r{n}", "Official_Review", {k: v[n % len(v)] for k, v in fields.items()}, paper=n + 1)
        for n in range(count)
    ]
    return read(write_notes(tmp_path / "notes.jsonl", notes), **config)


def cmt(tmp_path, questions, *answers, **config):
    rows = cmt_reviews(["Comments", *questions], *(["It is fine.", *row] for row in answers))
    return read(write_cmt(tmp_path / "Reviews.xls", rows), **config)


def ratings(venue):
    return [thread.review.rating for thread in venue.threads()]


@pytest.mark.parametrize("count", [1, 60])
@pytest.mark.parametrize("name", OPENREVIEW_FORMS)
def test_an_openreview_form_is_understood_from_one_review_or_many(tmp_path, name, count):
    scale, prose, aspects, others = OPENREVIEW_FORMS[name]
    venue, export = openreview(tmp_path, dict.fromkeys(prose, PROSE) | aspects | others, count)
    review = next(venue.threads()).review
    assert [section.name for section in review.sections] == list(map(wording.title, prose))
    assert list(review.aspects) == list(aspects)
    assert review.rating == float(scale[0])
    has_confidence = "confidence" in others or "experience_assessment" in others
    assert (review.confidence is not None) == has_confidence
    assert export.problems == []
    assert count == 1 or str(venue.scale) == scale


def test_a_form_without_a_rating_says_so(tmp_path):
    fields = {"requested_changes": PROSE, "claims_and_evidence": ["Yes", "No"], "audience": ["Yes"]}
    venue, export = openreview(tmp_path, fields)
    assert set(ratings(venue)) == {None}
    assert "no overall rating" in export.notices[0]
    assert next(venue.threads()).review.text == PROSE[0]


def test_unknown_fields_are_told_apart_by_their_answers(tmp_path):
    fields = {
        "note": ["2: reject", "4: accept"],
        "avis": PROSE,
        "lecture": ["J'ai tout lu.", "Peu"],
    }
    venue, export = openreview(tmp_path, fields)
    assert next(venue.threads()).review.text == PROSE[0]
    assert set(ratings(venue)) == {2, 4}
    assert 'read by no model: "lecture".' in export.notices[0]


def test_a_cmt_form_with_tags_and_look_alikes(tmp_path):
    form = {
        "{Novelty} How novel is it?#": ["Fair: some new ideas", 2],
        "{Evaluation} Are the claims supported?#": ["Good", 3],
        "Three (or more) weak points. Be precise.": ["It is slow."],
        "How confident are you that it could be reproduced?#": ["Somewhat", 2],
        "(OVERALL EVALUATION) Weigh the reasons to accept and to reject.#": ["Weak Accept", 4],
        "What is the ranking of this paper in your review stack?": [1],
        "Reviewer confidence": ["Very confident (4)"],
        "Justification of the overall evaluation": ["1 good idea is too few."],
        "[Post rebuttal] After reading the rebuttal, state your final opinion.": ["Reject"],
    }
    venue, export = cmt(tmp_path, form, [cell for cells in form.values() for cell in cells])
    review = next(venue.threads()).review
    assert (review.rating, review.confidence) == (4, 4)
    assert review.aspects == {"novelty": 2, "evaluation": 3}
    assert review.text == "It is fine.\n\nIt is slow.\n\n1 good idea is too few."
    assert (review.final_vote, review.votes_to_accept) == ("Reject", False)
    assert "is on another scale" in " ".join(export.notices)


def test_two_candidates_get_a_question_and_the_config_answers_it(tmp_path):
    fields = {"rating": TEN, "overall_score": FIVE}
    with pytest.raises(InputError, match=r"could be rating or overall_score\. Which is it\?"):
        openreview(tmp_path, fields)
    venue, _ = openreview(tmp_path, fields, form={"rating": "Overall Score"})
    assert str(venue.scale) == "1 to 5"


def test_a_weaker_candidate_is_named(tmp_path):
    _, export = openreview(tmp_path, {"rating": TEN, "recommendation": ["Accept", "Reject"]})
    assert "rating was preferred to recommendation" in export.notices[0]


def test_misspelt_settings_do_not_pass_in_silence(tmp_path):
    with pytest.raises(InputError, match='no question is called "ratng"'):
        openreview(tmp_path, {"rating": TEN}, form={"rating": "ratng"})
    _, export = openreview(tmp_path, {"rating": TEN}, form={"confidential": ["secrt"]})
    assert any('"secrt"' in notice for notice in export.notices)


def test_a_final_rating_on_the_same_scale_gives_the_change(tmp_path):
    questions = ["Rate the paper on a scale of 1-8, 8 being the strongest", "[Post rebuttal] Score"]
    venue, _ = cmt(tmp_path, questions, [4, 6], [5, "N/A"], [3, 2])
    assert [(t.rating_before, t.review.rating) for t in venue.threads()] == [(4, 6), (5, 5), (3, 2)]
    assert str(venue.scale) == "1 to 8"
    assert next(venue.threads()).earlier.sections == ()


def test_a_final_rating_that_nobody_has_given_leaves_the_rebuttal_open(tmp_path):
    venue, _ = cmt(tmp_path, ["Overall rating", "Final rating"], [4, ""], [5, ""])
    assert venue.rebuttal_open
    assert {thread.change for thread in venue.threads()} == {None}


@pytest.mark.parametrize("final", [["Accept", "Reject"], FIVE, ["1: Reject", "2: Accept"]])
def test_a_final_rating_on_another_scale_is_not_compared(tmp_path, final):
    venue, export = openreview(tmp_path, {"rating": TEN, "final_rating": final})
    assert set(ratings(venue)) == set(TEN)
    assert {thread.change for thread in venue.threads()} == {None}
    assert "final_rating is on another scale" in export.notices[0]


def test_the_chair_can_map_a_final_verdict_onto_the_scale(tmp_path):
    form = {"rating_after": "final_rating", "words": {"accept": 8, "reject": 3}}
    venue, _ = openreview(
        tmp_path, {"rating": TEN, "final_rating": ["Accept", "Reject"]}, form=form
    )
    assert [thread.change for thread in venue.threads()][:2] == [7, 1]


@pytest.mark.parametrize(
    "words",
    [
        [
            "Clear Reject. I would fight against acceptance.",
            "Weak Reject. Needs work.",
            "Borderline Reject. Marginally below the threshold.",
            "Borderline Accept. Marginally above the threshold.",
            "Weak Accept. Useful.",
            "Clear Accept. Interesting.",
            "Strong Accept. I would fight against rejection.",
        ],
        ["Reject", "Accept with major revisions", "Accept with minor revisions", "Accept"],
        ["Reject", "Leaning Reject", "Leaning Accept", "Accept"],
        ["Poor", "Fair", "Good", "Excellent"],
    ],
)
def test_a_scale_of_words_is_put_in_order(tmp_path, words):
    venue, export = cmt(tmp_path, ["Overall recommendation"], *([word] for word in words))
    assert ratings(venue) == list(venue.scale.values)
    assert f"{words[0].split('.')[0]} = " in export.notices[0]


def test_unknown_words_get_a_question(tmp_path):
    answers = ["Champion"], ["Meh"], ["Veto"]
    with pytest.raises(InputError, match=r'"Champion", "Meh", "Veto".*\[form.words\]'):
        cmt(tmp_path, ["Overall rating"], *answers)
    form = {"words": {"champion": 3, "Meh": 2, "Veto": 1}}
    assert ratings(cmt(tmp_path, ["Overall rating"], *answers, form=form)[0]) == [3, 2, 1]


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("Overall rating#", [["Strong Accept", 1], ["Weak Accept", 2], ["Reject", 5]]),
        ("Overall rating#", [["Excellent", 1], ["Fair", 3], ["Poor", 4]]),
        ("Overall rating (1 is best)", [[1], [2], [5]]),
        ("Overall rating. Lower is better.", [[1], [2], [5]]),
        ("Overall rating (1 = strong accept, 5 = strong reject)", [[1], [2], [5]]),
    ],
)
def test_a_reversed_scale_is_seen_from_labels_or_wording(tmp_path, question, answers):
    assert not cmt(tmp_path, [question], *answers)[0].scale.higher_is_better


def test_zero_and_negative_ratings_are_ratings(tmp_path):
    answers = ["Strong reject", -3], ["Borderline", 0], ["Accept", "+2"]
    venue, _ = cmt(tmp_path, ["Your recommendation#"], *answers)
    assert (ratings(venue), str(venue.scale)) == ([-3, 0, 2], "-3 to 3")


def test_a_stray_rating_is_reported_and_does_not_stretch_the_scale(tmp_path):
    venue, export = openreview(tmp_path, {"rating": [*TEN * 5, 66, "soon"]}, count=52)
    assert (str(venue.scale), ratings(venue)[-2:]) == ("1 to 10", [None, None])
    assert ["66" in export.problems[0].cause, "soon" in export.problems[1].cause] == [True, True]


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("6", 6),
        ("3,5", 3.5),
        ("6: marginally above", 6),
        ("3 good", 3),
        ("4 = Strong: it is", 4),
        ("(4) Weak Accept — could be rejected", 4),
        ("Very confident (4)", 4),
        ("−2 (reject)", -2),
        ("7/10", 7),
        ("4. Accept", 4),
        ("5 or 6", None),
        ("5-6", None),
        ("3D scenes", None),
        ("inf", None),
    ],
)
def test_numbers_in_options(answer, value):
    assert (option.value if (option := numbered(answer)) else None) == value


@pytest.mark.parametrize(
    ("question", "is_confidential"),
    [
        ("Confidential comments", True),
        ("Comments to the Area Chair", True),
        ("Remarks for the programme committee", True),
        ("Anything else? (Not visible to authors)", True),
        ("Further remarks. Authors will not see this.", True),
        ("Notes (meta-reviewer only)", True),
        ("comments_to_PC", True),
        ("Does the paper raise ethical issues? Explain.", True),
        ("Do you know who the authors are?", True),
        ("Name of the sub-reviewer", True),
        ("Is there anything that the chairs should know?", True),
        ("Optional: confidential remarks", True),
        ("Comments to the Technical Program Committee", True),
        ("Comments to the General Chairs", True),
        ("Comments to other reviewers and ACs", True),
        ("Anything else? Only chairs will see this.", True),
        ("Comments. Visible to: Chairs, Meta-Reviewers", True),
        ("Comments (not for authors)", True),
        ("Your comments will not be forwarded to the authors.", True),
        ("Further remarks (authors will NOT be able to see these)", True),
        ("Comments (withheld from authors)", True),
        ("hidden_comments", True),
        ("Comments (visible to meta-reviewers and authors)", False),
        ("Limitations that are not discussed by the authors", False),
        ("Comments on hidden assumptions", False),
        ("Does the method protect private data? Please explain.", False),
        ("Comments to the authors", False),
        ("[Weaknesses] Consider soundness, clarity and ethical aspects.", False),
        ("Detailed comments (visible to authors). Do not put confidential remarks here.", False),
        ("Comments to authors. Use the next question for comments to the chairs.", False),
        ("Non-confidential comments", False),
    ],
)
def test_confidential_wording(question, is_confidential):
    assert wording.is_confidential(question) == is_confidential


@pytest.mark.parametrize(
    ("label", "outcome"),
    [
        ("Accept: notable-top-5%", DecisionMeaning.ACCEPT),
        ("Accept with minor revision", DecisionMeaning.ACCEPT),
        ("Poster", DecisionMeaning.ACCEPT),
        ("1", DecisionMeaning.ACCEPT),
        ("Not accepted", DecisionMeaning.REJECT),
        ("Invite to Workshop Track", DecisionMeaning.REJECT),
        ("DeskReject", DecisionMeaning.DESK_REJECT),
        ("Withdrawn", DecisionMeaning.WITHDRAWN),
        ("Proceed to Phase 2", DecisionMeaning.UNDECIDED),
        ("Revision", DecisionMeaning.UNDECIDED),
        ("Reject as long, accept as short", DecisionMeaning.UNKNOWN),
        ("Shepherd", DecisionMeaning.UNKNOWN),
        ("Do not accept", DecisionMeaning.REJECT),
        ("Non-accepted", DecisionMeaning.REJECT),
        ("Not rejected", DecisionMeaning.UNKNOWN),
        ("Pending acceptance", DecisionMeaning.UNKNOWN),
    ],
)
def test_decisions(label, outcome):
    assert meaning_of(label, {}) is outcome


def test_a_stray_rating_among_few_is_reported_too(tmp_path):
    venue, export = openreview(tmp_path, {"rating": [3, 5, 8, 66]}, count=4)
    assert (ratings(venue), str(venue.scale)) == ([3, 5, 8, None], "1 to 10")
    assert "66 is off the scale" in export.problems[0].cause


def test_a_confidence_keeps_its_words_only_where_it_has_no_number(tmp_path):
    for answer, words in (("High", "High"), ("4: High", "")):
        venue, _ = openreview(tmp_path, {"rating": TEN, "confidence": [answer]}, count=1)
        review = next(venue.threads()).review
        assert (review.confidence, review.confidence_words) == (4, words)


def test_ratings_on_two_scales_for_one_submission_are_not_averaged(tmp_path):
    notes = [
        note(f"{kind}{n}", kind, {field: values[n % len(values)]}, paper=n + 1)
        for kind, field, values in (("Review", "rating", TEN), ("Second_Review", "score", FIVE))
        for n in range(10)
    ]
    venue, _ = read(write_notes(tmp_path / "notes.jsonl", notes))
    last = venue.papers[-1]
    assert (last.ratings, str(last.scale)) == ([10], "1 to 10")
    assert [a.text for t in last.threads for a in t.review.other_answers] == ["5"]
