from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .._durations import positive_seconds, seconds
from .._options import WorkerOptions, check_names

_MOST_JOBS = 10_000
_ISOLATION_LEVELS = (None, "read committed", "repeatable read", "serializable")


@dataclass(frozen=True, slots=True)
class Settings:
    """WorkerOptions, checked and complete, with durations in seconds."""

    queues: Sequence[str] | None
    concurrency: int
    drain: bool
    await_retries: bool
    timeout: float | None
    grace: float
    prefetch: int
    poll_interval: float
    response_timeout: float
    isolation: str | None
    listen: bool

    @classmethod
    def of(cls, options: WorkerOptions) -> Settings:
        check_names(options, WorkerOptions)
        timeout = options.get("timeout")
        return cls(
            queues=options.get("queues"),
            concurrency=options.get("concurrency", 1),
            drain=options.get("drain", False),
            await_retries=options.get("await_retries", True),
            timeout=None if timeout is None else positive_seconds("timeout", timeout),
            grace=seconds(options.get("grace", 25)),
            prefetch=options.get("prefetch", 0),
            poll_interval=positive_seconds("poll_interval", options.get("poll_interval", 0.25)),
            response_timeout=positive_seconds(
                "response_timeout", options.get("response_timeout", 30)
            ),
            isolation=options.get("isolation"),
            listen=options.get("listen", True),
        )

    def __post_init__(self) -> None:
        if not 1 <= self.concurrency <= _MOST_JOBS:
            raise ValueError(f"concurrency must be from 1 to {_MOST_JOBS}")
        if not 0 <= self.prefetch <= _MOST_JOBS:
            raise ValueError(f"prefetch must be from 0 to {_MOST_JOBS}")
        if self.isolation not in _ISOLATION_LEVELS:
            raise ValueError(f"isolation must be one of {_ISOLATION_LEVELS}")
        if isinstance(self.queues, str):
            raise TypeError("queues must be a list of names")
