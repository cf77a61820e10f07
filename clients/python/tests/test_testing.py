import asyncio

import pytest
from kit import INSERT
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import NullPool, create_engine, text
from sqlalchemy.orm import Session

from pgaq.testing import Jobs


@pytest.fixture
def pgaq_app(app):
    return app


@pytest.fixture
def countdown(queue):
    @queue.task
    def countdown(job, n: int, note: str = ""):
        job.connection.execute(INSERT, [n])
        if n > 1:
            countdown.enqueue(job.connection, n=n - 1)
        return 6 // n

    return countdown


def test_the_fixture_starts_empty_and_asserts(request, db, countdown):
    countdown.enqueue(db, n=9)
    jobs = request.getfixturevalue("pgaq_jobs")
    jobs.assert_not_enqueued(countdown)
    countdown.enqueue(db, n=2, note="x")
    jobs.assert_enqueued(countdown, n=2)
    assert jobs.enqueued(countdown.queue) == [{"n": 2, "note": "x"}]
    with pytest.raises(AssertionError, match=r"has \{'n': 3\}; there are \[\{'n': 2"):
        jobs.assert_enqueued(countdown, n=3)
    with pytest.raises(AssertionError, match="has the jobs"):
        jobs.assert_not_enqueued(countdown, note="x")


def test_jobs_run_inline_in_a_transaction_that_never_commits(app, url, countdown, effects):
    parameters = conninfo_to_dict(url)
    engine = create_engine("postgresql+psycopg://", connect_args=parameters, poolclass=NullPool)
    with Session(engine) as session:
        jobs = Jobs(app, session)
        countdown.using(delay="1h").enqueue(session, n=3)
        assert jobs.run() == []
        assert jobs.run(delayed=True) == [2, 3, 6]
        assert session.scalar(text("select sum(n) from effects")) == 6
    assert effects() == []


def test_an_inline_handlers_exception_reaches_the_test(app, db, countdown, effects):
    countdown.enqueue(db, n=0)
    with pytest.raises(ZeroDivisionError):
        Jobs(app, db).run()
    assert effects() == []


def test_async_handlers_run_in_the_tests_loop(app, db, queue):
    @queue.task(lease="1m")
    async def which_loop(job):
        await job.progress(1)
        return id(asyncio.get_running_loop())

    async def main():
        which_loop.enqueue(db)
        assert await Jobs(app, db).run_async() == [id(asyncio.get_running_loop())]

    asyncio.run(main())
