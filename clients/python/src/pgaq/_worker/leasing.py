"""Handlers that run outside any transaction. One keeper leases, renews and settles for them all."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

import psycopg

from .._durations import interval
from .._job import Scope
from .._message import Message, units_of
from . import outcomes
from .calls import Call
from .holding import KEEP
from .link import Link, is_transient
from .outcomes import Outcome, Verdict
from .source import Source

log = logging.getLogger("pgaq")

T = TypeVar("T")

# The most messages or receipts that one call of the server takes.
_LARGEST_CALL = 10_000

# A silent connection must be found out while the leases can be saved, but not sooner than this.
_LEAST_RESPONSE_TIMEOUT = 2.0

# The handler was never called, so this is no attempt. The pause is for the server to recover.
_NO_CONNECTION = Outcome("snooze", delay=1)

_LOST = "the lease ran out before the handler finished"
_CANCELLED = "the job was cancelled"


class _Claim:
    """A leased message, as its handler and the keeper share it."""

    __slots__ = ("_keeper", "is_handed_over", "lost", "message", "scope", "until")

    def __init__(self, keeper: Keeper, message: Message, until: float) -> None:
        self._keeper, self.message = keeper, message
        # Measured from before the request, so never later than the server's.
        self.until = until
        self.scope: Scope | None = None
        self.lost: str | None = None
        # The handler's own transaction is finishing the job, and may have its row locked.
        self.is_handed_over = False

    def lose(self, reason: str) -> None:
        self.lost = self.lost or reason
        if self.scope:
            self.scope._stop(reason)

    def begin(self) -> Link:
        return self._in_worker(self._keeper.begin()).result()

    async def begin_async(self) -> Link:
        return await asyncio.wrap_future(self._in_worker(self._keeper.begin()))

    def report(self, progress: str) -> None:
        self._in_worker(self._keeper.report(self, progress)).result()

    async def report_async(self, progress: str) -> None:
        await asyncio.wrap_future(self._in_worker(self._keeper.report(self, progress)))

    def _in_worker(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._keeper.loop)


class Keeper:
    """Works one queue."""

    def __init__(self, source: Source, duration: float) -> None:
        self.loop = asyncio.get_running_loop()
        self._source, self._run, self._queue = source, source.run, source.queue
        self._duration = duration
        self._link: Link | None = None
        self._claims: dict[str, _Claim] = {}
        """By receipt, every lease that is not yet settled."""
        self._offers: asyncio.Queue[list[_Claim]] = asyncio.Queue()
        self._unsettled: list[Verdict] = []
        self._next_renewal = 0.0

    async def work(self) -> None:
        """Renews through a stop, until the last handler has ended."""
        async with asyncio.TaskGroup() as group:
            helpers = [group.create_task(self._watch_clock())]
            for _ in range(self._run.settings.concurrency):
                helpers.append(group.create_task(self._run_offers()))
            try:
                await self._keep()
            finally:
                for helper in helpers:
                    helper.cancel()
                if self._link:
                    self._link.close()

    async def _keep(self) -> None:
        source, run = self._source, self._run
        while self._claims or not run.is_stopping:
            source.bell.clear()
            while run.is_stopping and not self._offers.empty():
                self._unsettled += [
                    (c.message, outcomes.UNTRIED) for c in self._offers.get_nowait()
                ]
            run.begin_turn()
            try:
                await self._step()
            except psycopg.Error as error:
                if self._link:
                    self._link.close()
                self._link = None
                source.report(error)
                self._drop_too_late()
            finally:
                run.end_turn()
            if self._claims:
                until_renewal = max(self._next_renewal - self.loop.time(), 0)
                await source.rest(until_renewal, wants_work=self._room() > 0)
            elif not run.is_stopping:
                await source.rest()

    async def _step(self) -> None:
        must_renew = self._claims and self._next_renewal <= self.loop.time()
        if must_renew:
            # Should this fail, there is time for several more tries.
            self._next_renewal = self.loop.time() + self._duration / 10
        if not (link := self._link or await self._connect()):
            return
        await self._settle(link)
        if must_renew:
            await self._renew(link)
        if room := self._room():
            await self._lease(link, room)
        self._source.recovered()

    async def _connect(self) -> Link | None:
        link = await (self._run.pool.get() if self._claims else self._run.link_unless_stopping())
        if link:
            limit = max(self._duration / 3, _LEAST_RESPONSE_TIMEOUT)
            link.response_timeout = min(link.response_timeout, limit)
        self._link = link
        return link

    def _room(self) -> int:
        settings = self._run.settings
        places = 0 if self._run.is_stopping else settings.concurrency + settings.prefetch
        return min(max(places - len(self._claims), 0), _LARGEST_CALL)

    async def _lease(self, link: Link, count: int) -> None:
        asked_at = self.loop.time()
        messages = await self._source.lease(link, count, interval(self._duration))
        if not self._claims:
            self._next_renewal = asked_at + self._duration / 3
        for unit in units_of(messages):
            claims = [_Claim(self, message, asked_at + self._duration) for message in unit]
            for claim in claims:
                self._claims[claim.message._receipt] = claim
                self._run.begin_turn()
            self._offers.put_nowait(claims)

    async def _renew(self, link: Link) -> None:
        asked_at = self.loop.time()
        kept = [c for c in self._claims.values() if not (c.lost or c.is_handed_over)]
        for start in range(0, len(kept), _LARGEST_CALL):
            claims = kept[start : start + _LARGEST_CALL]
            duration = link.literal(interval(self._duration))
            valid = await self._ask_about(link, f"extend_batch({{}}, {{}}, {duration})", claims)
            refused = []
            for claim in claims:
                if claim.message._receipt in valid:
                    claim.until = asked_at + self._duration
                elif not claim.is_handed_over:
                    refused.append(claim)
            await self._lose(link, refused)
        self._next_renewal = asked_at + self._duration / 3

    async def _lose(self, link: Link, claims: list[_Claim]) -> None:
        if claims:
            cancelled = await self._ask_about(link, "cancelled_receipts({}, {})", claims)
            for claim in claims:
                claim.lose(_CANCELLED if claim.message._receipt in cancelled else _LOST)

    async def _ask_about(self, link: Link, call: str, claims: list[_Claim]) -> set[str]:
        """Calls a function that takes the queue and receipts, and gives some of those back."""
        receipts = ", ".join(link.literal(claim.message._receipt) for claim in claims)
        call = call.format(link.literal(self._queue.name), f"array[{receipts}]")
        return {receipt for (receipt,) in await link.ask(f"select pgaq.{call}")}

    async def _settle(self, link: Link) -> None:
        """Stores the outcomes of the handlers that have ended. After an error they are kept."""
        if not (verdicts := self._unsettled[:]):
            return
        try:
            await self._finish(link, verdicts)
        except psycopg.Error as error:
            if is_transient(error):
                raise
            # The server may have refused one job's result, which must not cost the others theirs.
            for message, outcome in verdicts:
                try:
                    await self._finish(link, [(message, outcome)])
                except psycopg.Error as refusal:
                    if is_transient(refusal) or outcome.result is None:
                        raise
                    failure = outcomes.failure(f"the handler's result was refused: {refusal}")
                    await self._finish(link, [(message, failure)])

    async def _finish(self, link: Link, verdicts: list[Verdict]) -> None:
        """`verdicts` stand for the first of the unsettled ones."""
        [(receipts,)] = await link.ask(outcomes.finish_jobs(link, self._queue.name, verdicts))
        del self._unsettled[: len(verdicts)]
        valid = set(receipts)
        for message, outcome in verdicts:
            self._release(message, outcome, is_stored=message._receipt in valid)

    def _drop_too_late(self) -> None:
        """While the database is out of reach, others may take what it leased to us."""
        verdicts, self._unsettled = self._unsettled, []
        for message, outcome in verdicts:
            if self._claims[message._receipt].until > self.loop.time():
                self._unsettled.append((message, outcome))
            else:
                self._release(message, outcome, is_stored=False)

    def _release(self, message: Message, outcome: Outcome, *, is_stored: bool) -> None:
        if outcome.action == "done" and not is_stored:
            outcome = outcomes.failure("the job was cancelled or its lease ran out before its end")
        del self._claims[message._receipt]
        self._source.count(message, outcome)
        self._run.end_turn()

    async def _watch_clock(self) -> None:
        """Stops the handlers whose leases have ended, even while the keeper waits for an answer."""
        while True:
            await asyncio.sleep(self._duration / 10)
            for claim in self._claims.values():
                if claim.until <= self.loop.time() and not claim.is_handed_over:
                    claim.lose(_LOST)

    async def _run_offers(self) -> None:
        while True:
            claims = await self._offers.get()
            # The rest of a group must not overtake a message of it that failed.
            outcome = outcomes.UNTRIED if self._run.is_stopping else outcomes.DONE
            for claim in claims:
                if outcome.action == "done":
                    outcome = await self._attempt(claim)
                if claim.message._receipt in self._claims:
                    self._unsettled.append((claim.message, outcome))
                self._source.bell.set()

    async def _attempt(self, claim: _Claim) -> Outcome:
        message = claim.message
        try:
            task = self._queue._task_for(message)
            call = Call(task, [message], task._decode(message), None, claim)
            if task.lease is None:
                call.scope._link = await self.begin()
        except psycopg.Error as error:
            self._source.report(error)
            return _NO_CONNECTION
        except Exception as error:
            return outcomes.of_misfit(error)
        claim.scope = scope = call.scope
        if claim.lost:
            scope._stop(claim.lost)
        try:
            outcome = await self._run.caller.run(call)
            if scope._link is None:
                return outcome
            return await self._end_transaction(scope._link, scope, claim, outcome)
        finally:
            claim.scope = None
            if scope._link:
                self._run.pool.put(scope._link)

    async def begin(self) -> Link:
        """A transaction for a handler. In an older snapshot, a renewal would hide its lease."""
        link = await self._run.pool.get()
        try:
            await link.query("begin isolation level read committed; savepoint pgaq_job")
        except BaseException:
            link.close()
            raise
        return link

    async def _end_transaction(
        self, link: Link, scope: Scope, claim: _Claim, outcome: Outcome
    ) -> Outcome:
        """Commits a handler's writes together with its job, if that is still this worker's."""
        try:
            if outcome.action != "done":
                await link.query("rollback")
                return outcome
            claim.is_handed_over = True
            finish = outcomes.finish_jobs(link, self._queue.name, [(claim.message, outcome)])
            [(valid,)] = await link.query(f"{KEEP}; {finish}")
            await link.query("commit" if valid else "rollback")
        except psycopg.Error as error:
            link.close()
            return outcomes.of_refusal(error) if outcome.action == "done" else outcome
        self._release(claim.message, outcome, is_stored=bool(valid))
        if valid:
            await self._run.caller.after_commit(scope)
        return outcome

    async def report(self, claim: _Claim, progress: str) -> None:
        texts = self._queue.name, claim.message._receipt, progress
        try:
            [(is_ours,)] = await self._run.pool.ask(
                "select pgaq.report_progress({}, {}, {})", *texts
            )
            if not is_ours:
                cancelled = "select pgaq.cancelled_receipts({}, array[{}])"
                claim.lose(_CANCELLED if await self._run.pool.ask(cancelled, *texts[:2]) else _LOST)
        except psycopg.Error as error:
            if not is_transient(error):
                raise
            log.warning("queue %r: a job's progress was not stored: %s", self._queue.name, error)
