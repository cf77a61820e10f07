"""Keyword arguments. All but the worker's are parameters of the SQL function that each names."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, TypedDict

from ._durations import Duration, interval


class Options(TypedDict, total=False):
    """A message's properties, as for `pgaq.enqueue`."""

    priority: int
    delay: Duration | None
    run_at: datetime | None
    expiration: Duration | None
    max_attempts: int | None
    correlation: str | None
    headers: Mapping[str, Any] | None
    recipients: Sequence[str] | None
    key: str | None
    tenant: str | None
    dedup_key: str | None
    unique_key: str | None
    on_conflict: Literal["skip", "replace"]
    depends_on: Sequence[int] | None
    run_after: Literal["processed", "finished"]
    source: str | None
    source_seq: int | None
    wait: Duration


class ScheduleOptions(TypedDict, total=False):
    """As for `pgaq.schedule`."""

    time_zone: str
    missed: Literal["once", "all", "skip"]
    starts_at: datetime | None
    enabled: bool | None
    priority: int
    expiration: Duration | None
    correlation: str | None
    headers: Mapping[str, Any] | None
    key: str | None


class QueueSettings(TypedDict, total=False):
    """As for `pgaq.create_queue`. None puts a setting back to that function's default."""

    max_attempts: int | None
    retry_delay: Duration | None
    retry_backoff: float | None
    retry_jitter: float | None
    max_retry_delay: Duration | None
    history: Duration | None
    retention: Duration | None
    rate_limit: int | None
    rate_period: Duration | None
    max_running: int | None
    max_running_per_tenant: int | None
    fair: bool | None
    hold_limit: Duration | None
    dedup_window: Duration | None
    exception_queue: str | None
    discard_unrouted: bool | None
    comment: str | None
    multiple_consumers: bool
    payload_type: str
    queue_table: str
    by_priority: bool
    grouped: bool


class WorkerOptions(TypedDict, total=False):
    queues: Sequence[str] | None
    """The queues to work. By default, all that have a task."""
    concurrency: int
    """How many handlers of each queue run at once. The default is 1."""
    drain: bool
    """Return when the queues are empty."""
    await_retries: bool
    """If false, `drain` does not wait for retries, nor for jobs that other workers have."""
    timeout: Duration | None
    """How long a handler may run, unless its task says otherwise."""
    grace: Duration
    """How long running handlers get after a request to stop. The default is 25 seconds."""
    prefetch: int
    """How many leased jobs of each queue may wait in the worker for a free handler."""
    poll_interval: Duration
    """The longest pause between two looks at an idle queue. The default is 0.25 seconds."""
    response_timeout: Duration
    """How long the database may be silent before a connection is given up: 30 seconds."""
    isolation: Literal["read committed", "repeatable read", "serializable"] | None
    """The level of the handlers' transactions. By default, the database's."""
    listen: bool
    """If false, the worker only polls."""


# The SQL type of each key of Options and ScheduleOptions.
SQL_TYPES = {
    name: sql_type
    for sql_type, names in {
        "int": "priority max_attempts",
        "bigint": "source_seq",
        "boolean": "enabled",
        "interval": "delay expiration wait",
        "timestamptz": "run_at starts_at",
        "jsonb": "headers",
        "text[]": "recipients",
        "bigint[]": "depends_on",
        "text": "correlation key tenant dedup_key unique_key on_conflict run_after source"
        " time_zone missed",
    }.items()
    for name in names.split()
}


def check_names(given: Mapping[str, object], known: type) -> None:
    if unknown := given.keys() - known.__annotations__.keys():
        raise TypeError(f"{min(unknown)!r} is not one of pgaq.{known.__name__}")


def for_sql(given: Mapping[str, object]) -> dict[str, object]:
    """Options or settings, with times in a form that SQL reads from JSON."""
    values = dict(given)
    for name, value in given.items():
        if isinstance(value, datetime) and value.utcoffset() is None:
            raise ValueError(f"{name} has no time zone")
        if isinstance(value, timedelta) or (
            isinstance(value, int | float) and SQL_TYPES.get(name) == "interval"
        ):
            values[name] = interval(value)
    return values
