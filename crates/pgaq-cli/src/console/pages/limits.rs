//! What limits a queue, and which tenants use most of it.

use askama::Template;
use serde::Deserialize;
use serde_json::json;

use super::{Fact, facts, unless_refused};
use crate::console::database::Database;
use crate::console::figures::{Count, Moment};
use crate::console::problem::Problem;
use crate::console::reading::Queue;

/// A queue's consumers share this many messages that are counted. The rest is estimated.
const COUNTED: usize = 5000;
/// Each consumer costs a query, so a queue with more has no list of tenants.
const MOST_CONSUMERS: usize = 50;

const TENANTS: &str = "select * from pgaq.tenant_stats($1, $2) limit 10";

#[derive(Template)]
#[template(path = "parts/limits.html")]
pub struct Limits {
    limits: Vec<Fact>,
    tenants: Vec<Tenant>,
    /// The most messages that one tenant can have running, for all consumers.
    tenant_places: Option<i64>,
}

#[derive(Deserialize)]
struct Tenant {
    tenant: String,
    pending: i64,
    running: i64,
    oldest_at: Moment,
    estimated: bool,
}

impl Limits {
    pub async fn load(database: &Database, queue: &Queue) -> Result<Self, Problem> {
        let (flow, lanes) = (&queue.flow, queue.lanes.len().max(1));
        let mut tenants = Vec::new();
        if queue.kind == "queue" && lanes <= MOST_CONSUMERS {
            let parameters = [json!(queue.name), json!(COUNTED / lanes)];
            let counted = database.select_new(TENANTS, &parameters).await;
            tenants = unless_refused(counted)?.unwrap_or_default();
        }
        let busiest = queue.lanes.iter().map(|lane| lane.counts.in_flight).max();
        let in_use = |most| format!("{} of {most}", busiest.unwrap_or(0));
        let a_period = |most| format!("{} every {}", Count::exact(most), flow.rate_period);
        Ok(Self {
            limits: facts([
                (
                    "Paused until",
                    flow.paused_until.as_ref().map(Moment::in_full),
                ),
                ("Rate limit", flow.rate_limit.map(a_period)),
                ("Running", flow.max_running.map(in_use)),
                (
                    "Running for a tenant",
                    flow.max_running_per_tenant
                        .map(|most| format!("at most {most}")),
                ),
                ("Order", flow.fair.then(|| "tenants take turns".to_owned())),
            ]),
            tenants,
            tenant_places: flow.max_running_per_tenant.map(|most| most * lanes as i64),
        })
    }

    fn is_at_limit(&self, tenant: &Tenant) -> bool {
        self.tenant_places
            .is_some_and(|most| tenant.running >= most)
    }
}

impl Tenant {
    fn pending(&self) -> Count {
        Count {
            value: self.pending,
            estimated: self.estimated,
        }
    }
}
