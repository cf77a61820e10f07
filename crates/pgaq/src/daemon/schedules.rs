use std::time::Duration;

use tokio_postgres::types::Type;
use tokio_postgres::{Client, Row};

use super::Service;
use super::calendar::{Calendar, Plan};
use crate::driver::{Driver, ReadCommitted};
use crate::{Error, Result};

/// How long a new schedule may go unnoticed.
const POLL: Duration = Duration::from_secs(1);

// Every time is the database's, so the daemons' clocks need not agree.
const DUE: &str = "
    select id, revision, name, cron, time_zone, missed, done_until, now() as now, last_error
    from pgaq.schedules where enabled and coalesce(next_tick <= now(), true)";
const PAUSE: &str = "
    select extract(epoch from min(next_tick) - now())::float8
    from pgaq.schedules where enabled and last_error is null";
const FIRE: &str = "select pgaq.fire_schedule($1, $2, $3, $4, $5, $6)";

/// Enqueues the ticks of every schedule whose queue the login may manage.
#[derive(Debug, Default)]
pub struct Schedules;

impl Service for Schedules {
    const NAME: &'static str = "schedules";

    async fn step(&mut self, client: &mut Client) -> Result<Duration> {
        for schedule in client.query_typed(DUE, &[]).await? {
            fire(client, &schedule).await?;
        }
        let seconds: Option<f64> = client.query_typed_one(PAUSE, &[]).await?.get(0);
        // The floor is for a schedule that another daemon is firing just now.
        Ok(seconds.map_or(POLL, |s| Duration::from_secs_f64(s.max(0.02)).min(POLL)))
    }
}

async fn fire(client: &Client, schedule: &Row) -> Result<(), Error> {
    let (id, revision): (i32, i32) = (schedule.get("id"), schedule.get("revision"));
    let plan =
        Calendar::new(schedule.get("cron"), schedule.get("time_zone")).and_then(|calendar| {
            let (done_until, now) = (schedule.get("done_until"), schedule.get("now"));
            (calendar.plan(schedule.get("missed"), done_until, now))
                .map_err(|error| error.to_string())
        });
    let (plan, error) = match plan {
        Ok(plan) => (plan, None),
        Err(error) if schedule.get::<_, Option<&str>>("last_error") == Some(&error) => {
            return Ok(());
        }
        Err(error) => {
            tracing::warn!(schedule = schedule.get::<_, &str>("name"), "{error}");
            (Plan::default(), Some(error))
        }
    };
    let arguments = [
        (&id as _, Type::INT4),
        (&revision as _, Type::INT4),
        (&plan.ticks as _, Type::TIMESTAMPTZ_ARRAY),
        (&plan.until as _, Type::TIMESTAMPTZ),
        (&plan.next as _, Type::TIMESTAMPTZ),
        (&error as _, Type::TEXT),
    ];
    ReadCommitted(client).fetch(FIRE, &arguments).await?;
    Ok(())
}
