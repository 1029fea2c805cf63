import pytest
from support import factories as make
from support.briefs import form, read

from chairside.analytics.pages.brief_quotes import reaction_words
from chairside.core.briefs import ReactionSource, Verdict

FAULT = "The evaluation lacks a comparison with magnitude pruning on larger networks."
RESPONSE = make.comment("a", "p1-1")
CONTENT = "My concerns have been addressed."


def reaction(*records):
    paper, _, brief = read(*records)
    [objection] = brief.objections
    found = objection.reaction
    return found, found and reaction_words(paper.threads[0], found)


def after(*texts):
    replies = [make.comment(f"r{n}", "a", on=8 + n, by=1, text=t) for n, t in enumerate(texts)]
    return reaction(form(1, weaknesses=FAULT), RESPONSE, *replies)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (CONTENT, Verdict.SATISFIED),
        ("The response resolved all my questions.", Verdict.SATISFIED),
        ("Some of my concerns are addressed.", Verdict.PARTLY),
        ("You addressed my concern about the title.", Verdict.PARTLY),
        ("Most of my concerns are resolved, but I still have doubts.", Verdict.PARTLY),
        ("My concerns have not been addressed.", Verdict.UNSATISFIED),
        ("I remain unconvinced by this.", Verdict.UNSATISFIED),
        ("My main concern remains.", Verdict.UNSATISFIED),
        ("I have decided to keep my score.", Verdict.UNSTATED),
        ("If my concerns are addressed, I will raise my score.", Verdict.UNSTATED),
    ],
)
def test_a_follow_up_is_quoted_with_its_verdict(text, verdict):
    found, quoted = after(f"Thank you for the reply. {text}")
    assert (found.verdict, quoted) == (verdict, text)


@pytest.mark.parametrize(
    "text", ["Thank you for addressing my comments.", "> We hope all your concerns are addressed."]
)
def test_thanks_and_quotations_are_no_verdict(text):
    assert after(text) == (None, None)


def test_a_reservation_that_follows_tempers_the_verdict():
    assert after(f"{CONTENT} However, the title promises too much.")[0].verdict is Verdict.PARTLY


def test_the_latest_verdict_counts():
    assert after("I remain unconvinced by this.", CONTENT, "I will keep my score.")[1] == CONTENT


def test_a_verdict_on_the_point_itself_wins():
    text = "I am not convinced by the magnitude pruning comparison."
    found, quoted = after(f"{CONTENT}\n{text}")
    assert (found.verdict, found.is_on_the_point, quoted) == (Verdict.UNSATISFIED, True, text)


def test_another_reviewer_does_not_speak_for_this_one():
    other = make.comment("r", "a", on=8, by=2, text=CONTENT)
    assert reaction(form(1, weaknesses=FAULT), form(2), RESPONSE, other) == (None, None)


def test_a_last_word_is_a_reaction():
    found, quoted = reaction(form(1, weaknesses=FAULT, last_word=CONTENT))
    assert (found.source, quoted) == (ReactionSource.LAST_WORD, CONTENT)


def test_an_addition_to_the_review_is_a_reaction_and_no_concern():
    added = "After the rebuttal, I am still not convinced that the gains are real."
    earlier = form(1, weaknesses=FAULT, before_rebuttal=True)
    found, quoted = reaction(earlier, form(1, weaknesses=f"{FAULT}\n\n{added}", on=9), RESPONSE)
    assert (found.source, found.verdict, quoted) == (
        ReactionSource.REVIEW,
        Verdict.UNSATISFIED,
        added,
    )
