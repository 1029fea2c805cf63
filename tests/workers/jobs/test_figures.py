"""A large import: what is listed at once, in what order findings follow, and what is done again."""

import json
import re
from dataclasses import replace

import pytest
from support.openreview import VENUE
from support.service import PAGES, cli

from chairside.analytics.triage.ranking import rank
from chairside.core.db import jobs
from chairside.core.db.jobs import JobKind
from chairside.core.db.venues import load_stored_venue, stored_submission_ids
from chairside.core.records import Audience
from chairside.plugin.ingest import importing
from chairside.plugin.service.stored_reports import ReportView, reports_for
from chairside.workers import tasks
from chairside.workers.demo.simulation import write_simulated_venue
from chairside.workers.jobs import figures, reporting

SIZE = 24
AS_OF = "--as-of=2030-06-01"
CHAIRS = "email,role,aliases\npat@example.org,program_chair,~Pat_Chair1\n"


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "_SMALL_VENUE", 10)
    monkeypatch.setattr(importing, "_SUBMISSIONS_A_STEP", 5)
    path = write_simulated_venue(tmp_path, SIZE)[0]
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def load(service, tmp_path):
    def load(notes, *options):
        (path := tmp_path / "export.jsonl").write_text("\n".join(map(json.dumps, notes)))
        cli("import", path, "--venue", VENUE, *options)

    return load


@pytest.fixture
def undecided(notes):
    return [note for note in notes if "decision" not in note["content"]]


def reviews_in(notes):
    return [note for note in notes if "rating" in note["content"]]


def assessed_by(work, monkeypatch):
    ids, assess = [], reporting.assess

    def noting(venue, *arguments):
        ids.extend(paper.id for paper in venue.papers)
        return assess(venue, *arguments)

    monkeypatch.setattr(reporting, "assess", noting)
    work()
    return list(dict.fromkeys(ids))


def test_all_are_listed_before_any_model_runs_and_the_urgent_are_completed_first(
    service, load, undecided, monkeypatch
):
    load(undecided)
    service.work(JobKind.FIGURES, JobKind.LIST)
    listed = service.reports()
    assert len(listed) == SIZE
    assert all(report.is_preliminary for report in listed.values())

    monkeypatch.setitem(
        tasks.HANDLERS, JobKind.REPORT, replace(tasks.HANDLERS[JobKind.REPORT], batch_size=1)
    )
    order = assessed_by(service.settle, monkeypatch)
    assert order == [e.submission_id for e in rank(report.entry() for report in listed.values())]
    for id, report in service.reports().items():
        assert not report.is_preliminary
        assert (report.paper, report.line) == (listed[id].paper, listed[id].line)
        assert report.workflow == listed[id].workflow


def test_a_preliminary_report_hides_what_a_complete_one_hides(service, load, notes):
    for note in notes:
        if "decision" in note["content"]:
            note["readers"] = [f"{note['domain']}/Program_Chairs"]
    load(notes)
    service.work(JobKind.FIGURES, JobKind.LIST)
    views = dict.fromkeys(service.reports(), ReportView(Audience.AREA_CHAIRS))
    seen = service.read(reports_for, VENUE, views).values()
    assert any(report.paper.decision for report in service.reports().values())
    assert len(seen) == SIZE
    assert not any(report.paper.decision or not report.line.is_assumed for report in seen)


def test_a_slow_listing_does_not_replace_a_complete_report(service, load, undecided, monkeypatch):
    load(undecided)
    encode = figures.EncodedReports

    def overtaken(*arguments):
        service.work(JobKind.REPORT, JobKind.FIT)
        return encode(*arguments)

    monkeypatch.setattr(figures, "EncodedReports", overtaken)
    service.run(JobKind.FIGURES)
    service.run(JobKind.LIST)
    assert [report.is_preliminary for report in service.reports().values()] == [False] * SIZE


def test_no_page_passes_a_preliminary_report_off_as_complete(service, load, undecided):
    load(undecided)
    service.load_roster(CHAIRS)
    service.work(JobKind.FIGURES, JobKind.LIST)
    browser = service.browser("pat@example.org")

    def warnings():
        routes = ("", "worksheet", "chase", "submission?id=sim00001")
        pages = [browser.get(f"{PAGES}/{route}") for route in routes]
        assert {page.status_code for page in pages} == {200}
        return [bool(re.search("not (been )?read (these reviews )?yet", p.text)) for p in pages]

    assert all(warnings())
    assert browser.get(f"{PAGES}/reviews.csv").status_code == 503
    service.settle()
    assert not any(warnings())
    assert browser.get(f"{PAGES}/reviews.csv").status_code == 200


