//! The commands, a file for each.

mod cancel;
mod capture;
mod confirm;
mod convert;
mod dead;
mod declare;
mod import;
mod install;
mod job;
mod link;
mod local;
mod pacing;
mod queue;
mod receive;
mod ring;
mod route;
mod run;
mod schedule;
mod send;
mod sqlite;
mod subscriber;
mod uninstall;
mod words;
mod work;

use anyhow::Result;
use clap::CommandFactory;

use crate::context::Context;
use crate::output::print;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Take the tour, on a private PostgreSQL that is gone afterwards
    Demo(crate::demo::Args),
    /// Install or upgrade the schema
    Install(install::Args),
    /// Remove the schema, with every queue and message
    Uninstall(uninstall::Args),
    /// Start, stop or find pgaq's own local database
    #[command(subcommand)]
    Local(local::Command),
    /// Create, inspect and manage queues
    #[command(subcommand)]
    Queue(queue::Command),
    /// Create and operate rings: bounded, ordered queues that need constant disk
    #[command(subcommand)]
    Ring(ring::Command),
    /// Manage the subscribers of a queue with several consumers
    #[command(subcommand)]
    Subscriber(subscriber::Command),
    /// Have a table's inserts, updates and deletes enqueued
    #[command(subcommand)]
    Capture(capture::Command),
    /// Name other databases, for routes to lead to
    #[command(subcommand)]
    Link(link::Command),
    /// Forward a queue's messages to another queue, here or behind a link
    #[command(subcommand)]
    Route(route::Command),
    /// Enqueue JSON Lines or CSV: all of it, or nothing
    Send(send::Args),
    /// Dequeue messages, and print each as a line of JSON
    Receive(receive::Receive),
    /// Show the next messages without taking them
    Browse(receive::Browse),
    /// Remove a message that nobody has taken, or stop one that is leased
    Cancel(cancel::Cancel),
    /// Show what has happened to a message, or wait for it to finish
    Job(job::Job),
    /// Run a finished message again
    Rerun(job::Which),
    /// Run a program or an SQL statement for each message
    Work(work::Args),
    /// End the programs of a `pgaq work` that has been killed; it starts this itself
    #[command(hide = true)]
    Warden,
    /// List dead letters, or send them back
    #[command(subcommand)]
    Dead(dead::Command),
    /// Enqueue by the calendar
    #[command(subcommand)]
    Schedule(schedule::Command),
    /// Run the daemon: propagation, schedules, callbacks and housekeeping
    Run(run::Args),
    /// Say what is unhealthy and how to mend it; fail if anything is
    Doctor(crate::doctor::Args),
    /// Print an Oracle AQ script or application as one script that psql runs
    Convert(convert::Args),
    /// Load the messages that were exported from Oracle AQ: all of them, or none
    Import(import::Args),
    /// Print a script that completes pgaq's commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub async fn run(self, cx: &Context) -> Result<()> {
        if let Some(path) = cx.sqlite_file()?.filter(|_| self.uses_a_database()) {
            return sqlite::run(self, &path, cx.output).await;
        }
        match self {
            Self::Demo(args) => args.run().await,
            Self::Install(args) => args.run(cx).await,
            Self::Uninstall(args) => args.run(cx).await,
            Self::Local(command) => command.run(cx).await,
            Self::Queue(command) => command.run(cx).await,
            Self::Ring(command) => command.run(cx).await,
            Self::Subscriber(command) => command.run(cx).await,
            Self::Capture(command) => command.run(cx).await,
            Self::Link(command) => command.run(cx).await,
            Self::Route(command) => command.run(cx).await,
            Self::Send(args) => args.run(cx).await,
            Self::Receive(args) => args.run(cx).await,
            Self::Browse(args) => args.run(cx).await,
            Self::Cancel(args) => args.run(cx).await,
            Self::Job(args) => args.run(cx).await,
            Self::Rerun(which) => job::rerun(which, cx).await,
            Self::Work(args) => args.run(cx).await,
            Self::Warden => work::warden::watch().await,
            Self::Dead(command) => command.run(cx).await,
            Self::Schedule(command) => command.run(cx).await,
            Self::Run(args) => args.run(cx).await,
            Self::Doctor(args) => args.run(cx).await,
            Self::Convert(args) => args.run(),
            Self::Import(args) => args.run(cx).await,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Cli::command(), "pgaq", &mut script);
                print(&String::from_utf8(script)?)
            }
        }
    }

    fn uses_a_database(&self) -> bool {
        !matches!(
            self,
            Self::Demo(_)
                | Self::Local(_)
                | Self::Warden
                | Self::Convert(_)
                | Self::Completions { .. }
        )
    }
}
