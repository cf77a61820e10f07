// Turns notifications into wake-ups, and tells producers which queues want them.

import { randomUUID } from "node:crypto";
import pg from "pg";
import { bool, call, raw, selectText, text } from "../sql.js";
import { Bell } from "./bell.js";
import type { Connection } from "./connection.js";
import type { Connections } from "./connections.js";

const AFTER_FAILURE = 1000;
const BEHIND_POOLER = 3_600_000;

/** A worker, as the listener sees it. */
export interface Watcher {
  readonly queue: string;
  readonly channel: string;
  readonly bell: Bell;
  isIdle: boolean;
}

/** One connection that listens for any number of workers. */
export class Listener {
  readonly #connections: Connections;
  readonly #watchers = new Set<Watcher>();
  readonly #changed = new Bell();
  readonly #closing = new Bell();
  #state: "new" | "running" | "closed" = "new";

  constructor(connections: Connections) {
    this.#connections = connections;
  }

  add(watcher: Watcher): void {
    this.#watchers.add(watcher);
    this.#changed.ring();
    if (this.#state === "new") {
      this.#state = "running";
      void this.#keepListening();
    }
  }

  remove(watcher: Watcher): void {
    this.#watchers.delete(watcher);
    this.#changed.ring();
  }

  setIdle(watcher: Watcher, isIdle: boolean): void {
    if (watcher.isIdle !== isIdle) {
      watcher.isIdle = isIdle;
      this.#changed.ring();
    }
  }

  close(): void {
    this.#state = "closed";
    this.#changed.ring();
    this.#closing.ring();
  }

  async #keepListening(): Promise<void> {
    while (this.#state === "running") {
      let connection: Connection | undefined;
      let pause = AFTER_FAILURE;
      try {
        connection = await this.#connections.connect();
        connection.onLost = () => this.#changed.ring();
        if (await this.#hears(connection)) {
          await this.#listen(connection);
        } else if (!connection.lost) {
          pause = BEHIND_POOLER;
        }
      } catch {
        // Polling delivers every job meanwhile, and reports an outage.
      }
      await connection?.close();
      await this.#closing.wait(pause);
    }
  }

  /**
   * Whether the connection is a session of its own. Behind a pooler in transaction mode it is not,
   * and `set_idle` would leave its lock on a server connection for good.
   */
  async #hears(connection: Connection): Promise<boolean> {
    const channel = pg.escapeIdentifier(`pgaq_trial_${randomUUID()}`);
    let isHeard = false;
    connection.client.once("notification", () => {
      isHeard = true;
      this.#changed.ring();
    });
    await connection.run([raw(`listen ${channel}`)]);
    await this.#connections.alone(raw(`notify ${channel}`));
    const deadline = performance.now() + connection.responseTimeout;
    while (!isHeard && this.#isUseful(connection) && performance.now() < deadline) {
      await this.#changed.wait(deadline - performance.now());
    }
    await connection.run([raw(`unlisten ${channel}`)]);
    return isHeard;
  }

  async #listen(connection: Connection): Promise<void> {
    connection.client.on("notification", ({ channel }) => this.#ring(channel));
    // By channel, what the server has been told.
    const declared = new Map<string, { queue: string; isIdle: boolean; isServed: boolean }>();
    while (this.#isUseful(connection)) {
      for (const { channel, queue } of this.#watchers) {
        if (!declared.has(channel)) {
          await connection.run([raw(`listen ${pg.escapeIdentifier(channel)}`)]);
          declared.set(channel, { queue, isIdle: false, isServed: false });
        }
      }
      for (const [channel, told] of declared) {
        const isServed = this.#watchersOf(channel).length > 0;
        if (told.isServed !== isServed) {
          const working = { queue: text(told.queue), working: bool(isServed) };
          await connection.alone(selectText(call("announce_worker", working)));
          told.isServed = isServed;
        }
        // Consumers of one queue share its lock.
        const isIdle = this.#watchersOf(channel).some((watcher) => watcher.isIdle);
        if (told.isIdle !== isIdle) {
          const setIdle = call("set_idle", { queue: text(told.queue), idle: bool(isIdle) });
          await connection.alone(selectText(setIdle));
          told.isIdle = isIdle;
          if (isIdle) {
            // For what was enqueued before producers could know.
            this.#ring(channel);
          }
        }
      }
      if (!(await this.#changed.wait(connection.responseTimeout))) {
        await connection.run([raw("select 'still there?'")]);
      }
    }
  }

  #isUseful(connection: Connection): boolean {
    return this.#state === "running" && !connection.lost;
  }

  #watchersOf(channel: string): Watcher[] {
    return [...this.#watchers].filter((watcher) => watcher.channel === channel);
  }

  #ring(channel: string): void {
    for (const watcher of this.#watchersOf(channel)) {
      watcher.bell.ring();
    }
  }
}
