//! The names are those of OpenTelemetry's conventions for messaging.

use std::collections::HashMap;

use opentelemetry::context::{FutureExt, WithContext};
use opentelemetry::propagation::Extractor;
use opentelemetry::trace::{Link, SpanBuilder, SpanKind, Status, TraceContextExt};
use opentelemetry::{Context, KeyValue, global};
use serde_json::{Map, Value};

use crate::{Message, Queue};

/// A span, which ends when this is dropped.
pub(crate) struct Operation(Context);

impl Operation {
    pub fn send(queue: &str) -> Self {
        let span = span("send", queue).with_kind(SpanKind::Producer);
        Self::start(span, &Context::current())
    }

    /// One message continues its producer's trace.
    pub fn process<T, U>(queue: &Queue<T>, message: &Message<U>) -> Self {
        let producer = producer_of(message);
        let operation = Self::consume(queue, vec![link_to(&producer)], &producer);
        operation.set_id(message.id);
        operation
    }

    /// A batch can have only one parent, so it begins a trace of its own.
    pub fn process_batch<T, U>(queue: &Queue<T>, batch: &[Message<U>]) -> Self {
        let traced = batch.iter().filter(|message| !message.headers.is_empty());
        let links = traced.map(|message| link_to(&producer_of(message)));
        let operation = Self::consume(queue, links.collect(), &Context::new());
        operation.set_count(batch.len());
        operation
    }

    fn consume<T>(queue: &Queue<T>, links: Vec<Link>, parent: &Context) -> Self {
        let span = span("process", queue.name()).with_kind(SpanKind::Consumer);
        let operation = Self::start(span.with_links(links), parent);
        if let Some(consumer) = queue.consumer_name() {
            let name = "messaging.destination.subscription.name";
            operation.set(KeyValue::new(name, consumer.to_owned()));
        }
        operation
    }

    fn start(span: SpanBuilder, parent: &Context) -> Self {
        Self(parent.with_span(span.start_with_context(&global::tracer("pgaq"), parent)))
    }

    /// What a message carries, so that its handler's span can name this one.
    pub fn headers(&self) -> HashMap<String, String> {
        let mut headers = HashMap::new();
        global::get_text_map_propagator(|it| it.inject_context(&self.0, &mut headers));
        headers.retain(|_, value| !value.is_empty());
        headers
    }

    /// Makes this the current span of `work`.
    pub fn around<F: Future>(&self, work: F) -> WithContext<F> {
        work.with_context(self.0.clone())
    }

    pub fn set_id(&self, id: i64) {
        self.set(KeyValue::new("messaging.message.id", id.to_string()));
    }

    pub fn set_count(&self, messages: usize) {
        let count = i64::try_from(messages).unwrap_or(i64::MAX);
        self.set(KeyValue::new("messaging.batch.message_count", count));
    }

    pub fn fail(&self, sqlstate: Option<&str>, error: &str) {
        let kind = sqlstate.unwrap_or("_OTHER").to_owned();
        self.set(KeyValue::new("error.type", kind));
        self.0.span().set_status(Status::error(error.to_owned()));
    }

    fn set(&self, attribute: KeyValue) {
        self.0.span().set_attribute(attribute);
    }
}

impl Drop for Operation {
    /// A task that the handler spawned may keep the context for longer.
    fn drop(&mut self) {
        self.0.span().end();
    }
}

fn span(operation: &'static str, queue: &str) -> SpanBuilder {
    SpanBuilder::from_name(format!("{operation} {queue}")).with_attributes([
        KeyValue::new("messaging.system", "pgaq"),
        KeyValue::new("messaging.operation.name", operation),
        KeyValue::new("messaging.operation.type", operation),
        KeyValue::new("messaging.destination.name", queue.to_owned()),
    ])
}

fn producer_of<T>(message: &Message<T>) -> Context {
    let headers = Headers(&message.headers);
    global::get_text_map_propagator(|it| it.extract_with_context(&Context::new(), &headers))
}

/// A span leaves out the link to a context that has none.
fn link_to(producer: &Context) -> Link {
    Link::with_context(producer.span().span_context().clone())
}

struct Headers<'a>(&'a Map<String, Value>);

impl Extractor for Headers<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    fn keys(&self) -> Vec<&str> {
        self.0.keys().map(String::as_str).collect()
    }
}
