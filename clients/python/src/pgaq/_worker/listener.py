"""Turns notifications into wake-ups, and tells producers which queues want them."""

from __future__ import annotations

import asyncio
import logging
import secrets
from contextlib import suppress
from typing import TYPE_CHECKING

import psycopg
from psycopg.pq import PGnotify

from .link import Link

if TYPE_CHECKING:
    from .run import Run

log = logging.getLogger("pgaq")

_AFTER_AN_ERROR = 1.0
_BEHIND_A_POOLER = 3600.0


async def listen(run: Run) -> None:
    """Polling delivers every message meanwhile, so a failure here is only logged."""
    while not run.is_stopping:
        try:
            link = await run.pool.open()
            try:
                await _Listener(run, link).serve()
            finally:
                link.close()
            log.info("notifications do not arrive, as behind a pooler; polling")
            await asyncio.sleep(_BEHIND_A_POOLER)
        except psycopg.Error as error:
            log.debug("not listening: %s", error)
            await asyncio.sleep(_AFTER_AN_ERROR)


class _Listener:
    def __init__(self, run: Run, link: Link) -> None:
        self._run, self._link = run, link
        self._has_heard = False
        self._declared_idle: set[str] = set()
        # psycopg hands over here what arrives during a statement.
        link.pgconn.notify_handler = self._ring

    async def serve(self) -> None:
        """Returns only if this way to the database carries no notifications."""
        if not await self._is_a_session():
            return
        await self._link.query("; ".join(f"listen {s.channel}" for s in self._run.sources))
        names = (self._link.literal(source.queue.name) for source in self._run.sources)
        await self._link.query("; ".join(f"select pgaq.announce_worker({name})" for name in names))
        while True:
            await self._declare_idleness()
            if not await self._wait(self._link.response_timeout):
                await self._link.query("select")

    async def _is_a_session(self) -> bool:
        """Behind a pooler in transaction mode it is not, and set_idle would leave a lock behind."""
        channel = f"pgaq_trial_{secrets.token_hex(8)}"
        await self._link.query(f"listen {channel}")
        await self._run.pool.ask(f"notify {channel}")
        loop = asyncio.get_running_loop()
        deadline = loop.time() + self._link.response_timeout
        while not self._has_heard and loop.time() < deadline:
            await self._wait(deadline - loop.time())
        is_a_session = self._has_heard
        await self._link.query(f"unlisten {channel}")
        return is_a_session

    async def _declare_idleness(self) -> None:
        link, sources = self._link, self._run.sources
        # Consumers of one queue share its lock.
        idle = {source.queue.name for source in sources if source.is_idle}
        for name in idle ^ self._declared_idle:
            await link.query(f"select pgaq.set_idle({link.literal(name)}, {name in idle})")
        for source in sources:
            if source.queue.name in idle - self._declared_idle:
                source.bell.set()  # For what was enqueued before producers could know.
        self._declared_idle = idle

    async def _wait(self, longest: float) -> bool:
        """Waits for a notification or a change of idleness, and says whether either came."""
        loop, woken = asyncio.get_running_loop(), self._run.idleness_changed
        pgconn, socket = self._link.pgconn, self._link.pgconn.socket
        loop.add_reader(socket, woken.set)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(longest):
                    await woken.wait()
        finally:
            loop.remove_reader(socket)
        came = woken.is_set()
        woken.clear()
        pgconn.consume_input()
        while notification := pgconn.notifies():
            self._ring(notification)
        return came

    def _ring(self, notification: PGnotify) -> None:
        self._has_heard = True
        for source in self._run.sources:
            if source.channel.encode() == notification.relname and not source.is_throttled:
                source.bell.set()
