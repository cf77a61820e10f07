import asyncio
import dataclasses
from contextlib import closing
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from uuid import UUID, uuid4

import asyncpg
import psycopg
import psycopg2.extras
import pydantic
import pytest
from kit import rows
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import NullPool, create_engine
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import Session

import pgaq

AWKWARD = "100% :name $1 {} 'q' \\ \N{SNOWMAN}"


@pytest.fixture
def note(queue):
    @queue.task
    def note(job, text: str): ...

    return note


def texts(db, queue):
    query = "select payload ->> 'text' from pgaq.messages(%s) order by id"
    return [text for (text,) in rows(db, query, queue.name)]


def engine(url, driver):
    return create_engine(
        f"postgresql+{driver}://", connect_args=conninfo_to_dict(url), poolclass=NullPool
    )


def for_asyncpg(url):
    given = conninfo_to_dict(url)
    return {k: given.get(k) for k in ("host", "port", "user", "password")} | {
        "database": given["dbname"]
    }


@pytest.mark.parametrize(
    "connect",
    [
        lambda url: psycopg.connect(url, row_factory=psycopg.rows.dict_row),
        lambda url: psycopg2.connect(url, cursor_factory=psycopg2.extras.RealDictCursor),
        lambda url: Session(engine(url, "psycopg")),
        lambda url: engine(url, "psycopg2").connect(),
    ],
    ids=["psycopg", "psycopg2", "session", "sqlalchemy"],
)
def test_an_enqueue_belongs_to_the_callers_transaction(connect, url, db, note):
    with closing(connect(url)) as connection:
        # This transaction creates the queue too, so the next must create it again.
        note.enqueue(connection, text="undone")
        note.enqueue(connection, text="undone")
        connection.rollback()
        first = note.enqueue(connection, text=AWKWARD)
        more = note.enqueue_many(connection, [{"text": "b"}, {"text": "c"}])
        connection.commit()
    assert texts(db, note.queue) == [AWKWARD, "b", "c"]
    assert first < more[0] < more[1]


@pytest.mark.parametrize("driver", ["psycopg", "asyncpg", "session"])
def test_an_async_enqueue_belongs_to_the_callers_transaction(driver, url, db, note):
    async def main():
        if driver == "session":
            connection = AsyncSession(
                create_async_engine(
                    "postgresql+asyncpg://", connect_args=for_asyncpg(url), poolclass=NullPool
                )
            )
            transaction = connection.begin
        else:
            connection = await (
                asyncpg.connect(**for_asyncpg(url))
                if driver == "asyncpg"
                else psycopg.AsyncConnection.connect(url)
            )
            transaction = connection.transaction

        async def send(text):
            async with transaction():
                await note.using(delay=0, depends_on=[]).enqueue(connection, text=text)
                await note.enqueue_many(connection, [{"text": "b"}])
                return 1 / len(text)

        with pytest.raises(ZeroDivisionError):
            await send("")
        await send(AWKWARD)
        await connection.close()

    asyncio.run(main())
    assert texts(db, note.queue) == [AWKWARD, "b"]


@pytest.mark.parametrize("in_a_batch", [False, True])
def test_properties_reach_the_message(in_a_batch, db, note):
    parent = note.enqueue(db, text="parent")
    run_at = datetime(2100, 1, 2, tzinfo=UTC)
    task = note.using(headers={"a": 1}, priority=-3, key="k").using(
        headers={"b": [2]},
        run_at=run_at,
        correlation="c",
        depends_on=[parent],
        run_after="finished",
        tenant="t",
        max_attempts=9,
        dedup_key="once",
    )
    if in_a_batch:
        job, duplicate, _ = note.queue.enqueue_many(db, [task.message("x"), task.message("y"), 5])
    else:
        job, duplicate = task.enqueue(db, "x"), task.enqueue(db, "y")
    assert duplicate is None
    query = """select payload, headers, priority, key, correlation, ready_at, depends_on
        from pgaq.messages(%s, only_id => %s)"""
    headers = {"task": "note", "a": 1, "b": [2]}
    assert rows(db, query, note.queue.name, job) == [
        ({"text": "x"}, headers, -3, "k", "c", run_at, [parent])
    ]


@pytest.mark.parametrize("delay", [5400, 5400.0, timedelta(minutes=90), "1h 30m"])
def test_a_duration_has_three_forms(delay, db, note):
    note.using(delay=delay).enqueue(db, text="")
    query = "select ready_at - enqueued_at from pgaq.messages(%s)"
    [(waits,)] = rows(db, query, note.queue.name)
    assert round(waits.total_seconds() / 600) == 9
    assert pgaq.Snooze(delay).delay == 5400


def test_a_unique_key_can_replace(db, note):
    for text in "ab":
        note.using(unique_key="u", on_conflict="replace", delay="1h").enqueue(db, text=text)
    assert texts(db, note.queue) == ["b"]


