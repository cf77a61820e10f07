// pg-boss's process, with the batches, bursts and notifications that its documentation advises.
import { PgBoss } from "pg-boss";
import { count, role, untilGo } from "./harness.mjs";

const boss = new PgBoss({ connectionString: process.env.DATABASE_URL, useListenNotify: true });
boss.on("error", console.error);
await boss.start();

if (role === "migrate") {
  await boss.createQueue("q", { notify: true });
  // The benchmark enqueues in SQL, so pg-boss's own statement for that becomes a function.
  const keep = (text) => `create function add_jobs(text) returns void language sql as $$${text}$$`;
  const db = { executeSql: (text) => boss.getDb().executeSql(keep(text)) };
  await boss.insert("q", [{}], { db });
  await boss.stop();
} else {
  await untilGo();
  const options = {
    batchSize: 2000,
    localConcurrency: 4,
    burstWhenBatchFull: true,
    pollingIntervalSeconds: 0.5,
    notifyPollingIntervalSeconds: 0.5,
  };
  await boss.work("q", options, async (jobs) => count(jobs.length));
}
