//! What an action would touch. It is counted when the question is asked, since a reading may be old.

use serde::Deserialize;
use serde_json::json;

use super::order::{Action, Order};
use crate::console::counts::Counts;
use crate::console::database::Database;
use crate::console::figures::Count;
use crate::console::problem::Problem;

/// A queue's consumers share this many messages that are counted. The rest is estimated.
const COUNTED: i64 = 20_000;
/// A filter is tried on this many dead letters. Without one they need not be read.
const FILTERED: i64 = 50_000;

const COUNTS: &str = "
    select s.*, null as oldest from pgaq.queue_stats($1, greatest(100,
      $2::int / (select greatest(1, count(*)) from pgaq.subscribers where queue = $1))::int) s";
const IS_EXCEPTION: &str =
    "select where exists (select from pgaq.queues where name = $1 and kind = 'exception')";
const DEPENDENTS: &str = "select * from pgaq.count_dependents($1, $2) count";
const DELIVERIES: &str = "
    select coalesce(recipient, death ->> 'consumer') as consumer, death ->> 'queue' as died_in
    from pgaq.search_messages($1, id => $2, consumer => $3) s
    where delivery_state in ('ready', 'waiting', 'in flight')
      and not exists (select from pgaq.propagations where queue = $1 and name = s.recipient)";

#[derive(Default)]
pub struct Stakes {
    /// The dead letters that are meant, in words.
    pub amount: String,
    pub details: Vec<(&'static str, String)>,
    pub exactly: Option<i64>,
}

#[derive(Deserialize)]
struct Number {
    count: i64,
}

#[derive(Deserialize)]
struct Group {
    dead: i64,
    dependents: i64,
}

#[derive(Deserialize)]
struct Delivery {
    consumer: Option<String>,
    died_in: Option<String>,
}

impl Stakes {
    pub async fn of(order: &Order, database: &Database) -> Result<Self, Problem> {
        match order.action {
            Action::Purge => Self::of_purge(order, database).await,
            Action::Redrive | Action::Discard => Self::of_dead_letters(order, database).await,
            Action::Cancel | Action::Interrupt => Self::of_cancel(order, database).await,
            _ => Ok(Self::default()),
        }
    }

    async fn of_purge(order: &Order, database: &Database) -> Result<Self, Problem> {
        let counts = count(order, database).await?;
        let queue = [json!(order.queue)];
        let exception = database.select::<serde_json::Value>(IS_EXCEPTION, &queue);
        let name = match exception.await?.is_empty() {
            true => "Pending",
            false => "Other queues' dead letters",
        };
        let mut stakes = Self {
            details: vec![(name, counts.show(counts.depth()).to_string())],
            exactly: (!counts.estimated).then(|| counts.depth()),
            ..Self::default()
        };
        stakes.mention("Of those, in flight", counts.show(counts.in_flight));
        stakes.mention("Processed and retained", counts.show(counts.processed));
        stakes.mention_dependents(dependents(order, database).await?);
        Ok(stakes)
    }

    async fn of_cancel(order: &Order, database: &Database) -> Result<Self, Problem> {
        let names = [
            json!(order.queue),
            json!(order.message()?),
            json!(order.consumer),
        ];
        let mut stakes = Self::default();
        for delivery in database.select::<Delivery>(DELIVERIES, &names).await? {
            match (delivery.died_in, delivery.consumer) {
                (Some(queue), consumer) => {
                    let whose = consumer.map_or(queue.clone(), |name| format!("{name} of {queue}"));
                    stakes.details.push(("Removes the dead letter of", whose));
                }
                (None, Some(consumer)) if order.consumer.is_none() => {
                    stakes.details.push(("Removed for", consumer));
                }
                (None, _) => {}
            }
        }
        stakes.mention_dependents(dependents(order, database).await?);
        Ok(stakes)
    }

    async fn of_dead_letters(order: &Order, database: &Database) -> Result<Self, Problem> {
        let counts = count(order, database).await?;
        let mut filters = order.dead_letters();
        let given = |name: &str| !filters[name].is_null();
        let is_filtered = (filters.as_object().into_iter().flatten())
            .any(|(name, _)| name != "queue" && given(name));
        let is_whole = counts.dead <= FILTERED || given("ids");
        if !is_filtered && (order.action == Action::Redrive || !is_whole) {
            return Ok(Self {
                amount: counts.show(counts.dead).of("dead letter"),
                exactly: (!counts.estimated).then_some(counts.dead),
                ..Self::default()
            });
        }
        if !database.is_upgraded() {
            return Ok(Self {
                amount: "the matching dead letters".to_owned(),
                ..Self::default()
            });
        }

        filters["max_rows"] = json!(FILTERED);
        let groups: Vec<Group> = database.ask("dead_letter_groups", filters).await?;
        let matching = groups.iter().map(|group| group.dead).sum();
        let at_least = if is_whole { "" } else { "at least " };
        let mut stakes = Self {
            amount: format!("{at_least}{}", Count::exact(matching).of("dead letter")),
            exactly: (is_whole && order.id.is_none()).then_some(matching),
            ..Self::default()
        };
        if !is_whole {
            let looked_at = format!("{} of {}", Count::exact(FILTERED), counts.show(counts.dead));
            stakes.details.push(("Counted among the first", looked_at));
        }
        if order.action == Action::Discard {
            stakes.mention_dependents(groups.iter().map(|group| group.dependents).sum());
        }
        Ok(stakes)
    }

    fn mention(&mut self, name: &'static str, count: Count) {
        if count.value > 0 {
            self.details.push((name, count.to_string()));
        }
    }

    fn mention_dependents(&mut self, count: i64) {
        self.mention("Dependents that then die", Count::exact(count));
    }
}

async fn count(order: &Order, database: &Database) -> Result<Counts, Problem> {
    let parameters = [json!(order.queue), json!(COUNTED)];
    let lanes = database.select::<Counts>(COUNTS, &parameters).await?;
    Ok(lanes.into_iter().sum())
}

async fn dependents(order: &Order, database: &Database) -> Result<i64, Problem> {
    let id = order.id.filter(|_| order.action != Action::Purge);
    let names = [json!(order.queue), json!(id)];
    let counted = database.select_new::<Number>(DEPENDENTS, &names).await?;
    Ok(counted.first().map_or(0, |it| it.count))
}
