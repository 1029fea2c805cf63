"""Adaptation to a venue, its sub-scores, and the flag that rests on both."""

from dataclasses import replace

import numpy as np
import pytest
from support import factories as make

from chairside.core.acceptance import AcceptanceLine
from chairside.core.codec import decode, encode
from chairside.core.predictions import ReviewPart, TextPrediction
from chairside.core.scales import Scale
from chairside.model.metrics import spearman
from chairside.model.venue_fit.fit import VenueFit, fit_venue

LINE = AcceptanceLine(6, 5.5, 6.5)
GOOD, POOR = {"soundness": 4, "clarity": 5}, {"soundness": 1, "clarity": 1}


def prediction(score, weaknesses=500, vector=(0, 0, 0)):
    return TextPrediction(
        score=score,
        vector=np.array(vector, dtype=np.float16),
        sentence_spans=np.array([[0, weaknesses]]),
        sentence_attention=np.ones(1),
        sentence_push=np.zeros(1),
        word_spans=np.zeros((0, 2)),
        sentence_parts=np.array([ReviewPart.WEAKNESSES]),
    )


def simulate(count, habit=0.6):
    """By `habit`, harsher reviewers here list more weaknesses, which the score doesn't know."""
    random, reviews, predictions = np.random.default_rng(0), [], {}
    for number in range(count):
        opinion, *noise = random.normal(size=5).tolist()
        aspects = {
            "soundness": float(np.clip(round(2.5 + 0.7 * opinion + 0.5 * noise[0]), 1, 4)),
            "clarity": float(np.clip(round(3 + 0.7 * opinion + 0.7 * noise[1]), 1, 5)),
        }
        rating = np.clip(round(5.5 + 1.7 * opinion), 1, 10)
        reviews.append(review := make.review(number, rating, f"p{number // 3}", aspects=aspects))
        weaknesses = round(500 * np.exp(0.6 * noise[2] - habit * opinion))
        score = 0.4 * opinion + 0.5 * noise[3]
        predictions[review.id] = prediction(score, weaknesses, random.normal(size=3))
    return reviews, predictions


def fit(reviews, predictions, scale=make.TEN_POINTS):
    return fit_venue(make.venue(*reviews, scale=scale), predictions, {})


def agreement(reviews, predictions):
    """With the ratings: of the plain scores, the text ratings and the form ratings."""
    fitted = decode(VenueFit, encode(fit(reviews, predictions)))
    rated = [(predictions[r.id].score, fitted.judge(r, predictions[r.id], LINE)) for r in reviews]
    columns = zip(*((score, text.expected, text.form_rating) for score, text in rated), strict=True)
    return [spearman([review.rating for review in reviews], column) for column in columns]


@pytest.fixture(scope="module")
def fitted():
    return fit(*simulate(600))


def test_a_large_venue_teaches_its_habits_and_sub_scores_add_more():
    plain, text, form = agreement(*simulate(600))
    assert plain + 0.1 < text < form - 0.05


def test_a_venue_without_habits_loses_nothing():
    plain, text, _ = agreement(*simulate(300, habit=0))
    assert text > plain - 0.02


def test_a_handful_of_reviews_teach_nothing_but_their_sub_scores_count():
    reviews, predictions = simulate(30)
    assert not any(fit(reviews, predictions).adaptations)
    _, text, form = agreement(reviews, predictions)
    assert form > text + 0.1


@pytest.mark.parametrize("scale", [make.TEN_POINTS, Scale((1.0, 2.0, 3.0), higher_is_better=False)])
@pytest.mark.parametrize("answers", [(1, 4), (-2, 2), (10, 90)])
def test_sub_scores_on_any_scale_count_from_the_first_paper(answers, scale):
    reviews = [make.review(n, 2, aspects={"novelty": answer}) for n, answer in enumerate(answers)]
    fitted = fit(reviews, {review.id: prediction(0) for review in reviews}, scale)
    low, high = (fitted.judge(review, prediction(0), None) for review in reviews)
    assert low.form_rating < low.expected == high.expected < high.form_rating


def test_without_sub_scores_the_form_rating_is_the_text_rating(fitted):
    alone, beside = (fitted.rate("p0", prediction(1), 5, given) for given in ({"new": 1}, POOR))
    assert alone.form_rating == alone.expected == beside.expected > beside.form_rating
    assert alone.mismatch == beside.mismatch


@pytest.mark.parametrize("count", [6, 300])
def test_no_estimate_depends_on_its_own_rating_or_on_order(count):
    (own, *rest), predictions = simulate(count)
    results = {
        fit([replace(own, rating=rating), *others], predictions).rate(
            own.submission_id, predictions[own.id], None, own.aspects
        )
        for rating, others in ((1.0, rest), (10.0, rest[::-1]), (None, rest))
    }
    assert len(results) == 1


@pytest.mark.parametrize(
    ("rating", "score", "aspects", "is_flagged"),
    [
        (9, -1, POOR, True),
        (2, 1.5, GOOD, True),
        (9, -1, {}, True),
        (9, -1, GOOD, False),
        (9, 1.5, POOR, False),
        (1, -0.3, {}, False),
        (10, 1, {}, False),
    ],
)
def test_a_flag_needs_all_the_rest_across_the_line(fitted, rating, score, aspects, is_flagged):
    assert fitted.rate("p0", prediction(score), rating, aspects, LINE).flagged is is_flagged


def test_the_line_decides_the_flag_and_nothing_else(fitted):
    lenient = AcceptanceLine(1.5, 1, 2)
    across, beside = (fitted.rate("p0", prediction(-1), 9, POOR, line) for line in (LINE, lenient))
    assert across.flagged
    assert replace(across, flagged=False) == beside


def test_a_prediction_by_another_model_is_rated_as_it_is(fitted):
    assert 1 < fitted.rate("p0", prediction(0, vector=(1, 2)), 5).expected < 10


@pytest.mark.parametrize(
    ("before", "now", "old_text", "written_for", "is_flagged"),
    [
        (2, 9, "", 2, False),
        (2, 9, "The proof is wrong.", 2, False),
        (9, 2, "The proof is wrong.", 9, False),
        (10, 9, "The proof is wrong.", 10, True),
        (2, 9, "Quite other words stood here.", None, True),
        (9, 9, "The proof is wrong.", None, True),
    ],
    ids=["unknown text", "same text", "slip corrected", "neither fits", "rewritten", "kept"],
)
def test_a_text_is_judged_against_the_rating_that_it_was_written_for(
    before, now, old_text, written_for, is_flagged
):
    review = make.review(1, now, "p0", text="The proof is wrong. Update: thanks.")
    earlier = make.review(1, before, "p0", text=old_text)
    found = fit(*simulate(600)).judge(review, prediction(-2), LINE, earlier)
    assert (found.written_for, found.flagged) == (written_for, is_flagged)
    assert (found.mismatch > 0.97) == is_flagged
