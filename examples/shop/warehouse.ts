// The service that ships what has been paid for. DATABASE_URL names its database.

import { GiveUp, Pgaq, Snooze } from "pgaq";
import { z } from "zod";

const pgaq = new Pgaq(process.env.DATABASE_URL);
const shipments = pgaq.queue("shipments");
const ship = shipments.task("ship", {
  schema: z.object({ order: z.int(), item: z.string(), quantity: z.int().positive() }),
});

// The stock and the parcel commit with the job, so no crash ships an order twice.
const shipOrder = ship.handle(async ({ client, payload: { order, item, quantity } }) => {
  const { rows } = await client.query<{ quantity: number }>(
    "update stock set quantity = quantity - $2 where item = $1 returning quantity",
    [item, quantity],
  );
  const [left] = rows;
  if (!left) {
    throw new GiveUp(`we do not sell ${item}`);
  }
  if (left.quantity < 0) {
    throw new Snooze("1h"); // This undoes the update, and costs no attempt.
  }
  await client.query("insert into parcels values ($1, $2, $3)", [order, item, quantity]);
});

async function setUp(): Promise<void> {
  await pgaq.install();
  await shipments.declare();
  await pgaq.pool.query(`
    create table if not exists stock (item text primary key, quantity int not null);
    create table if not exists parcels (order_id int primary key, item text, quantity int);
    insert into stock values ('tea', 10), ('mug', 1) on conflict do nothing`);
}

switch (process.argv[2]) {
  case "setup":
    await setUp();
    break;
  case "work":
    await shipments.work({ concurrency: 2 }, [shipOrder]).done;
    break;
  default:
    console.error("usage: node warehouse.js setup|work");
    process.exitCode = 2;
}
