//! Calls a handler, so that whatever it does ends as `Ok` or a `Nack`.

use std::any::Any;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use tracing::{Instrument, Span};

use super::Raw;
use super::source::Source;
use crate::{Message, Nack};

/// `handler` is an `async` block, so that a panic in decoding or in the call is caught too.
pub(super) async fn call(
    source: &Source,
    span: Span,
    handler: impl Future<Output = Result<(), Nack>>,
) -> Result<(), Nack> {
    let limit = source.shared.settings.timeout;
    let overdue = async {
        tokio::time::sleep(limit?).await;
        limit
    };
    tokio::select! {
        biased;
        outcome = AssertUnwindSafe(handler).catch_unwind().instrument(span) => {
            let outcome = outcome.unwrap_or_else(|panic| Err(panicked(&*panic)));
            outcome.map_err(|nack| source.name_setting(nack))
        }
        Some(limit) = overdue => Err(format!("the handler timed out after {limit:?}").into()),
        () = source.shared.halt.cancelled() => {
            Err("the worker shut down before the handler finished".into())
        }
    }
}

pub(super) fn panicked(panic: &(dyn Any + Send)) -> Nack {
    let text = (panic.downcast_ref::<&str>().copied())
        .or(panic.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("no message");
    format!("the handler panicked: {text}").into()
}

pub(super) fn span(source: &Source, message: &Raw) -> Span {
    tracing::info_span!(
        "message",
        queue = source.queue.name(),
        consumer = source.queue.consumer_name(),
        id = message.id,
        attempt = message.attempt,
        traceparent = message.traceparent(),
    )
}

pub(super) fn batch_span<T>(source: &Source, batch: &[Message<T>]) -> Span {
    let (queue, consumer) = (source.queue.name(), source.queue.consumer_name());
    // The first few only, since each line that the handler logs repeats them.
    let traces = Vec::from_iter(batch.iter().filter_map(Message::traceparent).take(16));
    let traceparents = (!traces.is_empty()).then(|| traces.join(" "));
    tracing::info_span!("batch", queue, consumer, size = batch.len(), traceparents)
}
