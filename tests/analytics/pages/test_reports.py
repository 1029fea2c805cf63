"""The static pages, as a chair uses them in Chromium."""

import csv

import pytest
from click.testing import CliRunner
from support.browser import chromium
from support.factories import PLAIN_TEXT

from chairside.cli.main import main

SCRIPT = "</template></script><img src=x onerror=\"document.title='run'\">"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    with (folder / "reviews.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(
            ["submission_id", "title", "track", "rating", "text", "response", "review_id"]
        )
        for paper in range(130):
            for place, rating in enumerate((3 + paper % 5, 3 + paper % 4, 4 + paper % 3)):
                track = "Theory" if paper % 2 else "Systems"
                table.writerow(
                    [paper, f"Étude {paper}", track, rating, PLAIN_TEXT, "", f"{paper}-{place}"]
                )
        table.writerow(["../evil", f"={SCRIPT}", SCRIPT, 5, f"{PLAIN_TEXT} {SCRIPT}", SCRIPT, "e"])
    signals = [("0-0", "Score", 0.9), ("1-0", "Score", 0.2), ("1-2", SCRIPT[:40], "=1+1")]
    with (folder / "signals.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("review_id", "name", "value"), *signals])
    arguments = ["report", str(folder / "reviews.csv"), "--out", str(folder / "out")]
    arguments += ["--signals", str(folder / "signals.csv")]
    result = CliRunner().invoke(main, arguments, env={"CHAIRSIDE_HOME": str(folder / "home")})
    assert result.exit_code == 0, result.output
    return folder / "out"


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser, site):
    context = browser.new_context(offline=True)
    page = context.new_page()
    faults = []
    page.on("pageerror", faults.append)
    page.on("requestfailed", faults.append)
    page.goto((site / "index.html").as_uri())
    yield page
    context.close()
    assert faults == []


def titles(page):
    return page.locator("#queue tbody a").all_inner_texts()


def test_the_queue_pages_searches_and_filters(page):
    assert len(titles(page)) == 100
    page.get_by_role("link", name="Next page").click()
    assert (len(titles(page)), page.inner_text("#shown")) == (31, "Showing 101 to 131 of 131")
    page.get_by_role("link", name="Show all").click()
    assert len(titles(page)) == 131
    page.fill("[name=q]", "etude 12")
    page.select_option("[name=track]", "Theory")
    assert set(titles(page)) == {f"Étude {number}" for number in (121, 123, 125, 127, 129)}
    page.fill("[name=q]", "no such thing")
    assert page.inner_text("#shown") == "No submission matches."


def test_a_reason_shows_as_many_rows_as_it_counts(page):
    chip = page.locator(".chips label", has_text="Borderline")
    chip.click()
    assert len(titles(page)) == int(chip.locator("b").inner_text()) > 0


def test_an_outside_signal_is_a_column_and_a_filter(page, site):
    page.get_by_label("Score at least").fill("0.5")
    assert titles(page) == ["Étude 0"]
    page.get_by_label("Score at least").fill("")
    page.select_option("select[data-signal]", "=1+1")
    assert titles(page) == ["Étude 1"]
    table = (site / "reviews.csv").read_text(encoding="utf-8")
    assert "signal_Score" in table
    assert ",=1+1" not in table


def test_the_queue_sorts_both_ways(page):
    for is_descending in (False, True):
        page.get_by_role("button", name="Mean rating").click()
        means = list(map(float, page.locator("[data-label=Mean] b").all_inner_texts()))
        assert means == sorted(means, reverse=is_descending)
        assert means[0] != means[-1]


def test_script_stays_text_and_a_formula_too(page, site):
    page.fill("[name=q]", "evil")
    assert titles(page) == [f"={SCRIPT}"]
    page.click("#queue tbody a")
    assert page.url.startswith((site / "submissions").as_uri())
    assert page.inner_text("h1") == f"={SCRIPT}"
    assert page.text_content(".review").count(SCRIPT) >= 2
    assert page.locator("img").count() == 0
    with (site / "submissions.csv").open(encoding="utf-8") as file:
        assert f"'={SCRIPT}" in [row["title"] for row in csv.DictReader(file)]


def test_both_pages_fit_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.click("#queue tbody a")
    page.wait_for_selector(".review")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
