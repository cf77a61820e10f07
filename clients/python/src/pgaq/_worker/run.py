"""A worker from its first connection to its last."""

from __future__ import annotations

import asyncio
import logging
import os
import socket
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import psycopg

from .. import _drivers
from .._errors import NotInstalledError
from .calls import PATIENCE, Caller
from .holding import Holder
from .leasing import Keeper
from .link import Link, Pool
from .listener import listen
from .settings import Settings
from .source import Source
from .threads import Threads

if TYPE_CHECKING:
    from .._app import App
    from .._queue import Queue

log = logging.getLogger("pgaq")

# How long the last statements may take, so that an unreachable database cannot hold up a stop.
_PARTING = 3.0

_CONNECT_TIMEOUT = 10

# A start waits for a transaction that is creating its queue, which may be this program's own.
_START_LOCK_TIMEOUT = "20s"


async def _declare_schedules(link: Link, queue: Queue) -> None:
    """A role that may only dequeue still works, with the schedules that a migration stored."""
    await link.query("savepoint pgaq_schedules")
    try:
        await _drivers.run(link.async_connection, queue._declare_schedules())
    except psycopg.errors.InsufficientPrivilege as error:
        await link.query("rollback to pgaq_schedules")
        log.warning("schedules are left as they are: %s", error.diag.message_primary)


