export type { QueueSettings } from "./declaration.js";
export type { Database } from "./drivers.js";
export type { Duration } from "./duration.js";
export type { CallOptions, EnqueueOptions, JobOptions } from "./enqueue.js";
export { type Layers, migrationScript } from "./install.js";
export type { BatchHandler, Handler, InTransaction, Job, Leased } from "./job.js";
export { GiveUp, Interrupted, Retry, Snooze } from "./job.js";
export { PayloadError, type Schema } from "./payload.js";
export { Pgaq, type PgaqOptions } from "./pgaq.js";
export type { ScheduleOptions } from "./producer.js";
export type { Queue, QueueOptions, SubscribeOptions, TaskOptions } from "./queue.js";
export type { JobAttempt, JobStatus } from "./record.js";
export type { Id } from "./sql.js";
export type { Task, TaskHandler } from "./task.js";
export { ConnectionError } from "./worker/connection.js";
export type {
  BatchOptions,
  LeaseOptions,
  TransactionOptions,
  WorkOptions,
} from "./worker/options.js";
export type { Summary } from "./worker/shift.js";
export type { Logger } from "./worker/site.js";
export type { Worker } from "./worker/worker.js";
