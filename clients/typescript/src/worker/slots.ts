// The loop of the workers that handle jobs inside a transaction.
//
// One watcher looks for jobs, and opens a slot for what it finds. A slot goes on taking jobs by
// itself while there are any. So polling does not grow with concurrency.

import { raw } from "../sql.js";
import { atMost } from "./bell.js";
import { sqlstate } from "./connection.js";
import { LateStart } from "./late-start.js";
import { Orms } from "./loan.js";
import { BACKEND, isDrained, readTaken, SAVE, type Taken, takeJobs } from "./protocol.js";
import type { Shift } from "./shift.js";
import { Transaction } from "./transaction.js";
import { PARTING } from "./worker.js";

/** Above READ COMMITTED, a take fails with this when another worker gets there first. */
const LOST_A_RACE = "40001";

export class Slots {
  readonly #orms: Orms;
  readonly #busy = new Set<Promise<void>>();
  /** Whether the watcher's last look was in vain. */
  #foundNothing = false;
  #last: Taken = { units: [] };
  #nextBatchSize: number | undefined;

  /** `handle` ends the transaction that it is given. */
  constructor(
    private readonly shift: Shift,
    private readonly batchSize: number,
    private readonly handle: (transaction: Transaction) => Promise<void>,
  ) {
    this.#orms = new Orms(shift.settings.db);
  }

  async serve(): Promise<void> {
    const watching = this.#watch();
    await this.shift.stopping.opened;
    await atMost(PARTING, watching);
    await Promise.all(this.#busy);
  }

  async #watch(): Promise<void> {
    const { shift } = this;
    while (!shift.isStopping) {
      try {
        if (this.#busy.size >= shift.settings.concurrency) {
          await shift.bell.wait();
        } else if (shift.pace.throttledFor() > 0) {
          await shift.rest(shift.pace.throttledFor());
        } else if (!(await this.#look())) {
          await shift.bell.wait(shift.pace.afterNothing(this.#last));
        }
      } catch (error) {
        shift.report(error);
        await shift.rest(shift.pace.afterFailure());
      }
    }
  }

  /** Opens a slot if there is a job, and stops a worker that has drained its queue. */
  async #look(): Promise<boolean> {
    const { shift } = this;
    const mayBeDrained = shift.settings.drain && this.#busy.size === 0;
    // This is asked first: a job that another worker finishes may release its key's next.
    const isLastLook = mayBeDrained && this.#foundNothing && !(await shift.hasUnfinished());
    const transaction = await this.#take();
    this.#foundNothing = !transaction;
    if (!transaction) {
      if (isLastLook && isDrained(this.#last)) {
        shift.stop();
      }
      return false;
    }
    shift.pace.afterWork();
    const slot = this.#work(transaction).then(() => {
      this.#busy.delete(slot);
      shift.bell.ring();
    });
    this.#busy.add(slot);
    return true;
  }

  async #work(first: Transaction): Promise<void> {
    const { shift } = this;
    try {
      await this.handle(first);
      while (!shift.isStopping && shift.pace.throttledFor() === 0) {
        const transaction = await this.#take();
        if (!transaction) {
          return;
        }
        // There may be more, for a further slot.
        shift.bell.ring();
        await this.handle(transaction);
      }
    } catch (error) {
      shift.report(error);
    }
  }

  #take(): Promise<Transaction | undefined> {
    return this.shift.startsLate ? this.#lease() : this.#hold();
  }

  async #lease(): Promise<Transaction | undefined> {
    const { shift } = this;
    const { consumer, lease } = shift.settings;
    const connection = await shift.connections.get();
    const rows = await connection
      .alone(takeJobs(shift.queue, 1, consumer, lease))
      .catch((error) => {
        void connection.close();
        throw error;
      });
    const taken = readTaken(rows);
    if (taken.units.length > 0) {
      const start = new LateStart(shift, connection, taken.units.flat());
      return new Transaction(shift, this.#orms, connection, taken.units, start);
    }
    this.#noteNothing(taken);
    shift.connections.put(connection);
    return undefined;
  }

  async #hold(): Promise<Transaction | undefined> {
    const { shift } = this;
    const { isolation, consumer } = shift.settings;
    const begin = raw(isolation ? `begin isolation level ${isolation}` : "begin");
    const connection = await shift.connections.get();
    while (!shift.isStopping) {
      const take = takeJobs(shift.queue, this.#nextBatchSize ?? this.batchSize, consumer);
      this.#nextBatchSize = undefined;
      try {
        const [, backend, rows] = await connection.run([begin, BACKEND, take, SAVE]);
        const taken = readTaken(rows ?? []);
        if (taken.units.length > 0) {
          const start = { backend: Number(backend?.[0]?.backend) };
          return new Transaction(shift, this.#orms, connection, taken.units, start);
        }
        // Not a rollback: the take has moved the cursor on, and may have set dead jobs aside.
        await connection.run([raw("commit")]);
        this.#noteNothing(taken);
        if (taken.nextBatchSize === undefined) {
          break;
        }
      } catch (error) {
        if (sqlstate(error) !== LOST_A_RACE) {
          void connection.close();
          throw error;
        }
        await connection.run([raw("rollback")]);
      }
    }
    shift.connections.put(connection);
    return undefined;
  }

  #noteNothing(taken: Taken): void {
    this.shift.pace.noteThrottle(taken);
    this.#last = taken;
    this.#nextBatchSize = taken.nextBatchSize;
  }
}
