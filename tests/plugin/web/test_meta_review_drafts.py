"""The draft of a meta-review and the marks on concerns, over the table that the model makes."""

import csv
import io

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from support import concerns
from support.accessibility import assert_accessible
from support.committee import Committee, signed_in_page
from support.factories import comment, review
from support.service import PAGES, cli

from chairside.plugin.service.meta_review_drafts import MetaReviewDraft

BLANK = MetaReviewDraft().version


@pytest.fixture
def service(mailbox):
    with Committee(ratings={1: ()}) as committee:
        committee.add(*concerns.exchange())
        committee.settle()
        yield committee


def page(service, person):
    return BeautifulSoup(service.get(person, "submission?id=p1").text, "html.parser")


def row(service, words, person="arun"):
    rows = page(service, person).select("#concerns tbody tr")
    return next(row for row in rows if words in row.select_one(".point").text)


def mark(service, words, verdict):
    point = row(service, words)["data-point"]
    assert (
        service.post("arun", "concern-mark?id=p1", point=point, verdict=verdict).status_code == 200
    )


def pressed(row):
    return [button["value"] for button in row.select('[aria-pressed="true"]')]


def save(service, person, text, seen=BLANK, **more):
    return service.post(person, "meta-review?id=p1", text=text, seen=seen, **more)


def test_only_the_submission_s_chairs_write_on_it(service):
    point = row(service, concerns.PROOF)["data-point"]
    for person in ("cora", "bea"):
        assert save(service, person, "Mine").status_code == 404
        assert service.post(person, "concern-mark?id=p1", point=point).status_code == 404
        assert service.get(person, f"concern-answer?id=p1&point={point}").status_code == 404
        assert service.post(person, f"concern-answer?id=p1&point={point}").status_code == 404
        assert concerns.PROOF not in service.get(person, "concerns.csv").text


def test_a_draft_is_its_writer_s_until_shared_and_is_never_shared_downwards(service):
    seen = save(service, "arun", "Arun's words").json["seen"]
    mark(service, concerns.PROOF, "decisive")
    assert "Arun's words" not in page(service, "pat").text
    assert "Arun Example: decisive" not in page(service, "pat").text
    save(service, "arun", "Arun's words", seen, shared="on")
    save(service, "pat", "Pat's words", shared="on")
    assert "Arun's words" in page(service, "pat").text
    assert "Arun Example: decisive" in row(service, concerns.PROOF, "sam").text
    assert "Pat's words" not in page(service, "arun").text


def test_a_second_window_does_not_overwrite_the_first(service):
    save(service, "arun", "First")
    refusal = save(service, "arun", "Second")
    assert (refusal.status_code, refusal.json["other_text"]) == (409, "First")


def test_a_mark_outlasts_replies_and_says_when_its_point_changes(service):
    mark(service, concerns.BASELINES, "resolved")
    mark(service, concerns.PROOF, "decisive")
    edited = concerns.REVIEW.replace(concerns.WHY, "Random pruning is missing as well.")
    service.add(review(1, 4, on=7, text=edited), comment("more", "reply", on=8))
    service.settle()
    kept, changed = row(service, concerns.PROOF), row(service, "magnitude pruning")
    assert (pressed(kept), pressed(changed)) == (["decisive"], ["resolved"])
    assert "has changed" in changed.text and "has changed" not in kept.text
    service.add(review(1, 4, on=9, text=f"Weaknesses:\n\n- {concerns.PROOF}"))
    service.settle()
    assert "marked as resolved is no longer in their review" in page(service, "arun").text


def test_a_chair_corrects_an_answer_for_themselves(service):
    address = f"concern-answer?id=p1&point={row(service, concerns.BASELINES)['data-point']}"
    boxes = BeautifulSoup(service.get("arun", address).text, "html.parser").select(
        ".paragraphs label"
    )
    assert [box.text.strip() for box in boxes if box.select("[checked]")] == [concerns.ON_BASELINES]
    service.post("arun", address, paragraph=boxes[-1].input["value"])
    assert concerns.ON_PROOF in row(service, concerns.BASELINES).text
    assert concerns.ON_PROOF not in row(service, concerns.BASELINES, "pat").text
    service.post("arun", address, reset="yes")
    assert concerns.ON_PROOF not in row(service, concerns.BASELINES).text


def test_the_download_has_the_answers_and_the_digest_only_counts(service):
    rows = csv.DictReader(io.StringIO(service.get("arun", "concerns.csv").text))
    assert {row["headline"]: row["answer"] for row in rows}[concerns.PROOF] == concerns.ON_PROOF
    digest = cli("digest", "preview", service.chair_view("arun").venue, "arun@example.org")
    assert "still open" in digest and "convexity" not in digest


@pytest.mark.slow
def test_an_area_chair_marks_quotes_and_types_in_a_browser(service, url):
    with signed_in_page(service, url, "arun") as browser:
        browser.goto(f"{url}{PAGES}/submission?id=p1")
        expect(browser.get_by_text("Chance of acceptance").first).to_be_hidden()
        proof = browser.locator("#concerns tbody tr", has_text="assumes convexity")
        proof.get_by_role("button", name="Decisive").click()
        expect(proof.locator('[aria-pressed="true"]')).to_have_text("Decisive")
        browser.locator("#draft-text").fill("The proof is mended.")
        proof.locator(".point .quote").click()
        expect(browser.locator("#draft-status")).to_have_text("Saved.")
        browser.reload()
        draft = f"The proof is mended.\n\n> {concerns.PROOF} (Reviewer 1)\n\n"
        expect(browser.locator("#draft-text")).to_have_value(draft)
        assert_accessible(browser)
        browser.keyboard.press("m")
        expect(browser.get_by_text("Chance of acceptance").first).to_be_visible()
