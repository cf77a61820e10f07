"""What is particular to Python. The conformance suite has the cases that all workers share."""

import asyncio
import contextlib
import itertools
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from kit import INSERT, PATIENCE, rows, until

import pgaq

both_ways = pytest.mark.parametrize("lease", [None, "1m"], ids=["transactional", "leased"])


@both_ways
def test_sync_and_async_writes_commit_with_their_jobs(lease, app, db, queue, effects):
    @queue.task(lease=lease)
    def plain(job, n: int):
        job.connection.execute(INSERT, [n * 10 + job.attempt])
        job.progress({"n": n})
        return 1 / (job.attempt - 1)

    @queue.task(lease=lease)
    async def awaited(job, n: int):
        await (await job.begin()).execute(INSERT, [n * 10 + job.attempt])
        await job.progress({"n": n})
        return 1 / (job.attempt - 1)

    jobs = [task.enqueue(db, n=n) for n, task in enumerate([plain, awaited, plain, awaited])]
    assert app.run(concurrency=2, drain=True) == pgaq.Summary(processed=4, failed=4)
    assert effects() == [2, 12, 22, 32]
    for n, job in enumerate(jobs):
        status = app.wait(db, job, "1s")
        assert (status.state, status.result, status.progress) == ("processed", 1.0, {"n": n})
        first, second = app.attempts(db, job)
        assert first.error.startswith("ZeroDivisionError: division by zero\n\nTraceback")
        assert second.worker.startswith("pgaq ")


def test_a_leased_handlers_threads_and_tasks_share_one_transaction(app, db, queue, effects):
    @queue.task(lease="1m")
    def plain(job):
        together = threading.Barrier(2)

        def write(n):
            together.wait(PATIENCE)
            job.connection.execute(INSERT, [n])

        with ThreadPoolExecutor(2) as threads:
            list(threads.map(write, [1, 2]))

    @queue.task(lease="1m")
    async def awaited(job):
        async def write(n):
            await (await job.begin()).execute(INSERT, [n])

        await asyncio.gather(write(3), write(4))

    plain.enqueue(db)
    awaited.enqueue(db)
    assert app.run(drain=True) == pgaq.Summary(processed=2, failed=0)
    assert effects() == [1, 2, 3, 4]


def test_leased_and_transactional_tasks_share_a_queue(app, db, queue, effects):
    @queue.task
    def inside(job, n: int):
        job.connection.execute(INSERT, [n])
        if n == 2:
            raise pgaq.GiveUp("no")

    @queue.task(lease="1m")
    def outside(job):
        return rows(db, "select state from pgaq.messages(%s, only_id => %s)", job.queue, job.id)

    _, refused, leased = inside.enqueue(db, n=1), inside.enqueue(db, n=2), outside.enqueue(db)
    app.run(drain=True)
    assert effects() == [1]
    assert app.job(db, refused).reason == "given_up"
    assert app.job(db, leased).result == [["leased"]]
    with pytest.raises(ValueError, match="cannot run at serializable"):
        app.run(isolation="serializable")


def test_a_refused_connection_costs_no_attempt(app, db, name, workers, monkeypatch):
    queue, connect, calls = app.queue(name, max_attempts=1), app.connect, itertools.count(1)

    def refuse_the_second(**parameters):
        if next(calls) == 2:
            raise psycopg.OperationalError("too many connections")
        return connect(**parameters)

    queue.task(name="leased", lease="1h")(lambda job: None)
    job = queue.task(name="t")(lambda job: None).enqueue(db)
    monkeypatch.setattr(app, "connect", refuse_the_second)
    workers.start(app, listen=False)
    assert app.wait(db, job, PATIENCE).state == "processed"
    assert [attempt.outcome for attempt in app.attempts(db, job)] == ["snoozed", "processed"]


def test_a_handler_that_was_left_behind_gets_no_transaction(app, db, name, workers, monkeypatch):
    monkeypatch.setattr("pgaq._worker.calls.PATIENCE", 0.1)
    opened, connect, ends = [], app.connect, []
    has_started, may_connect = threading.Event(), threading.Event()

    def slow_connect(**parameters):
        if has_started.is_set():
            may_connect.wait(PATIENCE)
        opened.append(connect(**parameters))
        return opened[-1]

    @app.queue(name, max_attempts=1).task(lease="1h")
    def late(job):
        has_started.set()
        try:
            ends.append(job.connection)
        except pgaq.Stopped as reason:
            ends.append(str(reason))

    monkeypatch.setattr(app, "connect", slow_connect)
    job = late.enqueue(db)
    worker = workers.start(app, listen=False)
    has_started.wait(PATIENCE)
    worker._tell(lambda run: run.caller.halt("halted"))
    assert app.wait(db, job, PATIENCE).state == "dead"
    may_connect.set()
    assert until(lambda: ends) == ["halted"]
    assert all(connection.closed for connection in opened[1:])


