"""How fast the live service is. Everything runs on loopback.

PYTHONPATH=tests python benchmarks/service.py webhook [--servers]
PYTHONPATH=tests python benchmarks/service.py workers ../shared/data/venues/iclr2024/notes.jsonl.gz
PYTHONPATH=tests python benchmarks/service.py one-change
"""

import gzip
import http.client
import json
import os
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import psutil
import structlog
from sqlalchemy import delete, func, select
from support.servers import PostgreSQL, Redis
from support.service import OPERATOR_SECRET, Processes, Service, signed

from chairside.core.db import schema
from chairside.core.db.database import batches
from chairside.core.db.jobs import JobKind, backlog, mark
from chairside.core.db.venues import load_records, save_records, stored_submission_ids, venue_names
from chairside.core.records import Review, Submission
from chairside.plugin.broker import create_celery, wake
from chairside.plugin.service.stored_reports import whole_report
from chairside.workers.demo.simulation import VENUE, write_simulated_venue

SENDERS = 32


@click.group(help=__doc__)
def main():
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())


@contextmanager
def installation(with_servers=False):
    """An empty one, whatever this machine's own settings are."""
    with ExitStack() as stack:
        for name in [name for name in os.environ if name.startswith("CHAIRSIDE_")]:
            del os.environ[name]
        os.environ["CHAIRSIDE_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ["CHAIRSIDE_WEBHOOK_SECRET"] = OPERATOR_SECRET
        if with_servers:
            os.environ["CHAIRSIDE_DATABASE_URL"] = stack.enter_context(PostgreSQL()).new_database()
            os.environ["CHAIRSIDE_BROKER_URL"] = stack.enter_context(Redis()).url
        yield


def simulated_notes(submissions):
    with tempfile.TemporaryDirectory() as folder:
        path, _ = write_simulated_venue(Path(folder), submissions)
        return [json.loads(line) for line in path.read_text().splitlines()]


def is_review(note):
    return note["invitations"][0].endswith("/Official_Review")


def load(processes, notes):
    for batch in batches(notes, 200):
        processes.send({"notes": batch}).raise_for_status()
    processes.settle()


@main.command()
@click.option("--servers", is_flag=True, help="PostgreSQL and Redis, and not the embedded default.")
@click.option("--rate", type=click.IntRange(1, 1000), default=200, show_default=True)
@click.option("--seconds", type=click.IntRange(1, 60), default=15, show_default=True)
def webhook(servers, rate, seconds):
    """The time from a new review to its report, and then the receiver under a steady load."""
    known = 100
    notes = simulated_notes(known + rate * seconds // 5)
    first = [note for note in notes if int(note["forum"][3:]) <= known]
    held_back = list({note["forum"]: note for note in first if is_review(note)}.values())[:10]
    with installation(servers), Processes() as processes:
        processes.start("serve")
        # Before the decisions, so that no analysis is running.
        load(processes, [n for n in first if n not in held_back and "decision" not in n["content"]])
        delays = [time_to_report(processes, note) for note in held_back]
        print(f"Review to report: median {np.median(delays):.2f} s, worst {max(delays):.2f} s")
        events = notes[len(first) :][: rate * seconds]
        latencies, taken = send_steadily(processes.port, events, rate)
        middle, tail, worst = np.percentile(latencies, (50, 99, 100)) * 1000
        print(f"{len(events):,} events at {len(events) / taken:.0f} a second, the workers running:")
        print(f"  p50 {middle:.1f} ms, p99 {tail:.1f} ms, worst {worst:.1f} ms")
        started = time.perf_counter()
        processes.settle()
        print(f"  all reports made {time.perf_counter() - started:.1f} s after the last event")


def time_to_report(processes, review):
    def reviews():
        return len(processes.read(whole_report, VENUE, review["forum"]).paper.threads)

    before, started = reviews(), time.perf_counter()
    processes.send(review).raise_for_status()
    processes.wait_for(lambda: reviews() > before, "the report", pause=0.02)
    taken = time.perf_counter() - started
    processes.settle()
    return taken


def send_steadily(port, events, rate):
    """Each is timed from when it was due, so a stall counts against all that queue behind it."""
    requests = [signed(event) for event in events]
    local, start = threading.local(), time.perf_counter() + 0.2

    def send(index):
        if not hasattr(local, "connection"):
            local.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        due = start + index / rate
        time.sleep(max(due - time.perf_counter(), 0))
        body, headers = requests[index]["data"], requests[index]["headers"]
        local.connection.request("POST", "/webhooks/openreview", body, headers)
        with local.connection.getresponse() as response:
            if response.status != 202:
                raise RuntimeError(response.read())
            response.read()
        return time.perf_counter() - due

    with ThreadPoolExecutor(SENDERS) as pool:
        latencies = list(pool.map(send, range(len(events))))
    return latencies, time.perf_counter() - start


@main.command()
@click.argument("file", type=click.Path(exists=True))
@click.option("--submissions", type=click.IntRange(50), default=1000, show_default=True)
def workers(file, submissions):
    """One single-thread worker against two, on PostgreSQL and Redis, with no text read before.

    FILE is a real venue's gzipped notes, of which the first submissions are taken.
    """
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        notes = [note for note in map(json.loads, lines) if "decision" not in note["content"]]
    forums = set(list(dict.fromkeys(note["forum"] for note in notes))[:submissions])
    notes = [note for note in notes if note["forum"] in forums]
    with installation(with_servers=True), Processes() as processes:
        for command in (["worker", "--queue", "default"], ["scheduler"], ["web"]):
            processes.start(*command)
        for name in ("first", "second"):
            processes.start("worker", "--queue", "gpu", name=name)
        # Loading the venue fits it, and warms both workers up.
        load(processes, notes)
        two = report_afresh(processes)
        for name, process in processes.running.items():
            print(f"Memory of {name}: {psutil.Process(process.pid).memory_info().rss / 1e6:.0f} MB")
        processes.kill("second")
        one = report_afresh(processes)
    print(f"One worker:  {submissions / one:.1f} submissions a second")
    print(
        f"Two workers: {submissions / two:.1f} submissions a second, {one / two:.2f} times as many"
    )


def report_afresh(processes):
    with processes.store.writing() as connection:
        # PostgreSQL does this itself within a minute of a load. Until then it plans badly.
        connection.exec_driver_sql("ANALYZE")
        connection.execute(delete(schema.predictions))
        (venue,) = venue_names(connection)
        mark(connection, venue, JobKind.REPORT, stored_submission_ids(connection, venue))
    started = time.perf_counter()
    wake(create_celery(processes.settings), [JobKind.REPORT] * 2)
    processes.settle()
    return time.perf_counter() - started


@main.command("one-change")
@click.option("--submissions", type=click.IntRange(200), default=20_000, show_default=True)
def one_change(submissions):
    """What one changed review costs in a large store.

    The store is filled with copies of 200 submissions, since reading them all would take minutes.
    """
    notes = [note for note in simulated_notes(200) if "decision" not in note["content"]]
    with installation(), Service() as service:
        service.send(notes)
        service.work()
        fill_with_copies(service, submissions // 200 - 1)
        cached = service.read(count_predictions)
        review = next(filter(is_review, notes))
        edit = {"id": review["id"], "content": {"summary": {"value": "I have thought again."}}}
        started = time.perf_counter()
        service.send(
            {"invitation": f"{VENUE}/-/Edit", "tcdate": review["tmdate"] + 1, "note": edit}
        )
        service.work(JobKind.READ)
        due = sum(row.pending for row in service.read(backlog))
        service.work()
        taken = time.perf_counter() - started
        read, status = service.read(count_predictions) - cached, service.status()
    print(f"In a store of {status.submissions:,} submissions and {status.reviews:,} reviews:")
    print(f"  {taken:.2f} s; reports renewed: {due}; texts read, by kind of reading: {dict(read)}")


def fill_with_copies(service, copies):
    with service.store.writing() as connection:
        originals = list(load_records(connection, VENUE))
        for copy in range(copies):
            records = [
                replace(r, id=f"{r.id}-{copy}") for r in originals if isinstance(r, Submission)
            ]
            records += (
                replace(r, id=f"{r.id}-{copy}", submission_id=f"{r.submission_id}-{copy}")
                for r in originals
                if isinstance(r, Review)
            )
            save_records(connection, VENUE, records)
        mark(connection, VENUE, JobKind.FIT)
    service.work(JobKind.FIT)
    with service.store.writing() as connection:
        connection.execute(delete(schema.jobs))


def count_predictions(connection):
    """The cache gains one for each text that a model reads."""
    rows = connection.execute(select(schema.predictions.c.model, func.count()).group_by("model"))
    return Counter({model.partition("/")[0]: count for model, count in rows})


if __name__ == "__main__":
    main()
