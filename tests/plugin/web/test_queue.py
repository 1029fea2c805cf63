"""The service searches, filters, sorts and pages the queue, and sends one page of rows."""

import json
import re

import pytest
from playwright.sync_api import expect
from support.committee import Committee, signed_in_page
from support.service import PAGES

from chairside.analytics.pages.filters import QueueView


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr(QueueView, "ROWS_A_PAGE", 2)
    with Committee() as committee:
        committee.settle()
        yield committee


def test_a_page_holds_its_own_rows_and_nothing_of_hidden_submissions(service):
    def found(person, query):
        page = service.get(person, f"?{query}").text
        order = json.loads(re.search("data-ids='(.*?)'", page)[1])
        return "".join(re.findall(r'<tr .*?data-id="p(\d)"', page)), "".join(id[1] for id in order)

    assert found("pat", "sort=-mean_rating") == ("41", "412536")
    assert found("pat", "sort=submission&page=2") == ("34", "123456")
    assert found("pat", "sort=submission&at=p5")[0] == "56"
    assert found("pat", "sort=submission&page=all")[0] == "123456"
    assert found("pat", "sort=submission&page=-4&q=Submission5+%232") == ("25", "25")
    assert found("cora", "sort=submission&at=p1") == ("23", "23456")
    assert found("bea", "q=%231&sort=signal_none&page=%00") == ("", "")


def test_the_controls_and_the_steps_work_across_pages(service, url):
    with signed_in_page(service, url, "pat") as page:
        rows = page.locator("#queue tbody a")
        page.get_by_role("button", name="Submission", exact=True).click()
        expect(rows).to_have_text(["Study number 1", "Study number 2"])
        page.get_by_role("searchbox").press_sequentially("#2 #3 #5")
        expect(page.locator("#shown")).to_have_text("Showing 1 to 2 of 3")
        page.keyboard.press("Enter")
        page.keyboard.press("j")
        page.keyboard.press("j")
        expect(page.get_by_role("link", name="Study number 5")).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator("#position")).to_have_text("3 of 3")
        page.get_by_role("link", name="Previous").click()
        expect(page.locator("#position")).to_have_text("2 of 3")
        page.get_by_role("link", name="Attention queue").click()
        expect(page.get_by_role("link", name="Study number 3")).to_be_focused()
        expect(rows).to_have_text(["Study number 2", "Study number 3"])

        page.goto(f"{url}{PAGES}/submission?id=p5&view=sort%3D-submission")
        page.get_by_role("link", name="Next").click()
        expect(page.locator("h1")).to_have_text("Study number 4")
        page.get_by_role("link", name="Attention queue").click()
        expect(rows).to_have_text(["Study number 4", "Study number 3"])
        page.context.clear_cookies()
        page.get_by_role("link", name="Next page").click()
        page.wait_for_url("**/sign-in")
