import csv
from dataclasses import replace

import pytest
from support.browser import chromium
from support.simulated_scores import simulate, with_reviews
from support.simulated_texts import reports_of, with_texts

from chairside.analytics.analysis.files import write_files
from chairside.analytics.analysis.page import render_page
from chairside.analytics.analysis.statements import in_sentence
from chairside.analytics.analysis.suite import analyze
from chairside.analytics.reports.pages import Links
from chairside.analytics.studies.common.values import Estimate, Rounded, Share, Withheld

HOSTILE = '=1+1</svg><img src=x onerror="document.title=1">{up}'


@pytest.fixture(scope="module")
def analysis():
    venue = with_texts(simulate(papers=200, influence=0.25, leniency=1, tracks=2).venue)
    venue = with_reviews(venue, lambda r: replace(r, aspects={HOSTILE: r.aspects["clarity"]}))
    dossiers = (
        replace(d, submission=replace(d.submission, title=HOSTILE, track=HOSTILE + d.id[-1] * 60))
        for d in venue.dossiers
    )
    venue = replace(venue, name=HOSTILE, dossiers=tuple(dossiers))
    return analyze(venue, reports_of(venue), pool=[{"country": HOSTILE}] * 10)


def test_the_page_stands_alone_keeps_text_as_text_and_its_labels_inside(analysis, tmp_path):
    write_files(analysis, tmp_path)
    with chromium() as browser:
        page, requests = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "analysis.html").as_uri())

        assert len(requests) == 1
        assert page.inner_text("h1") == HOSTILE
        assert page.locator("img, script").count() == 0
        assert page.locator("section[id]:not(:has(svg))").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        outside = """texts => texts.filter(text => {
            const box = text.getBBox(), view = text.ownerSVGElement.viewBox.baseVal;
            return box.x < -1 || box.x + box.width > view.width + 1 || box.y > view.height;
        }).map(text => text.textContent)"""
        assert page.eval_on_selector_all("svg text", outside) == []


def test_a_served_page_needs_nothing_that_a_strict_policy_forbids(analysis):
    page = render_page(analysis, Links("/assets", "/", str))
    assert '"/assets/analysis.css"' in page
    assert not any(inline in page for inline in ("<style", " style=", "<script"))


def test_every_table_is_a_csv_file_without_formulas(analysis, tmp_path):
    write_files(analysis, tmp_path)
    results = [study.result for study in analysis.studies]
    tables = [table for result in results for table in (*result.tables, *result.listings)]
    assert len(list((tmp_path / "tables").iterdir())) == len(tables)
    for table in tables:
        with (tmp_path / "tables" / f"{table.name}.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.reader(file))
        assert len(rows) == len(table.rows) + 1
        assert not any(cell.startswith("=") for row in rows for cell in row)


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        (1200, "1,200"),
        (Estimate(0.16321, 99, 0.14652, 0.17989), "0.163 (0.147 to 0.180)"),
        (Estimate(0.16, 99, 0.15, 0.18), "0.16 (0.15 to 0.18)"),
        (Estimate(-0.001, 99, -1.2, 1.21), "0.0 (−1.2 to 1.2)"),
        (Share(7, 40), "18% (9% to 32%)"),
        (Rounded(1230), "about 1,230"),
        (Withheld(is_count=True), "fewer than 10"),
    ],
)
def test_numbers_have_the_digits_that_they_deserve(cell, words):
    assert in_sentence(cell) == words
