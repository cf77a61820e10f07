import { type Database, selectValues } from "./drivers.js";
import { type Duration, seconds } from "./duration.js";
import { explainMissingSchema } from "./install.js";
import { call, jsonb, type Sql, selectText, snakeCase, sql, text } from "./sql.js";
import { sqlstate } from "./worker/connection.js";
import type { Site } from "./worker/site.js";

/**
 * A queue's settings, as docs/sql.md describes them. One that you leave out stays as it is, and
 * `null` gives it the default of `pgaq.create_queue`.
 */
export interface QueueSettings {
  /** How many attempts a job gets before it is dead; 20 in a new queue. */
  maxAttempts?: number | null;
  /** The wait after the first failure; 1 s in a new queue. */
  retryDelay?: Duration | null;
  /** What multiplies the wait after each further failure; 2 in a new queue. */
  retryBackoff?: number | null;
  maxRetryDelay?: Duration | null;
  /** From 0 to 1: the share of a retry's wait that is left to chance. */
  retryJitter?: number | null;
  /** The most jobs that start in a `ratePeriod`, across all workers. */
  rateLimit?: number | null;
  ratePeriod?: Duration | null;
  /** The most jobs that run at once, across all workers. */
  maxRunning?: number | null;
  maxRunningPerTenant?: number | null;
  /** Whether tenants take turns. */
  fair?: boolean | null;
  /** How long `Pgaq.job` knows a finished job; a week in a new queue. */
  history?: Duration | null;
  retention?: Duration | null;
  holdLimit?: Duration | null;
  dedupWindow?: Duration | null;
  exceptionQueue?: string | null;
  discardUnrouted?: boolean | null;
  comment?: string | null;
  /** This and the rest cannot change once the queue exists. */
  multipleConsumers?: boolean;
  payloadType?: string;
  queueTable?: string;
  byPriority?: boolean;
  grouped?: boolean;
}

const DURATIONS = new Set<string>([
  "retryDelay",
  "maxRetryDelay",
  "ratePeriod",
  "history",
  "retention",
  "holdLimit",
  "dedupWindow",
] satisfies (keyof QueueSettings)[]);

const NO_RIGHT = "42501";

/** What a caller's transaction sees of a queue. */
interface Sighting {
  isFound: boolean;
  hasSnapshot: boolean;
  transaction: string;
}

/** A queue as the program wants it to be. */
export class Declaration {
  /** The call that makes it so. */
  readonly declaration: Sql;
  #exists = false;
  /** The callers' transactions that have created it, and that may yet roll back. */
  readonly #creators = new Set<string>();
  #creating: Promise<unknown> | undefined;

  constructor(
    readonly name: string,
    settings: QueueSettings,
    private readonly site: Site,
  ) {
    const inSql = Object.entries(settings).map(([setting, value]) => [
      snakeCase(setting),
      DURATIONS.has(setting) && value != null ? `${seconds(value).toFixed(6)} s` : value,
    ]);
    const named = { name: text(name), settings: jsonb(Object.fromEntries(inSql)) };
    this.declaration = call("declare_queue", named);
  }

  async declare(): Promise<void> {
    const { pool } = this.site.destination;
    await selectValues(pool, selectText(this.declaration)).catch(explainMissingSchema);
    this.#exists = true;
  }

  /** Makes a call about the queue, on the application's pool. */
  async call(about: Sql): Promise<void> {
    const { pool } = this.site.destination;
    await this.createIfMissing(pool);
    await selectValues(pool, selectText(about));
  }

  /**
   * The queue is created on a connection of our own. In the caller's transaction it could be rolled
   * back, and the caller may hold the pool's last connection. But above READ COMMITTED the caller
   * would not see it, so there it is created in that transaction after all.
   */
  async createIfMissing(db: Database): Promise<void> {
    if (this.#exists) {
      return;
    }
    const { isFound, hasSnapshot, transaction } = await this.#lookFrom(db);
    if (isFound) {
      this.#exists = !this.#creators.has(transaction);
    } else if (hasSnapshot) {
      await selectValues(db, selectText(this.declaration));
      this.#creators.add((await this.#lookFrom(db)).transaction);
    } else {
      this.#creating ??= this.#create();
      await this.#creating;
      this.#exists = true;
    }
  }

  async #lookFrom(db: Database): Promise<Sighting> {
    const look = sql`json_build_object(
      'isFound', exists (select from pgaq.queues where name = ${text(this.name)}),
      'hasSnapshot', current_setting('transaction_isolation') not like 'read %',
      'transaction', pg_current_xact_id()::text)`;
    const [sighting] = await selectValues(db, selectText(look)).catch(explainMissingSchema);
    return JSON.parse(sighting as string);
  }

  async #create(): Promise<void> {
    try {
      await this.site.use(({ connections }) => connections.alone(selectText(this.declaration)));
    } catch (error) {
      // The caller's own call will say whether the queue is missing, or the right to use it.
      if (sqlstate(error) !== NO_RIGHT) {
        throw error;
      }
    } finally {
      this.#creating = undefined;
    }
  }
}
