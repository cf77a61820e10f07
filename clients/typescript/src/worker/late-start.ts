// A job's transaction that begins only when its handler first uses it.
//
// SERIALIZABLE transactions that take jobs at once can conflict over the queue itself. That would
// fail a handler that never touches the database, and a level cannot be raised once a transaction
// has read. So until a handler is seen to use its transaction, jobs are leased at READ COMMITTED.

import type { Duration } from "../duration.js";
import { call, int, interval, raw, type Sql, sql, text, texts } from "../sql.js";
import { type Connection, sqlstate } from "./connection.js";
import { LEASE_LOST } from "./lease.js";
import {
  BACKEND,
  finishJobs,
  ignoringReceipts,
  type Message,
  type Outcome,
  SAVE,
} from "./protocol.js";
import type { Shift } from "./shift.js";

/** Within the transaction, the leases last for as long as a handler may. A rollback undoes that. */
const FOR_GOOD = "36500d";

const DIVISION_BY_ZERO = "22012";

export class LateStart {
  hasBegun = false;
  /** The server's process, once the transaction has begun. */
  backend: number | undefined;
  readonly #renewals: NodeJS.Timeout;

  constructor(
    private readonly shift: Shift,
    private readonly connection: Connection,
    private readonly messages: Message[],
  ) {
    const { lease } = shift.settings;
    const renew = () => connection.alone(this.#extend(lease)).catch((error) => this.#giveUp(error));
    this.#renewals = setInterval(renew, lease / 3);
  }

  /** The driver sends statements in order, so the handler's need not wait for these. */
  begin(): void {
    if (this.hasBegun) {
      return;
    }
    this.hasBegun = true;
    this.shift.startsLate = false;
    clearInterval(this.#renewals);
    const begin = raw("begin isolation level serializable");
    this.connection.run([begin, BACKEND, this.#extend(FOR_GOOD), SAVE]).then(
      ([, rows]) => {
        this.backend = Number(rows?.[0]?.backend);
      },
      (error) => this.#giveUp(error),
    );
  }

  /** Gives the jobs their outcomes, if the transaction has not begun. */
  async finish(ended: [Message, Outcome][]): Promise<void> {
    clearInterval(this.#renewals);
    const finish = finishJobs(this.shift.queue, ended, this.connection.isNarrow);
    await this.connection.alone(this.#allOrNone(finish)).catch((error) => {
      throw explainLostLease(error);
    });
  }

  /** The statement that fails the jobs after a rollback, which has left them leased. */
  failure(error: unknown): Sql {
    const failed = this.messages.map((each): [Message, Outcome] => [each, { ok: false, error }]);
    return ignoringReceipts(finishJobs(this.shift.queue, failed, this.connection.isNarrow));
  }

  #extend(duration: Duration): Sql {
    const receipts = texts(this.messages.map((message) => message.receipt ?? ""));
    const named = { queue: text(this.shift.queue), receipts, duration: interval(duration) };
    return this.#allOrNone(call("extend_batch", named));
  }

  /** If a receipt is refused, the division fails the transaction. */
  #allOrNone(receipts: Sql): Sql {
    return sql`select 1 / (count(*) = ${int(this.messages.length)})::int from ${receipts}`;
  }

  /** This interrupts the handler too. */
  #giveUp(error: unknown): void {
    this.connection.cut(explainLostLease(error) as Error);
  }
}

function explainLostLease(error: unknown): unknown {
  return sqlstate(error) === DIVISION_BY_ZERO ? LEASE_LOST : error;
}
