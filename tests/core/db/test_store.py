import sqlite3
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, inspect, select
from support.factories import TEN_POINTS, comment, day, decision, review, submission

from chairside.core.config import VenueConfig
from chairside.core.db import jobs, schema, submission_index
from chairside.core.db.cache import PredictionCache
from chairside.core.db.database import Store
from chairside.core.db.migrations import upgrading
from chairside.core.db.venues import (
    count_records,
    load_records,
    load_setup,
    load_stored_venue,
    load_submissions,
    purge_venue,
    remove_deletion,
    remove_versions,
    replace_records,
    rewrite_records,
    save_records,
    save_venue,
)
from chairside.core.errors import ChairsideError, InputError
from chairside.core.permissions import ChairRole, Viewer
from chairside.core.predictions import TextPrediction
from chairside.core.records import Review, VenueFacts

CYCLE = [
    submission(),
    review(1, 3),
    review(1, 3, seen=day(2)),
    review(1, 3, seen=day(9)),
    review(1, 6, on=8, text="Robert'); DROP TABLE versions; -- \x00 ✓"),
    review(2, 7, before_rebuttal=True),
    review(2, 8, on=8),
    comment("c1", "p1-1"),
    decision(True),
]


@pytest.fixture
def store(any_store):
    return any_store


def save(store, records, venue="V"):
    with store.writing() as connection:
        save_venue(connection, venue)
        return save_records(connection, venue, records)


def stored(store, venue="V"):
    with store.reading() as connection:
        return load_stored_venue(connection, venue)


def due(store):
    with store.reading() as connection:
        return list(connection.scalars(select(schema.jobs.c.subject)))


def claim(store):
    with store.writing() as connection:
        return jobs.claim(connection, jobs.JobKind.REPORT, 10, timedelta(minutes=1))


def finish(store, claimed):
    with store.writing() as connection:
        return jobs.finish(connection, claimed, claimed.subjects)


def constraints_of(connection):
    """Return each table's primary key and checks, which Alembic does not compare."""
    database = inspect(connection)
    return {
        name: (
            database.get_pk_constraint(name)["constrained_columns"],
            sorted(check["sqltext"] for check in database.get_check_constraints(name)),
        )
        for name in database.get_table_names()
    }


def test_migrations_build_the_tables_that_a_new_store_has(store):
    with store.writing() as connection:
        assert upgrading.is_up_to_date(connection)
        constraints = constraints_of(connection)
        schema.metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE alembic_version")
        upgrading.run_migrations(connection)
        assert upgrading.is_up_to_date(connection)
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert constraints_of(connection) == constraints


def test_every_version_of_a_review_is_kept(store):
    save(store, CYCLE)
    first, second = stored(store).papers[0].threads
    assert (first.rating_before, first.review) == (3, CYCLE[4])
    assert first.earlier.seen == day(2)
    assert (second.rating_before, second.review.rating) == (7, 8)


@pytest.mark.slow
@given(st.permutations(CYCLE + CYCLE[1:5]), st.integers(1, 13))
def test_order_repeats_and_batching_change_nothing(shuffled, size):
    with Store("sqlite://") as memory:
        save(memory, CYCLE, "orderly")
        for start in range(0, len(shuffled), size):
            save(memory, shuffled[start : start + size], "shuffled")
        assert stored(memory, "shuffled").papers == stored(memory, "orderly").papers


def test_only_news_makes_a_submission_due(store):
    assert save(store, CYCLE) == {"p1"}
    assert finish(store, claim(store)) == {"p1"}
    assert save(store, CYCLE) == set()
    assert due(store) == []


def test_a_change_during_the_work_stays_due(store):
    save(store, [review(1, 3)])
    claimed = claim(store)
    save(store, [review(1, 4, on=2)])
    finish(store, claimed)
    assert due(store) == ["p1"]


def test_a_failed_transaction_leaves_neither_record_nor_mark(store):
    with pytest.raises(RuntimeError), store.writing() as connection:
        save_records(connection, "V", CYCLE)
        raise RuntimeError
    with store.reading() as connection:
        assert list(load_records(connection, "V")) == []
    assert due(store) == []


def test_repeated_exports_share_one_content(store):
    save(store, [replace(review(), at=day(number)) for number in range(1, 6)])
    with store.reading() as connection:
        assert connection.scalar(select(func.count()).select_from(schema.contents)) == 1
        assert len(list(load_records(connection, "V"))) == 5