class Run:
    """What all the queues of a running worker share."""

    def __init__(self, app: App, queues: list[Queue], settings: Settings) -> None:
        self._app, self._queues, self.settings = app, queues, settings
        self._threads = Threads()
        self.pool = Pool(self._connect, settings.response_timeout)
        self.caller = Caller(self._threads, settings.timeout)
        self.sources: list[Source] = []
        self.idleness_changed = asyncio.Event()
        self.attempts = self.processed = self.failed = 0
        self.epoch = 0
        """Goes up whenever a queue that was found empty may have a message again."""
        self._turns = 0
        self._turn_ended = asyncio.Event()
        self._stop = asyncio.get_running_loop().create_future()
        self._halt = asyncio.Event()
        self._fatal: BaseException | None = None

    @property
    def is_stopping(self) -> bool:
        return self._stop.done()

    def stop(self) -> None:
        """Takes no more messages."""
        if not self.is_stopping:
            self._stop.set_result(None)
        self._ring_all()

    def halt(self) -> None:
        """Ends the grace period too."""
        self.stop()
        self._halt.set()

    def fail(self, error: BaseException) -> None:
        """Stops for an error that waiting cannot cure."""
        self._fatal = self._fatal or error
        self.stop()

    def begin_turn(self) -> None:
        """A turn is a look at a queue, or a job in hand. A worker with one has not drained."""
        self._turns += 1

    def end_turn(self) -> None:
        self._turns -= 1
        if not self._turns:
            self._turn_ended.set()

    async def sleep(self, seconds: float) -> None:
        """Sleeps, but wakes for a stop that comes meanwhile."""
        if self.is_stopping and self._turns:
            await asyncio.sleep(seconds)
        else:
            await asyncio.wait([self._stop], timeout=seconds)

    async def link_unless_stopping(self) -> Link | None:
        if self.is_stopping:
            return None
        if self.pool.has_spare:
            return await self.pool.get()
        opening = asyncio.ensure_future(self.pool.open())
        await asyncio.wait([opening, self._stop], return_when=asyncio.FIRST_COMPLETED)
        return None if opening.cancel() else opening.result()

    async def work(self) -> None:
        try:
            await self._open_sources()
            await self._work_sources()
        finally:
            self.pool.clear()
            self._threads.close()
        if self._fatal:
            raise self._fatal

    async def _connect(self) -> Link:
        defaults = {
            # A job's history names its worker by this.
            "fallback_application_name": f"pgaq {socket.gethostname()}:{os.getpid()}",
            "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_TIMEOUT),
        }
        # After a failover, the first host that answers may be the old primary.
        required = {"target_session_attrs": "read-write", "client_encoding": "utf8"}
        opened: Future[Link] = Future()
        try:
            await self._threads.start(
                lambda: opened.set_result(self._app._open_link(defaults, required))
            )
        except asyncio.CancelledError:
            # The thread goes on connecting, perhaps beyond the worker's end.
            opened.add_done_callback(lambda _: opened.result().close())
            raise
        return opened.result()

    async def _open_sources(self) -> None:
        """Fails at once if the database or a queue cannot be used."""
        if not (link := await self.link_unless_stopping()):
            return
        try:
            [(default,)] = await link.query("show default_transaction_isolation")
            level = self.settings.isolation or link.isolation or default
            for queue in self._queues:
                await link.query(
                    "begin isolation level read committed;"
                    f" set local lock_timeout = '{_START_LOCK_TIMEOUT}'"
                )
                await _drivers.run(link.async_connection, queue._declare_queue())
                await _declare_schedules(link, queue)
                names = f"{link.literal(queue.name)}, {link.literal(queue.consumer)}"
                opening = f"select channel, is_ring, warning from pgaq.open_worker({names}); commit"
                [(channel, is_ring, warning)] = await link.query(opening)
                if warning:
                    log.warning("%s", warning)
                source = Source(self, queue, channel, is_ring)
                source.starts_late = level == "serializable" and not is_ring
                self.sources.append(source)
        except (psycopg.errors.InvalidSchemaName, psycopg.errors.UndefinedFunction) as error:
            raise NotInstalledError(
                "the database's pgaq is missing or old: call app.install() or run `pgaq install`"
            ) from error
        except psycopg.errors.LockNotAvailable as error:
            error.add_note("The first enqueue creates its queue: commit it before a worker starts.")
            raise
        finally:
            self.pool.put(link)

    async def _work_sources(self) -> None:
        work: asyncio.Future[Any] = asyncio.gather(*map(self._work_source, self.sources))
        helpers: list[asyncio.Future[Any]] = [asyncio.create_task(self._end_in_time())]
        if self.settings.listen:
            helpers.append(asyncio.create_task(listen(self)))
        if self.settings.drain:
            helpers.append(asyncio.create_task(self._stop_when_drained()))
        try:
            await asyncio.wait([work, helpers[0]], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in (work, *helpers):
                task.cancel()
            await asyncio.gather(work, *helpers, return_exceptions=True)

    async def _work_source(self, source: Source) -> None:
        # A task is known only after the take, so one leased task makes every take a lease.
        leases = [task.lease for task in source.queue.tasks.values() if task.lease]
        try:
            await (Keeper(source, min(leases)) if leases else Holder(source)).work()
        except Exception as error:
            self.fail(error)

    async def _end_in_time(self) -> None:
        """Ends the grace period, and returns when the clearing up after it has had its time."""
        await asyncio.wait([self._stop])
        with suppress(TimeoutError):
            await asyncio.wait_for(self._halt.wait(), self.settings.grace)
        self.caller.halt("the worker shut down before the handler finished")
        await asyncio.sleep(PATIENCE + _PARTING)

    async def _stop_when_drained(self) -> None:
        await self._confirm_idle()
        while self.settings.await_retries:
            attempts = self.attempts
            if await self._has_unfinished():
                await self.sleep(self.settings.poll_interval)
                continue
            # A job that another worker has just finished may have released its key's next.
            await self._confirm_idle()
            if self.attempts == attempts:
                break
        self.stop()

    async def _confirm_idle(self) -> None:
        """Returns when no handler runs, and each queue has been found empty since the last did."""
        self.epoch += 1
        self._ring_all()
        while self._turns or any(source.empty_in_epoch != self.epoch for source in self.sources):
            self._turn_ended.clear()
            await self._turn_ended.wait()

    async def _has_unfinished(self) -> bool:
        for source in self.sources:
            names = source.queue.name, source.queue.consumer
            try:
                if await self.pool.ask("select 1 where pgaq.has_unfinished({}, {})", *names):
                    return True
            except psycopg.Error as error:
                source.report(error)
                return True
        return False

    def _ring_all(self) -> None:
        for source in self.sources:
            source.bell.set()
