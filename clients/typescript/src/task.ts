import type { Database } from "./drivers.js";
import type { CallOptions, JobOptions } from "./enqueue.js";
import type { BatchHandler, Handler, InTransaction } from "./job.js";
import type { Schema } from "./payload.js";
import type { Producer, ScheduleOptions } from "./producer.js";

type Options = Omit<JobOptions, "task">;

// biome-ignore lint/suspicious/noExplicitAny: the handlers in one list take different payloads
export type Erased = any;

/** A task with its handler. A worker takes a list of these. */
export interface TaskHandler<Run> {
  readonly task: string;
  readonly schema: Schema | undefined;
  readonly run: Run;
}

/** One kind of job on a queue. Producers and workers share it, and only workers add a handler. */
export class Task<Input = unknown, Output = Input> {
  readonly #producer: Producer;
  readonly #schema: Schema | undefined;

  /** @internal Use `Queue.task`. */
  constructor(
    readonly queue: string,
    readonly name: string,
    producer: Producer,
    schema: Schema | undefined,
  ) {
    this.#producer = producer;
    this.#schema = schema;
  }

  /** As `Queue.enqueue`, for this task. */
  enqueue(db: Database, payload: Input, options?: Options & CallOptions): Promise<string | null> {
    return this.#producer.enqueue(db, payload, options);
  }

  /** As `Queue.enqueueBatch`, for this task. */
  enqueueBatch(
    db: Database,
    payloads: readonly Input[],
    options?: (Options & CallOptions) | ((payload: Input, index: number) => Options),
  ): Promise<(string | null)[]> {
    return this.#producer.enqueueBatch(db, payloads, options);
  }

  /** As `Queue.schedule`, for this task. */
  schedule(name: string, cron: string, payload: Input, options?: ScheduleOptions): Promise<void> {
    return this.#producer.schedule(name, cron, payload, options);
  }

  /** For the list that `Queue.work` or `Queue.workLeased` takes. */
  handle<Context = InTransaction>(
    run: Handler<Output, Context>,
  ): TaskHandler<Handler<Erased, Context>> {
    return { task: this.name, schema: this.#schema, run };
  }

  /** For the list that `Queue.workBatches` takes. */
  handleBatch<Context = InTransaction>(
    run: BatchHandler<Output, Context>,
  ): TaskHandler<BatchHandler<Erased, Context>> {
    return { task: this.name, schema: this.#schema, run };
  }
}