def test_a_start_behind_an_uncommitted_first_enqueue_says_so(app, queue, monkeypatch):
    monkeypatch.setattr("pgaq._worker.run._START_LOCK_TIMEOUT", "50ms")
    with app.connect() as connection:
        queue.task(name="t")(lambda job: None).enqueue(connection)
        with pytest.raises(psycopg.errors.LockNotAvailable, match="commit it before"):
            app.run(drain=True)


def test_one_outcome_is_checked_as_many_are(app, db, queue):
    def finish(*outcomes):
        return rows(db, "select pgaq.finish_jobs(%s, %s)", queue.name, json.dumps(outcomes))

    job = queue.enqueue(db, 1)
    with db.transaction():
        [(receipt,)] = rows(db, "select receipt from pgaq.take_jobs(%s)", queue.name)
        for bad in (None, "x", receipt.replace("(", "(x")):
            with pytest.raises(psycopg.Error, match="is no receipt"), db.transaction():
                finish({"receipt": bad})
        assert finish({"receipt": receipt.replace(":", ":9", 1)}) == []
        assert finish({"receipt": receipt, "result": False}) == [(receipt,)]
        assert finish({"receipt": receipt}) == []
    assert app.job(db, job).result is False


def swallow(job):
    with contextlib.suppress(psycopg.Error):
        job.connection.execute("select 1 / 0")


def raising(error):
    def handler(job):
        raise error

    return handler


MISDEEDS = {
    "the worker ends a job's transaction": lambda job: job.connection.commit(),
    "ended the worker's transaction": lambda job: job.connection.execute("rollback") and None,
    "one of its statements had failed": swallow,
    "duplicate key": lambda job: job.connection.execute(INSERT, [1]) and None,
    "SystemExit: 3": lambda job: sys.exit(3),
    "a<U+0000>b<U+D800>": raising(ValueError("a\0b\ud800")),
    "result cannot be stored as JSON": lambda job: object(),
    "Unicode escape": lambda job: "\0",
    "later": raising(pgaq.Retry("later", delay=0)),
}


@both_ways
def test_whatever_a_handler_does_wrong_is_a_failed_attempt(lease, app, db, name, effects):
    @app.queue(name, max_attempts=1).task(lease=lease)
    def misbehave(job, how: str):
        job.connection.execute(INSERT, [1])
        return MISDEEDS[how](job)

    jobs = {how: misbehave.enqueue(db, how=how) for how in MISDEEDS}
    assert app.run(drain=True) == pgaq.Summary(processed=0, failed=len(jobs))
    assert effects() == []
    for how, job in jobs.items():
        assert how in app.job(db, job).last_error


def test_a_refused_result_costs_other_leased_jobs_nothing(app, db, queue):
    @queue.task(lease="1m")
    async def echo(job, code: int):
        return chr(code)

    jobs = echo.enqueue_many(db, [{"code": code} for code in (65, 0, 66)])
    app.run(concurrency=3, drain=True)
    statuses = [app.job(db, job) for job in jobs]
    assert [(s.result, s.attempts) for s in statuses] == [("A", 1), (None, 2), ("B", 1)]


@both_ways
def test_a_timeout_ends_any_handler(lease, app, db, name, effects):
    queue, release, late = app.queue(name, max_attempts=1), threading.Event(), []
    task = queue.task(lease=lease, timeout=0.5)

    @task
    def in_a_statement(job):
        job.connection.execute("insert into effects values (1); select pg_sleep(600)")

    @task
    async def in_an_async_statement(job):
        await (await job.begin()).execute("insert into effects values (2); select pg_sleep(600)")

    @task
    def deaf(job):
        try:
            connection = job.connection
            release.wait(PATIENCE)
            connection.execute("insert into effects values (3); commit")
        except (psycopg.OperationalError, pgaq.Stopped):
            late.append(job._link)

    jobs = [task.enqueue(db) for task in queue.tasks.values()]
    try:
        app.run(concurrency=3, drain=True)
    finally:
        release.set()
    [link] = until(lambda: late)
    until(lambda: link is None or link._owner.closed)
    assert effects() == []
    for job in jobs:
        assert app.job(db, job).last_error == "the handler timed out after 0.5 s"


