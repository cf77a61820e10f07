import assert from "node:assert/strict";
import { describe, it } from "node:test";
import type { Interrupted } from "pgaq";
import {
  column,
  deadErrors,
  effects,
  inTransaction,
  newQueue,
  pgaq,
  pool,
  range,
  until,
  untilInterrupted,
  write,
} from "./kit.js";

describe("a leased worker", () => {
  it("runs each job once, and no more at a time than it may", async () => {
    const queue = newQueue();
    await queue.enqueueBatch(pool, range(200));
    const seen: number[] = [];
    let [running, most] = [0, 0];
    const options = { concurrency: 5, prefetch: 30, drain: true };
    const summary = await queue.workLeased(options, async (job) => {
      most = Math.max(most, ++running);
      await new Promise(setImmediate);
      seen.push(job.payload);
      running--;
    }).done;
    assert.deepEqual([summary, most, seen], [{ processed: 200, failed: 0 }, 5, range(200)]);
  });

  it("reports progress, and stops a job that is cancelled", async () => {
    const queue = newQueue();
    const id = (await queue.enqueue(pool, 1)) as string;
    let reason: Interrupted | undefined;
    const worker = queue.workLeased({ drain: true }, async ({ progress, signal }) => {
      signal.addEventListener("abort", () => {
        reason = signal.reason;
      });
      await until(() => progress({ pages: 12 }));
    });
    await until(async () => (await pgaq.job(id))?.progress);
    assert.equal(await queue.cancel(pool, id), false);
    assert.equal(await queue.cancel(pool, id, { running: true }), true);
    await worker.done;
    const { state, progress } = (await pgaq.job(id)) ?? {};
    assert.deepEqual([state, progress, reason?.kind], ["cancelled", { pages: 12 }, "cancelled"]);
  });

  it("acks in the handler's own transaction, and refuses once the job is gone", async () => {
    const queue = newQueue();
    const [id] = await queue.enqueueBatch(pool, [1, 2]);
    const summary = await queue.workLeased({ drain: true }, async (job) => {
      if (job.payload === 2) {
        await queue.cancel(pool, job.id, { running: true });
      }
      await inTransaction("commit", async (client) => {
        await job.ack(client, "sent");
        await write(client, queue, job.payload);
      });
    }).done;
    assert.deepEqual([summary.processed, await effects(queue)], [1, [1]]);
    assert.equal((await pgaq.job(id as string))?.result, "sent");
  });

  it("fails only the job whose result the database refuses", async () => {
    const queue = newQueue();
    await queue.enqueueBatch(pool, range(8));
    const worker = queue.workLeased({ concurrency: 8, drain: true }, (job) =>
      job.payload === 5 ? "\0" : "fine",
    );
    assert.deepEqual(await worker.done, { processed: 7, failed: 1 });
    assert.match((await deadErrors(queue)).join(), /^the handler's result cannot be stored/);
  });

  it("gives back prefetched jobs uncharged, and interrupts a handler after the grace", async () => {
    const queue = newQueue();
    await queue.enqueueBatch(pool, range(4));
    const failures: unknown[] = [];
    let hasBegun = false;
    const onFailure = (error: unknown) => failures.push((error as Interrupted).kind);
    const worker = queue.workLeased({ prefetch: 5, grace: 50, onFailure }, (job) => {
      hasBegun = true;
      return untilInterrupted(job);
    });
    await until(() => hasBegun);
    await worker.stop();
    const left = "select state || attempts from pgaq.messages($1)";
    assert.deepEqual(await column(left, queue.name), ["ready0", "ready0", "ready0"]);
    assert.deepEqual(failures, ["shutdown"]);
  });
});
