// What a queue and its tasks have in common: checking a payload, and sending it.

import type { Declaration } from "./declaration.js";
import type { Database } from "./drivers.js";
import {
  type Encoded,
  type EnqueueOptions,
  encode,
  enqueueMany,
  enqueueOne,
  type JobOptions,
} from "./enqueue.js";
import { type Schema, validate } from "./payload.js";
import { bool, call, int, interval, jsonb, text, timestamp } from "./sql.js";

export interface ScheduleOptions
  extends Pick<JobOptions, "task" | "priority" | "expiration" | "correlation" | "headers" | "key"> {
  /** An IANA name, such as `"Europe/Berlin"`. The default is UTC. */
  timeZone?: string;
  /** Which of the ticks that no daemon saw are made up: the latest (the default), all or none. */
  missed?: "once" | "all" | "skip";
  startsAt?: Date;
  /** Without this, a schedule that was paused stays paused. */
  enabled?: boolean;
}

export class Producer {
  constructor(
    private readonly queue: Declaration,
    private readonly schema: Schema | undefined,
    private readonly defaults: JobOptions,
  ) {}

  async enqueue(db: Database, payload: unknown, options?: EnqueueOptions): Promise<string | null> {
    const encoded = await this.#check(payload);
    await this.queue.createIfMissing(db);
    const [id] = await enqueueOne(db, this.queue.name, encoded, this.#withDefaults(options));
    return id ?? null;
  }

  async enqueueBatch<Input>(
    db: Database,
    payloads: readonly Input[],
    options?: EnqueueOptions | ((payload: Input, index: number) => JobOptions),
  ): Promise<(string | null)[]> {
    const encoded = await Promise.all(payloads.map((payload) => this.#check(payload)));
    await this.queue.createIfMissing(db);
    return typeof options === "function"
      ? enqueueMany(db, this.queue.name, encoded, this.defaults, payloads.map(options))
      : enqueueMany(db, this.queue.name, encoded, this.#withDefaults(options));
  }

  async schedule(name: string, cron: string, payload: unknown, options?: ScheduleOptions) {
    const { priority, expiration, correlation, key, headers, task } = this.#withDefaults(options);
    await this.#check(payload);
    await this.queue.call(
      call("schedule", {
        name: text(name),
        queue: text(this.queue.name),
        cron: text(cron),
        payload: jsonb(payload),
        time_zone: text(options?.timeZone),
        missed: text(options?.missed),
        starts_at: timestamp(options?.startsAt),
        enabled: bool(options?.enabled),
        priority: int(priority),
        expiration: interval(expiration),
        correlation: text(correlation),
        headers: jsonb(task === undefined ? headers : { ...headers, task }),
        key: text(key),
      }),
    );
  }

  #withDefaults(options: EnqueueOptions | undefined): EnqueueOptions {
    const headers = { ...this.defaults.headers, ...options?.headers };
    return { ...this.defaults, ...options, headers };
  }

  /** Validates what a worker will read, which lacks whatever JSON cannot hold. */
  async #check(payload: unknown): Promise<Encoded> {
    const encoded = encode(payload);
    if (this.schema) {
      const { task } = this.defaults;
      const owner = task === undefined ? `queue "${this.queue.name}"` : `task "${task}"`;
      await validate(
        this.schema,
        typeof encoded === "string" ? JSON.parse(encoded) : encoded,
        owner,
      );
    }
    return encoded;
  }
}
