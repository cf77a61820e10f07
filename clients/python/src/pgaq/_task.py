from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Coroutine, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, Self, Unpack, overload

from ._drivers import AsyncExecutor, Steps, operation, run
from ._durations import Duration, positive_seconds
from ._message import TASK_HEADER, Message, NewMessage, merged
from ._options import Options, ScheduleOptions, check_names
from ._payloads import Arguments, Items, to_json

if TYPE_CHECKING:
    from ._queue import Queue

P = ParamSpec("P")


class Task(Generic[P]):
    """A handler with a name on a queue. `Queue.task` and `Queue.batch` make these."""

    def __init__(
        self,
        queue: Queue,
        function: Callable[..., Any],
        name: str | None,
        *,
        lease: Duration | None = None,
        batch_size: int | None = None,
        timeout: Duration | None = None,
        options: Options,
    ) -> None:
        check_names(options, Options)
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("a task cannot be a generator")
        self.queue = queue
        self.function = function
        self.name: str = name or function.__name__
        self.lease = None if lease is None else positive_seconds("lease", lease)
        self.timeout = None if timeout is None else positive_seconds("timeout", timeout)
        self.batch_size = batch_size
        self.is_async = inspect.iscoroutinefunction(function)
        self.handler = queue.app._handler_of(self)
        self.runs_in_thread = not inspect.iscoroutinefunction(self.handler)
        self.__doc__ = function.__doc__
        self._signature = (Arguments if batch_size is None else Items)(self.name, function)
        self._options = merged(options, {"headers": {TASK_HEADER: self.name}})

    def __repr__(self) -> str:
        return f"<pgaq.Task {self.name!r} on queue {self.queue.name!r}>"

    def using(self, **options: Unpack[Options]) -> Self:
        """The same task, whose messages get these properties."""
        check_names(options, Options)
        task = copy.copy(self)
        task._options = merged(self._options, options)
        return task

    def message(self, /, *args: P.args, **kwargs: P.kwargs) -> NewMessage:
        """A job with these arguments, for `enqueue_many`. It is checked as a worker would."""
        payload = self._signature.payload_of(args, kwargs)
        self._signature.decode(payload if isinstance(payload, bytes) else to_json(payload))
        return NewMessage(payload, self._options)

    @overload
    def enqueue(  # type: ignore[overload-overlap]
        self, connection: AsyncExecutor, /, *args: P.args, **kwargs: P.kwargs
    ) -> Coroutine[Any, Any, int | None]: ...
    @overload
    def enqueue(self, connection: object, /, *args: P.args, **kwargs: P.kwargs) -> int | None: ...
    def enqueue(self, connection: object, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        """Adds a job in the connection's transaction, and gives its id, or None for a duplicate.

        With an async connection or session, await the result.
        """
        return run(connection, self.queue._enqueue(self.message(*args, **kwargs)))

    @operation
    def enqueue_many(self, payloads: Iterable[Any]) -> Steps[list[int | None]]:
        """Adds a job for each dict of arguments, or for each payload of a batched task."""
        return self.queue._enqueue_many(map(self._message_of, payloads), self._options)

    def schedule(
        self,
        cron: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        name: str | None = None,
        **options: Unpack[ScheduleOptions],
    ) -> None:
        """Declares that the task runs at each tick. The daemon, `pgaq run`, enqueues the jobs.

        A task with several schedules needs a `name` for each.
        """
        check_names(options, ScheduleOptions)
        message = self._message_of({} if arguments is None else arguments)
        inherited = {k: v for k, v in self._options.items() if k in ScheduleOptions.__annotations__}
        headers = {**(self._options["headers"] or {}), **(options.get("headers") or {})}
        self.queue._add_schedule(
            name or f"{self.queue.name}.{self.name}",
            cron,
            message.payload,
            {**inherited, **options, "headers": headers},
        )

    def _message_of(self, payload: Any) -> NewMessage:
        if isinstance(payload, NewMessage):
            return payload
        message: Callable[..., NewMessage] = self.message
        return message(**payload) if self.batch_size is None else message(payload)

    def _decode(self, message: Message) -> Any:
        return self._signature.decode(message._json if message._bytes is None else message._bytes)
