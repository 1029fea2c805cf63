"""The word lists, and what is made of the wordings of rating questions and of prose."""

import pytest
from support.exports import cmt_reviews, read, write_cmt

from chairside.plugin.importers.files.cells import plain_words
from chairside.plugin.importers.forms import wording
from chairside.plugin.importers.forms.wording import direction, grade, verdict

LISTS = {name: entries for name, entries in wording.LISTS.items() if name != "values"}


@pytest.mark.parametrize("name", LISTS)
def test_each_pattern_matches_its_example(name):
    for pattern, example in LISTS[name].items():
        assert wording.any_of(pattern).search(plain_words(example)), pattern


@pytest.mark.parametrize(("name", "worth"), [("verdicts", verdict), ("grades", grade)])
def test_each_example_of_an_option_has_its_value(name, worth):
    for pattern, (value, example) in wording.LISTS["values"][name].items():
        assert wording.any_of(pattern).search(plain_words(example)), pattern
        assert worth(example) == value, example


HIGHER = [
    "Give a score from 1 to 6, with 6 being the strongest (6-4: accept; 3-1: reject).",
    "Overall score (6-4: accept; 3-1: reject)",
    "Overall score (5-8: accept; 1-4: reject)",
    "Overall score (8 – 5 = accept, 4 – 1 = reject)",
    "Overall score: accept (4-6), reject (1-3)",
    "Overall score. 1-2 reject, 3 borderline, 4-5 accept",
    "Overall score (1 to 3: reject; 4 or 5: accept)",
    "Overall evaluation (-3: strong reject, +3: strong accept)",
    "Overall evaluation (−2 = reject … 2 = accept)",
    "Overall evaluation (-3 to -1: reject; 1 to 3: accept)",
    "Rating, from 1 (poor) to 5 (excellent)",
    "Rating, from poor (1) to excellent (5)",
    'Rating, where 1 is "very poor" and 7 is "outstanding"',
    "Rating: (1) Reject (2) Weak reject (3) Weak accept (4) Accept",
    "Rating: Reject (1) Weak reject (2) Weak accept (3) Accept (4)",
    "Rating (1 - strong reject, 10 - strong accept)",
    "Rating (1-poor, 5-excellent)",
    "Rating 1-10 (10 = best)",
    "Rating 1-5 (best is 5)",
    "Rating 1-10, 1 being the lowest",
    "Rating (1 being the worst and 10 the best)",
    "Rating (10: top 5% of accepted papers, 1: trivial reject)",
    "Rating (0-100; higher is better)",
    "Rating. The higher the score, the better. Give 1 for best paper candidates in Q9.",
    "Rating (1 = strongest reject, 6 = strongest accept)",
]
LOWER = [
    "Overall score (1-3: accept; 4-6: reject)",
    "Overall score (3-1: accept; 6-4: reject)",
    "Overall grade (1 = very good, 5 = insufficient)",
    "Overall grade from 1 (best) to 6 (worst)",
    "Overall grade (best = 1, worst = 5)",
    "Overall grade: Accept (1), Borderline (2), Reject (3)",
    "Overall grade, 1 being the highest",
    "Overall grade, with 5 as the lowest",
    "Overall grade (1 exceptional, 9 poor)",
    "Overall grade. The lower, the better.",
    "Overall grade. Smaller numbers mean a better paper.",
    "Overall grade (1-5, lowest is best)",
]
UNTOLD = [
    "Overall score (1-10)",
    "Overall score, from -3 to 3",
    "Overall score (5-1)",
    "Overall score. We aim to accept 25% of papers.",
    "Overall score. Give at most 1 for best paper consideration.",
    "Overall score. List 3 strong points and 1-2 questions below.",
    "Overall score 1-5 (best to worst or the reverse, as in the guide)",
]


@pytest.mark.parametrize(("sign", "wordings"), [(1, HIGHER), (-1, LOWER), (0, UNTOLD)])
def test_the_direction_is_read_from_the_wording(sign, wordings):
    assert [text for text in wordings if direction({}, text) != sign] == []


def venue_of(tmp_path, questions, *answers, **config):
    return read(write_cmt(tmp_path / "Reviews.xls", cmt_reviews(questions, *answers)), **config)


