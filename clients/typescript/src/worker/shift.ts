import { Interrupted, type Job, Snooze } from "../job.js";
import { call, type Sql, selectText, text } from "../sql.js";
import { traceProcess } from "../tracing.js";
import type { Attempt } from "./attempt.js";
import { Bell, Latch } from "./bell.js";
import { isTransient, sqlstate } from "./connection.js";
import type { Connections } from "./connections.js";
import type { Watcher } from "./listener.js";
import type { Settings } from "./options.js";
import { Pace } from "./pace.js";
import { describeError, type Outcome, returned } from "./protocol.js";
import type { Links, Logger } from "./site.js";

const STOPPED_FOR_DEQUEUE = "AQ004";

/** What a worker has done. */
export interface Summary {
  processed: number;
  /** Attempts, so a job that was tried three times may count three times. */
  failed: number;
}

/** The state of a running worker, and what its three kinds have in common. */
export class Shift implements Watcher {
  readonly summary: Summary = { processed: 0, failed: 0 };
  /** Rung when there may be something to do. */
  readonly bell = new Bell();
  readonly connections: Connections;
  readonly pace: Pace;
  channel = "";
  isRing = false;
  /** Whether the handlers' transactions are. */
  isSerializable = false;
  /** Whether a job's transaction waits for its first use; see late-start.ts. */
  startsLate = false;
  isIdle = false;
  /** Take no more jobs. */
  isStopping = false;
  /** The worker has said that it is done, even if the database has left something unanswered. */
  isOver = false;
  readonly stopping = new Latch();
  readonly halted = new Latch();
  /** The first error that waiting cannot cure. */
  fatal: { error: unknown } | undefined;

  readonly #stopBell = new Bell();
  readonly #running = new Set<Attempt>();
  #shutdown: Interrupted | undefined;

  constructor(
    readonly queue: string,
    readonly settings: Settings,
    links: Links,
    readonly logger: Logger,
  ) {
    this.connections = links.connections;
    this.pace = new Pace(settings.pollInterval, (idle) => links.listener.setIdle(this, idle));
  }

  stop(): void {
    if (!this.isStopping) {
      this.isStopping = true;
      this.stopping.open();
      this.#stopBell.ring();
      this.bell.ring();
    }
  }

  /** Stops, and waits for no handler. */
  halt(): void {
    this.stop();
    this.halted.open();
    this.#shutdown ??= new Interrupted(
      "shutdown",
      "the worker shut down before the handler finished",
    );
    for (const attempt of this.#running) {
      attempt.interrupt(this.#shutdown);
    }
  }

  /** A pause that only a stop cuts short. */
  async rest(duration: number): Promise<void> {
    await this.#stopBell.wait(duration);
  }

  /** Runs a handler within the worker's limits. It never throws. */
  async attempt(
    attempt: Attempt,
    subject: Job | Job[],
    handler: () => Promise<unknown>,
  ): Promise<Outcome> {
    const { timeout, consumer } = this.settings;
    const timeOut = () =>
      attempt.interrupt(new Interrupted("timeout", `the handler timed out after ${timeout} ms`));
    const timer = timeout === undefined ? undefined : setTimeout(timeOut, timeout);
    if (this.#shutdown) {
      attempt.interrupt(this.#shutdown);
    }
    this.#running.add(attempt);
    try {
      return returned(
        await traceProcess(this.queue, consumer, subject, () => attempt.run(handler)),
      );
    } catch (error) {
      return { ok: false, error };
    } finally {
      clearTimeout(timer);
      this.#running.delete(attempt);
    }
  }

  /** Counts an outcome that is final, and logs it if it is a failure. */
  count(job: Job, outcome: Outcome): void {
    if (outcome.ok) {
      this.summary.processed++;
    } else if (!(outcome.error instanceof Snooze)) {
      this.summary.failed++;
      this.#tellFailure(job, outcome.error);
    }
  }

  /** Logs an error that may pass, and stops the worker on any other. */
  report(error: unknown): void {
    const isPaused = sqlstate(error) === STOPPED_FOR_DEQUEUE && !this.settings.drain;
    if (isTransient(error) || isPaused) {
      this.warn(`${describeError(error)}; trying again`);
      this.connections.dropSpare();
    } else {
      this.fatal ??= { error };
      this.stop();
    }
  }

  warn(message: string): void {
    this.logger.warn(`pgaq: queue "${this.queue}": ${message}`);
  }

  /** Whether some job is with another worker or waits for a retry, and so may still come here. */
  async hasUnfinished(): Promise<boolean> {
    if (!this.settings.awaitRetries) {
      return false;
    }
    const [row] = await this.connections.alone(selectText(this.call("has_unfinished")));
    return row?.value === "true";
  }

  /** A call that names the worker's queue and consumer. */
  call(name: string, named?: Record<string, Sql | undefined>): Sql {
    const consumer = text(this.settings.consumer);
    return call(name, { queue: text(this.queue), consumer, ...named });
  }

  #tellFailure(job: Job, error: unknown): void {
    const { onFailure } = this.settings;
    if (onFailure) {
      const notify = async () => onFailure(error, job);
      notify().catch((fault) => this.warn(`onFailure failed: ${describeError(fault)}`));
      return;
    }
    const frames = error instanceof Error ? error.stack?.match(/\n +at .*/g) : undefined;
    const details = describeError(error) + (frames?.join("") ?? "");
    this.warn(`job ${job.id} failed its attempt ${job.attempt}: ${details}`);
  }
}
