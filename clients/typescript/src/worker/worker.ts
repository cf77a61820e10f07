// A worker from its first connection to its last.

import type { Declaration } from "../declaration.js";
import { explainMissingSchema } from "../install.js";
import { selectText, sql } from "../sql.js";
import { atMost } from "./bell.js";
import type { Settings } from "./options.js";
import { Shift, type Summary } from "./shift.js";
import { ignoreSignals, obeySignals } from "./signals.js";
import type { Links, Site } from "./site.js";

/** How long the last statements may take, so that an unreachable database cannot hold up a stop. */
export const PARTING = 3000;

export interface Worker {
  /**
   * Resolves when the worker has stopped or drained its queue. It rejects if the worker cannot
   * start, or meets what cannot pass, such as a dropped queue. An outage is waited out.
   */
  readonly done: Promise<Summary>;
  /** Takes no more jobs, and lets the running ones finish within the grace period. */
  stop(): Promise<Summary>;
}

/** `serve` takes and handles jobs until the shift is stopping and no handler runs. */
export function startWorker(
  site: Site,
  queue: Declaration,
  settings: Settings,
  serve: (shift: Shift) => Promise<void>,
): Worker {
  let shift: Shift;
  const done = site.use((links) => {
    shift = new Shift(queue.name, settings, links, site.logger);
    return supervise(shift, links, async () => {
      await open(shift, queue);
      if (settings.listen && !shift.isStopping) {
        links.listener.add(shift);
      }
      await serve(shift);
    });
  });
  const stop = () => {
    shift.stop();
    return done;
  };
  return { done, stop };
}

async function open(shift: Shift, queue: Declaration): Promise<void> {
  await shift.connections.alone(selectText(queue.declaration)).catch(explainMissingSchema);
  const [row] = await shift.connections.alone(sql`
    select *, current_setting('default_transaction_isolation') as isolation
    from ${shift.call("open_worker")}`);
  shift.channel = row?.channel ?? "";
  shift.isRing = row?.is_ring === "t";
  shift.isSerializable = (shift.settings.isolation ?? row?.isolation) === "serializable";
  if (row?.warning) {
    shift.logger.warn(`pgaq: ${row.warning}`);
  }
}

async function supervise(shift: Shift, links: Links, work: () => Promise<void>): Promise<Summary> {
  if (shift.settings.signals) {
    obeySignals(shift);
  }
  const working = work().catch((error) => {
    shift.fatal ??= { error };
  });
  await Promise.race([working, shift.stopping.opened]);
  links.listener.remove(shift);
  await atMost(shift.settings.grace, Promise.race([working, shift.halted.opened]));
  shift.halt();
  await atMost(PARTING, working);
  ignoreSignals(shift);
  shift.isOver = true;
  if (shift.fatal) {
    throw shift.fatal.error;
  }
  return shift.summary;
}
