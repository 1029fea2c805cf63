"""The whole first run in a browser, from the link that `serve` prints to the invited committee."""

import re

import pytest
from playwright.sync_api import expect
from support.accessibility import assert_accessible
from support.browser import chromium
from support.exports import cmt_reviews, write_cmt
from support.factories import PLAIN_TEXT
from support.servers import free_port
from support.service import Service, cli

from chairside.cli import serve

QUESTIONS = ["Comments to the authors", "Overall rating", "Confidential comments to the chairs"]


@pytest.fixture
def service(monkeypatch):
    """It has no mail server, and `serve` only prints: the test runs the parts by itself."""
    monkeypatch.setattr(serve, "supervise", lambda *arguments: None)
    monkeypatch.setattr(serve, "start_logging", lambda *arguments: None)
    with Service() as opened:
        yield opened


def printed_links():
    return re.findall(r"/claim/\S+", cli("serve", "--port", free_port()))


def export(path, *ratings):
    answers = [(f"{PLAIN_TEXT} {n}", rating, "Secret remark") for n, rating in enumerate(ratings)]
    return write_cmt(path / "Reviews.xls", cmt_reviews(QUESTIONS, *answers))


def test_an_installation_with_a_venue_prints_no_link(service):
    service.configure("")
    assert printed_links() == []


@pytest.mark.parametrize("width", [1280, 390])
def test_the_first_run(service, url, tmp_path, width):
    def go(name, heading, role="button"):
        page.get_by_role(role, name=name, exact=True).first.click()
        expect(page.get_by_role("heading", level=1)).to_have_text(heading)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert "Secret" not in page.content()
        if width > 400:
            assert_accessible(page)

    (link,) = printed_links()
    with chromium() as browser:
        page, complaints = browser.new_page(viewport={"width": width, "height": 800}), []
        page.on("pageerror", complaints.append)
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.on("dialog", lambda dialog: (complaints.append(dialog.type), dialog.accept()))
        page.goto(url + link)
        page.get_by_label("Your email address").fill("olga@example.org")
        go("Become the owner", "Add a venue")
        assert printed_links() == []

        page.get_by_label("The venue's name").fill("Conf 2030")
        page.locator("#files").set_input_files(export(tmp_path, 2, 3, 4, 8, 9, 7))
        go("Read the files", "Is this right?")
        expect(page.get_by_label(QUESTIONS[2])).to_have_value("confidential")
        page.get_by_label("Ratings on offer").fill("0 to 10")
        go("Import", "Your venue is in")

        go("Set the deadlines", "Settings", "link")
        page.get_by_label("Reviews due", exact=True).fill("2030-03-25")
        go("Save the changes", "Settings")
        expect(page.get_by_role("status")).to_contain_text("Reviews due: 2030-03-25")
        expect(page.get_by_label("Rating scale")).to_have_value("0 to 10")
        with page.expect_download():
            page.get_by_role("button", name="Download a backup").click()

        go("Exports", "Add a later export", "link")
        page.locator("#files").set_input_files(export(tmp_path, 2, 3, 6, 8, 9, 7))
        go("Read the files", "Is this right?")
        go("Import", "What changed")
        expect(page.get_by_role("row").last).to_contain_text("Changed ratings")

        service.work()
        go("Back to the venue", "Conf 2030", "link")
        go("Settings", "Settings", "link")
        go("Committee", "Committee", "link")
        page.get_by_label("Paste it").fill("email,role,submissions\narun@example.org,ac,2")
        go("Add the table", "Committee")
        go("Edit arun@example.org", "arun@example.org", "link")
        go("Save", "Committee")
        go("Invite all", "Sign-in links")
        page.goto(page.locator("code").inner_text().replace(service.settings.public_url, url))
        go("Sign in", "Conf 2030")
        expect(page.locator("main")).to_contain_text("Paper 2")
        expect(page.locator("main")).not_to_contain_text("Paper 1")
    assert complaints == []
