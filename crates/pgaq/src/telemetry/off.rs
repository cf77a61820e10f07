use std::collections::HashMap;

use crate::{Message, Queue};

pub(crate) struct Operation;

impl Operation {
    pub fn send(_queue: &str) -> Self {
        Self
    }

    pub fn process<T, U>(_: &Queue<T>, _: &Message<U>) -> Self {
        Self
    }

    pub fn process_batch<T, U>(_: &Queue<T>, _: &[Message<U>]) -> Self {
        Self
    }

    pub fn headers(&self) -> HashMap<String, String> {
        HashMap::new()
    }

    pub fn around<F: Future>(&self, work: F) -> F {
        work
    }

    pub fn set_id(&self, _: i64) {}

    pub fn set_count(&self, _: usize) {}

    pub fn fail(&self, _sqlstate: Option<&str>, _error: &str) {}
}
