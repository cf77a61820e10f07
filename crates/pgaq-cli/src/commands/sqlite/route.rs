//! `pgaq link` and `pgaq route` on a file.

use anyhow::{Context, Result, bail, ensure};
use pgaq::Config;
use pgaq_sqlite::Edge;
use pgaq_sqlite::route::{Direction, NewRoute, Resync, RouteName};
use serde_json::json;

use super::ring::list;
use super::rows::select;
use super::{refuse, require_new};
use crate::commands::link;
use crate::commands::route::{Command, Route, resync};
use crate::commands::words;
use crate::context::connect;
use crate::output::{Output, note};
use crate::sql::Sql;

pub async fn link(command: link::Command, edge: &Edge, output: Output) -> Result<()> {
    match command {
        link::Command::Create(new) => {
            new.it.check()?;
            let what = format!("link \"{}\"", new.it.name);
            require_new(edge.create_link(&new.it.name, &new.it.url)?, &new, &what)?;
            note(new.sentence(format_args!("Created {what}")));
        }
        link::Command::Alter(link) => {
            link.check()?;
            edge.alter_link(&link.name, &link.url)?;
            words::done_to("Altered", "link", &link.name);
        }
        link::Command::Test { name } => {
            let server = connect(&Config::from_url(&edge.link_url(&name)?)?).await?;
            let query = "select name from pgaq.queues order by 1";
            let rows = server
                .select(query, &[])
                .await?
                .all::<serde_json::Value>()?;
            let queues: Vec<_> = rows.iter().map(|row| &row["name"]).collect();
            link::report_test(output, &name, &queues)?;
        }
        link::Command::List => {
            output.table(
                &select(edge, "select * from pgaq_links order by name", [])?,
                &[],
            )?;
        }
        link::Command::Drop { name } => {
            edge.drop_link(&name)?;
            words::done_to("Dropped", "link", &name);
        }
    }
    Ok(())
}

pub async fn route(command: Command, edge: &Edge, output: Output) -> Result<()> {
    match command {
        Command::Create(new) => {
            let (it, route) = (&new.it, &new.it.route);
            refuse(json!({
                "rule": it.rule,
                "transformation": it.transformation,
                "recipients_only": !it.subscribed,
            }))?;
            let settings = NewRoute {
                far_consumer: it.from_consumer.as_deref().or(route.to_consumer.as_deref()),
                name: it.name.as_deref(),
                disabled: !it.enabled,
            };
            let what = format!("the route {route}");
            require_new(edge.create_route(name_of(route)?, settings)?, &new, &what)?;
            note(new.sentence(format_args!("Created {what}")));
        }
        Command::List { queue } => {
            let query = "select ring, direction, far_queue, link, name, state, backlog, messages,
                           rejected, error
                         from pgaq_route_status where ring = coalesce(?1, ring) order by 1, 2, 3";
            list(edge, output, query, queue)?;
        }
        Command::Show(route) => {
            let id = edge.route_id(name_of(&route)?)?;
            output.records(&select(
                edge,
                "select * from pgaq_route_status where id = ?1",
                [id],
            )?)?;
        }
        Command::Enable(route) => {
            edge.enable_route(name_of(&route)?, true)?;
            words::done_to_route("Enabled", &route);
        }
        Command::Disable(route) => {
            edge.enable_route(name_of(&route)?, false)?;
            words::done_to_route("Disabled", &route);
        }
        Command::Drop {
            route,
            confirmation,
        } => {
            confirmation.ask(&format!("Drop the route {route}, whatever waits for it?"))?;
            edge.drop_route(name_of(&route)?)?;
            words::done_to_route("Dropped", &route);
        }
        Command::Resync(args) => start_again(args, edge, output).await?,
        Command::Check(_) | Command::Schedule(_) => {
            bail!("the routes of a SQLite file have no check and no schedule [AQ016]")
        }
    }
    Ok(())
}

fn name_of(route: &Route) -> Result<RouteName<'_>> {
    let (direction, ring, far_queue) = match route.pull {
        true => (Direction::Pull, &route.to_queue, &route.queue),
        false => (Direction::Push, &route.queue, &route.to_queue),
    };
    let link = (route.link.as_deref()).context("a route of a SQLite file needs a --link")?;
    Ok(RouteName {
        direction,
        ring,
        link,
        far_queue,
    })
}

async fn start_again(args: resync::Args, edge: &Edge, output: Output) -> Result<()> {
    ensure!(
        !(args.replay && args.route.pull),
        "only a route that pushes has --replay"
    );
    let plan = Resync::plan(edge, name_of(&args.route)?).await?;
    note(format_args!(
        "The file is at batch {} and the server at batch {}.",
        plan.file_batch, plan.server_batch
    ));
    if args.route.pull {
        note(
            "This file will take the subscriber over, from the first message that no file has \
             confirmed. It will not get those that it lost or a copy took, and gets again those \
             that a restored server has again.",
        );
    }
    let replayed = if args.replay { plan.retained } else { 0 };
    let consequences = [
        (
            plan.already_delivered,
            "known to have arrived or been rejected, and will not be sent again",
        ),
        (
            plan.may_repeat,
            "may have arrived before, and will be sent all the same",
        ),
        (plan.missing, "sent earlier and now missing at the server"),
        (replayed, "will be sent again from the ring"),
        (
            plan.retained - replayed,
            "still in the ring, and sent again only with --replay",
        ),
    ];
    resync::list(&consequences);
    let apply = async {
        plan.apply(edge, args.replay).await?;
        Ok(json!(plan))
    };
    args.conclude(output, json!(plan), apply).await
}