def test_venues_are_apart_and_counts_follow_deletion(store):
    save(store, CYCLE)
    save(store, [review(1, 9), review(1, 9, on=3, deleted=True), review(1, paper="p2")], "W")
    with store.reading() as connection:
        assert [count_records(connection, Review, name) for name in ("V", "W", None)] == [2, 1, 3]
        assert [record.id for record in load_records(connection, "W", ["p2"])] == ["p2-1"]


def test_saving_a_venue_keeps_what_is_not_given(store):
    with store.writing() as connection:
        save_venue(connection, "V", config=VenueConfig(accept_rate=0.2))
        save_venue(connection, "V", facts=VenueFacts(scale=TEN_POINTS))
        facts, config = load_setup(connection, "V")
        assert (facts.scale, config.accept_rate) == (TEN_POINTS, 0.2)
        with pytest.raises(ChairsideError, match="no venue 'W'"):
            load_setup(connection, "W")


def test_only_new_text_or_a_new_model_is_read_again(store):
    asked = []

    def read(texts):
        asked.append(list(texts))
        spans, values = np.array([[0, 1]], np.int32), np.ones(1, np.float32)
        return [
            TextPrediction(
                score=len(text),
                vector=values,
                sentence_spans=spans,
                sentence_attention=values,
                sentence_push=values,
                word_spans=spans,
            )
            for text in texts
        ]

    cache = PredictionCache(store, "V")
    cache.read({"1": "a", "2": "bb", "3": "a"}, TextPrediction, "v1", read)
    again = cache.read({"1": "ccc", "2": "bb"}, TextPrediction, "v1", read)
    cache.read({"1": "a"}, TextPrediction, "v2", read)
    assert asked == [["a", "bb"], ["ccc"], ["a"]]
    assert [prediction.score for prediction in again.values()] == [3, 2]
    assert again["2"].sentence_spans.tolist() == [[0, 1]]


def test_a_store_from_a_newer_release_is_refused(tmp_path):
    Store(f"sqlite:///{tmp_path}/store.db").close()
    with sqlite3.connect(tmp_path / "store.db") as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer Chairside"):
        Store(f"sqlite:///{tmp_path}/store.db")


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("precious " * 200)
    with pytest.raises(InputError, match="can't be opened"):
        Store(f"sqlite:///{path}")
    assert path.read_text() == "precious " * 200


def test_deriving_anew_drops_stale_versions_and_keeps_other_sources(store):
    imported, wrong, right = review(1, 2), review(1, 4, on=3), review(1, 6, on=3)
    save(store, [imported, wrong])
    finish(store, claim(store))
    with store.writing() as connection:
        replace_records(connection, "V", [right], {"p1": {day(3)}})
        assert sorted(record.rating for record in load_records(connection, "V")) == [2, 6]
        assert connection.scalar(select(func.count()).select_from(schema.contents)) == 2
    assert due(store) == ["p1"]


def test_submissions_are_loaded_as_they_stand(store):
    later = submission(at=day(2), conflicts=("ada",))
    save(store, [later, submission(), submission("p2"), submission("p2", at=day(1), deleted=True)])
    with store.reading() as connection:
        assert load_submissions(connection, "V") == {"p1": later}


def test_purging_a_venue_leaves_the_others(store):
    save(store, CYCLE)
    save(store, CYCLE, "W")
    with store.writing() as connection:
        purge_venue(connection, "V")
        tables = (table for table in schema.metadata.sorted_tables if "venue" in table.c)
        left = {venue for table in tables for venue in connection.scalars(select(table.c.venue))}
    assert left == {"W"}
    assert len(stored(store, "W").papers) == 1


def test_the_index_of_submissions_follows_every_change_of_their_versions(store):
    viewer = Viewer(role=ChairRole.PROGRAM_CHAIR, pseudonyms=frozenset({"carol"}))

    def related_after(change, *arguments):
        with store.writing() as connection:
            change(connection, "v", *arguments)
            return submission_index.search(connection, "v", viewer)

    free, barred = submission(authors=("a",)), submission(authors=("a",), conflicts=("carol",))
    freed, deletion = replace(free, at=day(1)), replace(free, at=day(3), deleted=True)
    assert related_after(save_records, [free]) == {"p1": False}
    assert related_after(replace_records, [barred], {"p1": [day(0)]}) == {"p1": True}
    assert related_after(save_records, [freed]) == {"p1": False}
    assert related_after(remove_versions, [freed]) == {"p1": True}
    assert related_after(save_records, [deletion]) == {}
    assert related_after(remove_deletion, deletion) == {"p1": True}
    assert related_after(rewrite_records, lambda record: free) == {"p1": False}
    assert related_after(replace_records, [], {"p1": [day(0)]}) == {}
