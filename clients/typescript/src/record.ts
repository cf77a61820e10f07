// What pgaq knows of a job, as `pgaq.job` and `pgaq.job_attempts` give it.

import type pg from "pg";
import { type Sql, sql } from "./sql.js";
import { queryAsText, READ_COMMITTED } from "./worker/connection.js";

export interface JobStatus {
  queue: string;
  consumer: string | null;
  state: "waiting" | "ready" | "running" | "processed" | "dead" | "cancelled";
  attempts: number;
  enqueuedAt: Date | null;
  startedAt: Date | null;
  finishedAt: Date | null;
  progress: unknown;
  result: unknown;
  lastError: string | null;
  /** Why the job is dead or cancelled. */
  reason: string | null;
}

export interface JobAttempt {
  queue: string;
  consumer: string | null;
  attempt: number;
  /** Such as `processed`, `failed`, `snoozed` or `lease ran out`. */
  outcome: string;
  startedAt: Date | null;
  finishedAt: Date | null;
  error: string | null;
  /** The `application_name` of the worker's connection. */
  worker: string | null;
  login: string | null;
  clientAddr: string | null;
  pid: number | null;
}

/** The rows of a call, with names in camel case and times as dates. */
export async function readRecords<T>(pool: pg.Pool, rows: Sql): Promise<T[]> {
  const select = sql`select to_json(r)::text as value from ${rows} r`;
  const [, selected = []] = await queryAsText(pool, [READ_COMMITTED, select]);
  return selected.map(({ value }) => {
    const fields = Object.entries<string | null>(JSON.parse(value as string)).map(
      ([name, field]) => [
        name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
        name.endsWith("_at") && field !== null ? new Date(field) : field,
      ],
    );
    return Object.fromEntries(fields);
  });
}
