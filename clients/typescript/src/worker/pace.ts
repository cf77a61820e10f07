import type { Taken } from "./protocol.js";

const FIRST_PAUSE = 1;

/** NOTIFY slows every producer's commit, so a lull shorter than this is bridged by polling. */
const LULL = 4;

/** A throttled worker looks now and then all the same, since a pause can be ended early. */
const LONGEST_THROTTLE = 2000;

const FIRST_RETRY = 100;
const LONGEST_RETRY = 5000;

/** How long to wait before the next look at a queue. All times are milliseconds. */
export class Pace {
  #pause = FIRST_PAUSE;
  #retry = FIRST_RETRY;
  #throttledUntil = 0;

  constructor(
    private readonly pollInterval: number,
    private readonly setIdle: (isIdle: boolean) => void,
  ) {}

  afterWork(): void {
    this.#pause = FIRST_PAUSE;
    this.#retry = FIRST_RETRY;
    this.setIdle(false);
  }

  noteThrottle({ isThrottled, untilNext = 0 }: Taken): void {
    const wait = isThrottled ? Math.min(Math.ceil(untilNext), LONGEST_THROTTLE) : 0;
    this.#throttledUntil = performance.now() + wait;
  }

  /** How long a look would be in vain, whatever is enqueued meanwhile. */
  throttledFor(): number {
    return Math.max(this.#throttledUntil - performance.now(), 0);
  }

  afterNothing({ untilNext, isThrottled }: Taken): number {
    const pause = Math.min(this.#pause, this.pollInterval);
    this.#pause = pause * 2;
    this.#retry = FIRST_RETRY;
    // Zero may be said again and again, of a job that this worker cannot get. So it backs off too.
    const wait = untilNext ? Math.min(Math.ceil(untilNext), this.pollInterval) : pause;
    if (!isThrottled && wait >= Math.min(LULL, this.pollInterval)) {
      this.setIdle(true);
    }
    return wait;
  }

  afterFailure(): number {
    const pause = this.#retry;
    this.#retry = Math.min(pause * 2, LONGEST_RETRY);
    return pause;
  }
}
