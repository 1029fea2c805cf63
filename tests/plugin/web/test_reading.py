"""Reading and moving about in the service, where chairs differ and the policy is strict."""

import csv
import io

import pytest
from playwright.sync_api import expect
from support.accessibility import assert_accessible
from support.browser import chromium
from support.conference import content
from support.openreview import CHAIRS, VENUE
from support.service import PAGES, cli

PAPER = f"{VENUE}/Submission3"
ALIGNED = r"$$\begin{align}a&=\color{red}b\\c&=d\end{align}$$"


def comment(openreview, signer, readers, text):
    note = {
        "forum": "paper3",
        "replyto": "paper3",
        "signatures": [f"{PAPER}/{signer}"],
        "readers": [CHAIRS, *(f"{PAPER}/{reader}" for reader in readers)],
        "content": content(comment=text),
    }
    return openreview.edit(f"{PAPER}/-/Official_Comment", note)


def test_each_chair_gets_the_comments_and_reviews_that_they_may_read(live, openreview):
    live.send(comment(openreview, "Area_Chair_a1", ["Area_Chairs", "Reviewers"], "Please discuss."))
    live.send(comment(openreview, "Authors", ["Area_Chairs", "Authors"], "Secret plea"))
    live.send(comment(openreview, "Reviewer_r1", [], "Secret worry"))
    live.settle()
    for person, withheld, papers in (("pat", 2, "123456"), ("arun", 1, "23")):
        browser = live.browser(f"{person}@example.org")
        page = browser.get(f"{PAGES}/submission?id=paper3").text
        assert ("Please discuss." in page, "Secret" in page) == (True, False)
        assert page.count("A comment for chairs alone") == withheld
        rows = csv.DictReader(io.StringIO(browser.get(f"{PAGES}/reviews.csv").text))
        assert {row["submission_id"][-1] for row in rows} == set(papers)


def test_the_view_outlasts_handling_a_flag(live, openreview, url):
    live.send(comment(openreview, "Area_Chair_a1", ["Area_Chairs", "Reviewers"], ALIGNED))
    live.settle()
    with chromium() as browser:
        page, complaints = browser.new_page(), []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.goto(cli("link", "pat@example.org").strip().replace(live.settings.public_url, url))
        page.get_by_role("button", name="Sign in").click()
        page.goto(f"{url}{PAGES}/?reason=disagreement&sort=-submission")
        assert_accessible(page)
        page.locator("#queue").get_by_role("link", name="Study number 3").click()
        expect(page.locator("#discussion math")).to_be_visible()
        flag = page.locator(".flags li", has_text="Reviewers far apart")
        page.set_viewport_size({"width": 390, "height": 664})
        flag.evaluate("flag => scrollBy(0, flag.getBoundingClientRect().top - 150)")
        flag.get_by_role("button", name="Mark as handled").click()
        page.get_by_text("Handled by Pat Example").wait_for()
        page.wait_for_load_state()
        assert flag.bounding_box()["y"] == pytest.approx(150, abs=2)
        expect(page.locator("#position")).to_have_text("1 of 3")
        assert_accessible(page)
        page.get_by_role("link", name="Attention queue").click()
        expect(page.locator("#queue tbody a")).to_have_text(["Study number 2", "Study number 1"])
        expect(page.locator("#queue tbody a").first).to_be_focused()
    assert complaints == []
