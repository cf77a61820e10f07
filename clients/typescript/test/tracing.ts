import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { context, propagation, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import {
  InMemorySpanExporter,
  NodeTracerProvider,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-node";
import { newQueue, pool } from "./kit.js";

describe("OpenTelemetry", () => {
  const exporter = new InMemorySpanExporter();
  const spans = (name: string) => exporter.getFinishedSpans().filter((span) => span.name === name);
  before(() =>
    new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register(),
  );
  after(() => {
    trace.disable();
    context.disable();
    propagation.disable();
  });

  it("follows a job from its producer into its handler", async () => {
    const queue = newQueue();
    const id = await queue.enqueue(pool, 1);
    await queue.work({ drain: true }, () => {
      trace.getTracer("test").startSpan("inside").end();
      throw new RangeError("too far");
    }).done;

    const [[send], [process], [inside]] = [
      spans(`send ${queue.name}`),
      spans(`process ${queue.name}`),
      spans("inside"),
    ];
    assert.ok(send && process && inside);
    assert.deepEqual([send.kind, process.kind], [SpanKind.PRODUCER, SpanKind.CONSUMER]);
    assert.equal(process.parentSpanContext?.spanId, send.spanContext().spanId);
    assert.equal(process.links[0]?.context.spanId, send.spanContext().spanId);
    assert.equal(inside.parentSpanContext?.spanId, process.spanContext().spanId);
    assert.equal(send.attributes["messaging.message.id"], id);
    assert.equal(process.status.code, SpanStatusCode.ERROR);
    assert.deepEqual(process.attributes, {
      "messaging.system": "pgaq",
      "messaging.destination.name": queue.name,
      "messaging.operation.name": "process",
      "messaging.operation.type": "process",
      "messaging.message.id": id,
      "error.type": "RangeError",
    });
  });

  it("links a batch to its producers", async () => {
    const queue = newQueue();
    await queue.enqueueBatch(pool, [1, 2]);
    await queue.enqueue(pool, 3);
    await queue.workBatches({ drain: true }, () => {}).done;
    const [batch] = spans(`process ${queue.name}`);
    assert.equal(batch?.attributes["messaging.batch.message_count"], 3);
    assert.deepEqual(
      new Set(batch.links.map((link) => link.context.spanId)),
      new Set(spans(`send ${queue.name}`).map((span) => span.spanContext().spanId)),
    );
  });
});
