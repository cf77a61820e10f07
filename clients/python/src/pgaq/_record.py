"""What the database remembers of a job."""

from datetime import datetime
from typing import Any, Literal

import msgspec


class JobStatus(msgspec.Struct, frozen=True):
    """A row of `pgaq.job`."""

    queue: str
    consumer: str | None
    state: Literal["waiting", "ready", "running", "processed", "dead", "cancelled"]
    attempts: int
    enqueued_at: datetime | None
    started_at: datetime | None
    finished_at: datetime | None
    progress: Any
    result: Any
    last_error: str | None
    reason: str | None
    """Why the job is dead or cancelled."""

    @property
    def is_finished(self) -> bool:
        return self.state in ("processed", "dead", "cancelled")


class Attempt(msgspec.Struct, frozen=True):
    """A row of `pgaq.job_attempts`."""

    queue: str
    consumer: str | None
    attempt: int | None
    outcome: str
    started_at: datetime | None
    finished_at: datetime | None
    error: str | None
    worker: str | None


def status_of(job: int, rows: list[Any] | None, consumer: str | None) -> JobStatus | None:
    statuses = msgspec.convert(rows or [], list[JobStatus])
    statuses = [status for status in statuses if consumer in (None, status.consumer)]
    if len(statuses) > 1:
        raise ValueError(f"job {job} has several consumers: name one in `consumer`")
    return statuses[0] if statuses else None
