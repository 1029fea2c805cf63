import json
import re
from dataclasses import replace

import pytest
from support.simulated_scores import simulate, with_threads
from support.simulated_texts import reports_of, with_texts

from chairside.analytics.analysis.disclosure import for_public, for_reader
from chairside.analytics.analysis.files import as_json, write_files
from chairside.analytics.analysis.page import render_page
from chairside.analytics.analysis.suite import analyze
from chairside.analytics.studies.common.values import Estimate, Rounded, Share

POOL = [{"institution": "Large University"}] * 23 + [{"institution": "Lone Institute"}] * 2


@pytest.fixture(scope="module")
def analysis():
    venue = simulate(papers=200, influence=0.25, leniency=1).venue
    venue = with_texts(venue, winning_words="our secret sauce")
    rare = [replace(d, submission=replace(d.submission, track="Rare")) for d in venue.dossiers[:3]]
    venue = replace(venue, dossiers=(*rare, *venue.dossiers[3:]))
    return analyze(venue, reports_of(venue), pool=POOL)


def everything_written(analysis, folder):
    write_files(analysis, folder)
    return "\n".join(path.read_text("utf-8") for path in folder.rglob("*.*"))


@pytest.mark.parametrize("secret", [r"paper\d", r"Title \d", "secret sauce", "Lone Institute"])
def test_the_public_files_lack_what_the_chairs_files_have(analysis, tmp_path_factory, secret):
    assert re.search(secret, everything_written(analysis, tmp_path_factory.mktemp("chairs")))
    public = everything_written(for_public(analysis), tmp_path_factory.mktemp("public"))
    assert not re.search(f"{secret}|Rare|person\\d", public)


def test_no_public_number_rests_on_fewer_than_ten(analysis):
    results = [study.result for study in for_public(analysis).studies if study.result]
    cells = [cell for result in results for cell in (*result.cells(), *result.sample.values())]
    counts = [cell.about for cell in cells if isinstance(cell, Rounded)]
    counts += [cell.support for cell in cells if isinstance(cell, Estimate)]
    assert not any(isinstance(cell, Share) for cell in cells)
    assert len(counts) > 300
    assert min(counts) >= 10
    assert all(cell.about % 10 == 0 for cell in cells if isinstance(cell, Rounded))
    # All but the 0 of unknown changes, which describes nobody.
    assert sorted(cell for cell in cells if isinstance(cell, int) and cell < 10) == [0]
    assert sum(isinstance(cell, int) for cell in cells) == 9


def test_a_public_shares_interval_holds_the_exact_share(analysis):
    exact, public = (each.studies[0].result for each in (analysis, for_public(analysis)))
    pairs = zip(exact.cells(), public.cells(), strict=True)
    shares = [
        (a.estimate(), b) for a, b in pairs if isinstance(a, Share) and isinstance(b, Estimate)
    ]
    assert len(shares) > 3
    assert all(rounded.low < true.value < rounded.high for true, rounded in shares)


def with_moves(rises, falls, unknown=0):
    """The rest of 400 scores are kept."""
    moves = iter([1] * rises + [-1] * falls + [None] * unknown + [0] * 400)

    def moved(thread):
        if (move := next(moves)) is None:
            return replace(thread, earlier=None)
        return replace(thread, earlier=replace(thread.earlier, rating=thread.review.rating - move))

    return analyze(with_threads(simulate(papers=100).venue, moved))


def published(analysis):
    return json.loads(as_json(for_public(analysis)))


@pytest.mark.parametrize("unknown", [0, 11])
def test_large_headline_counts_stay_exact(unknown):
    view = published(with_moves(63, 14, unknown))
    assert list(view["score_changes"].values()) == [63, 14, 323 - unknown, unknown]
    study = view["studies"]["score_changes"]
    assert study["findings"][0].startswith("Of the scores, 63 rose")
    raised = study["tables"]["score_changes"][0]
    assert raised["Reviews"] == 63
    assert raised["Share"] == pytest.approx(63 / (400 - unknown), abs=1e-6)
    assert study["sample"]["reviews"] == round(400 - unknown, -1)


@pytest.mark.parametrize(("falls", "unknown"), [(14, 3), (4, 0), (0, 0)])
def test_one_small_count_rounds_all_the_headline_counts(falls, unknown):
    view = published(with_moves(63, falls, unknown))
    assert view["score_changes"]["increase"] == 60
    assert view["score_changes"]["unknown"] is None
    assert view["studies"]["score_changes"]["findings"][0].startswith("Of the scores, about 60")


def test_a_venue_of_a_few_submissions_has_no_exact_count():
    venue = with_threads(simulate(papers=6).venue, lambda thread: replace(thread, earlier=None))
    assert published(analyze(venue))["reviews"] == 20


def test_sides_stay_exact_only_if_the_level_movers_are_not_few():
    outcomes = set()
    for rises in (43, 203):
        analysis = with_moves(rises, 14)
        exact, public = json.loads(as_json(analysis)), published(analysis)
        sides = [
            [each["conformity"][key] for key in ("toward", "away")] for each in (exact, public)
        ]
        is_few = 0 < rises + 14 - sum(sides[0]) < 10
        assert sides[1] == [(n + 5) // 10 * 10 if is_few else n for n in sides[0]]
        outcomes.add(is_few)
    assert outcomes == {True, False}


def test_a_conflicted_chair_gets_no_exact_count_even_from_the_public_version():
    version = for_reader(with_moves(63, 14), {"paper1"})
    for view in (json.loads(as_json(version)), published(version)):
        assert list(view["score_changes"].values()) == [60, 10, 320, None]


def test_a_withheld_count_does_not_come_back_by_subtraction():
    views = [published(with_moves(60, number)) for number in (1, 4)]
    tables = [view["studies"]["score_changes"]["tables"]["score_changes"] for view in views]
    one, four = ([(r["Reviews"], r["Share"], r["Mean change"]) for r in rows] for rows in tables)
    assert one == four
    for view in views:
        changes = view["score_changes"]
        assert changes["decrease"] is None
        assert view["reviews"] - changes["increase"] - changes["keep"] == 0


def test_the_public_version_keeps_its_verdicts_and_nearly_its_estimates(analysis):
    exact, public = (json.loads(as_json(each)) for each in (analysis, for_public(analysis)))
    effect = exact["conformity"]["peer_effect"]
    assert public["conformity"]["peer_effect"] == pytest.approx(effect, abs=0.005)
    assert public["studies"]["conformity"]["findings"][0].startswith("Scores show convergence")


def test_a_conflicted_chair_sees_the_lists_without_the_hidden_submission(analysis, tmp_path):
    calibration = next(study.result for study in analysis.studies if study.key == "calibration")
    hidden, visible = (row[0] for row in calibration.listings[0].rows[:2])

    version = for_reader(analysis, {hidden})

    written = everything_written(version, tmp_path)
    assert re.search(rf"\b{visible}\b", written)
    assert not re.search(rf"\b{hidden}\b", written)
    assert "hidden from you" in render_page(version)
    assert for_reader(analysis, set()) == analysis
