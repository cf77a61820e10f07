import type pg from "pg";
import { type Duration, milliseconds } from "../duration.js";
import type { Job } from "../job.js";

/** What every kind of worker takes. */
export interface WorkOptions {
  /** How many handlers run at once; 1 by default. */
  concurrency?: number | undefined;
  /** The subscriber to work for, on a queue with several consumers. */
  consumer?: string | undefined;
  /** Stop once the queue is empty. This waits for retries, but not for delayed jobs. */
  drain?: boolean | undefined;
  /** If false, `drain` stops as soon as no job is ready. It is true by default. */
  awaitRetries?: boolean | undefined;
  /** A handler that runs for longer has failed its attempt. By default there is no limit. */
  timeout?: Duration | undefined;
  /** How long handlers may go on after a stop. The default, 25 s, is within Kubernetes' 30. */
  grace?: Duration | undefined;
  /** The longest pause between looks at an idle queue; 250 ms by default. */
  pollInterval?: Duration | undefined;
  /** Whether to keep a connection for wake-ups; true by default. Polling goes on regardless. */
  listen?: boolean | undefined;
  /** Whether SIGTERM and SIGINT stop the worker; true by default. */
  signals?: boolean | undefined;
  /** Called for each failed attempt, in place of the log line. Its payload is not validated. */
  onFailure?: ((error: unknown, job: Job) => void) | undefined;
}

const ISOLATION_LEVELS = ["read committed", "repeatable read", "serializable"] as const;

export interface TransactionOptions<Db = undefined> extends WorkOptions {
  /** Of the handlers' transactions. By default it is the database's. */
  isolation?: (typeof ISOLATION_LEVELS)[number] | undefined;
  /** Builds the handlers' `db`, once for each connection, on a pool that is the job's transaction. */
  db?: ((pool: pg.Pool) => Db) | undefined;
}

export interface BatchOptions<Db = undefined> extends TransactionOptions<Db> {
  /** The most jobs that a handler gets at once; 100 by default. */
  batchSize?: number | undefined;
}

export interface LeaseOptions extends WorkOptions {
  /** How long a lease outlives a dead worker; 30 s by default. A live one renews it. */
  lease?: Duration | undefined;
  /** How many jobs to lease beyond those being handled. A kill costs each an attempt. */
  prefetch?: number | undefined;
}

/** The most jobs or receipts that the engine takes in one call. */
export const LARGEST_CALL = 10_000;

/** Node fires a longer timer at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** For each kind of worker, the options that only the others have. */
const FOREIGN_OPTIONS = {
  work: ["batchSize", "lease", "prefetch"],
  workBatches: ["lease", "prefetch"],
  workLeased: ["batchSize", "isolation", "db"],
};

type Kind = keyof typeof FOREIGN_OPTIONS;

export type Settings = ReturnType<typeof settingsFrom>;

/** The options with their defaults, and every duration in milliseconds. */
export function settingsFrom(kind: Kind, options: BatchOptions<unknown> & LeaseOptions) {
  const { isolation, timeout } = options;
  if (isolation !== undefined && !ISOLATION_LEVELS.includes(isolation)) {
    throw new RangeError(`isolation must be one of: ${ISOLATION_LEVELS.join(", ")}`);
  }
  const settings = {
    concurrency: count("concurrency", options.concurrency ?? 1, 1),
    batchSize: count("batchSize", options.batchSize ?? 100, 1),
    prefetch: count("prefetch", options.prefetch ?? 0, 0),
    timeout: timeout === undefined ? undefined : span("timeout", timeout, 1),
    grace: span("grace", options.grace ?? "25s", 0),
    pollInterval: span("pollInterval", options.pollInterval ?? "250ms", 1),
    lease: span("lease", options.lease ?? "30s", 100),
    drain: options.drain ?? false,
    awaitRetries: options.awaitRetries ?? true,
    listen: options.listen ?? true,
    signals: options.signals ?? true,
    consumer: options.consumer,
    onFailure: options.onFailure,
    db: options.db,
    isolation,
  };
  const isKnown = (name: string) => name in settings && !FOREIGN_OPTIONS[kind].includes(name);
  const unknown = Object.keys(options).find((name) => !isKnown(name));
  if (unknown !== undefined) {
    throw new TypeError(`"${unknown}" is not an option of ${kind}`);
  }
  return settings;
}

function count(name: string, value: number, least: number): number {
  if (!Number.isInteger(value) || value < least || value > LARGEST_CALL) {
    throw new RangeError(`${name} must be a whole number from ${least} to ${LARGEST_CALL}`);
  }
  return value;
}

export function span(name: string, duration: Duration, least: number): number {
  const value = milliseconds(duration);
  if (value < least || value > LONGEST_TIMER) {
    throw new RangeError(`${name} must be from ${least} ms to 24 days`);
  }
  return value;
}
