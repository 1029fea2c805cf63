"""Whatever happens on the way, a venue ends as it would after an orderly replay."""

import json
import os
import random
import signal
import subprocess
from dataclasses import replace

import pytest
import requests
from support.conference import ROSTER, Conference
from support.openreview import VENUE
from support.service import Processes, Service, cli

from chairside.analytics.pages.exports import review_rows
from chairside.core.db.jobs import JobKind
from chairside.workers.demo import simulation

SUBMISSIONS = 12


@pytest.fixture
def events(tmp_path):
    paths = simulation.write_simulated_venue(tmp_path, SUBMISSIONS)
    lines = (
        "".join(path.read_text() for path in paths).replace(simulation.VENUE, VENUE).splitlines()
    )
    return sorted(map(json.loads, dict.fromkeys(lines)), key=lambda note: note["tmdate"])


@pytest.fixture
def orderly(events, tmp_path, monkeypatch):
    monkeypatch.setenv("CHAIRSIDE_SECRET_KEY", "one key, so that pseudonyms agree")
    with monkeypatch.context() as patch:
        patch.setenv("CHAIRSIDE_HOME", str(tmp_path / "orderly"))
        with Service() as service:
            service.send(events)
            service.settle()
            return outcome(service)


def outcome(installation):
    reviews = [
        (replace(thread.review, seen=None), thread.rating_before, thread.response_text)
        for thread in installation.venue().threads()
    ]
    reports = [report for _, report in sorted(installation.reports().items())]
    flags = [[(flag.reason, flag.evidence) for flag in report.flags] for report in reports]
    rows = [row for report in reports for row in review_rows(report)]
    chances = [report.acceptance.from_text_and_scores for report in reports]
    return reviews, flags, rows, chances


def assert_same(installation, orderly):
    reviews, flags, rows, chances = outcome(installation)
    assert (reviews, flags) == orderly[:2]
    # A network's last digits depend on what shares its batch.
    assert rows == [pytest.approx(row, abs=1e-3) for row in orderly[2]]
    assert chances == pytest.approx(orderly[3], abs=1e-3)


