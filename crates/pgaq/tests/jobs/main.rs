//! What turns a queue into a job system: leases, keys, dependencies, schedules and their kin.

mod callbacks;
mod cancelling;
mod daemon;
mod dedup;
mod dependencies;
mod examples;
mod fair;
mod flat_costs;
mod flow_model;
mod groups;
mod history;
mod history_space;
mod key_backlog;
mod keys;
mod kit;
mod leases;
mod message_options;
mod old_snapshots;
mod places;
mod rate;
mod run_after;
mod schedules;
mod selective;
mod turns_model;
mod unique_keys;
mod wakeups;
