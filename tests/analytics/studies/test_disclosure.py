import json
import re
from dataclasses import fields, is_dataclass, replace
from io import BytesIO
from itertools import combinations, cycle
from zipfile import ZipFile

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.simulated_scores import simulate, with_deadline, with_threads
from support.simulated_texts import reports_of, with_texts

from chairside.analytics.pages.analysis import as_json, linked_files, render_analysis
from chairside.analytics.pages.charts import draw
from chairside.analytics.studies.disclosure import for_public
from chairside.analytics.studies.results import (
    Analysis,
    Estimate,
    LeftOutCount,
    Share,
    StudyTable,
    Withheld,
)
from chairside.analytics.studies.suite import analyze
from chairside.core.assembly import with_chair_roles
from chairside.core.codec import decode, encode
from chairside.core.config import VenueConfig
from chairside.core.records import Status

pytestmark = pytest.mark.slow

POOL = [{"institution": "Large University"}] * 23 + [{"institution": "Middling College"}] * 11
POOL += [{"institution": "Lone Institute"}] * 2


def venue_of(papers, accepted, seed=0, rare=3, places=None):
    """The `accepted` best are accepted, and the first few are in a track of their own."""
    venue = with_deadline(simulate(seed, papers=papers, influence=0.25, leniency=1).venue)
    best = sorted(venue.papers, key=lambda paper: -paper.mean_rating)[:accepted]
    forums = (
        replace(
            d,
            submission=with_chair_roles(
                replace(d.submission, track="Rare" if place < rare else "Main"),
                [f"chair{place % 11}"],
                [],
            ),
            decision=replace(
                d.decision, accepted=d in best, label="Oral" if d in best[:rare] else ""
            )
            if accepted
            else None,
        )
        for place, d in enumerate(venue.papers)
    )
    venue = replace(venue, papers=tuple(forums), config=VenueConfig(places=places))
    return with_texts(venue, winning_words="our secret sauce")


def analysed(venue):
    regions = cycle(["Europe"] * 9 + ["Asia"] * 13 + ["Americas"] * 7 + ["Fiji"])
    groups = {"region": {paper.id: next(regions) for paper in venue.papers}}
    return analyze(venue, reports_of(venue), pool=POOL, groups=groups)


@pytest.fixture(scope="module")
def analysis():
    return analysed(venue_of(200, 60))


@pytest.fixture(scope="module")
def public(analysis):
    return for_public(analysis)


def everything_written(analysis):
    """But for the PNG files, which are pictures of the SVG files."""
    made = {name: make() for name, make in linked_files(analysis) if name[-3:] != "png"}
    slides = ZipFile(BytesIO(made.pop("slides.pptx")))
    parts = (slides.read(name) for name in slides.namelist() if name.endswith(".xml"))
    made["slides"] = re.sub(rb"<.*?>", b" ", b"".join(parts))
    files = map(bytes.decode, made.values())
    return "\n".join([render_analysis(analysis), as_json(analysis), *files])


def cells_of(analysis):
    results = [study.result for study in analysis.studies if study.result]
    results = [result for result in results if not result.quotes]
    cells = (cell for result in results for cell in (*result.cells(), *result.sample.values()))
    return [analysis.submissions, analysis.reviews, *cells]


def table_of(analysis, name):
    results = (study.result for study in analysis.studies if study.result)
    return next(table for result in results for table in result.tables if table.name == name)


def test_the_public_files_lack_what_the_chairs_files_have(analysis, public):
    own, published = everything_written(analysis), everything_written(public)
    for secret in (
        r"paper\d",
        r"Title \d",
        "secret sauce",
        "Lone Institute",
        "Rare",
        "Fiji",
    ):
        assert re.search(secret, own)
        assert not re.search(f"{secret}|person\\d", published)


