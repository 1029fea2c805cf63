import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import factories as make
from support.briefs import form, read, words

from chairside.core.briefs import Brief, Subject
from chairside.core.codec import decode, encode
from chairside.core.scales import Scale

PRAISE = "The idea of pruning whole attention heads by their entropy is novel and elegant."
FAULT = "The evaluation lacks a comparison with magnitude pruning, which is the usual baseline."
PROOF = "The proof of the second theorem is incomplete for losses that are not convex."


def cases(*records, **venue_fields):
    paper, _, brief = read(*records, **venue_fields)
    return words(paper, brief.strengths), words(paper, [o.quote for o in brief.concerns()])


def shared(*weaknesses):
    paper, _, brief = read(*(form(n, weaknesses=text) for n, text in enumerate(weaknesses)))
    return [sorted(words(paper, [o.quote for o in group])) for group in brief.shared]


@pytest.mark.parametrize("mark", ["", "- ", "* ", "1. ", "(1) ", "W1: ", "**W1.** ", "a) "])
def test_a_point_is_quoted_without_its_list_mark(mark):
    assert cases(form(1, strengths=f"- {PRAISE}", weaknesses=mark + FAULT)) == ([PRAISE], [FAULT])


def test_headings_in_plain_text_serve_as_the_form_does():
    text = f"Summary:\nOlder methods lack any theory.\n\nPros:\n{PRAISE}\n\nCons:\n{FAULT}"
    assert cases(make.review(text=text)) == ([PRAISE], [FAULT])


def test_the_opening_summary_of_plain_prose_is_no_concern():
    opening = "Existing methods are limited, and their results are not convincing."
    fault = "The experiments are weak and lack a comparison with recent baselines."
    assert cases(make.review(text=f"{opening}\n\n{fault}"))[1] == [fault]


def test_a_strength_is_never_a_concern():
    strength = "Unlike prior work, the method does not need labels and is not limited to images."
    assert cases(form(1, strengths=strength))[1] == []


@pytest.mark.parametrize(
    "text",
    [
        "I do not see any major weaknesses in this submission.",
        "I am not concerned about the missing comparison with smoothing.",
        "I am not an expert on pruning, so my view is limited.",
        "I could not find anything wrong with this paper.",
        "Some statements are unclear, but that is okay for a new topic.",
        "### Limited novelty and missing baselines",
        "The paper has several problems that are not solved, namely:",
        "Missing baselines",
        "[1] Doe et al. Pruning is not what limited models lack. arXiv 2020.",
        "Pruning Is Not Enough For Limited Vision Language Models.",
        "Typos:\n- The word on the third page is wrong and a comma is missing there.",
        r"It is not $\alpha = \beta$ but $\gamma \leq \delta$ that is missing.",
    ],
)
def test_what_is_no_whole_criticism_is_not_quoted(text):
    assert cases(form(1, weaknesses=text))[1] == []


def test_a_title_is_quoted_with_its_sentence():
    item = f"**Missing baselines.** {FAULT}"
    assert cases(form(1, weaknesses=f"1. {item}"))[1] == [item]


def test_a_sentence_that_leans_back_brings_the_one_before():
    text = (
        "The search for the mask is repeated for every single input image. This is not practical."
    )
    assert cases(form(1, weaknesses=text))[1] == [text]


def test_what_a_reviewer_calls_the_main_concern_comes_first():
    main = "My main concern is that the pruned network is never timed on real hardware."
    assert cases(form(1, weaknesses=f"- {FAULT}\n- {PROOF}\n- {main}"))[1][0] == main


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_the_harshest_reviewer_opens_the_case_against(higher_is_better):
    scale = Scale(make.TEN_POINTS.values, higher_is_better=higher_is_better)
    against = cases(form(1, 8, weaknesses=PROOF), form(2, 2, weaknesses=FAULT), scale=scale)[1]
    assert against == ([FAULT, PROOF] if higher_is_better else [PROOF, FAULT])


