"""A worker makes a large workbook, while the chair's browser waits for it."""

from datetime import timedelta
from io import BytesIO

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect
from support.committee import Committee, signed_in_page, words

from chairside.core.db import jobs
from chairside.core.db.jobs import JobKind
from chairside.plugin.web import downloads


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr(downloads, "_MOST_MADE_AT_ONCE", 3)
    with Committee() as committee:
        committee.settle()
        yield committee


def ids_in(content):
    sheet = load_workbook(BytesIO(content))["submissions"]
    return "".join(sorted(row[0].value[1] for row in sheet.iter_rows(min_row=2)))


def ask(service, person):
    return service.get(person, "tables.xlsx")


def test_a_small_workbook_comes_at_once_and_a_large_one_from_a_worker(service):
    assert ids_in(ask(service, "bea").data) == "456"
    assert [ask(service, person).status_code for person in ("pat", "pat", "cora")] == [202] * 3
    service.settle()
    assert ids_in(ask(service, "cora").data) == "23456"
    assert ids_in(ask(service, "pat").data) == "123456"
    assert ask(service, "pat").status_code == 202


def test_a_conflict_that_arrives_in_between_holds(service):
    ask(service, "pat")
    service.settle()
    service.add(service.paper(4, conflicts=service.people("pat")))
    service.settle()
    assert ask(service, "pat").status_code == 202
    service.settle()
    assert ids_in(ask(service, "pat").data) == "12356"


def test_a_workbook_that_nobody_fetched_is_not_sent_later(service, monkeypatch):
    ask(service, "pat")
    service.settle()
    monkeypatch.setattr(downloads, "_KEPT", timedelta(0))
    assert ask(service, "pat").status_code == 202


def test_the_waiting_ends_if_the_workbook_cannot_be_made(service, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(downloads, "tables_as_workbook", lambda *arguments: 1 / 0)
        ask(service, "pat")
        for _ in range(jobs.MAX_ATTEMPTS):
            service.let_time_pass()
            service.run(JobKind.WORKBOOK)
    assert "The workbook could not be made" in words(ask(service, "pat"))
    service.settle()
    assert ids_in(ask(service, "pat").data) == "123456"


def test_the_download_starts_by_itself(service, url, monkeypatch):
    monkeypatch.setattr(downloads, "_SECONDS_BETWEEN_LOOKS", "1")
    with signed_in_page(service, url, "pat") as page:
        with page.expect_download() as table:
            page.get_by_role("link", name="reviews.csv").click()
        with page.expect_download() as workbook:
            page.get_by_role("link", name="tables.xlsx").click()
            expect(page.locator("h1")).to_have_text("Your workbook is being made")
            service.settle()
        assert table.value.suggested_filename == "reviews.csv"
        assert ids_in(workbook.value.path().read_bytes()) == "123456"
