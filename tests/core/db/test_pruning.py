from datetime import UTC, datetime, timedelta

from sqlalchemy import delete, func, select

from chairside.core.db import accounts, cache, schema
from chairside.core.db.cache import PredictionCache


def count(any_store, table):
    with any_store.reading() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def read(any_store, text, version="1", venue="v"):
    """Whether the text had to be read."""
    computed = []
    PredictionCache(any_store, venue).read(
        {"k": text}, str, version, lambda new: computed.append(1) or new
    )
    return bool(computed)


def test_what_has_not_been_used_for_two_months_is_forgotten(any_store, monkeypatch):
    today = cache._today()
    (
        read(any_store, "kept"),
        read(any_store, "edited since"),
        read(any_store, "kept", venue="last year's"),
    )
    for days, left in ((40, 3), (80, 1)):
        monkeypatch.setattr(cache, "_today", lambda days=days: today + days)
        assert not read(any_store, "kept")
        with any_store.writing() as connection:
            connection.execute(delete(schema.timers))
        PredictionCache(any_store, "v").forget_unused()
        assert count(any_store, schema.predictions) == left


def test_a_venues_predictions_by_other_models_are_forgotten(any_store):
    (
        read(any_store, "text", "old"),
        read(any_store, "text", "new"),
        read(any_store, "text", "old", "other"),
    )
    PredictionCache(any_store, "v").forget_other_models(["new", "rebuttal"])
    assert [read(any_store, "text", "new"), read(any_store, "text", "old", "other")] == [
        False,
        False,
    ]
    assert read(any_store, "text", "old")


def test_a_submission_keeps_only_its_latest_value(any_store):
    def latest(cache_key, value):
        return PredictionCache(any_store, "v").latest(
            {"p1": cache_key}, str, "1", lambda ids: [value]
        )["p1"]

    assert [latest("a", "first"), latest("a", "unused"), latest("b", "next")] == [
        "first",
        "first",
        "next",
    ]
    assert count(any_store, schema.predictions) == 1


def test_a_used_link_is_remembered_only_while_it_could_be_used_again(any_store):
    now, hour = datetime.now(UTC), timedelta(hours=1)
    with any_store.writing() as connection:
        for id, until in (("old", now - hour), ("new", now + hour)):
            assert accounts.use_link(connection, id, until, "browser")
            accounts.record_end(connection, id, until)
        accounts.forget_expired(connection)
        for table in (schema.used_links, schema.ended_sessions):
            assert connection.scalars(select(table.c.session_id)).all() == ["new"]
