"""Helpers for the tests of a program that uses pgaq."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg

from . import _drivers
from ._app import App
from ._errors import GiveUp, Snooze
from ._message import COLUMNS, TASK_HEADER, Message
from ._payloads import to_json
from ._queue import Queue
from ._task import Task
from ._worker import outcomes
from ._worker.calls import Call
from ._worker.link import Link

_Awaiter = Callable[[Coroutine[Any, Any, object]], object]

_PENDING = f"""select json_agg(payload order by id) from (
    select distinct on (id) id, payload from pgaq.messages($1)
    where state not in ('processed', 'dead')
        and ($2 is null or headers ->> '{TASK_HEADER}' = $2)) pending"""


class Jobs:
    """An app's jobs, as one connection sees them, with those that it has not committed.

    `connection` is a sync one: psycopg's, Django's, or a session or connection of SQLAlchemy.
    """

    def __init__(self, app: App, connection: Any) -> None:
        self.app, self.connection = app, connection

    def enqueued(self, of: Task[...] | Queue) -> list[Any]:
        """The payloads of a task's or a queue's unfinished jobs, oldest first."""
        queue, task = (of, None) if isinstance(of, Queue) else (of.queue, of.name)

        def steps() -> _drivers.Steps[list[Any]]:
            yield from queue._create_if_missing()
            return (yield _PENDING, queue.name, task) or []

        return list(_drivers.run(self.connection, steps()))

    def assert_enqueued(self, task: Task[...] | Queue, /, **arguments: object) -> None:
        """Fails unless a job has these arguments. It may have others too."""
        __tracebackhide__ = True
        payloads = self.enqueued(task)
        if not _matching(payloads, arguments):
            raise AssertionError(f"no job of {task} has {arguments}; there are {payloads}")

    def assert_not_enqueued(self, task: Task[...] | Queue, /, **arguments: object) -> None:
        __tracebackhide__ = True
        if found := _matching(self.enqueued(task), arguments):
            raise AssertionError(f"{task} has the jobs {found}")

    def run(self, *, delayed: bool = False) -> list[Any]:
        """Runs jobs on this connection and thread until none is ready, and gives their results.

        A handler's exception is raised here, unless it is `Snooze` or `GiveUp`. With `delayed`,
        the jobs that are waiting for a later time now are run too.
        """
        return self._run(delayed, asyncio.run)

    async def run_async(self, *, delayed: bool = False) -> list[Any]:
        """As `run`, with async handlers in the running loop, and the rest in a thread."""
        loop = asyncio.get_running_loop()
        return await asyncio.to_thread(
            self._run, delayed, lambda call: asyncio.run_coroutine_threadsafe(call, loop).result()
        )

    def reset(self) -> None:
        """Empties every queue of the database."""

        def steps() -> _drivers.Steps[None]:
            yield ("pgaq.reset()",)

        _drivers.run(self.connection, steps())

    def _run(self, delayed: bool, wait_for: _Awaiter) -> list[Any]:
        queues = [queue for queue in self.app.queues if queue.tasks]
        results: list[Any] = []
        with _linked(self.connection) as link:
            for queue in queues:
                _drivers.run(link.connection, queue._create_if_missing())
                if delayed:
                    expedite = "select pgaq.expedite(%(q)s, id) from pgaq.messages(%(q)s)"
                    link.connection.execute(expedite, {"q": queue.name})
            while any(_run_next(link, queue, wait_for, results) for queue in queues):
                pass
        return results


def _matching(payloads: list[Any], arguments: dict[str, object]) -> list[Any]:
    wanted = json.loads(to_json(arguments)).items()
    return [p for p in payloads if not wanted or (isinstance(p, dict) and wanted <= p.items())]


@contextmanager
def _linked(connection: Any) -> Iterator[Link]:
    """The psycopg connection under the caller's, in a transaction that its library knows of."""
    library = _drivers.library_of(connection.__class__)
    if library == "django":
        from django.db import transaction

        with transaction.atomic(using=connection.alias):
            connection.cursor().execute("select")
            yield Link(connection.connection)
        return
    if library == "sqlalchemy":
        inner = connection.connection() if hasattr(connection, "flush") else connection
        inner.exec_driver_sql("select")
        connection = inner.connection.driver_connection
    if not isinstance(connection, psycopg.Connection):
        raise TypeError("jobs run inline only on a sync connection of psycopg 3")
    with connection.transaction():
        yield Link(connection)


def _run_next(link: Link, queue: Queue, wait_for: _Awaiter, results: list[Any]) -> bool:
    take = f"select {COLUMNS} from pgaq.take_jobs(%s, 1, %s) where id is not null"
    rows = link.connection.execute(take.encode(), [queue.name, queue.consumer]).fetchall()
    for message in (Message(*row) for row in rows):
        task = queue._task_for(message)
        decoded = task._decode(message)
        call = Call(task, [message], [decoded] if task.batch_size else decoded, link)
        try:
            with link.connection.transaction():
                if task.runs_in_thread:
                    result = call.invoke(task.handler)
                else:
                    result = wait_for(call.invoke_async(task.handler))
            outcome = outcomes.of_result(result)
            if outcome.error:
                raise AssertionError(outcome.error)
            results.append(result)
        except (Snooze, GiveUp) as choice:
            outcome = outcomes.of_exception(choice)
        if message._receipt:
            finish = outcomes.finish_jobs(link, queue.name, [(message, outcome)])
            link.connection.execute(finish.encode())
    return bool(rows)
