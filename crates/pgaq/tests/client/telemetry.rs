//! OpenTelemetry spans. The tracer is the process's, and would add headers to the messages of every
//! other test, so the test runs in a process of its own: this binary again.

use std::process::Command;
use std::sync::Mutex;

use opentelemetry::trace::{SpanKind, Status, TraceContextExt};
use opentelemetry::{Context, global};
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};

use crate::kit::drain;

static ENDED: Mutex<Vec<SpanData>> = Mutex::new(Vec::new());

#[derive(Debug)]
struct Exporter;

impl SpanExporter for Exporter {
    async fn export(&self, spans: Vec<SpanData>) -> OTelSdkResult {
        ENDED.lock().unwrap().extend(spans);
        Ok(())
    }
}

fn ended<const N: usize>() -> [SpanData; N] {
    std::mem::take(&mut *ENDED.lock().unwrap())
        .try_into()
        .unwrap()
}

fn attribute(span: &SpanData, name: &str) -> String {
    let found = span.attributes.iter().find(|it| it.key.as_str() == name);
    found.unwrap().value.to_string()
}

#[test]
fn spans_lead_from_the_producer_to_the_handler() {
    let db = pgaq_testkit::Db::new();
    db.execute("select pgaq.create_queue('q', max_attempts => 1)");
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "--exact", "telemetry::traced_process"])
        .env("TRACED_URL", db.url())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&child.stdout);
    assert!(
        child.status.success() && printed.contains("1 passed"),
        "{printed}"
    );
}

#[tokio::test]
#[ignore = "the other test here runs it as a child process"]
async fn traced_process() {
    let Ok(url) = std::env::var("TRACED_URL") else {
        return;
    };
    let config = pgaq::Config::from_url_and_env(&url, |_| None).unwrap();
    let (client, queue) = (
        config.connect().await.unwrap(),
        pgaq::Queue::<i64>::new("q"),
    );
    global::set_text_map_propagator(TraceContextPropagator::new());
    global::set_tracer_provider(
        SdkTracerProvider::builder()
            .with_simple_exporter(Exporter)
            .build(),
    );

    let id = queue.enqueue(&client, &1).await.unwrap();
    let worker = pgaq::Worker::new(config.clone()).leased(queue.clone(), |_, _| async {
        Err(Context::current()
            .span()
            .span_context()
            .span_id()
            .to_string()
            .into())
    });
    drain(worker).await;
    let [send, process] = ended();
    assert_eq!(
        (&*send.name, &send.span_kind),
        ("send q", &SpanKind::Producer)
    );
    assert_eq!(
        (&*process.name, &process.span_kind),
        ("process q", &SpanKind::Consumer)
    );
    assert_eq!(process.parent_span_id, send.span_context.span_id());
    assert_eq!(
        process.span_context.trace_id(),
        send.span_context.trace_id()
    );
    // The handler has named its current span in its error.
    assert_eq!(
        process.status,
        Status::error(process.span_context.span_id().to_string())
    );
    for span in [&send, &process] {
        assert_eq!(attribute(span, "messaging.system"), "pgaq");
        assert_eq!(attribute(span, "messaging.message.id"), id.to_string());
    }

    queue.enqueue_batch(&client, &[2, 3]).await.unwrap();
    drain(pgaq::Worker::new(config).batched(queue, |_, _| async { Ok(()) })).await;
    let [send, process] = ended();
    let linked = Vec::from_iter(process.links.iter().map(|it| it.span_context.span_id()));
    assert_eq!(linked, [send.span_context.span_id(); 2]);
    assert_eq!(attribute(&process, "messaging.batch.message_count"), "2");
}
