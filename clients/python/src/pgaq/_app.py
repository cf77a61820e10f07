from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, Unpack

import msgspec
import psycopg

from . import schema
from ._drivers import Steps, operation, run
from ._durations import Duration, interval
from ._options import QueueSettings, WorkerOptions
from ._queue import Queue
from ._record import Attempt, JobStatus, status_of
from ._task import Task
from ._worker.link import Link
from ._worker.worker import Summary, Worker


class App:
    """A program's queues and tasks, and the database that its workers connect to.

    Without a `url` it uses DATABASE_URL, or else libpq's PG* variables. Making one opens no
    connection.
    """

    def __init__(self, url: str | None = None) -> None:
        self.url = os.environ.get("DATABASE_URL", "") if url is None else url
        self.queues: list[Queue] = []

    def queue(
        self, name: str, *, consumer: str | None = None, **settings: Unpack[QueueSettings]
    ) -> Queue:
        """Declares a queue, or with `consumer` one subscriber of a queue that has several.

        The queue is created by the first enqueue or worker that needs it. Settings that have
        changed are applied by `install`, `declare` and each worker's start.
        """
        for queue in self.queues:
            if (queue.name, queue.consumer) == (name, consumer):
                if settings and settings != queue.settings:
                    raise ValueError(f"queue {name!r} was declared with other settings")
                return queue
        self.queues.append(Queue(self, name, consumer, settings))
        return self.queues[-1]

    def connect(self, **parameters: Any) -> psycopg.Connection[Any]:
        """Opens a psycopg connection to the app's database."""
        return psycopg.connect(self.url, **parameters)

    def install(self) -> None:
        """Installs or upgrades pgaq, and declares the queues. It is safe to repeat."""
        with self.connect(autocommit=True) as connection:
            schema.install(connection)
            self.declare(connection)

    def declare(self, connection: Any = None) -> Any:
        """Creates or alters the queues, subscribers and schedules, on any connection given."""
        if connection is not None:
            return run(connection, self._declare())
        with self.connect() as own:
            return run(own, self._declare())

    def run(self, **options: Unpack[WorkerOptions]) -> Summary:
        """Works the queues until SIGTERM or Ctrl-C, or with `drain` until they are empty."""
        return Worker(self, **options).run()

    async def run_async(self, **options: Unpack[WorkerOptions]) -> Summary:
        """As `run`, in the running event loop. It leaves signals alone: cancel it to stop it."""
        return await Worker(self, **options).run_async()

    @operation
    def job(self, job: int, *, consumer: str | None = None) -> Steps[JobStatus | None]:
        """What has become of a job, or None if it is unknown or forgotten."""
        rows = yield "select json_agg(j) from pgaq.job($1::bigint) j", str(job)
        return status_of(job, rows, consumer)

    @operation
    def wait(
        self, job: int, timeout: Duration, *, consumer: str | None = None
    ) -> Steps[JobStatus | None]:
        """As `job`, once the job has finished. Raises TimeoutError if it has not in time.

        Commit the enqueue first, or no worker can see the job.
        """
        expression = "select json_agg(j) from pgaq.wait_for_job($1::bigint, $2::interval, $3) j"
        status = status_of(job, (yield expression, str(job), interval(timeout), consumer), consumer)
        if status and not status.is_finished:
            raise TimeoutError(f"job {job} is still {status.state}")
        return status

    @operation
    def attempts(self, job: int) -> Steps[list[Attempt]]:
        """Each attempt at a job, with its times, worker and error."""
        rows = yield "select json_agg(a) from pgaq.job_attempts($1::bigint) a", str(job)
        return msgspec.convert(rows or [], list[Attempt])

    @operation
    def rerun(self, job: int, *, consumer: str | None = None) -> Steps[int]:
        """Runs a finished job again, and gives the id to watch."""
        return int((yield "pgaq.rerun($1::bigint, $2)", str(job), consumer))

    def _declare(self) -> Steps[None]:
        for queue in self.queues:
            yield from queue._declare()

    # The Django app overrides these two.

    def _open_link(self, defaults: dict[str, Any], required: dict[str, Any]) -> Link:
        """A worker's connection. `defaults` give way to what the user has set."""
        given = psycopg.conninfo.conninfo_to_dict(self.url)
        return Link(self.connect(**{**defaults, **given, **required}))

    def _handler_of(self, task: Task[...]) -> Callable[..., Any]:
        """What a worker calls for a task."""
        return task.function
