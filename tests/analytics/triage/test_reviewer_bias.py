from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pydantic import TypeAdapter
from support.simulated_scores import TEN_POINTS, simulate, with_reviews, with_threads

from chairside.analytics.triage.reviewer_bias import ReviewerBias, fit_reviewer_bias
from chairside.core.scales import Scale
from chairside.core.venue import Thread


def test_it_agrees_with_statsmodels():
    venue = simulate(papers=60, panel=3, load=6, leniency=0.8).venue
    reviews = pd.DataFrame(
        (t.review.submission_id, t.review.reviewer_id, t.rating_before) for t in venue.threads()
    ).set_axis(["paper", "person", "rating"], axis=1)
    parts = {"paper": "0 + C(paper)", "person": "0 + C(person)"}
    model = smf.mixedlm(
        "rating ~ 1", reviews, groups=np.ones(180), vc_formula=parts, re_formula="0"
    )
    expected = model.fit(reml=False)

    found = fit_reviewer_bias(venue)

    variances = [found.quality.value, found.leniency.value, found.noise.value]
    assert variances == pytest.approx([*expected.vcomp, expected.scale], abs=0.005)
    assert found.leniency.error == pytest.approx(
        expected.bse["person Var"] * expected.scale, rel=0.25
    )
    errors = expected.random_effects_cov[1.0]
    for person, leniency in found.reviewers.items():
        name = f"person[C(person)[{person}]]"
        assert leniency.offset == pytest.approx(expected.random_effects[1.0][name], abs=0.005)
        assert leniency.error == pytest.approx(errors.loc[name, name] ** 0.5, abs=0.005)


def test_a_large_venue_gives_back_what_was_planted():
    simulation = simulate(papers=2000, leniency=0.5)
    found = fit_reviewer_bias(simulation.venue)

    assert found.leniency.value == pytest.approx(0.5, abs=3 * found.leniency.error)
    misses = [
        abs(leniency.offset - simulation.leniency[person]) / leniency.error
        for person, leniency in found.reviewers.items()
    ]
    assert np.mean(np.array(misses) < 1.96) == pytest.approx(0.95, abs=0.02)


def test_calibrated_means_lie_nearer_the_truth_and_panels_lean_as_named():
    simulation = simulate(papers=600, leniency=0.8)
    reviewer_bias = fit_reviewer_bias(simulation.venue)
    papers = simulation.venue.papers
    panels = [reviewer_bias.panel(paper) for paper in papers]

    raw = np.array([paper.mean_rating for paper in papers])
    calibrated = np.array([panel.calibrated_mean for panel in panels])
    assert np.std(calibrated - simulation.quality) < np.std(raw - simulation.quality)
    right = [
        (sum(simulation.leniency[t.review.reviewer_id] for t in paper.threads) > 0)
        == (panel.lean == "kind")
        for paper, panel in zip(papers, panels, strict=True)
        if panel.lean
    ]
    assert len(right) > 50
    assert np.mean(right) > 0.9


def test_no_panel_leans_when_reviewers_are_alike():
    venue = simulate(papers=600, leniency=0).venue
    reviewer_bias = fit_reviewer_bias(venue)
    assert not any(reviewer_bias.panel(paper).lean for paper in venue.papers)


def test_a_strong_track_does_not_make_its_reviewers_kind():
    venue = simulate(papers=600, leniency=0, tracks=2, track_spread=1).venue
    assert fit_reviewer_bias(venue).leniency.value < 0.1


def test_kind_stays_kind_on_a_reversed_scale():
    upright = simulate(leniency=0.8).venue
    flipped = simulate(leniency=0.8, scale=Scale(TEN_POINTS.values, higher_is_better=False)).venue
    one, other = (fit_reviewer_bias(venue).panel(venue.papers[0]) for venue in (upright, flipped))
    assert other.leniency == pytest.approx(one.leniency)
    assert other.calibrated_mean == pytest.approx(11 - one.calibrated_mean)


def test_the_installations_key_changes_nothing():
    venue = simulate().venue
    renamed = with_reviews(venue, lambda r: replace(r, reviewer_id=r.reviewer_id[::-1]))
    assert list(fit_reviewer_bias(venue).reviewers.values()) == list(
        fit_reviewer_bias(renamed).reviewers.values()
    )


def test_a_reviewer_who_joins_later_counts_as_average():
    venue = simulate(leniency=0.8).venue
    reviewer_bias = fit_reviewer_bias(venue)
    joined = with_reviews(venue, lambda r: r if r.id[-1] == "0" else replace(r, reviewer_id="new"))
    known = reviewer_bias.reviewers[venue.papers[0].threads[0].review.reviewer_id]
    assert reviewer_bias.panel(joined.papers[0]).leniency == pytest.approx(known.offset / 4)


@pytest.mark.parametrize(
    "settings", [{"identities": False}, {"load": 1}, {"panel": 1}, {"papers": 6}]
)
def test_there_is_no_reviewer_bias_without_links_between_papers(settings):
    assert fit_reviewer_bias(simulate(**settings).venue) is None


def test_there_is_no_reviewer_bias_when_all_scores_are_equal():
    venue = with_threads(simulate().venue, lambda t: Thread(review=replace(t.review, rating=5.0)))
    assert fit_reviewer_bias(venue) is None


def test_it_survives_json():
    reviewer_bias = fit_reviewer_bias(simulate(papers=40).venue)
    adapter = TypeAdapter(ReviewerBias)
    assert adapter.validate_json(adapter.dump_json(reviewer_bias)) == reviewer_bias


def test_a_spread_that_is_estimated_as_zero_does_not_make_calibrated_means_certain():
    venues = (simulate(seed, papers=40, panel=3, leniency=0.05).venue for seed in range(20))
    venue = next(venue for venue in venues if fit_reviewer_bias(venue).leniency.value < 0.001)
    panels = list(map(fit_reviewer_bias(venue).panel, venue.papers))
    assert all(1.96 * panel.error > 0.15 and panel.lean is None for panel in panels)
