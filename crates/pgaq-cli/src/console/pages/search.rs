//! One box that searches every queue of every database, in every state.

use askama::Template;
use axum::response::Response;

use super::message_list::{MessageList, Paging};
use crate::console::frame::{Frame, Part, Visit};
use crate::console::link::Link;
use crate::console::problem::{Params, Problem};
use crate::console::render::render;
use crate::console::search::{Filter, Target};

#[derive(Template)]
#[template(path = "search.html")]
struct Page<'a> {
    frame: Frame,
    text: &'a str,
    list: Option<MessageList<'a>>,
    /// How many queues the console's role may not look into.
    closed: usize,
}

pub async fn show(
    visit: Visit,
    Params(filter): Params<Filter>,
    Params(paging): Params<Paging>,
) -> Result<Response, Problem> {
    let statuses = visit.app.statuses().await;
    let mut targets = Vec::new();
    for (database, status) in statuses.iter().filter(|(_, status)| status.answers()) {
        let Ok(reading) = &status.reading else {
            continue;
        };
        targets.extend(reading.queues.values().map(|queue| Target {
            database,
            reading,
            queue,
        }));
    }
    let (open, closed): (Vec<_>, Vec<_>) = targets.into_iter().partition(|it| it.queue.may_read);
    let page = filter.add_to(Link::to("/search"));
    let list = match filter.seeks() && !open.is_empty() && visit.part != Part::Figures {
        true => Some(MessageList::search(&open, &filter, &paging, page).await?),
        false => None,
    };
    Ok(render(&Page {
        frame: visit.frame("Search", "search"),
        text: filter.text().unwrap_or_default(),
        list,
        closed: closed.len(),
    }))
}
