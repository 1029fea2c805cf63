import pytest
from support.audit_findings import among_others, audit_findings, thread

from chairside.core.report import Reason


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
    assert [finding.quote(rude) for finding in audit_findings(Reason.RUDE, rude)] == [sentence]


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
    assert not audit_findings(Reason.RUDE, thread(among_others(sentence)))
