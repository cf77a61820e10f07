//! The `pgaq` binary, run as a user runs it.

mod bad_input;
mod conformance;
mod convert;
mod demo;
mod events;
mod files;
mod import;
mod job;
mod kit;
mod local;
mod migrations;
mod queues;
mod receive;
mod rights;
mod send;
mod storm;
mod work;
mod work_jobs;
