"""The worker's connections."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING, Any, NoReturn

import psycopg
from psycopg import pq
from psycopg.pq.abc import PGconn

if TYPE_CHECKING:
    from .._job import Scope

# Connection, rollback, resources, operator intervention, a lock not had, a primary that stepped
# down, and the timeouts of a transaction.
_PASSING = ("08", "40", "53", "57", "55P03", "25006", "25P03", "25P04")


def is_transient(error: psycopg.Error) -> bool:
    """Whether the same call may work later, on a new connection."""
    if error.sqlstate is None:
        return isinstance(error, psycopg.OperationalError | psycopg.InterfaceError)
    return error.sqlstate.startswith(_PASSING)


def _refuse_to_end() -> NoReturn:
    raise psycopg.ProgrammingError(
        "the worker ends a job's transaction: return to commit it, or raise to roll it back"
    )


class _Guest(psycopg.BaseConnection[Any]):
    """A further psycopg object on a libpq connection that another one owns."""

    def __init__(self, pgconn: PGconn) -> None:
        handlers = pgconn.notice_handler, pgconn.notify_handler
        super().__init__(pgconn)
        pgconn.notice_handler, pgconn.notify_handler = handlers
        # Each object would give its statements the same names, and a pooler may lose them.
        self.prepare_threshold = None

    def __del__(self, *_: object) -> None:
        """It is not this object's to close, so psycopg's warning does not apply."""


class View(_Guest, psycopg.Connection[Any]):
    def commit(self) -> None:
        _refuse_to_end()

    def rollback(self) -> None:
        _refuse_to_end()


class AsyncView(_Guest, psycopg.AsyncConnection[Any]):
    async def commit(self) -> None:
        _refuse_to_end()

    async def rollback(self) -> None:
        _refuse_to_end()


class Link:
    """One connection, which the event loop, sync handlers and async handlers use by turns.

    A job's task is known only once its transaction has begun, so the same libpq connection must
    serve as a sync and as an async one.
    """

    def __init__(self, owner: Any) -> None:
        self._owner = owner
        self.pgconn: PGconn = owner.pgconn
        self.connection = View(self.pgconn)
        self.async_connection = AsyncView(self.pgconn)
        encoding = self.pgconn.parameter_status(b"server_encoding")
        self.has_all_characters = encoding in (b"UTF8", b"SQL_ASCII")
        self.engine: Any = None
        self.async_engine: Any = None
        self.response_timeout: float = 0
        self.on_use: Callable[[], None] | None = None
        """Called whenever a handler asks for its transaction."""
        self._own = AsyncView(self.pgconn)
        self._is_abandoned = False

    async def prepare(self, response_timeout: float) -> None:
        self.response_timeout = response_timeout
        await self._own.set_autocommit(True)

    def lend(self, scope: Scope) -> AbstractContextManager[object]:
        """Surrounds a handler that runs in this connection's transaction."""
        return nullcontext()

    def use(self) -> Link:
        """The link, for a handler that is about to run statements on it."""
        if self.on_use:
            self.on_use()
        return self

    @property
    def isolation(self) -> str | None:
        """The level that the connection was opened with, as by Django's `isolation_level`."""
        level = self._owner.isolation_level
        return None if level is None else str(level.name).replace("_", " ").lower()

    @property
    def is_usable(self) -> bool:
        return not self._is_abandoned and self.pgconn.status == pq.ConnStatus.OK

    def literal(self, text: str | None) -> str:
        if text is None:
            return "null"
        return pq.Escaping(self.pgconn).escape_literal(text.encode()).decode()

    async def query(self, statements: str) -> list[Any]:
        """Runs statements in one round trip, and gives the rows of the last that has columns."""
        if self._is_abandoned:
            raise psycopg.OperationalError("the connection was cut")
        timer = asyncio.get_running_loop().call_later(self.response_timeout, self._cut)
        try:
            cursor = await self._own.execute(statements.encode())
        finally:
            timer.cancel()
        rows = []
        while True:
            if cursor.pgresult and cursor.pgresult.nfields:
                rows = await cursor.fetchall()
            if not cursor.nextset():
                return rows

    async def ask(self, statement: str) -> list[Any]:
        """Runs a statement in a transaction of its own."""
        return await self.query(f"set transaction isolation level read committed; {statement}")

    async def cancel_statement(self, timeout: float) -> None:  # noqa: ASYNC109
        if self.pgconn.transaction_status == pq.TransactionStatus.ACTIVE:
            with suppress(psycopg.Error):
                await self._own.cancel_safe(timeout=timeout)

    def abandon(self, handler: asyncio.Future[Any]) -> None:
        """Ends the transaction under a handler that will not stop, so that it cannot commit."""
        self._cut()
        self._is_abandoned = True
        # Closing frees memory that the handler may still be reading.
        handler.add_done_callback(lambda _: self.close_if_abandoned())

    def close(self) -> None:
        if not self._is_abandoned:
            self._owner.close()

    def close_if_abandoned(self) -> None:
        """For when its handler has ended."""
        if self._is_abandoned:
            self._owner.close()

    def _cut(self) -> None:
        """Whoever waits on the socket then gets the error of a lost connection."""
        with (
            suppress(OSError, psycopg.Error),
            socket.socket(fileno=socket.dup(self.pgconn.socket)) as copy,
        ):
            copy.shutdown(socket.SHUT_RDWR)


class Pool:
    """Spare connections. The last used is the next, so an idle worker keeps to one."""

    def __init__(self, connect: Callable[[], Awaitable[Link]], response_timeout: float) -> None:
        self._connect, self._response_timeout = connect, response_timeout
        self._spare: list[Link] = []
        self._turn = asyncio.Lock()

    @property
    def has_spare(self) -> bool:
        return bool(self._spare)

    async def get(self) -> Link:
        return self._spare.pop() if self._spare else await self.open()

    async def open(self) -> Link:
        link = await self._connect()
        await link.prepare(self._response_timeout)
        return link

    def put(self, link: Link) -> None:
        """Takes a connection back, and closes it unless it is ready for the next user."""
        if link.is_usable and link.pgconn.transaction_status == pq.TransactionStatus.IDLE:
            link.response_timeout, link.on_use = self._response_timeout, None
            self._spare.append(link)
        else:
            link.close()

    async def ask(self, statement: str, *texts: str | None) -> list[Any]:
        """Runs a statement, with each text in place of a {}. Such calls share one connection."""
        async with self._turn:
            link = await self.get()
            try:
                return await link.ask(statement.format(*map(link.literal, texts)))
            finally:
                self.put(link)

    def clear(self) -> None:
        while self._spare:
            self._spare.pop().close()
