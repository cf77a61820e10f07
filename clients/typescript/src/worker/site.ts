import { Connections, type Destination } from "./connections.js";
import { Listener } from "./listener.js";

export interface Logger {
  warn(message: string): void;
}

export interface Links {
  connections: Connections;
  listener: Listener;
}

/** The connections that the workers of one `Pgaq` share. They close when the last is done. */
export class Site {
  #links: Links | undefined;
  #users = 0;

  constructor(
    readonly destination: Destination,
    readonly logger: Logger,
  ) {}

  async use<T>(work: (links: Links) => Promise<T>): Promise<T> {
    if (!this.#links) {
      const connections = new Connections(this.destination);
      this.#links = { connections, listener: new Listener(connections) };
    }
    const links = this.#links;
    this.#users++;
    try {
      return await work(links);
    } finally {
      if (--this.#users === 0) {
        this.#links = undefined;
        links.listener.close();
        await links.connections.close();
      }
    }
  }
}