@pytest.mark.parametrize(
    ("question", "scale"),
    [
        ("Overall score (5-8: accept; 1-4: reject)", "1 to 8"),
        ("Overall score (7-5: accept; 3-1: reject)", "1 to 7"),
        ("Overall score, from 1 (poor) to 7 (excellent)", "1 to 7"),
        ("Overall score on a scale of 1-6 (6-4: accept; 3-1: reject)", "1 to 6"),
        ("Overall score (−4 to +4)", "-4 to 4"),
    ],
)
def test_the_range_is_read_from_the_wording(tmp_path, question, scale):
    assert str(venue_of(tmp_path, [question], [2], [3], [4])[0].scale) == scale


FOR_AUTHORS = [
    "Comments for the authors",
    "Additional remarks (visible to authors)",
    "[Summary] Please summarize the main claims in your own words (1-2 sentences).",
    "Please describe the contribution of the paper",
    "Please list the main weaknesses of the paper. Provide details, for instance, if you think a "
    "method is not novel, explain why and provide a reference to prior work.",
    "Please provide detailed and constructive comments for the authors. Please also refer to our "
    "Reviewer's guide on what makes a good review.",
    "Please justify your recommendation. What were the major factors that led to your score?",
    "Strengths (be specific)",
    "Part 2. What are the main strengths of this work?",
    "Discuss the limitations of the approach",
    "Weaknesses. Consider hidden assumptions and the privacy of the data. Do not put confidential "
    "remarks here.",
    "What should the authors address in the rebuttal?",
]
IN_DOUBT = [
    "Additional remarks (blind to authors)",
    "Remarks not to be shared",
    "Confidental comments",
    "Confidentail detailed comments",
    "Anything else?",
    "Vertrauliche Anmerkungen",
    "Commentaires confidentiels",
    "Comentarios para el comité",
    "给程序委员会的意见",
    "Weaknesses (entre nous)",
    "Weaknesses（作者不可见）",
    "Weaknesses - invisble to authors",
    "Comments, hiden from the authors",
    "Comments not for the authors",
    "Detailed comments. These stay within the committee and are not shared.",
    "Summary of the discussion",
    "Summary for the AC",
]


@pytest.mark.parametrize("question", FOR_AUTHORS + IN_DOUBT)
def test_cmt_uses_only_what_is_plainly_for_the_authors(tmp_path, question):
    questions, text = ["Overall score", question], "I would say more.\nBut only here."
    venue, export = venue_of(tmp_path, questions, [4, text])
    if question in FOR_AUTHORS:
        assert next(venue.threads()).review.text == text
        return
    assert "say more" not in repr(export) and "Q2" in " ".join(export.notices)
    venue, _ = venue_of(tmp_path, questions, [4, text], form={"for_authors": ["Q2"]})
    assert next(venue.threads()).review.text == text


@pytest.mark.parametrize(
    ("name", "writer", "own"),
    [("MetaReviews", ["Meta-Reviewer Name"], "Meta-review"), ("AuthorFeedback", [], "Rebuttal")],
)
def test_so_do_its_meta_reviews_and_rebuttals(tmp_path, name, writer, own):
    write_cmt(tmp_path / "Reviews.xls", cmt_reviews(["Overall score"], [4]))
    questions = [own, "Remarques", f"Confidental {own}"]
    header = ["Paper ID", *writer, *(f"Q{n} ({q})" for n, q in enumerate(questions, 1))]
    answers = [f"{word}.\nThat is all." for word in ("Open", "Unclear", "Secret")]
    write_cmt(tmp_path / f"{name}.xls", [header, [1, *writer, *answers]])
    _, export = read(tmp_path)
    assert [word in repr(export) for word in ("Open.", "Unclear.", "Secret.")] == [1, 0, 0]
    assert "Q2 (Remarques)" in " ".join(export.notices)
    _, export = read(tmp_path, form={"for_authors": ["Remarques"]})
    assert "Unclear." in repr(export) and "Secret." not in repr(export)


def test_a_tick_that_may_be_for_chairs_is_not_among_the_other_answers(tmp_path):
    questions = ["Overall score", "Recommend for an award?", "Limitations"]
    venue, _ = venue_of(tmp_path, questions, [4, "Yes", "No"])
    assert [a.name for a in next(venue.threads()).review.other_answers] == ["Limitations"]
