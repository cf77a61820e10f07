"""Runs statements on the caller's own connection or session, whichever library that is from.

An operation is a generator that yields statements and is sent their results, so it is written once
for sync and async connections. Parameters and results are text, which every driver treats alike
however its adapters are set.
"""

import json
import re
from collections.abc import Awaitable, Callable, Coroutine, Generator, Mapping
from contextlib import closing
from functools import lru_cache, partial, wraps
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, cast, overload

import psycopg
from psycopg.rows import tuple_row

P = ParamSpec("P")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)

Statement = tuple[str, *tuple[str | None, ...]]
"""An expression with the placeholders $1, $2 and so on, and then their values."""

Steps = Generator[Statement, Any, R]


class AsyncExecutor(Protocol):
    """An async connection or session of psycopg, asyncpg or SQLAlchemy."""

    def execute(self, *args: Any, **kwargs: Any) -> Coroutine[Any, Any, Any]: ...


class BoundOperation(Protocol[P, R_co]):
    @overload
    def __call__(
        self, connection: AsyncExecutor, /, *args: P.args, **kwargs: P.kwargs
    ) -> Coroutine[Any, Any, R_co]: ...
    @overload
    def __call__(self, connection: object, /, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


class Operation(Generic[P, R]):
    """For type checkers: a method that takes a connection first, and is async if that is."""

    def __get__(self, instance: object, owner: type | None = None) -> BoundOperation[P, R]:
        raise NotImplementedError


def operation(method: Callable[Concatenate[Any, P], Steps[R]]) -> Operation[P, R]:
    @wraps(method)
    def call(self: object, connection: object, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        return run(connection, method(self, *args, **kwargs))

    del call.__wrapped__  # So that help() shows the parameter `connection`.
    return cast(Operation[P, R], call)


def run(connection: object, steps: Steps[R]) -> Any:
    """Gives the operation's result, or a coroutine for it if the connection is async."""
    # A proxy, such as Django's `connection`, may give another class this way than by type().
    kind: type = connection.__class__
    ask, is_async = _driver_of(kind)
    if is_async:
        return _run_async(partial(ask, connection), steps)
    with closing(steps):
        try:
            expression, *values = next(steps)
            while True:
                answer = ask(connection, expression, values)
                expression, *values = steps.send(json.loads(answer or "null"))
        except StopIteration as end:
            return end.value


async def _run_async(ask: Callable[..., Awaitable[str | None]], steps: Steps[R]) -> R:
    with closing(steps):
        try:
            expression, *values = next(steps)
            while True:
                answer = await ask(expression, values)
                expression, *values = steps.send(json.loads(answer or "null"))
        except StopIteration as end:
            return cast(R, end.value)


def library_of(kind: type) -> str | None:
    """The library that a class, or a base of it, is from. None of them is imported for this."""
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    known = ("psycopg", "psycopg2", "asyncpg", "sqlalchemy", "django")
    return next((package for package in packages if package in known), None)


@lru_cache
def _driver_of(kind: type) -> tuple[Callable[..., Any], bool]:
    library = library_of(kind)
    if issubclass(kind, psycopg.Connection):
        return _ask_psycopg, False
    if issubclass(kind, psycopg.AsyncConnection):
        return _ask_psycopg_async, True
    if library == "asyncpg":
        return _ask_asyncpg, True
    if library == "sqlalchemy" and hasattr(kind, "scalar"):
        return _ask_sqlalchemy, any(".asyncio." in base.__module__ for base in kind.__mro__)
    if library == "django" or (library == "psycopg2" and hasattr(kind, "cursor")):
        return _ask_dbapi, False
    raise TypeError(
        "pgaq needs a connection of psycopg, psycopg2, asyncpg or Django, or a session or"
        f" connection of SQLAlchemy, as the first argument; this is {kind.__qualname__}"
    )


@lru_cache(maxsize=512)
def _query(expression: str, placeholder: str) -> str:
    expression = re.sub(r"\$(\d+)", f"cast({placeholder} as text)", expression)
    return f"select to_json(({expression}))::text"


def _by_name(values: list[str | None]) -> dict[str, str | None]:
    return {f"p{place}": value for place, value in enumerate(values, 1)}


def _ask_psycopg(connection: Any, expression: str, values: list[str | None]) -> Any:
    with psycopg.Cursor(connection, row_factory=tuple_row) as cursor:
        return cursor.execute(_query(expression, r"%(p\1)s"), _by_name(values)).fetchall()[0][0]


async def _ask_psycopg_async(connection: Any, expression: str, values: list[str | None]) -> Any:
    async with psycopg.AsyncCursor(connection, row_factory=tuple_row) as cursor:
        await cursor.execute(_query(expression, r"%(p\1)s"), _by_name(values))
        return (await cursor.fetchall())[0][0]


def _ask_asyncpg(connection: Any, expression: str, values: list[str | None]) -> Any:
    return connection.fetchval(_query(expression, r"$\1"), *values)


def _ask_sqlalchemy(session: Any, expression: str, values: list[str | None]) -> Any:
    from sqlalchemy import text

    return session.scalar(text(_query(expression, r":p\1")), _by_name(values))


def _ask_dbapi(connection: Any, expression: str, values: list[str | None]) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(_query(expression, r"%(p\1)s"), _by_name(values))
        row = cursor.fetchone()
    return next(iter(row.values() if isinstance(row, Mapping) else row))
