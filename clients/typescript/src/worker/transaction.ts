import { once } from "node:events";
import type pg from "pg";
import { type InTransaction, Interrupted, type Job } from "../job.js";
import { bigints, int, raw, type Sql, selectText, sql, text, timestamp } from "../sql.js";
import { Attempt } from "./attempt.js";
import { atMost } from "./bell.js";
import { type Connection, ConnectionError, READ_COMMITTED, sqlstate } from "./connection.js";
import { Loan, type Orms } from "./loan.js";
import {
  describeError,
  finishJobs,
  ignoringReceipts,
  type Message,
  type Outcome,
  storableError,
  type Unit,
} from "./protocol.js";
import type { Shift } from "./shift.js";

/** Set when the jobs are taken. Going back to it undoes a handler's writes, and keeps the jobs. */
export const SAVE = raw("savepoint pgaq_job");
export const UNDO = raw("rollback to pgaq_job");

/** A role that the handler took may have no right to finish a job. */
export const KEEP = raw("release pgaq_job; set local role to default");

/** How long a failed handler's statement may run on before it is cancelled. */
const PATIENCE = 100;

/** An open transaction that holds jobs. */
export class Transaction {
  readonly #startedAt = new Date();

  constructor(
    private readonly shift: Shift,
    private readonly orms: Orms,
    readonly connection: Connection,
    readonly units: Unit[],
    /** The server's process. Behind a pooler it differs from one transaction to the next. */
    private readonly backend: number,
  ) {}

  /** Lends the transaction to a handler. When this returns, the handler can no longer use it. */
  async lend(
    subject: Job | Job[],
    handler: (context: InTransaction<unknown>) => Promise<unknown>,
  ): Promise<Outcome> {
    const { connection } = this;
    const [attempt, loan] = [new Attempt(), new Loan(connection.client)];
    connection.onLost = interrupterOf(attempt);
    const outcome = await this.shift.attempt(attempt, subject, async () =>
      this.orms.lend(connection.client, loan, (db) =>
        handler(new Context(loan.client, db, attempt)),
      ),
    );
    loan.end();
    connection.onLost = undefined;
    if (!outcome.ok) {
      await this.#cancelStatements();
    }
    return outcome;
  }

  /** Runs `first`, gives each job its outcome and commits, all in one round trip. */
  async commit(first: Sql[], ended: [Message, Outcome][]): Promise<void> {
    const { shift, connection } = this;
    // What was taken from a ring is finished by the commit alone.
    const finish = shift.isRing
      ? []
      : [ignoringReceipts(finishJobs(shift.queue, ended, connection.isNarrow))];
    await connection.run([...first, ...finish, raw("commit")]);
    shift.connections.put(connection);
    for (const [{ job }, outcome] of ended) {
      shift.count(job, outcome);
    }
  }

  /** Rolls back, which is a failed attempt for every job, and records why. */
  async fail(error: unknown): Promise<void> {
    const { shift, connection } = this;
    const jobs = this.units.flat().map(({ job }) => job);
    for (const job of jobs) {
      shift.count(job, { ok: false, error });
    }
    const reason = text(storableError(error, connection.isNarrow));
    const started_at = timestamp(this.#startedAt);
    const named = { id: raw("id"), error: reason, attempt: raw("attempt"), started_at };
    const ids = bigints(jobs.map((job) => job.id));
    const attempts = bigints(jobs.map((job) => String(job.attempt)));
    const record = sql`${selectText(shift.call("record_failure", named))}
      from unnest(${ids}, ${attempts}::int[]) jobs (id, attempt)`;
    try {
      await connection.run([raw("rollback"), READ_COMMITTED, record]);
      shift.connections.put(connection);
    } catch {
      await connection.close();
      shift.connections.dropSpare();
      await shift.connections.alone(record);
    }
  }

  /**
   * Ends the statements that a failed handler left running. The driver's own cancel request
   * returns before the server has acted on it, and so could hit the next job's statement.
   */
  async #cancelStatements(): Promise<void> {
    const { connection } = this;
    const isBusy = () => !connection.lost && !Reflect.get(connection.client, "readyForQuery");
    const deadline = performance.now() + connection.responseTimeout;
    const drained = isBusy() ? once(connection.client, "drain") : undefined;
    while (drained && isBusy()) {
      await atMost(PATIENCE, drained);
      try {
        if (performance.now() > deadline) {
          throw new Error("it does not end");
        }
        if (isBusy()) {
          await this.shift.connections.alone(sql`select pg_cancel_backend(${int(this.backend)})`);
        }
      } catch (error) {
        const reason = `a handler's statement could not be cancelled: ${describeError(error)}`;
        connection.cut(new ConnectionError(reason));
      }
    }
  }
}

class Context implements InTransaction {
  readonly #attempt: Attempt;

  constructor(
    readonly client: pg.PoolClient,
    readonly db: unknown,
    attempt: Attempt,
  ) {
    this.#attempt = attempt;
  }

  get signal(): AbortSignal {
    return this.#attempt.signal;
  }
}

/** Without its connection, a job may be with another worker already. */
function interrupterOf(attempt: Attempt): (reason: Error) => void {
  return (reason) => {
    const message = `the connection was lost while the handler ran: ${reason.message}`;
    attempt.interrupt(new Interrupted("connection lost", message));
  };
}

/** Says what a handler did wrong, given the error of a statement that followed it. */
export function blameHandler(error: unknown): unknown {
  switch (sqlstate(error)) {
    case "25P02":
      return new Error("the handler returned after one of its statements had failed");
    case "25P01":
    case "3B001":
      return new Error("the handler ended the worker's transaction");
    default:
      return error;
  }
}
