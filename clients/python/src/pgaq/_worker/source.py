"""One queue of a running worker: how to take from it, and when to look again."""

from __future__ import annotations

import asyncio
import logging
import math
from typing import TYPE_CHECKING, Any

import psycopg

from .._message import COLUMNS, Message
from .link import Link, is_transient
from .outcomes import Outcome

if TYPE_CHECKING:
    from .._queue import Queue
    from .run import Run

log = logging.getLogger("pgaq")

_FIRST_PAUSE = 0.001

# NOTIFY slows every producer's commit, so a lull shorter than this is bridged by polling.
_LULL = 0.004

# A pause may be ended, or a limit raised, before its time.
_LONGEST_THROTTLE = 2.0

_FIRST_RETRY = 0.1
_LONGEST_RETRY = 5.0

_STOPPED_FOR_DEQUEUE = "AQ004"


class Source:
    def __init__(self, run: Run, queue: Queue, channel: str, is_ring: bool) -> None:
        self.run, self.queue, self.channel, self.is_ring = run, queue, channel, is_ring
        self.bell = asyncio.Event()
        """Set when there may be something to do."""
        self.is_idle = False
        """Whether producers are to notify."""
        self.is_throttled = False
        """Whether a pause or the rate limit holds the queue up, so that a new job is no news."""
        self.starts_late = False
        """Whether handlers start as in `late_start`, since none has used its transaction yet."""
        self.empty_in_epoch = -1
        self._pause = _FIRST_PAUSE
        self._retry_pause: float | None = None
        self._next_message_in: float | None = None
        self._next_batch_size: int | None = None

    async def hold(self, link: Link, count: int) -> list[Message]:
        """Begins a transaction that holds messages, and sets the handler's savepoint in it."""
        level = self.run.settings.isolation or link.isolation
        begin = f"begin isolation level {level}" if level else "begin"
        count, self._next_batch_size = self._next_batch_size or count, None
        epoch = self.run.epoch
        rows = await link.query(f"{begin}; {self._take(link, count, None)}; savepoint pgaq_job")
        return self._messages(rows, epoch)

    async def lease(self, link: Link, count: int, duration: str) -> list[Message]:
        epoch = self.run.epoch
        return self._messages(await link.ask(self._take(link, count, duration)), epoch)

    def _take(self, link: Link, count: int, lease: str | None) -> str:
        queue, consumer, duration = map(link.literal, (self.queue.name, self.queue.consumer, lease))
        return f"""select wait_seconds, next_batch_size, throttled, {COLUMNS}
            from pgaq.take_jobs({queue}, {count}, {consumer}, {duration})"""

    def _messages(self, rows: list[Any], epoch: int) -> list[Message]:
        self._retry_pause = None
        wait, next_batch_size, self.is_throttled, first_id = rows[0][:4]
        if first_id is not None:
            self._pause, self._next_message_in = _FIRST_PAUSE, None
            self._set_idle(False)
            return [Message(*row[3:]) for row in rows]
        self._next_message_in = wait
        if next_batch_size is None:
            self.empty_in_epoch = epoch
        else:
            self._next_batch_size = next_batch_size
            self.bell.set()
        return []

    async def rest(self, longest: float = math.inf, *, wants_work: bool = True) -> None:
        """Returns when a look is due, or the bell rings."""
        if self._retry_pause is not None:
            await self.run.sleep(min(self._retry_pause, longest))
            return
        pause = min(self._pace() if wants_work else self.run.settings.poll_interval, longest)
        timer = asyncio.get_running_loop().call_later(pause, self.bell.set)
        await self.bell.wait()
        timer.cancel()

    def _pace(self) -> float:
        """Polls fast and then backs off, unless the server has said when the next job is due."""
        if self.is_throttled:
            self._set_idle(False)
            return min(max(self._next_message_in or 0, _FIRST_PAUSE), _LONGEST_THROTTLE)
        slowest = self.run.settings.poll_interval
        if self._next_message_in and self._next_message_in <= slowest:
            pause = max(self._next_message_in, _FIRST_PAUSE)
        else:
            pause = min(self._pause, slowest)
            self._pause = pause * 2
        if pause >= min(_LULL, slowest):
            self._set_idle(True)
        return pause

    def _set_idle(self, is_idle: bool) -> None:
        if self.is_idle != is_idle:
            self.is_idle = is_idle
            self.run.idleness_changed.set()

    def report(self, error: psycopg.Error) -> None:
        """Logs an error that may pass, and stops the worker on any other."""
        is_paused = error.sqlstate == _STOPPED_FOR_DEQUEUE and not self.run.settings.drain
        if not (is_transient(error) or is_paused):
            self.run.fail(error)
            return
        log.warning("queue %r: %s; trying again", self.queue.name, str(error).strip())
        last = self._retry_pause
        self._retry_pause = _FIRST_RETRY if last is None else min(last * 2, _LONGEST_RETRY)
        # What broke one connection has probably broken the spare ones.
        self.run.pool.clear()

    def recovered(self) -> None:
        self._retry_pause = None

    def count(self, message: Message, outcome: Outcome) -> None:
        """Counts and logs the end of an attempt."""
        self.run.epoch += 1
        self.run.attempts += 1
        if outcome.action == "done":
            self.run.processed += 1
        elif outcome.action != "snooze":
            self.run.failed += 1
            log.warning(
                "queue %r: attempt %d at job %d (%s) failed: %s",
                *(self.queue.name, message.attempt, message.id, message.task, outcome.error),
            )
