import pytest
from support import factories as make

from chairside.core.predictions import ReviewPart
from chairside.core.records import Section
from chairside.model.habnet.tokens import TokenizedReview
from chairside.model.text.sentences import FormText, part_named

LETTERS = dict(zip(ReviewPart, "-USWQ", strict=True))


def form(*sections):
    return FormText.of(make.review(sections=tuple(Section(*section) for section in sections)))


def parts(text):
    """A letter for each sentence: U for the summary, and a dash for no part in particular."""
    return "".join(LETTERS[part] for part in TokenizedReview.parse(text.text, text.fields).parts())


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("Summary", ReviewPart.SUMMARY),
        ("summary_of_the_paper", ReviewPart.SUMMARY),
        ("Briefly summarize the paper. This is not the place for criticism.", ReviewPart.SUMMARY),
        ("Summary of the review", ReviewPart.OTHER),
        ("Summary of strengths", ReviewPart.STRENGTHS),
        ("Reasons to accept", ReviewPart.STRENGTHS),
        ("List three or more strong points", ReviewPart.STRENGTHS),
        ("Summary Of Weaknesses", ReviewPart.WEAKNESSES),
        ("Reasons to reject", ReviewPart.WEAKNESSES),
        ("Questions for the authors", ReviewPart.QUESTIONS),
        ("Strengths And Weaknesses", ReviewPart.OTHER),
        ("Summary of strengths and weaknesses", ReviewPart.OTHER),
        ("Pros/cons", ReviewPart.OTHER),
        ("Detailed comments and questions", ReviewPart.OTHER),
        ("Consistency", ReviewPart.OTHER),
        ("Limitations", ReviewPart.OTHER),
    ],
)
def test_a_fields_name_gives_its_part(name, part):
    assert part_named(name) is part


def test_fields_hold_whatever_is_written_in_them():
    text = form(("Summary", "It prunes. It tests."), ("Weaknesses", "Summary: weak."), ("X", "Hm."))
    assert parts(text) == "UUW-"


def test_a_field_for_strengths_and_weaknesses_is_split_by_its_headings():
    both = "I read it.\n**Strengths**\n- Clarity: good.\n### Main weaknesses:\n1. Small."
    assert parts(form(("Strengths and weaknesses", both), ("Limitations", "Yes."))) == "-SSWW-"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Summary: It prunes. Pros: Quick. Cons: Small. Old. Questions: Why?", "USWWQ"),
        ("S1. Quick.\nW1: Small.\n(Q1) Why?", "SWQ"),
        ("Cons:\nSmall.\nMinor comments:\nA typo.", "WW--"),
        ("Cons: Small.\nSummary: I lean to reject.", "W-"),
        ("Summary:\nIt prunes. It tests.\n\nI dislike it.", "UUU-"),
        ("Questions remain about the proof. Strengths are few. Consider this: no.", "---"),
        ("", ""),
    ],
)
def test_headings_part_a_plain_text(text, expected):
    assert parts(FormText(text)) == expected


def test_a_lone_field_is_the_whole_review():
    assert form(("Summary", "It prunes. I dislike it.")) == FormText("It prunes. I dislike it.")


def test_the_same_words_in_other_fields_are_cached_apart():
    first = form(("Strengths", "Much."), ("Weaknesses", "None."))
    second = form(("Weaknesses", "Much."), ("Strengths", "None."))
    assert first.text == second.text
    assert str(first) != str(second)
