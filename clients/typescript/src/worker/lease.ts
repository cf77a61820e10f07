import { type Database, selectValues } from "../drivers.js";
import { Interrupted, type Job } from "../job.js";
import { call, jsonb, selectText, sql, text, texts } from "../sql.js";
import { Attempt } from "./attempt.js";
import { isTransient } from "./connection.js";
import type { Message } from "./protocol.js";
import type { Shift } from "./shift.js";

export const LEASE_LOST = new Interrupted("lease lost", "the lease ran out before the job's end");
const CANCELLED = new Interrupted("cancelled", "the job was cancelled");

/** A leased job, as its handler and the keeper share it. */
export class Lease implements Message {
  readonly attempt = new Attempt();
  /** The handler has called `ack`, so its transaction may have the job's row locked. */
  isHandedOver = false;
  isAcked = false;

  constructor(
    private readonly shift: Shift,
    readonly job: Job,
    readonly receipt: string,
    /** When it ends, by `performance.now()`. Counted from before the request, so never too late. */
    public until: number,
  ) {}

  /** Whether it is the keeper's to renew. */
  get isKept(): boolean {
    return !this.isHandedOver && !this.attempt.interruption;
  }

  async progress(progress: unknown): Promise<void> {
    const { shift, receipt } = this;
    const named = { queue: text(shift.queue), receipt: text(receipt), progress: jsonb(progress) };
    if (this.isKept) {
      try {
        const [row] = await shift.connections.inTurn(selectText(call("report_progress", named)));
        if (row?.value !== "true") {
          await interruptRefused(shift, [this]);
        }
      } catch (error) {
        // The job may well outlast an outage, so a report that is lost does not fail it.
        if (!isTransient(error)) {
          throw error;
        }
      }
    }
    if (this.attempt.interruption) {
      throw this.attempt.interruption;
    }
  }

  async ack(db: Database, result?: unknown): Promise<void> {
    if (this.attempt.interruption) {
      throw this.attempt.interruption;
    }
    const named = { queue: text(this.shift.queue), receipt: text(this.receipt) };
    const ack = selectText(call("ack", { ...named, result: jsonb(result) }));
    this.isHandedOver = true;
    const [isValid] = await selectValues(db, ack);
    if (isValid !== "true") {
      await interruptRefused(this.shift, [this]);
      throw this.attempt.interruption;
    }
    this.isAcked = true;
  }
}

/** Tells the handlers whose receipts the engine has refused, and why it did. */
export async function interruptRefused(shift: Shift, leases: Lease[]): Promise<void> {
  const receipts = texts(leases.map((lease) => lease.receipt));
  const ask = call("cancelled_receipts", { queue: text(shift.queue), receipts });
  // Without an answer, the handlers must stop all the same.
  const rows = await shift.connections.alone(sql`select ${ask} as receipt`).catch(() => []);
  const cancelled = new Set(rows.map((row) => row.receipt));
  for (const lease of leases) {
    lease.attempt.interrupt(cancelled.has(lease.receipt) ? CANCELLED : LEASE_LOST);
  }
}
