"""One area chair pulls their own submissions, with no rights beyond their own."""

import csv
import html
import json
import re
from collections import Counter

import pyotp
import pytest
from click.testing import CliRunner
from support.conference import AAAI, USUAL, Conference
from support.openreview import VENUE
from support.service import PAGES, cli

from chairside.cli.main import main
from chairside.core.errors import ChairsideError
from chairside.core.permissions import ChairRole
from chairside.plugin.openreview.client import Client, Login, OpenReviewError
from chairside.plugin.openreview.pull import pull_venue
from chairside.plugin.service.committee import set_roster
from chairside.workers.loading import load_venue

OF_THE_WHOLE_VENUE = re.compile(
    r"acceptance line(?! is\.)|the line\b|borderline|chance (?:of|to)|leniency", re.IGNORECASE
)
PAST = 1_700_000_000_000
FUTURE = 4_102_444_800_000


def in_discussion(openreview, roles=USUAL, identity_readers=()):
    """Arun chairs 2 and 3. On 2, one review is missing, one rating rose, and one is silent."""
    conference = Conference(openreview, roles).review_everything()
    conference.staff(2, [1, 2, 3, 4], identity_readers)
    conference.staff(3, [1, 2, 3], identity_readers)
    conference.add_senior(2)
    conference.respond(2, 1)
    conference.respond(2, 2)
    conference.post(
        2, "Official_Comment", "Reviewer_r1", [roles.area_chairs, "Authors"], comment="Good."
    )
    note = {"id": "review21", "content": {"rating": {"value": 6}}}
    openreview.edit(f"{VENUE}/Submission2/-/Official_Review", note)
    conference.decide(3, "Secret Reject", readers=[])
    conference.set_deadline("Official_Review", duedate=PAST)
    conference.set_deadline("Meta_Review", duedate=FUTURE)
    return Login(*conference.admit_area_chair())


@pytest.fixture
def login(openreview):
    return in_discussion(openreview)


@pytest.fixture
def pull(service, tmp_path):
    def run(login):
        path = tmp_path / "notes.jsonl"
        return pull_venue(service.settings, service.store, VENUE, path, login=login), path

    return run


@pytest.mark.parametrize("roles", [USUAL, AAAI])
def test_an_area_chair_gets_just_their_own_submissions(openreview, pull, home, roles):
    pulled, path = pull(in_discussion(openreview, roles))
    assert (pulled.chair.role, pulled.submissions) == (ChairRole.AREA_CHAIR, 2)
    assert "Secret" not in path.read_text()
    venue, export = load_venue([path])
    second, third = venue.papers
    assert (second.id, third.id, third.decision, export.problems) == ("paper2", "paper3", None, [])
    assert export.is_partial
    assert [thread.change for thread in second.threads] == [5, 0, 0]
    assert [one.signature[-2:] for one in second.assignments] == ["r1", "r2", "r3", "r4"]
    deadlines = second.submission.deadlines
    assert (deadlines.reviews, deadlines.meta_reviews.year) == (None, 2100)
    assert [route for route in openreview.calls if route.startswith("POST")] == ["POST /login"]
    stored = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())
    assert b"Arun's own" not in stored
    assert b"openreview_token" not in stored


def test_the_stand_in_refuses_an_area_chair_what_openreview_does(service, login):
    with Client(service.settings, service.store, login) as client:
        for hidden in ("-/Edit", "-/Official_Review", "Submission2/-/Official_Review"):
            assert client.find("invitations", f"{VENUE}/{hidden}") is None
        for hidden in ("Program_Chairs", "Submission2/Authors", "Submission2/Reviewer_r1"):
            assert client.find("groups", f"{VENUE}/{hidden}") is None
        with pytest.raises(OpenReviewError, match="403"):
            client.get("/edges", {"invitation": f"{VENUE}/Area_Chairs/-/Conflict"})
        notes = client.get("/notes", {"invitation": f"{VENUE}/-/Submission"})["notes"]
    authors = {note["number"]: "authorids" in note["content"] for note in notes}
    assert authors == {2: False, 3: False, 4: False, 5: True}


def test_a_program_chair_gets_the_whole_venue(login, pull):
    pulled, path = pull(None)
    assert (pulled.is_partial, pulled.submissions) == (False, 6)
    assert load_venue([path])[1].is_partial is False


def test_a_senior_area_chair_gets_their_part(openreview, login, pull):
    openreview.passwords["~Sam_Example1"] = "Sam's own"
    pulled, _ = pull(Login("sam_example1@example.org", "Sam's own"))
    assert (pulled.chair.role, pulled.submissions) == (ChairRole.SENIOR_AREA_CHAIR, 1)
    assert pulled.chair.profile_id == "~Sam_Example1"


def test_someone_who_chairs_nothing_is_told_so(openreview, login, pull):
    openreview.passwords["~Secret_Reviewer1"] = "a reviewer's"
    with pytest.raises(ChairsideError, match="area chair of none"):
        pull(Login("~Secret_Reviewer1", "a reviewer's"))


