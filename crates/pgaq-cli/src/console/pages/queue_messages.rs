//! The messages on a queue's page: the tabs, the search form, and dead letters by their errors.

use askama::Template;
use serde::Deserialize;
use serde_json::json;

use super::message_list::{MessageList, Paging};
use super::unless_refused;
use crate::console::actions::Action;
use crate::console::figures::{Count, Moment};
use crate::console::frame::Part;
use crate::console::link::Link;
use crate::console::problem::Problem;
use crate::console::search::{Filter, Target};

const STATES: [(&str, &str); 5] = [
    ("ready", "Ready"),
    ("waiting", "Waiting"),
    ("in flight", "In flight"),
    ("dead", "Dead letters"),
    ("processed", "Processed"),
];
/// So many dead letters can be grouped while a page loads.
const GROUPED: i64 = 5000;
const GROUPS_SHOWN: usize = 10;

#[derive(Template)]
#[template(path = "parts/queue_messages.html")]
pub struct QueueMessages<'a> {
    target: Target<'a>,
    filter: &'a Filter,
    may_act: bool,
    groups: Vec<Group>,
    more_groups: usize,
    list: Option<MessageList<'a>>,
}

#[derive(Deserialize)]
struct Group {
    name: String,
    dead: i64,
    last_died_at: Moment,
}

impl<'a> QueueMessages<'a> {
    pub async fn load(
        target: Target<'a>,
        filter: &'a Filter,
        paging: &Paging,
        part: Part,
        may_act: bool,
    ) -> Result<Self, Problem> {
        let mut messages = Self {
            target,
            filter,
            may_act,
            groups: Vec::new(),
            more_groups: 0,
            list: None,
        };
        let list = async {
            if part == Part::Figures {
                return Ok(None);
            }
            let page = (messages.page().maybe("state", filter.state.as_ref()))
                .maybe("reason", filter.reason.as_ref())
                .maybe("group", filter.group.as_ref());
            (MessageList::search(&[target], filter, paging, page).await).map(Some)
        };
        let groups = async {
            match part != Part::List && messages.is_dead() && target.database.is_upgraded() {
                true => messages.count_groups().await,
                false => Ok(Vec::new()),
            }
        };
        (messages.list, messages.groups) = tokio::try_join!(list, groups)?;
        messages.more_groups = messages.groups.len().saturating_sub(GROUPS_SHOWN);
        messages.groups.truncate(GROUPS_SHOWN);
        Ok(messages)
    }

    async fn count_groups(&self) -> Result<Vec<Group>, Problem> {
        let filter = self.filter;
        let arguments = json!({
            "queue": self.target.queue.name, "consumer": filter.consumer, "reason": filter.reason, "correlation": filter.correlation,
            "containing": filter.text(), "error_group": filter.group, "max_rows": GROUPED,
        });
        let groups = self.target.database.ask("dead_letter_groups", arguments);
        Ok(unless_refused(groups.await)?.unwrap_or_default())
    }

    fn is_dead(&self) -> bool {
        self.filter.state.as_deref() == Some("dead")
    }

    /// The queue's page, with what is sought in any state.
    fn page(&self) -> Link {
        self.filter.add_to(self.plain_page())
    }

    fn plain_page(&self) -> Link {
        Link::queue(&self.target.database.label, &self.target.queue.name)
    }

    fn tabs(&self) -> Vec<(&'static str, Link, bool)> {
        let first = match self.filter.seeks() {
            true => "Every state",
            false => "Pending",
        };
        let states = (STATES.into_iter())
            .filter(|(state, _)| *state != "processed" || self.target.queue.retains())
            .map(|(state, name)| (Some(state), name));
        let tab = |(state, name)| {
            let is_current = self.filter.state.as_deref() == state;
            (name, self.page().maybe("state", state), is_current)
        };
        [(None, first)].into_iter().chain(states).map(tab).collect()
    }

    /// The filters that have no field in the form: each one's name there, its label, and its value.
    fn narrowings(&self) -> Vec<(&'static str, &'static str, String)> {
        let filter = self.filter;
        let all = [
            ("group", "Error", filter.group.clone()),
            ("reason", "Reason", filter.reason.clone()),
            (
                "correlation",
                "Correlation like",
                filter.correlation.clone(),
            ),
            (
                "copy_of",
                "Copies of message",
                filter.copy_of.map(|id| id.to_string()),
            ),
        ];
        (all.into_iter())
            .filter_map(|(name, label, value)| Some((name, label, value?)))
            .collect()
    }

    fn consumers(&self) -> impl Iterator<Item = (&str, bool)> {
        let lanes = self.target.queue.lanes.iter();
        let names = lanes.filter_map(|lane| lane.consumer.as_deref());
        names.map(|name| (name, self.filter.consumer.as_deref() == Some(name)))
    }

    /// A redrive cannot be narrowed to the copies of a message.
    fn offers_actions(&self) -> bool {
        self.may_act && self.is_dead() && self.filter.copy_of.is_none()
    }

    fn group_link(&self, group: &Group) -> Link {
        self.page().with("state", "dead").with("group", &group.name)
    }

    fn group_action(&self, action: Action, group: &Group) -> Link {
        let link = Link::action(action, &self.target.database.label, &self.target.queue.name);
        (self.filter.add_to(link).with("group", &group.name))
            .maybe("reason", self.filter.reason.as_ref())
    }

    fn grouped_in_part(&self) -> Option<Count> {
        (self.target.queue.counts().dead > GROUPED).then_some(Count::exact(GROUPED))
    }
}
