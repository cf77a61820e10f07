import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertEnqueued, assertNotEnqueued, enqueued, reset, runJobs } from "pgaq/testing";
import { effects, inTransaction, newQueue, payloads, pool, write } from "./kit.js";

describe("the test helpers", () => {
  it("find a job by its task and a part of its payload", async () => {
    const queue = newQueue<unknown>();
    const receipt = queue.task<{ order: number; to: string }>("receipt");
    await assertNotEnqueued(pool, queue);
    const id = await receipt.enqueue(pool, { order: 1, to: "ada" }, { delay: "1h" });
    await queue.enqueue(pool, { order: 2 });

    assert.equal((await assertEnqueued(pool, receipt, { order: 1 })).id, id);
    await assertEnqueued(pool, queue, { order: 2 });
    await assert.rejects(
      assertEnqueued(pool, receipt, { order: 2 }),
      /no job with .*order: 2.*ada/,
    );
    await assert.rejects(assertNotEnqueued(pool, receipt, { to: "ada" }), /has a job/);
    await reset(pool);
    assert.deepEqual(await enqueued(pool, queue), []);
  });

  it("run jobs inline, in a transaction that the test rolls back", async () => {
    const queue = newQueue();
    await inTransaction("rollback", async (client) => {
      await queue.enqueue(client, 2);
      const ran = await runJobs(client, queue, async (job) => {
        await job.progress("begun");
        await write(job.client, queue, job.payload);
        if (job.payload > 1) {
          await queue.enqueue(job.client, job.payload - 1);
        }
        return job.payload;
      });
      assert.deepEqual(
        ran.map(({ result, progress }) => [result, ...progress]),
        [
          [2, "begun"],
          [1, "begun"],
        ],
      );
    });
    assert.deepEqual([await effects(queue), await payloads(queue)], [[], []]);
  });

  it("commit outside a transaction, and throw a handler's error", async () => {
    const queue = newQueue();
    const count = queue.task<number>("count");
    await count.enqueueBatch(pool, [1, 2]);
    const handler = count.handle(async (job) => {
      await write(job.client, queue, job.payload);
      assert.ok(job.payload < 2, "too large");
    });
    const client = await pool.connect();
    await assert.rejects(runJobs(client, queue, [handler]), /too large/);
    client.release();
    assert.deepEqual(await effects(queue), [1]);
  });
});
