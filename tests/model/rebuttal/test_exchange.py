import pytest
from support import factories as make
from support.rebuttals import read_responses, shipped

from chairside.model.rebuttal.cues import explains_change

BASELINES = "The experiments are weak because they lack a comparison with magnitude pruning."
RATE = "How was the learning rate schedule chosen?"
PROOF = "Does the proof of the second theorem hold without convexity?"
REVIEW = "\n".join([BASELINES, RATE, PROOF])
ON_BASELINES = "We added magnitude pruning to the comparison, and it trails by two points."


def quality(response):
    venue = make.venue(make.review(text=REVIEW), make.comment("a", "p1-1", text=response))
    return shipped().judge_responses(venue.threads(), read_responses(venue))["p1-1"]


def test_a_copy_of_the_review_is_not_the_authors_prose():
    copied = quality(REVIEW)
    assert copied.words == 0
    assert copied.politeness is copied.similarity is None


def test_a_response_on_the_topic_is_more_similar():
    off_topic = quality("Our friends went swimming in the river on Sunday.")
    assert quality(ON_BASELINES).similarity > off_topic.similarity + 0.2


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
