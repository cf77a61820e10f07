// What a handler gets in place of the worker's connection.

import { AsyncLocalStorage } from "node:async_hooks";
import pg from "pg";

const BEGIN = /^\s*(?:begin(?:\s+(?:work|transaction))?|start\s+transaction)\b([^;]*);?\s*$/i;
const END = /^\s*(commit|end|rollback|abort)(\s+(work|transaction))?\s*;?\s*$/i;

/**
 * A client that lasts for one handler. A handler that has timed out runs on, and with the real
 * client it would write in the next job's transaction.
 */
export class Loan {
  readonly client: pg.PoolClient;
  #isOver = false;
  /** How many transactions the handler has open. */
  #depth = 0;

  constructor(real: pg.ClientBase, beforeUse?: () => void) {
    const query = (statement: unknown, ...rest: unknown[]) => {
      try {
        const admitted = this.#admit(statement);
        beforeUse?.();
        return Reflect.apply(real.query, real, [admitted, ...rest]);
      } catch (error) {
        const callback = rest.at(-1);
        return typeof callback === "function" ? callback(error) : Promise.reject(error);
      }
    };
    const own: Record<PropertyKey, unknown> = { __proto__: null, query, release: () => {} };
    this.client = new Proxy(real, {
      get: (target, name) => own[name] ?? Reflect.get(target, name),
    }) as pg.PoolClient;
  }

  end(): void {
    this.#isOver = true;
  }

  /** ORMs begin and commit by themselves. That must not end the transaction that holds the job. */
  #admit(statement: unknown): unknown {
    if (this.#isOver) {
      throw new Error("the job has ended, and its transaction with it");
    }
    const text = typeof statement === "string" ? statement : (statement as pg.QueryConfig)?.text;
    const modes = BEGIN.exec(text)?.[1]?.trim();
    if (modes !== undefined) {
      this.#depth++;
      // The server refuses another isolation level than the job's. To ignore it would be unsafe.
      return modes ? `savepoint pgaq_nested; set transaction ${modes}` : "savepoint pgaq_nested";
    }
    const ending = END.exec(text)?.[1]?.toLowerCase();
    if (ending === undefined) {
      return statement;
    }
    if (this.#depth === 0) {
      throw new Error(`a handler cannot ${ending} the job's transaction: return, or throw`);
    }
    this.#depth--;
    const keeps = ending === "commit" || ending === "end";
    return keeps ? "release pgaq_nested" : "rollback to pgaq_nested; release pgaq_nested";
  }
}

const currentLoan = new AsyncLocalStorage<Loan>();

/** A pool whose one connection is the loan of the handler that calls it. */
class JobPool extends pg.Pool {
  constructor() {
    super();
    const client = async () => {
      const loan = currentLoan.getStore();
      if (!loan) {
        throw new Error("a job's db can be used only by its handler");
      }
      return loan.client;
    };
    const query = async (...parameters: unknown[]) =>
      Reflect.apply((await client()).query, undefined, parameters);
    Object.assign(this, { connect: client, query });
  }
}

/**
 * The application's ORM, for handlers. One for each job would be slow to build. One for all would
 * mix their transactions, since Prisma merges queries that are made at the same moment.
 */
export class Orms {
  readonly #built = new WeakMap<pg.ClientBase, unknown>();

  constructor(private readonly build: ((pool: pg.Pool) => unknown) | undefined) {}

  /** Calls `handler` with an ORM that works through `loan`. */
  lend<T>(real: pg.ClientBase, loan: Loan, handler: (db: unknown) => Promise<T>): Promise<T> {
    if (!this.build) {
      return handler(undefined);
    }
    if (!this.#built.has(real)) {
      this.#built.set(real, this.build(new JobPool()));
    }
    return currentLoan.run(loan, handler, this.#built.get(real));
  }
}
