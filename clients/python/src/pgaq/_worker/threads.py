from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Threads:
    """Runs blocking calls, each at once.

    A ThreadPoolExecutor would keep the process from exiting while a handler hangs.
    """

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._calls: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None] = (
            SimpleQueue()
        )
        self._count = 0
        self._free = 0

    def start(self, call: Callable[[], T]) -> asyncio.Future[T]:
        if self._free:
            self._free -= 1
        else:
            self._count += 1
            threading.Thread(target=self._serve, name=f"pgaq-{self._count}", daemon=True).start()
        future: asyncio.Future[T] = self._loop.create_future()
        self._calls.put((partial(copy_context().run, call), future))
        return future

    def close(self) -> None:
        for _ in range(self._count):
            self._calls.put(None)

    def _serve(self) -> None:
        while order := self._calls.get():
            call, future = order
            try:
                answer = partial(future.set_result, call())
            except Exception as error:
                answer = partial(future.set_exception, error)
            # The loop is closed if the worker has left this call behind.
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._deliver, future, answer)

    def _deliver(self, future: asyncio.Future[Any], answer: Callable[[], None]) -> None:
        self._free += 1
        if not future.cancelled():
            answer()
