from dataclasses import replace

import pytest
from support.audit_findings import audit_findings, thread
from support.factories import PLAIN_TEXT, TEN_POINTS, comment, review

from chairside.core.report import Reason
from chairside.core.scales import Scale

PROMISES = [
    "I have raised my score.",
    "Thanks, I'll bump my rating up a notch.",
    "That settles it, and I am happy to increase my overall score.",
    "I read the new proof and have therefore upgraded my recommendation.",
    "Given the flaw, I'm lowering my rating.",
    "I would like to change my score to 7.",
    "I will revise my rating to weak accept.",
    "My score has been updated.",
    "Score raised from 5 to 6.",
    "I raised my confidence and also raised my score.",
]


def broken(*comments, scale=TEN_POINTS, **fields):
    return audit_findings(Reason.PROMISE_NOT_KEPT, thread(comments=comments, **fields), scale)


@pytest.mark.parametrize("sentence", PROMISES)
def test_a_promise_is_broken_only_while_the_rating_stands_still(sentence):
    [found] = broken(sentence, before=5)
    assert found.quote(thread(comments=[sentence])) == sentence
    assert not broken(sentence, before=5, rating=6)


@pytest.mark.parametrize(
    "sentence",
    [
        "I would raise my score if the proof were fixed.",
        "If you add the baseline, I will raise my score to 8.",
        "I will increase my rating after the code is released.",
        "I may raise my score.",
        "I am open to discussing it and raising my score.",
        "I can't raise my score.",
        "I don't think that I can raise my score.",
        "I would have raised my score for a stronger result.",
        "I will update my score accordingly.",
        "I have raised my confidence score.",
        "I increased my score for presentation.",
        "I'd raise my score to 5.5, but there is no such option.",
        "The second loss increases the score by 3 points.",
        "> I have raised my score.",
        "Why should I raise my score?",
    ],
)
def test_offers_refusals_and_other_scores_are_no_promise(sentence):
    assert not broken(sentence, before=5)


def test_an_unknown_change_can_be_told_only_from_a_stated_value():
    assert not broken("I have raised my score.")
    [found] = broken("I raise my score to 8.", rating=6)
    assert found.promised_rating == 8
    assert not broken("I raise my score to 8.", rating=8)
    assert not broken("I raise my score to 8.", rating=9)
    assert broken("I raise my score from 5 to 8.", rating=5)
    assert not broken("I raise my score from 5 to 8.", rating=6)


def test_a_move_that_came_before_the_earlier_state_is_not_broken():
    assert not broken("I raise my score to 6.", before=6, rating=6)
    assert not broken("I raised my score.", before=10, rating=10)


@pytest.mark.parametrize(
    ("later", "stands"),
    [
        ("On reflection, I will keep my original score.", False),
        ("Having seen the other reviews, I am lowering my score.", False),
        ("I can't raise my score any further.", True),
        ("Thank you for the new table.", True),
    ],
)
def test_a_later_word_overrides_an_earlier_one(later, stands):
    assert bool(broken("I am raising my score.", later, before=5)) is stands


def test_a_promise_overrides_an_earlier_refusal():
    assert broken("I keep my score.", "I am raising my score.", before=5)


def test_other_peoples_words_are_not_the_reviewers():
    others = (comment("a", text=PROMISES[0]), comment("b", by=2, text=PROMISES[0]))
    assert not broken(before=5, discussion=others)


def test_in_the_review_an_intention_counts_only_after_the_rebuttal():
    assert not broken(text=f"{PLAIN_TEXT} I will raise my score.", before=5)
    assert broken(text=f"{PLAIN_TEXT}\n\nAfter the rebuttal: I will raise my score.", before=5)


def test_a_sentence_of_the_first_review_is_no_promise():
    text = f"{PLAIN_TEXT} I raised my score for the sake of the dataset."
    assert not broken(text=text, earlier=review(text=text))
    assert broken(text=text, earlier=review(text=PLAIN_TEXT))


def test_on_a_reversed_scale_raising_leads_to_smaller_numbers():
    scale = replace(TEN_POINTS, higher_is_better=False)
    assert broken("I raise my score to 2.", rating=4, scale=scale)
    assert not broken("I raise my score to 2.", rating=1, scale=scale)


def test_negative_ratings_keep_their_sign():
    scale = Scale((-2.0, -1.0, 0.0, 1.0, 2.0))
    assert not broken("I raise my score from -2 to -1.", rating=-1, scale=scale)
    assert broken("I raise my score from -1 to +1.", rating=-1, scale=scale)


def test_a_worded_scale_is_read_by_its_labels():
    scale = Scale((1.0, 2.0, 3.0), ("Reject", "Weak accept", "Accept"), worded=True)
    assert broken("I raise my rating to accept.", rating=2, scale=scale)
    assert not broken("I raise my rating to a weak accept.", before=2, rating=2, scale=scale)