def test_a_typed_password_is_checked_though_the_service_is_signed_in(openreview, login, pull):
    pull(None)
    with pytest.raises(OpenReviewError, match="Invalid username or password"):
        pull(Login("~Service_Account1", "a guess"))


def test_a_typed_login_takes_the_code_of_an_authenticator_app(openreview, login, pull):
    openreview.totp_secret = pyotp.random_base32()
    with pytest.raises(OpenReviewError, match="authenticator app is missing"):
        pull(login)
    code = pyotp.TOTP(openreview.totp_secret).now()
    assert pull(Login(login.username, login.password, lambda prompt: code))[0].submissions == 2


def test_the_command_asks_for_the_login_and_a_mailed_code(openreview, login, monkeypatch, tmp_path):
    monkeypatch.delenv("CHAIRSIDE_OPENREVIEW_USERNAME")
    monkeypatch.delenv("CHAIRSIDE_OPENREVIEW_PASSWORD")
    arguments = ["pull", VENUE, "--out", str(tmp_path / "mine")]
    assert "In a script, set CHAIRSIDE_OPENREVIEW_USERNAME" in cli(*arguments, status=2)
    openreview.second_factors = ["emailOtp"]
    typed = f"{login.username}\n{login.password}\n246810\n"
    result = CliRunner().invoke(main, arguments, input=typed)
    assert "Wrote 2 submissions, those that you chair," in result.output
    assert login.password not in result.output
    notes = map(json.loads, (tmp_path / "mine" / "notes.jsonl").read_text().splitlines())
    assert {note["forum"] for note in notes} == {"paper2", "paper3"}


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_a_part_is_reported_without_a_line_unless_one_is_given(login, pull, tmp_path):
    path, out = pull(login)[1], tmp_path / "out"
    cli("report", path, "--out", out, "--places", 1)
    for row in rows_of(out / "submissions.csv"):
        assert (row["side"], row["p_accept"], row["p_accept_text"]) == ("", "", "")
    owed = {(row["owes"], row["person"]) for row in rows_of(out / "chase.csv")}
    assert owed == {("review", "Reviewer r4"), ("reply", "Reviewer r2")}
    for page in out.rglob("*.html"):
        assert not OF_THE_WHOLE_VENUE.findall(page.read_text()), page.name

    assert "outside the scale" in cli("report", path, "--out", out, "--line", 55, status=2)
    cli("report", path, "--out", out, "--line", 6.5)
    second, third = sorted(rows_of(out / "submissions.csv"), key=lambda row: row["submission_id"])
    assert (second["side"], third["side"]) == ("above", "below")
    assert 0 < float(third["p_accept"]) < 1


def all_pages(browser):
    """Return the text of every page that the venue's first page leads to, by its path."""
    seen, pages, waiting = set(), {}, {f"{PAGES}/"}
    while waiting:
        seen.add(path := waiting.pop())
        if (answer := browser.get(path)).mimetype == "text/html":
            pages[path] = answer.text
            links = re.findall(rf'href="({PAGES}/[^"#]*)', answer.text)
            waiting |= set(map(html.unescape, links)) - seen
    return pages


def test_the_service_draws_no_line_in_a_part_unless_one_is_given(login, pull, service):
    pulled, path = pull(login)
    cli("import", path, "--venue", VENUE)
    with service.store.writing() as connection:
        set_roster(connection, VENUE, [pulled.chair], service.context.pseudonyms)
    service.settle()
    assert {(r.line, r.acceptance, r.panel) for r in service.reports().values()} == {(None,) * 3}
    browser = service.browser(pulled.chair.email)
    pages = all_pages(browser)
    assert {path: OF_THE_WHOLE_VENUE.findall(text) for path, text in pages.items()} == {
        path: [] for path in pages
    }
    chased = "".join(text for path, text in pages.items() if "/chase" in path)
    assert "Reviewer r4" in chased
    assert "Reviewer r2" in chased
    assert 'id="concerns"' in (submission := pages[f"{PAGES}/submission?id=paper2"])
    assert 'id="draft"' in submission
    digest = cli("digest", "preview", VENUE, pulled.chair.email)
    assert "Study number" in digest
    assert not OF_THE_WHOLE_VENUE.findall(digest)

    service.configure("partial = true\nline = 6.5")
    service.settle()
    assert "above the line of 6.5" in browser.get(f"{PAGES}/worksheet").text


def test_a_part_neither_shrinks_a_whole_venue_nor_outlasts_one(login, pull, service):
    def load(login):
        cli("import", pull(login)[1], "--venue", VENUE, "--whole")
        return len(service.venue().papers), service.venue().config.partial

    assert [load(login), load(None), load(login)] == [(2, True), (6, False), (6, False)]


def test_a_given_line_also_holds_in_a_whole_venue(login, pull, tmp_path):
    cli("report", pull(None)[1], "--out", tmp_path / "out", "--line", 5.5)
    sides = Counter(row["side"] for row in rows_of(tmp_path / "out" / "submissions.csv"))
    assert sides == {"above": 3, "tied": 1, "below": 2}
    assert "above the line of 5.5" in (tmp_path / "out" / "worksheet.html").read_text()
