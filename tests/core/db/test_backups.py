import json
import threading
import zipfile

import pytest
from support import factories
from support.exports import write_table
from support.service import cli

from chairside.core.db.opening import open_store
from chairside.core.db.venues import save_records
from chairside.core.settings import load_settings


def counts():
    status = json.loads(cli("status", "--json"))
    return status["submissions"], status["reviews"]


@pytest.fixture
def fill(tmp_path):
    def fill():
        rows = [[paper, 5, factories.PLAIN_TEXT * 20] for paper in range(20) for _ in range(3)]
        table = write_table(tmp_path / "table.csv", [["submission_id", "rating", "text"], *rows])
        cli("import", table, "--venue", "V")

    return fill


@pytest.fixture
def backup(fill, tmp_path):
    fill()
    cli("backup", path := tmp_path / "backup.zip")
    return path


@pytest.fixture
def move_home(tmp_path, monkeypatch):
    def move_home():
        monkeypatch.setenv("CHAIRSIDE_HOME", str(tmp_path / "new home"))
        return tmp_path / "new home"

    return move_home


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_backup_of_a_busy_store_is_whole(
    request, database, fill, move_home, tmp_path, monkeypatch
):
    def use_new_database():
        if database == "postgresql":
            server = request.getfixturevalue("postgresql")
            monkeypatch.setenv("CHAIRSIDE_DATABASE_URL", server.new_database())
            monkeypatch.setenv("PATH", str(server.programs), prepend=":")

    def keep_writing():
        for number in range(10**6):
            paper = f"new{number}"
            records = [factories.review(n, 5, paper) for n in range(3)]
            with store.writing() as connection:
                save_records(connection, "V", [factories.submission(paper), *records])
            has_written.set()
            if is_done.is_set():
                return

    use_new_database()
    fill()
    secret, has_written, is_done = cli("venue", "secret", "V"), threading.Event(), threading.Event()
    with open_store(load_settings()) as store:
        (writer := threading.Thread(target=keep_writing)).start()
        try:
            assert has_written.wait(60)
            said = cli("backup", backup := tmp_path / "backup.zip")
        finally:
            is_done.set()
            writer.join()
    assert "secret key" in said
    assert backup.stat().st_mode & 0o077 == 0
    assert "a store already" in cli("restore", backup, status=2)
    move_home()
    use_new_database()
    cli("restore", backup)
    submissions, reviews = counts()
    assert submissions > 20 and reviews == 3 * submissions
    assert cli("venue", "secret", "V") == secret


@pytest.mark.parametrize("damage", ["cut off", "flipped", "other"])
def test_a_damaged_backup_is_refused_and_leaves_no_store(backup, move_home, damage):
    data = bytearray(backup.read_bytes())
    data[len(data) // 2] ^= 0xFF
    backup.write_bytes({"cut off": data[:-100], "flipped": data, "other": b"Hello"}[damage])
    home = move_home()
    assert "damaged" in cli("restore", backup, status=2)
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("place", [0.02, 0.5, 0.9])
def test_a_corrupt_store_is_noticed_and_replaces_no_backup(backup, home, place):
    good, store = backup.read_bytes(), home / "chairside.db"
    data = bytearray(store.read_bytes())
    start = int(place * len(data))
    data[start : start + 9000] = b"\xff" * 9000
    store.write_bytes(data)
    assert "damaged" in cli("doctor", status=1)
    cli("backup", backup, status=2)
    assert backup.read_bytes() == good


def test_a_backup_replaces_only_a_backup(backup, home):
    cli("backup", backup)
    assert "is not a backup" in cli("backup", home / "chairside.db", status=2)
    assert "Check the path" in cli("backup", home / "secret.key" / "below", status=2)
    assert counts() == (20, 60)


def test_there_is_no_backup_of_nothing_or_with_the_wrong_key(fill, tmp_path, monkeypatch):
    assert "no store" in cli("backup", tmp_path / "backup.zip", status=2)
    fill()
    monkeypatch.setenv("CHAIRSIDE_SECRET_KEY", "another")
    assert "another key" in cli("backup", tmp_path / "backup.zip", status=2)


def test_a_key_from_a_variable_and_the_settings_come_back(
    fill, home, move_home, tmp_path, monkeypatch
):
    monkeypatch.setenv("CHAIRSIDE_SECRET_KEY", "the first")
    (home / "chairside.toml").write_text("poll_seconds = 7")
    fill()
    cli("backup", backup := tmp_path / "backup.zip")
    assert zipfile.ZipFile(backup).read("secret.key") == b"the first"
    move_home()
    monkeypatch.setenv("CHAIRSIDE_SECRET_KEY", "another")
    assert "another key" in cli("restore", backup, status=2)
    monkeypatch.delenv("CHAIRSIDE_SECRET_KEY")
    load_settings().key()
    assert "secret.key.replaced" in cli("restore", backup)
    assert (counts(), load_settings().poll_seconds) == ((20, 60), 7)


def test_without_postgresql_s_programs_the_message_names_them(
    postgresql, fill, tmp_path, monkeypatch
):
    monkeypatch.setenv("CHAIRSIDE_DATABASE_URL", postgresql.new_database())
    fill()
    monkeypatch.setenv("PATH", "")
    assert "pg_dump was not found" in cli("backup", tmp_path / "backup.zip", status=2)
