// One database for all tests, owned by a role that is no superuser. Each test has its own queues.

import { randomBytes } from "node:crypto";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { type Job, Pgaq, type QueueOptions } from "pgaq";

const DEADLINE = 60_000;

export function need(variable: string): string {
  const value = process.env[variable];
  if (!value) {
    throw new Error(`${variable} is not set; see CONTRIBUTING.md`);
  }
  return value;
}

const server = need("PGAQ_TEST_URL");
export const superuser = new pg.Pool({ connectionString: server, max: 1 });
const owner = `typescript_${randomBytes(4).toString("hex")}`;
const databases: string[] = [];
await superuser.query(`create role ${owner} login password 'secret'`);

export async function createDatabase(options = ""): Promise<string> {
  const name = `${owner}_${databases.length}`;
  databases.push(name);
  await superuser.query(`create database ${name} owner ${owner} ${options}`);
  const parts = { username: owner, password: "secret", pathname: `/${name}` };
  return Object.assign(new URL(server), parts).href;
}

export const url = await createDatabase();
export const pool = new pg.Pool({ connectionString: url });
export const warnings: string[] = [];
export const logger = { warn: (message: string) => warnings.push(message) };
export const pgaq = new Pgaq(pool, { logger });
await pgaq.install();
await pool.query(`
  create table effects (queue text, n int, primary key (queue, n));
  create table deferred (n int unique deferrable initially deferred)`);

after(async () => {
  // A connection that is still closing is ended by the drop.
  pool.on("error", () => {});
  await pool.end();
  for (const name of databases) {
    await superuser.query(`drop database ${name} with (force)`);
  }
  await superuser.query(`drop role ${owner}`);
  await superuser.end();
});

let queues = 0;

/** A queue of its own, whose jobs get one attempt unless the test says otherwise. */
export function newQueue<T = number>(options: QueueOptions<T> = {}) {
  return pgaq.queue<T>(`q${++queues}`, { maxAttempts: 1, retryDelay: 0, ...options });
}

export async function column(text: string, ...values: unknown[]): Promise<unknown[]> {
  return (await pool.query({ text, values, rowMode: "array" })).rows.map((row) => row[0]);
}

export function write(client: pg.ClientBase, queue: { name: string }, n: number) {
  return client.query("insert into effects values ($1, $2)", [queue.name, n]).then(() => {});
}

export function effects(queue: { name: string }) {
  return column("select n from effects where queue = $1 order by n", queue.name);
}

export async function deadErrors(queue: { name: string }): Promise<string[]> {
  const errors = column("select last_error from pgaq.dead_letters($1) order by id", queue.name);
  return (await errors) as string[];
}

export function payloads(queue: { name: string }) {
  return column("select payload from pgaq.messages($1) where state <> 'processed'", queue.name);
}

export async function until(condition: () => unknown): Promise<void> {
  const deadline = Date.now() + DEADLINE;
  while (!(await condition())) {
    if (Date.now() > deadline) {
      throw new Error(`waited in vain for ${condition}`);
    }
    await sleep(10);
  }
}

/** Never returns, unless the worker interrupts the job. */
export function untilInterrupted({ signal }: Job & { signal: AbortSignal }): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}

/** Runs `work` in a transaction, which ends with `ending`. */
export async function inTransaction<T>(
  ending: "commit" | "rollback",
  work: (client: pg.PoolClient) => Promise<T>,
): Promise<T> {
  const client = await pool.connect();
  try {
    await client.query("begin");
    return await work(client);
  } finally {
    await client.query(ending);
    client.release();
  }
}

export const range = (count: number) => Array.from({ length: count }, (_, n) => n);
