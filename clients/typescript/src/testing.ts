// Helpers for an application's tests, with any test runner. They use the real database, and work
// inside a transaction that the test rolls back.

import { AssertionError } from "node:assert";
import { inspect, isDeepStrictEqual } from "node:util";
import type pg from "pg";
import { type Database, selectValues } from "./drivers.js";
import type { Handler, InTransaction, Leased } from "./job.js";
import type { Queue } from "./queue.js";
import { call, selectText, sql, text } from "./sql.js";
import type { Erased, Task } from "./task.js";
import { queryAsText } from "./worker/connection.js";
import { Loan, Orms } from "./worker/loan.js";
import type { TransactionOptions } from "./worker/options.js";
import {
  finishJobs,
  ignoringReceipts,
  type Message,
  readTaken,
  returned,
  takeJobs,
} from "./worker/protocol.js";
import { checked, type Handlers, Routes } from "./worker/routes.js";

const NO_TRANSACTION = "25P01";

type Target<Payload> = Queue<Payload, Erased> | Task<Payload, Erased>;

export interface Enqueued<Payload> {
  id: string;
  task: string | null;
  payload: Payload;
  state: "ready" | "waiting";
  priority: number;
  key: string | null;
  headers: Record<string, unknown> | null;
}

/** The jobs of a queue or a task that have yet to run, delayed ones too. */
export async function enqueued<P>(db: Database, target: Target<P>): Promise<Enqueued<P>[]> {
  const [queue, task] = "queue" in target ? [target.queue, target.name] : [target.name];
  const jobs = await selectValues(
    db,
    sql`select to_json(job)::text as value from (
      select distinct on (m.id) m.id::text, headers ->> 'task' as task, payload, state, priority,
        key, headers
      from pgaq.queues q, pgaq.messages(q.name) m
      where q.name = ${text(queue as string)} and state in ('ready', 'waiting')
      order by m.id) job`,
  );
  const parsed = jobs.map((job): Enqueued<P> => JSON.parse(job as string));
  return parsed.filter((job) => task === undefined || job.task === task);
}

/** Gives a job that has yet to run and whose payload has these fields. Throws if there is none. */
export async function assertEnqueued<P>(
  db: Database,
  target: Target<P>,
  fields?: NoInfer<Partial<P>>,
): Promise<Enqueued<P>> {
  const jobs = await enqueued(db, target);
  const match = jobs.find((job) => matches(job.payload, fields));
  if (!match) {
    const payloads = inspect(jobs.map((job) => job.payload));
    const message = `"${target.name}" has no job${described(fields)}; its payloads are ${payloads}`;
    throw new AssertionError({ message });
  }
  return match;
}

/** The opposite of `assertEnqueued`. */
export async function assertNotEnqueued<P>(
  db: Database,
  target: Target<P>,
  fields?: NoInfer<Partial<P>>,
): Promise<void> {
  const match = (await enqueued(db, target)).find((job) => matches(job.payload, fields));
  if (match) {
    const message = `"${target.name}" has a job${described(fields)}: ${inspect(match)}`;
    throw new AssertionError({ message });
  }
}

function matches(payload: unknown, fields: unknown): boolean {
  if (typeof fields !== "object" || fields === null || Array.isArray(fields)) {
    return fields === undefined || isDeepStrictEqual(payload, fields);
  }
  const has = ([name, value]: [string, unknown]) => isDeepStrictEqual(Object(payload)[name], value);
  return Object.entries(fields).every(has);
}

function described(fields: unknown): string {
  return fields === undefined ? "" : ` with ${inspect(fields)}`;
}

/** Removes every job of every queue. The queues stay. */
export async function reset(db: Database): Promise<void> {
  await selectValues(db, selectText(call("reset")));
}

/** Inline, a handler has what it would have in a transaction and under a lease. */
export type Inline<Db = undefined> = InTransaction<Db> & Leased;

export interface Ran {
  id: string;
  task: string | undefined;
  result: unknown;
  /** What the handler reported, in order. */
  progress: unknown[];
}

/**
 * Runs a queue's ready jobs on `client`, one after another, until there are none. A handler's error
 * undoes its writes, and is thrown here.
 */
export async function runJobs<Output, Db = undefined>(
  client: pg.ClientBase,
  queue: Queue<Erased, Output>,
  handlers: Handlers<Handler<Output, Inline<Db>>, Handler<Erased, Inline<Db>>>,
  options: Pick<TransactionOptions<Db>, "consumer" | "db"> = {},
): Promise<Ran[]> {
  if ("totalCount" in client) {
    throw new TypeError("runJobs needs one connection: pass `await pool.connect()`, not the pool");
  }
  const routes = new Routes<Handler<Erased, Inline<Db>>>(queue.name, queue.schema, handlers);
  const orms = new Orms(options.db);

  const run = async (message: Message): Promise<Ran> => {
    const { job, receipt } = message;
    const ran: Ran = { id: job.id, task: job.task, result: undefined, progress: [] };
    const [route, loan] = [routes.find(job), new Loan(client)];
    const context = {
      client: loan.client,
      signal: new AbortController().signal,
      progress: async (progress: unknown) => void ran.progress.push(progress),
      ack: async (_: Database, result?: unknown) => void Object.assign(ran, { result }),
    };
    const handle = async (db: unknown) =>
      route.run({ ...(await checked(route, job)), ...context, db: db as Db });
    const result = await orms.lend(client, loan, handle).finally(() => loan.end());
    ran.result ??= result;
    const outcome = returned(ran.result);
    if (!outcome.ok) {
      throw outcome.error;
    }
    if (receipt !== null) {
      const finish = finishJobs(queue.name, [[message, outcome]], false);
      await queryAsText(client, [ignoringReceipts(finish)]);
    }
    return ran;
  };

  const all: Ran[] = [];
  const runNext = async (): Promise<boolean> => {
    const [rows] = await queryAsText(client, [takeJobs(queue.name, 1, options.consumer)]);
    const messages = readTaken(rows ?? []).units.flat();
    for (const message of messages) {
      all.push(await run(message));
    }
    return messages.length > 0;
  };
  await queue.createIfMissing(client);
  while (await atomically(client, runNext)) {}
  return all;
}

/** Runs `work` in a transaction, or under a savepoint if the test has one open. */
async function atomically<T>(client: pg.ClientBase, work: () => Promise<T>): Promise<T> {
  let [keep, undo] = ["release pgaq_inline", "rollback to pgaq_inline; release pgaq_inline"];
  try {
    await client.query("savepoint pgaq_inline");
  } catch (error) {
    if ((error as pg.DatabaseError).code !== NO_TRANSACTION) {
      throw error;
    }
    [keep, undo] = ["commit", "rollback"];
    await client.query("begin");
  }
  try {
    const value = await work();
    await client.query(keep);
    return value;
  } catch (error) {
    await client.query(undo);
    throw error;
  }
}
