//! What the console asks before it loses messages, interrupts work or touches many at once.

use std::sync::Arc;

use super::order::{Action, Order, named};
use super::stakes::{Seen, Stakes};
use crate::console::database::Database;
use crate::console::problem::Problem;

pub struct Question {
    pub verb: &'static str,
    pub heading: String,
    pub consequence: &'static str,
    pub details: Vec<(&'static str, String)>,
    pub seen: Seen,
    /// Whether no dead letter matches, and so there is nothing to confirm.
    pub is_void: bool,
    pub is_dangerous: bool,
    pub offers_directions: bool,
}

impl Question {
    pub async fn about(order: &Order, database: &Arc<Database>) -> Result<Self, Problem> {
        let stakes = Stakes::of(order, database).await?;
        let (verb, heading, consequence) = words(order, &stakes.amount)?;
        let mut details = vec![("Database", database.label.clone())];
        details.extend(filters(order));
        details.extend(stakes.details);
        Ok(Self {
            verb,
            heading,
            consequence,
            details,
            seen: stakes.seen,
            is_void: order.action != Action::Purge && stakes.seen.at_most == Some(0),
            is_dangerous: matches!(
                order.action,
                Action::Stop | Action::Purge | Action::Discard | Action::Cancel | Action::Interrupt
            ),
            offers_directions: order.action == Action::Stop,
        })
    }
}

/// The verb, the question, and what follows.
fn words(order: &Order, amount: &str) -> Result<(&'static str, String, &'static str), Problem> {
    let queue = &order.queue;
    let (route, schedule) = (
        || named(&order.route, "route"),
        || named(&order.schedule, "schedule"),
    );
    Ok(match order.action {
        Action::Stop => (
            "Stop",
            format!("Stop {queue}?"),
            "Those whom you stop get errors until it is started again. Its messages stay.",
        ),
        Action::Purge => (
            "Purge",
            format!("Purge {queue}?"),
            "All that is listed here is removed, for all its consumers, and so is what open transactions have enqueued. Its own dead letters stay. This cannot be undone.",
        ),
        Action::Redrive => (
            "Redrive",
            format!("Redrive {amount} of {queue}?"),
            "Each goes back to its consumer with all its attempts restored, and its errors cleared.",
        ),
        Action::Discard => (
            "Discard",
            format!("Discard {amount} of {queue}?"),
            "Each is removed unprocessed. This cannot be undone.",
        ),
        Action::Cancel => (
            "Remove",
            format!("Cancel message {} of {queue}?", order.message()?),
            "It is removed unprocessed. This cannot be undone.",
        ),
        Action::Interrupt => (
            "Cancel it",
            format!(
                "Cancel the running message {} of {queue}?",
                order.message()?
            ),
            "Its worker stops when it next extends the lease or reports progress, and what it has done stays done. \
             A message that an open transaction holds cannot be cancelled.",
        ),
        Action::Rerun => (
            "Run again",
            format!("Run message {} of {queue} again?", order.message()?),
            "A copy is enqueued now, under a new id.",
        ),
        Action::Disable => (
            "Disable",
            format!("Disable the route {}?", route()?),
            "Its messages wait until it is enabled again.",
        ),
        Action::Resume => (
            "Enable",
            format!("Enable the schedule of {}?", route()?),
            "Any other route that this schedule covers runs again too.",
        ),
        Action::PauseSchedule => (
            "Pause",
            format!("Pause the schedule {}?", schedule()?),
            "It enqueues nothing until it is resumed, and the ticks of the pause are not made up.",
        ),
        Action::RunSchedule => (
            "Run now",
            format!("Run the schedule {} now?", schedule()?),
            "Its message is enqueued once more. Its own ticks go on as before.",
        ),
        Action::PauseCallback => (
            "Pause",
            format!("Pause the callback of {queue}?"),
            "Calls that are running finish. Other messages wait until it is resumed.",
        ),
        Action::RunCallback => (
            "Run now",
            format!("Run the callback of {queue} now?"),
            "Up to 1,000 messages that wait for a retry are tried at once. Ready messages need no help.",
        ),
        Action::Start
        | Action::Enable
        | Action::Release
        | Action::Unhold
        | Action::ResumeSchedule
        | Action::ResumeCallback => return Err(Problem::not_found("This action has no question.")),
    })
}

fn filters(order: &Order) -> impl Iterator<Item = (&'static str, String)> {
    let is_of_dead = matches!(order.action, Action::Redrive | Action::Discard);
    let id = order.id.filter(|_| is_of_dead).map(|id| id.to_string());
    let named = [
        ("Message", id),
        ("Messages", order.ids.clone()),
        ("Consumer", order.consumer.clone()),
        ("Containing", order.text.clone()),
        ("Error", order.group.clone()),
        ("Reason", order.reason.clone()),
        ("Error contains", order.error.clone()),
        ("Correlation like", order.correlation.clone()),
    ];
    (named.into_iter()).filter_map(|(name, value)| Some((name, value?)))
}
