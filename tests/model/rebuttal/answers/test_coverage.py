import pytest
from support import factories as make
from support.rebuttals import read_responses, shipped

from chairside.model.rebuttal.answers.alignment import REVIEW_LIMIT
from chairside.model.rebuttal.answers.edits import explains_change

BASELINES = "The experiments are weak because they lack a comparison with magnitude pruning."
RATE = "How was the learning rate schedule chosen?"
PROOF = "Does the proof of the second theorem hold without convexity?"
REVIEW = "\n".join([BASELINES, RATE, PROOF])
ON_BASELINES = "We added magnitude pruning to the comparison, and it trails by two points."
ON_RATE = "By a grid search on held-out data."
UPDATE = "\n\nUpdate after rebuttal: why is the appendix still missing from the submission?"


def cover(*records):
    venue = make.venue(*records)
    (thread,) = venue.threads()
    critiques = {thread.id: shipped().read_reviews([thread.review.text])[0]}
    return thread, shipped().cover([thread], critiques, read_responses(venue)).get(thread.id)


def answers(*records):
    thread, coverage = cover(*records)
    texts = {comment.id: comment.text for comment in thread.responses}
    return {
        thread.review.text[concern.point.start : concern.point.end]: [
            texts[passage.comment_id][passage.start : passage.end] for passage in concern.answers
        ]
        for concern in coverage.concerns
    }


@pytest.mark.parametrize("mark", ["> ", ""])
def test_prose_under_a_quotation_answers_it_without_sharing_a_word(mark):
    found = answers(
        make.review(text=REVIEW),
        make.comment("a", "p1-1", text=f"Thanks for pointing that out. {ON_BASELINES}"),
        make.comment("b", "p1-1", on=6, text=f"{mark}{RATE}\n\n{ON_RATE}"),
    )
    assert found == {BASELINES: [ON_BASELINES], RATE: [ON_RATE], PROOF: []}


def test_a_copy_of_the_review_is_neither_an_answer_nor_the_authors_prose():
    _, coverage = cover(make.review(text=REVIEW), make.comment("a", "p1-1", text=REVIEW))
    assert (coverage.answered_share, coverage.words) == (0, 0)
    assert coverage.politeness is coverage.similarity is None


def test_a_response_on_the_topic_is_more_similar():
    on, off = (
        cover(make.review(text=REVIEW), make.comment("a", "p1-1", text=text))[1].similarity
        for text in (ON_BASELINES, "Our friends went swimming in the river on Sunday.")
    )
    assert on > off + 0.2


def test_thorough_takes_both_length_and_coverage():
    def is_thorough(concerns, repeats):
        text = "\n\n".join(f"> {concern}\n\n" + f"{ON_RATE} " * repeats for concern in concerns)
        return cover(make.review(text=REVIEW), make.comment("a", "p1-1", text=text))[1].thorough

    assert is_thorough([BASELINES, RATE, PROOF], 30)
    assert not is_thorough([BASELINES, RATE, PROOF], 1)
    assert not is_thorough([RATE], 90)


@pytest.mark.parametrize("earlier_text", [REVIEW, ""])
def test_what_the_reviewer_added_later_is_not_left_unanswered(earlier_text):
    found = answers(
        make.review(text=earlier_text, before_rebuttal=True),
        make.review(text=REVIEW + UPDATE, on=9),
        make.comment("a", "p1-1", text=ON_BASELINES),
    )
    assert list(found) == [BASELINES, RATE, PROOF]


def test_missing_sides_are_ordinary():
    assert cover(make.review())[1] is None
    _, textless = cover(make.review(text=""), make.comment("a", "p1-1", text=ON_BASELINES))
    assert (textless.concerns, textless.similarity, textless.words) == ((), None, 13)
    assert answers(make.review(text=RATE), make.comment("a", "p1-1", text="")) == {RATE: []}


def test_only_the_start_of_a_huge_review_is_aligned():
    huge = make.comment("a", "p1-1", text=f"{ON_BASELINES}\n\n" * 3000)
    _, coverage = cover(make.review(text=f"{RATE}\n" * 3000), huge)
    assert len(coverage.concerns) == REVIEW_LIMIT


@pytest.mark.parametrize(
    ("earlier", "current", "later", "expected"),
    [
        (REVIEW, REVIEW, [], False),
        (REVIEW, REVIEW.replace("\n", "  \n\n"), [], False),
        (REVIEW, REVIEW + "\nThe new table convinced me.", [], True),
        (REVIEW, REVIEW, [make.comment("r", "a", on=8, by=1)], True),
        (REVIEW, REVIEW, [make.comment("r", "a", on=8, by=2)], False),
        ("", REVIEW, [], False),
        ("", REVIEW + "\n\nEDIT: the new table convinced me.", [], True),
        ("", REVIEW + " So I am upping my score.", [], True),
        ("", "", [], True),
    ],
)
def test_whether_a_change_is_explained(earlier, current, later, expected):
    venue = make.venue(
        make.review(rating=4, text=earlier, before_rebuttal=True),
        make.review(rating=6, text=current, on=9),
        make.comment("a", "p1-1"),
        *later,
    )
    assert explains_change(next(venue.threads())) is expected
