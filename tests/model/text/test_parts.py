import pytest
from support import factories as make

from chairside.core.readings import Part
from chairside.core.records import Section
from chairside.model.text.parts import FormText, part_named
from chairside.model.text.prose import Prose

LETTERS = dict(zip(Part, "-USWQ", strict=True))


def form(*sections):
    return FormText.of(make.review(sections=tuple(Section(*section) for section in sections)))


def parts(text):
    """A letter for each sentence: U for the summary, and a dash for no part in particular."""
    return "".join(LETTERS[part] for part in Prose.parse(text.text, text.fields).parts())


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("Summary", Part.SUMMARY),
        ("summary_of_the_paper", Part.SUMMARY),
        ("Briefly summarize the paper. This is not the place for criticism.", Part.SUMMARY),
        ("Summary of the review", Part.OTHER),
        ("Summary of strengths", Part.STRENGTHS),
        ("Reasons to accept", Part.STRENGTHS),
        ("List three or more strong points", Part.STRENGTHS),
        ("Summary Of Weaknesses", Part.WEAKNESSES),
        ("Reasons to reject", Part.WEAKNESSES),
        ("Questions for the authors", Part.QUESTIONS),
        ("Strengths And Weaknesses", Part.OTHER),
        ("Summary of strengths and weaknesses", Part.OTHER),
        ("Pros/cons", Part.OTHER),
        ("Detailed comments and questions", Part.OTHER),
        ("Consistency", Part.OTHER),
        ("Limitations", Part.OTHER),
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
