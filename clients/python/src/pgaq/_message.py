"""A message on its way into a queue, and one that has come out."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import msgspec

from ._options import Options, check_names

TASK_HEADER = "task"


@dataclass(frozen=True, slots=True)
class NewMessage:
    """A payload with properties of its own, for `enqueue_many`. `Task.message` makes one."""

    payload: object
    options: Options = field(default_factory=lambda: Options())

    def __post_init__(self) -> None:
        check_names(self.options, Options)


def merged(base: Options, more: Options) -> Options:
    """The options of both. Their headers are joined, and otherwise `more` wins."""
    both = base | more
    if base.get("headers") and "headers" in more:
        both["headers"] = {**(base["headers"] or {}), **(more["headers"] or {})}
    return both


# The columns of take_jobs in the order of Message's fields. JSON comes as text, so that a value
# which Python cannot read fails its own job only. A JMS message may have bytes beside its payload.
COLUMNS = f"""id, attempt, headers ->> '{TASK_HEADER}', priority, key, correlation, group_id,
    original_id, original_queue, receipt, coalesce(payload::text, 'null'),
    case when payload is null then bytes end, headers::text, date_part('epoch', enqueued_at)"""


class Message(msgspec.Struct, frozen=True, gc=False):
    """A message as it was delivered."""

    id: int
    attempt: int
    """The number of this delivery, starting at 1."""
    task: str | None
    priority: int
    key: str | None
    correlation: str | None
    group_id: int | None
    original_id: int | None
    original_queue: str | None
    _receipt: str
    _json: str
    _bytes: bytes | None
    _headers: str | None
    _enqueued_at: float

    @property
    def payload(self) -> Any:
        """The JSON value, or the bytes on a queue of `bytea`."""
        return json.loads(self._json) if self._bytes is None else self._bytes

    @property
    def headers(self) -> Mapping[str, Any]:
        return json.loads(self._headers or "{}") or {}

    @property
    def enqueued_at(self) -> datetime:
        return datetime.fromtimestamp(self._enqueued_at, UTC)


def units_of(messages: list[Message]) -> list[list[Message]]:
    """The sets of messages that share an outcome: a group, or else one by itself."""
    units: dict[tuple[int | None, int | None], list[Message]] = {}
    for message in messages:
        alone = message.id if message.group_id is None else None
        units.setdefault((message.group_id, alone), []).append(message)
    return list(units.values())
