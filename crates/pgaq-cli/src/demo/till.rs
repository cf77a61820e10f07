//! The edge's act: a till sells offline in SQLite, and head office gets each sale once.

use anyhow::Result;
use pgaq_sqlite::route::{Direction, NewRoute, RouteName};
use pgaq_sqlite::{Edge, NewRing, enqueue};

use super::process::Process;
use super::stage::Stage;

const SALES: i64 = 5000;

pub async fn play(stage: &Stage) -> Result<()> {
    let office = stage.database("shop").await?;
    stage.act("A till in SQLite: it sells offline, and catches up");
    office
        .client
        .batch_execute("select pgaq.create_queue('till_sales')")
        .await?;
    // The server's folder is removed however the demo ends.
    let path = stage.server.scratch_dir("till")?.join("till.db");
    let till = Edge::install(&path)?;
    till.create_ring(&NewRing::new("sales", 10_000))?;
    till.create_link("office", &office.url)?;
    let route = RouteName {
        direction: Direction::Push,
        ring: "sales",
        link: "office",
        far_queue: "till_sales",
    };
    till.create_route(route, NewRoute::default())?;

    stage.say(format_args!(
        "With no line, the till writes {SALES} sales. One more is rolled back."
    ));
    let sales = till.write()?;
    (1..=SALES).try_for_each(|number| enqueue(&sales, "sales", &number))?;
    sales.commit()?;
    let abandoned = till.write()?;
    enqueue(&abandoned, "sales", &0)?;
    abandoned.rollback()?;

    stage.say("The line is back. The till's daemon is killed with -9 once it has begun, and started again.");
    let start = || Process::spawn(&format!("sqlite:{}", path.display()), &["run"]);
    let arrived = async || {
        office
            .count("select ready from pgaq.queue_stats('till_sales')")
            .await
    };
    let daemon = start()?;
    stage
        .until("the first sales arrive", async || Ok(arrived().await? > 0))
        .await?;
    daemon.kill().await?;
    let daemon = start()?;
    stage
        .until("every sale arrives", async || Ok(arrived().await? >= SALES))
        .await?;
    daemon.kill().await?;

    let in_order = "select count(*) from (
        select payload::bigint = row_number() over (order by id) as in_place
        from pgaq.messages('till_sales')) sales where in_place";
    stage.check("sales at head office", arrived().await?, SALES)?;
    stage.check("of those, in order", office.count(in_order).await?, SALES)?;
    office
        .client
        .batch_execute("select pgaq.drop_queue('till_sales')")
        .await?;
    Ok(())
}
