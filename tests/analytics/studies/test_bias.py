"""The studies of bias, on simulated decisions in which the truth is known."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.reports import flagged_report
from support.simulated_scores import simulate, with_threads
from support.validity import acceptance_gaps, cycle_of, with_simulated_decisions

from chairside.analytics.decisions.chair_differences import (
    DecidedSubmission,
    compare_chairs,
    compare_on_worksheet,
)
from chairside.analytics.pages.analysis import as_json, render_analysis
from chairside.analytics.pages.findings import sentences
from chairside.analytics.pages.templating import render
from chairside.analytics.studies import bias, outcomes
from chairside.analytics.studies.disclosure import for_public
from chairside.analytics.studies.results import Analysis
from chairside.analytics.studies.suite import analyze
from chairside.analytics.triage.thresholds import FlagThresholds
from chairside.core.assembly import with_chair_roles
from chairside.core.codec import decode, encode
from chairside.core.records import Person, Status
from chairside.workers.loading import load_venue


@pytest.fixture(scope="module")
def ratings():
    return simulate(papers=900).venue


def assert_only_the_penalty_is_found(ratings):
    for seed in range(3):
        venue, groups, truth = with_simulated_decisions(ratings, seed, penalty=0.4)
        gaps = acceptance_gaps(venue, groups)
        assert gaps["penalised"].low < truth["penalised"] < gaps["penalised"].high < 0
        assert gaps["weak"].low < 0 < gaps["weak"].high
    accepted = pd.Series({paper.id: paper.accepted for paper in venue.papers})
    shares = accepted.groupby(groups["weak"]).mean()
    assert shares["yes"] < shares["no"] - 0.2


def test_a_planted_penalty_is_found_and_lower_ratings_are_none(ratings):
    assert_only_the_penalty_is_found(ratings)


def test_likewise_over_real_ratings(shared_data):
    notes = shared_data / "venues" / "iclr2018" / "notes.jsonl.gz"
    assert_only_the_penalty_is_found(load_venue([notes], None)[0])


def test_the_gap_is_the_groups_share_less_what_others_at_its_levels_get():
    # (level, inside): accepted, of how many. Nobody else is at the third level.
    cells = {(0, 1): (1, 10), (0, 0): (20, 100), (1, 1): (15, 30), (1, 0): (8, 10), (2, 1): (5, 5)}
    rows = [(*key, n < hits) for key, (hits, size) in cells.items() for n in range(size)]
    cases = pd.DataFrame(rows, columns=["level", "inside", "hit"], dtype=float)
    gap = bias.matched_gap(cases.reset_index(names="paper"), "hit")
    assert gap.value == pytest.approx((16 - 10 * 0.2 - 30 * 0.8) / 40)


def test_the_rise_is_compared_from_the_same_first_ratings(ratings):
    def moved(thread):
        bonus = thread.review.submission_id.endswith("7") and thread.id.endswith("-0")
        rise = (thread.rating_before < 5) + bonus
        return replace(thread, review=replace(thread.review, rating=thread.rating_before + rise))

    venue = with_threads(ratings, moved)
    groups = {
        "low": {d.id: "yes" for d in venue.papers if d.threads[1].rating_before < 5},
        "favoured": {d.id: "yes" for d in venue.papers if d.id.endswith("7")},
    }
    found = json.loads(as_json(analyze(venue, groups=groups)))["groups"]
    low, favoured = (found[name]["yes"]["rise_gap"] for name in groups)
    assert low["low"] < 0 < low["high"] < 0.05
    assert favoured["estimate"] == pytest.approx(0.25, abs=0.01)
    assert found["low"]["yes"]["rating_gap"]["high"] < 0
    assert list(found["low"]["Not given"]["acceptance_gap"]) == ["estimate", "low", "high"]


def test_intervals_widen_with_the_number_of_comparisons(ratings):
    venue, groups, _ = with_simulated_decisions(ratings, 0)
    more = {"lot": {paper.id: str(place % 10) for place, paper in enumerate(venue.papers)}}
    few, many = (acceptance_gaps(venue, given)["weak"] for given in (groups, groups | more))
    widening = stats.norm.isf(0.025 / 42) / stats.norm.isf(0.025 / 12)
    assert (many.high - many.low) / (few.high - few.low) == pytest.approx(widening, abs=0.02)


def test_decisions_that_follow_the_ratings_exactly_show_no_gap(ratings):
    venue, groups, _ = with_simulated_decisions(ratings, 0)
    papers = (
        replace(d, decision=replace(d.decision, accepted=d.mean_rating >= 6)) for d in venue.papers
    )
    gap = acceptance_gaps(replace(venue, papers=tuple(papers)), groups)["weak"]
    assert gap.low < gap.value == pytest.approx(0) and not gap.is_clear


def test_a_group_that_withdraws_more_is_not_treated_worse(ratings):
    venue, groups, _ = with_simulated_decisions(ratings, 0)
    papers = (
        replace(
            d,
            submission=replace(d.submission, status=Status.WITHDRAWN),
            decision=replace(d.decision, accepted=False),
        )
        if place % 2 and groups["penalised"][d.id] == "yes"
        else d
        for place, d in enumerate(venue.papers)
    )
    assert not acceptance_gaps(replace(venue, papers=tuple(papers)), groups)["penalised"].is_clear


def test_subject_areas_are_compared_by_the_first_one(ratings):
    papers = (
        replace(d, submission=replace(d.submission, subject_areas=(f"Area {place % 2}", "Other")))
        for place, d in enumerate(ratings.papers[:100])
    )
    (table,) = [
        t
        for t in bias.study_tracks(cycle_of(replace(ratings, papers=tuple(papers)))).tables
        if t.by
    ]
    assert (table.by, [row[:2] for row in table.rows]) == (
        "subject_area",
        [["Area 0", 50], ["Area 1", 50]],
    )


@pytest.mark.parametrize("spread", [0, 0.6])
def test_the_spread_between_area_chairs_is_what_was_planted(ratings, spread):
    venue, _, truth = with_simulated_decisions(ratings, 0, chairs_spread=spread)
    result = bias.study_area_chairs(cycle_of(venue))
    found, (_, chairs, raw, _) = result.figures["area_chairs"], result.tables[0].rows[0]
    assert found.low <= truth["chairs"] <= found.high
    assert chairs == 60 and raw.value > found.value
    assert sentences(result)[0].startswith("Area chairs" if spread else "There is no clear sign")
    assert spread or not result.listings[0].rows


def test_one_surprising_decision_names_nobody():
    def outcome(place, rating, accepted):
        return DecidedSubmission("", rating, accepted, [Person(id=str(place % 40))], [])

    rejected = [outcome(place, 3, place == 0) for place in range(400)]
    (found,) = compare_chairs(rejected + [outcome(place, 8, True) for place in range(80)])
    assert not found.differ


def test_a_chair_who_stands_out_is_named_to_program_chairs_only(ratings):
    venue, _, _ = with_simulated_decisions(ratings, 0, load=30)
    papers = tuple(
        replace(
            d,
            submission=replace(
                with_chair_roles(d.submission, ["ada"], []),
                chairs=(Person(id="ada", name="Ada L"),),
            ),
            decision=replace(d.decision, accepted=True),
        )
        if d.submission.area_chairs == ("chair0",)
        else d
        for d in venue.papers
    )
    analysis = analyze(replace(venue, papers=papers))
    result = next(study.result for study in analysis.studies if study.key == "area_chairs")
    ((name, role, submissions, accepted, expected, shrunken),) = result.listings[0].rows
    assert (name, role, submissions, accepted) == ("Ada L", "Area chair", 30, 30)
    assert 0 < shrunken < (accepted - expected) / submissions
    assert "Ada L" in render_analysis(analysis)
    # The service shows a stored copy, in which a count must not become "30.00".
    assert render_analysis(decode(Analysis, encode(analysis))) == render_analysis(analysis)
    assert "Ada L" not in as_json(analysis) + render_analysis(for_public(analysis))


def test_the_worksheet_goes_by_draft_decisions_before_anything_else(ratings):
    venue, _, _ = with_simulated_decisions(
        replace(ratings, papers=ratings.papers[:150]), 0, load=30
    )
    thresholds = FlagThresholds.of(venue)
    entries = [flagged_report(venue, paper, thresholds).entry() for paper in venue.papers]

    def shown(drafts):
        found = compare_on_worksheet(entries, drafts)
        return render("decisions/chair_differences.html", chair_differences=found)

    drafts = {d.id: True for d in venue.papers if d.submission.area_chairs == ("chair0",)}
    assert "No clear sign" in shown({}) and "Chair chair" not in shown({})
    assert "<b>Chair chair0</b> has 30 of 30 accepted" in shown(drafts)


def test_tracks_with_different_lines_make_no_difference_between_their_chairs():
    means = np.random.default_rng(0).integers(3, 9, 600)
    decided = [
        DecidedSubmission(f"T{n % 2}", mean, mean >= 5 + 2 * (n % 2), [], [Person(id=str(n % 6))])
        for n, mean in enumerate(means)
    ]
    (found,) = compare_chairs(decided)
    assert (found.role, found.spread, found.unusual) == ("Senior area chairs", 0, [])


def test_tiers_are_counted_and_set_against_the_ratings(ratings):
    ranked = sorted((d for d in ratings.papers if d.accepted), key=lambda d: -d.mean_rating)
    labels = {d.id: "Accept (Oral)" for d in ranked[:10]}
    labels |= {d.id: "Accept (Spotlight)" for d in ranked[10:25] + ranked[-5:]}
    papers = (
        replace(d, decision=replace(d.decision, label=labels.get(d.id, "Accept")))
        for d in ratings.papers
    )
    figures = outcomes.study_tiers(cycle_of(replace(ratings, papers=tuple(papers)))).figures
    assert [figures[tier] for tier in ("oral", "spotlight", "poster")] == [10, 20, len(ranked) - 30]
    assert figures["follow_scores"].hits == 25
