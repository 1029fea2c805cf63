import re
from datetime import UTC, datetime, timedelta

from sqlalchemy import select
from support.accessibility import assert_accessible
from support.browser import chromium
from support.mailbox import body
from support.service import PAGES, Processes, cli, submit

from chairside.core.db import schema


def link_for_pat(service):
    return cli("link", "pat@example.org").strip().removeprefix(service.settings.public_url)


def test_a_double_click_signs_in_whichever_answer_the_browser_keeps(live):
    for keeps_the_first in (True, False):
        browser, link, wanted = live.browser(), link_for_pat(live), f"{PAGES}/digest"
        browser.get(wanted)
        form = {"csrf_token": re.search(r'_token" value="([^"]+)"', browser.get(link).text)[1]}
        cookie = browser.get_cookie("chairside").value
        assert browser.post(link, data=form).location == wanted
        if not keeps_the_first:
            browser.set_cookie("chairside", cookie)
        assert browser.post(link, data=form).location == wanted
        assert browser.get(wanted).status_code == 200
        assert submit(live.browser(), link).status_code == 401
        assert [browser.post("/sign-out", data=form).status_code for _ in range(2)] == [303, 303]
        assert browser.post(link, data=form).status_code == 401


def test_a_link_follows_a_mail_outage_within_seconds(live, mailbox):
    def wait():
        due_at = live.read(lambda connection: connection.scalar(select(schema.jobs.c.due_at)))
        return due_at - datetime.now(UTC)

    mailbox.refusals = 8
    submit(live.browser(), "/sign-in", email="pat@example.org")
    while mailbox.refusals:
        live.let_time_pass()
        live.run("sign_in")
        assert wait() <= timedelta(seconds=10)
    submit(live.browser(), "/sign-in", email="pat@example.org")
    live.settle()
    (message,) = mailbox.messages
    assert "/sign-in/" in body(message)


def test_each_link_that_is_promised_is_sent_and_a_flood_is_refused_aloud(live, mailbox):
    for address in ("pat@example.org", "nobody@example.org"):
        answers = []
        for _ in range(4):
            answers.append(submit(live.browser(), "/sign-in", email=address))
            live.settle()
        assert ["on its way" in answer.text for answer in answers] == [True, True, True, False]
        assert "No new link was sent" in answers[-1].text
        assert len(mailbox.messages) == 3


def test_a_link_leads_to_the_port_on_which_the_service_runs(monkeypatch):
    with Processes() as service:
        service.configure("")
        service.load_roster("email,role\npat@example.org,pc\n")
        service.start("web")
        assert cli("link", "pat@example.org").startswith(f"{service.url}/sign-in/")
        monkeypatch.setenv("CHAIRSIDE_PUBLIC_URL", "https://chairs.example.org")
        assert cli("link", "pat@example.org").startswith("https://chairs.example.org/sign-in/")


def test_the_pages_around_signing_in_are_accessible_and_fit_a_phone(live, url):
    def check(text):
        page.get_by_text(text).first.wait_for()
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.set_default_timeout(120_000)
        page.goto(f"{url}/sign-in/forged")
        check("That link has expired")
        page.get_by_label("Your email address").fill("pat@example.org")
        page.keyboard.press("Enter")
        check("Check your mail")
        page.goto(f"{url}{PAGES}/digest")
        page.goto(url + link_for_pat(live))
        check("Sign in to Chairside")
        page.get_by_role("button", name="Sign in").dblclick()
        check("Your first digest")
        page.goto(f"{url}{PAGES}/analysis")
        check("Make it now")
