import assert from "node:assert/strict";
import { describe, it } from "node:test";
import pg from "pg";
import { type Job, PayloadError, Pgaq } from "pgaq";
import { z } from "zod";
import {
  column,
  createDatabase,
  inTransaction,
  newQueue,
  payloads,
  pgaq,
  pool,
  url,
} from "./kit.js";

const AWKWARD = `'"\\ $1 {a,b} \n ✓ 😀 '); drop table effects; --`;

describe("enqueue", () => {
  it("commits and rolls back with the caller", async () => {
    const queue = newQueue();
    await inTransaction("rollback", (client) => queue.enqueue(client, 1));
    await inTransaction("commit", (client) => queue.enqueue(client, 2));
    assert.deepEqual(await payloads(queue), [2]);
  });

  it("creates the queue although the caller holds the pool's only connection", async () => {
    const small = new pg.Pool({ connectionString: url, max: 1 });
    const client = await small.connect();
    const queue = new Pgaq(small).queue("made on demand");
    await queue.enqueue(client, 1);
    client.release();
    await small.end();
    assert.deepEqual(await payloads(queue), [1]);
  });

  it("creates the queue under a snapshot, and again after a rollback", async () => {
    const queue = newQueue();
    for (const ending of ["rollback", "commit"] as const) {
      await inTransaction(ending, async (client) => {
        await client.query("set transaction isolation level repeatable read; select 1");
        await queue.enqueue(client, 1);
        await queue.enqueue(client, 2);
      });
    }
    assert.deepEqual(await payloads(queue), [1, 2]);
  });

  it("delivers any JSON and any text as it was given", async () => {
    const queue = pgaq.queue(AWKWARD);
    const sent = [null, false, 0, "", AWKWARD, [], [[1], null], { [AWKWARD]: { a: [] } }];
    const options = { task: AWKWARD, correlation: AWKWARD, headers: { note: AWKWARD } };
    for (const payload of sent) {
      await queue.enqueue(pool, payload, options);
    }
    await queue.enqueueBatch(pool, sent, options);
    await queue.enqueueBatch(pool, sent, () => options);
    const jobs: Job[] = [];
    await queue.work({ drain: true }, (job) => void jobs.push(job)).done;
    assert.deepEqual(
      jobs.map((job) => [job.payload, job.task, job.correlation, job.headers.note]),
      [...sent, ...sent, ...sent].map((payload) => [payload, AWKWARD, AWKWARD, AWKWARD]),
    );
  });

  it("carries bytes", async () => {
    const queue = newQueue<Uint8Array>({ payloadType: "bytea" });
    const sent = [Buffer.alloc(300, 0xff), Buffer.from([0, 1]), Buffer.alloc(0)] as const;
    await queue.enqueue(pool, sent[0]);
    await queue.enqueueBatch(pool, sent.slice(1));
    const got: Uint8Array[] = [];
    await queue.work({ drain: true }, (job) => void got.push(job.payload)).done;
    assert.deepEqual(got, sent);
  });

  it("passes every property, alone and in both kinds of batch", async () => {
    const queue = newQueue({ multipleConsumers: true });
    await queue.subscribe("all");
    const parent = (await queue.enqueue(pool, 0)) as string;
    const options = {
      priority: -3,
      runAt: new Date("2100-01-01T00:00:00Z"),
      expiration: "2d",
      key: "k",
      tenant: "t",
      maxAttempts: 2,
      recipients: ['a "b", c'],
      dependsOn: [BigInt(parent)],
      runAfter: "finished",
    } as const;
    const ids = [
      await queue.enqueue(pool, 1, options),
      ...(await queue.enqueueBatch(pool, [2], options)),
      ...(await queue.enqueueBatch(pool, [3], () => options)),
    ];
    const rows = await column(
      `select concat_ws(' ', priority, round(date_part('epoch', ready_at) / 60) * 60,
         date_trunc('hour', expires_at - ready_at + '1 min'), key, consumer, depends_on)
       from pgaq.messages($1) where id = any($2)`,
      queue.name,
      ids,
    );
    assert.deepEqual(rows, Array(3).fill(`-3 4102444800 2 days k a "b", c {${parent}}`));
  });

  it("gives null for a duplicate, in its place in the batch", async () => {
    const queue = newQueue();
    const ids = await queue.enqueueBatch(pool, [1, 1, 2], (n) => ({ dedupKey: `n${n}` }));
    assert.deepEqual(ids.map(Boolean), [true, false, true]);
    assert.ok(await queue.enqueue(pool, 3, { source: "till", sourceSeq: 7 }));
    assert.equal(await queue.enqueue(pool, 3, { source: "till", sourceSeq: 7n }), null);
    assert.deepEqual(await queue.enqueueBatch(pool, []), []);
  });

  it("debounces by a unique key", async () => {
    const queue = newQueue();
    for (const n of [1, 2, 3]) {
      await queue.enqueue(pool, n, { uniqueKey: "u", onConflict: "replace", delay: "1h" });
    }
    assert.equal(await queue.enqueue(pool, 4, { uniqueKey: "u" }), null);
    assert.deepEqual(await payloads(queue), [3]);
  });

  it("refuses bad input before it can abort the caller's transaction", async () => {
    const queue = newQueue({ schema: z.number() });
    const dated = queue.task("dated", { schema: z.object({ at: z.date() }) });
    await inTransaction("commit", async (client) => {
      // @ts-expect-error: the payload's type
      await assert.rejects(queue.enqueue(client, "1"), PayloadError);
      // A worker would get text.
      await assert.rejects(dated.enqueue(client, { at: new Date() }), /task "dated": at: /);
      // @ts-expect-error: no such option
      await assert.rejects(queue.enqueue(client, 1, { dely: 5 }), /"dely" is not an option/);
      // @ts-expect-error: no such unit
      await assert.rejects(queue.enqueue(client, 1, { delay: "5 parsecs" }), /no duration/);
      // @ts-expect-error: the database is missing
      await assert.rejects(queue.enqueue({ order: 1 }, 1), /must be a client/);
      await assert.rejects(pgaq.queue(queue.name).enqueue(client, undefined), /JSON cannot hold/);
      await queue.enqueue(client, 1);
    });
    assert.deepEqual(await payloads(queue), [1]);
  });

  it("says so if pgaq is not installed", async () => {
    const bare = new Pgaq(await createDatabase());
    const queue = bare.queue("mail");
    await assert.rejects(queue.enqueue(bare.pool, 1), /call install\(\)/);
    await assert.rejects(queue.work({}, () => {}).done, { code: "AQ020" });
    await bare.close();
  });
});
