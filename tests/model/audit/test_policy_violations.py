import pytest
from support.audit_findings import among_others, audit_findings, thread
from support.factories import comment

from chairside.core.audit import ViolationKind
from chairside.core.report import Reason

ACCUSATIONS = {
    ViolationKind.FORMAT: [
        "The main text runs to eleven pages, well over the page limit.",
        "The authors seem to have shrunk the margins to fit more in.",
        "This manuscript doesn't comply with the official template.",
        "It was typeset in last year's ICML style file.",
        "The page margins look narrower than they should be.",
        "The side margins are much smaller than in other submissions.",
        "The submission is not formatted according to the ICLR template.",
        "The main body is 11 pages long, while only 9 are allowed.",
        "The paper is written in the NeurIPS template rather than the ICLR one.",
        "The conclusion spills onto page 10, in violation of the 9-page rule.",
    ],
    ViolationKind.ANONYMITY: [
        "The footnote on page 2 gives away the authors' affiliation.",
        "Sadly, the linked repository isn't anonymised.",
        "Thanking a named colleague breaks the double-blind rule.",
        "The names of the authors are printed on the first page.",
        "The README lists the authors' names and e-mail addresses.",
        "The demo page reveals who the authors are.",
        "The licence file contains the name of a university, a risk to double-blind reviewing.",
        "There is a breach of anonymity in the appendix.",
    ],
    ViolationKind.PLAGIARISM: [
        "Two paragraphs of the introduction are copied from [7].",
        "Section 2 is taken word for word from a textbook.",
        "I suspect plagiarism here.",
        "The related work has substantial textual overlap with Okoro et al.",
    ],
    ViolationKind.DUAL_SUBMISSION: [
        "This paper has already been published in the proceedings of another conference.",
        "This looks like a dual submission.",
        "The experiments are nearly identical to those of another submission in my batch.",
        "This work is also under review at a journal.",
        "I am reviewing another ICLR paper with the same figures and tables.",
    ],
    ViolationKind.INVENTED_REFERENCES: [
        "At least three of the cited papers don't exist.",
        "The bibliography contains fabricated references.",
        "Reference [12] appears to be hallucinated.",
        "I couldn't find the second entry on Google Scholar or anywhere else.",
        "Some citations look AI-generated.",
        "The authors cite a paper that does not exist.",
        "I was unable to verify the existence of references [3] and [9].",
        "The arXiv ID given for Okoro et al. points to an unrelated paper.",
        "There are several citation hallucinations in the related work.",
    ],
    ViolationKind.HIDDEN_PROMPT: [
        "I found white text on the last page that tells a model to praise the work.",
        "The PDF contains a hidden prompt.",
        "There is a prompt injection aimed at LLM reviewers.",
    ],
    ViolationKind.MISSING_DISCLOSURE: ["The required LLM usage statement is missing."],
    ViolationKind.UNSPECIFIED: ["In my view this is a case for desk rejection."],
}


def policy_violations(sentence, **paper):
    return audit_findings(Reason.POLICY_VIOLATION, thread(among_others(sentence)), **paper)


@pytest.mark.parametrize(
    ("breach", "sentence"), [(kind, text) for kind, texts in ACCUSATIONS.items() for text in texts]
)
def test_an_accusation_is_quoted_with_its_kind(breach, sentence):
    [policy_violation] = policy_violations(sentence)
    assert policy_violation.breach is breach
    assert policy_violation.quote(thread(among_others(sentence))) == sentence


@pytest.mark.parametrize(
    "sentence",
    [
        "Given the page limit, the brevity is understandable.",
        "The paper is a little over the recommended page limit.",
        "Equation 4 runs beyond the page limit on the right.",
        "The citations do not follow the ICLR style.",
        "How often does the model violate the formatting instructions?",
        "It beats the baselines by wide margins.",
        "The anonymous repository is empty.",
        "The user study was not a double-blind trial.",
        "Naming the hospital would break anonymity, so I won't ask.",
        "The link does not violate the double-blind policy.",
        "The baseline numbers in this section are copied from the original papers.",
        "One application is plagiarism detection.",
        "The key idea of this paper has already been published in a journal.",
        "Line 80 has a reference to Table 9, which does not exist.",
        "Does retrieval reduce hallucinated citations?",
        "The white text in Figure 2 of the paper is hard to read.",
        "I would not recommend desk rejection for this.",
        "Frankly, a draft this weak should be desk-rejected.",
        "The authors use just 6 pages of the 9 allowed, and could give the proof instead.",
        "Table captions belong above the tables in the ICLR style.",
        "The cited study by Okoro et al. measures plagiarism in student essays.",
    ],
)
def test_the_same_words_in_a_harmless_sense_raise_nothing(sentence):
    assert not policy_violations(sentence)


@pytest.mark.parametrize(
    ("title", "mention", "accusation"),
    [
        ("Spotting plagiarism", "Plagiarism is on the rise.", "Section 3 is plagiarized."),
        (
            "Checking citations",
            "Fake references are a timely topic.",
            "Ironically, the paper contains fake references.",
        ),
        (
            "Fairer peer review",
            "Desk rejections fall by a fifth.",
            "The paper exceeds the page limit, and should be desk rejected.",
        ),
    ],
)
def test_a_paper_on_the_subject_takes_an_outright_accusation(title, mention, accusation):
    assert not policy_violations(mention, title=title)
    assert not policy_violations(mention, abstract=title)
    assert policy_violations(accusation, title=title)


def test_each_breach_is_named_once_and_replaces_a_bare_call_for_desk_rejection():
    found = policy_violations(
        "I recommend desk rejection. The paper exceeds the page limit. "
        "It violates the formatting rules. The code is not anonymized."
    )
    assert [policy_violation.breach for policy_violation in found] == [
        ViolationKind.FORMAT,
        ViolationKind.ANONYMITY,
    ]


def test_only_the_reviewers_own_comments_count():
    sentence = "The revised paper exceeds the page limit."
    own = thread(comments=["Thank you. " + sentence])
    [policy_violation] = audit_findings(Reason.POLICY_VIOLATION, own)
    assert (policy_violation.comment_id, policy_violation.quote(own)) == ("c0", sentence)
    others = (comment("a", text=sentence), comment("b", by=2, text=sentence))
    assert not audit_findings(Reason.POLICY_VIOLATION, thread(discussion=others))
