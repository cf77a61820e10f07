import { Declaration, type QueueSettings } from "./declaration.js";
import { type Database, selectValues } from "./drivers.js";
import type { EnqueueOptions, JobOptions } from "./enqueue.js";
import type { BatchHandler, Handler, InTransaction, Leased } from "./job.js";
import type { Schema } from "./payload.js";
import { Producer, type ScheduleOptions } from "./producer.js";
import { bigint, bool, call, type Id, raw, selectText, text, timestamp } from "./sql.js";
import { type Erased, Task } from "./task.js";
import { serveBatches } from "./worker/batched.js";
import { Keeper } from "./worker/keeper.js";
import {
  type BatchOptions,
  type LeaseOptions,
  type Settings,
  settingsFrom,
  type TransactionOptions,
} from "./worker/options.js";
import { type Handlers, Routes } from "./worker/routes.js";
import type { Shift } from "./worker/shift.js";
import type { Site } from "./worker/site.js";
import { serveTransactional } from "./worker/transactional.js";
import { startWorker, type Worker } from "./worker/worker.js";

export interface QueueOptions<Input = unknown, Output = Input> extends QueueSettings {
  /** Checks each payload, in the producer and in the worker. A task has a schema of its own. */
  schema?: Schema<Input, Output>;
}

/** A task's schema, and the properties that its jobs have unless `enqueue` gives others. */
export interface TaskOptions<Input = unknown, Output = Input> extends Omit<JobOptions, "task"> {
  schema?: Schema<Input, Output>;
}

export interface SubscribeOptions {
  /** A SQL condition on the job, such as `payload ->> 'country' = 'NO'`. */
  rule?: string;
  /** A SQL expression for the payload that this subscriber gets. */
  transformation?: string;
  /** A new subscriber also gets what the queue has retained from this time on. */
  since?: Date;
}

/** A queue of jobs. It is created when it is first used. */
export class Queue<Input = unknown, Output = Input> {
  /** @internal */
  readonly schema: Schema | undefined;
  readonly #site: Site;
  readonly #declaration: Declaration;
  readonly #producer: Producer;

  /** @internal Use `Pgaq.queue`. */
  constructor(
    readonly name: string,
    { schema, ...settings }: QueueOptions<Input, Output>,
    site: Site,
  ) {
    this.schema = schema;
    this.#site = site;
    this.#declaration = new Declaration(name, settings, site);
    this.#producer = new Producer(this.#declaration, schema, {});
  }

  /** Creates the queue, or gives it the settings that you named. A worker does so at its start. */
  declare(): Promise<void> {
    return this.#declaration.declare();
  }

  /** @internal */
  createIfMissing(db: Database): Promise<void> {
    return this.#declaration.createIfMissing(db);
  }

  /** Names a kind of job on this queue, with its own type of payload. */
  task<In = unknown, Out = In>(name: string, options: TaskOptions<In, Out> = {}): Task<In, Out> {
    const { schema, ...defaults } = options;
    const producer = new Producer(this.#declaration, schema, { ...defaults, task: name });
    return new Task(this.name, name, producer, schema);
  }

  /** Adds a job in `db`'s transaction. It gives the job's id, or null for a skipped duplicate. */
  enqueue(db: Database, payload: Input, options?: EnqueueOptions): Promise<string | null> {
    return this.#producer.enqueue(db, payload, options);
  }

  /**
   * Adds up to 10,000 jobs with one statement, and gives their ids in order. To give each job its
   * own properties, pass a function as `options`.
   */
  enqueueBatch(
    db: Database,
    payloads: readonly Input[],
    options?: EnqueueOptions | ((payload: Input, index: number) => JobOptions),
  ): Promise<(string | null)[]> {
    return this.#producer.enqueueBatch(db, payloads, options);
  }

  /** Runs each job in the transaction that takes it, so that its writes happen exactly once. */
  work<Db = undefined>(
    options: TransactionOptions<Db>,
    handlers: Handlers<Handler<Output, InTransaction<Db>>, Handler<Erased, InTransaction<Db>>>,
  ): Worker {
    const routes = new Routes(this.name, this.schema, handlers);
    return this.#start(settingsFrom("work", options), (shift) => serveTransactional(shift, routes));
  }

  /**
   * Runs many jobs in one transaction. A batch that fails is undone and run again in halves, until
   * the failure is known to be one job's. The others are not charged an attempt.
   */
  workBatches<Db = undefined>(
    options: BatchOptions<Db>,
    handlers: Handlers<
      BatchHandler<Output, InTransaction<Db>>,
      BatchHandler<Erased, InTransaction<Db>>
    >,
  ): Worker {
    const routes = new Routes(this.name, this.schema, handlers);
    return this.#start(settingsFrom("workBatches", options), (shift) =>
      serveBatches(shift, routes),
    );
  }

  /** Runs each job under a lease, with no transaction open. A job runs at least once. */
  workLeased(
    options: LeaseOptions,
    handlers: Handlers<Handler<Output, Leased>, Handler<Erased, Leased>>,
  ): Worker {
    const routes = new Routes(this.name, this.schema, handlers);
    return this.#start(settingsFrom("workLeased", options), (shift) =>
      new Keeper(shift, routes).serve(),
    );
  }

  /**
   * Removes a job in `db`'s transaction. It gives false if the job is gone or running. With
   * `running`, it also stops a leased job, at its next renewal or progress report.
   */
  async cancel(
    db: Database,
    id: Id,
    options: { running?: boolean; consumer?: string } = {},
  ): Promise<boolean> {
    const cancel = call("cancel", {
      queue: text(this.name),
      id: bigint(id),
      consumer: text(options.consumer),
      running: bool(options.running),
    });
    const [isCancelled] = await selectValues(db, selectText(cancel));
    return isCancelled === "true";
  }

  /** No worker starts a job until that time. Null ends a pause. */
  pause(until: Date | null, options: { consumer?: string } = {}): Promise<void> {
    return this.#declaration.call(
      call("pause_queue", {
        queue: text(this.name),
        until: until ? timestamp(until) : raw("null"),
        consumer: text(options.consumer),
      }),
    );
  }

  /**
   * Has the daemon, `pgaq run`, enqueue a job at each tick of a cron expression. Any number of
   * processes may call it at each start.
   */
  schedule(name: string, cron: string, payload: Input, options?: ScheduleOptions): Promise<void> {
    return this.#producer.schedule(name, cron, payload, options);
  }

  /** Adds a consumer to a queue with `multipleConsumers`. One that exists is left as it is. */
  subscribe(consumer: string, options: SubscribeOptions = {}): Promise<void> {
    return this.#declaration.call(
      call("subscribe", {
        queue: text(this.name),
        name: text(consumer),
        rule: text(options.rule),
        transformation: text(options.transformation),
        since: timestamp(options.since),
        if_not_exists: bool(true),
      }),
    );
  }

  #start(settings: Settings, serve: (shift: Shift) => Promise<void>): Worker {
    return startWorker(this.#site, this.#declaration, settings, serve);
  }
}
