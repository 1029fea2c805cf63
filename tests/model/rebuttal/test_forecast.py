from dataclasses import replace
from itertools import product
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import factories as make
from support.rebuttals import SENTENCE, forecasts, history, read_responses, records, shipped

from chairside.core.acceptance import AcceptanceLine
from chairside.core.codec import decode, encode
from chairside.core.predictions import Forecast, Move
from chairside.core.records import Review, Section
from chairside.core.scales import Scale
from chairside.model.rebuttal.cases import MOVES
from chairside.model.rebuttal.features import RebuttalStats, fit_rebuttal_stats
from chairside.model.rebuttal.forecast import crossing, labels_from

GAPPED = Scale((1.0, 3.0, 5.0, 6.0, 8.0, 10.0))
SCALES = [
    make.TEN_POINTS,
    GAPPED,
    Scale((0.0, 1.0)),
    Scale(tuple(np.arange(1, 5.1, 0.5).tolist())),
    Scale((-3.0, -2.0, -1.0, 1.0, 2.0, 3.0)),
    Scale((1.0, 2.0, 3.0, 4.0), higher_is_better=False),
]


def panel(*ratings, text=make.PLAIN_TEXT):
    return [make.review(number, rating, text=text) for number, rating in enumerate(ratings, 1)]


def answer(text=SENTENCE * 40, parent="p1-1"):
    return make.comment("a", parent, text=text)


def first(*given_records, **options):
    return forecasts(make.venue(*given_records, **options))["p1-1"]


@given(st.data(), st.sampled_from(SCALES), st.sampled_from(["open", "closed"]), st.booleans())
def test_chances_are_sound_on_any_scale(data, scale, rebuttal, is_answered):
    ratings = data.draw(st.lists(st.sampled_from(scale.values), min_size=1, max_size=5))
    text = data.draw(st.sampled_from(["", make.PLAIN_TEXT]))
    found = first(
        *panel(*ratings, text=text), *[answer()] * is_answered, scale=scale, rebuttal=rebuttal
    )
    assert found.p_increase + found.p_keep + found.p_decrease == pytest.approx(1)
    assert (found.p_increase == 0) == (scale.to_unit(ratings[0]) == 1)
    assert (found.p_decrease == 0) == (scale.to_unit(ratings[0]) == 0)
    assert getattr(found, f"p_{found.label}") > 0
    assert found.reasons


def test_a_reversed_scale_mirrors_a_plain_one():
    plain = first(*panel(4, 7, 8), answer())
    reverse = replace(make.TEN_POINTS, higher_is_better=False)
    mirrored = first(*panel(7, 4, 3), answer(), scale=reverse)
    assert mirrored.p_increase == pytest.approx(plain.p_increase)
    assert mirrored.p_decrease == pytest.approx(plain.p_decrease)


def test_reviewers_are_expected_to_follow_their_peers():
    below, above = first(*panel(5, 8, 8), answer()), first(*panel(5, 2, 2), answer())
    assert below.p_increase > 3 * above.p_increase
    assert above.p_decrease > 2 * below.p_decrease
    assert below.label is Move.INCREASE
    assert below.reasons[0] == (
        "This reviewer gave 5 and the others averaged 8, which makes a rise more likely."
    )


@pytest.mark.parametrize(("own", "peer"), list(product((2, 4, 6), (1, 3, 5, 7))))
def test_a_reason_never_has_peers_push_the_wrong_way(own, peer):
    wrong = ("a rise less", "a fall more") if peer > own else ("a rise more", "a fall less")
    for reason in first(*panel(own, peer, peer, text=""), answer()).reasons:
        assert "averaged" not in reason or not any(words in reason for words in wrong)


def test_no_response_yet_is_not_no_response():
    given_records = [*panel(5, 5, 6, text=""), answer(parent="p1-2")]
    waiting, over = (first(*given_records, rebuttal=phase) for phase in ("open", "closed"))
    assert waiting.awaiting_response and not over.awaiting_response
    assert waiting.p_increase > 3 * over.p_increase
    assert "did not respond" in over.reasons[0]


def test_an_input_without_any_response_has_left_them_out():
    assert first(*panel(4, 6, 6), rebuttal="closed").awaiting_response


def test_one_response_for_all_counts_in_full_where_that_is_the_habit():
    general, direct = (first(*panel(4, 6), answer(parent=parent)) for parent in (None, "p1-1"))
    assert general.p_increase == direct.p_increase


def test_a_review_edited_after_the_response_has_no_forecast_and_is_no_peer():
    edited = [make.review(3, 9, on=9), make.comment("b", "p1-3")]
    found = forecasts(make.venue(*panel(4, 6), answer(), *edited))
    assert set(found) == {"p1-1", "p1-2"}
    assert found["p1-1"] == first(*panel(4, 6), answer())


