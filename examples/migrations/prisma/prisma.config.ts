// Only for migrating through a driver adapter, with no native engine. Otherwise leave this out.
import { PrismaPg } from "@prisma/adapter-pg";
import { defineConfig, env } from "prisma/config";

// The stock adapter cuts a migration at every semicolon, also inside a function's body, and runs
// each piece by itself. This one sends it whole, and PostgreSQL runs it as one transaction.
class WholeScripts extends PrismaPg {
  override async connect() {
    const adapter = await super.connect();
    adapter.executeScript = async (script) => {
      await adapter.executeRaw({ sql: script, args: [], argTypes: [] });
    };
    return adapter;
  }
}

export default defineConfig({
  experimental: { adapter: true },
  engine: "js",
  adapter: async () => new WholeScripts({ connectionString: env("DATABASE_URL") }),
});
