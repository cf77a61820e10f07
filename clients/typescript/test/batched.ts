import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { z } from "zod";
import { column, deadErrors, effects, newQueue, pool, range, until, write } from "./kit.js";

describe("a batched worker", () => {
  it("finds the jobs that fail, and charges no other", async () => {
    const queue = newQueue<unknown>();
    const count = queue.task("count", { schema: z.number() });
    await count.enqueueBatch(pool, range(20));
    await queue.enqueue(pool, "twenty", { task: "count" });
    const sizes: number[] = [];
    const summary = await queue.workBatches({ drain: true }, [
      count.handleBatch(async (jobs, { client }) => {
        sizes.push(jobs.length);
        for (const { payload } of jobs) {
          await write(client, queue, payload);
          assert.ok(payload !== 3, "three");
          if (payload === 11) {
            await client.query("insert into deferred values (11), (11)");
          }
        }
      }),
    ]).done;
    assert.deepEqual([summary, sizes[0]], [{ processed: 18, failed: 3 }, 20]);
    assert.deepEqual(
      await effects(queue),
      range(20).filter((n) => n !== 3 && n !== 11),
    );
    assert.match((await deadErrors(queue)).join("|"), /three\|duplicate key.*\|PayloadError/);
  });

  it("hands each task its own jobs", async () => {
    const queue = newQueue();
    await queue.enqueueBatch(pool, range(5), (n) => ({ task: n % 2 ? "odd" : "even" }));
    const batches: unknown[] = [];
    const handlers = ["even", "odd"].map((name) =>
      queue.task(name).handleBatch((jobs) => batches.push([name, ...jobs.map((j) => j.payload)])),
    );
    await queue.workBatches({ drain: true }, handlers).done;
    assert.deepEqual(batches, [
      ["even", 0, 2, 4],
      ["odd", 1, 3],
    ]);
  });

  it("gives every job its attempts when all of them fail", async () => {
    const queue = newQueue({ maxAttempts: 2 });
    await queue.enqueueBatch(pool, range(12));
    const worker = queue.workBatches({ drain: true, batchSize: 5, concurrency: 2 }, () => {
      throw new Error("down");
    });
    assert.deepEqual(await worker.done, { processed: 0, failed: 24 });
    assert.deepEqual(await deadErrors(queue), Array(12).fill("down"));
  });

  it("gives a failed batch back uncharged at a stop", async () => {
    const queue = newQueue();
    await queue.enqueueBatch(pool, range(4));
    let hasBegun = false;
    const worker = queue.workBatches({ grace: 0 }, () => {
      hasBegun = true;
      return new Promise(() => {});
    });
    await until(() => hasBegun);
    await worker.stop();
    const attempts = () =>
      column("select attempts from pgaq.messages($1) where state = 'ready'", queue.name);
    assert.deepEqual(await attempts(), [0, 0, 0, 0]);
  });
});
