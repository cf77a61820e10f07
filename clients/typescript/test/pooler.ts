import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { chmod, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { Pgaq } from "pgaq";
import { column, effects, logger, range, until, url, write } from "./kit.js";

const PGBOUNCER = "/usr/sbin/pgbouncer";
const skip = !process.env.CI && !existsSync(PGBOUNCER) && "PgBouncer is not installed";

describe("behind PgBouncer in transaction mode", { skip }, () => {
  let pgaq: Pgaq;
  let stop: () => Promise<void>;

  before(async () => {
    const folder = await mkdtemp(join(tmpdir(), "pgaq-"));
    await chmod(folder, 0o777);
    const { hostname, port, pathname, username, password } = new URL(url);
    const settings = `
[databases]
pooled = host=${hostname} port=${port} dbname=${pathname.slice(1)} user=${username} password=${password}
[pgbouncer]
unix_socket_dir = ${folder}
listen_port = 6432
auth_type = any
pool_mode = transaction
default_pool_size = 3
`;
    await writeFile(join(folder, "pgbouncer.ini"), settings);
    // It refuses to run as root.
    const user = process.getuid?.() === 0 ? ["--user", "nobody"] : [];
    const pooler = spawn(PGBOUNCER, [...user, "pgbouncer.ini"], { cwd: folder, stdio: "ignore" });
    const exited = once(pooler, "exit");
    pgaq = new Pgaq({ host: folder, port: 6432, database: "pooled", user: username }, { logger });
    stop = async () => {
      await pgaq.close();
      pooler.kill("SIGKILL");
      await exited;
      await rm(folder, { recursive: true });
    };
    await until(() => pgaq.pool.query("select").catch(() => false));
  });
  after(() => stop());

  it("idle workers get their jobs, and leave no lock behind", async () => {
    const [held, leased] = [pgaq.queue<number>("pooled"), pgaq.queue<number>("pooled leases")];
    const seen: number[] = [];
    const workers = [
      held.work({ concurrency: 2 }, (job) => write(job.client, held, job.payload)),
      leased.workLeased({ concurrency: 2 }, (job) => void seen.push(job.payload)),
    ];
    for (const n of range(5)) {
      await held.enqueue(pgaq.pool, n);
      await leased.enqueue(pgaq.pool, n);
      await until(async () => (await effects(held)).length > n && seen.length > n);
    }
    await Promise.all(workers.map((worker) => worker.stop()));

    assert.deepEqual([await effects(held), seen], [range(5), range(5)]);
    const locks = `select from pg_locks join pg_database d on d.oid = database
      where locktype = 'advisory' and datname = current_database()`;
    await until(async () => (await column(locks)).length === 0);
  });
});
