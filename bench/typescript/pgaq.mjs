// The TypeScript package's process, with as many handlers and as large batches as the peers have.
import { Pgaq } from "pgaq";
import { count, role, untilGo } from "./harness.mjs";

const queue = new Pgaq(process.env.DATABASE_URL).queue("q");
const job = queue.task("job");
const each = [job.handle(() => count(1))];
const many = [job.handleBatch((jobs) => count(jobs.length))];

const start = {
  transactional: () => queue.work({ concurrency: 4 }, each),
  each: () => queue.work({ concurrency: 24 }, each),
  leased: () => queue.workLeased({ concurrency: 24, prefetch: 2000 }, each),
  batched: () => queue.workBatches({ concurrency: 2, batchSize: 2000 }, many),
  // For memory. Node lets its young heap grow with the batches above, by 30 MB and more.
  "leased-default": () => queue.workLeased({ concurrency: 24 }, each),
  "batched-default": () => queue.workBatches({ concurrency: 2 }, many),
};

await untilGo();
await start[role]().done;
