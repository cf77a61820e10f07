"""Calls a handler, so that whatever it does ends as an outcome."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

from .. import _tracing
from .._job import AsyncBatch, AsyncJob, Batch, Job, Lease, Scope
from .._message import Message
from . import outcomes
from .link import Link
from .outcomes import Outcome
from .threads import Threads

if TYPE_CHECKING:
    from .._task import Task

log = logging.getLogger("pgaq")

# How long a handler gets to notice that it was stopped, before it is left behind.
PATIENCE = 2.0

# How often the statement of a stopped handler is cancelled, since it may start another.
_CANCEL_EVERY = 0.1


class Call:
    """A task, with the job or the batch and the arguments for it."""

    __slots__ = ("_args", "_kwargs", "scope", "task")

    def __init__(
        self,
        task: Task[...],
        messages: Sequence[Message],
        decoded: Any,
        link: Link | None,
        lease: Lease | None = None,
    ) -> None:
        is_batch = task.batch_size is not None
        kind = ((Job, AsyncJob), (Batch, AsyncBatch))[is_batch][task.is_async]
        self.task = task
        self.scope: Scope = kind(task.queue.name, messages, link, lease)
        self._args = (self.scope, decoded) if is_batch else (self.scope,)
        self._kwargs = {} if is_batch else decoded

    def invoke(self, handler: Callable[..., Any]) -> object:
        scope = self.scope
        with self._span(), self._lent():
            try:
                result = handler(*self._args, **self._kwargs)
                if scope._session is not None:
                    scope._session.commit()
                return result
            finally:
                if scope._session is not None:
                    with suppress(Exception):
                        scope._session.close()

    async def invoke_async(self, handler: Callable[..., Any]) -> object:
        scope = self.scope
        with self._span():
            try:
                result = await handler(*self._args, **self._kwargs)
                if scope._session is not None:
                    await scope._session.commit()
                return result
            finally:
                if scope._session is not None:
                    with suppress(Exception):
                        await scope._session.close()

    def _span(self) -> AbstractContextManager[object]:
        queue, is_batch = self.task.queue, self.task.batch_size is not None
        return _tracing.processing(
            queue.name, queue.consumer, self.scope._messages, is_batch=is_batch
        )

    def _lent(self) -> AbstractContextManager[object]:
        link = self.scope._link
        return nullcontext() if link is None else link.lend(self.scope)


class Caller:
    """Runs calls in tasks or in threads, and stops them."""

    def __init__(self, threads: Threads, timeout: float | None) -> None:
        self._loop = asyncio.get_running_loop()
        self._threads, self._timeout = threads, timeout
        self._running: set[Scope] = set()
        self._halt_reason: str | None = None

    def halt(self, reason: str) -> None:
        """Stops every call, present and future."""
        self._halt_reason = reason
        for scope in self._running:
            scope._stop(reason)

    async def run(self, call: Call) -> Outcome:
        scope, task = call.scope, call.task
        if reason := self._halt_reason or scope._stop_reason:
            return outcomes.failure(reason)
        woken = self._loop.create_future()

        def wake(*_: object) -> None:
            if not woken.done():
                woken.set_result(None)

        running: asyncio.Future[Outcome]
        if task.runs_in_thread:
            running = self._threads.start(lambda: _outcome_in_thread(call))
        else:
            running = self._loop.create_task(_outcome_in_loop(call))
        running.add_done_callback(wake)
        scope._on_stop = wake
        timer = None
        if limit := task.timeout or self._timeout:
            reason = f"the handler timed out after {limit:g} s"
            timer = self._loop.call_later(limit, scope._stop, reason)

        self._running.add(scope)
        try:
            await woken
        except asyncio.CancelledError:
            scope._stop("the worker was cancelled")
            _leave_behind(scope, running)
            raise
        finally:
            self._running.discard(scope)
            if timer:
                timer.cancel()
        if scope._stop_reason is None:
            return running.result()
        await _interrupt(scope, running)
        return outcomes.failure(scope._stop_reason)

    async def after_commit(self, scope: Scope) -> None:
        for callback in scope._after_commit:
            try:
                await self._threads.start(callback)
            except Exception:
                log.exception("queue %r: a callback failed after its job's commit", scope.queue)


def _outcome_in_thread(call: Call) -> Outcome:
    try:
        return outcomes.of_result(call.invoke(call.task.handler))
    except BaseException as error:
        return outcomes.of_exception(error)
    finally:
        # A handler that was left behind may outlive the event loop.
        if call.scope._link:
            call.scope._link.close_if_abandoned()


async def _outcome_in_loop(call: Call) -> Outcome:
    try:
        return outcomes.of_result(await call.invoke_async(call.task.handler))
    except BaseException as error:
        return outcomes.of_exception(error)


async def _interrupt(scope: Scope, running: asyncio.Future[Outcome]) -> None:
    """Waits for a stopped handler to end, and helps it along."""
    # psycopg cancels the statement of a cancelled task by itself. Nothing cancels a thread.
    is_task = isinstance(running, asyncio.Task) and running.cancel()
    for _ in range(round(PATIENCE / _CANCEL_EVERY)):
        if (await asyncio.wait([running], timeout=_CANCEL_EVERY))[0]:
            return
        if scope._link and not is_task:
            await scope._link.cancel_statement(PATIENCE)
    log.warning("queue %r: a handler runs on, although %s", scope.queue, scope._stop_reason)
    _leave_behind(scope, running)


def _leave_behind(scope: Scope, running: asyncio.Future[Outcome]) -> None:
    if scope._link:
        scope._link.abandon(running)
