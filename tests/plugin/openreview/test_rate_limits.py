import json
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import SecretStr
from requests import Request, Response
from structlog.testing import capture_logs
from support.openreview import VENUE, lockout
from support.service import Service, cli

from chairside.core.db.jobs import JobKind
from chairside.core.errors import LockoutError, TryLaterError
from chairside.plugin.openreview.client import RateLimitAdapter, current_pauses
from chairside.workers.jobs import ingesting


def poll(service):
    service.send({"domain": VENUE, "id": "any"})
    service.let_time_pass()
    with capture_logs() as logs:
        service.run(JobKind.POLL)
    return [entry["event"] for entry in logs if entry["log_level"] == "warning"]


def lockout_metric(service):
    service.settings.metrics_token = SecretStr("token")
    page = service.browser().get("/metrics", headers={"Authorization": "Bearer token"}).text
    return float(page.rpartition("\nchairside_lockout_seconds ")[2].split()[0])


def test_processes_together_leave_a_fifth_of_a_limit_unused(live, openreview):
    openreview.limits["GET /notes/edits"] = 10
    openreview.calls.clear()
    with Service() as another:
        assert [warning for _ in range(6) for one in (live, another) for warning in poll(one)] == []
    assert openreview.calls == {"GET /notes/edits": 8}
    assert "GET /notes/edits rests until" in cli("status")
    assert "note   rate limits:" in cli("doctor")
    assert (live.status().locked_out_until, lockout_metric(live)) == (None, 0)


def test_posting_stops_short_of_the_limit_and_leaves_polling_alone(live, conference, openreview):
    openreview.limits["POST /notes/edits"] = 5
    cli("posting", "on", VENUE)
    live.work()
    assert len(openreview.reports()) == openreview.calls["POST /notes/edits"] == 4
    conference.revise(4, 2, rating=3)
    poll(live)
    live.work()
    assert live.reports()["paper4"].paper.ratings == [8, 3, 7]
    assert live.status().venues[VENUE].failures == []


def test_a_lockout_shows_everywhere_and_is_not_knocked_on(live, openreview):
    openreview.faults["GET /notes/edits"] = [lockout(2400)]
    openreview.calls.clear()
    assert poll(live) == poll(live) == ["locked out"]
    assert openreview.calls == {"GET /notes/edits": 1}
    assert "locked the account out of GET /notes/edits until" in cli("status")
    until = datetime.fromisoformat(json.loads(cli("status", "--json"))["locked_out_until"])
    assert until > datetime.now(UTC) + timedelta(minutes=20)
    assert "fault  rate limits: OpenReview's rate limit has locked" in cli("doctor", status=1)
    assert 1200 < lockout_metric(live) <= 2400


def test_the_pause_between_two_polls_is_no_lockout(live, monkeypatch):
    monkeypatch.setattr(ingesting, "_BETWEEN_POLLS", timedelta(hours=1))
    assert poll(live) == []
    status = live.status()
    assert (status.pending, status.pauses, status.locked_out_until) == (1, (), None)


def answer(status=200, **headers):
    response = Response()
    response.status_code, response.request = status, Request("GET", "http://127.0.0.1/a").prepare()
    response.headers.update({f"x-ratelimit-{name}": str(value) for name, value in headers.items()})
    response._content = b""
    return response


@pytest.mark.parametrize(
    ("reset", "minutes"), [(1800, 30), ("soon", 1), ("nan", 1), ("1e30", 1), (10**10, 120)]
)
def test_any_form_of_the_reset_gives_a_bounded_pause(service, reset, minutes):
    before = datetime.now(UTC)
    RateLimitAdapter(service.store, "account").heed(answer(limit=20, remaining=0, reset=reset))
    (pause,) = service.read(current_pauses)
    assert before <= pause.until - timedelta(minutes=minutes) <= datetime.now(UTC)


def test_a_lockout_outlasts_a_late_answer_and_binds_one_account(service):
    adapter, request = RateLimitAdapter(service.store, "account"), answer().request
    with pytest.raises(LockoutError):
        adapter.heed(answer(429, reset=1800))
    adapter.heed(answer(limit=20, remaining=1, reset=1))
    RateLimitAdapter(service.store, "another").wait_for_turn(request)
    with pytest.raises(TryLaterError, match="locked"):
        adapter.wait_for_turn(request)
