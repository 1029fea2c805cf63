import csv
import io
import json
import re
import subprocess
import sys
import zipfile
from datetime import timedelta

import pytest
from support.browser import chromium
from support.conference import ROSTER
from support.mailbox import body
from support.openreview import VENUE
from support.service import PAGES, Service, cli, submit

from chairside.core.permissions import chair_id
from chairside.plugin.service.urls import venue_slug

SEES = {"pat": {1, 2, 3, 4, 5, 6}, "cora": {3, 4, 5, 6}, "arun": {2, 3}, "outsider": set()}
OTHER_VENUE = "Other2030"
# Those that no sign-in guards. Each has its own tests.
OPEN_ROUTES = {
    "static",
    "accounts.sign_in",
    "accounts.follow_link",
    "accounts.sign_out",
    "accounts.opt_out",
    "receivers.health",
    "receivers.metrics",
    "receivers.openreview",
    "receivers.cmt",
}
# These take forms of their own. Their own tests try them in every role.
TESTED_APART = ("area-chair", "reminders", "notes_and_questions", "worksheet", "reviewers")
TESTED_APART += ("accounts.claim", "committee", "exports", "settings", "uploads")
TESTED_APART += ("chase/authors", "cases.", "revisions", "meta_review_drafts")
TESTED_APART += ("phrases", "planted_phrases", "analysis.set_groups", "downloads.reviewers")


@pytest.fixture
def analysed(live):
    """The outsider is a program chair too, but of another venue."""
    live.configure("", OTHER_VENUE)
    live.load_roster("email,role\noutsider@example.org,pc\n", OTHER_VENUE)
    cli("venue", "analyze", VENUE)
    live.settle()
    return live


def guarded_routes(app):
    for rule in app.url_map.iter_rules():
        if rule.endpoint not in OPEN_ROUTES and not rule.endpoint.startswith(TESTED_APART):
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                path = rule.rule.replace("<path:name>", "tables/funnel.csv")
                yield method, path.replace("<slug>", venue_slug(VENUE))


def visit(browser, method, path, **fields):
    return browser.get(path) if method == "GET" else submit(browser, path, **fields)


def text_of(response):
    if not response.data.startswith(b"PK"):
        return response.text
    archive = zipfile.ZipFile(io.BytesIO(response.data))
    return "".join(archive.read(name).decode(errors="ignore") for name in archive.namelist())


def mentioned(response):
    return set(map(int, re.findall(r"(?:Study number |paper)(\d)\b", text_of(response))))


def flag_form(service, id):
    flag = service.reports()[id].flags[0]
    return {"reason": flag.reason.value, "evidence": flag.evidence}


def test_every_route_as_each_kind_of_person(analysed):
    routes = list(guarded_routes(analysed.app))
    assert len(routes) >= 15
    for method, path in routes:
        response = visit(analysed.browser(), method, f"{path}?id=paper3")
        assert (response.status_code, response.location) == (302, "/sign-in")
    for person, numbers in SEES.items():
        browser = analysed.browser(f"{person}@example.org")
        for method, path in routes:
            for number in (1, 2, 3) if path.endswith("/submission") else (3,):
                form = flag_form(analysed, f"paper{number}") | {"wanted": "yes"}
                response = visit(browser, method, f"{path}?id=paper{number}", **form)
                is_barred = number not in numbers or (person == "arun" and "/analysis" in path)
                expected = {404} if is_barred and path != "/" else {200, 302, 303}
                assert response.status_code in expected, (person, method, path)
                assert mentioned(response) <= numbers, (person, method, path)
                assert "default-src 'none'" in response.headers["Content-Security-Policy"]
                assert response.headers["Cache-Control"] == "no-store"


def test_counts_and_ranks_are_of_what_a_chair_may_see(live):
    cora = live.browser("cora@example.org")
    assert "4 submissions, 11 reviews" in cora.get(f"{PAGES}/").text
    rows = list(csv.DictReader(io.StringIO(cora.get(f"{PAGES}/submissions.csv").text)))
    assert [row["priority"] for row in rows] == ["1", "2", "3", "4"]


def test_a_conflict_looks_like_a_submission_that_does_not_exist(live):
    cora = live.browser("cora@example.org")
    hidden, absent = (cora.get(f"{PAGES}/submission?id={id}") for id in ("paper1", "paper9"))
    pages = [re.sub('value="[^"]+"', "", response.text) for response in (hidden, absent)]
    assert (hidden.status_code, pages[0]) == (absent.status_code, pages[1])


def test_a_conflicted_chairs_analysis_leaves_out_the_hidden_submission(analysed):
    def reviews(person, query=""):
        response = analysed.browser(f"{person}@example.org").get(f"{PAGES}/analysis.zip{query}")
        return json.loads(zipfile.ZipFile(io.BytesIO(response.data)).read("analysis.json"))[
            "reviews"
        ]

    assert (reviews("pat"), reviews("cora"), reviews("pat", "?public=1")) == (17, 11, None)


def test_the_analysis_comes_by_itself_once_the_decisions_are_in(live, conference):
    pat = live.browser("pat@example.org")
    for number in range(1, 7):
        assert "Make it now" in pat.get(f"{PAGES}/analysis").text
        live.send(conference.decide(number, "Accept" if number == 4 else "Reject"))
        live.work()
        live.let_time_pass()
        live.settle()
    assert "Download the public version" in pat.get(f"{PAGES}/analysis").text


