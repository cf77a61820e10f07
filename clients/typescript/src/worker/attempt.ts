import type { Interrupted } from "../job.js";

/**
 * One run of a handler. JavaScript cannot stop a function, so an interruption aborts the handler's
 * signal and ends the wait for it.
 */
export class Attempt {
  interruption: Interrupted | undefined;
  /** Made on demand: it costs more than all the rest of a short job. */
  #controller: AbortController | undefined;
  #reject: ((reason: Interrupted) => void) | undefined;

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.interruption) {
      this.#controller.abort(this.interruption);
    }
    return this.#controller.signal;
  }

  run(handler: () => Promise<unknown>): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.interruption) {
        return reject(this.interruption);
      }
      this.#reject = reject;
      handler().then(resolve, reject);
    });
  }

  interrupt(reason: Interrupted): void {
    this.interruption ??= reason;
    this.#reject?.(this.interruption);
    this.#controller?.abort(this.interruption);
  }
}
