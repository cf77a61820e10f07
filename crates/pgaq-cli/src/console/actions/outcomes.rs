//! What came of the latest actions, for the notice on the next page and for a second click.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};

use super::order::{Action, Order};
use crate::console::figures::Count;
use crate::console::link::Link;
use crate::console::problem::Problem;

const KEPT: usize = 200;
/// An address that is opened later than this after its action tells of it no more.
const NEWS_FOR: Duration = Duration::from_secs(60);

type Ended = (Result<Outcome, Problem>, Instant);

#[derive(Default)]
pub struct Outcomes(Mutex<VecDeque<(String, Shared<BoxFuture<'static, Ended>>)>>);

#[derive(Clone)]
pub struct Outcome {
    /// Where the browser goes next.
    pub page: Link,
    pub words: Option<String>,
}

#[derive(Clone)]
pub struct Notice {
    pub words: String,
    pub has_failed: bool,
}

impl Outcomes {
    pub fn new_id() -> String {
        hex::encode(rand::random::<[u8; 12]>())
    }

    /// Does the work, unless work with this id has begun before. Either way it gives the outcome.
    pub async fn once(
        &self,
        id: &str,
        work: impl Future<Output = Result<Outcome, Problem>> + Send + 'static,
    ) -> Result<Outcome, Problem> {
        let outcome = {
            let mut all = self.all();
            let known = all.iter().find(|(known, _)| known == id);
            known.map(|(_, it)| it.clone()).unwrap_or_else(|| {
                let outcome = work.map(|it| (it, Instant::now())).boxed().shared();
                // A second click abandons the first request, which must not abandon the work.
                tokio::spawn(outcome.clone());
                all.truncate(KEPT - 1);
                all.push_front((id.to_owned(), outcome.clone()));
                outcome
            })
        };
        outcome.await.0
    }

    pub fn notice(&self, id: &str) -> Option<Notice> {
        let all = self.all();
        let (_, outcome) = all.iter().find(|(known, _)| known == id)?;
        let (outcome, _) = outcome.peek().filter(|(_, at)| at.elapsed() < NEWS_FOR)?;
        Some(Notice {
            words: match outcome {
                Ok(outcome) => outcome.words.clone()?,
                Err(problem) => format!("That failed: {problem}"),
            },
            has_failed: outcome.is_err(),
        })
    }

    fn all(&self) -> MutexGuard<'_, VecDeque<(String, Shared<BoxFuture<'static, Ended>>)>> {
        self.0.lock().expect("no holder panics")
    }
}

impl Outcome {
    /// The words tell what was done, and not how things are, which may change the next moment.
    pub fn of(order: &Order, db: &str, answer: i64) -> Self {
        let so_many = |noun| Count::exact(answer).of(noun);
        let words = match order.action {
            Action::Start => "You started the queue.".into(),
            Action::Stop => "You stopped the queue.".into(),
            Action::Purge => format!("Purged {}.", so_many("message")),
            Action::Redrive => format!("Sent back {}.", so_many("dead letter")),
            Action::Discard => format!("Discarded {}.", so_many("dead letter")),
            Action::Cancel | Action::Interrupt if answer > 0 => "You cancelled the message.".into(),
            Action::Cancel | Action::Interrupt => {
                "Nothing was cancelled: the message is gone, or a consumer has it.".into()
            }
            Action::Rerun => format!("You enqueued it again, as message {answer}."),
            Action::Enable => "You enabled the route.".into(),
            Action::Disable => "You disabled the route.".into(),
            Action::Resume => "You enabled the schedule.".into(),
            Action::Release => "You gave the reader its attempts back.".into(),
            Action::Unhold => "You released the reader.".into(),
            Action::PauseSchedule => "You paused the schedule.".into(),
            Action::ResumeSchedule => "You resumed the schedule.".into(),
            Action::RunSchedule => "You enqueued the schedule's message.".into(),
            Action::PauseCallback | Action::ResumeCallback if answer == 0 => {
                "Nothing was changed: the callback is gone.".into()
            }
            Action::PauseCallback => "You paused the callback.".into(),
            Action::ResumeCallback => "You resumed the callback.".into(),
            Action::RunCallback => format!("Ended the wait of {}.", so_many("message")),
        };
        Self {
            page: order.overview(db),
            words: Some(words),
        }
    }
}
