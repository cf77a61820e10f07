import assert from "node:assert/strict";
import { after, describe, it } from "node:test";
import { PrismaPg } from "@prisma/adapter-pg";
import { PrismaClient } from "@prisma/client";
import { drizzle } from "drizzle-orm/node-postgres";
import { integer, pgTable, text } from "drizzle-orm/pg-core";
import { drizzle as drizzleOnPostgresJs } from "drizzle-orm/postgres-js";
import { CamelCasePlugin, Kysely, PostgresDialect } from "kysely";
import type pg from "pg";
import type { Database } from "pgaq";
import postgres from "postgres";
import { column, effects, newQueue, pool, url } from "./kit.js";

interface Effect {
  queue: string;
  n: number;
}

const effectsTable = pgTable("effects", { queue: text(), n: integer() });
const kysely = (pool: pg.Pool) =>
  new Kysely<{ effects: Effect }>({
    dialect: new PostgresDialect({ pool }),
    plugins: [new CamelCasePlugin()],
  });
const prisma = (pool: pg.Pool) => new PrismaClient({ adapter: new PrismaPg(pool) });

type Work = (tx: Database) => Promise<void>;

describe("enqueue in a transaction of", () => {
  const [sql, sqlForDrizzle] = [postgres(url, { transform: postgres.camel }), postgres(url)];
  after(() => Promise.all([sql.end(), sqlForDrizzle.end()]));

  const transactions: Record<string, (work: Work) => Promise<unknown>> = {
    "postgres.js": (work) => sql.begin(work),
    "Drizzle on pg": (work) => drizzle(pool).transaction(work),
    "Drizzle on postgres.js": (work) => drizzleOnPostgresJs(sqlForDrizzle).transaction(work),
    Kysely: (work) => kysely(pool).transaction().execute(work),
    Prisma: (work) => prisma(pool).$transaction(work, { maxWait: 60_000, timeout: 60_000 }),
  };
  for (const [name, transaction] of Object.entries(transactions)) {
    it(name, async () => {
      const queue = newQueue<unknown>();
      const sent = [{ snake_case: "it's \\ $1 ✓" }, "2030-01-01T00:00:00Z", [1]] as const;
      let ids: unknown[] = [];
      const send: Work = async (tx) => {
        const first = await queue.enqueue(tx, sent[0], { delay: "1m", priority: -1, task: "t" });
        const dependsOn = [first as string];
        ids = [first, ...(await queue.enqueueBatch(tx, sent.slice(1), { dependsOn }))];
      };
      const undone = transaction((tx) => send(tx).then(() => Promise.reject(new Error("undo"))));
      await assert.rejects(undone, /undo/);
      await transaction(send);
      const stored = await column(
        "select json_build_array(id::text, payload) from pgaq.messages($1)",
        queue.name,
      );
      assert.deepEqual(
        stored,
        sent.map((payload, i) => [ids[i], payload]),
      );
    });
  }
});

describe("a handler's writes commit with its job, through", () => {
  function check<Db>(
    name: string,
    db: (pool: pg.Pool) => Db,
    write: (db: Db, plain: Effect, nested: Effect) => Promise<unknown>,
  ) {
    it(name, async () => {
      const queue = newQueue();
      await queue.enqueueBatch(pool, [1, 2, 3, 4]);
      await queue.work({ db, drain: true, concurrency: 2 }, async (job) => {
        const n = job.payload;
        await write(job.db, { queue: queue.name, n }, { queue: queue.name, n: n * 10 });
        assert.ok(n % 2 === 0);
      }).done;
      assert.deepEqual(await effects(queue), [2, 4, 20, 40]);
    });
  }

  check(
    "Drizzle",
    (pool) => drizzle(pool),
    async (db, plain, nested) => {
      await db.insert(effectsTable).values(plain);
      await db.transaction((tx) => tx.insert(effectsTable).values(nested));
    },
  );
  check("Kysely", kysely, async (db, plain, nested) => {
    await db.insertInto("effects").values(plain).execute();
    await db.transaction().execute((tx) => tx.insertInto("effects").values(nested).execute());
  });
  check("Prisma", prisma, async (db, plain, nested) => {
    await db.effect.create({ data: plain });
    assert.deepEqual(await db.effect.findUnique({ where: { queue_n: plain } }), plain);
    await db.$transaction((tx) => tx.effect.create({ data: nested }), {
      maxWait: 60_000,
      timeout: 60_000,
    });
  });
});
