// One job, or one group, to a transaction.

import type { Handler, InTransaction } from "../job.js";
import type { Erased } from "../task.js";
import { HeldJob } from "./handed.js";
import { KEEP, type Message, type Outcome, UNDO } from "./protocol.js";
import { checked, type Routes } from "./routes.js";
import type { Shift } from "./shift.js";
import { Slots } from "./slots.js";
import { blameHandler, type Transaction } from "./transaction.js";

type JobRoutes = Routes<Handler<Erased, InTransaction<Erased>>>;

export function serveTransactional(shift: Shift, routes: JobRoutes): Promise<void> {
  // A ring has no leases.
  shift.startsLate = shift.isSerializable && !shift.isRing;
  return new Slots(shift, 1, (transaction) => handle(shift, routes, transaction)).serve();
}

async function handle(shift: Shift, routes: JobRoutes, transaction: Transaction): Promise<void> {
  const messages = transaction.units.flat();
  const done: [Message, Outcome][] = [];
  for (const message of messages) {
    const outcome = await transaction.lend(message.job, async (context) => {
      const route = routes.find(message.job);
      return route.run(new HeldJob(await checked(route, message.job), context));
    });
    if (!outcome.ok) {
      // A ring gives no receipts, so only a rollback can fail its job.
      if (shift.isRing) {
        return transaction.fail(outcome.error);
      }
      const failed = messages.map((each): [Message, Outcome] => [each, outcome]);
      return transaction.commit([UNDO], failed).catch(() => transaction.fail(outcome.error));
    }
    done.push([message, outcome]);
  }
  return transaction.commit([KEEP], done).catch((error) => transaction.fail(blameHandler(error)));
}
