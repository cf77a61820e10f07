// The worker that the conformance suite drives. See clients/conformance/README.md.

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { GiveUp, type Job, Pgaq, Snooze } from "pgaq";
import { z } from "zod";

const { env } = process;
const schema = z.object({ n: z.int(), act: z.string(), gate: z.string().nullish() });
const queue = new Pgaq(env.SUBJECT_URL).queue(env.SUBJECT_QUEUE ?? "");
const probe = queue.task("probe", { schema });

async function act(
  { payload, attempt }: Job<z.infer<typeof schema>>,
  { client, signal }: { client?: pg.ClientBase; signal: AbortSignal },
) {
  const { n } = payload;
  console.log(`start ${n} ${attempt}`);
  await client?.query("insert into effects (n, attempt) values ($1, $2)", [n, attempt]);
  switch (payload.act) {
    case "fail":
      throw new Error("probe failed");
    case "snooze":
      throw new Snooze("1h");
    case "give_up":
      throw new GiveUp("probe gave up");
    case "wait":
      while (!existsSync(payload.gate ?? "")) {
        await sleep(20, undefined, { signal }).catch((error) => {
          console.log(`stopped ${n}`);
          throw error;
        });
      }
  }
  return { n };
}

const duration = (seconds: string | undefined) => (seconds ? Number(seconds) * 1000 : undefined);
const options = {
  concurrency: Number(env.SUBJECT_CONCURRENCY),
  grace: duration(env.SUBJECT_GRACE),
  timeout: duration(env.SUBJECT_TIMEOUT),
  drain: env.SUBJECT_DRAIN !== undefined,
};

const start = {
  transactional: () => queue.work(options, [probe.handle((job) => act(job, job))]),
  leased: () =>
    queue.workLeased({ ...options, lease: duration(env.SUBJECT_LEASE) }, [
      probe.handle((job) => act(job, job)),
    ]),
  batched: () =>
    queue.workBatches({ ...options, batchSize: 10 }, [
      probe.handleBatch(async (jobs, batch) => {
        for (const job of jobs) {
          await act(job, batch);
        }
      }),
    ]),
};
await start[env.SUBJECT_MODE as keyof typeof start]().done;