def test_a_public_figure_is_exact_or_withheld(analysis, public):
    numbers = [cell for cell in cells_of(public) if isinstance(cell, int | Share | Estimate)]
    assert len(numbers) > 250
    assert set(map(id, numbers)) <= set(map(id, cells_of(analysis)))
    exact, shown = (json.loads(as_json(each)) for each in (analysis, public))
    for key in ("submissions", "reviews", "score_changes", "conformity"):
        assert shown[key] == exact[key]
    for key in ("funnel", "conformity", "agreement", "influence"):
        assert shown["studies"][key]["findings"] == exact["studies"][key]["findings"]


def texts_in(value):
    """Every string, wherever it stands, but for the labels that a table fits to its data."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, StudyTable) and value.labels != "fixed":
        yield from texts_in(replace(value, labels="fixed", rows=[row[1:] for row in value.rows]))
    elif is_dataclass(value):
        yield from texts_in([getattr(value, field.name) for field in fields(value)])
    elif isinstance(value, dict | list | tuple):
        for part in value.items() if isinstance(value, dict) else value:
            yield from texts_in(part)


@pytest.fixture(scope="module")
def wording(public):
    texts = {text for text in texts_in(public) if re.search(r"\d", text)}
    if_weak = {text.replace("is needed.", "is needed, so no estimate is given.") for text in texts}
    return texts | if_weak


def counted_sets(analysis):
    """The cases of each count that the analysis shows, as a share's two sides too."""
    for cell in cells_of(analysis):
        if isinstance(cell, Share):
            hits, total = (frozenset(count.cases) for count in (cell.hits, cell.total))
            yield from (hits, total, total - hits)
        elif isinstance(cell, int) and not (isinstance(cell, LeftOutCount) and cell < 10):
            yield frozenset(cell.cases)


@settings(max_examples=6, deadline=None)
@example(papers=54, share=0.91, rare=0, places=None, seed=0)
@example(papers=12, share=0.1, rare=0, places=None, seed=0)
@example(papers=90, share=0.3, rare=12, places={"Rare": 1, "Main": 20}, seed=0)
@given(
    papers=st.integers(3, 90),
    share=st.floats(0, 1),
    rare=st.integers(0, 15),
    places=st.sampled_from([None, 7, {"Rare": 1}]),
    seed=st.integers(1, 99),
)
def test_nothing_public_holds_a_figure_that_has_not_passed_the_rules(
    wording, papers, share, rare, places, seed
):
    whole = analysed(venue_of(papers, round(share * papers), seed, rare, places))
    shown = for_public(whole)

    # Pages, charts and files are made from this alone. A text with a digit in it must be the same
    # at another venue, or be one of the fixed ranges of the scale, and so holds no figure.
    ranges = re.compile(r"(Under |At least |−?[0-9.]+ to )−?[01](\.[2468])?")
    figures = {text for text in texts_in(shown) if re.search(r"\d", text)} - wording
    assert [text for text in figures if not ranges.fullmatch(text)] == []
    tables = (table for study in shown.studies if study.result for table in study.result.tables)
    for table in (table for table in tables if table.labels != "fixed" and table.rows):
        for row in (table.rows[0], table.rows[-1]):
            has_cases = any(isinstance(cell, int | Share | Estimate) and cell for cell in row)
            assert has_cases or row[0] in ("All", "Lower", "Higher", "The rest")

    assert all(cell.support >= 10 for cell in cells_of(shown) if isinstance(cell, Estimate))
    small = {cases for cases in counted_sets(whole) if 0 < len(cases) < 10}
    published = set(counted_sets(shown))
    assert not any(0 < len(cases) < 10 for cases in published)
    for total in published:
        parts = [part for part in published if part and part < total]
        assert not small & {total - part for part in parts}
        assert not small & {total - a - b for a, b in combinations(parts, 2) if a.isdisjoint(b)}


def test_the_line_is_withheld_where_it_is_the_mean_of_one_of_a_few():
    def line(papers, accepted):
        version = for_public(analyze(venue_of(papers, accepted, rare=0)))
        return table_of(version, "acceptance_lines").rows[0][1]

    assert line(54, 49) == line(12, 1) == Withheld()
    assert 5 < line(54, 20).value < 7


