//! What an action would touch. It is counted when the question is asked, since a reading may be old.

use serde::Deserialize;
use serde_json::json;

use super::order::{Action, Order};
use crate::console::counts::Counts;
use crate::console::database::Database;
use crate::console::figures::{Count, Moment};
use crate::console::problem::Problem;

/// A queue's consumers that have messages share this many that are counted. The rest is estimated.
const COUNTED: i64 = 20_000;
/// How many dead letters are looked at, and tried against the filters.
const DEAD_COUNTED: i64 = 20_000;

const COUNTS: &str = "select *, null as oldest from pgaq.queue_stats($1, $2)";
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
    pub seen: Seen,
}

/// What a question has shown, to tell by when it is answered whether more has come.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Seen {
    /// How many messages there were, if that is known exactly.
    pub at_most: Option<i64>,
    /// A number that grows with each arrival, even if another message has left meanwhile.
    pub newest: Option<i64>,
}

#[derive(Deserialize)]
struct Lane {
    enqueued: i64,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(Deserialize)]
struct Number {
    count: i64,
}

#[derive(Deserialize)]
struct DeadLetters {
    dead: i64,
    orphaned: i64,
    dependents: i64,
    last_died_at: Option<Moment>,
    complete: bool,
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
        let limit = count_limit(order, database);
        let lanes: Vec<Lane> =
            (database.select(COUNTS, &[json!(order.queue), json!(limit)])).await?;
        // A lane is marked as estimated if any of its counts is, so each is judged by its size.
        let total = |of: fn(&Counts) -> i64| Count {
            value: lanes.iter().map(|lane| of(&lane.counts)).sum(),
            estimated: (lanes.iter()).any(|it| it.counts.estimated && of(&it.counts) >= limit),
        };
        let pending = total(Counts::depth);
        let queue = [json!(order.queue)];
        let exception = database.select::<serde_json::Value>(IS_EXCEPTION, &queue);
        let name = match exception.await?.is_empty() {
            true => "Pending",
            false => "Other queues' dead letters",
        };
        let mut stakes = Self {
            details: vec![(name, pending.to_string())],
            seen: Seen {
                at_most: (!pending.estimated).then_some(pending.value),
                newest: lanes.first().map(|lane| lane.enqueued),
            },
            ..Self::default()
        };
        stakes.mention("Of those, in flight", total(|it| it.in_flight));
        stakes.mention("Processed and retained", total(|it| it.processed));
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
        let mut stakes = Self {
            amount: "the matching dead letters".to_owned(),
            ..Self::default()
        };
        if !database.is_upgraded() {
            return Ok(stakes);
        }
        let mut filters = order.dead_letters();
        filters["max_rows"] = json!(DEAD_COUNTED);
        let counted = database.ask("count_dead_letters", filters).await?.pop();
        let counted: DeadLetters = counted.expect("it gives one row");

        let mut taken = counted.dead;
        if order.action == Action::Redrive {
            taken -= counted.orphaned;
            stakes.mention(
                "Staying, as their subscriber is gone",
                Count::exact(counted.orphaned),
            );
        } else {
            stakes.mention_dependents(counted.dependents);
        }
        let so_many = Count::exact(taken).of("dead letter");
        if !counted.complete {
            let so_far = "the first of many, and all that match are taken";
            stakes.details.push(("Counted among", so_far.to_owned()));
            if taken > 0 {
                stakes.amount = format!("at least {so_many}");
            }
            return Ok(stakes);
        }
        stakes.amount = so_many;
        stakes.seen.at_most = Some(taken);
        // One message cannot be joined by others.
        let last = counted.last_died_at.filter(|_| order.id.is_none());
        stakes.seen.newest = (last.and_then(|at| at.seconds())).map(|at| (at * 1e3) as i64);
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

impl Seen {
    pub fn has_grown_since(self, earlier: Self) -> bool {
        let is_more =
            (earlier.at_most).is_some_and(|then| self.at_most.is_none_or(|now| now > then));
        is_more || (earlier.newest.is_some() && self.newest > earlier.newest)
    }
}

fn count_limit(order: &Order, database: &Database) -> i64 {
    let status = database.latest();
    let queue = (status.as_ref()).and_then(|it| it.reading.as_ref().ok()?.queues.get(&order.queue));
    let lanes = queue.iter().flat_map(|queue| &queue.lanes);
    let occupied = lanes.filter(|it| it.counts.depth() + it.counts.processed > 0);
    COUNTED / occupied.count().max(1) as i64
}

async fn dependents(order: &Order, database: &Database) -> Result<i64, Problem> {
    let id = order.id.filter(|_| order.action != Action::Purge);
    let names = [json!(order.queue), json!(id)];
    let counted = database.select_new::<Number>(DEPENDENTS, &names).await?;
    Ok(counted.first().map_or(0, |it| it.count))
}
