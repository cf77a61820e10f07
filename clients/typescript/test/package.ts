// The package as a user gets it: packed from a clean checkout, and installed somewhere else.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { after, before, describe, it } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { migrationScript } from "pgaq";
import { createDatabase, need } from "./kit.js";

const checkout = fileURLToPath(new URL("../../..", import.meta.url));
const NPM = ["npm", "--prefer-offline", "--no-audit", "--no-fund"];
const FOLDERS = ["clients/typescript", "crates/pgaq/sql", "examples/shop"];

async function run(cwd: string, [program, ...args]: string[], env = {}): Promise<string> {
  const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 26 };
  return (await promisify(execFile)(program as string, args, options)).stdout;
}

describe("the package", () => {
  let scratch: string;
  let clean: string;
  let archive: string;
  before(async () => {
    scratch = await mkdtemp(join(tmpdir(), "pgaq-"));
    clean = join(scratch, "checkout");
    const isSource = (path: string) => !/^(node_modules|dist|build|\.venv)$/.test(basename(path));
    for (const folder of FOLDERS) {
      await cp(join(checkout, folder), join(clean, folder), { recursive: true, filter: isSource });
    }
    const packed = await run(clean, [...NPM, "pack", "./clients/typescript"]);
    archive = join(clean, packed.trim().split("\n").at(-1) as string);
  });
  after(() => rm(scratch, { recursive: true }));

  it("installs the SQL that the command does", async () => {
    for (const oracle of [false, true]) {
      const print = ["install", "--print", "--no-transaction", ...(oracle ? ["--oracle"] : [])];
      const printed = await run(checkout, [need("PGAQ_BIN"), ...print]);
      // A failed `equal` would print both, a megabyte each.
      assert.ok(printed.trimEnd() === (await migrationScript({ oracle })).trimEnd());
    }
  });

  it("runs its README's example, and its types hold there", async () => {
    const app = join(scratch, "app");
    await mkdir(app);
    await run(app, [...NPM, "install", "--prefix", ".", archive]);

    const readme = await readFile(join(app, "node_modules/pgaq/README.md"), "utf8");
    await writeFile(join(app, "first.mts"), /```ts\n(.*?)```/s.exec(readme)?.[1] ?? "");
    const tsc = join(checkout, "clients/typescript/node_modules/.bin/tsc");
    await run(app, [tsc, "--strict", "--module", "nodenext", "--types", "node", "first.mts"]);
    const output = await run(app, ["node", "first.mjs"], { DATABASE_URL: await createDatabase() });
    assert.equal(output, "[ { order_id: 1 } ]\n");

    const required = await run(app, ["node", "--print", "typeof require('pgaq').Pgaq"]);
    assert.equal(required, "function\n");
  });

  it("ships the orders of examples/shop, as its README shows", async () => {
    const shop = join(clean, "examples/shop");
    // To give the environment a pip of its own would cost more than the example does.
    await run(shop, ["python3", "-m", "venv", "--without-pip", ".venv"]);
    const pip = ["python3", "-m", "pip", "--python", ".venv", "--disable-pip-version-check"];
    await run(shop, [...pip, "install", "--no-compile", join(checkout, "clients/python")]);
    await run(shop, [...NPM, "install", "--no-save", archive]);
    await run(shop, ["node_modules/.bin/tsc"]);

    const [orders, warehouse] = [new URL(await createDatabase()), new URL(await createDatabase())];
    const output = await run(shop, ["./run.sh"], {
      PATH: dirname(resolve(checkout, need("PGAQ_BIN"))) + delimiter + need("PATH"),
      PGPASSWORD: warehouse.password,
      SHOP: orders.href,
      WAREHOUSE: Object.assign(warehouse, { password: "" }).href,
    });
    const shown = /```text\n(.*?)```/s.exec(await readFile(join(shop, "README.md"), "utf8"))?.[1];
    assert.equal(output.replace(/ +$/gm, "").trimEnd(), shown?.trimEnd());
  });
});
