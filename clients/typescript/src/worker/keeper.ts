// Handlers that run outside any transaction. They need no connection: one keeper leases, renews and
// finishes jobs for them all, in batches.

import { setImmediate } from "node:timers/promises";
import type { Handler, Leased } from "../job.js";
import { call, interval, type Sql, sql, text, texts } from "../sql.js";
import type { Erased } from "../task.js";
import { isTransient, type Row } from "./connection.js";
import { LeasedJob } from "./handed.js";
import { interruptRefused, LEASE_LOST, Lease } from "./lease.js";
import { LARGEST_CALL } from "./options.js";
import {
  DONE,
  finishJobs,
  isDrained,
  type Outcome,
  readTaken,
  takeJobs,
  UNTRIED,
  unstorable,
} from "./protocol.js";
import { checked, type Routes } from "./routes.js";
import type { Shift } from "./shift.js";

/** However short the lease, the database has this long to answer. */
const LEAST_PATIENCE = 2000;

type Ended = [Lease, Outcome];

export class Keeper {
  /** Every lease that is not yet finished. */
  readonly #held = new Set<Lease>();
  /** Groups and single jobs that wait for a handler. */
  readonly #waiting: Lease[][] = [];
  #runners = 0;
  /** Jobs whose handlers have ended, and whose outcomes the database has yet to get. */
  #ended: Ended[] = [];
  #renewAt = 0;
  #foundNothing = false;

  constructor(
    private readonly shift: Shift,
    private readonly routes: Routes<Handler<Erased, Leased>>,
  ) {}

