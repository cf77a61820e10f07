import { type Database, selectValues } from "./drivers.js";
import type { Duration } from "./duration.js";
import {
  type Arguments,
  bigint,
  bigints,
  bytea,
  call,
  type Id,
  int,
  interval,
  jsonb,
  jsonText,
  raw,
  type Sql,
  type SqlType,
  selectText,
  snakeCase,
  sql,
  text,
  texts,
  timestamp,
  toJson,
} from "./sql.js";
import { traceSend } from "./tracing.js";

/** The properties of one job. docs/reference.md describes each, under `enqueue`. */
export interface JobOptions {
  /** Which handler gets the job. It travels as the header `task`. */
  task?: string | undefined;
  /** A smaller number runs first. The default is 0. */
  priority?: number | undefined;
  /** How long the job waits before it is ready. */
  delay?: Duration | undefined;
  /** When the job is ready. A past time means now. */
  runAt?: Date | undefined;
  /** How long after it is first ready the job dies, if nobody has taken it. */
  expiration?: Duration | undefined;
  /** In place of the queue's `maxAttempts`. */
  maxAttempts?: number | undefined;
  /** Jobs with the same key run one at a time, in order. */
  key?: string | undefined;
  /** Whose job it is, for the queue's `fair` and `maxRunningPerTenant`. */
  tenant?: string | undefined;
  /** The job is skipped if this key was used within the queue's `dedupWindow`. */
  dedupKey?: string | undefined;
  /** Only one job with this key is pending at a time. */
  uniqueKey?: string | undefined;
  /** What to do if `uniqueKey` is taken. `"replace"` with a `delay` makes a debounce. */
  onConflict?: "skip" | "replace" | undefined;
  /** The jobs that must come first. */
  dependsOn?: readonly Id[] | undefined;
  /** Whether those must be `"processed"`, the default, or only `"finished"` in any way. */
  runAfter?: "processed" | "finished" | undefined;
  /** Any text by which to find the job. */
  correlation?: string | undefined;
  headers?: Record<string, unknown> | undefined;
  /** The consumers that get the job, in place of the queue's subscribers. */
  recipients?: readonly string[] | undefined;
}

/** What applies to a call as a whole. */
export interface CallOptions {
  /** The name of a producer that numbers its jobs, so that a repeated one is skipped. */
  source?: string | undefined;
  /** That producer's number for the job, or for the first of a batch. */
  sourceSeq?: bigint | number | undefined;
  /** How long to wait for room in a full ring. */
  wait?: Duration | undefined;
}

export type EnqueueOptions = JobOptions & CallOptions;

const PROPERTY_TYPES = {
  priority: int,
  delay: interval,
  runAt: timestamp,
  expiration: interval,
  maxAttempts: int,
  key: text,
  tenant: text,
  dedupKey: text,
  uniqueKey: text,
  onConflict: text,
  dependsOn: bigints,
  runAfter: text,
  correlation: text,
  headers: jsonb,
  recipients: texts,
  bytes: bytea,
} satisfies Record<Exclude<keyof JobOptions, "task"> | "bytes", unknown>;

/** A job that has nothing but these can take the fast path of `pgaq.enqueue_batch`. */
const PLAIN_PROPERTIES = new Set(["priority", "correlation", "headers"]);

/** The properties that a job has, by their names in `PROPERTY_TYPES`. */
type Properties = Map<string, unknown>;

/** A payload as it is stored: the text of its JSON, or bytes. */
export type Encoded = string | Uint8Array;

export function encode(payload: unknown): Encoded {
  return payload instanceof Uint8Array ? payload : toJson(payload);
}

export function enqueueOne(
  db: Database,
  queue: string,
  payload: Encoded,
  { source, sourceSeq, wait, ...job }: EnqueueOptions,
): Promise<(string | null)[]> {
  return traceSend(queue, undefined, (trace) => {
    const [name, content] =
      typeof payload === "string"
        ? ["enqueue", { payload: jsonText(payload) }]
        : ["enqueue_bytes", { payload: bytea(payload) }];
    const named = {
      ...callArguments(queue, { source, sourceSeq, wait }),
      ...content,
      ...propertyArguments(propertiesOf(job, trace)),
    };
    return selectValues(db, selectText(call(name, named)));
  });
}

export function enqueueMany(
  db: Database,
  queue: string,
  payloads: Encoded[],
  { source, sourceSeq, wait, ...shared }: EnqueueOptions,
  own?: JobOptions[],
): Promise<(string | null)[]> {
  return traceSend(queue, payloads.length, (trace) => {
    const whole = callArguments(queue, { source, sourceSeq, wait });
    const properties = propertiesOf(shared, trace);
    const isPlain =
      !own &&
      payloads.every((payload) => typeof payload === "string") &&
      [...properties.keys()].every((name) => PLAIN_PROPERTIES.has(name));
    if (isPlain) {
      const array = sql`array(select jsonb_array_elements(${jsonText(`[${payloads.join()}]`)}))`;
      const named = { ...whole, payloads: array, ...propertyArguments(properties) };
      return selectValues(db, selectText(call("enqueue_batch", named)));
    }
    const each = payloads.map((_, i) => propertiesOf(merged(shared, own?.[i]), trace));
    const named = { ...whole, messages: newMessages(payloads, each) };
    return selectValues(db, selectText(call("enqueue_messages", named)));
  });
}

function merged(shared: JobOptions, own: JobOptions | undefined): JobOptions {
  return { ...shared, ...own, headers: { ...shared.headers, ...own?.headers } };
}

function propertiesOf({ task, headers, ...rest }: JobOptions, trace: object): Properties {
  const allHeaders = { ...trace, ...headers, ...(task !== undefined && { task }) };
  const given = Object.entries(rest).filter(([, value]) => value !== undefined && value !== null);
  const properties: Properties = new Map(given);
  return Object.keys(allHeaders).length > 0 ? properties.set("headers", allHeaders) : properties;
}

function typeOf(property: string): SqlType<unknown> {
  if (!Object.hasOwn(PROPERTY_TYPES, property)) {
    throw new TypeError(`"${property}" is not an option of a job`);
  }
  return PROPERTY_TYPES[property as keyof typeof PROPERTY_TYPES] as SqlType<unknown>;
}

function callArguments(queue: string, { source, sourceSeq, wait }: CallOptions): Arguments {
  return {
    queue: text(queue),
    source: text(source),
    source_seq: bigint(sourceSeq?.toString()),
    wait: interval(wait),
  };
}

function propertyArguments(properties: Properties): Arguments {
  const named = [...properties].map(([name, value]) => [snakeCase(name), typeOf(name)(value)]);
  return Object.fromEntries(named);
}

/** An array of `pgaq.new_message`. It is sent as one JSON value, however many jobs it has. */
function newMessages(payloads: Encoded[], each: Properties[]): Sql {
  const named: Arguments = { payload: raw("job -> 'payload'") };
  const jobs = payloads.map((payload, i) => {
    const properties = each[i] as Properties;
    const fields: string[] = [];
    if (typeof payload === "string") {
      fields.push(`"payload":${payload}`);
    } else {
      properties.set("bytes", payload);
    }
    for (const [name, value] of properties) {
      const { typeName, write } = typeOf(name);
      named[snakeCase(name)] ??= raw(`(job ->> '${name}')::${typeName}`);
      fields.push(`"${name}":${toJson(write(value))}`);
    }
    return `{${fields.join()}}`;
  });
  const rows = sql`jsonb_array_elements(${jsonText(`[${jobs.join()}]`)}) job`;
  return sql`array(select ${call("make_message", named)} from ${rows})`;
}
