// Many jobs to a transaction.
//
// A rollback would charge them all. So the handler runs under a savepoint, and a batch that fails
// is undone and run again in halves, until the failure is known to be one job's.

import type { BatchHandler, InTransaction, Job } from "../job.js";
import { raw } from "../sql.js";
import type { Erased } from "../task.js";
import {
  DONE,
  KEEP,
  type Message,
  type Outcome,
  SAVE,
  UNDO,
  UNTRIED,
  type Unit,
} from "./protocol.js";
import { checked, type Route, type Routes } from "./routes.js";
import type { Shift } from "./shift.js";
import { Slots } from "./slots.js";
import { blameHandler, type Transaction } from "./transaction.js";

type Run = BatchHandler<Erased, InTransaction<Erased>>;

/** At the commit, a deferred constraint would fail the whole batch. */
const TRY_CONSTRAINTS = raw(
  "savepoint pgaq_trial; set constraints all immediate; rollback to pgaq_trial",
);

/** A unit whose jobs all have a handler, and payloads that fit. */
interface Ready {
  unit: Unit;
  jobs: { route: Route<Run>; job: Job }[];
}

export function serveBatches(shift: Shift, routes: Routes<Run>): Promise<void> {
  const handle = (transaction: Transaction) => new Batch(shift, transaction).handle(routes);
  return new Slots(shift, shift.settings.batchSize, handle).serve();
}

class Batch {
  readonly #ended: [Message, Outcome][] = [];

  constructor(
    private readonly shift: Shift,
    private readonly transaction: Transaction,
  ) {}

  async handle(routes: Routes<Run>): Promise<void> {
    try {
      const ready = await this.#prepare(routes);
      if (ready.length > 0) {
        await this.#judge(ready);
      }
      await this.transaction.commit([], this.#ended);
    } catch (error) {
      await this.transaction.fail(blameHandler(error));
    }
  }

  /** Fails the jobs that no handler can take, and gives the rest. */
  async #prepare(routes: Routes<Run>): Promise<Ready[]> {
    const ready: Ready[] = [];
    for (const unit of this.transaction.units) {
      try {
        const jobs: Ready["jobs"] = [];
        for (const { job } of unit) {
          const route = routes.find(job);
          jobs.push({ route, job: route.schema ? await checked(route, job) : job });
        }
        ready.push({ unit, jobs });
      } catch (error) {
        this.#decide([{ unit }], { ok: false, error });
      }
    }
    return ready;
  }

  async #judge(part: Ready[]): Promise<void> {
    const outcome = await this.#attempt(part);
    if (outcome.ok || part.length === 1 || this.shift.isRing) {
      return this.#decide(part, outcome);
    }
    const middle = part.length >> 1;
    for (const half of [part.slice(0, middle), part.slice(middle)]) {
      if (this.shift.isStopping) {
        this.#decide(half, UNTRIED);
      } else {
        await this.#judge(half);
      }
    }
  }

  /** Runs the handlers once, and undoes their writes if one fails. */
  async #attempt(part: Ready[]): Promise<Outcome> {
    const { connection } = this.transaction;
    let outcome = DONE;
    for (const [route, jobs] of byRoute(part)) {
      outcome = await this.transaction.lend(jobs, async (context) => {
        await route.run(jobs, context);
      });
      if (!outcome.ok) {
        break;
      }
    }
    if (outcome.ok) {
      try {
        await connection.run([TRY_CONSTRAINTS, KEEP, SAVE]);
        return outcome;
      } catch (error) {
        outcome = { ok: false, error: blameHandler(error) };
      }
    }
    const { error } = outcome;
    // If even this fails, the handler's error says more about why.
    await connection.run([UNDO]).catch(() => Promise.reject(error));
    return outcome;
  }

  #decide(part: Pick<Ready, "unit">[], outcome: Outcome): void {
    // A ring gives no receipts. After a rollback, it has the batch read again one job at a time.
    if (this.shift.isRing && !outcome.ok) {
      throw outcome.error;
    }
    for (const { unit } of part) {
      for (const message of unit) {
        this.#ended.push([message, outcome]);
      }
    }
  }
}

function byRoute(part: Ready[]): Map<Route<Run>, Job[]> {
  const batches = new Map<Route<Run>, Job[]>();
  for (const { jobs } of part) {
    for (const { route, job } of jobs) {
      const batch = batches.get(route) ?? [];
      batch.push(job);
      batches.set(route, batch);
    }
  }
  return batches;
}
