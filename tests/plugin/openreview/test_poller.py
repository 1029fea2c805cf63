import json

import pytest
from support.conference import OWN_SCRIPT, ROSTER
from support.openreview import VENUE
from support.service import Service, cli

from chairside.core.db.accounts import load_roster
from chairside.core.db.jobs import JobKind, clear_timer
from chairside.plugin.openreview import client, poller
from chairside.plugin.service import chair_view
from chairside.workers.loading import load_venue
from chairside.workers.scheduler import sweep


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(poller, "_THREADS_A_PAGE", 2)
    monkeypatch.setattr(poller, "_FIRST_FEED_PAGE", 4)
    monkeypatch.setattr(poller, "PAGE_SIZE", 5)


def hint(service):
    assert service.send({"domain": VENUE, "id": "any"}).status_code == 202


def test_the_first_sync_reads_form_people_and_history(
    service, conference, openreview, small_pages, home
):
    conference.respond(1, 1)
    conference.revise(1, 1, rating=6)
    edge = {"invitation": f"{VENUE}/Area_Chairs/-/Conflict", "head": "paper3"}
    openreview.edges.append(edge | {"tail": "~Arun_Example1"})
    cli("venue", "connect", VENUE)
    service.settle()
    venue, name = service.venue(), service.context.pseudonyms
    first, second, third = venue.papers[:3]
    assert (venue.name, str(venue.scale), venue.scale.provisional) == (
        "Conf 2030",
        "1 to 10",
        False,
    )
    assert [thread.change for thread in first.threads] == [4, 0, 0]
    assert first.threads[0].review.reviewer_id == name("~Secret_Reviewer1")
    assert (first.submission.authors, first.submission.area_chairs) == (
        (name("~Cora_Example1"),),
        (),
    )
    assert second.submission.area_chairs == third.submission.conflicts == (name("~Arun_Example1"),)
    assert len(service.reports()) == 6
    assert not any(b"Secret" in path.read_bytes() for path in home.glob("chairside.db*"))


def test_a_later_poll_is_one_request_and_renews_one_report(live, conference, openreview):
    conference.revise(4, 2, rating=3)
    openreview.calls.clear()
    hint(live)
    live.work(JobKind.POLL, JobKind.READ)
    assert openreview.calls == {"GET /notes/edits": 1}
    assert live.status().venues[VENUE].pending_by_kind == {"report": 1}
    live.settle()
    assert live.reports()["paper4"].paper.ratings == [8, 3, 7]


def test_an_edit_that_a_cache_held_back_is_still_found(live, conference, openreview):
    openreview.late_edits.add(conference.revise(4, 1, rating=1)["id"])
    conference.revise(5, 1, rating=9)
    for _ in range(2):
        hint(live)
        live.settle()
        openreview.late_edits.clear()
    assert live.reports()["paper4"].paper.ratings == [1, 8, 7]


def test_a_resync_finds_what_the_feed_never_showed(live, conference, openreview, monkeypatch):
    openreview.late_edits.add(conference.revise(4, 1, rating=1)["id"])
    openreview.groups[f"{VENUE}/Submission2/Area_Chairs"]["members"] = []
    for interval in ("_RESYNC_EVERY", "_PEOPLE_EVERY"):
        monkeypatch.setattr(poller, interval, poller.timedelta(0))
    with live.store.writing() as connection:
        clear_timer(connection, VENUE, "poll")
    sweep(live.settings, live.store)
    live.settle()
    assert live.reports()["paper4"].paper.ratings == [1, 8, 7]
    assert live.reports()["paper2"].paper.submission.area_chairs == ()


def test_a_rate_limit_puts_the_poll_off_and_it_resumes(
    service, conference, openreview, small_pages
):
    openreview.faults["GET /notes"] = [None, "limit"]
    cli("venue", "connect", VENUE)
    service.work(JobKind.POLL)
    status = service.status().venues[VENUE]
    assert status.failures == []
    service.let_time_pass()
    service.settle()
    assert service.status().reviews == 17
    # Three pages, the empty one that ends them, and the one that was refused.
    assert openreview.calls["GET /notes"] == 5


def test_processes_share_a_token_and_renew_it(live, openreview):
    assert openreview.calls["POST /login"] == 1
    openreview.expire_tokens()
    for _ in range(2):
        with Service() as another:
            hint(another)
            another.settle()
    assert openreview.calls["POST /login"] == 2


