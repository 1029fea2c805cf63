"""What users stored in format 2 opens whole. It is checked through pages and commands alone."""

import csv
import io
import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from itsdangerous import TimestampSigner
from sqlalchemy import text
from support import exports
from support.committee import words
from support.conference import Conference
from support.factories import PLAIN_TEXT
from support.mailbox import body
from support.openreview import VENUE
from support.service import PAGES, Service, cli, submit

from chairside.core.codec import digest
from chairside.plugin.service.urls import venue_slug
from chairside.workers.scheduler import sweep
from releases import CMT_VENUE, NUMBERED_VENUE, install, ratings_in

V2 = Path(__file__).with_name("v2")
CMT, NUMBERED = (f"/venues/{venue_slug(venue)}" for venue in (CMT_VENUE, NUMBERED_VENUE))
ON_BOTH_DATABASES = pytest.mark.parametrize("stored", ["sqlite", "postgresql"], indirect=True)
ON_SQLITE = pytest.mark.parametrize("stored", ["sqlite"], indirect=True)


@pytest.fixture
def stored(request, home, monkeypatch):
    return install(V2, request, home, monkeypatch)


@pytest.fixture
def upgraded(stored, openreview, mailbox):
    cli("status")
    with Service() as service:
        yield service


def catch_up(service):
    sweep(service.settings, service.store)
    service.work("read", "survey", "fit", "report")
    service.let_time_pass()
    service.work("analyze")


@ON_BOTH_DATABASES
def test_all_that_chairs_entered_is_there(upgraded, stored, openreview, mailbox):
    catch_up(upgraded)
    pat, arun = (upgraded.browser(f"{name}@example.org") for name in ("pat", "arun"))
    for venue, ratings in stored["tables"].items():
        table = ratings_in(pat.get(f"/venues/{venue_slug(venue)}/reviews.csv").text)
        # One edit was still waiting to be read.
        assert table == ratings | ({"review51": ["", "7"]} if venue == VENUE else {})
    assert digest(cli("venue", "secret", VENUE)) == stored["digest_of_secret"]
    assert "nothing changed" in cli("venue", "configure", VENUE, V2 / "venue.toml")
    assert "has 4 chairs" in cli("venue", "roster", VENUE, V2 / "roster.csv")
    assert pat.get(f"{PAGES}/analysis.zip").status_code == 200

    page = pat.get(f"{PAGES}/submission?id=paper2").text
    for typed in ("We lean to reject.", "Check the proof.", "May I add a reviewer?"):
        assert typed in page
    assert " selected>Arun Example" in page
    assert page.count("Handled by Pat Example") == len(stored["handled"]) > 0
    aruns = "".join(arun.get(f"{PAGES}/submission?id=paper{n}").text for n in (2, 3))
    assert "Check the proof." in aruns and "It is in scope." in aruns and "We lean" not in aruns

    assert "of 3 accepted" in words(pat.get(f"{PAGES}/worksheet"))
    calls = csv.reader(io.StringIO(pat.get(f"{PAGES}/worksheet/file?for=openreview").text))
    # A comment from then may have been written for another call, so it waits to be read again.
    assert list(calls) == [["1", "Reject"], ["4", "Accept (Oral)"]]
    export = pat.get(f"{PAGES}/worksheet/upload").text
    assert "Too early." in export and "Well done." in export

    chase = words(pat.get(f"{PAGES}/chase?list=late-reviews&by=paper"))
    assert "Sent, " in chase and "Being sent, " in chase
    assert "Study number 6" in arun.get(stored["draft"]).text
    Conference(openreview).staff(4, [1, 2, 3, 4])
    upgraded.work("remind", "digest")
    (reminder,) = openreview.messages
    assert reminder["message"] == "Please: \\#4 Study number 4"
    assert mailbox.to("arun@example.org") == []
    (mail,) = mailbox.to("pat@example.org")
    assert "7, 3, 4 (were 3, 3, 4)" in body(mail) and "new review" not in body(mail)


