import assert from "node:assert/strict";
import { describe, it } from "node:test";
import pg from "pg";
import { ConnectionError, Pgaq } from "pgaq";
import { column, createDatabase, logger, newQueue, pool, until, url, warnings } from "./kit.js";

const IDLE_LOCKS = "select pid from pgaq.workers where idle";

const WORKERS = `select pid from pg_stat_activity
  where datname = current_database() and application_name like 'pgaq %'`;

const readOnly = { connectionString: url, options: "-c default_transaction_read_only=on" };

describe("a worker's connections", () => {
  it("wake idle workers through one listener, which comes back, and close at the end", async () => {
    const queues = [newQueue(), newQueue()];
    let handled = 0;
    const workers = queues.map((queue) => queue.work({ pollInterval: "1h" }, () => void handled++));
    await until(async () => (await column(IDLE_LOCKS)).length === 2);
    const [listener, other] = await column(IDLE_LOCKS);
    assert.equal(listener, other);

    await pool.query("select pg_terminate_backend($1)", [listener]);
    await until(
      async () => (await column(IDLE_LOCKS)).filter((pid) => pid !== listener).length === 2,
    );
    for (const queue of queues) {
      await queue.enqueue(pool, 1);
    }
    await until(() => handled === 2);
    await Promise.all(workers.map((worker) => worker.stop()));
    await until(async () => (await column(WORKERS)).length === 0);
  });

  it("are set up as the pool's, whose parsers do not disturb the worker", async () => {
    const types = { getTypeParser: () => (value: string) => `<${value}>` } as pg.CustomTypesConfig;
    const own = new pg.Pool({ connectionString: url, types });
    own.on("connect", (client) => client.query("set timezone = 'Asia/Tokyo'"));
    const queue = new Pgaq(own).queue("own pool");
    await queue.enqueue(pool, 1);
    const seen: unknown[] = [];
    await queue.work({ drain: true }, async (job) => {
      seen.push(job.payload, (await job.client.query("show timezone")).rows[0].TimeZone);
    }).done;
    await own.end();
    assert.deepEqual(seen, [1, "<Asia/Tokyo>"]);
  });

  it("pass over a server that is read-only", async () => {
    const queue = newQueue();
    await queue.enqueue(pool, 1);
    const drain = (pgaq: Pgaq) => pgaq.queue(queue.name).work({ drain: true }, () => {}).done;
    await assert.rejects(drain(new Pgaq(readOnly)), ConnectionError);
    assert.equal((await drain(new Pgaq(readOnly, { standbys: [url] }))).processed, 1);
  });

  it("wait for a stopped queue, and end with a dropped one", async () => {
    const queue = newQueue();
    let handled = 0;
    const worker = queue.workLeased({}, () => void handled++);
    const ending = assert.rejects(worker.done, { code: "AQ001" });
    await queue.enqueue(pool, 1);
    await until(() => handled === 1);
    await pool.query("select pgaq.stop_queue($1, enqueue => false)", [queue.name]);
    await queue.enqueue(pool, 2);
    await until(() => warnings.some((line) => line.includes(`"${queue.name}" is stopped`)));
    await pool.query("select pgaq.start_queue($1)", [queue.name]);
    await until(() => handled === 2);
    await pool.query("select pgaq.stop_queue($1)", [queue.name]);
    await pool.query("select pgaq.drop_queue($1)", [queue.name]);
    await ending;
  });

  it("keep large ids whole, and record errors in a narrow encoding", async () => {
    const latin = await createDatabase("template template0 encoding 'LATIN1' locale 'C'");
    const pgaq = new Pgaq(latin, { logger });
    await pgaq.install();
    await pgaq.pool.query("select setval('pgaq_private.message_ids', 9007199254740992)");
    const queue = pgaq.queue("latin", { maxAttempts: 1 });
    const seen: unknown[] = [];
    const fail = (job: { id: string }) => {
      seen.push(job.id);
      throw new Error("Grüße ✗");
    };
    for (const start of [queue.work, queue.workLeased]) {
      const id = (await queue.enqueue(pgaq.pool, 1)) as string;
      await start.call(queue, { drain: true }, fail).done;
      seen.push(id, (await pgaq.job(id))?.lastError);
    }
    await pgaq.close();
    const expected = ["9007199254740993", "9007199254740994"].map((id) => [
      id,
      id,
      "Grüße <U+2717>",
    ]);
    assert.deepEqual(seen, expected.flat());
  });
});
