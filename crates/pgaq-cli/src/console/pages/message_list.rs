//! The search form on a queue's page, and what it found.

use askama::Template;
use serde::Deserialize;
use serde_json::json;
use tokio_postgres::error::SqlState;

use crate::console::actions::like_containing;
use crate::console::database::Database;
use crate::console::figures::{Moment, clip};
use crate::console::link::Link;
use crate::console::problem::{Problem, describe};
use crate::console::reading::Queue;
use crate::failure::from_server;

const STATES: [(&str, &str); 6] = [
    ("", "Pending"),
    ("ready", "Ready"),
    ("waiting", "Waiting"),
    ("in flight", "In flight"),
    ("dead", "Dead letters"),
    ("processed", "Processed"),
];
const REASONS: [&str; 4] = ["max_attempts", "expired", "rejected", "dependency"];

// A payload comes as text, so that no number in it is ever parsed.
const SEARCH: &str = "
    select (message).id, delivery_state as state, recipient, attempts, left(last_error, 300) as error, death ->> 'reason' as reason,
      (message).enqueued_at, (message).receipt as position, next::text,
      coalesce(left((message).payload::text, 300), e'\\\\x' || encode(substr((message).bytes, 1, 150), 'hex')) as preview
    from pgaq.search_messages($1, state => $2, consumer => $3, containing => $4, correlation => $5, reason => $6, error_like => $7,
      id => $8, after => $9)";

#[derive(Deserialize)]
pub struct Search {
    state: Option<String>,
    consumer: Option<String>,
    /// Text in the message, or `#` and its id.
    text: Option<String>,
    correlation: Option<String>,
    reason: Option<String>,
    error: Option<String>,
    after: Option<String>,
}

/// A row of the search. One without an id only says where to go on.
#[derive(Deserialize)]
pub struct Found {
    id: Option<i64>,
    state: Option<String>,
    recipient: Option<String>,
    attempts: Option<i64>,
    error: Option<String>,
    reason: Option<String>,
    enqueued_at: Option<Moment>,
    preview: Option<String>,
    position: Option<String>,
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "parts/message_list.html")]
pub struct MessageList<'a> {
    db: &'a str,
    queue: &'a Queue,
    search: &'a Search,
    tabs: Vec<(&'static str, Link, bool)>,
    consumers: Vec<&'a str>,
    rows: Vec<(i64, Link, Found)>,
    /// Why the console's role may not see the messages.
    refusal: Option<String>,
    first: Option<Link>,
    next: Option<Link>,
    redrive: Option<(&'static str, Link)>,
}

impl Search {
    pub async fn run(&self, database: &Database, queue: &str) -> anyhow::Result<Vec<Found>> {
        let id = self
            .text
            .as_deref()
            .and_then(|text| text.trim().strip_prefix('#')?.parse::<i64>().ok());
        let text = self.text.as_ref().filter(|_| id.is_none());
        let error = self.error.as_deref().map(like_containing);
        let parameters = json!([
            queue,
            self.state,
            self.consumer,
            text,
            self.correlation,
            self.reason,
            error,
            id,
            self.after
        ]);
        database
            .select(SEARCH, parameters.as_array().map_or(&[], Vec::as_slice))
            .await
    }

    fn is_dead(&self) -> bool {
        self.state.as_deref() == Some("dead")
    }

    /// Adds the filters that a search and a redrive share.
    fn filters(&self, link: Link) -> Link {
        (link
            .maybe("consumer", self.consumer.as_ref())
            .maybe("correlation", self.correlation.as_ref()))
        .maybe("reason", self.reason.as_ref())
        .maybe("error", self.error.as_ref())
    }

    fn is_filtered(&self) -> bool {
        [
            &self.consumer,
            &self.text,
            &self.correlation,
            &self.reason,
            &self.error,
        ]
        .iter()
        .any(|filter| filter.is_some())
    }
}

impl<'a> MessageList<'a> {
    pub fn new(
        db: &'a str,
        queue: &'a Queue,
        search: &'a Search,
        found: anyhow::Result<Vec<Found>>,
        may_act: bool,
    ) -> Result<Self, Problem> {
        let is_refusal = |error: &anyhow::Error| {
            from_server(error).is_some_and(|it| *it.code() == SqlState::INSUFFICIENT_PRIVILEGE)
        };
        let (found, refusal) = match found {
            Err(error) if is_refusal(&error) => (Vec::new(), Some(describe(&error))),
            found => (found?, None),
        };
        let page = Link::queue(db, &queue.name);
        let first = search
            .filters(page.clone())
            .maybe("state", search.state.as_ref())
            .maybe("text", search.text.as_ref());
        let next = found
            .first()
            .and_then(|row| row.next.as_ref())
            .map(|after| first.clone().with("after", after));
        let rows: Vec<_> = found
            .into_iter()
            .filter_map(|row| {
                Some((
                    row.id?,
                    Link::message(db, &queue.name, row.id?)
                        .maybe("position", row.position.as_ref()),
                    row,
                ))
            })
            .collect();

        // A redrive cannot look into payloads, so after such a search it goes by the ids found.
        let all = search.filters(Link::action("redrive", db, &queue.name));
        let redrive = match (&search.text, search.is_filtered()) {
            (Some(_), _) => (
                "Redrive these",
                all.with(
                    "ids",
                    rows.iter()
                        .map(|row| row.0.to_string())
                        .collect::<Vec<_>>()
                        .join(","),
                ),
            ),
            (None, true) => ("Redrive all that match", all),
            (None, false) => ("Redrive all", all),
        };
        let tab = |(state, name): (&str, &'static str)| {
            let link = page
                .clone()
                .with("state", state)
                .maybe("consumer", search.consumer.as_ref());
            (
                name,
                link,
                search.state.as_deref().unwrap_or_default() == state,
            )
        };
        let has_tab = |(state, _): &(&str, _)| {
            *state != "processed" || queue.retention != "00:00:00" || queue.counts().processed > 0
        };
        Ok(Self {
            db,
            queue,
            search,
            tabs: STATES.into_iter().filter(has_tab).map(tab).collect(),
            consumers: queue
                .lanes
                .iter()
                .filter_map(|lane| lane.consumer.as_deref())
                .collect(),
            redrive: (may_act && search.is_dead() && !rows.is_empty()).then_some(redrive),
            rows,
            refusal,
            first: search.after.is_some().then_some(first),
            next,
        })
    }

    fn reasons(&self) -> [&'static str; 4] {
        REASONS
    }
}

impl Found {
    fn preview(&self) -> String {
        clip(self.preview.as_deref().unwrap_or_default(), 200)
    }
}

/// An optional field of the form, as text.
fn shown(value: &Option<String>) -> &str {
    value.as_deref().unwrap_or_default()
}
