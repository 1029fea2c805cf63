import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import factories as make

from chairside.core.codec import decode, encode
from chairside.core.predictions import Acceptance, TextPrediction, Unreadable
from chairside.core.scales import Scale
from chairside.model.metrics import spearman
from chairside.model.venue_fit.fit import FLAG_LEVEL, VenueFit, fit_venue
from chairside.model.venue_fit.ratings import RatingFit, levels_of, worst_to_best

SCALES = {
    "ten": make.TEN_POINTS,
    "gaps": Scale((1.0, 3.0, 6.0, 8.0)),
    "halves": Scale(tuple(np.arange(1, 5.5, 0.5).tolist())),
    "negative": Scale(tuple(map(float, range(-3, 4)))),
    "reversed": Scale((1.0, 2.0, 3.0, 4.0, 5.0), higher_is_better=False),
    "hundred": Scale(tuple(map(float, range(101)))),
}


def prediction(score, unreadable=None):
    none = np.zeros(0)
    return TextPrediction(
        score=score,
        vector=none,
        sentence_spans=none,
        sentence_attention=none,
        sentence_push=none,
        word_spans=none,
        unreadable=unreadable,
    )


def simulate(scale=make.TEN_POINTS, papers=400):
    """Reviews, their predictions and the papers' scores. Texts and opinions correlate at 0.7."""
    random = np.random.default_rng(0)
    scores = 0.5 * random.normal(size=(papers, 1)) + 0.5 * random.normal(size=(papers, 3))
    opinions = scores + 0.7 * random.normal(size=scores.shape)
    ratings = worst_to_best(scale)[levels_of(scale.from_unit(0.55 + 0.2 * opinions), scale)]
    reviews = [make.review(n, ratings[p, n], f"p{p}") for p, n in np.ndindex(scores.shape)]
    predictions = {
        r.id: prediction(s) for r, s in zip(reviews, scores.ravel().tolist(), strict=True)
    }
    return reviews, predictions, {f"p{p}": 3 * scores[p].mean() for p in range(papers)}


def fit(reviews, predictions, paper_scores, scale=make.TEN_POINTS, **config):
    return fit_venue(make.venue(*reviews, scale=scale, **config), predictions, paper_scores)


@pytest.mark.slow
@pytest.mark.parametrize("scale", SCALES.values(), ids=SCALES)
def test_is_calibrated_on_any_scale(scale):
    reviews, predictions, paper_scores = simulate(scale)
    fitted = fit(reviews, predictions, paper_scores, scale)
    rated = [fitted.rate(r.submission_id, predictions[r.id], r.rating) for r in reviews]
    truth, expected = [r.rating for r in reviews], [text.expected for text in rated]
    assert spearman(truth, expected) > 0.6
    assert np.mean(expected) == pytest.approx(np.mean(truth), abs=0.01 * scale.span)
    covered = [text.low <= rating <= text.high for rating, text in zip(truth, rated, strict=True)]
    assert 0.75 < np.mean(covered) < 0.9
    assert 0 < np.mean([text.flagged for text in rated]) < 1.5 * FLAG_LEVEL
    worst, best = worst_to_best(scale)[[0, -1]]
    assert fitted.rate("new", prediction(1.5), worst).flagged
    assert not fitted.rate("new", prediction(1.5), best).flagged
    chances = [fitted.acceptance(0, [rating] * 3).from_text_and_scores for rating in (worst, best)]
    assert chances[0] < 0.05 < 0.95 < chances[1]


@pytest.mark.parametrize("papers", [1, 5, 100])
def test_a_rating_has_no_effect_on_its_own_text_rating(papers):
    (own, *rest), predictions, paper_scores = simulate(papers=papers)
    results = {
        fit([replace(own, rating=rating), *rest], predictions, paper_scores).rate(
            own.submission_id, predictions[own.id], None
        )
        for rating in (1.0, 10.0, None)
    }
    assert len(results) == 1


