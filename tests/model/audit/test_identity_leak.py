import pytest
from support.audit_findings import among_others, audit_findings, thread
from support.factories import PLAIN_TEXT

from chairside.core.report import Reason


def leaks(text, **fields):
    return audit_findings(Reason.IDENTITY_LEAK, thread(text, **fields))


@pytest.mark.parametrize(
    "ending",
    [
        "\n\nSincerely,\nTove Lindqvist",
        "\r\n\r\nKind regards,\r\nProf. Tove Lindqvist\r\nAtlantis University",
        "\n\nSigned, Tove Lindqvist",
        "\n\nReviewed by Tove Lindqvist (Atlantis)",
        "\n\n-- Tove Lindqvist",
    ],
)
def test_a_signature_is_found_and_its_name_is_marked(ending):
    text = PLAIN_TEXT + ending
    [found] = leaks(text)
    assert text[slice(*found.mark)].endswith("Tove Lindqvist")


@pytest.mark.parametrize(
    "sentence",
    [
        "Email me at tove@example.org if the counterexample is unclear.",
        "For the script, write to t.lindqvist@example.edu.",
        "The same trick appears in my 2021 paper [3], which is not discussed.",
        "We showed this in our earlier work (Lindqvist et al., 2020).",
        "I am one of the authors of the second baseline, and it was run wrongly.",
        "This submission is evidently from the Lindqvist group.",
        "The authors are obviously from Atlantis University, judging by the dataset.",
    ],
)
def test_an_address_own_work_or_the_authors_named_is_quoted(sentence):
    text = among_others(sentence)
    assert [found.quote(thread(text)) for found in leaks(text)] == [sentence]
    assert leaks(PLAIN_TEXT, comments=[sentence])


@pytest.mark.parametrize(
    "sentence",
    [
        "Best regards,\nAnonymous Reviewer",
        "Recall@20 and pass@1 are both low.",
        "A further concern of mine is the cost.",
        "The authors miss [4] (not my paper).",
        'On line 80, "our previous work" needs a citation.',
        "The authors of [2] report a higher accuracy.",
        "This is a direct use of group lasso.",
        'The model leaks addresses such as "bob@example.com" when prompted.',
    ],
)
def test_what_gives_nobody_away_is_left_alone(sentence):
    assert not leaks(among_others(sentence))


@pytest.mark.parametrize(
    "sentence",
    [
        'The paper says "see our previous work [3]", which is odd.',
        '"Our earlier work [3] uses distillation, and so on.',
        "The loss proposed by the authors, Margin Alignment, is not new.",
        "This work is based on a dataset by Google.",
        "I was busy answering the reviews of my own paper.",
    ],
)
def test_a_quotation_a_methods_name_or_an_aside_is_no_leak(sentence):
    assert not leaks(among_others(sentence))
