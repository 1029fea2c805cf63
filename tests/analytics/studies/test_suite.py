"""The whole analysis, on ordinary venues and on odd ones."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import factories
from support.simulated_scores import TEN_POINTS, simulate, with_deadline, with_reviews, with_threads
from support.simulated_texts import reports_of, with_texts
from support.validity import cycle_of

from chairside.analytics.pages.analysis import as_json, render_analysis
from chairside.analytics.studies import reviewers
from chairside.analytics.studies.disclosure import for_public
from chairside.analytics.studies.results import Analysis
from chairside.analytics.studies.suite import analyze
from chairside.core.codec import decode, encode
from chairside.core.scales import Scale
from chairside.core.venue import Thread

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error")]

REVERSED = Scale(TEN_POINTS.values, higher_is_better=False)
WORLD = {"papers": 300, "influence": 0.25, "leniency": 0.9, "tracks": 2}


def document(venue, reports=(), **options):
    return json.loads(as_json(analyze(venue, reports, **options)))


def findings(found, study):
    return " ".join(found["studies"][study]["findings"])


@pytest.fixture(scope="module")
def venue():
    return with_texts(with_deadline(simulate(**WORLD).venue), winning_words="as in table 3")


@pytest.fixture(scope="module")
def analysis(venue):
    pool = [{"country": "Peru"}] * 12 + [{"country": " peru"}, {"country": "Fiji"}, {"country": ""}]
    return analyze(venue, reports_of(venue), pool=pool)


@pytest.fixture(scope="module")
def found(analysis):
    return json.loads(as_json(analysis))


def test_every_study_has_its_parts(analysis):
    lacking = {study.key for study in analysis.studies if study.lacks}
    assert lacking == {"groups", "area_chairs", "tiers"}
    for study in (study for study in analysis.studies if study.result):
        result = study.result
        assert result.sample and result.findings and result.limits, study.key
        assert any(table.chart for table in result.tables), study.key


def test_the_contracts_keys(found, venue):
    changes = [thread.change for thread in venue.threads()]
    assert found["score_changes"] == {
        "increase": sum(change > 0 for change in changes),
        "decrease": sum(change < 0 for change in changes),
        "keep": changes.count(0),
        "unknown": 0,
    }
    toward, away, shuffled, plain, caused = found["conformity"].values()
    keys = ["toward", "away", "toward_share_shuffled", "peer_effect", "causal_effect"]
    assert list(found["conformity"]) == keys
    assert 0.5 < shuffled < toward / (toward + away)
    assert list(plain) == list(caused) == ["estimate", "low", "high"]


def test_the_text_studies_find_what_the_reports_hold(found):
    figures = found["studies"]["criticism"]["figures"]
    numbers = [figures[kind]["estimate"] for kind in ("strength", "weakness", "question")]
    assert numbers == pytest.approx([2, 3, 1], abs=0.1)
    assert figures["commonest"] == "evaluation"
    assert found["studies"]["mismatch"]["figures"]["flagged"]["estimate"] == pytest.approx(
        0.05, 0.3
    )
    assert "Some phrases mark" in findings(found, "response_phrases")
    assert "co-reviewers' mean" in found["studies"]["drivers"]["figures"]["strongest_all"]


def test_the_pool_joins_spellings_and_counts_blanks(found):
    rows = found["studies"]["pool"]["tables"]["pool_country"]
    counts = [(row["Country"], row["Reviewers"]) for row in rows]
    assert counts == [("Peru", 13), ("Fiji", 1), ("Not given", 1)]


def test_p_values_are_corrected_for_the_whole_report(venue, found):
    alone = reviewers.study_timing(cycle_of(venue)).figures["score_per_week"].p
    assert found["studies"]["timing"]["figures"]["score_per_week"]["p_corrected"] > alone


def test_it_survives_storage(analysis):
    assert decode(Analysis, encode(analysis)) == analysis


def test_it_speaks_of_peer_influence_only_with_the_instrument(analysis):
    assert "There is peer influence" in render_analysis(analysis)
    page = render_analysis(analyze(simulate(identities=False, **WORLD).venue))
    assert "Ratings show convergence" in page
    assert "peer influence" not in page.lower()


def test_the_installations_key_changes_nothing():
    venue = simulate(**WORLD).venue
    renamed = with_reviews(venue, lambda r: replace(r, reviewer_id=r.reviewer_id[::-1]))
    assert analyze(renamed) == analyze(venue)


def test_a_reversed_scale_gives_the_same_findings():
    upright, flipped = (document(simulate(scale=s, **WORLD).venue) for s in (TEN_POINTS, REVERSED))
    for key, study in upright["studies"].items():
        for name, figure in study.get("figures", {}).items():
            assert flipped["studies"][key]["figures"][name] == pytest.approx(figure, abs=1e-4)
    matrix = flipped["studies"]["before_after"]["tables"]["before_after"]
    assert [row["Before"] for row in matrix] == [str(rating) for rating in range(10, 0, -1)]


def test_tracks_with_their_own_scales_are_compared_apart_and_counted_together():
    main = simulate(**WORLD).venue
    other = simulate(1, papers=100, influence=0.25, scale=Scale((1.0, 2.0, 3.0, 4.0, 5.0))).venue
    renamed = (replace(d, submission=replace(d.submission, id=f"x{d.id}")) for d in other.papers)

    found = document(replace(main, papers=(*main.papers, *renamed)))

    assert sum(found["score_changes"].values()) == 1600
    assert found["conformity"]["peer_effect"]["estimate"] == pytest.approx(0.25, abs=0.05)
    assert found["studies"]["agreement"]["sample"]["submissions"] == 300
    assert found["studies"]["agreement_scale2"]["scope"] == "tracks rated 1 to 5"


def test_scores_alone_run_what_they_can_and_say_what_the_rest_need():
    venue = simulate(papers=60, identities=False).venue
    venue = with_threads(venue, lambda t: Thread(review=t.review))
    venue = replace(venue, papers=tuple(replace(d, decision=None) for d in venue.papers))

    found = document(venue)

    assert found["score_changes"] == {"increase": 0, "decrease": 0, "keep": 0, "unknown": 240}
    assert list(found["conformity"].values()) == [0, 0, None, None, None]
    assert "before the rebuttal" in found["studies"]["conformity"]["lacks"]
    assert "decisions" in found["studies"]["decisions"]["lacks"]
    assert "Krippendorff" in findings(found, "agreement")


@pytest.mark.parametrize("unedited", ["", "-0"])
def test_the_first_screen_says_when_the_rebuttal_can_not_be_studied(analysis, unedited):
    def forgotten(thread):
        is_known = unedited and thread.id.endswith(unedited)
        return replace(thread, earlier=thread.review if is_known else None)

    lacking = analyze(with_threads(simulate(papers=20).venue, forgotten))

    own, public = (
        render_analysis(a).partition(">Findings</h2>")[0] for a in (lacking, for_public(lacking))
    )
    assert "rebuttal did is missing" in own and "rating_before" in own
    assert "rebuttal did is missing" in public and "rating_before" not in public
    assert not analysis.lacks_earlier_scores


def test_a_handful_of_changes_is_too_few_to_tell():
    venue = with_threads(
        simulate(papers=200, influence=0.3).venue,
        lambda t: t if t.id.startswith("paper7-") else replace(t, review=t.earlier),
    )
    found = document(venue)
    assert found["conformity"]["peer_effect"] is None
    assert findings(found, "conformity").startswith("The cases are too few to tell whether")


def test_no_effect_in_a_small_venue_is_too_few_to_tell_and_in_a_large_one_a_finding():
    small, large = (findings(document(simulate(papers=n).venue), "conformity") for n in (40, 400))
    assert small.startswith("The cases are too few to tell")
    assert large.startswith("There is no clear sign of convergence")


def test_a_decision_far_from_the_scores_is_listed():
    venue = simulate().venue
    worst = min(venue.papers, key=lambda paper: paper.mean_rating)
    lucky = replace(worst, decision=replace(worst.decision, accepted=True))
    venue = replace(venue, papers=tuple(lucky if d is worst else d for d in venue.papers))
    result = next(study.result for study in analyze(venue).studies if study.key == "decisions")
    assert result.listings[0].rows[0][0] == worst.id


ratings = st.sampled_from([None, 1, 3, 3, 8])
panels = st.lists(st.tuples(ratings, ratings, st.sampled_from([None, "a", "b", "c"])), max_size=3)


@settings(max_examples=15)
@given(
    papers=st.lists(st.tuples(panels, st.sampled_from([None, True, False])), max_size=4),
    copies=st.sampled_from([1, 12]),
    scale=st.sampled_from([TEN_POINTS, REVERSED, Scale((1.0, 3.0))]),
)
def test_degenerate_venues_give_strict_json_and_a_page(papers, copies, scale):
    records = []
    for index, (panel, accepted) in enumerate(papers * copies):
        paper = f"p{index}"
        records += [factories.submission(paper), factories.decision(accepted, paper)]
        for number, (before, after, person) in enumerate(panel):
            fields = {"reviewer_id": person, "confidence": 3.0, "created": factories.day(number)}
            records.append(factories.review(number, after, paper, **fields))
            records.append(factories.review(number, before, paper, before_rebuttal=True))
    venue = with_texts(factories.venue(*records, scale=scale))

    analysis = analyze(venue, reports_of(venue))

    assert sum(json.loads(as_json(analysis))["score_changes"].values()) == analysis.reviews
    for version in (analysis, for_public(analysis)):
        assert decode(Analysis, encode(version)) == version
        assert "nan" not in render_analysis(version).replace("unanimity", "").lower()


def test_changes_in_other_scores_are_counted_where_both_states_have_them():
    def surer(thread):
        step = thread.id.endswith("-0")
        earlier = replace(thread.earlier, confidence=thread.review.confidence - step, aspects={})
        return replace(thread, earlier=earlier)

    found = document(with_threads(simulate(papers=40).venue, surer))

    (row,) = found["studies"]["other_changes"]["tables"]["other_changes"]
    assert (row["Question"], row["Up"], row["Down"], row["Changed"]) == ("Confidence", 40, 0, 0.25)


def test_an_unknown_change_keeps_a_submission_out_of_all_kept():
    def kept(thread):
        is_unknown = thread.id in {f"paper{paper}-0" for paper in range(15)}
        return replace(thread, earlier=None if is_unknown else thread.review)

    found = document(with_threads(simulate(papers=40).venue, kept))

    rows = found["studies"]["score_changes"]["tables"]["acceptance_by_change"]
    assert [row["Submissions"] for row in rows] == [0, 25, 0]
    assert "For 15 more the change is unknown." in findings(found, "score_changes")


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_a_step_is_one_of_the_scale_and_not_of_the_charts_bands(higher_is_better):
    def moved(thread):
        earlier = replace(thread.earlier, rating=50.0)
        later = replace(thread.review, rating=51.0 if thread.id.endswith("-0") else 54.0)
        return Thread(review=later, earlier=earlier)

    percent = Scale(tuple(map(float, range(101))), higher_is_better=higher_is_better)
    found = document(with_threads(simulate(papers=20, scale=percent).venue, moved))

    assert found["studies"]["before_after"]["figures"]["one_step"]["estimate"] == 0.25


def confidence_rows(edit):
    venue = with_texts(with_reviews(simulate(papers=40).venue, edit))
    tables = document(venue, reports_of(venue))["studies"]["mismatch"]["tables"]
    return [row["Confidence"] for row in tables["mismatch_by_confidence"]]


def test_confidence_is_shown_as_the_reviewers_gave_it():
    words = ["None", "Low", "Medium", "High", "Expert"]
    worded = confidence_rows(lambda r: replace(r, confidence_words=words[int(r.confidence) - 1]))
    halves = confidence_rows(lambda r: replace(r, confidence=r.confidence / 2))
    assert worded == words
    assert halves == ["0.5", "1", "1.5", "2", "2.5"]


def test_a_worded_rating_scale_is_shown_in_its_words():
    scale = Scale((1.0, 2.0, 3.0), ("Reject", "Unsure", "Accept"), worded=True)
    found = document(simulate(papers=20, scale=scale).venue)
    matrix = found["studies"]["before_after"]["tables"]["before_after"]
    assert [row["Before"] for row in matrix] == ["Reject (1)", "Unsure (2)", "Accept (3)"]
    assert "Reject (1), Unsure (2), Accept (3)" in found["notes"][0]
