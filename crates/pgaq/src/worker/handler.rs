//! Calls a handler, so that whatever it does ends as `Ok` or a `Nack`.

use std::any::Any;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use tracing::{Instrument, Span};

use super::Raw;
use super::source::Source;
use crate::telemetry::Operation;
use crate::{Message, Nack};

/// What a handler runs in: a span of `tracing` for its log, and one of OpenTelemetry.
pub(super) struct Spans(Span, Operation);

/// `handler` is an `async` block, so that a panic in decoding or in the call is caught too.
pub(super) async fn call(
    source: &Source,
    Spans(span, operation): Spans,
    handler: impl Future<Output = Result<(), Nack>>,
) -> Result<(), Nack> {
    let limit = source.shared.settings.timeout;
    let overdue = async {
        tokio::time::sleep(limit?).await;
        limit
    };
    let handler = operation.around(AssertUnwindSafe(handler).catch_unwind());
    let outcome = tokio::select! {
        biased;
        outcome = handler.instrument(span) => {
            outcome.unwrap_or_else(|panic| Err(panicked(&*panic)))
        }
        Some(limit) = overdue => Err(format!("the handler timed out after {limit:?}").into()),
        () = source.shared.halt.cancelled() => {
            Err("the worker shut down before the handler finished".into())
        }
    };
    outcome.map_err(|nack| {
        if let Some(error) = nack.error() {
            operation.fail(nack.sqlstate(), error);
        }
        source.name_setting(nack)
    })
}

pub(super) fn panicked(panic: &(dyn Any + Send)) -> Nack {
    let text = (panic.downcast_ref::<&str>().copied())
        .or(panic.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("no message");
    format!("the handler panicked: {text}").into()
}

pub(super) fn span(source: &Source, message: &Raw) -> Spans {
    let span = tracing::info_span!(
        "message",
        queue = source.queue.name(),
        consumer = source.queue.consumer_name(),
        id = message.id,
        attempt = message.attempt,
        traceparent = message.traceparent(),
    );
    Spans(span, Operation::process(&source.queue, message))
}

pub(super) fn batch_span<T>(source: &Source, batch: &[Message<T>]) -> Spans {
    let (queue, consumer) = (source.queue.name(), source.queue.consumer_name());
    // The first few only, since each line that the handler logs repeats them.
    let traces = Vec::from_iter(batch.iter().filter_map(Message::traceparent).take(16));
    let traceparents = (!traces.is_empty()).then(|| traces.join(" "));
    let span = tracing::info_span!("batch", queue, consumer, size = batch.len(), traceparents);
    Spans(span, Operation::process_batch(&source.queue, batch))
}
