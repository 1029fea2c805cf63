"""Settings change one key at a time, and those that hide something act on what is stored."""

import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import select
from support import exports
from support.committee import words
from support.conference import ROSTER
from support.factories import PLAIN_TEXT
from support.openreview import VENUE
from support.service import PAGES, Service, cli

from chairside.core.db import jobs, schema
from chairside.core.db.venues import lock_config, save_venue, stored_config
from chairside.plugin.openreview import event_log

QUESTIONS = ["Detailed comments", "Overall rating"]
PAPERS = [
    ["Paper ID", "Paper Title", "Status", "MetaReviewer Emails"],
    [1, "Paper 1", "Accept (Oral)", "arun@example.org"],
]


def everything_stored(service):
    with service.store.reading() as connection:
        tables = schema.metadata.sorted_tables
        rows = repr([connection.execute(select(table)).all() for table in tables])
    # Closing a file would cancel SQLite's locks on it in this process, so `cat` reads them.
    files = list(service.settings.home.glob("chairside.db*"))
    return rows.encode() + (subprocess.check_output(["cat", *files]) if files else b"")


@pytest.fixture
def configure(tmp_path):
    def configure(text, *options):
        (path := tmp_path / "venue.toml").write_text(text)
        return cli("venue", "configure", VENUE, path, *options)

    return configure


@pytest.fixture
def import_cmt(tmp_path):
    def import_cmt(*options, finding="Secret", sheets=("Main",), question="Weaknesses"):
        rows = {}
        for paper, sheet in enumerate(sheets, start=1):
            answers = ([PLAIN_TEXT, n + 4, f"{finding} of {sheet}. {PLAIN_TEXT}"] for n in range(3))
            header, *own = exports.cmt_reviews([*QUESTIONS, question], *answers)
            rows[sheet] = [header, *([paper, *row[1:]] for row in own)]
        reviews = exports.write_cmt(tmp_path / "Reviews.xls", rows)
        papers = exports.write_cmt(tmp_path / "Papers.xls", PAPERS)
        return cli("import", reviews, papers, "--venue", VENUE, *options)

    return import_cmt


@pytest.fixture(params=["sqlite", "postgresql"])
def imported(request, mailbox, monkeypatch, import_cmt, configure):
    """A CMT venue with two versions of each review, and all its reports."""
    if request.param == "postgresql":
        url = request.getfixturevalue("postgresql").new_database()
        monkeypatch.setenv("CHAIRSIDE_DATABASE_URL", url)
    with Service() as service:
        configure("show_names = true")
        import_cmt("--as-of", "2020-03-01", finding="Secret at first")
        import_cmt()
        service.load_roster("email,role\npat@example.org,pc\narun@example.org,ac\n")
        service.settle()
        yield service


def test_only_the_keys_given_change_and_each_change_is_named(service, configure):
    configure('name = "Conf"\ndecisions_released = false\n[digest]\ntime_zone = "Asia/Tokyo"')
    said = configure('[digest]\nat = ["17:00"]')
    config = service.read(stored_config, VENUE)
    assert (config.name, config.decisions_released) == ("Conf", False)
    assert (config.digest.time_zone.key, config.digest.at[0].hour) == ("Asia/Tokyo", 17)
    assert said.splitlines()[:-1] == ['digest.at: ["08:00:00"] -> ["17:00:00"]']
    assert "nothing changed" in configure('name = "Conf"')


def test_a_setting_can_be_put_back_to_its_default(service, configure):
    configure('places = 5\n[tracks."No. 1"]\nrating = "Q2"')
    said = cli("venue", "configure", VENUE, "--reset", "places", "--reset", "tracks.No. 1")
    assert "places: 5 -> unset" in said
    config = service.read(stored_config, VENUE)
    assert (config.places, config.tracks) == (None, {})
    assert "no setting plaecs" in cli("venue", "configure", VENUE, "--reset", "plaecs", status=2)


def test_importing_with_an_unchanged_file_keeps_what_a_chair_has_changed(
    service, import_cmt, configure, tmp_path
):
    (file := tmp_path / "daily.toml").write_text("places = 5\ndecisions_released = true")
    import_cmt("--config", file)
    with service.store.writing() as connection:
        config = lock_config(connection, VENUE).model_copy(update={"places": 7})
        save_venue(connection, VENUE, config=config)
    configure("decisions_released = false")
    assert "places stays 7" in import_cmt("--config", file)
    config = service.read(stored_config, VENUE)
    assert (config.places, config.decisions_released) == (7, False)
    file.write_text("places = 6")
    assert "places: 7 -> 6" in import_cmt("--config", file)


def test_a_stored_track_keeps_the_confidential_questions_of_all_tracks(
    service, import_cmt, configure
):
    configure('[form]\nconfidential = ["Q3"]\n[tracks.Main]\nrating = "Q2"')
    import_cmt()
    assert b"Secret" not in everything_stored(service)


