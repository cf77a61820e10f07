// The worker's calls to the engine, and what goes in and comes out. See docs/clients.md.

import { inspect } from "node:util";
import { GiveUp, type Job, Retry, Snooze } from "../job.js";
import { call, int, interval, jsonText, raw, type Sql, sql, text, toJson } from "../sql.js";
import type { Row } from "./connection.js";

/** A job as it was taken, with a payload that no schema has checked yet. */
export interface Message {
  readonly job: Job;
  /** A ring gives none. */
  readonly receipt: string | null;
}

/** Messages that share one outcome: a group, or else one by itself. */
export type Unit = Message[];

export interface Taken {
  units: Unit[];
  /** If there are none: the milliseconds until there may be, and the size of the next take. */
  untilNext?: number | undefined;
  nextBatchSize?: number | undefined;
  /** A pause or the rate limit is why there are none, so a new job is no reason to look sooner. */
  isThrottled?: boolean;
}

/** How a handler ended. A result is the text of its JSON. */
export type Outcome = { ok: true; result?: string | undefined } | { ok: false; error: unknown };

export const DONE: Outcome = { ok: true };

/** For a message that no handler has begun. It goes back, and is charged no attempt. */
export const UNTRIED: Outcome = { ok: false, error: new Snooze(0) };

/** The engine cuts an error's text here too. */
const LONGEST_ERROR = 8000;

const COLUMNS = raw(`id, payload, encode(bytes, 'base64') as bytes, attempt, priority, correlation,
  headers, key, group_id, date_part('epoch', enqueued_at) as enqueued_at, receipt, wait_seconds,
  next_batch_size, throttled`);

/** Behind a pooler, the server's process differs from one transaction to the next. */
export const BACKEND = raw("select pg_backend_pid() as backend");

/** Set when the jobs are taken. Going back to it undoes a handler's writes, and keeps the jobs. */
export const SAVE = raw("savepoint pgaq_job");
export const UNDO = raw("rollback to pgaq_job");

/** A role that the handler took may have no right to finish a job. */
export const KEEP = raw("release pgaq_job; set local role to default");

export function takeJobs(queue: string, size: number, consumer?: string, lease?: number): Sql {
  const named = { batch_size: int(size), consumer: text(consumer), lease: interval(lease) };
  return sql`select ${COLUMNS} from ${call("take_jobs", { queue: text(queue), ...named })}`;
}

export function readTaken(rows: Row[]): Taken {
  const [first] = rows;
  if (!first?.id) {
    return {
      units: [],
      untilNext: first?.wait_seconds ? Number(first.wait_seconds) * 1000 : undefined,
      nextBatchSize: first?.next_batch_size ? Number(first.next_batch_size) : undefined,
      isThrottled: first?.throttled === "t",
    };
  }
  const units: Unit[] = [];
  const groups = new Map<string, Unit>();
  for (const row of rows) {
    const message = { job: readJob(row), receipt: row.receipt ?? null };
    const group = row.group_id ? groups.get(row.group_id) : undefined;
    if (group) {
      group.push(message);
      continue;
    }
    const unit = [message];
    units.push(unit);
    if (row.group_id) {
      groups.set(row.group_id, unit);
    }
  }
  return { units };
}

/** Whether a take that gave nothing has left nothing that is ready. */
export function isDrained({ untilNext, isThrottled }: Taken): boolean {
  return untilNext !== 0 && !isThrottled;
}

function readJob(row: Row): Job {
  const headers: Record<string, unknown> = row.headers ? JSON.parse(row.headers) : {};
  return {
    id: row.id as string,
    task: typeof headers.task === "string" ? headers.task : undefined,
    payload: row.payload ? JSON.parse(row.payload) : Buffer.from(row.bytes ?? "", "base64"),
    attempt: Number(row.attempt),
    headers,
    priority: Number(row.priority),
    correlation: row.correlation ?? null,
    key: row.key ?? null,
    groupId: row.group_id ?? null,
    enqueuedAt: new Date(Number(row.enqueued_at) * 1000),
  };
}

/** The outcome of a handler that has returned `value`. */
export function returned(value: unknown): Outcome {
  if (value === undefined) {
    return DONE;
  }
  try {
    return { ok: true, result: toJson(value) };
  } catch (cause) {
    return unstorable(cause);
  }
}

export function unstorable(cause: unknown): Outcome {
  return { ok: false, error: new Error("the handler's result cannot be stored", { cause }) };
}

/** A call that gives the receipts that were still valid. */
export function finishJobs(queue: string, ended: [Message, Outcome][], isNarrow: boolean): Sql {
  const entries = ended.map(([{ receipt }, outcome]) => {
    if (!outcome.ok) {
      return toJson({ receipt, ...refusal(outcome.error, isNarrow) });
    }
    const result = outcome.result === undefined ? "" : `,"result":${outcome.result}`;
    return `{"receipt":${toJson(receipt)}${result}}`;
  });
  const named = { queue: text(queue), outcomes: jsonText(`[${entries.join()}]`) };
  return call("finish_jobs", named);
}

/** Makes a call that gives receipts, when none can be refused since this transaction holds them. */
export function ignoringReceipts(receipts: Sql): Sql {
  return sql`select count(*) from ${receipts}`;
}

function refusal(error: unknown, isNarrow: boolean): object {
  if (error instanceof Snooze) {
    return { action: "snooze", delay: error.delay / 1000 };
  }
  return {
    action: error instanceof GiveUp ? "give_up" : "retry",
    error: storableError(error, isNarrow),
    delay: error instanceof Retry ? error.delay / 1000 : undefined,
  };
}

/** An error's text, with what the database would refuse written as `<U+0000>`. */
export function storableError(error: unknown, isNarrow: boolean): string {
  const refused = isNarrow ? /[\0\P{ASCII}]/gu : /[\0\p{Surrogate}]/gu;
  const spell = (character: string) =>
    `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`;
  return describeError(error).slice(0, LONGEST_ERROR).replace(refused, spell);
}

/** One line with the error and its causes. */
export function describeError(error: unknown): string {
  const chain = new Set([error]);
  for (const link of chain) {
    if (link instanceof Error && link.cause !== undefined) {
      chain.add(link.cause);
    }
  }
  const describe = (link: unknown) => {
    if (link instanceof Error) {
      return link.name.toLowerCase() === "error" ? link.message : `${link.name}: ${link.message}`;
    }
    return typeof link === "string" ? link : inspect(link);
  };
  return [...chain].map(describe).join(": ");
}