@settings(max_examples=10)
@given(st.randoms(use_true_random=True), st.booleans())
def test_nothing_from_after_the_rebuttal_changes_a_forecast(random, keeps_text):
    earlier = [
        replace(r, sections=())
        if isinstance(r, Review) and r.before_rebuttal and not keeps_text
        else r
        for r in records(history(12))
    ]
    # These have no earlier state, so their ratings are final ones too.
    earlier += [make.review(4, 5, f"p{paper}") for paper in range(12)]

    def rewrite(record):
        if not isinstance(record, Review) or record.before_rebuttal:
            return record
        when = make.day(random.choice([1, 7, 30]))
        text = random.choice(["I raise my score.", make.PLAIN_TEXT * 3])
        changes = {"rating": float(random.randint(1, 10)), "confidence": random.randint(1, 5)}
        return replace(record, sections=(Section("review", text),), at=when, edited=when, **changes)

    later = [rewrite(record) for record in earlier]
    for paper in (f"p{number}" for number in range(12)):
        later += [
            make.decision(random.random() < 0.5, paper),
            make.comment(f"{paper}-x", f"{paper}-1-answer", paper, on=7, by=1, text="Now a 9."),
            make.comment(f"{paper}-y", f"{paper}-x", paper, on=8, text=SENTENCE * 30),
            make.comment(
                f"{paper}-z", f"{paper}-2", paper, on=8, text="Thanks for raising the score!"
            ),
        ]

    def of_known(given_records):
        venue = make.venue(*given_records)
        # Predictions are offered for every review, as by a caller that ignored the rule.
        predictions = {
            thread.id: SimpleNamespace(score=len(state.text) + state.rating**2, unreadable=None)
            for thread in venue.threads()
            for state in [thread.earlier if keeps_text and thread.earlier else thread.review]
        }
        found = forecasts(venue, predictions)
        return {thread.id: found[thread.id] for thread in venue.threads() if thread.earlier}

    assert len(of_known(earlier)) == 36
    assert of_known(later) == of_known(earlier)


def test_a_few_papers_get_the_forecasts_of_the_whole_venue():
    venue = make.venue(*records(history(30)))
    rebuttal_stats = decode(RebuttalStats, encode(fit_rebuttal_stats(venue, {})))
    few = replace(venue, papers=venue.papers[3:5])
    alone, together = (
        shipped().forecast(few, rebuttal_stats, read_responses(few), {}),
        forecasts(venue),
    )
    assert len(alone) == 6
    for review_id, forecast in alone.items():
        assert forecast.p_increase == pytest.approx(together[review_id].p_increase)


def test_an_empty_venue_has_no_forecasts():
    assert forecasts(make.venue(make.submission())) == {}


def chance_to_cross(scale, ratings, line, correlation, chances=(0.3, 0.6, 0.1)):
    (paper,) = make.venue(*panel(*ratings), scale=scale).papers
    up, keep, down = chances
    forecast = Forecast(p_increase=up, p_keep=keep, p_decrease=down, label=Move.KEEP)
    # Moves of one step only, so that a test can list them all.
    model = shipped().forecaster.model_copy(
        update={"correlation": correlation, "step_decay": 0.002}
    )
    by_review = {thread.id: forecast for thread in paper.threads}
    return crossing(paper, by_review, AcceptanceLine(line, line, line, scale.direction), model)


@pytest.mark.parametrize("higher_is_better", [True, False])
@pytest.mark.parametrize("line", [5, 16 / 3, 17 / 3, 6, 7])
def test_crossing_agrees_with_listing_every_outcome(line, higher_is_better):
    scale, ratings = replace(GAPPED, higher_is_better=higher_is_better), (3, 6, 8)
    line = round(line, 9)
    reaches = AcceptanceLine(line, line, line, scale.direction).is_reached_by
    chances, expected = {1: 0.3, 0: 0.6, -1: 0.1}, 0
    for moves in product(chances, repeat=3):
        steps = zip(ratings, moves, strict=True)
        final = [scale.values[scale.values.index(r) + move * scale.direction] for r, move in steps]
        if reaches(fmean(final)) != reaches(fmean(ratings)):
            expected += np.prod([chances[move] for move in moves])
    found = chance_to_cross(scale, ratings, line, correlation=0)
    assert found.probability == pytest.approx(expected)
    assert found.upward != reaches(fmean(ratings))


def test_reviewers_who_move_together_cross_a_distant_line_more_often():
    apart, together = (chance_to_cross(make.TEN_POINTS, (5, 5, 5), 6, c) for c in (0, 0.4))
    assert together.probability > 2 * apart.probability == pytest.approx(2 * 0.3**3)
    assert chance_to_cross(make.TEN_POINTS, (5,), 6, 0.4).probability == pytest.approx(
        0.3, abs=1e-4
    )


def test_crossing_needs_a_forecast_for_every_rating():
    venue = make.venue(*panel(4, 6), make.review(3, 9, on=9), make.comment("b", "p1-3"))
    assert shipped().crossing(venue.papers[0], forecasts(venue), AcceptanceLine(6, 6, 6)) is None


@pytest.mark.parametrize(
    ("chances", "move"),
    [((0, 0.93, 0.07), "keep"), ((0.22, 0.62, 0.16), "keep"), ((0.02, 0.78, 0.2), "decrease")],
)
def test_a_fall_is_named_only_when_it_is_a_real_prospect(chances, move):
    assert MOVES[labels_from(np.array([chances]), (0.26, 0.05))[0]] == move