@pytest.mark.parametrize("name", ["Q3", "weaknesses"])
def test_a_confidential_answer_leaves_the_store_at_once(imported, configure, name):
    pat = imported.browser("pat@example.org")
    assert "Secret of Main" in words(pat.get(f"{PAGES}/submission?id=1"))
    assert "Deleted from the store" in configure(f'[form]\nconfidential = ["{name}"]')
    assert b"Secret" not in everything_stored(imported)
    assert "Secret" not in pat.get(f"{PAGES}/submission?id=1").text
    imported.work("fit", "report")
    assert "pruning networks" in pat.get(f"{PAGES}/submission?id=1").text


def test_a_misspelt_confidential_question_does_not_pass_for_deleted(import_cmt, configure):
    import_cmt()
    assert "No stored answer was found" in configure('[form]\nconfidential = ["Weeknesses"]')


def test_a_question_s_number_counts_only_in_its_own_track(service, import_cmt, configure):
    import_cmt(sheets=("Main", "Short"))
    configure('[tracks.Short]\nconfidential = ["Q3"]')
    stored = everything_stored(service)
    assert b"Secret of Main" in stored and b"Secret of Short" not in stored


def test_decisions_are_hidden_and_released_without_an_import(imported, configure):
    def page():
        return arun.get(f"{PAGES}/submission?id=1").text + arun.get(f"{PAGES}/").text

    arun = imported.browser("arun@example.org")
    assert "Oral" not in page() and "pruning networks" in page()
    configure("decisions_released = true")
    imported.work("fit", "report")
    assert "Oral" in page()
    configure("decisions_released = false")
    assert "Oral" not in page()
    imported.work("fit", "report")
    assert "Oral" not in page() and "pruning networks" in page()
    assert "Oral" in imported.browser("pat@example.org").get(f"{PAGES}/submission?id=1").text


def test_reviewers_names_leave_the_store(imported, configure):
    assert b"Ann Lee" in everything_stored(imported)
    configure("show_names = false")
    stored = everything_stored(imported)
    assert b"Ann Lee" not in stored and b"person1@" not in stored


def test_a_report_that_was_being_made_is_not_stored(service, import_cmt, configure):
    import_cmt()
    service.settle()
    with service.store.writing() as connection:
        jobs.mark(connection, VENUE, jobs.JobKind.REPORT, ["1"])
        claim = jobs.claim(connection, jobs.JobKind.REPORT, 10, timedelta(minutes=1))
    configure('[form]\nconfidential = ["Q3"]')
    with service.store.writing() as connection:
        assert jobs.finish(connection, claim, ["1"]) == set()


def test_a_live_venue_s_events_lose_the_answer_and_the_names(service, conference, configure):
    conference.revise(2, 1, remarks=f"Private aside. {PLAIN_TEXT}")
    conference.staff(2, [1, 2, 3])
    configure("show_names = true")
    cli("venue", "connect", VENUE)
    service.load_roster(ROSTER)
    service.settle()
    assert (
        b"Private aside" in (stored := everything_stored(service)) and b"Secret Reviewer" in stored
    )
    events = service.read(event_log.count_events, VENUE)
    configure('show_names = false\n[form]\nconfidential = ["remarks"]')
    stored = everything_stored(service)
    assert b"Private aside" not in stored and b"Secret Reviewer" not in stored
    cli("venue", "connect", VENUE)
    service.settle()
    assert service.read(event_log.count_events, VENUE) == events
    assert service.reports()["paper2"].paper.ratings == [1, 8, 6]


def test_an_event_that_was_on_its_way_loses_the_answer_too(live, conference, configure):
    edit = conference.revise(2, 1, remarks=f"Private aside. {PLAIN_TEXT}")
    with live.store.writing() as connection:
        config = lock_config(connection, VENUE)
    live.send(edit)
    with live.store.writing() as connection:
        form = config.form.model_copy(update={"confidential": ("remarks",)})
        save_venue(connection, VENUE, config=config.model_copy(update={"form": form}))
    live.settle()
    live.store.compact()
    assert b"Private aside" not in everything_stored(live)


@pytest.mark.parametrize("order", [1, -1])
def test_a_field_that_one_hotcrp_file_calls_hidden_leaves_the_others(service, tmp_path, order):
    case = Path(__file__).parent / "cases/hotcrp-json-with-form/input/example25-rqc.json"
    (form := tmp_path / case.name).write_text(
        case.read_text().replace("Discussion points", "Weaknesses")
    )
    header = ["paper", "title", "review", "Overall merit", "Paper summary", "Weaknesses"]
    rows = [
        [3, "A title", f"3{letter}", "B", PLAIN_TEXT, f"Secret. {PLAIN_TEXT}"] for letter in "AB"
    ]
    for file in [exports.write_table(tmp_path / "reviews.csv", [header, *rows]), form][::order]:
        cli("import", file, "--venue", VENUE)
    assert b"Secret. " not in everything_stored(service)


def test_a_question_that_is_no_longer_said_to_be_for_authors_leaves(service, import_cmt, configure):
    configure('[form]\nfor_authors = ["Q3"]')
    import_cmt(question="Further thoughts")
    assert b"Secret" in everything_stored(service)
    configure("[form]\nfor_authors = []")
    assert b"Secret" not in everything_stored(service)


def test_no_report_with_acceptance_probabilities_outlasts_the_setting(live, configure):
    configure("show_acceptance = false")
    assert live.reports() == {}
    live.settle()
    assert {report.acceptance for report in live.reports().values()} == {None}