def test_a_running_job_reports_progress_and_can_be_cancelled(app, db, queue, workers, effects):
    heard = []

    @queue.task(lease="1h")
    def export(job):
        job.connection.execute(INSERT, [1])
        try:
            while True:
                job.progress("busy")
                job.sleep(0.05)
        except pgaq.Stopped as reason:
            heard.append(str(reason))

    job = export.enqueue(db)
    workers.start(app)
    until(lambda: app.job(db, job).progress == "busy")
    with pytest.raises(TimeoutError, match="still running"):
        app.wait(db, job, 0)
    assert not queue.cancel(db, job)
    assert queue.cancel(db, job, running=True)
    until(lambda: heard)
    workers.stop()
    assert (heard, app.job(db, job).state, effects()) == (
        ["the job was cancelled"],
        "cancelled",
        [],
    )


def test_a_finished_job_runs_again_after_a_pause(app, db, queue):
    job = queue.task(name="t")(lambda job: job.id).enqueue(db)
    app.run(drain=True)
    again = app.rerun(db, job)
    queue.pause(db, "1h")
    assert app.run(drain=True, await_retries=False).processed == 0
    queue.resume(db)
    app.run(drain=True)
    assert app.job(db, again).result == again


@pytest.mark.parametrize("is_async", [False, True])
def test_a_batch_is_halved_down_to_its_bad_jobs(is_async, app, db, queue, effects):
    sizes = []

    def check(batch, numbers):
        sizes.append(len(numbers))
        assert [message.payload for message in batch.messages] == numbers
        assert 5 not in numbers
        return "insert into effects select unnest(%s::int[])", [numbers]

    def plain(batch, numbers: list[int]):
        batch.connection.execute(*check(batch, numbers))

    async def awaited(batch, numbers: list[int]):
        await batch.connection.execute(*check(batch, numbers))

    task = queue.batch(size=20)(awaited if is_async else plain)
    # The second 1 breaks a deferred constraint.
    jobs = task.enqueue_many(db, [*range(12), 1])
    jobs += queue.enqueue_many(db, ["text"], task=task.name) + queue.enqueue_many(db, [99])
    assert app.run(drain=True) == pgaq.Summary(processed=11, failed=8)
    assert sizes[0] == 13
    assert effects() == [n for n in range(12) if n != 5]
    assert [app.job(db, job).attempts for job in jobs] == [1] * 5 + [2] + [1] * 6 + [2] * 3


@both_ways
def test_a_group_stops_at_its_first_failure(lease, app, db, name):
    queue, seen = app.queue(name, grouped=True, max_attempts=1), []
    task = queue.task(name="t", lease=lease)(lambda job, n: seen.append(n) or 1 / n)
    task.enqueue_many(db, [{"n": n} for n in (1, 0, 2)])
    summary = app.run(drain=True, concurrency=2)
    assert seen == [1, 0]
    assert summary.processed == (1 if lease else 0)


@pytest.mark.parametrize("batched", [False, True])
def test_a_ring_is_read_without_receipts(batched, app, db, name, effects):
    db.execute("select pgaq.create_ring(%s, 10)", [name])
    ring, failed = app.queue(name), []

    def write(scope, numbers):
        scope.connection.execute("insert into effects select unnest(%s::int[])", [numbers])
        if 2 in numbers and not failed:
            failed.append(True)
            raise RuntimeError("once")

    decorate = ring.batch(default=True) if batched else ring.task(default=True)
    decorate(write if batched else lambda job: write(job, [job.payload]))
    ring.enqueue_many(db, [1, 2, 3])
    assert app.run(drain=True).processed == 3
    assert (effects(), failed) == ([1, 2, 3], [True])


