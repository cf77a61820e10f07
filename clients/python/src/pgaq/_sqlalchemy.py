"""Sessions inside a job's transaction.

A session works under a savepoint of its own, so its `commit` and `rollback` mean what they usually
do to the handler, while only the worker ends the transaction.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Engine, StaticPool, create_engine
from sqlalchemy.orm import Session

from ._worker.link import AsyncView, View

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncSession

    from ._worker.link import Link

_URL = "postgresql+psycopg://"
_ENGINE_OPTIONS: dict[str, Any] = {"poolclass": StaticPool, "use_native_hstore": False}


class _Borrowed(View):
    def commit(self) -> None: ...
    def rollback(self) -> None: ...
    def close(self) -> None: ...


class _AsyncBorrowed(AsyncView):
    async def commit(self) -> None: ...
    async def rollback(self) -> None: ...
    async def close(self) -> None: ...


class _JobSession(Session):
    """It connects at its first statement, which is the first moment when an async one can."""

    _job_connection: Connection | None = None

    def __init__(self, **options: Any) -> None:
        super().__init__(**options, join_transaction_mode="create_savepoint")

    def get_bind(self, *_args: Any, **_kwargs: Any) -> Connection:
        if self._job_connection is None:
            assert isinstance(self.bind, Engine)
            self._job_connection = self.bind.connect()
            self._job_connection.begin()
        return self._job_connection

    def close(self) -> None:
        try:
            super().close()
        finally:
            connection, self._job_connection = self._job_connection, None
            if connection is not None:
                connection.close()


def open_session(link: Link) -> Session:
    if link.engine is None:
        link.engine = create_engine(_URL, creator=lambda: _Borrowed(link.pgconn), **_ENGINE_OPTIONS)
    return _JobSession(bind=link.engine)


def open_async_session(link: Link) -> AsyncSession:
    from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine

    async def borrow() -> _AsyncBorrowed:
        return _AsyncBorrowed(link.pgconn)

    if link.async_engine is None:
        link.async_engine = create_async_engine(_URL, async_creator=borrow, **_ENGINE_OPTIONS)
    # Loading an expired attribute would need an await.
    return AsyncSession(link.async_engine, sync_session_class=_JobSession, expire_on_commit=False)