def test_a_digest_waits_for_the_findings(service, load, undecided, mailbox):
    load(undecided)
    service.load_roster(CHAIRS)
    cli("digest", "send", VENUE)
    service.work(JobKind.FIGURES, JobKind.LIST)
    service.work(JobKind.DIGEST)
    assert not mailbox.to("pat@example.org")
    service.work()
    service.let_time_pass()
    service.settle()
    assert mailbox.to("pat@example.org")


def test_a_later_export_renews_everything_only_if_the_figures_have_moved(
    service, load, undecided, monkeypatch
):
    load(undecided)
    service.settle()
    review = reviews_in(undecided)[0]
    review["content"]["weaknesses"]["value"] += " The proof is wrong."
    load(undecided)
    service.work(JobKind.FIGURES, JobKind.LIST)
    assert not service.read(jobs.is_pending, VENUE, JobKind.FIT)
    service.settle()
    assert "The proof is wrong." in str(service.reports()[review["forum"]].paper)

    monkeypatch.setattr(importing, "_SHARE_FOR_A_FIT", 2)
    lines = {report.line for report in service.reports().values()}
    for review in reviews_in(undecided):
        review["content"]["rating"] = reviews_in(undecided)[0]["content"]["rating"]
        review["tmdate"] += 1
    load(undecided)
    service.work(JobKind.FIGURES, JobKind.LIST)
    assert service.read(jobs.is_pending, VENUE, JobKind.FIT)
    service.settle()
    assert lines.isdisjoint(report.line for report in service.reports().values())


@pytest.mark.parametrize("has_chairs", [False, True])
def test_an_import_lets_chairs_save_and_is_completed_by_running_it_again(
    service, load, notes, has_chairs, monkeypatch, tmp_path
):
    if has_chairs:
        service.configure("")
        service.load_roster(CHAIRS)
    with monkeypatch.context() as patch:
        patch.setattr(importing, "remember_questions", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            load(notes, AS_OF)
    assert len(service.read(stored_submission_ids, VENUE)) == (SIZE if has_chairs else 0)
    load(notes, AS_OF)
    cli("import", tmp_path / "export.jsonl", "--venue", "Other", AS_OF)
    assert service.venue().papers == service.read(load_stored_venue, "Other").papers
    assert len(service.venue().papers) == SIZE


def test_an_interrupted_import_does_not_look_complete(service, load, notes, monkeypatch):
    service.configure("[form]\nhigher_is_better = false")
    service.load_roster(CHAIRS)
    with monkeypatch.context() as patch:
        patch.setattr(importing, "sleep", lambda seconds: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            load(notes, AS_OF)
    assert len(service.venue().papers) == 5
    assert not service.venue().scale.higher_is_better
    browser = service.browser("pat@example.org")

    def looks_complete():
        service.settle()
        has_warning = "An import is not finished" in browser.get(f"{PAGES}/chase").text
        assert browser.get(f"{PAGES}/submissions.csv").status_code == (503 if has_warning else 200)
        refusal = browser.get(f"{PAGES}/worksheet/file?for=openreview", follow_redirects=True).text
        assert ("No file was made. An import is not finished" in refusal) == has_warning
        assert (browser.get(f"{PAGES}/analysis.zip").status_code == 503) == has_warning
        return not has_warning

    assert not looks_complete()
    load([note for note in notes if "rating" not in note["content"]], "--part", AS_OF)
    assert not looks_complete()
    load([note for note in notes if note["forum"] == notes[0]["forum"]], "--part")
    forums = sorted({note["forum"] for note in notes})
    for half in forums[::2], forums[1::2]:
        assert not looks_complete()
        load([note for note in notes if note["forum"] in half], "--part", AS_OF)
    assert looks_complete()


def test_during_the_first_fit_another_worker_finds_the_concerns_of_the_most_urgent(
    service, load, undecided, monkeypatch
):
    load(undecided)
    service.work(JobKind.FIGURES, JobKind.LIST, JobKind.REPORT)
    urgent = [e.submission_id for e in rank(r.entry() for r in service.reports().values())]
    searched, find, fit = [], service.models.find_concerns, reporting.fit_venue_stats

    def noting(papers):
        searched.extend(paper.id for paper in papers)
        return find(papers)

    def with_another_worker(*arguments):
        service.work(JobKind.REPORT)
        assert sorted(searched) == sorted(urgent[:2])
        return fit(*arguments)

    monkeypatch.setattr(type(service.models), "find_concerns", lambda self, papers: noting(papers))
    monkeypatch.setattr(reporting, "fit_venue_stats", with_another_worker)
    service.settle()
    assert sorted(searched) == sorted(urgent)


def test_a_fit_that_keeps_failing_is_set_aside_for_good(service, load, undecided, monkeypatch):
    load(undecided)
    monkeypatch.setattr(reporting, "fit_venue_stats", lambda *arguments: 1 / 0)
    for _ in range(jobs.MAX_ATTEMPTS):
        service.let_time_pass()
        service.work()
    assert (service.status().pending, service.status().set_aside) == (0, 1)
