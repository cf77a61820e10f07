import pg from "pg";
import { join, raw, type Sql } from "../sql.js";
import { atMost } from "./bell.js";

/** How long a connection may take to close politely. */
const GOODBYE = 500;

/** SQLSTATEs and their classes: lost, rolled back, out of resources, no lock, cancelled, read-only. */
const TRANSIENT = ["08", "57P", "40", "53", "55P03", "57014", "25006", "25P03", "25P04"];

/** The worker reads every value as text, whatever parsers the application has given pg. */
const AS_TEXT = { getTypeParser: () => (value: string) => value } as pg.CustomTypesConfig;

export type Row = Record<string, string | null>;

/** The database could not be reached, or did not answer. */
export class ConnectionError extends Error {
  override name = "ConnectionError";
}

export function sqlstate(error: unknown): string | undefined {
  return error instanceof pg.DatabaseError ? error.code : undefined;
}

/** Whether the same call may work later, on a new connection. */
export function isTransient(error: unknown): boolean {
  const code = sqlstate(error);
  return error instanceof ConnectionError || TRANSIENT.some((start) => code?.startsWith(start));
}

/** Runs statements in one round trip, and gives the rows of each. */
export function queryAsText(client: pg.ClientBase | pg.Pool, statements: Sql[]): Promise<Row[][]> {
  const query = { text: join(statements, "; ").withLiterals(), types: AS_TEXT };
  // With pg's own promise, every row stays in memory until the next full garbage collection.
  return new Promise((resolve, reject) => {
    client.query<Row>(query, (error, results) =>
      error ? reject(error) : resolve([results].flat().map((result) => result.rows)),
    );
  });
}

/** A connection of the worker's own. It is cut if the database leaves a statement unanswered. */
export class Connection {
  readonly client: pg.Client;
  /** Why the connection is of no more use. */
  lost: Error | undefined;
  onLost: ((reason: Error) => void) | undefined;
  /** Whether the database's encoding lacks some characters. */
  isNarrow = false;

  constructor(
    config: pg.ClientConfig,
    readonly responseTimeout: number,
  ) {
    this.client = new pg.Client(config);
    this.client.on("error", (error) => this.cut(classify(error)));
  }

  /** Connects, and has the application's `prepare` set the session up. */
  async open(prepare: (client: pg.Client) => unknown): Promise<void> {
    await this.#inTime(this.client.connect(), this.responseTimeout);
    const [server] = await this.alone(
      raw(`select current_setting('transaction_read_only') = 'on' as is_read_only,
             getdatabaseencoding() not in ('UTF8', 'SQL_ASCII') as is_narrow`),
    );
    // After a failover, the first host that answers may be the old primary.
    if (server?.is_read_only === "t") {
      throw new ConnectionError(`the server at ${this.client.host} is read-only`);
    }
    this.isNarrow = server?.is_narrow === "t";
    await prepare(this.client);
  }

  /** As `queryAsText`, within a time limit. */
  async run(statements: Sql[], limit = Infinity): Promise<Row[][]> {
    return this.#inTime(
      queryAsText(this.client, statements),
      Math.min(limit, this.responseTimeout),
    );
  }

  /** Runs a statement in a transaction of its own, at READ COMMITTED. */
  async alone(statement: Sql, limit?: number): Promise<Row[]> {
    const [, rows] = await this.run([READ_COMMITTED, statement], limit);
    return rows ?? [];
  }

  /** Closes the socket at once. The server rolls back, and every pending query fails. */
  cut(reason: Error): void {
    if (!this.lost) {
      this.lost = reason;
      this.onLost?.(reason);
    }
    this.client.connection.stream.destroy();
  }

  async close(): Promise<void> {
    const closed = new ConnectionError("the connection was closed");
    if (!this.lost) {
      this.lost = closed;
      await atMost(GOODBYE, this.client.end());
    }
    this.cut(closed);
  }

  async #inTime<T>(work: Promise<T>, limit: number): Promise<T> {
    const silent = () => new ConnectionError(`the database did not answer within ${limit} ms`);
    const timer = setTimeout(() => this.cut(silent()), limit);
    try {
      return await work;
    } catch (error) {
      throw error instanceof pg.DatabaseError ? error : (this.lost ?? classify(error));
    } finally {
      clearTimeout(timer);
    }
  }
}

/** Statements that are sent together share a transaction, so this sets the level of the rest. */
export const READ_COMMITTED = raw("set transaction isolation level read committed");

/** What the server did not say itself is a fault of the network. */
function classify(error: unknown): Error {
  if (error instanceof pg.DatabaseError) {
    return error;
  }
  // When all addresses of a host refuse, Node gives an error with a code and no message.
  const { message, code } = error as NodeJS.ErrnoException;
  return new ConnectionError(message || code, { cause: error });
}
