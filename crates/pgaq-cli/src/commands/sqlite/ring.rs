//! `pgaq ring` and `pgaq subscriber` on a file.

use anyhow::{Context, Result, bail};
use pgaq_sqlite::{Edge, Hold, NewRing};
use serde_json::json;

use super::rows::select;
use super::{refuse, require_new};
use crate::commands::ring::{self, Command, Create, report_count};
use crate::commands::subscriber;
use crate::commands::words;
use crate::output::{Output, note};

pub fn operate(command: Command, edge: &Edge, output: Output) -> Result<()> {
    match command {
        Command::Create(ring) => {
            let created = edge.create_ring(&settings(&ring.it)?)?;
            let what = format!("ring \"{}\"", ring.it.settings.name);
            require_new(created, &ring, &what)?;
            note(ring.sentence(format_args!("Created {what}")));
        }
        Command::Alter(it) => {
            let holds = it.on_failure.map(|action| action == "hold");
            edge.alter_ring(&it.name, it.max_message_bytes, holds, it.warn_percent)?;
            words::done_to("Altered", "ring", &it.name);
        }
        Command::Status(group) => {
            refuse(json!({ "pattern": group.pattern }))?;
            let query =
                "select * from pgaq_ring_status where ring = coalesce(?1, ring) order by 1, 2";
            list(edge, output, query, group.name)?;
        }
        Command::Feeders { name } => {
            let query =
                "select source, source_seq from pgaq_feeder_marks where queue = ?1 order by 1";
            list(edge, output, query, Some(name))?;
        }
        Command::Hold(what) => hold(edge, output, what, true)?,
        Command::Release(what) => hold(edge, output, what, false)?,
        Command::Skip(skip) => {
            let up_to = if skip.everything {
                Some(u64::MAX)
            } else {
                skip.up_to
            };
            if up_to.is_some() {
                (skip.confirmation).ask(&words::whether_to_skip(&skip.name))?;
            }
            let skipped = edge.skip(&skip.name, skip.consumer.as_deref(), up_to.map(position))?;
            report_count(output, "Skipped", skipped.cast_unsigned())?;
        }
        Command::Rewind(back) => {
            let to = back.to_position.map(position);
            let rewound = edge.rewind(&back.name, back.consumer.as_deref(), to)?;
            report_count(output, "Rewound", rewound.cast_unsigned())?;
        }
        Command::Resize { name, capacity } => {
            edge.resize_ring(&name, within_bounds(capacity)?)?;
            words::resized(&name, capacity);
        }
        _ => bail!(
            "a SQLite ring has create, alter, status, feeders, hold, release, skip, rewind and resize"
        ),
    }
    Ok(())
}

pub fn subscribe(command: subscriber::Command, edge: &Edge, output: Output) -> Result<()> {
    match command {
        subscriber::Command::Add(new) => {
            let (it, since) = (&new.it.subscription, &new.it.since);
            refuse(
                json!({ "rule": it.rule, "transformation": it.transformation, "since": since }),
            )?;
            let (queue, name) = (&it.queue, &it.name);
            require_new(
                edge.subscribe(queue, name)?,
                &new,
                &format!("subscriber \"{name}\""),
            )?;
            note(new.sentence(words::subscribed(name, queue)));
        }
        subscriber::Command::List { queue } => {
            let query = "select ring as queue, consumer as name from pgaq_ring_status
                         where ring = coalesce(?1, ring) and consumer is not null order by 1, 2";
            list(edge, output, query, queue)?;
        }
        subscriber::Command::Remove {
            queue,
            name,
            confirmation,
        } => {
            confirmation.ask(&words::whether_to_unsubscribe(&name))?;
            edge.unsubscribe(&queue, &name)?;
            words::unsubscribed(&name, &queue);
        }
        subscriber::Command::Alter(_) => {
            bail!("a SQLite ring has no rules or transformations [AQ016]")
        }
    }
    Ok(())
}

/// Prints a query whose parameter is a ring, which must exist, or null for all.
pub fn list(edge: &Edge, output: Output, query: &str, ring: Option<String>) -> Result<()> {
    ring.as_deref()
        .map(|name| edge.capacity(name))
        .transpose()?;
    output.table(&select(edge, query, [ring])?, &[])
}

fn settings(create: &Create) -> Result<NewRing> {
    refuse(json!({
        "tablespace": create.tablespace,
        "alternate_tablespace": create.alternate_tablespace,
    }))?;
    let given = &create.settings;
    let mut ring = NewRing::new(&given.name, within_bounds(create.capacity)?);
    ring.multiple_consumers = create.multiple_consumers;
    ring.holds_bytes = match create.payload_type.as_deref() {
        None | Some("jsonb") => false,
        Some("bytea") => true,
        Some(_) => bail!("the --payload-type of a SQLite ring is jsonb or bytea [AQ016]"),
    };
    ring.holds_on_failure = given.on_failure.as_deref() == Some("hold");
    ring.max_attempts = create.max_attempts.unwrap_or(ring.max_attempts);
    ring.max_message_bytes = given.max_message_bytes.unwrap_or(ring.max_message_bytes);
    ring.warn_percent = given.warn_percent.unwrap_or(ring.warn_percent);
    Ok(ring)
}

fn hold(edge: &Edge, output: Output, what: ring::Hold, held: bool) -> Result<()> {
    refuse(json!({ "pattern": what.group.pattern }))?;
    let (reading, writing) = what.sides();
    let name = what.group.name.context("name a ring")?;
    if let Some(consumer) = &what.consumer {
        edge.hold(&name, Hold::Reader(Some(consumer)), held)?;
    } else {
        if reading {
            edge.hold(&name, Hold::Reading, held)?;
        }
        if writing {
            edge.hold(&name, Hold::Writing, held)?;
        }
    }
    words::done_to_rings(output, if held { "Held" } else { "Released" }, &[name])
}

fn within_bounds(capacity: u64) -> Result<u32> {
    (capacity.try_into().ok()).with_context(|| format!("capacity must be from 1 to {}", u32::MAX))
}

fn position(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
