// Workers open connections of their own, set up as those of the application's pool. If they
// borrowed from that pool, handlers that use it too could wait for each other for ever.

import { basename } from "node:path";
import type pg from "pg";
import type { Sql } from "../sql.js";
import { Connection, ConnectionError, type Row } from "./connection.js";

export interface Destination {
  pool: pg.Pool;
  /** Tried in turn when the pool's host is down or read-only. */
  standbys: pg.ClientConfig[];
  responseTimeout: number;
}

export class Connections {
  /** Whether the database's encoding lacks some characters. */
  isNarrow = false;
  readonly #destination: Destination;
  readonly #hosts: pg.ClientConfig[];
  /** The host that last worked. */
  #primary = 0;
  /** The last used is the next, so an idle worker keeps to one. */
  #spare: Connection[] = [];
  readonly #open = new Set<Connection>();
  #isClosed = false;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(destination: Destination) {
    const { options } = destination.pool;
    // The pool keeps the password out of a copy's reach.
    const own = { ...options, ...(options.password && { password: options.password }) };
    const name = `pgaq ${basename(process.argv[1] ?? "node")} ${process.pid}`;
    this.#destination = destination;
    this.#hosts = [own, ...destination.standbys].map((host) => ({
      fallback_application_name: name,
      ...host,
    }));
  }

  async get(): Promise<Connection> {
    for (let spare = this.#spare.pop(); spare; spare = this.#spare.pop()) {
      if (!spare.lost) {
        return spare;
      }
    }
    return this.connect();
  }

  /** Takes back a connection that has no open transaction. */
  put(connection: Connection): void {
    this.#spare.push(connection);
  }

  /** Runs a statement in a transaction of its own, on any connection. */
  async alone(statement: Sql, limit?: number): Promise<Row[]> {
    const connection = await this.get();
    try {
      return await connection.alone(statement, limit);
    } finally {
      this.put(connection);
    }
  }

  /** As `alone`, but after the calls before it, so that any number need one connection. */
  inTurn(statement: Sql): Promise<Row[]> {
    const rows = this.#lastTurn.then(() => this.alone(statement));
    this.#lastTurn = rows.catch(() => {});
    return rows;
  }

  async connect(): Promise<Connection> {
    const first = this.#primary;
    let failure: unknown = new ConnectionError("the worker has stopped");
    for (let tried = 0; tried < this.#hosts.length && !this.#isClosed; tried++) {
      const host = (first + tried) % this.#hosts.length;
      const connection = new Connection(this.#hosts[host] ?? {}, this.#destination.responseTimeout);
      this.#open.add(connection);
      connection.client.once("end", () => this.#open.delete(connection));
      try {
        await connection.open((client) => this.#prepare(client));
        this.#primary = host;
        this.isNarrow = connection.isNarrow;
        return connection;
      } catch (error) {
        failure = error;
        void connection.close();
      }
    }
    throw failure;
  }

  /** What broke one connection has probably broken the spare ones. */
  dropSpare(): void {
    for (const connection of this.#spare.splice(0)) {
      void connection.close();
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#open].map((connection) => connection.close()));
  }

  /** Applications set their search path or role in these two hooks, and handlers rely on that. */
  async #prepare(client: pg.Client): Promise<void> {
    const { pool } = this.#destination;
    await pool.options.onConnect?.(client);
    pool.emit("connect", client);
  }
}