def test_neither_order_nor_decisions_matter():
    reviews, predictions, paper_scores = simulate(papers=50)
    venue = make.venue(*reviews, *(make.decision(p % 2 == 0, f"p{p}") for p in range(50)))
    backwards = tuple(replace(d, threads=d.threads[::-1]) for d in venue.papers[::-1])
    shuffled = fit_venue(replace(venue, papers=backwards), predictions, paper_scores)
    assert encode(shuffled) == encode(fit(reviews, predictions, paper_scores))


def test_few_reviews_give_wider_intervals():
    few, many = (fit(*simulate(papers=n)).rate("p0", prediction(0), None) for n in (1, 400))
    assert few.expected == pytest.approx(5.5)
    assert few.high - few.low > 1.2 * (many.high - many.low)


def test_texts_that_say_nothing_about_ratings_flag_nothing_in_range():
    reviews, predictions, paper_scores = simulate()
    unrelated = dict(zip(predictions, reversed(predictions.values()), strict=True))
    fitted = fit(reviews, unrelated, paper_scores)
    assert not fitted.rate("new", prediction(2), 4).flagged


@pytest.mark.parametrize("rate", [0.1, 0.3, 0.7])
def test_probabilities_average_to_the_acceptance_rate(rate):
    reviews, predictions, paper_scores = simulate()
    venue = make.venue(*reviews, accept_rate=rate)
    fitted = fit_venue(venue, predictions, paper_scores)
    chances = [fitted.acceptance(paper_scores[d.id], d.ratings) for d in venue.papers]
    assert np.mean([c.from_text for c in chances]) == pytest.approx(rate, abs=0.01)
    assert np.mean([c.from_text_and_scores for c in chances]) == pytest.approx(rate, abs=0.01)


def test_the_probability_from_text_uses_no_rating():
    reviews, predictions, paper_scores = simulate(papers=20)
    unrated = [replace(review, rating=None) for review in reviews]
    first, second = (
        fit(r, predictions, paper_scores).acceptance(1, []) for r in (reviews, unrated)
    )
    assert first.from_text == second.from_text


def test_unreadable_texts_are_never_flagged():
    fitted = fit(*simulate())
    assert fitted.rate("p0", prediction(2, Unreadable.EMPTY), 1) is None
    assert fitted.rate("p0", prediction(2, Unreadable.NOT_ENGLISH), 1) is None
    assert not fitted.rate("p0", prediction(2, Unreadable.TOO_SHORT), 1).flagged


def test_a_venue_without_text_has_probabilities_from_its_scores():
    fitted = fit(simulate()[0], {}, {})
    assert fitted.acceptance(None, []) == Acceptance(from_text=None, from_text_and_scores=None)
    assert fitted.acceptance(float("nan"), [9, 9, 9]).from_text_and_scores > 0.95


@pytest.mark.slow
@given(
    st.sampled_from([*SCALES.values(), Scale((0.0, 1.0))]),
    st.lists(st.tuples(st.floats(-4, 4), st.none() | st.floats(0, 1)), max_size=12),
    st.floats(-9, 9),
)
def test_any_small_venue_gives_sound_numbers_and_survives_json(scale, pairs, score):
    reviews = [
        make.review(n, unit and scale.from_unit(unit), f"p{n // 2}")
        for n, (_, unit) in enumerate(pairs)
    ]
    predictions = {review.id: prediction(s) for review, (s, _) in zip(reviews, pairs, strict=True)}
    fitted = decode(VenueFit, encode(fit(reviews, predictions, {"p0": score}, scale)))
    text = fitted.rate("p0", prediction(score), scale.high + 1)
    assert scale.low <= text.low <= text.expected <= text.high <= scale.high
    assert 0 <= text.mismatch <= 1
    assert 0 <= fitted.acceptance(score, [scale.low]).from_text_and_scores <= 1


def test_needs_no_torch():
    script = "import sys, chairside.model.venue_fit; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("degrees", [5.3, 6, 7, 12])
def test_mismatches_in_bulk_are_those_found_one_by_one(degrees):
    fitted = RatingFit(np.array([-2.0, 0.1, 1.5]), slope=1.3, degrees=degrees)
    scores, levels = np.linspace(-9, 9, 40), np.arange(40) % 4
    expected = list(map(fitted.mismatch, scores, levels))
    np.testing.assert_allclose(fitted.mismatches(scores, levels), expected, atol=1e-12)
