"""The cycle's pages as files, in a browser."""

import csv
import re
from urllib.parse import urlsplit

import pytest
from support.accessibility import assert_accessible
from support.browser import chromium
from support.cycles import assignment, chaired, meta_review, panel
from support.factories import day, venue
from support.reports import flagged_report

from chairside.analytics.pages.progress import ReminderWording, merge_file
from chairside.analytics.progress.tasks import pending_tasks_of
from chairside.analytics.triage.thresholds import FlagThresholds
from chairside.core.records import Export
from chairside.workers.static_site import write_reports

TITLE = '=1+1 "quoted" <b>[name]</b> $& é'


@pytest.fixture
def written(tmp_path):
    named = {"name": "@Zoë", "email": "zoe@example.org", "due": day(10)}
    whole = venue(
        *(chaired(f"p{n}", number=n, title=TITLE) for n in (1, 2, 3)),
        *(record for n in (1, 2, 3) for record in panel(f"p{n}", [4, 6])),
        *(assignment("zoe", id, **named) for id in ("p1", "p2")),
        meta_review("p3"),
        show_names=True,
        min_reviews=3,
    )
    thresholds = FlagThresholds.of(whole)
    reports = [flagged_report(whole, paper, thresholds) for paper in whole.papers]
    return write_reports(whole, Export(), reports, tmp_path)


def test_every_link_leads_to_a_file(written, tmp_path):
    pages = list(tmp_path.rglob("*.html"))
    assert {"chase", "area-chairs"} <= {page.parent.name for page in pages}
    for page in pages:
        for link in re.findall(r'(?:href|src)="([^"#][^"]*)"', page.read_text()):
            parts = urlsplit(link)
            assert parts.scheme or (page.parent / parts.path).exists(), (page, link)


def test_the_browser_makes_the_same_mail_merge_as_the_service(written, tmp_path):
    wording = ReminderWording("Late: [submissions]", "[name], please:\n[submissions]")
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.goto((tmp_path / "chase.html").as_uri())
        page.get_by_role("link", name="Need an emergency reviewer").click()
        assert_accessible(page)
        page.get_by_role("link", name="Late reviews").click()
        page.get_by_label("Select all rows").check()
        page.get_by_role("button", name="Draft a reminder").click()
        page.get_by_label("Subject").fill(wording.subject)
        page.get_by_label("Message").fill(wording.message)
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        with page.expect_download() as download:
            page.get_by_role("button", name="Save as a file").click()
        saved = download.value.path().read_text("utf-8-sig")
    pending_tasks = sorted(
        pending_tasks_of(written, None), key=lambda pending_task: pending_task.entry.number
    )
    expected = merge_file(
        wording,
        [pending_task for pending_task in pending_tasks if pending_task.task.owes == "review"],
    )
    assert list(csv.reader(saved.splitlines())) == list(csv.reader(expected[1:].splitlines()))