def test_a_conflict_holds_before_the_report_has_caught_up(live, openreview):
    note = {"id": "paper4", "content": {"authorids": {"value": ["~Pat_Example1"]}}}
    live.send(openreview.edit(f"{VENUE}/-/Edit", note))
    live.work("read")
    assert 4 not in mentioned(live.browser("pat@example.org").get(f"{PAGES}/"))


def test_a_review_is_not_shown_before_its_authors_are_known(live, conference):
    conference.submit(7)
    live.send(conference.review(7, 1, 5))
    live.settle()
    assert (live.status().submissions, live.status().reports) == (7, 7)
    assert live.browser("pat@example.org").get(f"{PAGES}/submission?id=paper7").status_code == 404


def test_a_handled_flag_returns_only_with_new_evidence(live, conference):
    pat, page = live.browser("pat@example.org"), f"{PAGES}/submission?id=paper3"

    def is_flagged():
        row = re.search(r'data-reasons="([^"]*)" data-id="paper3"', pat.get(f"{PAGES}/").text)
        return "disagreement" in row[1]

    flag = next(flag for flag in live.reports()["paper3"].flags if flag.reason == "disagreement")
    form = {"reason": "disagreement", "evidence": flag.evidence, "handled": "yes"}
    assert pat.post(page, data=form).status_code == 400
    assert is_flagged()
    submit(pat, page, **form)
    cli("venue", "refit", VENUE)
    live.settle()
    assert not is_flagged()
    assert "Handled by Pat Example" in live.browser("arun@example.org").get(page).text
    live.send(conference.revise(3, 1, rating=1))
    live.settle()
    assert is_flagged()
    assert submit(pat, page, **form).status_code == 409
    live.send(conference.revise(3, 1, rating=3))
    live.settle()
    assert flag in live.reports()["paper3"].flags
    assert is_flagged()


def test_a_mailed_link_signs_in_once_and_leads_to_the_page_wanted(live, mailbox):
    browser, page = live.browser(), f"{PAGES}/submission?id=paper3"
    browser.get(page)
    addresses = ("nobody@example.org", " PAT@example.org")
    answers = set()
    for address in addresses:
        answers.add(submit(browser, "/sign-in", email=address).text)
        live.settle()
    (message,) = mailbox.messages
    assert len(answers) == 1
    link = re.search(r"/sign-in/[^>]+", body(message))[0]
    assert live.browser().get(link).status_code == 200
    assert submit(browser, link).location == page
    assert submit(live.browser(), link).status_code == 401
    submit(browser, "/sign-out")
    assert browser.get(page).status_code == 302


def test_a_link_expires_and_the_roster_has_the_last_word(live):
    expired = live.context.addresses.sign_in(chair_id("pat@example.org"), timedelta(seconds=-1))
    for link in (expired.removeprefix(live.settings.public_url), "/sign-in/forged"):
        assert submit(live.browser(), link).status_code == 401
    arun = live.browser("arun@example.org")
    live.load_roster(ROSTER.rpartition("arun@")[0])
    assert arun.get(f"{PAGES}/").status_code == 302
    assert "on no roster" in cli("link", "arun@example.org", status=2)


def test_a_chairs_visit_in_a_browser_breaks_no_rule_of_the_policy(analysed, url):
    with chromium() as browser:
        page, complaints = browser.new_page(), []
        page.set_default_timeout(120_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.goto(cli("link", "pat@example.org").strip().replace(analysed.settings.public_url, url))
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("searchbox").fill("number 3")
        page.get_by_text("Showing 1 to 1 of 1").wait_for()
        page.get_by_role("link", name="Study number 3").click()
        page.get_by_role("button", name="Mark as handled").first.click()
        page.get_by_text("Handled by Pat Example").wait_for()
        for link, heading in (("Digest", "Your digest"), ("Analysis", "Conf 2030")):
            page.get_by_role("link", name=link, exact=True).click()
            page.wait_for_url(f"**/{link.lower()}")
            assert page.locator("h1").inner_text() == heading
        page.get_by_role("button", name="Sign out").click()
        page.get_by_label("Your email address").wait_for()
    assert complaints == []


def test_metrics_need_their_token(live, conference, monkeypatch):
    assert live.browser().get("/healthz").json == {"status": "ok"}
    assert live.browser().get("/metrics").status_code == 404
    monkeypatch.setenv("CHAIRSIDE_METRICS_TOKEN", "token")
    live.send(conference.revise(1, 1, rating=4))
    with Service() as watched:
        assert watched.browser().get("/metrics").status_code == 401
        text = watched.browser().get("/metrics", headers={"Authorization": "Bearer token"}).text
    assert f'chairside_jobs_pending{{kind="read",venue="{VENUE}"}} 1.0' in text
    assert 'chairside_request_seconds_count{route="receivers.openreview",status="202"}' in text


def test_the_web_process_loads_neither_torch_nor_pandas():
    modules = "chairside.cli.processes, chairside.plugin.web.app"
    code = f"import sys, {modules}; print({{'torch', 'pandas'}} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "set()\n"