@both_ways
def test_an_idle_worker_is_woken(lease, app, db, queue, workers):
    task = queue.task(name="t", lease=lease)(lambda job: None)
    app.declare(db)
    workers.start(app, poll_interval="1h")
    idle = """select from pg_stat_activity where datname = current_database() and state = 'idle'
        and query like '%%set_idle%%True)'"""
    until(lambda: rows(db, idle))
    # With this in sight, the worker sleeps where it would otherwise poll at growing intervals.
    first = task.using(delay="30m").enqueue(db)
    for _ in range(3):
        assert app.wait(db, task.enqueue(db), PATIENCE).state == "processed"
    assert app.job(db, first).state == "waiting"


def test_cancelling_run_async_is_a_graceful_stop(app, db, queue):
    async def main():
        started, release = asyncio.Event(), asyncio.Event()

        @queue.task
        async def slow(job):
            started.set()
            await release.wait()

        jobs = slow.enqueue(db), slow.enqueue(db)
        worker = asyncio.create_task(app.run_async())
        await started.wait()
        worker.cancel()
        await asyncio.sleep(0)
        release.set()
        with pytest.raises(asyncio.CancelledError):
            await worker
        return [app.job(db, job).state for job in jobs]

    assert asyncio.run(main()) == ["processed", "ready"]


@both_ways
def test_workers_at_repeatable_read_lose_no_attempt(lease, url, db, name):
    level = r"-c default_transaction_isolation=repeatable\ read"
    app = pgaq.App(psycopg.conninfo.make_conninfo(url, options=level))
    app.queue(name).task(name="t", lease=lease)(lambda job: None).enqueue_many(db, [{}] * 40)
    assert app.run(concurrency=3, drain=True) == pgaq.Summary(processed=40, failed=0)


@pytest.fixture
def serializable(url):
    options = "-c default_transaction_isolation=serializable"
    return pgaq.App(psycopg.conninfo.make_conninfo(url, options=options))


@pytest.mark.parametrize("batched", [False, True])
def test_handlers_that_use_no_transaction_cannot_conflict(batched, serializable, db, name):
    queue, together = serializable.queue(name, max_attempts=1), threading.Barrier(3)
    decorate = queue.batch(size=2, default=True) if batched else queue.task(default=True)

    def meet():
        together.wait(PATIENCE)

    decorate((lambda batch, _: meet()) if batched else lambda job: meet())
    count = 18 if batched else 9
    queue.enqueue_many(db, [{}] * count)
    assert serializable.run(concurrency=3, drain=True) == pgaq.Summary(processed=count, failed=0)


@pytest.mark.parametrize("is_async", [False, True])
def test_a_first_use_begins_a_serializable_transaction(is_async, serializable, db, name, effects):
    write = "insert into effects values (%s) returning current_setting('transaction_isolation')"

    def plain(job, n: int):
        return job.connection.execute(write, [n]).fetchone()[0][: 99 // n]

    async def awaited(job, n: int):
        return (await (await job.connection.execute(write, [n])).fetchone())[0][: 99 // n]

    queue = serializable.queue(name, max_attempts=1)
    task, statuses = queue.task(awaited if is_async else plain), []
    # Each worker starts late once: for a success, a refused commit and an exception.
    for n in (1, 1, 0):
        job = task.enqueue(db, n=n)
        serializable.run(drain=True)
        statuses.append(serializable.job(db, job))
    assert effects() == [1]
    assert [status.state for status in statuses] == ["processed", "dead", "dead"]
    assert statuses[0].result == "serializable"
    assert "duplicate key" in statuses[1].last_error
    assert "ZeroDivisionError" in statuses[2].last_error


def test_a_connection_that_opens_after_the_stop_is_closed(app, queue, workers, monkeypatch):
    opened, may_return, connect = [], threading.Event(), app.connect

    def slow_connect(**parameters):
        opened.append(connect(**parameters))
        may_return.wait(PATIENCE)
        return opened[0]

    queue.task(name="t")(lambda job: None)
    monkeypatch.setattr(app, "connect", slow_connect)
    workers.start(app)
    until(lambda: opened)
    workers.stop()
    may_return.set()
    until(lambda: opened[0].closed)


def test_a_worker_fails_when_its_queue_is_dropped(app, db, queue, workers):
    job = queue.task(name="t")(lambda job: None).enqueue(db)
    worker = workers.start(app)
    app.wait(db, job, PATIENCE)
    db.execute("select pgaq.drop_queue(%s)", [queue.name])
    until(lambda: worker._running[1].is_stopping)
    with pytest.raises(psycopg.Error) as caught:
        workers.stop()
    assert caught.value.sqlstate == "AQ001"
