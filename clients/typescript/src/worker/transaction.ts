import { once } from "node:events";
import type pg from "pg";
import { type InTransaction, Interrupted, type Job } from "../job.js";
import { bigints, int, raw, type Sql, selectText, sql, text, timestamp } from "../sql.js";
import { Attempt } from "./attempt.js";
import { atMost } from "./bell.js";
import { type Connection, ConnectionError, READ_COMMITTED, sqlstate } from "./connection.js";
import { LateStart } from "./late-start.js";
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

/** How long a failed handler's statement may run on before it is cancelled. */
const PATIENCE = 100;

/** A transaction that holds jobs. It is open, unless it starts late. */
export class Transaction {
  readonly #startedAt = new Date();
  readonly #late: LateStart | undefined;

  constructor(
    private readonly shift: Shift,
    private readonly orms: Orms,
    readonly connection: Connection,
    readonly units: Unit[],
    private readonly start: { backend: number } | LateStart,
  ) {
    this.#late = start instanceof LateStart ? start : undefined;
  }

  /** Lends the transaction to a handler. When this returns, the handler can no longer use it. */
  async lend(
    subject: Job | Job[],
    handler: (context: InTransaction<unknown>) => Promise<unknown>,
  ): Promise<Outcome> {
    const { connection } = this;
    const attempt = new Attempt();
    const loan = new Loan(connection.client, () => this.#late?.begin());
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
    if (this.#late && !this.#late.hasBegun) {
      await this.#late.finish(ended);
    } else {
      // What was taken from a ring is finished by the commit alone.
      const finish = shift.isRing
        ? []
        : [ignoringReceipts(finishJobs(shift.queue, ended, connection.isNarrow))];
      await connection.run([...first, ...finish, raw("commit")]);
    }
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
    const record = this.#late?.failure(error) ?? this.#recordFailure(jobs, error);
    try {
      await connection.run([raw("rollback"), READ_COMMITTED, record]);
      shift.connections.put(connection);
    } catch {
      await connection.close();
      shift.connections.dropSpare();
      await shift.connections.alone(record);
    }
  }

  #recordFailure(jobs: Job[], error: unknown): Sql {
    const reason = text(storableError(error, this.connection.isNarrow));
    const started_at = timestamp(this.#startedAt);
    const named = { id: raw("id"), error: reason, attempt: raw("attempt"), started_at };
    const ids = bigints(jobs.map((job) => job.id));
    const attempts = bigints(jobs.map((job) => String(job.attempt)));
    return sql`${selectText(this.shift.call("record_failure", named))}
      from unnest(${ids}, ${attempts}::int[]) jobs (id, attempt)`;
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
        const { backend } = this.start;
        if (isBusy() && backend !== undefined) {
          await this.shift.connections.alone(sql`select pg_cancel_backend(${int(backend)})`);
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
