import pytest
from support import factories as make
from support.briefs import form, read

BASELINES = "The experiments lack a comparison with magnitude pruning."
PROOF = "The proof of the second theorem is incomplete without convexity."
RATE = "How was the learning rate schedule chosen?"
PRAISE = "The idea of ranking attention heads by entropy is elegant."
REVIEW = form(1, strengths=PRAISE, weaknesses=f"1. {BASELINES}\n2. {PROOF}", questions=f"1. {RATE}")
ON_PROOF = "We now state convexity as an assumption in the appendix."
ON_RATE = "We took the schedule from a grid search on held-out data."


def pairs(response, parent="p1-1"):
    _, coverage, _ = read(REVIEW, make.comment("a", parent, text=response))
    return {
        REVIEW.text[pair.point.start : pair.point.end]: [
            response[answer.start : answer.end] for answer in pair.answers
        ]
        for pair in coverage["p1-1"].pairs
    }


@pytest.mark.parametrize(
    "layout",
    [
        "> {point}\n\n{answer}",
        "{point}\n{answer}",
        "**Q: {point}**\n\n**A:** {answer}",
        "**{label}**\n\nThank you for this comment. {answer}",
        "{label}: {answer}",
        "### Response to {label}\n{answer}",
        "- ({label}) {answer}",
    ],
)
def test_the_authors_structure_ties_an_answer_to_its_point(layout):
    replies = [(RATE, "Q1", ON_RATE), (PROOF, "W2", ON_PROOF)]
    text = "\n\n".join(layout.format(point=p, label=n, answer=a) for p, n, a in replies)
    assert pairs(f"Dear reviewer, thank you for your time.\n\n{text}") == {
        PROOF: [ON_PROOF],
        RATE: [ON_RATE],
    }


def test_bare_numbers_count_within_the_part_that_is_named():
    text = f"Weaknesses:\n\n2. {ON_PROOF}\n\nQuestions:\n\n1. {ON_RATE}"
    assert pairs(text) == {PROOF: [ON_PROOF], RATE: [ON_RATE]}


def test_a_heading_in_the_authors_words_is_enough():
    assert pairs(f"**On the second theorem and its proof**\n\n{ON_PROOF}") == {PROOF: [ON_PROOF]}


def test_a_label_that_the_wording_belies_is_not_believed():
    assert BASELINES not in pairs(f"W1: {ON_RATE}")


def test_a_label_in_a_response_to_all_may_mean_another_review():
    assert pairs(f"W2: {ON_PROOF}", parent=None) == {}


def test_a_loose_similarity_is_not_shown():
    assert pairs("We have run many more experiments and polished the text.") == {}


def test_quoted_praise_is_no_criticism():
    assert pairs(f"> {PRAISE}\n\nThat was indeed the aim of the whole project.") == {}
