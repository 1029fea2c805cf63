import csv
from dataclasses import replace
from functools import partial
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
import resvg_py
from bs4 import BeautifulSoup
from pptx import Presentation
from support.accessibility import assert_accessible
from support.browser import chromium
from support.openreview import VENUE
from support.service import PAGES, cli
from support.simulated_scores import simulate, with_deadline, with_reviews
from support.simulated_texts import reports_of, with_texts

from chairside.analytics.pages.analysis import render_analysis, table_as_csv, write_files
from chairside.analytics.pages.charts import as_png
from chairside.analytics.pages.findings import in_sentence
from chairside.analytics.studies.disclosure import for_public
from chairside.analytics.studies.results import Estimate, Share, StudyTable, Withheld
from chairside.analytics.studies.suite import analyze

HOSTILE = '=1+1</svg><img src=x onerror="document.title=1">{up}'
LONG = "Reinforcement learning, planning and neurosymbolic representations"
MISPLACED = """() => [...document.querySelectorAll("svg")].filter(svg => svg.checkVisibility())
    .flatMap(svg => {
        const frame = svg.getBoundingClientRect(), texts = [...svg.querySelectorAll("text")];
        const boxes = texts.map(text => text.getBoundingClientRect());
        const isShrunk = matchMedia("print").matches && svg.closest(".report");
        const apart = (a, b) => a.right < b.left + 1 || b.right < a.left + 1
            || a.bottom < b.top + 4 || b.bottom < a.top + 4;
        return texts.filter((text, place) => {
            const box = boxes[place];
            return frame.right > innerWidth || box.height < (isShrunk ? 4 : 9)
                || box.left < frame.left - 1 || box.right > frame.right + 1
                || box.top < frame.top - 2 || box.bottom > frame.bottom + 2
                || boxes.slice(0, place).some(other => !apart(box, other));
        }).map(text => `${svg.ariaLabel}: ${text.textContent}`);
    })"""


@pytest.fixture(scope="module")
def analysis():
    venue = with_texts(simulate(papers=200, influence=0.25, leniency=1, tracks=2).venue)
    venue = with_reviews(venue, lambda r: replace(r, aspects={HOSTILE: r.aspects["clarity"]}))
    tracks = [LONG, HOSTILE + "\x0b" + "W" * 60]
    papers = (
        replace(d, submission=replace(d.submission, title=HOSTILE, track=tracks[place % 2]))
        for place, d in enumerate(with_deadline(venue).papers)
    )
    venue = replace(venue, name=HOSTILE, papers=tuple(papers))
    groups = {HOSTILE: {d.id: tracks[place % 3 == 0] for place, d in enumerate(venue.papers)}}
    return analyze(venue, reports_of(venue), pool=[{"country": HOSTILE}] * 10, groups=groups)


@pytest.fixture(scope="module")
def folder(analysis, tmp_path_factory):
    write_files(analysis, folder := tmp_path_factory.mktemp("analysis"))
    (folder / "public.html").write_text(render_analysis(for_public(analysis)), encoding="utf-8")
    return folder


@pytest.mark.slow
def test_the_page_stands_alone_and_its_charts_fit_a_phone_a_desk_and_paper(folder):
    with chromium() as browser:
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        for name in ("public.html", "analysis.html"):
            page.goto((folder / name).as_uri())
            for media, width in (("print", 673), ("screen", 1200), ("screen", 390)):
                page.emulate_media(media=media)
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width
                assert page.evaluate(MISPLACED) == []
        assert len(requests) == 2
        assert page.inner_text("h1") == HOSTILE
        assert page.locator("img, script").count() == 0
        assert page.locator("section[id]:not(#not-studied, :has(.phone svg))").count() == 0
        assert LONG in " ".join(page.locator("#funnel .phone text").all_text_contents())


def test_each_table_and_chart_has_its_files_linked_beside_it(folder):
    page = BeautifulSoup((folder / "analysis.html").read_text("utf-8"), "html.parser")
    for figure in page.select("figure"):
        files = {link.text: folder / link["href"] for link in figure.select("a[download]")}
        assert list(files) == (["SVG", "PNG", "CSV"] if figure.svg else ["CSV"])
        assert files["CSV"].is_file()
        if figure.svg:
            assert HOSTILE in "".join(ElementTree.parse(files["SVG"]).getroot().itertext())
            assert files["PNG"].read_bytes().startswith(b"\x89PNG")