  /** Renews through a stop, until the last handler has ended. */
  async serve(): Promise<void> {
    const { shift } = this;
    // This has a timer of its own, since the loop may be waiting for a silent database.
    const watchdog = setInterval(() => this.#giveUpExpired(), shift.settings.lease / 10).unref();
    while (!shift.isOver && !(shift.isStopping && this.#held.size === 0)) {
      try {
        const pause = await this.#step();
        if (pause > 0 && !(shift.isStopping && this.#held.size === 0)) {
          await shift.bell.wait(Math.min(pause, this.#untilRenewal()));
        }
      } catch (error) {
        shift.report(error);
        await shift.rest(Math.min(shift.pace.afterFailure(), this.#untilRenewal()));
      }
      // Handlers that end in the same turn of the event loop are finished together.
      await setImmediate();
    }
    clearInterval(watchdog);
  }

  /** Does what is due, and says how long there is nothing more to do. */
  async #step(): Promise<number> {
    const { isStopping, settings } = this.shift;
    if (isStopping) {
      this.#ended = this.#ended.concat(this.#waiting.splice(0).flat().map(untried));
    }
    if (this.#untilRenewal() === 0) {
      await this.#renew();
    }
    await this.#finishEnded();
    const room = settings.concurrency + settings.prefetch - this.#held.size;
    if (room <= 0 || this.shift.isStopping) {
      return settings.lease;
    }
    return this.shift.pace.throttledFor() || this.#take(room);
  }

  async #take(room: number): Promise<number> {
    const { shift } = this;
    const { lease, consumer, drain } = shift.settings;
    // This is asked first: a job that another worker finishes may release its key's next.
    const mayBeDrained = drain && this.#held.size === 0 && this.#foundNothing;
    const isLastLook = mayBeDrained && !(await shift.hasUnfinished());

    const askedAt = performance.now();
    const take = takeJobs(shift.queue, Math.min(room, LARGEST_CALL), consumer, lease);
    const taken = readTaken(await this.#ask(take));
    this.#foundNothing = taken.units.length === 0;
    if (this.#foundNothing) {
      if (isLastLook && isDrained(taken)) {
        shift.stop();
      }
      shift.pace.noteThrottle(taken);
      return shift.pace.afterNothing(taken);
    }

    if (this.#held.size === 0) {
      this.#renewAt = askedAt + lease / 3;
    }
    for (const unit of taken.units) {
      const leases = unit.map((m) => new Lease(shift, m.job, m.receipt ?? "", askedAt + lease));
      for (const each of leases) {
        this.#held.add(each);
      }
      this.#waiting.push(leases);
    }
    while (this.#runners < shift.settings.concurrency && this.#hasWork()) {
      void this.#runWaiting();
    }
    shift.pace.afterWork();
    return 0;
  }

  #hasWork(): boolean {
    return this.#waiting.length > 0 && !this.shift.isStopping;
  }

  async #runWaiting(): Promise<void> {
    this.#runners++;
    while (this.#hasWork()) {
      let outcome = DONE;
      for (const lease of this.#waiting.shift() ?? []) {
        // The rest of a group must not overtake a job of it that failed.
        outcome = outcome.ok ? await this.#run(lease) : outcome;
        this.#ended.push([lease, outcome]);
        this.shift.bell.ring();
      }
    }
    this.#runners--;
  }

  #run(lease: Lease): Promise<Outcome> {
    // Handlers that never yield keep the watchdog from running.
    if (lease.until <= performance.now()) {
      lease.attempt.interrupt(LEASE_LOST);
    }
    return this.shift.attempt(lease.attempt, lease.job, async () => {
      const route = this.routes.find(lease.job);
      const job = route.schema ? await checked(route, lease.job) : lease.job;
      return route.run(new LeasedJob(job, lease));
    });
  }

  async #renew(): Promise<void> {
    const { shift } = this;
    const duration = shift.settings.lease;
    const askedAt = performance.now();
    // Should this fail, there is time for several more tries.
    this.#renewAt = askedAt + duration / 10;
    const kept = [...this.#held].filter((lease) => lease.isKept);
    while (kept.length > 0) {
      const leases = kept.splice(0, LARGEST_CALL);
      const receipts = texts(leases.map((lease) => lease.receipt));
      const named = { queue: text(shift.queue), receipts, duration: interval(duration) };
      const valid = await this.#receipts(call("extend_batch", named));
      for (const lease of leases.filter((each) => valid.has(each.receipt))) {
        lease.until = askedAt + duration;
      }
      const refused = leases.filter((lease) => lease.isKept && !valid.has(lease.receipt));
      if (refused.length > 0) {
        await interruptRefused(shift, refused);
      }
    }
    this.#renewAt = askedAt + duration / 3;
  }

  /** What cannot be finished now is left for the next try. */
  async #finishEnded(): Promise<void> {
    const ended = this.#ended;
    this.#ended = [];
    try {
      await this.#finish(ended);
    } catch (error) {
      this.#ended = this.#ended.concat(ended.filter(([lease]) => this.#held.has(lease)));
      throw error;
    }
  }

  async #finish(ended: Ended[]): Promise<void> {
    const [first] = ended;
    if (!first) {
      return;
    }
    try {
      const { queue, connections } = this.shift;
      const valid = await this.#receipts(finishJobs(queue, ended, connections.isNarrow));
      for (const [lease, outcome] of ended) {
        this.#release(lease, outcome, valid.has(lease.receipt));
      }
    } catch (error) {
      if (isTransient(error) || !ended.some(([, outcome]) => outcome.ok && outcome.result)) {
        throw error;
      }
      // The database may have refused a result. That must fail its own job and no other.
      if (ended.length === 1) {
        return this.#finish([[first[0], unstorable(error)]]);
      }
      await this.#finish(ended.slice(0, ended.length >> 1));
      await this.#finish(ended.slice(ended.length >> 1));
    }
  }

  /** While the database is out of reach, others may take what it leased to us. */
  #giveUpExpired(): void {
    const now = performance.now();
    for (const lease of this.#held) {
      if (lease.isKept && lease.until <= now) {
        lease.attempt.interrupt(LEASE_LOST);
      }
    }
    const isTooLate = ([lease]: Ended) => lease.until <= now;
    for (const [lease, outcome] of this.#ended.filter(isTooLate)) {
      this.#release(lease, outcome, false);
    }
    this.#ended = this.#ended.filter((ended) => !isTooLate(ended));
  }

  #release(lease: Lease, outcome: Outcome, wasValid: boolean): void {
    this.#held.delete(lease);
    const isUnheard = outcome.ok && !wasValid && !lease.isAcked;
    const error = lease.attempt.interruption ?? LEASE_LOST;
    this.shift.count(lease.job, isUnheard ? { ok: false, error } : outcome);
  }

  #untilRenewal(): number {
    return this.#held.size > 0 ? Math.max(this.#renewAt - performance.now(), 0) : Infinity;
  }

  /** Makes a call that gives receipts. They come as one value, which costs less than a row each. */
  async #receipts(receipts: Sql): Promise<Set<string>> {
    const [row] = await this.#ask(sql`select json_agg(r) as receipts from ${receipts} r`);
    return new Set(JSON.parse(row?.receipts ?? "[]"));
  }

  /** A silent connection must be found out while the leases can still be saved. */
  #ask(statement: Sql): Promise<Row[]> {
    const limit = Math.max(this.shift.settings.lease / 3, LEAST_PATIENCE);
    return this.shift.connections.alone(statement, limit);
  }
}

function untried(lease: Lease): Ended {
  return [lease, UNTRIED];
}
