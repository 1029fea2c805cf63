"""The main estimates against independent implementations, and against what was planted."""

import random
from collections import defaultdict
from dataclasses import replace
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from linearmodels.iv import IV2SLS
from scipy import stats
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.proportion import proportion_confint
from support import factories
from support.simulated_scores import simulate, with_reviews, with_threads
from support.simulated_texts import with_texts
from support.validity import cycle_of, effects, null_p_values

from chairside.analytics.studies import outcomes, peer_influence, responses, reviewers
from chairside.analytics.studies.estimation import correlation, share, slope
from chairside.analytics.studies.results import LEVEL, Share


def plain_frame(venue):
    """Built by loops, with nothing from the code under test."""
    rows = [
        {
            "paper": paper,
            "person": int(thread.review.reviewer_id.removeprefix("person")),
            "track": forum.submission.track,
            "before": thread.rating_before,
            "change": thread.change,
            "peers": fmean(t.rating_before for t in forum.threads if t is not thread),
        }
        for paper, forum in enumerate(venue.papers)
        for thread in forum.threads
    ]
    leads, panels = defaultdict(dict), defaultdict(list)
    for row in rows:
        leads[row["person"]][row["paper"]] = row["before"] - row["peers"]
        panels[row["paper"]].append(row["person"])
    for row in rows:
        own = leads[row["person"]]
        row["instrument"] = fmean(
            fmean([lead for paper, lead in leads[peer].items() if paper not in own] or [0])
            for peer in panels[row["paper"]]
            if peer != row["person"]
        )
    return pd.DataFrame(rows)


@pytest.fixture(scope="module")
def venue():
    return simulate(papers=600, influence=0.2, learning=0.2, leniency=0.7, tracks=3).venue


def test_peer_effect_agrees_with_statsmodels(venue):
    frame = plain_frame(venue)
    fit = smf.ols("change ~ peers + C(before)", frame).fit(
        cov_type="cluster", cov_kwds={"groups": frame["paper"]}
    )
    found = peer_influence.peer_effect(cycle_of(venue).with_peers())
    assert found.value == pytest.approx(fit.params["peers"])
    assert [found.low, found.high] == pytest.approx(list(fit.conf_int().loc["peers"]), abs=0.001)


def test_causal_effect_agrees_with_linearmodels(venue):
    frame = plain_frame(venue)
    model = IV2SLS.from_formula("change ~ 1 + C(before) + C(track) + [peers ~ instrument]", frame)
    fit = model.fit(cov_type="clustered", clusters=frame[["paper", "person"]])
    figures = peer_influence.study_influence(cycle_of(venue)).figures
    found = figures["causal_effect"]
    assert found.value == pytest.approx(fit.params["peers"])
    assert [found.low, found.high] == pytest.approx(list(fit.conf_int().loc["peers"]), abs=0.005)
    strength = fit.first_stage.diagnostics.loc["peers", "f.stat"]
    assert figures["first_stage_f"].value == pytest.approx(strength, rel=0.1)


def test_the_shuffled_share_is_the_average_of_real_shuffles(venue):
    frame, rng = plain_frame(venue), np.random.default_rng(0)
    toward = away = 0
    for _ in range(100):
        peers = frame.groupby("before")["peers"].transform(lambda s: rng.permutation(s.to_numpy()))
        pull = frame["change"] * (peers - frame["before"]).round(9)
        toward, away = toward + (pull > 0).sum(), away + (pull < 0).sum()
    found = peer_influence.study_conformity(cycle_of(venue)).figures["toward_share_shuffled"]
    assert found.value == pytest.approx(toward / (toward + away), abs=0.005)


def test_alpha_is_that_of_krippendorffs_worked_example():
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    reviews = [
        factories.review(number, int(rating), paper=f"p{unit}")
        for number, ratings in enumerate(observers)
        for unit, rating in enumerate(ratings)
        if rating != "."
    ]
    found = reviewers.study_agreement(cycle_of(factories.venue(*reviews))).figures["alpha"]
    assert found.value == pytest.approx(0.849, abs=0.0005)


def test_the_iccs_agree_with_an_analysis_of_variance():
    venue = simulate(papers=80).venue
    between, within = anova_lm(smf.ols("before ~ C(paper)", plain_frame(venue)).fit())["mean_sq"]
    figures = reviewers.study_agreement(cycle_of(venue)).figures
    assert figures["icc_one"].value == pytest.approx((between - within) / (between + 3 * within))
    assert figures["icc_mean"].value == pytest.approx(1 - within / between)


def test_the_flip_share_is_what_a_second_panel_really_reverses():
    both = simulate(papers=2000, panel=6).venue
    scores = np.array([[t.rating_before for t in d.threads] for d in both.papers])
    means = scores.reshape(-1, 2, 3).mean(axis=2) + np.random.default_rng(0).random((2000, 2)) / 99
    accepted = means > np.quantile(means, 0.7, axis=0)
    one = replace(both, papers=tuple(replace(d, threads=d.threads[:3]) for d in both.papers))
    found = reviewers.study_agreement(cycle_of(one)).figures["flip_share"]
    assert found.value == pytest.approx(np.mean(accepted[:, 0] != accepted[:, 1]), abs=0.02)


def test_correlations_agree_with_scipy():
    frame = plain_frame(simulate(panel=2).venue).drop_duplicates("paper")
    expected, found = (
        stats.pearsonr(frame.before, frame.peers),
        correlation(frame, "before", "peers"),
    )
    assert found.value == pytest.approx(expected.statistic)
    assert [found.low, found.high] == pytest.approx(expected.confidence_interval(), abs=0.015)


