use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::interval;

/// A payload with its properties.
///
/// ```
/// use std::time::Duration;
///
/// let order = serde_json::json!({"order": 17});
/// let message = pgaq::NewMessage::new(&order)
///     .delay(Duration::from_secs(60))
///     .key("customer-7")
///     .dedup_key("order-17");
/// ```
#[derive(Debug)]
#[must_use]
pub struct NewMessage<'a, T> {
    pub(super) payload: &'a T,
    /// Named as the parameters of `pgaq.make_message`.
    pub(super) properties: Value,
    /// Whether one of them has no field in `pgaq.new_message`, and is unknown to release 0.1.0.
    pub(super) has_job_options: bool,
}

impl<'a, T> NewMessage<'a, T> {
    /// A message with default properties.
    pub fn new(payload: &'a T) -> Self {
        let properties = Map::new().into();
        Self {
            payload,
            properties,
            has_job_options: false,
        }
    }

    fn set(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.properties[name] = value.into();
        self
    }

    fn set_job_option(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.has_job_options = true;
        self.set(name, value)
    }

    /// Smaller goes first. The default is 0.
    pub fn priority(self, priority: i32) -> Self {
        self.set("priority", priority)
    }

    /// How long until it becomes ready.
    pub fn delay(self, delay: Duration) -> Self {
        self.set("delay", interval(delay))
    }

    /// How long it may wait, once ready, before it goes to the exception queue.
    pub fn expiration(self, expiration: Duration) -> Self {
        self.set("expiration", interval(expiration))
    }

    /// A label by which a consumer can select it.
    pub fn correlation(self, correlation: impl Into<String>) -> Self {
        self.set("correlation", correlation.into())
    }

    /// Adds a header.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.properties["headers"][name.into()] = value.into();
        self
    }

    /// Names the handler that it is meant for, as the Python and TypeScript workers expect.
    pub fn task(self, name: impl Into<String>) -> Self {
        self.header("task", name.into())
    }

    /// Adds a W3C trace context, which a worker records on its handler's span.
    pub fn traceparent(self, traceparent: impl Into<String>) -> Self {
        self.header("traceparent", traceparent.into())
    }

    /// The consumers that get it, in place of the queue's subscribers.
    pub fn recipients(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        self.set("recipients", names)
    }

    /// Messages with one key are handled one at a time, in order.
    pub fn key(self, key: impl Into<String>) -> Self {
        self.set("key", key.into())
    }

    /// Drops the message if the queue has seen this key within its window.
    pub fn dedup_key(self, key: impl Into<String>) -> Self {
        self.set("dedup_key", key.into())
    }

    /// Keeps it waiting until these messages, of any queue, are processed.
    pub fn depends_on(self, ids: impl IntoIterator<Item = i64>) -> Self {
        self.set("depends_on", Vec::from_iter(ids))
    }

    /// Keeps it waiting until these messages have finished, whatever became of them. It takes the
    /// place of [`depends_on`](Self::depends_on).
    pub fn after_finished(self, ids: impl IntoIterator<Item = i64>) -> Self {
        self.depends_on(ids).set_job_option("run_after", "finished")
    }

    /// When it becomes ready, in place of a delay. A past time means now.
    pub fn run_at(self, time: Timestamp) -> Self {
        self.set_job_option("run_at", time.to_string())
    }

    /// Whose message it is, for a queue with `fair` or `max_running_per_tenant`.
    pub fn tenant(self, tenant: impl Into<String>) -> Self {
        self.set_job_option("tenant", tenant.into())
    }

    /// How often it is delivered before it is dead, in place of the queue's number.
    pub fn max_attempts(self, attempts: i32) -> Self {
        self.set_job_option("max_attempts", attempts)
    }

    /// Drops the message if one with this key is pending. The key is free once that one runs.
    pub fn unique_key(self, key: impl Into<String>) -> Self {
        self.set_job_option("unique_key", key.into())
    }

    /// Has it take the place of the pending message with its [`unique_key`](Self::unique_key). With
    /// a delay, that makes a debounce.
    pub fn replace_pending(self) -> Self {
        self.set_job_option("on_conflict", "replace")
    }
}

impl<T> Clone for NewMessage<'_, T> {
    fn clone(&self) -> Self {
        Self {
            payload: self.payload,
            properties: self.properties.clone(),
            has_job_options: self.has_job_options,
        }
    }
}
