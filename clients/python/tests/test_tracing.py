import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from pgaq import _tracing


@pytest.fixture
def spans(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    # The global provider can be set only once, and would stay for the other tests.
    monkeypatch.setattr(_tracing, "_tracer", provider.get_tracer("pgaq"))
    return exporter.get_finished_spans


def test_a_handlers_span_continues_its_producers(spans, app, db, queue):
    current = []

    @queue.task
    def flaky(job):
        current.append(trace.get_current_span().get_span_context())
        return 1 / (job.attempt - 1)

    job = flaky.enqueue(db)
    app.run(drain=True)
    send, failed, passed = spans()
    assert (send.name, send.kind) == (f"send {queue.name}", trace.SpanKind.PRODUCER)
    assert send.attributes["messaging.message.id"] == str(job)
    assert (passed.name, passed.kind) == (f"process {queue.name}", trace.SpanKind.CONSUMER)
    assert dict(passed.attributes) == {
        "messaging.system": "pgaq",
        "messaging.destination.name": queue.name,
        "messaging.operation.name": "process",
        "messaging.operation.type": "process",
        "messaging.message.id": str(job),
    }
    assert passed.parent.span_id == passed.links[0].context.span_id == send.context.span_id
    assert failed.attributes["error.type"] == "ZeroDivisionError"
    assert current == [failed.context, passed.context]


def test_a_batch_links_to_its_producers(spans, app, db, queue):
    task = queue.batch(name="t")(lambda batch, payloads: None)
    task.enqueue(db, 1)
    task.enqueue(db, 2)
    task.using(headers={"traceparent": 5}).enqueue(db, 3)
    app.run(drain=True)
    *sends, batch = spans()
    assert batch.parent is None
    assert batch.attributes["messaging.batch.message_count"] == 3
    assert [link.context.span_id for link in batch.links] == [s.context.span_id for s in sends[:2]]
