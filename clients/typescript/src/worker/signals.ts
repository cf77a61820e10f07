// Stops workers at SIGTERM and SIGINT, without keeping the rest of the program from ending.

const SIGNALS = ["SIGTERM", "SIGINT"] as const;

/** How long a program with no handler of its own has to end by itself once its workers have. */
const TIDYING_UP = 3000;

interface Stoppable {
  stop(): void;
  halt(): void;
}

const workers = new Set<Stoppable>();

/** The signal that would have ended the program, if we had not listened for it. */
let postponed: NodeJS.Signals | undefined;
const asked = new WeakSet<Stoppable>();

/** A second signal ends the grace period. */
function onSignal(signal: NodeJS.Signals): void {
  if (process.listenerCount(signal) === 1) {
    postponed = signal;
  }
  for (const worker of workers) {
    if (asked.has(worker)) {
      worker.halt();
    } else {
      asked.add(worker);
      worker.stop();
    }
  }
}

export function obeySignals(worker: Stoppable): void {
  if (workers.size === 0) {
    for (const signal of SIGNALS) {
      // First, so that the program's `once` listeners are still there to be counted.
      process.prependListener(signal, onSignal);
    }
  }
  workers.add(worker);
}

export function ignoreSignals(worker: Stoppable): void {
  if (!workers.delete(worker) || workers.size > 0) {
    return;
  }
  for (const signal of SIGNALS) {
    process.off(signal, onSignal);
  }
  if (postponed) {
    setTimeout((signal) => process.kill(process.pid, signal), TIDYING_UP, postponed).unref();
    postponed = undefined;
  }
}
