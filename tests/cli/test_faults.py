"""A damaged cache, a full disk, a locked store, and names that can't be stored."""

import resource
import sqlite3
from contextlib import closing, contextmanager
from secrets import token_hex

import pytest
from support.exports import cmt_reviews, write_cmt, write_table
from support.service import OPERATOR_SECRET, Service, cli
from urllib3 import encode_multipart_formdata

from chairside.core.db import database
from chairside.core.db.venues import load_stored_venue
from chairside.plugin.importers.files.sources import ID_CHARACTERS
from chairside.plugin.webhooks import signed_headers
from chairside.workers.demo.simulation import write_simulated_venue

PAGE = 4096


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return write_simulated_venue(tmp_path_factory.mktemp("input"), 12)[0]


def report(notes, out, *options):
    cli("report", notes, "--out", out, *options)
    return (out / "reviews.csv").read_text()


def overwrite(path, start, size):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xa5" * size)


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


DAMAGE = {
    "head": lambda path: overwrite(path, 0, 100),
    "schema": lambda path: overwrite(path, 100, PAGE),
    "middle": lambda path: overwrite(path, path.stat().st_size // 2, 20 * PAGE),
    "table": lambda path: execute(path, "DROP TABLE predictions"),
    "payload": lambda path: execute(path, "UPDATE predictions SET payload = x'a5a5'"),
}


@pytest.mark.parametrize("place", DAMAGE)
def test_a_damaged_cache_is_rebuilt(notes, home, tmp_path, place):
    cache, expected = home / "cache.db", report(notes, tmp_path)
    predictions = sorted(execute(cache, "SELECT * FROM predictions"))
    DAMAGE[place](cache)
    assert report(notes, tmp_path) == expected
    assert execute(cache, "PRAGMA integrity_check") == [("ok",)]
    assert sorted(execute(cache, "SELECT * FROM predictions")) == predictions


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("room", [0, 10_000, 150_000])
@pytest.mark.parametrize("command", ["report", "import"])
def test_a_full_disk_gets_one_message_and_does_no_harm(notes, tmp_path, command, room):
    options = ("--out", tmp_path) if command == "report" else ("--venue", "V")
    with files_limited_to(room):
        output = cli(command, notes, *options, status=2)
    assert output.count("Error:") == 1 and "the disk is full" in output
    assert list(tmp_path.iterdir()) == []
    cli(command, notes, *options)


def test_a_full_disk_leaves_the_earlier_results(notes, tmp_path):
    expected = report(notes, tmp_path)
    with files_limited_to(33_000):
        output = cli("demo", "--submissions", 40, "--out", tmp_path, status=2)
    assert "free space" in output
    assert (tmp_path / "reviews.csv").read_text() == expected


@contextmanager
def write_lock(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


def test_a_locked_store_can_be_read_and_a_writer_says_why_it_waits(
    notes, home, monkeypatch, caplog
):
    cli("import", notes, "--venue", "V")
    monkeypatch.setattr(database, "_SECONDS_TO_WAIT_SILENTLY", 0)
    monkeypatch.setattr(database, "_SECONDS_TO_WAIT_FOR_WRITER", 1)
    with write_lock(home / "chairside.db"):
        assert "12 submissions" in cli("status")
        assert "is locked" not in caplog.text
        output = cli("venue", "refit", "V", status=2)
    assert caplog.text.count("chairside.db is locked by another process. Waiting") == 1
    assert "chairside.db: another process keeps it locked" in output


def test_a_folder_named_like_a_shipped_model_needs_its_path(notes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected = report(notes, tmp_path / "out")
    (tmp_path / "fast" / "rebuttal").mkdir(parents=True)
    assert report(notes, tmp_path / "out") == expected
    output = cli("report", notes, "--out", "out", "--model", "./fast", status=2)
    assert "fast/rebuttal/forecaster.json" in output


@pytest.fixture
def store(any_store, monkeypatch):
    monkeypatch.setenv("CHAIRSIDE_DATABASE_URL", any_store.engine.url.render_as_string(False))
    return any_store


def stored_reviews(store, venue):
    with store.reading() as connection:
        return [thread.id for thread in load_stored_venue(connection, venue).threads()]


def test_rows_with_overlong_ids_are_named_and_skipped(store, tmp_path):
    endless = token_hex(4000)
    rows = [[endless, "a", 3], [1, endless, 4], [1, "b\0c", 5]]
    table = write_table(tmp_path / "t.csv", [["submission_id", "review_id", "rating"], *rows])
    export = cmt_reviews(["Comments", "Rating"], ["Fine.", 4], ["Poor.", 1])
    export[-1][0] = endless
    for venue, path in {"Table": table, "CMT": write_cmt(tmp_path / "R.xls", export)}.items():
        cli("import", path, "--venue", venue)
        assert len(stored_reviews(store, venue)) == 1
    only = write_table(tmp_path / "t.csv", [["submission_id", "review_id", "rating"], rows[0]])
    output = cli("import", only, "--venue", "V", status=2)
    assert "line 2: skipped because an id is past the limit of 200" in output


def test_the_longest_ids_fit_in_one_key(store, tmp_path):
    # These take four bytes each and don't repeat, so PostgreSQL can't compress them.
    venue, paper, review = (
        "".join(chr(0x20000 + (start + n) * 7919 % 40_000) for n in range(ID_CHARACTERS))
        for start in (0, 1000, 2000)
    )
    rows = [["submission_id", "review_id", "rating", "response"], [paper, review, 3, "Thanks."]]
    table = write_table(tmp_path / "t.csv", [*rows, ["2", review, 4, ""]])
    cli("import", table, "--venue", venue)
    assert f"{paper}-{review}" in stored_reviews(store, venue)


def test_an_overlong_venue_name_is_refused(notes, tmp_path):
    name, config = "v" * (ID_CHARACTERS + 1), tmp_path / "venue.toml"
    config.touch()
    assert "past the limit of 200" in cli("import", notes, "--venue", name, status=2)
    assert "past the limit of 200" in cli("venue", "configure", name, config, status=2)


@pytest.fixture
def upload(monkeypatch):
    monkeypatch.setenv("CHAIRSIDE_WEBHOOK_SECRET", OPERATOR_SECRET)
    with Service() as service:

        def send(venue):
            fields = {"venue": venue, "file": ("t.csv", b"submission_id,rating\n1,3\n")}
            body, kind = encode_multipart_formdata(fields)
            headers = {"Content-Type": kind, **signed_headers(OPERATOR_SECRET, body)}
            answer = service.app.test_client().post("/webhooks/cmt", data=body, headers=headers)
            return answer.status_code, answer.json.get("error")

        yield send


@pytest.mark.usefixtures("capsys")  # It keeps the log in memory, where the limit does not reach.
def test_an_upload_is_told_what_is_wrong(upload, home):
    status, message = upload("v" * (ID_CHARACTERS + 1))
    assert status == 400 and "past the limit of 200" in message
    with files_limited_to(100):
        status, message = upload("V")
    assert status == 503 and "the disk is full" in message
    assert upload("V") == (202, None)
    assert list(home.glob(".unfinished-*")) == []
