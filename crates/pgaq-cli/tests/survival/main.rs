//! One load on queues, rings and routes, put through what can happen to a server.
//! docs/survival.md says what is promised, and how to run the long form.

mod checker;
mod clients;
mod crashes;
mod history;
mod load;
mod moves;
mod numbers;
mod released;
mod replication;
mod rolling;
mod site;
mod states;
mod test_databases;
mod upgrades;
mod ways;

/// The seed of the clients' choices and of the moments of faults.
fn seed() -> u64 {
    setting("PGAQ_SURVIVAL_SEED")
}

/// How often a scenario repeats its fault, or how many times longer it runs.
fn rounds() -> u64 {
    setting("PGAQ_SURVIVAL_ROUNDS")
}

/// How many messages the rings of the load hold.
fn ring_capacity() -> i64 {
    pgaq_testkit::size(16, 120)
}

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(1, |value| value.parse().expect(name))
}

/// Runs a program that must succeed, and gives its output.
#[track_caller]
fn succeed(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap();
    let [out, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{command:?}: {out}{errors}");
    out.into_owned()
}
