"""The full-text index, in both databases."""

from pathlib import Path

import pytest
from sqlalchemy import inspect

from chairside.core.db import search_index
from chairside.core.db.backups import find_damage
from chairside.core.db.venues import purge_venue, save_venue
from chairside.core.records import Audience
from chairside.core.settings import Settings
from chairside.workers.scheduler import sweep

ALL, SECRET = list(Audience), [Audience.PROGRAM_CHAIRS]
TEXTS = {
    ("p1", "The test set leaks into training; see Müller's GPT-4 study."): ALL,
    ("p1", "Leakage again."): SECRET,
    ("p2", "测试集泄漏. No leak: NOT a problem " + "x" * 5000): ALL,
    ("p2", "!?"): ALL,
}


@pytest.fixture
def store(any_store):
    index(any_store, TEXTS)
    index(any_store, {("p1", "A leak elsewhere."): ALL}, "Other")
    return any_store


def index(store, texts, venue="V"):
    with store.writing() as connection:
        search_index.replace_texts(connection, venue, {id for id, _ in texts}, texts)


def found(store, typed, audience=Audience.PROGRAM_CHAIRS, ids=("p1", "p2"), venue="V"):
    words, audiences = search_index.words_of(typed), dict.fromkeys(ids, audience)
    with store.reading() as connection:
        return search_index.count_matches(connection, venue, words, audiences)


def test_it_finds_words_however_they_are_typed_and_only_for_their_readers(store):
    assert found(store, "LEAK") == {"p1": 2, "p2": 1}
    assert found(store, "leak", Audience.AREA_CHAIRS, ["p1"]) == {"p1": 1}
    for typed in ("muller", "MÜLLER gpt-4", "train leak", "'set' & (see) | *test*\\ \0"):
        assert found(store, typed) == {"p1": 1}
    for typed in ("泄漏", "NOT problem", "x" * 3000):
        assert found(store, typed) == {"p2": 1}
    for typed in ("lea", "leakage training", "elsewhere", "?"):
        assert found(store, typed) == {}


def test_an_edit_and_a_change_of_readers_replace_what_was_indexed(store):
    index(store, {("p1", "Leakage again."): ALL, ("p1", "Now it is sound."): SECRET})
    assert found(store, "training") == found(store, "sound", Audience.AREA_CHAIRS) == {}
    assert found(store, "leak", Audience.AREA_CHAIRS) == {"p1": 1, "p2": 1}


def test_the_sweep_erases_the_words_of_a_replaced_text(store):
    def is_stored(word):
        store.compact()
        if store.engine.dialect.name == "sqlite":
            # The index stores a word without the letters that it shares with the one before it.
            return word[2:].encode() in Path(store.engine.url.database).read_bytes()
        with store.reading() as connection:
            tables = [t for t in inspect(connection).get_table_names() if "search_words" in t]
            rows = [connection.exec_driver_sql(f"SELECT words FROM {t}").all() for t in tables]
        return word in str(rows)

    with store.writing() as connection:
        save_venue(connection, "V")
    index(store, {("p1", "Written by Zbigniew: a leak."): ALL})
    index(store, {("p1", "Leakage again."): ALL, ("p2", "No leak."): ALL})
    assert is_stored("zbigniew")
    sweep(Settings(), store)
    assert not is_stored("zbigniew")
    search_index.erase_replaced(store, "V")
    assert found(store, "leak") == {"p1": 1, "p2": 1}
    assert find_damage(store.engine) is None


def test_a_purge_drops_the_words_of_that_venue_alone(store):
    with store.writing() as connection:
        purge_venue(connection, "V")
    store.compact()
    assert (found(store, "leak"), found(store, "leak", venue="Other")) == ({}, {"p1": 1})
    with store.reading() as connection:
        tables = inspect(connection).get_table_names()
    assert len({name.split("_")[2] for name in tables if name.startswith("search_words")}) == 1
