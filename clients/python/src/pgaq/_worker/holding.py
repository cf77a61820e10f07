"""Handlers that run in the transaction which holds their messages, singly or in batches.

They run under a savepoint. So a failure undoes their writes and leaves the messages held, and no
other worker can take one before its outcome is stored.
"""

from __future__ import annotations

import asyncio
import logging
from datetime import UTC, datetime

import psycopg

from .._drivers import Statement
from .._errors import PayloadError
from .._job import Scope
from .._message import Message, units_of
from .._task import Task
from . import late_start, outcomes
from .calls import Call
from .link import Link
from .outcomes import Outcome, Verdict
from .source import Source

log = logging.getLogger("pgaq")

# A role that the handler took may have no right to finish the job.
KEEP = "release pgaq_job; set local role to default"
_UNDO = "rollback to pgaq_job"

# At COMMIT, a deferred constraint would fail the whole batch.
_TRY_CONSTRAINTS = "savepoint pgaq_trial; set constraints all immediate; rollback to pgaq_trial"

_RECORD_FAILURE = """select pgaq.record_failure({}, id, {}, {}, attempt, {})
    from unnest({}::bigint[], {}::int[]) failed (id, attempt)"""


class Holder:
    """Works one queue, with a connection for each running handler."""

    def __init__(self, source: Source) -> None:
        self._source, self._run = source, source.run
        sizes = [task.batch_size for task in source.queue.tasks.values() if task.batch_size]
        self._batch_size = min(sizes, default=None)
        # One slot watches an empty queue, so that polling does not grow with concurrency.
        self._watch = asyncio.Lock()

    async def work(self) -> None:
        await asyncio.gather(*(self._slot() for _ in range(self._run.settings.concurrency)))

    async def _slot(self) -> None:
        while not self._run.is_stopping:
            async with self._watch:
                transaction = await self._wait_for_messages()
            while transaction:
                try:
                    await transaction.finish()
                finally:
                    self._run.pool.put(transaction.link)
                    self._run.end_turn()
                transaction = await self._look()

    async def _wait_for_messages(self) -> _Transaction | None:
        while not self._run.is_stopping:
            self._source.bell.clear()
            if transaction := await self._look():
                return transaction
            await self._source.rest()
        return None

    async def _look(self) -> _Transaction | None:
        """Begins a turn, which ends here if there is nothing to do."""
        run, link, messages = self._run, None, None
        run.begin_turn()
        try:
            if link := await run.link_unless_stopping():
                messages = await self._hold(link)
        except psycopg.Error as error:
            if link:
                link.close()
            self._source.report(error)
        finally:
            if not messages:
                if link:
                    run.pool.put(link)
                run.end_turn()
        if not (link and messages):
            return None
        kind = _Batch if self._batch_size else _Transaction
        return kind(self._source, link, messages)

    async def _hold(self, link: Link) -> list[Message]:
        if self._source.starts_late:
            return await late_start.take(self._source, link, self._batch_size or 1)
        try:
            messages = await self._source.hold(link, self._batch_size or 1)
        except psycopg.errors.SerializationFailure:
            # Another worker was first, which costs no message an attempt.
            await link.query("rollback")
            self._source.bell.set()
            return []
        if not messages:
            # Not a rollback: the look has moved the cursor, and may have set dead messages aside.
            await link.query("commit")
        return messages


