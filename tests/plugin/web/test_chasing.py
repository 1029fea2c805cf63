"""The chase lists and the area chairs' pages, and reminders for a venue that isn't connected."""

import csv
import io
import re
from datetime import UTC, datetime, timedelta

import pytest
from support.accessibility import assert_accessible
from support.browser import chromium
from support.committee import Committee, signed_in_page, without_tokens, words
from support.cycles import assignment, meta_review
from support.factories import review
from support.mailbox import body
from support.openreview import VENUE
from support.service import cli

from chairside.core.db.jobs import JobKind, is_pending
from chairside.core.records import Audience, Deadlines
from chairside.workers import scheduler

SEES = {"pat": "123456", "cora": "23456", "sam": "123", "arun": "123", "bea": "456"}
LISTS = [f"chase?list={name}" for name in ("late-reviews", "emergencies", "meta-reviews")]
PAST = datetime.now(UTC) - timedelta(days=5, hours=1)


def owing(number, **fields):
    """Rae owes every submission a review. Only on p4 may the area chair know who she is."""
    known_to = Audience.AREA_CHAIRS if number == 4 else Audience.PROGRAM_CHAIRS
    named = {"name": "Rae Secret", "email": "rae@example.org", "signature": "Reviewer 9"}
    return assignment("rae", f"p{number}", due=PAST, known_to=known_to, **named | fields)


@pytest.fixture
def service(mailbox):
    with Committee() as committee:
        committee.configure("show_names = true\nmin_reviews = 4")
        committee.add(*map(owing, range(1, 7)), meta_review("p3"))
        committee.settle()
        yield committee


def mentioned(response):
    return "".join(sorted(set(re.findall(r"Study number (\d)", response.text))))


def keys(response):
    return re.findall(r'name="debt" value="(\w+)"', response.text)


def draft(service, person, **fields):
    """The reminder's path, or None if there is nobody to remind."""
    location = service.post(person, "chase/draft?list=late-reviews", **fields).location
    return location[location.index("chase/reminder") :] if "reminder" in location else None


def save(service, person, path, message="[submissions]"):
    return service.post(person, path, action="send", subject="Late", message=message)


def test_every_route_in_every_role(service):
    every_key = keys(service.get("pat", LISTS[0]))
    workload = {name: f"area-chair?id={service.people(name)[0]}" for name in ("arun", "bea")}
    for path in (
        *LISTS,
        "area-chairs",
        "chase.csv",
        "area_chairs.csv",
        "chase/reminder",
        workload["bea"],
    ):
        assert service.get(None, path).location == "/sign-in"
    for path in ("chase/draft", "chase/reminder"):
        assert service.post(None, path).location == "/sign-in"
    for person, sees in SEES.items():
        for path in (LISTS[0], f"{LISTS[0]}&by=paper", "chase.csv"):
            assert mentioned(service.get(person, path)) == sees, (person, path)
        for path in LISTS[1:]:
            assert mentioned(service.get(person, path)) == sees.replace("3", "")
        table = csv.DictReader(io.StringIO(service.get(person, "area_chairs.csv").text))
        assert sum(int(row["submissions"]) for row in table) == len(sees)
        for name, own in (("arun", "123"), ("bea", "456")):
            page, shared = (
                service.get(person, workload[name]),
                "".join(sorted(set(own) & set(sees))),
            )
            assert (page.status_code, mentioned(page)) == (200 if shared else 404, shared)
            assert (f"{name.title()} Example" in service.get(person, "area-chairs").text) == bool(
                shared
            )
        assert mentioned(service.get(person, draft(service, person, debt=every_key))) == sees
    assert service.get("pat", "chase?list=nonsense").status_code == 404


