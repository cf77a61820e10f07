"""Has the ORM of a transactional handler work in its job's transaction."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from asgiref.sync import async_to_sync
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import (
    DEFAULT_DB_ALIAS,
    close_old_connections,
    connections,
    reset_queries,
    transaction,
)
from django.db.transaction import TransactionManagementError

from .._app import App
from .._job import Scope
from .._task import Task
from .._worker.link import Link


class DjangoApp(App):
    """An app on one of the project's DATABASES."""

    @property
    def alias(self) -> str:
        return str(getattr(settings, "PGAQ_DATABASE", DEFAULT_DB_ALIAS))

    def connect(self, **parameters: Any) -> psycopg.Connection[Any]:
        given = self._new_wrapper({}, {}).get_connection_params()
        return psycopg.connect(**{**given, "context": None, "cursor_factory": None, **parameters})

    def _open_link(self, defaults: dict[str, Any], required: dict[str, Any]) -> Link:
        wrapper = self._new_wrapper(defaults, required)
        wrapper.inc_thread_sharing()
        wrapper.connect()
        return _DjangoLink(wrapper)

    def _new_wrapper(self, defaults: dict[str, Any], required: dict[str, Any]) -> Any:
        """A Django connection that belongs to no thread, and to no pool."""
        wrapper = connections.create_connection(self.alias)
        if getattr(wrapper.Database, "__name__", None) != "psycopg":
            raise ImproperlyConfigured(f"pgaq needs PostgreSQL as the database {self.alias!r}")
        options = {**defaults, **wrapper.settings_dict["OPTIONS"], **required}
        options.pop("pool", None)
        wrapper.settings_dict = {
            **wrapper.settings_dict,
            "OPTIONS": options,
            "AUTOCOMMIT": True,
            "CONN_HEALTH_CHECKS": False,
        }
        return wrapper

    def _handler_of(self, task: Task[...]) -> Callable[..., Any]:
        if task.is_async and task.lease:
            return task.function
        # The async ORM runs its queries in the thread that called async_to_sync, which is the one
        # that has the job's connection.
        function = async_to_sync(task.function) if task.is_async else task.function

        def handler(scope: Scope, /, *args: object, **kwargs: object) -> object:
            if scope._lease is None or scope._link is not None:
                return function(scope, *args, **kwargs)
            with _like_a_request():
                return function(scope, *args, **kwargs)

        return handler


@contextmanager
def _like_a_request() -> Iterator[None]:
    """Closes this thread's connections that are broken or past their CONN_MAX_AGE."""
    reset_queries()
    close_old_connections()
    try:
        yield
    finally:
        close_old_connections()


class _DjangoLink(Link):
    def __init__(self, wrapper: Any) -> None:
        super().__init__(wrapper.connection)
        self._wrapper = wrapper
        # The worker begins and ends the transactions. To Django that is autocommit turned off.
        wrapper.autocommit = False

    @contextmanager
    def lend(self, scope: Scope) -> Iterator[None]:
        self.use()  # The ORM reaches the connection without asking the job for it.
        wrapper = self._wrapper
        wrapper.run_on_commit = []
        wrapper.queries_log.clear()
        with _like_a_request():
            threads_own = connections[wrapper.alias]
            connections[wrapper.alias] = wrapper
            try:
                with transaction.atomic(using=wrapper.alias, savepoint=False):
                    yield
                    if wrapper.needs_rollback:
                        raise TransactionManagementError(
                            "the handler returned, but its transaction is marked for rollback"
                        )
            finally:
                connections[wrapper.alias] = threads_own
        scope._after_commit = tuple(_as_job(hook) for _, hook, _ in wrapper.run_on_commit)


def _as_job(hook: Callable[[], object]) -> Callable[[], object]:
    return _like_a_request()(hook)
