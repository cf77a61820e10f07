import assert from "node:assert/strict";
import { after, describe, it } from "node:test";
import { type Handler, type InTransaction, Pgaq } from "pgaq";
import {
  column,
  deadErrors,
  effects,
  logger,
  pgaq,
  pool,
  range,
  until,
  untilInterrupted,
  url,
  write,
} from "./kit.js";

describe("where the default is SERIALIZABLE, a transactional handler", () => {
  const options = "-c default_transaction_isolation=serializable";
  const strict = new Pgaq({ connectionString: url, options }, { logger });
  after(() => strict.close());
  let queues = 0;

  async function oneJob(handler: Handler<number, InTransaction>) {
    const queue = strict.queue<number>(`strict${++queues}`, { maxAttempts: 1 });
    const id = (await queue.enqueue(pool, 1)) as string;
    const worker = queue.work({ drain: true }, async (job) => {
      await write(job.client, queue, 1);
      return handler(job);
    });
    await worker.done;
    return { ...(await pgaq.job(id)), effects: await effects(queue) };
  }

  it("that touches no table loses no attempt", async () => {
    const queue = strict.queue<number>("untouched", { maxAttempts: 1 });
    await queue.enqueueBatch(pool, range(40));
    let begun = 0;
    const summary = await queue.work({ concurrency: 4, drain: true }, async ({ payload }) => {
      const round = Math.ceil(++begun / 4);
      await until(() => begun >= round * 4);
      assert.notEqual(payload, 7, "seven");
    }).done;
    assert.deepEqual(summary, { processed: 39, failed: 1 });
    assert.deepEqual(await deadErrors(queue), ["AssertionError: seven"]);
  });

  it("writes at that level, and commits with its job", async () => {
    const level = "select current_setting('transaction_isolation') as level";
    const job = await oneJob(async ({ client }) => (await client.query(level)).rows[0].level);
    assert.deepEqual([job.state, job.result, job.effects], ["processed", "serializable", [1]]);
  });

  it("has its writes undone if it fails, or if the commit does", async () => {
    const thrown = await oneJob(() => Promise.reject(new Error("no")));
    assert.deepEqual([thrown.state, thrown.lastError, thrown.effects], ["dead", "no", []]);
    const refused = await oneJob(async ({ client }) => {
      await client.query("insert into deferred values (1), (1)");
    });
    assert.deepEqual([refused.state, refused.attempts, refused.effects], ["dead", 1, []]);
    assert.match(refused.lastError ?? "", /duplicate key/);
  });

  it("cannot write once its job is gone", async () => {
    const queue = strict.queue<number>("gone", { maxAttempts: 1 });
    await queue.enqueue(pool, 1);
    const summary = await queue.work({ drain: true }, async (job) => {
      await queue.cancel(pool, job.id, { running: true });
      await write(job.client, queue, 1);
    }).done;
    assert.deepEqual([summary.processed, await effects(queue)], [0, []]);
  });

  it("keeps its job for as long as it runs", async (test) => {
    test.mock.timers.enable({ apis: ["setInterval"] });
    const queue = strict.queue<number>("long", { maxAttempts: 1 });
    await queue.enqueue(pool, 1);
    const readyAt = async () =>
      String(await column("select ready_at::text from pgaq.messages('long')"));
    const summary = await queue.work({ drain: true }, async (job) => {
      const before = await readyAt();
      test.mock.timers.tick(10_000);
      await until(async () => (await readyAt()) !== before);
      await queue.cancel(pool, job.id, { running: true });
      test.mock.timers.tick(10_000);
      await untilInterrupted(job).catch(() => {});
    }).done;
    assert.deepEqual(summary, { processed: 0, failed: 1 });
  });
});