def test_shares_have_wilsons_interval_and_gain_nothing_from_copies():
    once = pd.DataFrame({"case": 0, "paper": range(40), "hit": [1] * 7 + [0] * 33})
    found, copied = share(once, "hit").estimate(), share(pd.concat([once] * 3), "hit").estimate()
    assert (found.low, found.high) == pytest.approx(proportion_confint(7, 40, method="wilson"))
    assert (copied.low, copied.high) == pytest.approx((found.low, found.high))
    assert Share(0, 40).estimate().high > 0


def test_the_log_likelihood_ratio_agrees_with_scipy():
    venue = with_texts(simulate(papers=100).venue, winning_words="see Table 4.2")
    texts = [(t.change > 0, t.response_text) for d in venue.papers for t in d.threads[:1]]
    venue = replace(venue, papers=tuple(replace(d, threads=d.threads[:1]) for d in venue.papers))
    sizes = defaultdict(int)
    for rose, text in texts:
        words = text.partition(".")[0].split()
        sizes[rose] += len(set(zip(words, words[1:], words[2:], strict=False))) + bool(
            rose and text
        )

    phrase, here, there, score, _ = (
        responses.study_response_phrases(cycle_of(venue)).tables[0].rows[0]
    )

    assert (phrase, there) == ("see table DIGIT", 0)
    table = [[here, sizes[True] - here], [0, sizes[False]]]
    expected = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")
    assert score.value == pytest.approx(expected.statistic)


@pytest.mark.slow
@pytest.mark.parametrize("planted", [0, 0.2])
def test_the_instrument_tells_influence_from_learning(planted):
    world = {"papers": 400, "leniency": 0.8, "learning": 0.2, "sticky": 0.3, "influence": planted}
    plain, caused = zip(*effects(20, **world), strict=True)
    assert all(each.low > planted for each in plain)
    assert sum(each.low <= planted <= each.high for each in caused) >= 17


def test_a_weak_instrument_gives_its_strength_and_no_estimate():
    figures = peer_influence.study_influence(
        cycle_of(simulate(leniency=0, influence=0.2).venue)
    ).figures
    assert figures["causal_effect"] is None
    assert figures["first_stage_f"].value < peer_influence.STRONG_F


def test_fixed_panels_offer_no_instrument():
    def seated(review):
        paper, seat = review.id.removeprefix("paper").split("-")
        return replace(review, reviewer_id=f"{int(paper) // 5}-{seat}")

    venue = with_reviews(simulate(influence=0.2).venue, seated)
    assert peer_influence.causal_effect(cycle_of(venue)) == (None, None)


def test_reviews_without_an_identity_leave_the_estimate_standing(venue):
    rng = random.Random(0)
    some = with_reviews(venue, lambda r: replace(r, reviewer_id=None) if rng.random() < 0.1 else r)
    found = peer_influence.causal_effect(cycle_of(some))[0]
    assert found.low < 0.2 < found.high


@pytest.mark.slow
def test_tests_keep_their_level_when_there_is_nothing_to_find():
    p_values = np.concatenate(list(null_p_values(8, papers=120).values()))
    assert len(p_values) > 200
    assert np.mean(p_values <= LEVEL) < 0.09


def test_a_small_group_in_which_nobody_moved_is_no_discovery():
    moved = [0] * 12 + [1, 0, 0, 0, 0, 0, 0, 0] * 50
    frame = pd.DataFrame({"paper": range(412), "moved": moved, "small": [1] * 12 + [0] * 400})
    assert not slope(frame, "moved", "small").is_clear


@pytest.mark.parametrize(
    ("world", "signs"),
    [
        ({}, (0, 0, 1)),
        ({"deference": 0.2}, (1, 0, 1)),
        ({"tolerance": 1, "far_influence": 0.1}, (0, -1, 1)),
        ({"tolerance": 1, "far_influence": -0.2}, (0, -1, -1)),
    ],
)
def test_each_planted_bias_is_found(world, signs):
    # With this little noise the usual disagreement is one point, as the planted tolerance is.
    venue = simulate(papers=1000, influence=0.3, noise=0.7, **world).venue
    figures = peer_influence.study_biases(cycle_of(venue)).figures
    tests = (figures[name] for name in ("confident", "distant_less_near", "distant"))
    assert tuple(np.sign(test.value) * (test.p < 0.001) for test in tests) == signs


def test_the_replay_finds_what_would_have_crossed_without_influence():
    world = {"papers": 1500, "reluctance": 0.8, "whim": 0.2, "identities": False}
    real = cycle_of(simulate(influence=0.25, **world).venue)
    blind = cycle_of(simulate(**world).venue).papers
    was, now = (blind[when].map(real.thresholds.line.is_reached_by) for when in ("before", "score"))

    figures = outcomes.study_crossings(real).figures

    replay = figures["up_without_peers"]
    assert replay.value == pytest.approx((now & ~was).sum(), rel=0.25)
    assert replay.high < figures["up"]


def test_scores_too_fine_for_categories_still_give_the_effect():
    rng = random.Random(0)

    def finer(thread):
        shift = rng.uniform(-0.5, 0.5)
        return replace(
            thread,
            review=replace(thread.review, rating=thread.review.rating + shift),
            earlier=replace(thread.earlier, rating=thread.rating_before + shift),
        )

    cycle = cycle_of(with_threads(simulate(papers=800, influence=0.2).venue, finer))
    assert peer_influence.peer_effect(cycle.with_peers()).value == pytest.approx(0.2, abs=0.03)
