from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, Unpack, overload

from . import _enqueue
from ._drivers import Statement, Steps, operation
from ._durations import Duration, interval
from ._errors import PayloadError
from ._message import TASK_HEADER, Message, NewMessage, merged
from ._options import Options, QueueSettings, check_names, for_sql
from ._payloads import to_json
from ._task import Task

if TYPE_CHECKING:
    from ._app import App

P = ParamSpec("P")
T = TypeVar("T")

_SUBSCRIBE = """select pgaq.subscribe($1, $2, if_not_exists => true)
    where not exists (select from pgaq.subscribers where queue = $1 and name = $2)"""

_EXISTS = """json_build_array(
    exists (select from pgaq.queues where name = $1), pg_current_xact_id()::text)"""


class Queue:
    """A queue and its tasks. `App.queue` makes one.

    Methods that reach the database take your connection or session first, and work in its
    transaction. If it is async, await the result.
    """

    def __init__(self, app: App, name: str, consumer: str | None, settings: QueueSettings) -> None:
        check_names(settings, QueueSettings)
        self.app, self.name, self.consumer = app, name, consumer
        self.settings = settings
        self.tasks: dict[str, Task[...]] = {}
        self._default_task: Task[...] | None = None
        self._schedules: dict[str, Statement] = {}
        self._is_known_to_exist = False
        self._created_by_transaction: str | None = None

    def __repr__(self) -> str:
        return f"<pgaq.Queue {self.name!r}>"

    @overload
    def task(self, function: Callable[Concatenate[Any, P], object], /) -> Task[P]: ...
    @overload
    def task(
        self,
        /,
        *,
        name: str | None = None,
        lease: Duration | None = None,
        timeout: Duration | None = None,
        default: bool = False,
        **options: Unpack[Options],
    ) -> Callable[[Callable[Concatenate[Any, P], object]], Task[P]]: ...
    def task(
        self,
        function: Callable[..., object] | None = None,
        /,
        *,
        name: str | None = None,
        lease: Duration | None = None,
        timeout: Duration | None = None,
        default: bool = False,
        **options: Unpack[Options],
    ) -> Any:
        """Makes a task of a function, sync or async, that takes the job and then its arguments.

        It runs in the transaction that holds its job. With a `lease` it runs outside any, and the
        worker renews the lease meanwhile. A `default` task also gets the messages that name no
        known task. `options` are the properties of its messages.
        """

        def add(function: Callable[..., object]) -> Task[...]:
            task: Task[...] = Task(
                self, function, name, lease=lease, timeout=timeout, options=options
            )
            return self._add(task, default)

        return add if function is None else add(function)

    def batch(
        self,
        *,
        size: int = 100,
        name: str | None = None,
        timeout: Duration | None = None,
        default: bool = False,
        **options: Unpack[Options],
    ) -> Callable[[Callable[[Any, list[T]], object]], Task[[T]]]:
        """Makes a task of a function that takes a batch and a list of up to `size` payloads.

        It runs in the transaction that holds them. If it fails, it runs again on each half, until
        the failure is known to be one job's.
        """
        if size < 1:
            raise ValueError("size must be at least 1")
        return lambda function: self._add(
            Task(self, function, name, batch_size=size, timeout=timeout, options=options), default
        )

    @operation
    def enqueue(
        self, payload: object, *, task: str | None = None, **options: Unpack[Options]
    ) -> Steps[int | None]:
        """Adds any message, such as one for a task in another program, and gives its id."""
        return self._enqueue(NewMessage(payload, _naming(task, options)))

    @operation
    def enqueue_many(
        self, messages: Iterable[object], *, task: str | None = None, **options: Unpack[Options]
    ) -> Steps[list[int | None]]:
        """Adds payloads, or `NewMessage`s with properties of their own, and gives their ids."""
        check_names(options, Options)
        return self._enqueue_many(messages, _naming(task, options))

    @operation
    def cancel(self, job: int, *, running: bool = False) -> Steps[bool]:
        """Removes a job that has not started, or with `running` also stops a leased one."""
        expression = "pgaq.cancel($1, $2::bigint, $3, $4::boolean)"
        return bool((yield expression, self.name, str(job), self.consumer, str(running)))

    @operation
    def pause(self, until: datetime | Duration) -> Steps[None]:
        """Has no worker take a job until a time, or for a duration."""
        if isinstance(until, datetime):
            end, value = "$3::timestamptz", str(for_sql({"until": until})["until"])
        else:
            end, value = "clock_timestamp() + $3::interval", interval(until)
        yield f"pgaq.pause_queue($1, {end}, $2)", self.name, self.consumer, value

    @operation
    def resume(self) -> Steps[None]:
        """Ends a pause."""
        yield "pgaq.pause_queue($1, null, $2)", self.name, self.consumer

    def _add(self, task: Task[...], default: bool) -> Task[...]:
        if task.name in self.tasks:
            raise ValueError(f"queue {self.name!r} has a task {task.name!r} already")
        if default and self._default_task:
            raise ValueError(f"queue {self.name!r} has a default task already")
        if any(bool(other.batch_size) != bool(task.batch_size) for other in self.tasks.values()):
            raise ValueError(f"queue {self.name!r} cannot have both batched tasks and others")
        self.tasks[task.name] = task
        if default:
            self._default_task = task
        return task

    def _task_for(self, message: Message) -> Task[...]:
        if task := self.tasks.get(message.task or "", self._default_task):
            return task
        known = f"queue {self.name!r} has {', '.join(sorted(self.tasks))} in this worker"
        if message.task is None:
            raise PayloadError(f"the message has no header {TASK_HEADER!r}; {known}")
        raise PayloadError(f"unknown task {message.task!r}; {known}")

    def _add_schedule(
        self, name: str, cron: str, payload: object, options: Mapping[str, object]
    ) -> None:
        if name in self._schedules:
            raise ValueError(f"there is a schedule {name!r} already: give this one a name")
        arguments = _enqueue.named_arguments(options, "m")
        expression = f"""select pgaq.schedule($1, $2, $3, $4::jsonb{arguments})
            from jsonb_to_record($5::jsonb) m {_enqueue.columns(options)}"""
        values = name, self.name, cron, to_json(payload), to_json(for_sql(options))
        self._schedules[name] = (expression, *values)

    def _declare(self) -> Steps[None]:
        yield from self._declare_queue()
        yield from self._declare_schedules()

    def _declare_queue(self) -> Steps[None]:
        implied = {} if self.consumer is None else {"multiple_consumers": True}
        settings = to_json(for_sql({**implied, **self.settings}))
        yield "pgaq.declare_queue($1, $2::jsonb)", self.name, settings
        if self.consumer is not None:
            yield _SUBSCRIBE, self.name, self.consumer

    def _declare_schedules(self) -> Steps[None]:
        for statement in self._schedules.values():  # noqa: UP028 (each is sent its result)
            yield statement

    def _create_if_missing(self) -> Steps[None]:
        """Lets a producer start before any worker. It asks until it sees the queue committed."""
        if self._is_known_to_exist:
            return
        exists, transaction = yield _EXISTS, self.name
        if exists:
            self._is_known_to_exist = transaction != self._created_by_transaction
            return
        self._created_by_transaction = transaction
        for queue in self.app.queues:
            if queue.name == self.name:
                yield from queue._declare()

    def _enqueue(self, message: NewMessage) -> Steps[int | None]:
        yield from self._create_if_missing()
        return (yield from _enqueue.enqueue_one(self.name, message))

    def _enqueue_many(self, items: Iterable[object], shared: Options) -> Steps[list[int | None]]:
        messages = [
            NewMessage(item.payload, merged(shared, item.options))
            if isinstance(item, NewMessage)
            else NewMessage(item, shared)
            for item in items
        ]
        if not messages:
            return []
        yield from self._create_if_missing()
        return (yield from _enqueue.enqueue_many(self.name, messages, shared))


def _naming(task: str | None, options: Options) -> Options:
    return options if task is None else merged(options, {"headers": {TASK_HEADER: task}})
