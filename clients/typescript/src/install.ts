// Installs and upgrades the SQL engine. The script is the one that `pgaq install --print` gives.

import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";

export interface Layers {
  /** Also DBMS_AQ, DBMS_AQADM and Oracle's views. `install` upgrades them wherever they are. */
  oracle?: boolean;
}

/** The files that are statements of their own. All others go into the first of these. */
const STATEMENTS = ["install/main.sql", "install/sweep.sql", "install/uninstall.sql"];

/** Rather than make calls wait long for a lock, an upgrade fails with one of these. */
const LOST_A_LOCK = ["55P03", "40P01"];
const PAUSES = [200, 400, 800, 1600, 3200];

const NO_SUCH_SCHEMA = "3F000";
const NO_SUCH_TABLE = "42P01";
const NO_SUCH_FUNCTION = "42883";

/** The SQL is large, so only a program that installs it loads it. */
async function scripts({ oracle }: Layers): Promise<{ main: string; sweep: string }> {
  const { files, version } = await import("./engine.js");
  const entries = Object.entries(files)
    .filter(([path]) => !STATEMENTS.includes(path) && (oracle || !path.startsWith("oracle/")))
    .map(([path, text]) => `\n['${path}', $pgaq_file$\n${text}$pgaq_file$]`);
  const main = (files["install/main.sql"] as string)
    .replace(":version", `'${version}'`)
    // A function, since `$` has a meaning in a replacement text.
    .replace(":files", () => entries.join(",\n"));
  return { main, sweep: files["install/sweep.sql"] as string };
}

/** SQL that installs or upgrades pgaq inside the transaction of a migration tool. */
export async function migrationScript(layers: Layers = {}): Promise<string> {
  const { main, sweep } = await scripts(layers);
  return main + sweep;
}

export async function install(pool: pg.Pool, layers: Layers): Promise<void> {
  const hasOracle = await pool.query("select from pg_namespace where nspname = 'pgaq_oracle'");
  const { main, sweep } = await scripts({ oracle: layers.oracle || hasOracle.rows.length > 0 });
  await runPatiently(pool, main);

  // One sweep drops only so many retired functions, so it is repeated until it drops none.
  const countFunctions = async () =>
    Number((await pool.query("select count(*) from pg_catalog.pg_proc")).rows[0].count);
  let before: number;
  do {
    before = await countFunctions();
    await runPatiently(pool, sweep);
  } while ((await countFunctions()) < before);
}

async function runPatiently(pool: pg.Pool, statement: string): Promise<void> {
  // An installer that has waited for another must see what that one did. And the install is one
  // statement, which may outlast a limit that was meant for queries.
  const begin = "begin isolation level read committed; set local statement_timeout = 0;";
  for (let failures = 0; ; failures++) {
    try {
      // After an error the pool closes the connection, and so ends the transaction.
      await pool.query(`${begin}\n${statement}commit;`);
      return;
    } catch (error) {
      const pause = PAUSES[failures];
      if (pause === undefined || !LOST_A_LOCK.includes(codeOf(error))) {
        throw error;
      }
      await sleep(pause * (1 + Math.random()));
    }
  }
}

/** For the `catch` of a program's first call to pgaq. */
export function explainMissingSchema(cause: unknown): never {
  if ([NO_SUCH_SCHEMA, NO_SUCH_TABLE, NO_SUCH_FUNCTION].includes(codeOf(cause))) {
    const remedy = "call install(), or run `pgaq install`";
    const message = `this database has no pgaq, or an older one than this package: ${remedy}`;
    throw Object.assign(new Error(message, { cause }), { code: "AQ020" });
  }
  throw cause;
}

function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | undefined)?.code);
}
