import pg from "pg";
import { selectValues } from "./drivers.js";
import type { Duration } from "./duration.js";
import { install, type Layers } from "./install.js";
import { Queue, type QueueOptions } from "./queue.js";
import { type JobAttempt, type JobStatus, readRecords } from "./record.js";
import { bigint, call, type Id, interval, selectText, text } from "./sql.js";
import { span } from "./worker/options.js";
import { type Logger, Site } from "./worker/site.js";

export interface PgaqOptions {
  /** Where workers report failed attempts and outages; the console by default. */
  logger?: Logger;
  /** Further servers, which workers try in turn when theirs is down or read-only. */
  standbys?: (string | pg.ClientConfig)[];
  /** How long a worker's own statement may go unanswered before it reconnects; 30 s by default. */
  responseTimeout?: Duration;
}

/** On a queue with several consumers, the one to ask about. */
interface Whose {
  consumer?: string;
}

/** pgaq in one database. */
export class Pgaq {
  /** The pool that you gave, or the one that was made from your URL or settings. */
  readonly pool: pg.Pool;
  readonly #ownsPool: boolean;
  readonly #site: Site;

  /** Without `database`, it connects as pg does, by the variables `PGHOST`, `PGUSER` and so on. */
  constructor(database: pg.Pool | pg.PoolConfig | string = {}, options: PgaqOptions = {}) {
    const { logger = console, standbys = [], responseTimeout = "30s" } = options;
    if (isPool(database)) {
      this.pool = database;
    } else {
      this.pool = new pg.Pool({ allowExitOnIdle: true, ...configOf(database) });
      // The pool has already replaced the idle connection that it tells of.
      this.pool.on("error", () => {});
    }
    this.#ownsPool = this.pool !== database;
    const destination = {
      pool: this.pool,
      standbys: standbys.map(configOf),
      responseTimeout: span("responseTimeout", responseTimeout, 1),
    };
    this.#site = new Site(destination, logger);
  }

  /** Installs or upgrades pgaq's schema. Any number of processes may call it at each start. */
  install(layers: Layers = {}): Promise<void> {
    return install(this.pool, layers);
  }

  /** Names a queue. The type of its payloads comes from `options.schema`, or is yours to give. */
  queue<Input = unknown, Output = Input>(
    name: string,
    options: QueueOptions<Input, Output> = {},
  ): Queue<Input, Output> {
    return new Queue(name, options, this.#site);
  }

  /** What has become of a job, or undefined if it is unknown or forgotten. */
  async job(id: Id, { consumer }: Whose = {}): Promise<JobStatus | undefined> {
    const statuses = await readRecords<JobStatus>(this.pool, call("job", { id: bigint(id) }));
    return statusFor(id, consumer, statuses);
  }

  /** As `job`, once the job has finished or `timeout` has passed. So check its `state`. */
  async waitForJob(id: Id, timeout: Duration, { consumer }: Whose = {}) {
    const named = { id: bigint(id), wait: interval(timeout), consumer: text(consumer) };
    const statuses = await readRecords<JobStatus>(this.pool, call("wait_for_job", named));
    return statusFor(id, consumer, statuses);
  }

  /** Each attempt at a job, with its times, worker and error. */
  attempts(id: Id): Promise<JobAttempt[]> {
    return readRecords(this.pool, call("job_attempts", { id: bigint(id) }));
  }

  /** Runs a finished job again, and gives the id to watch. */
  async rerun(id: Id, { consumer }: Whose = {}): Promise<string> {
    const rerun = call("rerun", { id: bigint(id), consumer: text(consumer) });
    const [next] = await selectValues(this.pool, selectText(rerun));
    return next as string;
  }

  /** Removes a schedule. */
  async unschedule(name: string): Promise<void> {
    await selectValues(this.pool, selectText(call("unschedule", { name: text(name) })));
  }

  /** Ends the pool, unless it is yours. Workers have their own connections, and their own `stop`. */
  async close(): Promise<void> {
    if (this.#ownsPool && !this.pool.ending) {
      await this.pool.end();
    }
  }
}

/** The application's pg may be another copy than ours, so `instanceof` would not do. */
function isPool(database: pg.Pool | pg.PoolConfig | string): database is pg.Pool {
  if (typeof database === "string" || "totalCount" in database) {
    return typeof database !== "string";
  }
  if (Object.getPrototypeOf(database) !== Object.prototype) {
    throw new TypeError(
      "Pgaq takes a pg.Pool, its settings or a URL. Give other clients to enqueue",
    );
  }
  return false;
}

function configOf(database: string | pg.PoolConfig): pg.PoolConfig {
  return typeof database === "string" ? { connectionString: database } : database;
}

function statusFor(id: Id, consumer: string | undefined, statuses: JobStatus[]) {
  if (consumer === undefined && statuses.length > 1) {
    throw new Error(`job ${id} has several consumers: name one as \`consumer\``);
  }
  return statuses.find((status) => consumer === undefined || status.consumer === consumer);
}
