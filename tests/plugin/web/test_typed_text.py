"""Nothing that a chair has typed is lost, and none of it stays behind in the browser."""

import re

import pytest
from support.accessibility import assert_accessible
from support.browser import chromium, expect
from support.committee import Committee, field
from support.service import PAGES, cli

from chairside.analytics.pages.templating import TEMPLATES
from chairside.plugin.service.notes_and_questions import PrivateNote
from chairside.plugin.web import notes_and_questions
from chairside.plugin.web.responses import TYPED_FIELDS


@pytest.fixture
def service(mailbox):
    with Committee() as committee:
        committee.configure("places = 3")
        committee.settle()
        yield committee


@pytest.fixture
def tab(service, url):
    """It records each warning about leaving the page, and leaves all the same."""
    with chromium() as browser:
        page = browser.new_context().new_page()
        page.set_default_timeout(120_000)
        page.faults, page.warnings = [], []
        page.on("pageerror", page.faults.append)
        page.on("dialog", lambda dialog: (page.warnings.append(dialog.type), dialog.accept()))
        sign_in(service, url, page, "pat")
        yield page
    assert page.faults == []


def sign_in(service, url, page, person):
    link = cli("link", f"{person}@example.org").strip()
    page.goto(link.replace(service.settings.public_url, url))
    press(page, page.get_by_role("button", name="Sign in"))


def press(page, button):
    with page.expect_navigation():
        button.click()


def stored(page):
    return page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def type_two_notes(tab, url):
    tab.goto(f"{url}{PAGES}/submission?id=p2")
    tab.get_by_text("Write a note").click()
    tab.locator("#note-program_chairs").fill("Secret one")
    tab.locator("#note-area_chairs").fill("Secret two")
    return tab.get_by_role("button", name="Save this note").first


def test_every_field_in_which_chairs_type_is_handed_back():
    # These are no forms of a venue: the sign-in, a refused form, and the filters of lists.
    others = {"sign_in.html", "unsaved.html", "filters.html", "narrowing.html"}
    templates = (path for path in TEMPLATES.rglob("*.html") if path.name not in others)
    # The pages for setting up give a type to each field that is quickly typed again, or secret.
    pages = "".join(
        re.sub(r"<input[^>]* type=", "", text) if path.parent.name == "setup" else text
        for path in templates
        for text in [path.read_text()]
    )
    fields = re.findall(
        r"<(?:textarea|input)(?![^>]*type=\"(?:hidden|checkbox|search|file))[^>]*", pages
    )
    assert {re.search(r'name="(\w+)"', one)[1] for one in fields} == TYPED_FIELDS.keys()


def test_any_refusal_hands_the_text_back(service, monkeypatch):
    def fail(*arguments):
        raise OSError

    monkeypatch.setattr(notes_and_questions, "save_note", fail)
    for status, person, path, fields in (
        (400, "pat", "ask?id=p4", {"audience": "senior_area_chairs"}),
        (400, "pat", "worksheet/call?id=p2", {"label": "Best paper"}),
        (400, "pat", "note?id=p2", {"csrf_token": "old"}),
        (401, None, "note?id=p2", {}),
        (404, "cora", "note?id=p1", {}),
        (404, "pat", "answer?id=p2", {"ask": "gone"}),
        (500, "pat", "note?id=p2", {"audience": "area_chairs"}),
    ):
        answer = service.post(person, path, text="<b>Mine", **fields)
        assert (answer.status_code, "&lt;b&gt;Mine</textarea>" in answer.text) == (status, True)
    answer = service.post("pat", "worksheet/places", overall="2", track="Main", places="7")
    assert ("Places in Main" in answer.text, field(answer.text, "places")) == (True, "7")


def test_a_forged_form_is_not_handed_back_with_a_token(service):
    browser, path = service.browser("pat@example.org"), f"{PAGES}/note?id=p2"
    for origin in ("https://other.example", "null"):
        answer = browser.post(path, data={"text": "Forged"}, headers={"Origin": origin})
        assert (answer.status_code, "Forged" in answer.text) == (400, False)
    answer = browser.post(path, data={"text": "Mine", "back": "https://other.example/venues/x"})
    assert "other.example" not in answer.text