@ON_SQLITE
def test_sessions_go_on_unless_they_were_ended(upgraded, stored, monkeypatch):
    sessions = stored["sessions"]
    monkeypatch.setattr(TimestampSigner, "get_timestamp", lambda _: int(sessions["at"]) + 60)
    for cookie, status in ((sessions["open"], 200), (sessions["ended"], 302)):
        (browser := upgraded.browser()).set_cookie(sessions["name"], cookie)
        assert browser.get(f"{PAGES}/").status_code == status


@ON_BOTH_DATABASES
def test_what_the_settings_hide_is_hidden_without_an_import(upgraded, home):
    pat, arun = (upgraded.browser(f"{name}@example.org") for name in ("pat", "arun"))
    for _ in ("before the workers have run", "and after"):
        for pages, id in ((PAGES, "paper2"), (CMT, "2"), (NUMBERED, "2")):
            assert "Secret" not in pat.get(f"{pages}/submission?id={id}").text
            for route in ("", f"submission?id={id}", "submissions.csv"):
                assert "Spotlight" not in arun.get(f"{pages}/{route}").text
        catch_up(upgraded)
    page = pat.get(f"{CMT}/submission?id=2").text
    assert "Spotlight" in page and "Point 3." in page
    with upgraded.store.reading() as connection:
        for table in ("contents", "key_values", "note_events"):
            query = text(f"SELECT payload FROM {table} WHERE venue != :venue")
            payloads = b"".join(connection.scalars(query, {"venue": NUMBERED_VENUE}))
            assert b"Secret" not in payloads and b"Ann Lee" not in payloads
    for file in home.glob("chairside.db*"):
        assert b"Secret gossip" not in subprocess.check_output(["cat", file])


@ON_SQLITE
@pytest.mark.parametrize("way_out", ["import", "configure"])
def test_answers_that_could_be_q3_are_kept_hidden_until_it_is_clear(upgraded, tmp_path, way_out):
    def page():
        catch_up(upgraded)
        return upgraded.browser("pat@example.org").get(f"{NUMBERED}/submission?id=1").text

    assert "Point 0." not in page()
    if way_out == "configure":
        (file := tmp_path / "venue.toml").write_text('[form]\nprose = ["Detailed comments"]')
        cli("venue", "configure", NUMBERED_VENUE, file)
    else:
        questions = ["Detailed comments", "Overall rating", "Further thoughts"]
        answers = ([f"{PLAIN_TEXT} Point {n}.", 5, f"Secret. {PLAIN_TEXT}"] for n in range(6))
        file = exports.write_cmt(tmp_path / "Reviews.xls", exports.cmt_reviews(questions, *answers))
        cli("import", file, "--venue", NUMBERED_VENUE)
        with upgraded.store.reading() as connection:
            assert b"Secret" not in b"".join(
                connection.scalars(text("SELECT payload FROM contents"))
            )
    assert "Point 0." in (shown := page()) and "Secret" not in shown


def alter(home, *statements):
    """Changes the frozen store into one that the same release could have left."""
    with closing(sqlite3.connect(home / "chairside.db")) as store, store:
        for statement in statements:
            store.execute(statement)


def replacing(table, old, new):
    changed = f"replace(CAST(payload AS TEXT), '{old}', '{new}')"
    return f"UPDATE {table} SET payload = CAST({changed} AS BLOB)"


RELEASED = replacing("contents", '"audience":"program_chairs"', '"audience":"area_chairs"')
FLAGGED = replacing("contents", '"ethics_flag":false', '"ethics_flag":true')


