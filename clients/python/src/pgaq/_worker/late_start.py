"""A SERIALIZABLE transaction that begins only when its handler first uses it.

Two takes at that level can conflict over the queue itself, which would fail a handler that never
touches the database. A level cannot be raised once a transaction has read. So until a handler of
the queue is seen to use its transaction, messages are leased, and kept in a transaction at READ
COMMITTED. The first use commits that and begins the real one. The lease bridges the gap.
"""

from __future__ import annotations

import psycopg

from .._message import Message
from .link import Link
from .source import Source

_LEASE = "30 s"

# This extension commits only with the job's outcome. Until then its row lock keeps the message, as
# that of a hold does, so nothing has to be renewed.
_FOR_THE_TRANSACTION = "1 year"


async def take(source: Source, link: Link, count: int) -> list[Message]:
    """As `Source.hold`, but it leaves no transaction open if there are no messages."""
    if not (messages := await source.lease(link, count, _LEASE)):
        return []
    start = _LateStart(source, link, messages)
    try:
        await link.query(start.begin("read committed"))
    except psycopg.errors.DivisionByZero:
        await link.query("rollback")
        source.bell.set()
        return []
    link.on_use = start.raise_level
    return messages


class _LateStart:
    def __init__(self, source: Source, link: Link, messages: list[Message]) -> None:
        self._source, self._link, self._messages = source, link, messages
        self._is_raised = False

    def begin(self, level: str) -> str:
        keep = self._extend(_FOR_THE_TRANSACTION)
        return f"begin isolation level {level}; {keep}; savepoint pgaq_job"

    def raise_level(self) -> None:
        """It blocks for one round trip, since `job.connection` cannot be awaited."""
        if not self._is_raised:
            self._is_raised, self._source.starts_late = True, False
            switch = f"{self._extend(_LEASE)}; commit; {self.begin('serializable')}"
            self._link.connection.execute(switch.encode())

    def _extend(self, duration: str) -> str:
        """If a lease has been lost, the division fails the transaction."""
        literal = self._link.literal
        queue = literal(self._source.queue.name)
        receipts = ", ".join(literal(message._receipt) for message in self._messages)
        return f"""select 1 / (count(*) = {len(self._messages)})::int
            from pgaq.extend_batch({queue}, array[{receipts}], '{duration}')"""