def test_a_comment_survives_a_click_in_another_row(service, url, tab):
    tab.goto(f"{url}{PAGES}/worksheet")
    second, fifth = tab.locator("#at-p2"), tab.locator("#at-p5")
    second.get_by_text("Comment", exact=True).click()
    second.locator("textarea").fill("Secret thought")
    for label in ("Accept", "Reject"):
        press(tab, fifth.get_by_role("button", name=label))
        expect(second.get_by_text("Not saved yet")).to_be_visible()
        expect(second.locator("textarea")).to_have_value("Secret thought")
        assert "Secret" not in stored(tab)
    assert tab.warnings == []

    # Its row goes away, and the text is shown by itself.
    service.add(*service.reviews(2, (1, 1, 1), on=3))
    service.settle()
    press(tab, fifth.get_by_role("button", name="Accept"))
    expect(tab.locator(".also-typed")).to_contain_text("Study number 2Secret thought")
    assert_accessible(tab)
    press(tab, tab.get_by_role("link", name="Export the calls"))
    assert (tab.warnings, "Secret" in stored(tab)) == (["beforeunload"], False)


def test_a_note_survives_the_saving_of_another_and_overwrites_no_colleague(service, url, tab):
    save = type_two_notes(tab, url)
    service.post(
        "arun", "note?id=p2", audience="area_chairs", text="Arun's", seen=PrivateNote().version
    )
    press(tab, save)
    expect(tab.locator("#note-area_chairs")).to_have_value("Secret two")
    expect(tab.locator(".unsaved")).to_have_count(1)
    press(tab, tab.get_by_role("button", name="Save this note").last)
    expect(tab.get_by_text("Arun's")).to_be_visible()
    press(tab, tab.get_by_role("link", name="Discard yours"))
    expect(tab.locator("#note-area_chairs")).to_have_value("Arun's")
    assert tab.warnings == []


def test_refused_places_are_back_in_their_form(url, tab):
    tab.goto(f"{url}{PAGES}/worksheet")
    tab.get_by_text("Change the places").click()
    tab.get_by_label("Places overall").fill("2000000")
    press(tab, tab.get_by_role("button", name="Save the places"))
    tab.get_by_label("Places overall").fill("20")
    press(tab, tab.get_by_role("link", name="Back to the page"))
    expect(tab.get_by_label("Places overall")).to_have_value("20")


def test_text_survives_an_ended_session(service, url, tab):
    save = type_two_notes(tab, url)
    tab.context.clear_cookies()
    press(tab, save)
    expect(tab.get_by_text("Your session has ended")).to_be_visible()
    expect(tab.locator(".also-typed")).to_contain_text("Secret two")
    assert "Secret" not in stored(tab)
    assert_accessible(tab)
    sign_in(service, url, tab.context.new_page(), "pat")
    press(tab, tab.get_by_role("button", name="Send it again"))
    expect(tab.locator(".said")).to_contain_text("Secret one")
    expect(tab.locator("#note-area_chairs")).to_have_value("Secret two")
    expect(tab.locator(".unsaved")).to_have_count(1)


@pytest.mark.parametrize("person", ["pat", "arun"])
def test_text_survives_a_failed_send_for_its_writer_alone(service, url, tab, person):
    save = type_two_notes(tab, url)
    tab.route("**/note?*", lambda route: route.abort())
    save.click()
    while not tab.url.startswith("chrome-error"):
        tab.wait_for_timeout(100)
    sign_in(service, url, tab.context.new_page(), person)
    tab.go_back()
    typed = [box.input_value() for box in tab.locator("textarea").all()]
    assert list(filter(None, typed)) == (["Secret one", "Secret two"] if person == "pat" else [])
    assert "Secret" not in stored(tab) + tab.locator("main").inner_text()
