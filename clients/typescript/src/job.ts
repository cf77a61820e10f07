// What a handler gets, and what it can throw.

import type pg from "pg";
import type { Database } from "./drivers.js";
import { type Duration, milliseconds } from "./duration.js";

export interface Job<Payload = unknown> {
  /** Unique in the database. It is text, since ids can outgrow a `number`. */
  readonly id: string;
  readonly task: string | undefined;
  readonly payload: Payload;
  /** The number of this attempt, starting at 1. */
  readonly attempt: number;
  readonly headers: Readonly<Record<string, unknown>>;
  readonly priority: number;
  readonly correlation: string | null;
  readonly key: string | null;
  /** On a grouped queue, what the jobs of one transaction share. */
  readonly groupId: string | null;
  readonly enqueuedAt: Date;
}

/** What a handler has that runs in the transaction that holds its job. */
export interface InTransaction<Db = unknown> {
  /**
   * The transaction's connection. What you write here commits with the job. A transaction that you
   * begin on it becomes a savepoint. It refuses every query once the handler has ended.
   */
  readonly client: pg.PoolClient;
  /** The ORM that the worker's option `db` built. It works in the same transaction. */
  readonly db: Db;
  /** Aborted at a timeout, a lost connection or the end of a stop's grace period. */
  readonly signal: AbortSignal;
}

/** What a handler has that runs under a lease. */
export interface Leased {
  /** Aborted at a cancellation, a timeout, a lost lease or the end of a stop's grace period. */
  readonly signal: AbortSignal;
  /** Stores how far the job is, as JSON. If the job is no longer yours, it throws. */
  progress(progress: unknown): Promise<void>;
  /**
   * Finishes the job in a transaction of your own, so that what you write there happens once. If
   * the job is no longer yours it throws, so that your transaction rolls back. The lease is not
   * renewed after this call: commit soon, and throw if you do not.
   */
  ack(db: Database, result?: unknown): Promise<void>;
}

/** What it returns is stored as the job's result. What it throws fails the attempt. */
export type Handler<Payload, Context> = (job: Job<Payload> & Context) => unknown;

export type BatchHandler<Payload, Context> = (jobs: Job<Payload>[], batch: Context) => unknown;

/** Throw it to have the job run again later. That costs no attempt. */
export class Snooze extends Error {
  override name = "Snooze";
  /** In milliseconds. */
  readonly delay: number;

  constructor(delay: Duration) {
    super("the job was snoozed");
    this.delay = milliseconds(delay);
  }
}

/** Throw it to fail the attempt, and have the next after `delay` in place of the queue's own. */
export class Retry extends Error {
  override name = "Retry";
  /** In milliseconds. */
  readonly delay: number;

  constructor(message: string, options: ErrorOptions & { delay: Duration }) {
    super(message, options);
    this.delay = milliseconds(options.delay);
  }
}

/** Throw it when no further attempt can succeed. The job is dead at once. */
export class GiveUp extends Error {
  override name = "GiveUp";
}

/** Why the worker has stopped waiting for a handler. It is the `reason` of the job's signal. */
export class Interrupted extends Error {
  override name = "Interrupted";

  constructor(
    readonly kind: "cancelled" | "timeout" | "lease lost" | "connection lost" | "shutdown",
    message: string,
  ) {
    super(message);
  }
}