class _Transaction:
    """One message, or one group, from its take to its commit."""

    def __init__(self, source: Source, link: Link, messages: list[Message]) -> None:
        self._source, self.link, self._messages = source, link, messages
        self._caller = source.run.caller
        self._started_at = datetime.now(UTC)
        self._succeeded: list[Scope] = []
        self._failure: Outcome | None = None
        """Why the transaction must be rolled back, should it come to that."""

    async def finish(self) -> None:
        link, source = self.link, self._source
        try:
            ending, verdicts = await self._judge()
            if source.is_ring and self._failure:
                # A ring gives no receipts, so a failure there is a rollback.
                return await self._roll_back(self._failure)
            store = (
                "" if source.is_ring else outcomes.finish_jobs(link, source.queue.name, verdicts)
            )
            await link.query(f"{ending}; {store}; commit")
        except psycopg.Error as error:
            return await self._roll_back(self._failure or outcomes.of_refusal(error), error)
        for message, outcome in verdicts:
            source.count(message, outcome)
        for scope in self._succeeded:
            await self._caller.after_commit(scope)

    async def _judge(self) -> tuple[str, list[Verdict]]:
        """Runs the handlers. Gives the SQL that keeps or undoes their work, and the outcomes."""
        verdicts = []
        for message in self._messages:
            outcome = await self._attempt(message)
            if outcome.action != "done":
                self._failure, self._succeeded = outcome, []
                return f"{_UNDO}; {KEEP}", [(member, outcome) for member in self._messages]
            verdicts.append((message, outcome))
        return KEEP, verdicts

    async def _attempt(self, message: Message) -> Outcome:
        try:
            task = self._source.queue._task_for(message)
            call = Call(task, [message], task._decode(message), self.link)
        except Exception as error:
            return outcomes.of_misfit(error)
        self._succeeded.append(call.scope)
        return await self._caller.run(call)

    async def _roll_back(self, outcome: Outcome, cause: psycopg.Error | None = None) -> None:
        """The rollback counts the attempt by itself. This adds why it failed."""
        source, link, queue = self._source, self.link, self._source.queue
        if cause and cause.sqlstate is None and self._failure is None:
            source.report(cause)
            return  # The commit may have arrived before the connection was lost.
        if outcome.action == "snooze":
            outcome = outcomes.failure(str(cause or "a ring's message cannot be snoozed"))
        for message in self._messages:
            source.count(message, outcome)
        statement, *texts = self._record_of(outcome)
        try:
            if link.is_usable:
                record = statement.format(*map(link.literal, texts))
                await link.query(
                    f"rollback; begin isolation level read committed; {record}; commit"
                )
            else:
                source.run.pool.clear()
                await source.run.pool.ask(statement, *texts)
        except psycopg.Error as error:
            link.close()
            log.warning("queue %r: a failure was not recorded: %s", queue.name, error)

    def _record_of(self, outcome: Outcome) -> Statement:
        link, queue, messages = self.link, self._source.queue, self._messages
        if link.on_use:  # The leases of a late start outlive the rollback.
            verdicts = outcomes.as_json(link, [(message, outcome) for message in messages])
            return "select pgaq.finish_jobs({}, {})", queue.name, verdicts
        return (
            _RECORD_FAILURE,
            queue.name,
            outcomes.storable(link, outcome.error or ""),
            queue.consumer,
            self._started_at.isoformat(),
            "{" + ",".join(str(message.id) for message in messages) + "}",
            "{" + ",".join(str(message.attempt) for message in messages) + "}",
        )


class _Batch(_Transaction):
    """Many messages. A failure is narrowed down by halves, so that it costs no other an attempt."""

    async def _judge(self) -> tuple[str, list[Verdict]]:
        verdicts: list[Verdict] = []
        parts = self._sort_by_task(verdicts)
        may_split = not self._source.is_ring
        while parts and (may_split or not self._failure):
            task, units = parts.pop()
            messages = [message for unit in units for message in unit]
            if self._source.run.is_stopping and self._failure:
                outcome = outcomes.UNTRIED
            else:
                outcome = await self._attempt_all(task, messages)
            if outcome is outcomes.DONE or outcome is outcomes.UNTRIED or len(units) == 1:
                verdicts += [(message, outcome) for message in messages]
            else:
                half = len(units) // 2
                parts += [(task, units[half:]), (task, units[:half])]
        return KEEP, verdicts

    def _sort_by_task(self, verdicts: list[Verdict]) -> list[tuple[Task[...], list[list[Message]]]]:
        """Decodes the payloads, and fails those that fit no task."""
        queue = self._source.queue
        by_task: dict[Task[...], list[list[Message]]] = {}
        self._decoded: dict[int, object] = {}
        for unit in units_of(self._messages):
            try:
                task = queue._task_for(unit[0])
                for message in unit:
                    if message.task != unit[0].task:
                        raise PayloadError("the messages of a batched group name different tasks")
                    self._decoded[message.id] = task._decode(message)
                by_task.setdefault(task, []).append(unit)
            except Exception as error:
                self._failure = outcomes.of_misfit(error)
                verdicts += [(message, self._failure) for message in unit]
        return list(reversed(by_task.items()))

    async def _attempt_all(self, task: Task[...], messages: list[Message]) -> Outcome:
        """Runs the handler once, and keeps or undoes its writes."""
        # The handler may change its payloads, so a second run gets new ones.
        decoded = self._decoded
        payloads = [decoded.pop(m.id) if m.id in decoded else task._decode(m) for m in messages]
        call = Call(task, messages, payloads, self.link)
        outcome = await self._caller.run(call)
        if outcome.action == "done":
            try:
                await self.link.query(f"{_TRY_CONSTRAINTS}; {KEEP}; savepoint pgaq_job")
            except psycopg.Error as error:
                outcome = outcomes.of_refusal(error)
            else:
                self._succeeded.append(call.scope)
                return outcomes.DONE
        self._failure = outcome
        await self.link.query(_UNDO)
        return outcome
