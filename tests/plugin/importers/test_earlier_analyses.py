import json
from dataclasses import replace
from pathlib import Path

import pytest
from support.simulated_scores import simulate, with_deadline
from support.simulated_texts import reports_of, with_texts

from chairside.analytics.pages.analysis import as_json
from chairside.analytics.studies.disclosure import for_public, year_for_public
from chairside.analytics.studies.results import MEASURES, Share, Withheld, as_estimate
from chairside.analytics.studies.suite import analyze
from chairside.core.errors import InputError
from chairside.plugin.importers.earlier_years import read_years

RELEASED = Path(__file__).parents[2] / "releases" / "v1" / "analysis.json"


def saved(folder, text, encoding="utf-8"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "analysis.json").write_text(text, encoding=encoding)
    return folder


@pytest.mark.slow
def test_every_measure_comes_back_as_it_was_written(tmp_path):
    venue = with_texts(with_deadline(simulate(papers=300, influence=0.25, leniency=0.9).venue))
    analysis = analyze(venue, reports_of(venue))
    figures = {study.key: study.result.figures for study in analysis.studies if study.result}

    (year,) = read_years([saved(tmp_path / "own", as_json(analysis))])
    (public,) = read_years([saved(tmp_path / "public", as_json(for_public(analysis)))])

    assert list(year.figures) == list(MEASURES)
    for measure, cell in year.figures.items():
        written = figures[measure.study][measure.figure]
        if isinstance(written, Share):
            assert (cell.hits, cell.total) == (written.hits, written.total)
        assert as_estimate(cell).low == pytest.approx(as_estimate(written).low, abs=1e-3)
    assert year_for_public(public) == public


def test_a_confidential_year_of_the_last_release_loses_only_its_small_figures_in_public():
    (year,) = read_years([RELEASED])
    raised = next(measure for measure in MEASURES if measure.figure == "increase_share")
    changes = json.loads(RELEASED.read_text())["score_changes"]
    assert (year.figures[raised].hits, year.submissions) == (changes["increase"], 123)
    assert {"alpha_before", "alpha_final"} < {measure.figure for measure in year.figures}
    public = year_for_public(year)
    assert (public.submissions, public.figures[raised]) == (123, year.figures[raised])
    few = replace(year, figures={raised: Share(4, 300)})
    assert year_for_public(few).figures == {raised: Withheld()}


def test_a_count_that_an_earlier_release_rounded_is_marked_so(tmp_path):
    old = json.loads(RELEASED.read_text()) | {"audience": "public", "submissions": 120}
    documents = {"a": old, "b": old | {"exact": True}}
    years = read_years([saved(tmp_path / name, json.dumps(d)) for name, d in documents.items()])
    assert [year.submissions for year in years] == ["about 120", 120]
    assert [year.label.endswith(" (rounded)") for year in years] == [True, False]


def test_a_folder_of_years_is_read_in_order_and_without_this_years_output(tmp_path):
    for name, encoding in (("y10", "utf-16"), ("y9", "utf-8-sig"), ("out", "utf-8")):
        saved(tmp_path / name, RELEASED.read_text(), encoding)
    years = read_years([tmp_path, tmp_path / "y9"], out=tmp_path / "out")
    assert [year.name for year in years] == ["y9", "y10"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "holds no analysis.json"),
        ("", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "not an analysis"),
        (RELEASED.read_text().replace('"estimate": ', '"estimate": NaN, "_": '), "not an analysis"),
    ],
    ids=["absent", "empty", "deep", "list", "nan"],
)
def test_anything_else_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_years([tmp_path if text is None else saved(tmp_path, text)])
