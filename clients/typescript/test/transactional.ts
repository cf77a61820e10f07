import assert from "node:assert/strict";
import { describe, it } from "node:test";
import type pg from "pg";
import { GiveUp, type Handler, type InTransaction, Retry, Snooze } from "pgaq";
import { z } from "zod";
import {
  column,
  deadErrors,
  effects,
  newQueue,
  payloads,
  pgaq,
  pool,
  range,
  until,
  untilInterrupted,
  write,
} from "./kit.js";

/** The error that a handler leaves, after a write that must be undone. */
async function errorOf(handler: Handler<number, InTransaction>): Promise<string | undefined> {
  const queue = newQueue();
  await queue.enqueueBatch(pool, [1, 2]);
  const summary = await queue.work({ drain: true }, async (job) => {
    await write(job.client, queue, job.payload);
    return job.payload === 1 ? handler(job) : undefined;
  }).done;
  assert.deepEqual(summary, { processed: 1, failed: 1 });
  assert.deepEqual(await effects(queue), [2]);
  return (await deadErrors(queue))[0];
}

describe("a transactional worker", () => {
  it("commits each job's writes once, with so many handlers at once", async () => {
    const queue = newQueue({ maxAttempts: 2 });
    await queue.enqueueBatch(pool, range(20));
    let [running, most] = [0, 0];
    const summary = await queue.work({ concurrency: 3, drain: true }, async (job) => {
      most = Math.max(most, ++running);
      await until(() => most >= 3);
      await write(job.client, queue, job.payload);
      running--;
      assert.ok(job.payload % 5 !== 0 || job.attempt === 2);
    }).done;
    assert.deepEqual([summary, most], [{ processed: 20, failed: 4 }, 3]);
    assert.deepEqual(await effects(queue), range(20));
  });

  it("routes by task, and fails a job that fits none", async () => {
    const queue = newQueue<unknown>();
    const double = queue.task("double", { schema: z.object({ n: z.string().transform(Number) }) });
    const greet = queue.task<string>("greet", { priority: -1 });
    const ids = [await double.enqueue(pool, { n: "21" }), await greet.enqueue(pool, "Ada")];
    await queue.enqueue(pool, { n: 1 }, { task: "double" });
    await queue.enqueue(pool, {}, { task: "constructor" });
    await queue.enqueue(pool, {});
    await queue.work({ drain: true }, [
      double.handle((job) => job.payload.n * 2),
      greet.handle(
        async (job) => (await job.client.query("select $1 as hello", [job.payload])).rows,
      ),
    ]).done;
    const results = await Promise.all(
      ids.map(async (id) => (await pgaq.job(id as string))?.result),
    );
    assert.deepEqual(results, [42, [{ hello: "Ada" }]]);
    assert.deepEqual(await deadErrors(queue), [
      'PayloadError: the payload does not fit task "double": n: Invalid input: expected string, received number',
      'unknown task "constructor"; this worker has double, greet',
      'the job has no header "task"; this worker has double, greet',
    ]);
  });

  it("snoozes, retries later and gives up", async () => {
    const queue = newQueue({ maxAttempts: 5 });
    const errors = [new Snooze("1h"), new Retry("busy", { delay: "2h" }), new GiveUp("never")];
    await queue.enqueueBatch(pool, range(3));
    let ended = 0;
    const worker = queue.work({}, async (job) => {
      await write(job.client, queue, job.payload);
      ended++;
      throw errors[job.payload];
    });
    await until(() => ended === 3);
    assert.deepEqual(await worker.stop(), { processed: 0, failed: 2 });
    const waiting = `select concat_ws(' ', attempts, round(date_part('epoch', ready_at - now()) / 3600))
      from pgaq.messages($1)`;
    assert.deepEqual(await column(waiting, queue.name), ["0 1", "1 2"]);
    assert.deepEqual([await deadErrors(queue), await effects(queue)], [["GiveUp: never"], []]);
  });

  const faults: [string, Handler<number, InTransaction>, RegExp][] = [
    ["throws what is no error", () => Promise.reject({ code: 7 }), /^\{ code: 7 \}$/],
    [
      "throws what PostgreSQL cannot store",
      () => Promise.reject("a\0\ud800"),
      /a<U\+0000><U\+D800>/,
    ],
    ["throws with a cause", () => Promise.reject(new Error("a", { cause: "b" })), /^a: b$/],
    ["swallows an error", (job) => job.client.query("select 1 / 0").catch(() => {}), /had failed/],
    ["commits", (job) => job.client.query("COMMIT;"), /cannot commit the job's transaction/],
    [
      "asks for a stricter level than it has",
      async (job) => void (await job.client.query("begin isolation level serializable")),
      /ISOLATION LEVEL must/,
    ],
    [
      "rolls back on the sly",
      (job) => job.client.query("select 1; rollback"),
      /ended the worker's/,
    ],
    [
      "breaks a deferred constraint",
      async (job) => void (await job.client.query("insert into deferred values (1), (1)")),
      /duplicate key/,
    ],
    ["returns what JSON cannot hold", () => 1n, /result cannot be stored: .*BigInt/],
    ["returns what jsonb cannot hold", () => "\0", /unsupported Unicode escape/],
    [
      "loses its connection",
      (job) => {
        job.client.query("select pg_terminate_backend(pg_backend_pid())").catch(() => {});
        return untilInterrupted(job);
      },
      /connection was lost/,
    ],
    [
      "leaves a statement running",
      (job) => {
        job.client.query("select pg_sleep(3600)").catch(() => {});
        throw new Error("meanwhile");
      },
      /^meanwhile$/,
    ],
  ];
  for (const [fault, handler, expected] of faults) {
    it(`fails one attempt of a handler that ${fault}`, async () => {
      assert.match((await errorOf(handler)) ?? "", expected);
    });
  }

  it("keeps a handler that timed out from writing in the next job's transaction", async () => {
    const queue = newQueue({ maxAttempts: 100 });
    await queue.enqueue(pool, 1);
    let stale: pg.PoolClient | undefined;
    await queue.work({ drain: true, timeout: 300 }, async (job) => {
      if (!stale) {
        stale = job.client;
        await job.client.query("select pg_sleep(3600)");
      }
      await assert.rejects(write(stale, queue, 0), /the job has ended/);
      await write(job.client, queue, 1);
    }).done;
    assert.deepEqual(await effects(queue), [1]);
  });

  it("makes a handler's own transaction a savepoint", async () => {
    const queue = newQueue();
    await queue.enqueue(pool, 1);
    await queue.work({ drain: true }, async ({ client }) => {
      for (const [n, ending] of ["rollback", "commit"].entries()) {
        await client.query("begin");
        await write(client, queue, n);
        await client.query(ending);
      }
      assert.deepEqual(await effects(queue), []);
    }).done;
    assert.deepEqual(await effects(queue), [1]);
  });

  it("gives a group one fate", async () => {
    const queue = newQueue({ grouped: true });
    await queue.enqueueBatch(pool, [1, 2, 3]);
    await queue.enqueueBatch(pool, [4, 5]);
    await queue.work({ drain: true }, async (job) => {
      await write(job.client, queue, job.payload);
      assert.notEqual(job.payload, 2);
    }).done;
    assert.deepEqual([await effects(queue), (await deadErrors(queue)).length], [[4, 5], 3]);
  });

  it("charges no attempt for a race at a strict isolation level", async () => {
    const queue = newQueue();
    await queue.enqueueBatch(pool, range(30));
    const options = { concurrency: 3, drain: true, isolation: "repeatable read" } as const;
    await queue.work(options, async (job) => {
      const { rows } = await job.client.query("show transaction_isolation");
      assert.equal(rows[0].transaction_isolation, "repeatable read");
      await write(job.client, queue, job.payload);
    }).done;
    assert.deepEqual(await effects(queue), range(30));
  });

  it("can leave a retry behind when it drains", async () => {
    const queue = newQueue({ maxAttempts: 2, retryDelay: "1h" });
    await queue.enqueue(pool, 1);
    const worker = queue.work({ drain: true, awaitRetries: false }, () => assert.fail());
    assert.deepEqual(await worker.done, { processed: 0, failed: 1 });
    assert.deepEqual(await payloads(queue), [1]);
  });

  it("reads a ring", async () => {
    await pool.query("select pgaq.create_ring('ring', 100, max_attempts => 2)");
    const ring = pgaq.queue<number>("ring");
    const handle = (client: pg.ClientBase, n: number) =>
      write(client, ring, n).then(() => assert.ok(n % 10 !== 2, "two"));
    await ring.enqueueBatch(pool, [1, 2, 3]);
    await ring.work({ drain: true }, (job) => handle(job.client, job.payload)).done;
    await ring.enqueueBatch(pool, [11, 12, 13]);
    await ring.workBatches({ drain: true }, async (jobs, { client }) => {
      for (const job of jobs) {
        await handle(client, job.payload);
      }
    }).done;
    assert.deepEqual(await effects(ring), [1, 3, 11, 13]);
    assert.deepEqual(await deadErrors(ring), ["AssertionError: two", "AssertionError: two"]);
  });

  it("refuses bad options at once", () => {
    const queue = newQueue();
    assert.throws(() => queue.work({ concurrency: 0 }, () => {}), /concurrency must be/);
    assert.throws(() => queue.work({ timeout: "30d" }, () => {}), /timeout must be/);
    // @ts-expect-error: no such option
    assert.throws(() => queue.work({ concurency: 2 }, () => {}), /not an option/);
    // @ts-expect-error: only a leased worker has it
    assert.throws(() => queue.work({ lease: "1m" }, () => {}), /"lease" is not an option of work/);
    assert.throws(() => queue.work({}, []), /needs a handler/);
  });
});
