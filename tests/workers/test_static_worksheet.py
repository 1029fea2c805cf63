import csv
import re
from collections import Counter

import pytest
from playwright.sync_api import expect
from support.browser import chromium
from support.committee import words
from support.exports import paper_note, review_note, write_notes
from support.factories import PLAIN_TEXT
from support.service import cli


@pytest.fixture
def table(tmp_path):
    """Sixty submissions in Main, which fill two pages, and four in Short."""
    rows = [("submission_id", "title", "track", "reviewer_id", "rating", "text")]
    for n in range(64):
        track, rating = ("Main", 2 if n > 5 else 10 - n) if n < 60 else ("Short", n - 58)
        text = PLAIN_TEXT if n == 2 else ""
        rows += [
            (f"s{n}", f"<i>Study</i> {n}", track, f"r{(n + k) % 8}", rating, text) for k in (0, 3)
        ]
    with (path := tmp_path / "reviews.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def test_the_folder_has_a_worksheet_and_scorecards_whose_links_all_lead_somewhere(table, tmp_path):
    (config := tmp_path / "venue.toml").write_text("scorecards = true\nplaces = 50")
    out = tmp_path / "out"
    cli(
        "report",
        table,
        "--out",
        out,
        "--config",
        config,
        "--places",
        "main=3",
        "--places",
        "Short=2",
    )
    first = (out / "worksheet.html").read_text()
    assert "60 submissions for 3 places. 2 are above the line of 8, 57 below it" in words(first)
    assert "All concerns" in first
    with (out / "submissions.csv").open() as file:
        sides = Counter((row["track"], row["side"]) for row in csv.DictReader(file))
    assert (sides["Main", "above"], sides["Short", "above"], sides["Short", "tied"]) == (2, 1, 1)
    pages = [*out.glob("worksheet/*"), *out.glob("reviewers/*"), out / "worksheet.html"]
    listed = set()
    for page in [*pages, out / "reviewers.html"]:
        text = page.read_text()
        assert "<i>" not in text
        assert 'method="post"' not in text
        assert all(
            (page.parent / link).is_file() for link in re.findall(r'href="([\w./-]+)["#]', text)
        )
        listed.update(re.findall(r'id="at-(\w+)"', text))
    assert len(listed) == 64

    cli("report", table, "--out", out)
    assert "No places are set" in (out / "worksheet.html").read_text()
    assert not list(out.glob("reviewers*.html")) + list(out.glob("reviewers/*"))


@pytest.mark.slow
def test_the_folders_queue_and_worksheet_are_filtered_by_subject_area(tmp_path):
    notes = []
    for n, areas in enumerate((["Vision", "Theory"], ["Theory"], ["Vision"], []), start=1):
        fields = dict(zip(("primary_area", "secondary_area"), areas, strict=False))
        notes += [paper_note(n, **fields), review_note(f"r{n}", n, paper=n)]
    cli("report", write_notes(tmp_path / "notes.jsonl", notes), "--out", tmp_path / "out")
    with chromium() as browser:
        tab = browser.new_page()
        tab.goto((tmp_path / "out/index.html").as_uri())
        tab.get_by_label("Subject area").select_option("Theory")
        expect(tab.locator("#queue tbody tr")).to_have_count(2)
        tab.get_by_role("link", name="Decisions").click()
        tab.get_by_text("Counts by subject area").click()
        tab.get_by_role("link", name="Vision").click()
        expect(tab.locator(".case:visible h3")).to_have_text(["Paper 3", "Paper 1"])
        tab.get_by_role("searchbox").fill("#1 #2")
        expect(tab.locator(".case:visible h3")).to_have_text(["Paper 1"])


def test_a_misspelt_track_is_refused(table, tmp_path):
    message = cli("report", table, "--out", tmp_path / "out", "--places", "Mian=3", status=2)
    assert "The tracks are 'Main', 'Short'." in " ".join(message.split())
