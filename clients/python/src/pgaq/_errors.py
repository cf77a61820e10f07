"""What a handler raises to choose its outcome, and the package's own errors.

The database's errors arrive as the driver's exceptions, with pgaq's SQLSTATE.
"""

from ._durations import Duration, seconds


class Retry(Exception):
    """Fails this attempt, like any exception, and names the wait before the next."""

    def __init__(self, error: str, delay: Duration | None = None) -> None:
        super().__init__(error)
        self.delay = None if delay is None else seconds(delay)


class Snooze(Exception):
    """Undoes the handler's writes, and has the job run again later. It costs no attempt."""

    def __init__(self, delay: Duration) -> None:
        super().__init__(delay)
        self.delay = seconds(delay)


class GiveUp(Exception):
    """Undoes the handler's writes, and makes the job a dead letter with this reason."""


class Stopped(Exception):
    """The job was cancelled, timed out or lost its lease, or its worker has to exit."""


class PayloadError(ValueError):
    """A payload does not fit its task, or a value cannot be stored as JSON."""


class NotInstalledError(RuntimeError):
    """The database has no pgaq, or one that is too old for this package."""