@ON_SQLITE
@pytest.mark.parametrize(
    ("change", "sees_decision", "sees_flag"),
    [
        ("SELECT 'as imported'", False, True),
        (replacing("contents", '"audience":"area_chairs",', ""), False, True),
        (replacing("contents", '"Reviewer r', '"Program Committee r'), False, False),
    ],
    ids=["usual roles", "release 0.1", "own role names"],
)
def test_imported_notes_whose_readers_are_unknown_are_hidden(
    stored, home, mailbox, change, sees_decision, sees_flag
):
    alter(home, "DELETE FROM note_events", "DELETE FROM jobs", RELEASED, FLAGGED, change)
    cli("status")
    with Service() as service:
        catch_up(service)
        pats, aruns = (
            service.browser(f"{name}@example.org").get(f"{PAGES}/submissions.csv").text
            for name in ("pat", "arun")
        )
        page = service.browser("arun@example.org").get(f"{PAGES}/submission?id=paper3").text
    assert "ethics" in pats and ("ethics" in aruns) == sees_flag
    assert "pruning networks" in page and ("Accept (Oral)" in page) == sees_decision


@ON_SQLITE
@pytest.mark.parametrize(("marker", "role"), [("Pat", "program_chairs"), ("Arun", "area_chairs")])
def test_a_mark_counts_by_the_role_of_who_made_it(stored, home, marker, role):
    alter(home, replacing("shelves", '"by":"Pat Example"', f'"by":"{marker} Example"'))
    cli("status")
    with closing(sqlite3.connect(home / "chairside.db")) as store:
        marks = store.execute("SELECT audience FROM handled_flags").fetchall()
    assert set(marks) == {(role,)}


@ON_SQLITE
def test_earlier_reminders_odd_text_and_used_links_come_across(stored, home, mailbox, monkeypatch):
    earlier = '{"at":"2020-01-01T00:00:00Z","by":"Ida","delivery":"refused","cause":"No group.",'
    alter(
        home,
        replacing("shelves", "We lean to", r"We\u0000 lean to"),
        replacing("shelves", '"earlier":null', f'"earlier":{earlier}"draft":"","earlier":null}}'),
        "UPDATE timers SET next_at = '2999-01-01 00:00:00.000000'",
    )
    cli("status")
    with Service() as service:
        catch_up(service)
        pat = service.browser("pat@example.org")
        assert "We lean to reject." in pat.get(f"{PAGES}/submission?id=paper2").text
        chase = words(pat.get(f"{PAGES}/chase?list=late-reviews&by=paper"))
        assert chase.count("(Ida). No group.") == 2 and "Being sent, " in chase
        # A session's id is that of the link which started it.
        sessions = service.app.session_interface.get_signing_serializer(service.app)
        used = sessions.loads_unsafe(stored["sessions"]["open"])[1]["id"]
        monkeypatch.setattr("secrets.token_hex", lambda _: used)
        link = cli("link", "pat@example.org").strip().removeprefix(service.settings.public_url)
        assert submit(service.browser(), link).status_code == 401


@ON_SQLITE
def test_the_first_import_keeps_the_places_that_a_chair_set(upgraded, tmp_path):
    (config := tmp_path / "venue.toml").write_text("places = 9")
    notes = exports.write_notes(tmp_path / "notes.jsonl", [exports.paper_note(9)])
    assert "places stays 3" in cli("import", notes, "--venue", VENUE, "--config", config)


@ON_SQLITE
def test_a_backup_leaves_the_store_in_its_format(stored, home, tmp_path):
    before = (home / "chairside.db").read_bytes()
    cli("backup", tmp_path / "backup.zip")
    assert (home / "chairside.db").read_bytes() == before


def test_a_trained_model_gives_the_same_figures(tmp_path):
    shutil.unpack_archive(V2 / "model.tar.xz", tmp_path, filter="data")
    cli("report", V2 / "reviews.csv", "--model", tmp_path / "model", "--out", tmp_path / "out")
    table = pd.read_csv(tmp_path / "out" / "reviews.csv")
    for column, values in json.loads((V2 / "expected.json").read_text())["model"].items():
        assert table[column].tolist() == pytest.approx(values, abs=0.01)