def test_a_reviewer_is_named_only_to_whom_the_platform_names_them(service):
    for path in (*LISTS, "chase.csv", draft(service, "arun", which="all"), "submission?id=p1"):
        assert not re.search("Rae|rae@", service.get("arun", path).text), path
    rows = csv.DictReader(io.StringIO(service.get("bea", "chase.csv").text))
    people = {row["number"]: row["person"] for row in rows if row["owes"] == "review"}
    assert people == {"4": "Rae Secret", "5": "Reviewer 9", "6": "Reviewer 9"}
    service.configure("")
    service.settle()
    assert "Rae" not in service.get("pat", "chase.csv").text


def test_a_conflicted_chairs_pages_do_not_move_with_that_submission(service):
    def pages():
        found = (without_tokens(service.get("cora", path))[1] for path in (*LISTS, "area-chairs"))
        return [re.sub("As of .*UTC", "", page) for page in found]

    before = pages()
    service.add(assignment("other", "p1", due=PAST), meta_review("p1"))
    save(service, "pat", draft(service, "pat", debt=keys(service.get("arun", LISTS[0]))[:1]))
    service.settle()
    assert pages() == before


def test_a_mail_merge_is_recorded_and_nobody_is_in_two(service):
    pats, coras = draft(service, "pat", which="all"), draft(service, "cora", which="all")
    assert "not yet" in service.get("pat", LISTS[0]).text
    service.add(review(9, 5, "p6", text="", reviewer_id="rae"))
    service.settle()
    file = save(service, "pat", pats)
    (row,) = csv.DictReader(io.StringIO(file.data.decode("utf-8-sig")))
    assert (row["email"], sorted(row["submissions"].split())) == (
        "rae@example.org",
        ["#1", "#2", "#3", "#4", "#5"],
    )
    assert save(service, "pat", pats).data == file.data
    assert save(service, "cora", coras).status_code == 303
    page = service.get("arun", LISTS[0])
    assert words(page).count("Saved for mail merge, under an hour ago (Pat Example)") == 3
    assert (keys(page), draft(service, "arun", which="all")) == ([], None)


def test_a_mail_merge_can_be_fetched_again_after_another_draft(service):
    first, *others = keys(service.get("pat", LISTS[0]))
    file = save(service, "pat", draft(service, "pat", debt=first), "Hurry with [submissions]")
    save(service, "pat", draft(service, "pat", debt=others), "Other words")
    links = re.findall(r'(chase/reminder[^"]+)">Get the file', service.get("pat", LISTS[0]).text)
    assert len(links) == 6
    (path,) = (link for link in links if "Hurry with" in service.get("pat", link).text)
    assert save(service, "pat", path, "Hurry with [submissions]").data == file.data
    assert "Get the file" not in service.get("cora", LISTS[0]).text


def test_the_wording_is_kept_when_nobody_is_left_to_remind(service):
    pats = draft(service, "pat", debt=keys(service.get("pat", LISTS[0]))[-1:])
    own = keys(service.get("pat", LISTS[0]))[-1:]
    save(service, "pat", draft(service, "pat", debt=own), "First words")
    assert save(service, "pat", pats, "Careful words").status_code == 303
    assert "Your wording is kept" in service.get("pat", LISTS[0]).text
    path = draft(service, "pat", which="all")
    assert "Careful words" in service.get("pat", path).text
    assert "Careful words" not in service.get("pat", f"{path}&standard=yes").text
    assert "Careful words" not in service.get("cora", draft(service, "cora", which="all")).text


def test_no_page_says_that_nothing_is_owed_while_submissions_are_being_read(mailbox):
    with Committee() as service:
        for path in ("chase", "area-chairs"):
            page = words(service.get("pat", path))
            assert "6 submissions are still being read" in page
            assert not re.search("Nobody is known|doesn't name any", page)


def test_a_draft_lists_each_of_its_recipients_once(service):
    page = words(service.get("pat", draft(service, "pat", which="all")))
    recipients = page[page.index("Recipients") :]
    assert "1 reminder You get a file" in page
    assert (recipients.count("Rae Secret"), recipients.count("Study number")) == (1, 6)


