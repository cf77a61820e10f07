// The job as a handler gets it. These are classes, since spreading a job into a new object costs
// several times as much. What they add are getters, so that a job pays only for what it uses.

import type pg from "pg";
import type { InTransaction, Job, Leased } from "../job.js";
import type { Lease } from "./lease.js";

class Handed implements Job {
  readonly id;
  readonly task;
  readonly payload;
  readonly attempt;
  readonly headers;
  readonly priority;
  readonly correlation;
  readonly key;
  readonly groupId;
  readonly enqueuedAt;

  constructor(job: Job) {
    this.id = job.id;
    this.task = job.task;
    this.payload = job.payload;
    this.attempt = job.attempt;
    this.headers = job.headers;
    this.priority = job.priority;
    this.correlation = job.correlation;
    this.key = job.key;
    this.groupId = job.groupId;
    this.enqueuedAt = job.enqueuedAt;
  }
}

export class HeldJob extends Handed implements InTransaction {
  readonly #context: InTransaction;

  constructor(job: Job, context: InTransaction) {
    super(job);
    this.#context = context;
  }

  get client(): pg.PoolClient {
    return this.#context.client;
  }

  get db(): unknown {
    return this.#context.db;
  }

  get signal(): AbortSignal {
    return this.#context.signal;
  }
}

export class LeasedJob extends Handed implements Leased {
  readonly #lease: Lease;

  constructor(job: Job, lease: Lease) {
    super(job);
    this.#lease = lease;
  }

  get signal(): AbortSignal {
    return this.#lease.attempt.signal;
  }

  get progress(): Leased["progress"] {
    return (progress) => this.#lease.progress(progress);
  }

  get ack(): Leased["ack"] {
    return (db, result) => this.#lease.ack(db, result);
  }
}
