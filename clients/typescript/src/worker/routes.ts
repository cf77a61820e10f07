// Finds a job's handler, and checks its payload.

import type { Job } from "../job.js";
import { type Schema, validate } from "../payload.js";
import type { TaskHandler } from "../task.js";

/** One handler for every job, or one for each task. */
export type Handlers<Run, RunTask = Run> = Run | readonly TaskHandler<RunTask>[];

export interface Route<Run> {
  readonly run: Run;
  readonly schema: Schema | undefined;
  /** Whose schema it is. */
  readonly owner: string;
}

export class Routes<Run extends (...parameters: never[]) => unknown> {
  readonly #forAll: Route<Run> | undefined;
  readonly #byTask = new Map<string | undefined, Route<Run>>();

  constructor(queue: string, schema: Schema | undefined, handlers: Handlers<Run>) {
    if (typeof handlers === "function") {
      this.#forAll = { run: handlers, schema, owner: `queue "${queue}"` };
      return;
    }
    if (!Array.isArray(handlers) || handlers.length === 0) {
      throw new TypeError("a worker needs a handler, or a list of its tasks' handlers");
    }
    for (const { task, schema, run } of handlers as TaskHandler<Run>[]) {
      if (this.#byTask.has(task)) {
        throw new TypeError(`task "${task}" has two handlers`);
      }
      this.#byTask.set(task, { run, schema, owner: `task "${task}"` });
    }
  }

  find({ task }: Job): Route<Run> {
    const route = this.#forAll ?? this.#byTask.get(task);
    if (!route) {
      const fault = task === undefined ? 'the job has no header "task"' : `unknown task "${task}"`;
      throw new Error(`${fault}; this worker has ${[...this.#byTask.keys()].join(", ")}`);
    }
    return route;
  }
}

/** The job, with its payload as the route's schema gives it. */
export async function checked(route: Route<unknown>, job: Job): Promise<Job> {
  const { schema, owner } = route;
  return schema ? { ...job, payload: await validate(schema, job.payload, owner) } : job;
}
