// Runs a statement on whatever the caller uses to reach PostgreSQL. Each is known by its shape, so
// that none has to be installed.

import type { Sql } from "./sql.js";

// The parameters are `never` because each library declares its own types for them.
type Method = (...parameters: never[]) => unknown;

/**
 * A connection, a pool or a transaction of pg, postgres.js, Drizzle, Kysely or Prisma. A call that
 * is given a transaction takes effect when that commits.
 */
export type Database =
  | { query: Method }
  | { unsafe: Method }
  | { execute: Method; transaction: Method }
  | { executeQuery: Method }
  | { $queryRawUnsafe: Method };

type Rows = { value: string | null }[];
type Answer = Promise<Rows | { rows: Rows }>;

interface Methods {
  $queryRawUnsafe?(text: string, ...values: string[]): Answer;
  unsafe?(text: string, values: string[]): Answer;
  executeQuery?(compiled: object): Answer;
  execute?(wrapper: object): Answer;
  query?(text: string, values: string[]): Answer;
}

/** The column `value` of each row. Errors are the driver's own. */
export async function selectValues(db: Database, statement: Sql): Promise<(string | null)[]> {
  const { text, values } = statement.withParameters();
  const answer = await send(db as Methods, text, values);
  return Array.from(Array.isArray(answer) ? answer : answer.rows, (row) => row.value);
}

function send(db: Methods | undefined, text: string, values: string[]): Answer {
  // Prisma goes first: an application's models become properties of it, under any name.
  if (db?.$queryRawUnsafe) {
    return db.$queryRawUnsafe(text, ...values);
  }
  // postgres.js
  if (db?.unsafe) {
    return db.unsafe(text, values);
  }
  // Kysely
  if (db?.executeQuery) {
    const query = { kind: "RawNode", sqlFragments: [text], parameters: [] };
    return db.executeQuery({ sql: text, parameters: values, query, queryId: { queryId: "pgaq" } });
  }
  // Drizzle
  if (db?.execute) {
    return db.execute({ getSQL: () => ({ toQuery: () => ({ sql: text, params: values }) }) });
  }
  // pg
  if (db?.query) {
    return db.query(text, values);
  }
  throw new TypeError(
    "the first argument must be a client, a pool or a transaction " +
      "of pg, postgres.js, Drizzle, Kysely or Prisma",
  );
}
