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
from chairside.analytics.analysis.values import Estimate, Share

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
    counts = [cell for cell in cells if isinstance(cell, int)]
    counts += [cell.support for cell in cells if isinstance(cell, Estimate)]
    assert not any(isinstance(cell, Share) for cell in cells)
    assert len(counts) > 300
    assert all(count >= 10 and count % 10 == 0 for count in counts)


def test_a_public_shares_interval_holds_the_exact_share(analysis):
    exact, public = (each.studies[0].result for each in (analysis, for_public(analysis)))
    pairs = zip(exact.cells(), public.cells(), strict=True)
    shares = [
        (a.estimate(), b) for a, b in pairs if isinstance(a, Share) and isinstance(b, Estimate)
    ]
    assert len(shares) > 3
    assert all(rounded.low < true.value < rounded.high for true, rounded in shares)


def with_falls(number):
    """60 rises, `number` falls, and the rest of 400 scores kept."""
    venue = simulate(papers=100).venue
    moves = iter([1] * 60 + [-1] * number + [0] * (340 - number))

    def moved(thread):
        earlier = replace(thread.earlier, rating=thread.review.rating - next(moves))
        return replace(thread, earlier=earlier)

    return json.loads(as_json(for_public(analyze(with_threads(venue, moved)))))


def test_a_withheld_count_does_not_come_back_by_subtraction():
    views = [with_falls(number) for number in (1, 4)]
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
