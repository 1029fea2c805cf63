"""The full-text index, in both databases."""

import pytest
from sqlalchemy import inspect

from chairside.core.db import search_index
from chairside.core.db.venues import purge_venue
from chairside.core.records import Audience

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


def test_a_purge_drops_the_words_of_that_venue_alone(store):
    with store.writing() as connection:
        purge_venue(connection, "V")
    store.compact()
    assert (found(store, "leak"), found(store, "leak", venue="Other")) == ({}, {"p1": 1})
    with store.reading() as connection:
        tables = inspect(connection).get_table_names()
    assert len({name.split("_")[2] for name in tables if name.startswith("search_words")}) == 1