def disorderly(events):
    chaos = random.Random(0)
    return chaos.sample(mixed := events + chaos.sample(events, len(events) // 3), len(mixed))


def start_posting(openreview):
    Conference(openreview)
    # The simulated venue has a form of its own.
    del openreview.invitations[f"{VENUE}/-/Official_Review"]
    cli("venue", "connect", VENUE)
    cli("posting", "on", VENUE)


def assert_one_note_each(openreview):
    assert [len(notes) for notes in openreview.reports().values()] == [1] * SUBMISSIONS


def test_events_repeated_and_shuffled(events, orderly, service, openreview):
    start_posting(openreview)
    for count, event in enumerate(disorderly(events)):
        assert service.send(event).status_code == 202
        if count % 15 == 0:
            service.work(JobKind.READ, JobKind.REPORT, JobKind.FIT, JobKind.POST)
    service.work(JobKind.READ)
    cli("venue", "refit", VENUE)
    service.work()
    assert_same(service, orderly)
    assert_one_note_each(openreview)


def test_one_changed_review_is_read_alone_and_shifts_no_other_report(events, service, monkeypatch):
    service.send(events)
    service.work()
    before, asked = outcome(service)[2], []
    reader = service.models.text
    monkeypatch.setattr(
        reader, "read", lambda texts, read=reader.read: asked.extend(texts) or read(texts)
    )
    review = next(note for note in events if note["id"] == "sim00003r1")
    edit = {"id": review["id"], "content": {"summary": {"value": "I have thought again."}}}
    service.send({"invitation": f"{VENUE}/-/Edit", "tcdate": events[-1]["tmdate"], "note": edit})
    service.work()
    assert [form.text[:21] for form in asked] == ["I have thought again."]
    changed = {
        new["submission_id"]
        for old, new in zip(before, outcome(service)[2], strict=True)
        if old != new
    }
    assert changed == {"sim00003"}


@pytest.mark.parametrize("kind", ["redis", "rabbitmq"])
def test_killing_the_web_process_a_worker_and_the_broker(
    kind, request, events, orderly, postgresql, openreview, monkeypatch
):
    broker = request.getfixturevalue(kind)
    monkeypatch.setenv("CHAIRSIDE_DATABASE_URL", postgresql.new_database())
    monkeypatch.setenv("CHAIRSIDE_BROKER_URL", broker.url)
    monkeypatch.setenv("CHAIRSIDE_LEASE_SECONDS", "5")
    events = disorderly(events)
    with Processes() as processes:
        start_posting(openreview)
        # The first worker dies at the worst moment: OpenReview has its note, and it has no answer.
        openreview.faults["POST /notes/edits"] = [None, lambda: processes.kill("default")]
        for command in (
            ["worker", "--queue", "gpu"],
            ["worker", "--queue", "default"],
            ["scheduler"],
        ):
            processes.start(*command)
        processes.start("web")
        for event in events[::2]:
            assert processes.send(event).status_code == 202
        processes.kill("web")
        processes.wait_for(
            lambda: "default" not in processes.running, "the first notes to be posted"
        )
        processes.start("worker", "--queue", "default")
        processes.start("web")
        broker.kill()
        for event in events[1::2]:
            assert processes.send(event).status_code == 202
        broker.start()
        processes.settle()
        cli("venue", "refit", VENUE)
        processes.settle()
        assert_same(processes, orderly)
    assert_one_note_each(openreview)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def children(processes):
    return {entry["pid"]: entry["command"] for entry in processes.events("started")}


def test_serve_needs_no_other_server_and_outlives_its_children(events, orderly):
    with Processes() as processes:
        serve = processes.start("serve", "--jobs", "2", name="serve")
        for event in disorderly(events):
            assert processes.send(event).status_code == 202
        processes.wait_for(lambda: processes.events("models loaded"), "the models")
        for pid, command in children(processes).items():
            if "gpu" in command or "web" in command:
                os.kill(pid, signal.SIGKILL)
        # Far over the limit, and still answered and not cut off.
        assert processes.send(b" " * (30 * 2**20)).status_code == 413
        processes.settle()
        cli("venue", "refit", VENUE)
        processes.settle()
        assert_same(processes, orderly)
        assert "Choose another --port" in cli("serve", "--port", processes.port, status=2)
        serve.terminate()
        assert serve.wait(60) == 0
        assert len(children(processes)) == 8
        assert not any(map(is_running, children(processes)))
        assert orderly[0][0][0].text[:40] not in processes.log.read_text()


ALWAYS_KEEPING_MEMORY = """
from chairside.cli.main import main
from chairside.workers import tasks
tasks._MOST_BYTES_KEPT = float("-inf")
main()
"""


@pytest.mark.parametrize("broker", ["embedded", "redis"])
def test_a_worker_that_keeps_memory_starts_afresh_and_still_stops_when_told(
    events, orderly, broker, request, monkeypatch
):
    if broker != "embedded":
        monkeypatch.setenv("CHAIRSIDE_BROKER_URL", request.getfixturevalue(broker).url)
    with Service() as service:
        service.send(events)
    with Processes() as processes:
        worker = processes.start("worker", program=("-c", ALWAYS_KEEPING_MEMORY))
        processes.start("scheduler")
        processes.settle()
        assert_same(processes, orderly)

        def is_at_work_again():
            restarts = len(processes.events("restarting to free memory"))
            return len(processes.events("working")) == restarts + 1 > 1

        processes.wait_for(is_at_work_again, "the restart")
        worker.terminate()
        assert worker.wait(60) in (0, -signal.SIGTERM)


def test_the_hook_calls_the_receiver_and_a_killed_serve_leaves_nothing(
    conference, openreview, mailbox, monkeypatch
):
    monkeypatch.setenv("CHAIRSIDE_POLL_SECONDS", "3600")
    with Processes() as processes:
        monkeypatch.setenv("CHAIRSIDE_PUBLIC_URL", processes.url)
        cli("venue", "connect", VENUE)
        processes.load_roster(ROSTER)
        cli("hook", "install", VENUE)
        processes.start("serve")
        processes.wait_for(lambda: processes.status().reports == 6, "the first sync", pause=0.3)
        processes.settle()
        openreview.run_postprocesses(conference.review(6, 3, 9))
        processes.wait_for(
            lambda: processes.reports()["paper6"].paper.ratings == [6, 5, 9], "the review"
        )
        cli("digest", "send", VENUE)
        processes.wait_for(lambda: len(mailbox.messages) == 3, "the digests")
        processes.kill("serve")
        processes.wait_for(
            lambda: not any(map(is_running, children(processes))), "the children to end"
        )
        with pytest.raises(requests.ConnectionError):
            processes.send({"id": "any"})
        assert "Secret" not in processes.log.read_text()
