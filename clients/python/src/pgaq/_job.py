"""What a handler is given: its messages, their transaction, and a way to hear that it must stop."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import psycopg

from ._durations import Duration, seconds
from ._errors import Stopped
from ._message import Message
from ._payloads import to_json

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncSession
    from sqlalchemy.orm import Session

    from ._worker.link import Link

_REPORT_PROGRESS = "select pgaq.report_progress(%s, %s, %s::jsonb)"


class Lease(Protocol):
    """What a leased job asks of its worker. Its methods may be called from any thread or loop."""

    def begin(self) -> Link: ...
    async def begin_async(self) -> Link: ...
    def report(self, progress: str) -> None: ...
    async def report_async(self, progress: str) -> None: ...


class Scope:
    """One call of a handler."""

    _stop_reason: str | None = None
    _on_stop: Callable[[], object] | None = None
    _sleeper: threading.Event | None = None
    _session: Any = None
    _after_commit: tuple[Callable[[], object], ...] = ()

    def __init__(
        self, queue: str, messages: Sequence[Message], link: Link | None, lease: Lease | None = None
    ) -> None:
        self.queue = queue
        self._messages, self._link, self._lease = messages, link, lease
        # A handler's threads must not each begin a transaction, since only one would commit.
        self._beginning = threading.Lock()

    @property
    def stopped(self) -> bool:
        """Whether the job was cancelled, timed out or lost its lease, or its worker must exit."""
        return self._stop_reason is not None

    def raise_if_stopped(self) -> None:
        """Raises `Stopped` if so. A thread cannot be interrupted, so call this in long loops."""
        if self._stop_reason is not None:
            raise Stopped(self._stop_reason)

    def _stop(self, reason: str) -> None:
        if self._stop_reason is None:
            self._stop_reason = reason
            if self._sleeper:
                self._sleeper.set()
            if self._on_stop:
                self._on_stop()


class _Sync(Scope):
    @property
    def connection(self) -> psycopg.Connection[Any]:
        """The connection whose writes commit with the job. A leased job's begins on first use."""
        return self._begin().connection

    @property
    def session(self) -> Session:
        """A SQLAlchemy session in the job's transaction. It is flushed when the handler returns."""
        from ._sqlalchemy import open_session

        if self._session is None:
            self._session = open_session(self._begin())
        return self._session  # type: ignore[no-any-return]

    def sleep(self, duration: Duration) -> None:
        """Sleeps, and raises `Stopped` as soon as the job is stopped."""
        self._sleeper = self._sleeper or threading.Event()
        self.raise_if_stopped()
        self._sleeper.wait(seconds(duration))
        self.raise_if_stopped()

    def _begin(self) -> Link:
        with self._beginning:
            self.raise_if_stopped()
            if self._link is None:
                assert self._lease is not None
                link = self._lease.begin()
                if self.stopped:  # The worker may have left this handler behind meanwhile.
                    link.close()
                    self.raise_if_stopped()
                self._link = link
            return self._link.use()


class _Async(Scope):
    _beginning_async: asyncio.Lock | None = None

    @property
    def connection(self) -> psycopg.AsyncConnection[Any]:
        """The connection whose writes commit with the job. In a leased job, `begin` first."""
        return self._begun().async_connection

    @property
    def session(self) -> AsyncSession:
        """A SQLAlchemy session in the job's transaction. It is flushed when the handler returns."""
        from ._sqlalchemy import open_async_session

        if self._session is None:
            self._session = open_async_session(self._begun())
        return self._session  # type: ignore[no-any-return]

    async def begin(self) -> psycopg.AsyncConnection[Any]:
        """Gives `connection`. For a leased job, it first begins the transaction."""
        self._beginning_async = self._beginning_async or asyncio.Lock()
        async with self._beginning_async:
            if self._link is None:
                assert self._lease is not None
                self._link = await self._lease.begin_async()
        return self.connection

    def _begun(self) -> Link:
        self.raise_if_stopped()
        if self._link is None:
            raise RuntimeError("a leased job has no transaction until `await job.begin()`")
        return self._link.use()


class _One(Scope):
    @property
    def message(self) -> Message:
        return self._messages[0]

    @property
    def id(self) -> int:
        return self.message.id

    @property
    def attempt(self) -> int:
        """The number of this attempt, starting at 1."""
        return self.message.attempt

    @property
    def payload(self) -> Any:
        return self.message.payload

    @property
    def headers(self) -> Mapping[str, Any]:
        return self.message.headers


class _Many(Scope):
    @property
    def messages(self) -> Sequence[Message]:
        """The messages, in the order of the payloads."""
        return self._messages


class Job(_One, _Sync):
    """The first argument of a sync handler."""

    def progress(self, value: object) -> None:
        """Stores how far the job is, and raises `Stopped` if it is to stop.

        Others see a leased job's progress at once, and a transactional job's when it commits.
        """
        if self._lease:
            self._lease.report(to_json(value))
        elif receipt := self.message._receipt:
            self.connection.execute(_REPORT_PROGRESS, [self.queue, receipt, to_json(value)])
        self.raise_if_stopped()


class AsyncJob(_One, _Async):
    """The first argument of an async handler, which is cancelled if the job is stopped."""

    async def progress(self, value: object) -> None:
        """As `Job.progress`."""
        if self._lease:
            await self._lease.report_async(to_json(value))
        elif receipt := self.message._receipt:
            await self.connection.execute(_REPORT_PROGRESS, [self.queue, receipt, to_json(value)])
        self.raise_if_stopped()


class Batch(_Many, _Sync):
    """The first argument of a sync handler of batches."""


class AsyncBatch(_Many, _Async):
    """The first argument of an async handler of batches."""
