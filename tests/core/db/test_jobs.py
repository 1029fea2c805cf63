from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from chairside.core.db import jobs, schema
from chairside.core.db.jobs import JobKind

MINUTE = timedelta(minutes=1)


@pytest.fixture
def run(any_store):
    def run(function, *arguments, **options):
        with any_store.writing() as connection:
            return function(connection, *arguments, **options)

    return run


def claim(run, limit=10, duration=MINUTE):
    return run(jobs.claim, JobKind.REPORT, limit, duration)


def let_time_pass(connection):
    waiting = update(schema.jobs).where(schema.jobs.c.due_at.is_not(None))
    connection.execute(waiting.values(due_at=datetime.now(UTC)))


def test_a_batch_is_of_one_venue_and_news_goes_first(run):
    run(jobs.mark, "V", JobKind.REPORT, ["a", "b", "c"], in_background=True)
    run(jobs.mark, "W", JobKind.REPORT, ["x"], in_background=True)
    run(jobs.mark, "V", JobKind.REPORT, ["c"])
    assert claim(run, limit=1).subjects == ["c"]
    assert sorted(claim(run).subjects) == ["a", "b"]
    assert claim(run).venue == "W"
    assert claim(run) is None


def test_workers_never_share_a_job(run):
    subjects = [f"p{number}" for number in range(60)]
    run(jobs.mark, "V", JobKind.REPORT, subjects)

    def work(_):
        done = []
        while claimed := claim(run, limit=4):
            done += run(jobs.finish, claimed, claimed.subjects)
        return done

    with ThreadPoolExecutor(4) as pool:
        done = [subject for part in pool.map(work, range(4)) for subject in part]
    assert sorted(done) == sorted(subjects)
    assert run(jobs.backlog) == []


def test_a_dead_workers_jobs_pass_to_another_and_its_late_result_is_refused(run):
    run(jobs.mark, "V", JobKind.REPORT, ["a"])
    lapsed = claim(run, duration=-MINUTE)
    assert claim(run) is None
    run(jobs.release_abandoned)
    successor = claim(run)
    assert run(jobs.finish, lapsed, ["a"]) == set()
    assert run(jobs.finish, successor, ["a"]) == {"a"}


def test_a_renewed_lease_holds(run):
    run(jobs.mark, "V", JobKind.REPORT, ["a"])
    run(jobs.renew, claim(run, duration=-MINUTE), MINUTE)
    run(jobs.release_abandoned)
    assert claim(run) is None


def test_a_bad_job_is_set_aside_alone_and_can_be_retried(run):
    run(jobs.mark, "V", JobKind.REPORT, ["bad", "good"])
    while claimed := claim(run):
        if "bad" in claimed.subjects:
            run(jobs.fail, claimed, "It broke.")
        else:
            run(jobs.finish, claimed, claimed.subjects)
        run(let_time_pass)
    (failure,) = run(jobs.failures)
    assert (failure.subject, failure.set_aside, failure.reason) == ("bad", True, "It broke.")
    assert failure.attempts == jobs.MAX_ATTEMPTS
    assert [(row.pending, row.set_aside) for row in run(jobs.backlog)] == [(0, 1)]
    assert run(jobs.retry, "V") == 1
    assert claim(run).attempts == 1


def test_a_job_that_kills_its_workers_is_set_aside(run):
    run(jobs.mark, "V", JobKind.REPORT, ["a"])
    while claim(run, duration=-MINUTE):
        run(jobs.release_abandoned)
    (failure,) = run(jobs.failures)
    assert failure.set_aside
    assert "worker stopped" in failure.reason


def test_postponing_costs_no_attempt_and_outlasts_a_new_mark(run):
    run(jobs.mark, "V", JobKind.REPORT, ["a", "b"])
    run(jobs.postpone, claim(run, limit=1), datetime.now(UTC) + MINUTE)
    run(jobs.mark, "V", JobKind.REPORT, ["a"])
    assert claim(run) is None
    run(let_time_pass)
    again = claim(run)
    assert (sorted(again.subjects), again.attempts) == (["a", "b"], 1)


def test_a_timer_gives_each_turn_to_one_caller(run):
    soon = datetime.now(UTC) + MINUTE
    with ThreadPoolExecutor(4) as pool:
        turns = pool.map(lambda _: run(jobs.take_turn, "V", "poll", soon), range(8))
    assert sum(turns) == 1
    run(jobs.clear_timer, "V", "poll")
    assert run(jobs.take_turn, "V", "poll", soon - 2 * MINUTE)
    assert run(jobs.take_turn, "V", "poll", soon)