def test_a_faulty_wording_comes_back_and_reminds_nobody(service):
    path = draft(service, "pat", which="all")
    refused = save(service, "pat", path, "<b>" * 2000)
    assert (refused.status_code, refused.text.count("&lt;b&gt;" * 2000)) == (400, 2)
    assert save(service, "cora", path).status_code == 409
    assert len(keys(service.get("pat", LISTS[0]))) == 6


def test_area_chairs_see_their_missing_meta_reviews_and_cannot_remind_themselves(service):
    own = service.get("bea", LISTS[2])
    assert (mentioned(own), keys(own)) == ("456", [])
    assert service.post("bea", "chase/draft?list=meta-reviews", which="all").status_code == 404
    assert len(keys(service.get("sam", LISTS[2]))) == 2


def test_a_digest_leads_with_what_its_chair_must_do(service, mailbox):
    cli("digest", "send", VENUE)
    service.settle()
    texts = {mail["To"].addresses[0].username: body(mail, "plain") for mail in mailbox.messages}
    assert texts["pat"].startswith("What to do next:\n\n- Follow up 5 missing meta-reviews: <http")
    assert "- Follow up 2 missing meta-reviews" in texts["sam"]
    assert "- Write 3 missing meta-reviews" in texts["bea"]
    assert not any("Rae" in text for text in texts.values())


def test_a_digest_fits_a_phone_though_the_venues_name_has_no_space(service, mailbox):
    service.configure('name = "Simulated.example/2030/Workshop/LongName"')
    service.settle()
    cli("digest", "send", VENUE)
    service.settle()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.set_content(body(mailbox.messages[0], "html"))
        assert "LongName" in page.locator("h1").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_deadline_that_passes_renews_the_reports(service, monkeypatch):
    due = datetime.now(UTC) + timedelta(hours=1)
    service.add(service.paper(2, at=due, deadlines=Deadlines(meta_reviews=due)))
    service.configure("")
    service.settle()
    scheduler.sweep(service.settings, service.store)
    assert not service.read(is_pending, VENUE, JobKind.FIT)

    class Later(datetime):
        now = staticmethod(lambda zone: due + timedelta(minutes=1))

    monkeypatch.setattr(scheduler, "datetime", Later)
    scheduler.sweep(service.settings, service.store)
    assert service.read(is_pending, VENUE, JobKind.FIT)


def test_a_chair_goes_from_today_to_a_reminder(service, url):
    with signed_in_page(service, url, "pat") as page:
        page.get_by_role("link", name="5 missing meta-reviews").click()
        assert_accessible(page)
        assert page.get_by_role("button", name="Draft a reminder to the selected").is_disabled()
        page.get_by_label("Remind Arun Example about #2").check()
        page.get_by_role("button", name="Draft a reminder to the selected").click()
        page.get_by_label("Subject").fill("Where is it, [name]?")
        page.get_by_label("Subject").press("Enter")
        page.get_by_text("Where is it, Arun Example?").wait_for()
        assert_accessible(page)
        with page.expect_download() as download:
            page.get_by_role("button", name="Save the file").click()
        assert "arun@example.org,#2" in download.value.path().read_text()
        page.get_by_role("link", name="Area chairs").click()
        assert_accessible(page)
        page.get_by_label("Find a name").fill("bea")
        assert page.locator("tbody tr:visible").count() == 1
        page.get_by_role("link", name="Bea Example").click()
        assert_accessible(page)
        page.get_by_role("link", name="Send reminders for these submissions").click()
        assert page.locator("[name=debt]").count() == 3


def test_a_long_error_leaves_the_table_in_shape(service, url):
    error = "Not sent: POST /messages/requests with 404: " + "Venue/Submission1/Reviewers/" * 4
    with signed_in_page(service, url, "pat") as page:
        page.goto(f"{page.url}chase?list=late-reviews")
        page.locator("[data-label=Reminded]").first.evaluate(
            "(cell, html) => cell.innerHTML = html", f'<small class="reminded">{error}</small>'
        )
        assert page.locator(".pending").bounding_box()["width"] <= 1048
        assert page.locator(".pending .paper").first.bounding_box()["width"] > 250