@pytest.mark.parametrize(
    "both",
    [
        ("The technical novelty is rather limited.", "To me this work seems incremental."),
        ("The paper is very hard to follow.", "Sadly, the writing needs a lot of improvement."),
        (FAULT, "A comparison against magnitude pruning is missing from the evaluation."),
    ],
)
def test_a_concern_is_shared_by_what_is_said(both):
    assert shared(*both, PROOF) == [sorted(both)]


@pytest.mark.parametrize(
    "both",
    [
        (FAULT, "The evaluation does not say which split of the speech corpus was used."),
        ("The experiments are limited to images.", "The experiments are weak on privacy."),
        ("The entropy of attention heads is not defined.", "Attention heads are costly to store."),
    ],
)
def test_one_category_or_topic_is_not_one_concern(both):
    assert shared(*both) == []


def test_a_reviewer_shares_nothing_with_themselves():
    assert shared("- The novelty is rather limited.\n- To me this work seems incremental.") == []


def test_a_shared_concern_is_not_listed_again():
    again = "A comparison against magnitude pruning is missing from the evaluation."
    assert cases(form(1, weaknesses=FAULT), form(2, weaknesses=again))[1] == [FAULT, again]


def test_praise_and_fault_of_one_subject_contradict():
    clear, unclear = "The paper is well written and easy to follow.", "The paper is hard to read."
    paper, _, brief = read(form(1, strengths=clear), form(2, strengths=PRAISE, weaknesses=unclear))
    [found] = brief.contradictions
    assert found.subject is Subject.CLARITY
    assert words(paper, [found.praise, found.fault]) == [clear, unclear]


@pytest.mark.parametrize(
    "second",
    [
        {"weaknesses": "The legend of the third figure is hard to read."},
        {"strengths": "The paper is clearly written.", "weaknesses": "The writing is confusing."},
    ],
)
def test_a_detail_or_a_mixed_view_contradicts_nobody(second):
    first = form(1, strengths="The paper is well written and easy to follow.")
    assert read(first, form(2, **second))[2].contradictions == ()


def test_a_concern_gets_the_answer_to_its_own_item():
    answer = "The theorem now assumes a convex loss, as the appendix explains."
    response = make.comment("a", "p1-1", text=f"> {PROOF}\n\n{answer}")
    _, _, brief = read(form(1, weaknesses=f"1. {FAULT}\n2. {PROOF}"), response)
    found = [[response.text[p.start : p.end] for p in o.answers] for o in brief.objections]
    assert found == [[], [answer]]


def test_a_brief_is_plain_data_without_text():
    brief = read(form(1, strengths=PRAISE, weaknesses=FAULT))[2]
    assert decode(Brief, encode(brief)) == brief
    assert b"pruning" not in encode(brief)


def test_reviews_without_text_give_an_empty_brief():
    assert not read(make.review(text=""), make.review(2, text="Fine."))[2]


PIECES = st.sampled_from(
    [
        FAULT,
        PRAISE,
        "\n",
        "\n\n",
        "- ",
        "1.",
        "**",
        "W1:",
        "> ",
        "Cons:",
        " ",
        "#",
        "é",
        "A1: ",
        "?",
    ]
)
TEXTS = st.lists(PIECES, max_size=20).map("".join)


@settings(max_examples=100, deadline=None)
@given(TEXTS, TEXTS, TEXTS)
def test_any_layout_gives_spans_that_hold_words(first, second, response):
    reviews = form(1, weaknesses=first), make.review(2, text=second)
    comments = make.comment("a", text=response), make.comment("b", "a", on=8, by=1, text=second)
    paper, coverage, brief = read(*reviews, *comments)
    assert all(text.strip() for text in words(paper, brief.quotes()))
    answers = [a for covered in coverage.values() for pair in covered.pairs for a in pair.answers]
    assert all(response[answer.start : answer.end].strip() for answer in answers)
