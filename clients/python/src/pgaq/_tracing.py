"""OpenTelemetry spans by the messaging conventions, if that package is installed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from ._errors import Snooze
from ._message import Message

try:
    from opentelemetry import context, propagate, trace
except ImportError:
    _tracer = None
else:
    _tracer = trace.get_tracer("pgaq")


@contextmanager
def sending(queue: str, count: int) -> Iterator[tuple[dict[str, str], list[int | None]]]:
    """Gives the headers that carry the span's context, and a list to put the new ids in."""
    headers: dict[str, str] = {}
    ids: list[int | None] = []
    if _tracer is None:
        yield headers, ids
        return
    attributes = _attributes("send", queue)
    if count != 1:
        attributes["messaging.batch.message_count"] = count
    with _span(f"send {queue}", kind=trace.SpanKind.PRODUCER, attributes=attributes) as span:
        propagate.inject(headers)
        yield headers, ids
        if count == 1 and ids[0] is not None:
            span.set_attribute("messaging.message.id", str(ids[0]))


def processing(
    queue: str, consumer: str | None, messages: Sequence[Message], *, is_batch: bool
) -> AbstractContextManager[object]:
    """A message's span is a child of its producer's. A batch has many, so it only links."""
    if _tracer is None:
        return nullcontext()
    attributes = _attributes("process", queue)
    if consumer is not None:
        attributes["messaging.destination.subscription.name"] = consumer
    if is_batch:
        attributes["messaging.batch.message_count"] = len(messages)
    else:
        attributes["messaging.message.id"] = str(messages[0].id)
    parents = [propagate.extract(_text_values(message.headers)) for message in messages]
    producers = (trace.get_current_span(parent).get_span_context() for parent in parents)
    return _span(
        f"process {queue}",
        parent=context.Context() if is_batch else parents[0],
        kind=trace.SpanKind.CONSUMER,
        attributes=attributes,
        links=[trace.Link(producer) for producer in producers if producer.is_valid],
    )


def _text_values(headers: Mapping[str, Any]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if isinstance(value, str)}


def _attributes(operation: str, queue: str) -> dict[str, str | int]:
    return {
        "messaging.system": "pgaq",
        "messaging.destination.name": queue,
        "messaging.operation.name": operation,
        "messaging.operation.type": operation,
    }


@contextmanager
def _span(name: str, parent: "context.Context | None" = None, **fields: Any) -> Iterator[Any]:
    assert _tracer is not None
    # The parent's baggage is the handler's too.
    token = context.attach(context.get_current() if parent is None else parent)
    try:
        with _tracer.start_as_current_span(
            name, record_exception=False, set_status_on_exception=False, **fields
        ) as span:
            try:
                yield span
            except Snooze:
                raise
            except BaseException as error:
                span.record_exception(error)
                span.set_attribute("error.type", type(error).__qualname__)
                span.set_status(trace.StatusCode.ERROR)
                raise
    finally:
        context.detach(token)
