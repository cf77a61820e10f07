"""A backend for Django's Tasks API: django.tasks, or before Django 6 the package django-tasks.

    TASKS = {"default": {"BACKEND": "pgaq.django.backend.Backend"}}

OPTIONS holds `lease` and `timeout`, as for a task, and the settings of the backend's queues.
"""

from __future__ import annotations

import json
import os
import socket
import traceback
from datetime import datetime
from importlib import import_module
from typing import Any

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connections
from django.utils import timezone
from django.utils.module_loading import import_string

from .. import _drivers
from .._errors import PayloadError
from .._job import Job
from .._message import TASK_HEADER
from .._payloads import to_json
from .._record import JobStatus
from . import app

_API = "django.tasks" if django.VERSION >= (6,) else "django_tasks"
_base, _signals, _exceptions, _backends = (
    import_module(f"{_API}.{name}") for name in ("base", "signals", "exceptions", "backends.base")
)
_BaseBackend: Any = _backends.BaseTaskBackend
_Status = _base.TaskResultStatus

# The default task of each of the backend's queues. A job's header names the Django task.
_RUNNER = "django.tasks"

_STATUS_OF = {"running": _Status.RUNNING, "processed": _Status.SUCCESSFUL, "dead": _Status.FAILED}

_FIND = f"""select json_build_object('task', headers ->> '{TASK_HEADER}', 'call', payload) from (
    select headers, payload from pgaq.messages($1, only_id => $2::bigint)
    union all
    select headers, payload from pgaq.dead_letters($1) where id = $2::bigint) found limit 1"""


class Backend(_BaseBackend):
    supports_defer = True
    supports_async_task = True
    supports_get_result = True
    supports_priority = True

    def __init__(self, alias: str, params: dict[str, Any]) -> None:
        super().__init__(alias, params)
        if not self.queues:
            raise ImproperlyConfigured(f"TASKS[{alias!r}] must list its QUEUES")
        queue_settings = dict(self.options)
        lease, timeout = queue_settings.pop("lease", None), queue_settings.pop("timeout", None)
        for name in sorted(self.queues):
            queue = app.queue(name, **queue_settings)
            # Django makes a backend for each thread.
            if _RUNNER not in queue.tasks:
                queue.task(name=_RUNNER, lease=lease, timeout=timeout, default=True)(self._run)

    def enqueue(self, task: Any, args: Any, kwargs: Any) -> Any:
        """Adds the job in the current transaction, so it needs no `on_commit`."""
        self.validate_task(task)
        call = json.loads(to_json({"args": args, "kwargs": kwargs}))
        run_at = task.run_after
        job = app.queue(task.queue_name).enqueue(
            connections[app.alias],
            call,
            task=task.module_path,
            priority=-task.priority,  # Django runs the greatest first, and pgaq the least.
            run_at=timezone.make_aware(run_at) if run_at and timezone.is_naive(run_at) else run_at,
        )
        result = self._result(task, job, call, status=_Status.READY, enqueued_at=timezone.now())
        _signals.task_enqueued.send(type(self), task_result=result)
        return result

    def get_result(self, result_id: str) -> Any:
        connection = connections[app.alias]
        job = int(result_id) if str(result_id).isdecimal() and len(str(result_id)) < 19 else 0
        status = app.job(connection, job)
        record = status and status.queue in self.queues and _record_of(connection, job, status)
        if not status or not record:
            raise _exceptions.TaskResultDoesNotExist(result_id)
        attempts = [a for a in app.attempts(connection, job) if a.outcome != "snoozed"]
        result = self._result(
            _task_named(record["task"]).using(queue_name=status.queue, backend=self.alias),
            job,
            record["call"],
            status=_STATUS_OF.get(status.state, _Status.READY),
            enqueued_at=_local(status.enqueued_at),
            started_at=_local(attempts[0].started_at if attempts else None),
            last_attempted_at=_local(attempts[-1].started_at if attempts else None),
            finished_at=_local(status.finished_at),
            errors=[_error_of(attempt.error) for attempt in attempts if attempt.error],
            worker_ids=[attempt.worker or "" for attempt in attempts],
        )
        _update(result, _return_value=record.get("value"))
        return result

    def _run(self, job: Job) -> dict[str, Any]:
        """Runs a job's Django task. The result repeats the call, which outlives the message so."""
        task, call, now = _task_named(job.message.task), job.payload, timezone.now()
        if not isinstance(call, dict) or not call.keys() <= {"args", "kwargs"}:
            raise PayloadError('the payload of a Django task holds "args" and "kwargs"')
        result = self._result(
            task,
            job.id,
            call,
            status=_Status.RUNNING,
            enqueued_at=_local(job.message.enqueued_at),
            started_at=now,
            last_attempted_at=now,
            worker_ids=[f"{socket.gethostname()}:{os.getpid()}"] * job.attempt,
        )
        _signals.task_started.send(type(self), task_result=result)
        context = [_base.TaskContext(task_result=result)] if task.takes_context else []
        try:
            value = task.call(*context, *result.args, **result.kwargs)
        except Exception as error:
            path = f"{type(error).__module__}.{type(error).__qualname__}"
            trace = "".join(traceback.format_exception(error))
            result.errors.append(_base.TaskError(exception_class_path=path, traceback=trace))
            self._finish(result, status=_Status.FAILED)
            raise
        self._finish(result, status=_Status.SUCCESSFUL, _return_value=value)
        return {"task": job.message.task, "call": job.payload, "value": value}

    def _finish(self, result: Any, **fields: Any) -> None:
        _update(result, finished_at=timezone.now(), **fields)
        _signals.task_finished.send_robust(type(self), task_result=result)

    def _result(self, task: Any, job: int | None, call: dict[str, Any], **fields: Any) -> Any:
        unknown = dict.fromkeys(("started_at", "finished_at", "last_attempted_at"))
        return _base.TaskResult(
            task=task,
            id=str(job),
            args=call.get("args", []),
            kwargs=call.get("kwargs", {}),
            backend=self.alias,
            **{**unknown, "errors": [], "worker_ids": [], **fields},
        )


def _record_of(connection: Any, job: int, status: JobStatus) -> Any:
    """The task and the call of a job, with its value once it has one."""

    def steps() -> _drivers.Steps[Any]:
        return (yield _FIND, status.queue, str(job))

    record = status.result or _drivers.run(connection, steps())
    if record is None and (later := app.job(connection, job)):
        record = later.result  # It has finished meanwhile.
    return record if isinstance(record, dict) and {"task", "call"} <= record.keys() else None


def _task_named(path: str | None) -> Any:
    try:
        task = import_string(path or "")
    except ImportError as error:
        raise PayloadError(f"unknown task {path!r}: {error}") from error
    if not isinstance(task, _base.Task):
        raise PayloadError(f"unknown task {path!r}: that is not a Django task")
    return task


def _error_of(text: str) -> Any:
    """An exception is stored as its class and message, and then its traceback."""
    name = text.partition("\n")[0].partition(":")[0]
    if not all(part.isidentifier() for part in name.split(".")) or "Traceback" not in text:
        name = "Exception"
    path = name if "." in name else f"builtins.{name}"
    return _base.TaskError(exception_class_path=path, traceback=text)


def _local(time: datetime | None) -> datetime | None:
    return time if time is None or settings.USE_TZ else timezone.make_naive(time)


def _update(result: Any, **fields: Any) -> None:
    """A TaskResult is frozen, and Django's own backends set its fields this way too."""
    for name, value in fields.items():
        object.__setattr__(result, name, value)
