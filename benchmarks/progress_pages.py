"""How quickly the service's pages answer for a very large venue in mid-cycle.

PYTHONPATH=tests python benchmarks/progress_pages.py [--submissions 20000] [--home DIR]

The venue is simulated: 200 reports are repeated, each time with other ids and people. There is an
area chair for every 20 submissions, and as many reviewers as submissions. Each time ends with the
response's last byte, before its garbage is collected.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from support.service import Service

from chairside.core.config import load_config
from chairside.core.db.accounts import save_roster
from chairside.core.db.database import batches
from chairside.core.db.venues import is_stored, save_records, save_venue
from chairside.core.identifiers import Pseudonyms
from chairside.core.permissions import Chair, ChairRole
from chairside.core.records import Audience, Person
from chairside.core.report import Report
from chairside.plugin.service.stored_reports import EncodedReports, ReportView
from chairside.plugin.service.urls import page_path, venue_slug
from chairside.plugin.web.app import tune_garbage_collector
from chairside.workers.demo.simulation import write_simulated_cycle
from chairside.workers.loading import load_venue
from chairside.workers.one_shot import assess_venue

VENUE, DISTINCT, WORKLOAD, WORKLOADS_A_SENIOR, REPEATS = "Large", 200, 20, 10, 2


def copies(reports: list[Report], count: int, pseudonyms: Pseudonyms) -> Iterator[Report]:
    def person(kind: str, number: int) -> Person:
        email = f"{kind}{number}@example.org"
        return Person(id=pseudonyms(email), name=f"{kind} {number}", email=email)

    for number in range(count):
        report, workload = reports[number % DISTINCT], number // WORKLOAD
        chair, senior = person("ac", workload), person("sac", workload // WORKLOADS_A_SENIOR)
        submission = replace(
            report.paper.submission,
            # The first copies keep their ids, since findings of shared text point to those.
            id=report.paper.id if number < DISTINCT else f"s{number}",
            number=number,
            abstract="An abstract of the usual length. " * 40,
            area_chairs=(chair.id, senior.id),
            senior_area_chairs=(senior.id,),
            chairs=(chair, senior),
            conflicts=tuple(pseudonyms(f"other{number + n}") for n in range(10)),
        )
        tasks = []
        for place, task in enumerate(report.workflow.tasks):
            reviewer = person("reviewer", (number + place * 4_999) % count)
            own = replace(reviewer, signature=task.person.signature)
            tasks.append(replace(task, person=chair if task.owes == "meta_review" else own))
        people = {"area_chairs": (chair,), "senior_area_chairs": (senior,), "tasks": tuple(tasks)}
        yield replace(
            report,
            paper=replace(report.paper, submission=submission),
            concerns=replace(report.concerns, claim=None),  # It quotes the replaced abstract.
            workflow=replace(report.workflow, **people),
        )


def fill(service: Service, count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = write_simulated_cycle(Path(folder), DISTINCT, today=datetime.now(UTC))
        config = load_config(files.config)
        reports = list(assess_venue(load_venue([files.notes], files.before, config)[0]))
    roles = {"pc": 1, "sac": count // WORKLOAD // WORKLOADS_A_SENIOR, "ac": count // WORKLOAD}
    roster = [
        Chair(email=f"{kind}{number}@example.org", role=role)
        for (kind, size), role in zip(roles.items(), ChairRole, strict=True)
        for number in range(size)
    ]
    config = config.model_copy(update={"places": round(config.accept_rate * count)})
    with service.store.writing() as connection:
        save_venue(connection, VENUE, config=config)
        save_roster(connection, VENUE, roster)
        for some in batches(list(copies(reports, count, service.context.pseudonyms))):
            by_id = {report.paper.id: report for report in some}
            save_records(connection, VENUE, [report.paper.submission for report in some])
            encoded = EncodedReports(dict.fromkeys(map(ReportView, Audience), by_id), by_id)
            encoded.replace(connection, VENUE, set(by_id))


def measure(service: Service) -> None:
    workload = f"area-chair?id={service.context.pseudonyms('ac0@example.org')}"
    shared = ("", "chase", "chase?list=late-reviews&by=paper", "chase?list=emergencies")
    shared += ("area-chairs", workload, "submission?id=sim00001", "digest")
    for person, paths in (
        ("pc", (*shared, "worksheet", "reviewers", "reviews.csv")),
        ("sac", shared),
        ("ac", shared),
    ):
        browser = service.browser(f"{person}0@example.org")
        for path in paths:
            seconds, cpu = [], []
            for _ in range(1 + REPEATS):
                start, cpu_start = time.perf_counter(), time.process_time()
                response = browser.get(page_path(venue_slug(VENUE), "queue") + path)
                size = len(response.data)  # A download is made as it is read.
                seconds.append(time.perf_counter() - start)
                cpu.append(time.process_time() - cpu_start)
                response.close()
            print(
                f"{person:4}{path[:34] or 'Today':36}{response.status_code}",
                f"first {seconds[0]:5.2f} s (CPU {cpu[0]:.2f} s), then {median(seconds[1:]):.2f} s",
                f"(CPU {median(cpu[1:]):.2f} s), {size / 1e6:.2f} MB",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--submissions", type=int, default=20_000)
    parser.add_argument("--home", help="Keeps the store here, for the next run.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CHAIRSIDE_HOME"] = arguments.home or folder
        with Service() as service:
            if not service.read(is_stored, VENUE):
                fill(service, arguments.submissions)
            tune_garbage_collector()
            measure(service)


if __name__ == "__main__":
    main()
