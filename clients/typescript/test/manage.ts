import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { column, newQueue, payloads, pgaq, pool, range, until, warnings } from "./kit.js";

describe("a queue", () => {
  it("is declared with defaults for jobs, and changes only where it is told to", async () => {
    const settings = `select concat_ws(' ', max_attempts, retry_jitter > 0, history >= '7 days',
      rate_limit, rate_period) from pgaq.queues where name = 'declared'`;
    await pgaq.queue("declared", { rateLimit: 5, ratePeriod: "1m" }).declare();
    assert.deepEqual(await column(settings), ["20 t t 5 00:01:00"]);
    await pgaq.queue("declared", { maxAttempts: 3, rateLimit: null }).declare();
    assert.deepEqual(await column(settings), ["3 t t 00:01:00"]);
    // @ts-expect-error: no such setting
    await assert.rejects(pgaq.queue("declared", { retries: 3 }).declare(), /no setting "retries"/);
  });

  it("holds workers to its rate limit, and to a pause", async () => {
    const queue = newQueue({ rateLimit: 3, ratePeriod: "1h" });
    await queue.pause(new Date(Date.now() + 3_600_000));
    await queue.enqueueBatch(pool, range(5));
    const throttle = "select pgaq.time_until_next($1) > '30 min'";
    assert.deepEqual(await column(throttle, queue.name), [true]);
    let handled = 0;
    const worker = queue.work({ concurrency: 2 }, () => void handled++);
    await queue.pause(null);
    await until(async () => handled >= 3 && (await column(throttle, queue.name))[0]);
    assert.equal((await worker.stop()).processed, 3);
  });

  it("serves each subscriber its own jobs", async () => {
    const queue = newQueue({ multipleConsumers: true });
    await queue.subscribe("all");
    await queue.subscribe("large", { rule: "payload::int > 1" });
    const [, id] = (await queue.enqueueBatch(pool, [1, 2])) as [string, string];
    const worker = queue.work({ consumer: "large", drain: true }, (job) => job.payload);
    assert.equal((await worker.done).processed, 1);
    assert.equal((await pgaq.job(id, { consumer: "large" }))?.result, 2);
    assert.equal((await pgaq.job(id, { consumer: "all" }))?.state, "ready");
    await assert.rejects(pgaq.job(id), /several consumers/);
  });

  it("has schedules, and its worker says if no daemon fires them", async () => {
    const queue = newQueue();
    const report = queue.task<{ kind: string }>("report");
    await report.schedule("morning", "30 6 * * *", { kind: "daily" }, { timeZone: "Europe/Oslo" });
    const schedules =
      "select concat_ws(' ', cron, time_zone, payload, headers) from pgaq.schedules";
    assert.deepEqual(await column(schedules), [
      '30 6 * * * Europe/Oslo {"kind": "daily"} {"task": "report"}',
    ]);
    await queue.work({ drain: true }, () => {}).done;
    assert.match(warnings.at(-1) ?? "", /no daemon is running/);
    await pgaq.unschedule("morning");
    assert.deepEqual(await column(schedules), []);
  });
});

describe("a job", () => {
  it("can be waited for, looked into and run again", async () => {
    const queue = newQueue({ maxAttempts: 2 });
    const id = (await queue.enqueue(pool, 6)) as string;
    assert.equal((await pgaq.waitForJob(id, 1))?.state, "ready");
    const worker = queue.work({ drain: true }, (job) => {
      assert.ok(job.attempt > 1, "not yet");
      return { some_total: job.payload * 7 };
    });
    const status = await pgaq.waitForJob(id, "1m");
    await worker.done;
    assert.deepEqual([status?.state, status?.result], ["processed", { some_total: 42 }]);
    assert.ok(status?.finishedAt instanceof Date);
    const attempts = await pgaq.attempts(id);
    assert.deepEqual(
      attempts.map(({ outcome, error }) => [outcome, error]),
      [
        ["failed", "AssertionError: not yet"],
        ["processed", null],
      ],
    );
    assert.match(attempts[0]?.worker ?? "", /^pgaq \S+ \d+$/);

    assert.notEqual(await pgaq.rerun(id), id);
    assert.deepEqual(await payloads(queue), [6]);
    assert.equal(await pgaq.job(2n ** 62n), undefined);
  });
});