def test_a_server_that_hangs_costs_one_attempt(live, openreview, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", (10, 0.05))
    openreview.faults["GET /notes/edits"] = ["hang"]
    hint(live)
    assert live.run(JobKind.POLL)
    assert "to be tried again after 1 attempt: OpenReview at" in cli("status")


def test_connecting_names_the_cure(service, conference, openreview, monkeypatch):
    assert "shows no venue 'Typo/2030'" in cli("venue", "connect", "Typo/2030", status=2)
    service.configure("")
    service.load_roster("email,role\nada@example.org,pc\n")
    assert "no OpenReview profile id for ada@" in cli("venue", "connect", VENUE, status=2)
    service.load_roster(ROSTER)
    del openreview.groups[VENUE]["domain"]
    assert "API v1" in cli("venue", "connect", VENUE, status=2)
    openreview.expire_tokens()
    monkeypatch.setenv("CHAIRSIDE_OPENREVIEW_PASSWORD", "wrong")
    assert "Invalid username or password" in cli("venue", "connect", VENUE, status=2)


def test_an_account_may_have_a_second_factor(service, conference, openreview, monkeypatch):
    openreview.totp_secret = "A" * 32
    assert "CHAIRSIDE_OPENREVIEW_TOTP_SECRET" in cli("venue", "connect", VENUE, status=2)
    monkeypatch.setenv("CHAIRSIDE_OPENREVIEW_TOTP_SECRET", "123 018")
    assert "not an authenticator app's key" in cli("venue", "connect", VENUE, status=2)
    monkeypatch.setenv("CHAIRSIDE_OPENREVIEW_TOTP_SECRET", openreview.totp_secret)
    assert "is connected" in cli("venue", "connect", VENUE)


@pytest.mark.parametrize("factor", ["emailOtp", "passkey"])
def test_another_second_factor_is_a_fault_even_at_a_terminal(
    service, openreview, factor, monkeypatch
):
    monkeypatch.setattr("openreview.mfa._is_interactive", lambda: True)
    monkeypatch.setattr("openreview.mfa._default_mfa_method_chooser", pytest.fail)
    openreview.second_factors = [factor]
    report = cli("doctor", status=1)
    assert "fault  OpenReview: The OpenReview account needs a second factor by mail" in report
    assert openreview.calls == {"POST /login": 1}


def test_a_form_without_listed_ratings_leaves_the_scale_to_be_inferred(
    service, conference, openreview
):
    fields = {"review": {}, "rating": {"value": {"param": {"type": "integer"}}}}
    child = openreview.invitations[f"{VENUE}/-/Official_Review"]["edit"]["invitation"]
    child["edit"] = {"note": {"content": fields}}
    cli("venue", "connect", VENUE)
    service.settle()
    paper = service.reports()["paper3"].paper
    assert (paper.ratings, paper.scale.high, paper.scale.provisional) == (
        [3, 10, 6],
        10,
        True,
    )


def test_the_hook_comes_and_goes_beside_the_venues_own_scripts(live, openreview):
    def child(name):
        return openreview.invitations[f"{VENUE}/-/{name}"]["edit"]["invitation"]

    for _ in range(2):
        cli("hook", "install", VENUE)
    own, ours = child("Official_Review")["postprocesses"]
    assert own == OWN_SCRIPT
    assert cli("venue", "secret", VENUE).strip() not in ours["script"]
    assert openreview.calls["POST /invitations/edits"] == 2
    cli("hook", "remove", VENUE)
    assert child("Official_Review")["postprocesses"] == [OWN_SCRIPT]
    assert child("Official_Comment") == {}
    assert "whsec_" not in json.dumps(openreview.invitations)


def test_a_pull_waits_out_limits_and_keeps_earlier_scores(conference, openreview, tmp_path):
    conference.respond(1, 1)
    conference.revise(1, 1, rating=6)
    openreview.faults["GET /notes/edits"] = ["limit"]
    cli("pull", VENUE, "--out", tmp_path / "pulled")
    assert "Secret" not in (tmp_path / "pulled" / "notes.jsonl").read_text()
    venue, export = load_venue([tmp_path / "pulled"])
    assert (len(venue.papers), export.problems) == (6, [])
    assert [thread.change for thread in venue.papers[0].threads] == [4, 0, 0]
    assert len({thread.review.reviewer_id for thread in venue.threads()} - {None}) == 3


def test_a_pulled_file_keeps_the_access_rule_when_imported(
    service, conference, openreview, tmp_path
):
    edge = {"invitation": f"{VENUE}/Area_Chairs/-/Conflict", "head": "paper3"}
    openreview.edges.append(edge | {"tail": "~Arun_Example1"})
    cli("pull", VENUE, "--out", tmp_path / "pulled")
    cli("import", tmp_path / "pulled", "--venue", VENUE)
    assert "no OpenReview profile" in service.load_roster(
        "email,role\na@example.org,pc\n", status=2
    )
    service.load_roster(ROSTER)
    chairs = service.read(load_roster, VENUE).values()
    chair_views = {
        chair.name: chair_view.ChairView(VENUE, chair, service.context.pseudonyms)
        for chair in chairs
    }
    assert service.read(chair_views["Cora Example"].visible) == {
        "paper3",
        "paper4",
        "paper5",
        "paper6",
    }
    assert service.read(chair_views["Arun Example"].visible) == {"paper2"}


def test_a_pull_reads_api_v1(openreview, tmp_path):
    old = "Old.example/2020/Conference"
    openreview.add_group(old, domain=None)
    for id, forum, invitation, fields in (
        ("original", "original", "-/Submission", {"title": "T", "authors": ["Secret Name"]}),
        ("blind", "blind", "-/Blind_Submission", {"title": "T"}),
        ("review", "blind", "Paper1/-/Official_Review", {"rating": "8: Accept"}),
    ):
        note = {"id": id, "forum": forum, "invitation": f"{old}/{invitation}", "content": fields}
        openreview.notes[id] = note
    cli("pull", old, "--out", tmp_path / "pulled")
    (paper,) = load_venue([tmp_path / "pulled"])[0].papers
    assert (paper.id, paper.ratings) == ("blind", [8])