def test_a_withheld_row_stays_unless_its_label_would_tell(analysis, public):
    def labels(version, name):
        return [row[0] for row in table_of(version, name).rows]

    for name in ("before_after", "funnel", "audit", "changes_by_gap", "mismatch_by_score"):
        assert labels(public, name) == labels(analysis, name)
    assert labels(public, "pool_institution") == ["Large University", "The rest"]
    lowest, *inner, highest = labels(public, "decisions_by_score")
    assert (lowest, highest) == ("Lower", "Higher")
    assert "|".join(inner) in "|".join(labels(analysis, "decisions_by_score"))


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


@pytest.mark.parametrize(
    ("falls", "unknown", "shown"),
    [
        (14, 11, [63, 14, 312, 11]),
        (0, 0, [63, 0, 337, 0]),
        (4, 0, [63, None, None, 0]),
        (14, 3, [63, 14, 320, None]),
        (1, 1, [63, None, None, None]),
    ],
)
def test_a_small_count_is_withheld_with_the_one_that_would_give_it_back(falls, unknown, shown):
    view = published(with_moves(63, falls, unknown))
    study = view["studies"]["score_changes"]
    assert (view["reviews"], list(view["score_changes"].values())) == (400, shown)
    assert [row["Reviews"] for row in study["tables"]["score_changes"]] == [63, shown[2], shown[1]]
    # The mean change is the rises less the falls, over all that are known.
    assert (study["figures"]["mean_change"] is None) == (None in shown[:3])
    assert study["figures"]["increase_share"]["estimate"] == round(63 / (400 - unknown), 6)


def test_a_few_desk_rejections_take_no_other_figure_with_them():
    venue = venue_of(200, 100, rare=40)
    rejected = (
        replace(d, submission=replace(d.submission, id=f"x{d.id}", status=Status.DESK_REJECTED))
        for d in venue.papers[:3]
    )
    more = tuple(replace(d, threads=(), decision=None) for d in rejected)
    whole = analyze(replace(venue, papers=venue.papers + more))

    own, shown = json.loads(as_json(whole)), published(whole)

    assert shown["studies"]["funnel"]["withheld"] == ["desk_rejected"]
    assert shown["groups"] == own["groups"]
    assert shown["studies"]["decisions"]["figures"]["accepted"]["estimate"] == 0.5


def test_a_tiny_group_costs_only_the_next_smallest_its_figures(analysis, public):
    own, shown = (json.loads(as_json(each))["groups"]["region"] for each in (analysis, public))
    assert (shown["Asia"], shown["Europe"]) == (own["Asia"], own["Europe"])
    assert shown["Americas"]["accepted"] is None


def test_what_is_withheld_is_called_so_in_words_charts_and_files():
    public = for_public(with_moves(63, 4))
    study = json.loads(as_json(public))["studies"]["score_changes"]
    assert "decrease" in study["withheld"]
    assert study["findings"][0].startswith(
        "In the rebuttal, 63 of the ratings rose, [withheld] fell"
    )
    assert study["findings"][1].startswith("Withheld, since")
    lowered = study["tables"]["score_changes"][2]
    assert (lowered["Reviews"], lowered["Withheld"]) == (None, "Reviews; Share")
    assert ">withheld<" in draw(table_of(public, "score_changes"))
    assert "“?” is withheld" in draw(table_of(public, "decisions_by_score"))


def test_a_venue_of_a_few_submissions_has_no_public_number():
    cells = cells_of(for_public(analyze(simulate(papers=6).venue)))
    assert not any(isinstance(cell, int | Share | Estimate) for cell in cells)


def test_a_count_that_has_forgotten_its_cases_is_never_published(analysis):
    cells = cells_of(for_public(decode(Analysis, encode(analysis))))
    assert not any(isinstance(cell, int | Share) for cell in cells)
