from __future__ import annotations

import asyncio
import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from .._options import WorkerOptions
from .run import Run
from .settings import Settings

if TYPE_CHECKING:
    from .._app import App
    from .._queue import Queue

log = logging.getLogger("pgaq")


@dataclass(frozen=True, slots=True)
class Summary:
    """What a worker did."""

    processed: int
    failed: int
    """Failed attempts, of which one job can have several."""


def _check_isolation(queue: Queue, level: str | None) -> None:
    """Beside a leased task, a transactional one runs at READ COMMITTED."""
    kinds = {task.lease is None for task in queue.tasks.values()}
    if len(kinds) > 1 and level not in (None, "read committed"):
        raise ValueError(
            f"queue {queue.name!r} has leased tasks, so its others cannot run at {level}:"
            " give them a queue of their own"
        )


class Worker:
    """Runs an app's tasks. `App.run` makes one; make your own to be able to `stop` it.

    It fails at once if the database or a queue cannot be used. Later it waits out lost connections
    and stopped queues, and fails only on what cannot pass, such as a dropped queue.
    """

    def __init__(self, app: App, **options: Unpack[WorkerOptions]) -> None:
        self._app, self._settings = app, Settings.of(options)
        names = self._settings.queues
        self._queues = [q for q in app.queues if q.tasks and (names is None or q.name in names)]
        if missing := set(names or ()) - {queue.name for queue in self._queues}:
            raise ValueError(f"the app has no task on queue {min(missing)!r}")
        if not self._queues:
            raise ValueError("the app has no task: import the modules that define them")
        for queue in self._queues:
            _check_isolation(queue, self._settings.isolation)
        self._running: tuple[asyncio.AbstractEventLoop, Run] | None = None
        self._is_stopped = False

    def run(self) -> Summary:
        """Works until SIGTERM or Ctrl-C. A second signal ends the grace period."""
        # psycopg cannot use the loop that is the default on Windows.
        with (
            self._obeying_signals(),
            asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,
        ):
            return runner.run(self.run_async())

    async def run_async(self) -> Summary:
        """Works until it is stopped or cancelled. Cancelling it again ends the grace period."""
        run = Run(self._app, self._queues, self._settings)
        self._running = asyncio.get_running_loop(), run
        if self._is_stopped:
            run.stop()
        work = asyncio.create_task(run.work())
        cancellation = None
        while not work.done():
            try:
                await asyncio.wait([work])
            except asyncio.CancelledError as error:
                (run.halt if cancellation else run.stop)()
                cancellation = error
        work.result()
        if cancellation:
            raise cancellation
        return Summary(run.processed, run.failed)

    def stop(self) -> None:
        """Takes no more jobs, and lets the running ones finish. Any thread may call it."""
        self._is_stopped = True
        self._tell(Run.stop)

    def _tell(self, order: Callable[[Run], None]) -> None:
        if self._running:
            loop, run = self._running
            with suppress(RuntimeError):  # The loop has ended already.
                loop.call_soon_threadsafe(order, run)

    @contextmanager
    def _obeying_signals(self) -> Iterator[None]:
        def obey(*_: object) -> None:
            if self._is_stopped:
                self._tell(Run.halt)
            else:
                self._tell(lambda _: log.info("stopping once the running handlers finish"))
                self.stop()

        is_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
        earlier = {number: signal.signal(number, obey) for number in numbers}
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)
