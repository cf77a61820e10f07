// Spans by OpenTelemetry's conventions for messaging, if the application has its API installed.

import { createRequire } from "node:module";
import type * as OpenTelemetry from "@opentelemetry/api";
import { type Job, Snooze } from "./job.js";

const otel = loadApi();

function loadApi(): typeof OpenTelemetry | undefined {
  try {
    return createRequire(import.meta.url)("@opentelemetry/api");
  } catch {
    return undefined;
  }
}

/** `send` gets the headers that carry the trace, and gives the ids. `count` marks a batch. */
export function traceSend(
  queue: string,
  count: number | undefined,
  send: (headers: Record<string, string>) => Promise<(string | null)[]>,
): Promise<(string | null)[]> {
  if (!otel) {
    return send({});
  }
  const attributes = { ...describe("send", queue), "messaging.batch.message_count": count };
  const options = { kind: otel.SpanKind.PRODUCER, attributes };
  return inSpan(otel, `send ${queue}`, options, otel.context.active(), async (span) => {
    const headers = {};
    otel.propagation.inject(otel.trace.setSpan(otel.context.active(), span), headers);
    const ids = await send(headers);
    if (count === undefined && ids[0]) {
      span.setAttribute("messaging.message.id", ids[0]);
    }
    return ids;
  });
}

/** A job's span continues its producer's trace. A batch's span links to the trace of each job. */
export function traceProcess(
  queue: string,
  consumer: string | undefined,
  subject: Job | Job[],
  handle: () => unknown,
): unknown {
  if (!otel) {
    return handle();
  }
  const isBatch = Array.isArray(subject);
  const producers = (isBatch ? subject : [subject]).map((job) =>
    otel.propagation.extract(otel.ROOT_CONTEXT, job.headers),
  );
  const links = producers.flatMap((producer) => {
    const context = otel.trace.getSpanContext(producer);
    return context ? [{ context }] : [];
  });
  const attributes = describe("process", queue);
  attributes["messaging.destination.subscription.name"] = consumer;
  if (isBatch) {
    attributes["messaging.batch.message_count"] = subject.length;
  } else {
    attributes["messaging.message.id"] = subject.id;
  }
  const options = { kind: otel.SpanKind.CONSUMER, attributes, links };
  const parent = (isBatch ? undefined : producers[0]) ?? otel.ROOT_CONTEXT;
  return inSpan(otel, `process ${queue}`, options, parent, handle);
}

function describe(operation: "send" | "process", queue: string): OpenTelemetry.Attributes {
  return {
    "messaging.system": "pgaq",
    "messaging.destination.name": queue,
    "messaging.operation.name": operation,
    "messaging.operation.type": operation,
  };
}

function inSpan<T>(
  api: typeof OpenTelemetry,
  name: string,
  options: OpenTelemetry.SpanOptions,
  parent: OpenTelemetry.Context,
  work: (span: OpenTelemetry.Span) => T,
): Promise<Awaited<T>> {
  const traced = async (span: OpenTelemetry.Span): Promise<Awaited<T>> => {
    try {
      return await work(span);
    } catch (error) {
      if (error instanceof Error && !(error instanceof Snooze)) {
        span.recordException(error);
        span.setAttribute("error.type", error.name);
        span.setStatus({ code: api.SpanStatusCode.ERROR, message: error.message });
      }
      throw error;
    } finally {
      span.end();
    }
  };
  return api.trace.getTracer("pgaq").startActiveSpan(name, options, parent, traced);
}
