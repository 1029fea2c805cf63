"""A chair's daily jobs in the offline folder, in Chromium: moving about, reading and printing."""

import io
from dataclasses import replace
from urllib.parse import parse_qsl

import numpy as np
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader
from support import factories as make
from support.accessibility import assert_accessible
from support.browser import chromium
from werkzeug.datastructures import MultiDict

from chairside.analytics.pages.filters import QueueView
from chairside.analytics.triage.ranking import rank
from chairside.core.predictions import TextPrediction, TextRating
from chairside.core.records import Export, MetaReview, Person, Role
from chairside.core.report import Flag, Reason, Report, ReviewFindings
from chairside.core.workflow import Workflow
from chairside.workers.static_site import write_reports

pytestmark = pytest.mark.slow

PAPERS = 280
FORUM = "https://openreview.net/forum?id="
SENTENCE = "It is **not new**, as $x_i^2$ shows."
WIDE = "|" + " long heading |" * 12 + "\n|" + "-|" * 12 + "\n|" + " 1 |" * 12
REVIEW = f"{SENTENCE}\n\n- one\n- two\n\n{WIDE}\n\n![plot](https://example.org/a.png)"

TOO_WIDE_TO_PRINT = "\n".join(
    ("| a " * 20, "|-" * 20, "| 0.123456 " * 20, "", "$$" + "x_1 + " * 60 + r"\text{theEnd}$$")
)


def records():
    for number in range(1, PAPERS + 1):
        id, title = f"p{number}", "Sparse $k$-NN" if number == 1 else f"Study {number}"
        track = "Theory" if number % 2 else "Systems"
        yield make.submission(id, title=title, number=number, track=track, url=FORUM + id)
        yield make.review(2, 1 + number % 10, paper=id, aspects={"soundness": 3})
    yield make.review(1, 6, text=REVIEW, aspects={"soundness": 2}, confidence=4)
    yield make.review(1, 3, text="", before_rebuttal=True)
    yield make.review(1, 3, paper="p2", text=TOO_WIDE_TO_PRINT)
    yield make.comment("public", on=2, role=Role.PUBLIC, text="See my **earlier** work.")
    yield make.comment("response", "p1-1", on=5, text="It *is* new.")
    yield make.comment("chair", on=6, role=Role.CHAIR, signature="Area Chair 9b", text="Reply!")
    yield MetaReview(id="meta", submission_id="p1", text="**Sound.**")


def marked_findings():
    prediction = TextPrediction(
        score=0,
        vector=np.zeros(1),
        sentence_spans=np.array([[0, len(SENTENCE)]]),
        sentence_attention=np.ones(1),
        sentence_push=-np.ones(1),
        word_spans=np.array([[SENTENCE.index("shows"), len(SENTENCE) - 1]]),
    )
    rating = TextRating(expected=4, low=2, high=6, mismatch=0.1, flagged=False)
    return ReviewFindings(prediction=prediction, text_rating=rating)


