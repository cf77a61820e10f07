// What a worker's process prints and reads. See src/suites/workers/process.rs.
import { once } from "node:events";

export const role = process.env.PGAQ_BENCH_WORKER;
let handled = 0;

/** Says that so many jobs were handled: at once where the time to each is measured. */
export function count(jobs) {
  if (role === "each") process.stdout.write(`${jobs}\n`);
  else handled += jobs;
}

export async function untilGo() {
  console.log("0");
  await once(process.stdin, "data");
  process.stdin.on("end", () => process.exit());
  setInterval(() => {
    if (handled > 0) process.stdout.write(`${handled}\n`);
    handled = 0;
  }, 10);
}