def test_the_report_and_the_slides_give_the_same_few_findings(analysis, folder):
    page = BeautifulSoup((folder / "analysis.html").read_text("utf-8"), "html.parser")
    items = page.select(".report li")
    assert 8 <= len(items) <= 10
    assert all(len(item.select("svg")) == 1 for item in items)
    assert sum(len(item.p.text.split()) for item in items) < 450
    path = folder / page.select_one(".report a[download]")["href"]
    title, *slides = Presentation(path).slides
    assert "Confidential" in title.placeholders[1].text
    for item, slide in zip(items, slides, strict=True):
        question, answer, chart = slide.shapes
        assert question.text == item.h3.text
        assert answer.text.split() == item.p.text.split()[:-1]
        assert chart.image.ext == "png"
    assert {entry.date_time[0] for entry in ZipFile(path).infolist()} == {1980}


def test_a_png_has_its_words_on_a_machine_without_fonts(analysis, monkeypatch):
    bare = partial(resvg_py.svg_to_bytes, skip_system_fonts=True)
    monkeypatch.setattr(resvg_py, "svg_to_bytes", bare)
    table = analysis.studies[0].result.tables[0]
    assert as_png(table, "One venue") != as_png(table, "Another")


def test_the_served_page_is_accessible_and_its_links_download(live, url):
    cli("venue", "analyze", VENUE)
    live.settle()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.set_default_timeout(120_000)
        page.goto(f"{url}{PAGES}/analysis")
        page.goto(cli("link", "pat@example.org").strip().replace(live.settings.public_url, url))
        page.get_by_role("button", name="Sign in").click()
        page.get_by_text("What the rebuttal did is missing").wait_for()
        assert_accessible(page)
        with page.expect_download() as download:
            page.get_by_role("link", name="PNG of “Submissions by stage”").press("Enter")
        assert download.value.suggested_filename == "funnel.png"
        assert download.value.path().read_bytes().startswith(b"\x89PNG")
    cora = live.browser("cora@example.org")
    assert "Submitted,4" in cora.get(f"{PAGES}/analysis/tables/funnel.csv").text
    assert cora.get(f"{PAGES}/analysis/tables/absent.csv").status_code == 404
    page = cora.get(f"{PAGES}/analysis").text
    assert '"/assets/analysis.css"' in page
    assert not any(inline in page for inline in ("<style", " style=", "<script>"))


def test_every_table_is_a_csv_file_without_formulas(analysis, folder):
    results = [study.result for study in analysis.studies if study.result]
    tables = [table for result in results for table in (*result.tables, *result.listings)]
    assert len(list((folder / "tables").iterdir())) == len(tables)
    for table in tables:
        with (folder / "tables" / f"{table.name}.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.reader(file))
        assert len(rows) == len(table.rows) + 1
        assert not any(cell.startswith("=") for row in rows for cell in row)
        assert not any("−" in cell for row in rows for cell in row)


def test_a_spreadsheet_reads_negative_labels_as_numbers():
    table = StudyTable("t", "T", ["Before", "−1"], [["−1.5", 3], ["−2 to −1", 4], ["−x", 5]])
    assert table_as_csv(table).split("\r\n") == [
        "Before,-1",
        "-1.5,3",
        "from -2 to -1,4",
        "'-x,5",
        "",
    ]


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        (1200, "1,200"),
        (Estimate(0.16321, 99, 0.14652, 0.17989), "0.163 (0.147 to 0.180)"),
        (Estimate(0.16, 99, 0.15, 0.18), "0.16 (0.15 to 0.18)"),
        (Estimate(-0.001, 99, -1.2, 1.21), "0.0 (−1.2 to 1.2)"),
        (Share(7, 40), "18% (9% to 32%)"),
        (Withheld(), "[withheld]"),
    ],
)
def test_numbers_have_the_digits_that_they_deserve(cell, words):
    assert in_sentence(cell) == words
