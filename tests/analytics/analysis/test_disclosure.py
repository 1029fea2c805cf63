import json
import re
from dataclasses import replace

import pytest
from support.simulated_scores import simulate, with_threads
from support.simulated_texts import reports_of, with_texts

from chairside.analytics.analysis.charts import draw
from chairside.analytics.analysis.disclosure import for_public, for_reader
from chairside.analytics.analysis.files import as_json, linked_files
from chairside.analytics.analysis.page import render_page
from chairside.analytics.analysis.suite import analyze
from chairside.analytics.studies.common.values import Between, Estimate, Rounded, Share

POOL = [{"institution": "Large University"}] * 23 + [{"institution": "Lone Institute"}] * 2


@pytest.fixture(scope="module")
def analysis():
    venue = simulate(papers=200, influence=0.25, leniency=1).venue
    venue = with_texts(venue, winning_words="our secret sauce")
    rare = [replace(d, submission=replace(d.submission, track="Rare")) for d in venue.dossiers[:3]]
    venue = replace(venue, dossiers=(*rare, *venue.dossiers[3:]))
    return analyze(venue, reports_of(venue), pool=POOL)


def everything_written(analysis):
    """But for the PNG files, which are pictures of the SVG files."""
    files = (make().decode() for name, make in linked_files(analysis) if name[-3:] != "png")
    return "\n".join([render_page(analysis), as_json(analysis), *files])


def test_the_public_files_lack_what_the_chairs_files_have(analysis):
    own, public = everything_written(analysis), everything_written(for_public(analysis))
    for secret in (r"paper\d", r"Title \d", "secret sauce", "Lone Institute", "Rare"):
        assert re.search(secret, own)
        assert not re.search(f"{secret}|person\\d", public)


def test_no_public_number_rests_on_fewer_than_ten(analysis):
    results = [study.result for study in for_public(analysis).studies if study.result]
    cells = [cell for result in results for cell in (*result.cells(), *result.sample.values())]
    counts = [cell.about for cell in cells if isinstance(cell, Rounded)]
    counts += [cell.support for cell in cells if isinstance(cell, Estimate)]
    assert not any(isinstance(cell, Share) for cell in cells)
    assert len(counts) > 250
    assert min(counts) >= 10
    assert all(cell.about % 10 == 0 for cell in cells if isinstance(cell, Rounded))
    # All but the 0 of unknown changes, which describes nobody.
    assert sorted(cell for cell in cells if isinstance(cell, int) and cell < 10) == [0]
    assert sum(isinstance(cell, int) for cell in cells) == 16


def test_a_public_share_is_near_the_exact_one_or_a_range_that_holds_it(analysis):
    pairs = [
        (exact.estimate().value, public)
        for own, blurred in zip(analysis.studies, for_reader(analysis, {"x"}).studies, strict=True)
        if blurred.result
        for table, safe in zip(own.result.tables, blurred.result.tables, strict=True)
        if table.labels == "fixed"
        for row, safe_row in zip(table.rows, safe.rows, strict=True)
        for exact, public in zip(row, safe_row, strict=True)
        if isinstance(exact, Share)
    ]
    points = [(true, cell) for true, cell in pairs if isinstance(cell, Estimate)]
    ranges = [(true, cell) for true, cell in pairs if isinstance(cell, Between)]
    assert min(len(points), len(ranges)) > 10
    assert all(c.low < true < c.high and abs(c.value - true) <= 0.025 for true, c in points)
    assert all(cell.least < true < cell.most for true, cell in ranges)


def table_of(analysis, name):
    results = (study.result for study in analysis.studies if study.result)
    return next(table for result in results for table in result.tables if table.name == name)


def test_a_withheld_row_stays_unless_its_label_would_tell(analysis):
    def labels(version, name):
        return [row[0] for row in table_of(version, name).rows]

    public = for_public(analysis)
    for name in ("before_after", "funnel", "audit", "changes_by_gap", "mismatch_by_score"):
        assert labels(public, name) == labels(analysis, name)
    assert labels(public, "pool_institution") == ["Large University", "Smaller ones"]
    lowest, *inner, highest = labels(public, "decisions_by_score")
    assert (lowest, highest) == ("Lower", "Higher")
    assert "|".join(inner) in "|".join(labels(analysis, "decisions_by_score"))


def test_what_is_withheld_is_called_so_in_words_charts_and_files():
    public = for_public(with_moves(63, 4))
    study = json.loads(as_json(public))["studies"]
    assert "decrease" in study["score_changes"]["withheld"]
    lowered = study["score_changes"]["tables"]["score_changes"][2]
    assert (lowered["Reviews"], lowered["Withheld"]) == (None, "Reviews; Share")
    assert ">withheld<" in draw(table_of(public, "score_changes"))
    assert "&lt;10" in draw(table_of(public, "decisions_by_score"))
    assert "Lowered (withheld)" in draw(table_of(public, "changes_by_gap"))
    exact = json.loads(as_json(with_moves(63, 4)))["studies"]
    said = [" ".join(f for s in v.values() for f in s.get("findings", ())) for v in (exact, study)]
    assert said[0].count("Too few to tell") >= said[1].count("Too few to tell")
    assert said[1].count("Withheld, since") > said[0].count("Withheld, since") == 0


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


def test_a_conflicted_chair_sees_the_lists_without_the_hidden_submission(analysis):
    calibration = next(study.result for study in analysis.studies if study.key == "calibration")
    hidden, visible = (row[0] for row in calibration.listings[0].rows[:2])

    version = for_reader(analysis, {hidden})

    written = everything_written(version)
    assert re.search(rf"\b{visible}\b", written)
    assert not re.search(rf"\b{hidden}\b", written)
    assert "hidden from you" in render_page(version)
    assert for_reader(analysis, set()) == analysis