def report_of(paper):
    """Odd numbers are borderline, and every third has a thin review and is Ana's."""
    number = paper.submission.number
    reasons = [Reason.BORDERLINE] * (number % 2) + [Reason.THIN_REVIEW] * (number % 3 == 1)
    flags = tuple(Flag(reason=r, weight=3.5, text="So.", evidence="") for r in reasons)
    flags = flags[:-1] + tuple(replace(f, review_ids=(f"{paper.id}-1",)) for f in flags[-1:])
    name = "Ana Núñez" if number % 3 == 1 else "Area Chair 2"
    return Report(
        venue_name="V",
        paper=paper,
        findings={
            t.id: marked_findings() if t.earlier else ReviewFindings() for t in paper.threads
        },
        accept_rate=0.3,
        flags=flags,
        workflow=Workflow(area_chairs=(Person(id=name[:2], name=name),)),
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, venue = tmp_path_factory.mktemp("jobs"), make.venue(*records())
    write_reports(venue, Export(), map(report_of, venue.papers), folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def visit(browser, site):
    context, faults = browser.new_context(offline=True), []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("requestfailed", faults.append)
    page = context.new_page()

    def visit(address):
        page.goto(f"{site.as_uri()}/{address}")
        return page

    yield visit
    context.close()
    assert faults == []


def numbers(page):
    return page.eval_on_selector_all("#queue tbody tr", "rows => rows.map(r => +r.dataset.number)")


def assert_place(page, order, number):
    link = page.get_by_role("link", name=f"Study {number}", exact=True)
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()
    expect(page.locator("[value=borderline]")).to_be_checked()
    assert numbers(page) == order


def test_the_filter_order_place_and_focus_survive_every_way_back(visit):
    page = visit("index.html")
    page.click(".chips label:has-text('Borderline')")
    for _ in range(2):
        page.get_by_role("button", name="Mean rating").click()
    assert numbers(page)[0] == 19
    page.get_by_role("link", name="Next page").click()
    order = numbers(page)
    assert len(order) == 40
    for go_back in (page.go_back, page.get_by_role("link", name="Attention queue").click):
        page.locator("#queue tbody a").nth(29).click()
        expect(page.locator("#position")).to_have_text("130 of 140")
        go_back()
        assert_place(page, order, order[29])
    page.reload()
    assert_place(page, order, order[29])


def test_a_reload_right_after_scrolling_stays_where_it_was(visit):
    page = visit("index.html")
    with page.expect_navigation():
        page.evaluate("scrollTo(0, 1234); location.reload()")
    assert page.evaluate("scrollY") == 1234


def test_keys_walk_the_view_to_its_end_and_can_be_turned_off(visit):
    page = visit("index.html?q=%237+%235&sort=submission")
    for key in ("j", "j", "k", "Enter"):
        page.keyboard.press(key)
    for key, title in (("j", "Study 5"), ("j", "Study 7"), ("k", "Study 7"), ("u", "Study 5")):
        page.wait_for_function(f"document.title.startsWith('{title} ') && !!window.revealTarget")
        page.keyboard.press(key)
    expect(page.get_by_role("link", name="Study 5", exact=True)).to_be_focused()
    page.uncheck("#use-keys")
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).not_to_be_focused()


def test_a_shared_link_to_a_submission_knows_its_view(visit):
    page = visit("submissions/p7.html?view=track%3DTheory%26area_chair%3DAna+Núñez")
    page.get_by_role("link", name="Next").click()
    expect(page.locator("h1")).to_have_text("Study 13")
    expect(page.locator("#position")).to_have_text("3 of 47")


def test_filters_in_a_link_combine(visit):
    for query, wanted in {
        "reason=borderline&reason=thin_review": lambda n: n % 6 == 1,
        "reason=borderline&reason=thin_review&match=any&track=Systems": lambda n: n % 6 == 4,
        "tier=first&q=Study+7": lambda n: n in (7, 37, 67, 73, 79),
        "area_chair=Ana+Núñez&track=Systems": lambda n: n % 6 == 4,
        "reason=too_few_reviews": lambda n: False,
        "area_chair=Nobody": lambda n: False,
    }.items():
        page = visit(f"index.html?{query}")
        assert sorted(numbers(page)) == list(filter(wanted, range(1, PAPERS + 1))), query
    expect(page.locator("#view")).to_have_text("0 of 280: Area chair “Nobody”")
    page.get_by_role("button", name="Clear the filters").click()
    assert (len(numbers(page)), page.url.endswith("index.html")) == (100, True)


def test_search_takes_a_link_a_number_a_name_and_a_formula(visit):
    page = visit("index.html")
    for text, found in {
        f"{FORUM}p12&noteId=p3#x": [12],
        "#12": [12],
        "nunez 12": [112, 121, 124, 127],
        "sparse k-nn": [1],
        "Submission12": [12],
        "Venue/Submission12/Authors submission 5": [5, 12],
        "“Sparse”, k–NN": [1],
        "Sparse $k$-NN": [1],
    }.items():
        page.get_by_role("searchbox").fill(text)
        assert sorted(numbers(page)) == found, text
    page.keyboard.press("Enter")
    expect(page.locator("h1 math")).to_be_visible()
    assert page.title() == "Sparse k-NN · Chairside"


def test_the_service_finds_the_same_rows_and_counts_as_the_folder(visit):
    ranked = rank(report_of(paper).entry() for paper in make.venue(*records()).papers)
    for query in (
        "sort=-mean_rating&page=2",
        "sort=submission&page=99&kind=other",
        "sort=-priority&track=Theory&page=all",
        "reason=borderline&reason=thin_review&match=any&q=nunez",
        "tier=first&sort=nothing&page=x",
        "q=“sparse”,+k–NN",
        "q=Submission+12+%237+paper9",
    ):
        page, view = visit(f"index.html?{query}"), QueueView(ranked, MultiDict(parse_qsl(query)))
        assert numbers(page) == [entry.number for entry in view.page.items] != [], query
        counts = page.locator(".chips input").evaluate_all(
            "all => all.map(box => [box.value, +box.nextSibling.lastChild.textContent])"
        )
        assert counts == [[value, view.counts[value]] for value, _ in counts], query


def test_keys_and_sorting_start_from_what_is_on_the_screen(visit):
    page = visit("index.html")
    rows = page.locator("#queue tbody a")
    page.keyboard.press("j")
    rows.nth(60).evaluate("link => link.scrollIntoView()")
    page.keyboard.press("j")
    assert 57 < page.evaluate("document.activeElement.closest('tr').sectionRowIndex") <= 60
    page.get_by_role("button", name="Mean rating").click()
    expect(rows.first).to_be_in_viewport()


def test_a_phone_shows_the_first_row_and_the_reasons_at_once(visit):
    page = visit("index.html")
    page.set_viewport_size({"width": 390, "height": 664})
    expect(page.locator("#queue tbody tr").first).to_be_in_viewport(ratio=1)
    page.get_by_text("Filter by reason").click()
    page.click(".chips label:has-text('Borderline')")
    page.locator("#queue tbody a").first.click()
    expect(page.locator(".flags li").first).to_be_in_viewport(ratio=1)


def test_area_chairs_sort_by_any_column(visit):
    page = visit("area-chairs.html")
    for heading, first in (("Submissions", "Area"), ("Submissions", "Ana"), ("Area chair", "Ana")):
        page.get_by_role("button", name=heading).click()
        assert page.inner_text("#area-chairs tbody a").startswith(first)


def test_in_print_what_is_too_wide_shrinks_alone_and_numbers_stay_whole(visit):
    def printed(address):
        pieces = []
        for sheet in PdfReader(io.BytesIO(visit(address).pdf(format="A4"))).pages:
            sheet.extract_text(
                visitor_text=lambda text, scale, _, __, size: pieces.append((text, scale[0] * size))
            )
        [size] = [size for text, size in pieces if text.startswith("Confidential")]
        return "".join(text for text, _ in pieces), size

    text, size = printed("submissions/p2.html")
    assert (text.count("0.123456"), "theEnd" in text) == (20, True)
    assert size == pytest.approx(printed("submissions/p3.html")[1])


def test_the_printed_queue_has_the_whole_view_and_headings_on_every_sheet(visit):
    page = visit("index.html?track=Systems")
    sheets = [sheet.extract_text() for sheet in PdfReader(io.BytesIO(page.pdf(format="A4"))).pages]
    assert "".join(sheets).count("Study ") == 140
    assert all("Submission" in sheet for sheet in sheets if "Study " in sheet)
    assert "140 of 280: Track “Systems”" in sheets[0]
    assert len(numbers(page)) == 100


def test_the_queue_links_to_every_table(visit, site):
    urls = visit("index.html").locator(".downloads a").all()
    files = {path.name for pattern in ("*.csv", "*.xlsx") for path in site.glob(pattern)}
    assert {link.get_attribute("href") for link in urls} == files >= {"tables.xlsx", "reviews.csv"}


def test_the_models_marks_lie_on_rendered_text_and_stay_on_once_switched_on(visit):
    page = visit("submissions/p1.html")
    sentence, word = (page.locator(f"#review-1 mark.{style}") for style in ("down", "word"))
    expect(sentence.locator("strong")).to_have_text("not new")
    expect(sentence.locator("math")).to_be_visible()
    expect(word).to_have_text("shows")
    expect(word).to_have_css("font-weight", "400")
    clear = "rgba(0, 0, 0, 0)"
    expect(sentence).to_have_css("background-color", clear)
    page.keyboard.press("m")
    page.reload()
    for mark in (sentence, word):
        expect(mark).not_to_have_css("background-color", clear)


def test_the_reviewers_stand_side_by_side_and_lead_to_their_reviews(visit):
    page = visit("submissions/p1.html")
    first = page.locator("#panel tbody tr").first
    assert first.locator("td").all_inner_texts()[:3] == ["3 → 6", "4", "2"]
    expect(first.locator("th")).to_contain_text(Reason.THIN_REVIEW.label)
    page.locator("#panel").get_by_role("link", name="Reviewer 2").click()
    expect(page.locator("#review-2 h2")).to_be_in_viewport()


def test_the_discussion_is_in_order_and_leads_into_folded_parts(visit):
    page = visit("submissions/p1.html")
    writers = page.locator("#discussion .fine b").all_inner_texts()
    assert writers == ["Public comment", "Authors", "Area Chair 9b"]
    page.get_by_role("link", name="full text under Reviewer 1").click()
    expect(page.locator("#review-1 .post em")).to_be_in_viewport()


@pytest.mark.parametrize("address", ["index.html?q=27&reason=borderline", "submissions/p1.html"])
def test_pages_are_accessible_and_fit_a_phone(visit, address):
    page = visit(address)
    assert_accessible(page)
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert_accessible(page)