def test_a_feeders_batch_is_added_once(app, db, name):
    db.execute("select pgaq.create_ring(%s, 10)", [name])
    ring = app.queue(name)
    for _ in range(2):
        ring.enqueue_many(db, [{"text": "a"}, {"text": "b"}], source="till", source_seq=1)
    assert texts(db, ring) == ["a", "b"]


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda t, db: t.enqueue(db, text=1), pgaq.PayloadError, r"`str`, got `int`.*\$.text"),
        (lambda t, db: t.enqueue(db), pgaq.PayloadError, "missing.*'text'"),
        (lambda t, db: t.enqueue(db, text="", txt=""), pgaq.PayloadError, "'txt'"),
        (lambda t, db: t.enqueue_many(db, [{"text": ""}, {}]), pgaq.PayloadError, "missing"),
        (lambda t, db: t.queue.enqueue(db, float("nan")), pgaq.PayloadError, "JSON"),
        (lambda t, db: t.queue.enqueue(db, object()), pgaq.PayloadError, "object has no JSON"),
        (lambda t, db: t.using(dealy=1), TypeError, "'dealy' is not one of pgaq.Options"),
        (lambda t, db: t.queue.enqueue(db, 1, run_at=datetime.now()), ValueError, "time zone"),
        (lambda t, db: t.enqueue("postgres://", text=""), TypeError, "needs a connection"),
        (lambda t, db: t.queue.task(lease="1 month")(print), ValueError, "not a duration"),
        (lambda t, db: t.queue.task(t.function), ValueError, "already"),
        (lambda t, db: t.queue.batch()(lambda b, p: 0), ValueError, "both batched"),
        (lambda t, db: t.queue.app.queue(t.queue.name, fair=True), ValueError, "other settings"),
        (lambda t, db: t.queue.app.run(concurrency=0), ValueError, "concurrency"),
        (lambda t, db: t.queue.app.run(queues=["typo"]), ValueError, "no task on queue 'typo'"),
    ],
)
def test_bad_input_is_refused_by_name(call, error, text, app, db, note):
    app.declare(db)
    with pytest.raises(error, match=text):
        call(note, db)
    assert texts(db, note.queue) == []


@dataclasses.dataclass
class Line:
    price: Decimal
    at: datetime


class Customer(pydantic.BaseModel):
    id: UUID
    age: pydantic.PositiveInt


def test_arguments_arrive_with_their_types(app, db, queue):
    seen = []

    @queue.task
    def order(job: "OnlyForTypeCheckers", who: Customer, lines: "list[Line]", gift=False, **rest):  # noqa: F821
        seen.append((who, lines, gift, rest))

    who, lines = Customer(id=uuid4(), age=3), [Line(Decimal("0.10"), datetime.now(UTC))]
    order.enqueue(db, who=who, lines=lines, connection="mine")
    misfit = queue.enqueue(db, {"who": {"id": who.id, "age": 0}, "lines": []}, task="order")
    app.run(drain=True)
    assert seen == [(who, lines, False, {"connection": "mine"})]
    assert "does not fit task 'order'" in app.job(db, misfit).last_error


def test_a_default_task_gets_bytes_and_unnamed_messages(app, db, name):
    queue, seen = app.queue(name, payload_type="bytea"), []
    queue.task(default=True)(lambda job: seen.append(job.payload))
    queue.enqueue(db, b"\0\xff")
    queue.enqueue_many(db, [b"", b"'"])
    app.run(drain=True)
    assert seen == [b"\0\xff", b"", b"'"]


def test_a_payload_is_read_before_the_bytes_beside_it(app, db, queue):
    queue.task(default=True)(lambda job, a: [a, job.payload])
    app.declare(db)
    message = """pgaq.make_message('{"a": 1}', 'x', headers => '{"JMS_pgaq_exact": true}')"""
    [(job,)] = rows(db, f"select pgaq.enqueue_messages(%s, array[{message}])", queue.name)
    app.run(drain=True)
    assert app.job(db, job).result == [1, {"a": 1}]


def test_declaring_applies_settings_subscribers_and_schedules(app, url, db, name):
    report = app.queue(name, consumer="billing", rate_limit=5).task(name="r")(lambda job, n: 0)
    report.schedule("0 6 * * *", {"n": 1}, time_zone="Europe/Berlin")
    app.declare()
    later = pgaq.App(url)
    later.queue(name, rate_limit=None, rate_period=timedelta(minutes=1), max_running=2)
    later.declare()
    query = "select rate_limit, rate_period, max_running, history from pgaq.queues where name = %s"
    assert rows(db, query, name) == [(None, timedelta(minutes=1), 2, timedelta(days=7))]
    assert rows(db, "select name from pgaq.subscribers where queue = %s", name) == [("billing",)]
    query = "select cron, time_zone, payload, headers from pgaq.schedules where queue = %s"
    assert rows(db, query, name) == [("0 6 * * *", "Europe/Berlin", {"n": 1}, {"task": "r"})]
