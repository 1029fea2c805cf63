import pytest
from support.audit_findings import among_others, audit_findings, thread
from support.factories import TEN_POINTS, review, submission

from chairside.core.report import Reason
from chairside.core.venue import Paper, Thread
from chairside.model.audit.wording import check_wording


def refusals(text, **fields):
    return audit_findings(Reason.DECLINED, thread(text, **fields))


@pytest.mark.parametrize(
    "sentence",
    [
        "I lack the background to judge this submission.",
        "Regrettably I'm in no position to evaluate the manuscript.",
        "I don't feel competent to give a fair assessment of this work.",
        "Chairs, kindly disregard my score.",
        "Please find a different reviewer for it.",
        "My rating is only a placeholder.",
        "I have a conflict of interest with this submission.",
        "I am afraid that I cannot offer an informed review.",
        "I do not have the expertise required to properly assess this paper.",
        "I can't review this paper as I work on something else.",
        "My score should not be taken into account.",
        "Reviewing this paper is beyond my ability.",
    ],
)
def test_a_refusal_counts_in_a_review_of_any_length(sentence):
    text = among_others(sentence)
    [refusal] = refusals(text)
    assert refusal.quote(thread(text)) == sentence


@pytest.mark.parametrize(
    "text",
    [
        "Sorry, quantum chemistry is far outside my field.",
        "The topic is unfamiliar, and it is hard for me to evaluate.",
        "I know nothing about this area, sorry about that.",
        "The paper does not match my research area at all.",
        "I think that I was assigned this one by mistake.",
        "My full review will follow on Monday.",
        "TBD",
        "...",
        "",
    ],
)
def test_an_excuse_or_a_placeholder_counts_when_it_is_all_there_is(text):
    assert refusals(text)


@pytest.mark.parametrize(
    "sentence",
    [
        "Quantum chemistry is far outside my field.",
        "I am not an expert, but the argument seems sound.",
        "I am not qualified to judge the proofs.",
        "I can't assess the paper's novelty.",
        "I cannot evaluate this work without the missing tables.",
        "I cannot rate the paper any higher.",
        "So much has changed in the revision that I can't review it again.",
        "Please ignore my review if I have misread the theorem.",
        "The paper is not qualified for this venue.",
        'The model answers "I am unable to review this paper" in a tenth of cases.',
    ],
)
def test_a_caveat_in_a_full_review_is_no_refusal(sentence):
    assert not refusals(among_others(sentence))


@pytest.mark.parametrize(
    "text",
    ["I'm no expert, but the proofs look right and the idea is neat.", "方法新颖，实验充分。"],
)
def test_a_short_verdict_is_no_refusal(text):
    assert not refusals(text)


def test_a_sentence_pasted_into_every_field_is_quoted_once():
    fields = dict.fromkeys(["Summary", "Strengths", "Weaknesses"], "I can't review this paper.")
    assert len(refusals(fields)) == 1


def test_a_refusal_without_a_rating_moves_no_mean():
    assert not refusals("I can't review this paper.", rating=None)


def test_an_input_without_prose_holds_no_placeholders():
    threads = tuple(Thread(review=review(number, text="")) for number in (1, 2))
    paper = Paper(submission=submission(), scale=TEN_POINTS, threads=threads)
    assert check_wording(paper, threads[0]) == ()
