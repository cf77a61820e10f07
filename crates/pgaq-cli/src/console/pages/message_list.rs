//! A page of what a search has found, with the ways to the pages around it.

use askama::Template;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};

use super::message::content::preview;
use super::unless_refused;
use crate::console::figures::time_of_day;
use crate::console::link::Link;
use crate::console::problem::Problem;
use crate::console::search::{Cursor, Filter, Found, ROWS_A_PAGE, Target};

/// Previous leads back through so many pages, which the address must list.
const PAGES_REMEMBERED: usize = 20;

#[derive(Deserialize)]
pub struct Paging {
    /// A [`Place`], as JSON.
    at: Option<String>,
    /// A place in a plain list, as `search_messages` gives it.
    after: Option<String>,
}

/// Where in the results a request is.
#[derive(Clone, Default, Deserialize, Serialize)]
struct Place {
    /// Where this page and those before it begin, the first page aside.
    pages: Vec<Cursor>,
    /// Where the search goes on, and how many rows the page has, if that is not at its beginning.
    within: Option<(Cursor, usize)>,
}

#[derive(Template)]
#[template(path = "parts/message_list.html")]
pub struct MessageList<'a> {
    rows: Vec<Row<'a>>,
    shows_queues: bool,
    shows_consumers: bool,
    /// Why there are no rows.
    emptiness: Option<String>,
    progress: Option<Progress>,
    /// When it was searched, if that took too long to be repeated every other second.
    as_of: Option<(String, Link)>,
    first: Option<Link>,
    previous: Option<Link>,
    next: Option<Link>,
}

struct Row<'a> {
    id: i64,
    link: Link,
    target: Target<'a>,
    found: Found,
    preview: String,
}

/// A page that is not full yet, and has more to search.
struct Progress {
    percent: i64,
    queue: String,
    onward: Link,
}

impl<'a> MessageList<'a> {
    /// `page` is the address of the first page.
    pub async fn search(
        targets: &[Target<'a>],
        filter: &Filter,
        paging: &Paging,
        page: Link,
    ) -> Result<Self, Problem> {
        let place = paging.place()?;
        let start = (place.pages.last().cloned()).unwrap_or(Cursor::start(paging.after.clone()));
        let (from, had) = place.within.clone().unwrap_or((start, 0));
        let wanted = ROWS_A_PAGE.saturating_sub(had).max(1);
        let searched = unless_refused(filter.run(targets, from, wanted).await)?;
        let refusal = searched.as_ref().err().cloned();
        let results = searched.unwrap_or_default();

        let has = had + results.rows.len();
        let (next, unfinished) = match has < ROWS_A_PAGE {
            true => (None, results.next),
            false => (results.next, None),
        };
        let link_to = |pages: &[Cursor], within| {
            let pages = pages[pages.len().saturating_sub(PAGES_REMEMBERED)..].to_vec();
            let at = serde_json::to_string(&Place { pages, within }).expect("it is plain data");
            page.clone().with("at", at)
        };
        let progress = unfinished.map(|cursor| Progress {
            percent: results.percent,
            queue: cursor.queue().to_owned(),
            onward: link_to(&place.pages, Some((cursor, has))),
        });
        let is_slow = progress.is_some() || place.within.is_some();
        let nothing = match filter.seeks() {
            true => "No message matches.",
            false => "No messages here.",
        };
        Ok(Self {
            rows: results.rows.into_iter().filter_map(Row::new).collect(),
            shows_queues: targets.len() > 1,
            shows_consumers: targets.iter().any(|it| it.queue.has_named_consumers()),
            emptiness: refusal.or((has == 0 && progress.is_none()).then(|| nothing.to_owned())),
            progress,
            as_of: is_slow.then(|| (time_of_day(), link_to(&place.pages, None))),
            first: (place.pages.len() > 1).then(|| page.clone()),
            previous: (place.pages.split_last()).map(|(_, earlier)| link_to(earlier, None)),
            next: next.map(|cursor| link_to(&[&place.pages[..], &[cursor]].concat(), None)),
        })
    }
}

impl Paging {
    fn place(&self) -> Result<Place, Problem> {
        let place = self.at.as_deref().map(serde_json::from_str).transpose();
        let malformed = |_| Problem::new(StatusCode::BAD_REQUEST, "The address is malformed.");
        Ok(place.map_err(malformed)?.unwrap_or_default())
    }
}

impl<'a> Row<'a> {
    fn new((target, found): (Target<'a>, Found)) -> Option<Self> {
        let id = found.id?;
        Some(Self {
            id,
            link: Link::message(&target.database.label, &target.queue.name, id)
                .maybe("position", found.position.as_ref()),
            preview: preview(found.json.as_deref(), found.hex.as_deref()),
            target,
            found,
        })
    }

    fn state(&self) -> &str {
        self.found.state.as_deref().unwrap_or_default()
    }

    fn consumer(&self) -> &str {
        self.found.recipient.as_deref().unwrap_or_default()
    }
}
