from dataclasses import replace

import pytest
from support.audit_findings import among_others, audit_findings, thread
from support.factories import PLAIN_TEXT, TEN_POINTS

from chairside.core.audit import AuditCheck

SUMMARY = (
    "The paper studies the pruning of recurrent networks. It ranks units by the variance of their "
    "gates, removes the lowest tenth in each round, and reports accuracy on two speech corpora."
)
VAGUE = {"Summary": SUMMARY, "Weaknesses": "The novelty is limited. The writing is poor."}


def test_a_low_rating_with_all_purpose_criticism_shows_that_criticism():
    low = thread(VAGUE, rating=2)
    quotes = [finding.quote(low) for finding in audit_findings(AuditCheck.VAGUE_CRITICISM, low)]
    assert quotes == ["The novelty is limited.", "The writing is poor."]


def test_only_an_unfavourable_rating_needs_reasons():
    assert not audit_findings(AuditCheck.VAGUE_CRITICISM, thread(VAGUE, rating=9))
    one_is_best = replace(TEN_POINTS, higher_is_better=False)
    assert audit_findings(AuditCheck.VAGUE_CRITICISM, thread(VAGUE, rating=9), one_is_best)


@pytest.mark.parametrize(
    "text",
    [
        {"Summary": SUMMARY, "Weaknesses": "The proof of Lemma 2 is wrong."},
        {"Summary": SUMMARY, "Weaknesses": "Weak results.", "Questions": "Why prune gates?"},
        {"Summary": PLAIN_TEXT, "Weaknesses": "See above."},
        {"Summary": SUMMARY, "Weaknesses": "The paper exceeds the page limit."},
        {"Summary": SUMMARY, "Weaknesses": "The manuscript is unfinished."},
    ],
)
def test_one_particular_reason_in_any_field_is_enough(text):
    assert not audit_findings(AuditCheck.VAGUE_CRITICISM, thread(text, rating=2))


def test_a_form_without_a_field_for_criticism_is_not_judged_vague():
    assert not audit_findings(
        AuditCheck.VAGUE_CRITICISM, thread(" ".join(VAGUE.values()), rating=2)
    )


@pytest.mark.parametrize(
    ("text", "is_bare"),
    [
        (SUMMARY, True),
        ({"Summary": f"Earlier methods are not fast enough. {SUMMARY}"}, True),
        ({"Summary": f"{SUMMARY} I like it."}, False),
        ({"Summary": SUMMARY, "Strengths": "See the summary.", "Weaknesses": "N/A"}, True),
        ({"Summary": SUMMARY, "Strengths": "Speed on phones.", "Weaknesses": "N/A"}, False),
        (f"{SUMMARY} The results are convincing.", False),
        ("Leider fehlt jeder Vergleich mit neueren Verfahren zur Kompression. " * 3, False),
    ],
)
def test_a_summary_is_bare_when_no_view_comes_with_it(text, is_bare):
    assert bool(audit_findings(AuditCheck.SUMMARY_ONLY, thread(text, rating=8))) is is_bare


@pytest.mark.parametrize(
    "sentence",
    [
        "Frankly, this submission is utter rubbish.",
        "The manuscript reads like a high-school essay.",
        "Please stop sending such drafts, which waste the reviewers' time.",
        "The authors clearly have no clue about statistics.",
        "Did the authors even read their own draft?",
    ],
)
def test_contempt_is_quoted(sentence):
    rude = thread(among_others(sentence))
    assert [finding.quote(rude) for finding in audit_findings(AuditCheck.RUDE, rude)] == [sentence]


@pytest.mark.parametrize(
    "sentence",
    [
        "The main theorem is wrong, and the paper is far from ready.",
        "At high temperatures the output is garbage.",
        "The analysis covers only the lazy regime.",
        "The questions come from undergraduate homework.",
        "I should tell the authors that I have no idea about optics.",
        'One toxic example is "this paper is garbage".',
    ],
)
def test_blunt_criticism_and_subject_matter_are_not_rude(sentence):
    assert not audit_findings(AuditCheck.RUDE, thread(among_others(sentence)))
