/** Wakes one waiter. A ring that nobody waits for is kept for the next wait. */
export class Bell {
  #isRung = false;
  #wake: (() => void) | undefined;

  ring(): void {
    this.#isRung = true;
    this.#wake?.();
  }

  /** Whether it was rung within `limit` milliseconds. */
  async wait(limit?: number): Promise<boolean> {
    if (!this.#isRung) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        timer = limit === undefined ? undefined : setTimeout(resolve, limit);
      });
      clearTimeout(timer);
    }
    const wasRung = this.#isRung;
    this.#isRung = false;
    return wasRung;
  }
}

/** Something that happens once. */
export class Latch {
  open = (): void => {};
  readonly opened = new Promise<void>((resolve) => {
    this.open = resolve;
  });
}

/** Waits for `work`, but for at most `limit` milliseconds. */
export async function atMost(limit: number, work: Promise<unknown>): Promise<void> {
  const bell = new Bell();
  const ring = () => bell.ring();
  work.then(ring, ring);
  await bell.wait(limit);
}
