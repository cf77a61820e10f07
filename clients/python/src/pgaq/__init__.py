"""Jobs in PostgreSQL whose writes commit with the job.

app = pgaq.App(url)
mail = app.queue("mail")

@mail.task
def receipt(job: pgaq.Job, order: int) -> None:
    job.connection.execute("insert into receipts values (%s)", [order])

receipt.enqueue(connection, order=1)    # in the caller's own transaction
app.run(concurrency=4)
"""

from . import schema
from ._app import App
from ._durations import Duration
from ._errors import GiveUp, NotInstalledError, PayloadError, Retry, Snooze, Stopped
from ._job import AsyncBatch, AsyncJob, Batch, Job
from ._message import Message, NewMessage
from ._options import Options, QueueSettings, ScheduleOptions, WorkerOptions
from ._queue import Queue
from ._record import Attempt, JobStatus
from ._task import Task
from ._worker.worker import Summary, Worker

__all__ = [
    "App",
    "AsyncBatch",
    "AsyncJob",
    "Attempt",
    "Batch",
    "Duration",
    "GiveUp",
    "Job",
    "JobStatus",
    "Message",
    "NewMessage",
    "NotInstalledError",
    "Options",
    "PayloadError",
    "Queue",
    "QueueSettings",
    "Retry",
    "ScheduleOptions",
    "Snooze",
    "Stopped",
    "Summary",
    "Task",
    "Worker",
    "WorkerOptions",
    "schema",
]
