// Compiles the package into dist/, with the SQL of crates/pgaq/sql. `npm pack` runs it.

import { execSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const sqlFolder = join(root, "../../crates/pgaq/sql");

// Standard output is left to `npm pack`, which prints the name of its file there.
const run = (command) => execSync(command, { cwd: root, stdio: ["ignore", 2, 2] });

if (!existsSync(join(root, "node_modules/typescript"))) {
  // npm passes its own settings on to a script, and those of a pack or an install do not suit this.
  run(
    "npm ci --prefix . --workspaces=false --include=dev --no-dry-run --no-global --ignore-scripts",
  );
}
rmSync(join(root, "dist"), { recursive: true, force: true });
run("node node_modules/typescript/bin/tsc");

// The same files as crates/pgaq/src/schema.rs takes.
const paths = readdirSync(sqlFolder, { recursive: true })
  .map((path) => path.replaceAll(sep, "/"))
  .filter((path) => path.endsWith(".sql") || path.endsWith("install/shared_in_0.1.0.txt"))
  .sort();
const files = paths.map((path) => [path, readFileSync(join(sqlFolder, path), "utf8")]);
const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
writeFileSync(
  join(root, "dist/engine.js"),
  `export const version = ${JSON.stringify(version)};\n` +
    `export const files = ${JSON.stringify(Object.fromEntries(files), null, 2)};\n`,
);
