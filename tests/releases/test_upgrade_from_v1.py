"""What users stored with release 0.1 opens, whole, with this one."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import select, update
from support.openreview import VENUE
from support.service import PAGES, Service, cli

from chairside.analytics.triage.flags import raise_flags
from chairside.analytics.triage.thresholds import FlagThresholds
from chairside.core.codec import decode, digest, encode
from chairside.core.config import load_config
from chairside.core.db import schema
from chairside.core.db.key_value import has_outdated_values
from chairside.core.db.venues import stored_config
from chairside.core.report import Report
from chairside.plugin.service.handled_flags import flag_key, load_marks
from chairside.plugin.service.urls import venue_slug
from chairside.workers.scheduler import sweep
from releases import CMT_VENUE, install

V1 = Path(__file__).with_name("v1")
EXPECTED = json.loads((V1 / "expected.json").read_text())
ROUTES = (
    *("submissions.csv", "cmt.zip", "digest", "analysis.zip", "tables.xlsx"),
    *("chase", "area-chairs", "worksheet", "worksheet/upload"),
)


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, home, monkeypatch):
    """Puts the frozen store in place, and returns what it is known to hold."""
    return install(V1, request, home, monkeypatch)


@pytest.fixture
def upgraded(database, mailbox):
    cli("status")
    with Service() as service:
        yield service


def catch_up(service):
    sweep(service.settings, service.store)
    service.work("read", "survey", "fit", "report")
    service.let_time_pass()
    service.work("analyze")


def ratings(service):
    threads = (thread for venue in (VENUE, CMT_VENUE) for thread in service.venue(venue).threads())
    return {thread.id: [thread.rating_before, thread.review.rating] for thread in threads}


def assert_pages_answer(service, handled):
    pat = service.browser("pat@example.org")
    for pages, id in ((PAGES, "paper1"), (f"/venues/{venue_slug(CMT_VENUE)}", "2")):
        for route in ("", f"submission?id={id}", *ROUTES):
            assert pat.get(f"{pages}/{route}").status_code == 200, route
        assert ">Download<" in pat.get(f"{pages}/analysis").text
    pages = [pat.get(f"{PAGES}/submission?id={id}").text for id in dict(handled)]
    assert "".join(pages).count("Handled by Pat Example") == len(handled)


def still_raised(handled):
    """The stored mismatch has its rating and its text on one side of the line, so it lapses."""
    return [[id, reason] for id, reason in handled if reason != "mismatch"]


def test_a_handled_mismatch_has_the_evidence_that_it_would_get_today(upgraded, tmp_path):
    (frozen := tmp_path / "v1.db").write_bytes(gzip.decompress((V1 / "sqlite.db.gz").read_bytes()))
    with closing(sqlite3.connect(frozen)) as connection:
        query = "SELECT payload FROM shelves WHERE shelf = 'report' AND key = 'paper2'"
        fields = json.loads(connection.execute(query).fetchone()[0])
    paper = next(paper for paper in upgraded.venue(VENUE).papers if paper.id == "paper2")
    fields["paper"] = json.loads(encode(paper))
    today = raise_flags(
        decode(Report, json.dumps(fields)), FlagThresholds.of(upgraded.venue(VENUE))
    )
    (mismatch,) = (flag for flag in today if flag.reason == "mismatch")
    assert flag_key("paper2", mismatch) in upgraded.read(load_marks, VENUE)


def test_all_that_was_stored_is_there(upgraded, database):
    assert ratings(upgraded) == database["ratings"]
    assert upgraded.read(stored_config, VENUE) == load_config(V1 / "venue.toml")
    assert digest(cli("venue", "secret", VENUE)) == database["digest_of_secret"]
    status = upgraded.status().venues[VENUE]
    assert (status.chairs, status.connected, status.posting, status.posted) == (4, True, True, 6)
    assert status.pending_by_kind.keys() >= {"read", "digest"}
    assert (
        "You have turned it off" in upgraded.browser("arun@example.org").get(f"{PAGES}/digest").text
    )


def test_pages_answer_before_and_after_the_workers_catch_up(upgraded, database):
    pat = upgraded.browser("pat@example.org")
    assert "8 reports are still being made" in pat.get(f"{PAGES}/").text
    assert pat.get(f"{PAGES}/submissions.csv").status_code == 503
    catch_up(upgraded)
    assert_pages_answer(upgraded, still_raised(database["handled"]))


def test_pending_jobs_are_done_and_a_digest_tells_only_the_news(upgraded, mailbox):
    catch_up(upgraded)
    upgraded.work("digest")
    assert upgraded.reports()["paper5"].paper.ratings == [7, 3, 4]
    assert mailbox.to("arun@example.org") == []
    (mail,) = mailbox.to("pat@example.org")
    text = mail.get_body(("plain",)).get_content()
    assert "Ratings: 7, 3, 4 (were 3, 3, 4)" in text
    assert "new review" not in text


def test_all_that_was_derived_is_renewed_once_for_each_release(upgraded):
    catch_up(upgraded)
    assert not any(upgraded.read(has_outdated_values, venue) for venue in (VENUE, CMT_VENUE))
    sweep(upgraded.settings, upgraded.store)
    assert not upgraded.run("read") and not upgraded.run("report")
    derived = update(schema.key_values).where(schema.key_values.c.revision.is_not(None))
    with upgraded.store.writing() as connection:
        connection.execute(derived.values(revision="of an earlier release"))
    sweep(upgraded.settings, upgraded.store)
    assert upgraded.run("read") and upgraded.run("report")


def test_pages_answer_even_if_nothing_derived_decodes(upgraded, database):
    derived = update(schema.key_values).where(schema.key_values.c.revision.is_not(None))
    with upgraded.store.writing() as connection:
        connection.execute(derived.values(payload=b'{"fields": "of another shape"}'))
    pat = upgraded.browser("pat@example.org")
    assert "8 reports are still being made" in pat.get(f"{PAGES}/").text
    assert "Not ready yet" in pat.get(f"{PAGES}/submission?id=paper1").text
    assert {pat.get(f"{PAGES}/{route}").status_code for route in ("digest", "analysis")} == {200}
    catch_up(upgraded)
    assert_pages_answer(upgraded, still_raised(database["handled"]))


def test_what_was_stored_by_mistake_is_cleared(upgraded, home):
    def events():
        with upgraded.store.reading() as connection:
            return b"".join(connection.scalars(select(schema.note_events.c.payload)))

    assert b"Secret report" not in events()
    catch_up(upgraded)
    assert b"Secret" not in events()
    assert "recruit1" not in upgraded.reports()
    assert len(upgraded.reports()["paper3"].paper.threads) == 3
    upgraded.store.close()
    assert not any(b"Secret" in path.read_bytes() for path in home.glob("chairside.db*"))


def test_the_access_rule_holds_from_the_first_request(upgraded):
    arun, cora = (upgraded.browser(f"{name}@example.org") for name in ("arun", "cora"))
    cmt = f"/venues/{venue_slug(CMT_VENUE)}/submission?id="
    for _ in ("before", "after"):
        for route in ("", "submission?id=paper3", "submissions.csv", "digest"):
            assert "Accept (Oral)" not in arun.get(f"{PAGES}/{route}").text
        assert cora.get(f"{PAGES}/submission?id=paper5").status_code == 404
        assert (cora.get(f"{cmt}1").status_code, arun.get(f"{cmt}2").status_code) == (404, 200)
        catch_up(upgraded)
    assert "Accept (Oral)" in upgraded.browser("pat@example.org").get(f"{PAGES}/").text


def test_the_roster_file_still_loads(upgraded):
    assert "has 4 chairs" in cli("venue", "roster", VENUE, V1 / "roster.csv")


def test_a_trained_model_gives_the_same_figures(tmp_path):
    cli("report", V1 / "reviews.csv", "--model", V1 / "model", "--out", tmp_path)
    table = pd.read_csv(tmp_path / "reviews.csv")
    for column, values in EXPECTED["model"].items():
        assert table[column].tolist() == pytest.approx(values, abs=0.01)
