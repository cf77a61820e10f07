//! Counts outcomes, and knows when the worker is idle.

use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::watch;

/// What a worker did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Messages whose end the database confirmed.
    pub processed: u64,
    /// Failed attempts.
    pub failed: u64,
    /// Leased jobs that were cancelled while this worker had them.
    pub cancelled: u64,
    /// Messages left ready or waiting; an estimate past 100,000 a queue. `None` if the database
    /// did not say.
    pub unread: Option<u64>,
}

pub(super) struct Progress {
    state: Mutex<State>,
    /// The epoch in which the worker was last found idle.
    idle_in: watch::Sender<u64>,
}

/// A handler may enqueue to any queue, so "empty" counts only if no work has ended since.
struct State {
    summary: Summary,
    turns: usize,
    /// Goes up whenever work ends.
    epoch: u64,
    /// For each queue, the epoch in which its latest fruitless look began.
    empty_in: Vec<u64>,
}

impl Progress {
    pub fn new(queues: usize) -> Self {
        let state = Mutex::new(State {
            summary: Summary::default(),
            turns: 0,
            epoch: 1,
            empty_in: vec![0; queues],
        });
        let idle_in = watch::Sender::new(0);
        Self { state, idle_in }
    }

    pub fn begin(self: &Arc<Self>) -> Turn {
        let mut state = self.state();
        state.turns += 1;
        Turn {
            progress: self.clone(),
            epoch: state.epoch,
            empty_queue: None,
        }
    }

    /// Waits until no handler runs and a look from now on has found each queue empty. Says whether
    /// there was no work in between.
    pub async fn confirm_idle(&self, look: impl FnOnce()) -> bool {
        let (epoch, mut idle_in) = {
            let mut state = self.state();
            state.epoch += 1;
            (state.epoch, self.idle_in.subscribe())
        };
        look();
        _ = idle_in.changed().await;
        *idle_in.borrow() == epoch
    }

    pub fn count(&self, processed: usize, failed: usize) {
        let summary = &mut self.state().summary;
        summary.processed += processed as u64;
        summary.failed += failed as u64;
    }

    pub fn count_cancelled(&self) {
        self.state().summary.cancelled += 1;
    }

    pub fn summary(&self) -> Summary {
        self.state().summary
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }
}

/// One look at a queue, and the handling of what it finds.
pub(super) struct Turn {
    progress: Arc<Progress>,
    epoch: u64,
    empty_queue: Option<usize>,
}

impl Turn {
    pub fn found_empty(mut self, queue: usize) {
        self.empty_queue = Some(queue);
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let state = &mut *self.progress.state();
        state.turns -= 1;
        match self.empty_queue {
            Some(queue) => state.empty_in[queue] = state.empty_in[queue].max(self.epoch),
            None => state.epoch += 1,
        }
        if state.turns == 0 && state.empty_in.iter().all(|&epoch| epoch == state.epoch) {
            self.progress.idle_in.send_replace(state.epoch);
        }
    }
}
