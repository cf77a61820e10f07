//! Queues that tell tenants apart, against a plain one and against themselves at ten times the size.

use anyhow::{Result, ensure};

use super::contender::{CONNECTIONS, Contender};
use crate::database::Until;
use crate::lab::{Lab, PAYLOAD};
use crate::report::{Report, Row};

const TENANTS: u32 = 1000;
const MAX_RUNNING_PER_TENANT: u32 = 4;
/// How many messages wait in the smaller queue.
const BACKLOG: u32 = 100_000;
/// Messages are enqueued so many at a time.
const CHUNK: u32 = 2000;

/// A script for pgbench, which finishes `size` messages each time.
struct Work {
    name: &'static str,
    script: &'static str,
    size: u32,
    /// How many messages one run finishes.
    messages: u32,
}

const WORKS: [Work; 3] = [
    Work {
        name: "Single dequeue",
        script: "select * from pgaq.dequeue('q');",
        size: 1,
        messages: 10_000,
    },
    Work {
        name: "Lease and ack",
        script: "select receipt from pgaq.lease('q', '1 min') \\gset
                 select pgaq.ack('q', :receipt);",
        size: 1,
        messages: 2000,
    },
    Work {
        name: "Dequeue of 100",
        script: "select * from pgaq.dequeue('q', 100);",
        size: 100,
        messages: 24_000,
    },
];

/// A queue whose messages go round so many tenants. Those of a plain queue have none.
struct Shared<'a> {
    queue: Contender<'a>,
    tenants: Option<u32>,
}

pub fn fair(lab: &Lab, report: &mut Report) -> Result<()> {
    let open = |database, times| -> Result<Shared> {
        let shared = Shared::open(lab, database, "fair => true", TENANTS * times)?;
        shared.fill(sized(lab, BACKLOG) * times)?;
        Ok(shared)
    };
    let plain = Shared::plain(lab, sized(lab, BACKLOG))?;
    let small = open("small", 1)?;
    let large = open("large", 10)?;
    let queues = [&plain, &small, &large];

    let case = "`fair` with 1,000 tenants";
    for work in &WORKS {
        compare(lab, report, work.name, case, queues, |q| {
            q.drain_rate(lab, work)
        })?;
    }
    compare(lab, report, "Enqueue + dequeue", case, queues, |q| {
        q.round_trip_rate(lab.seconds.div_ceil(2))
    })
}

/// What the other tenants get from a queue whose oldest messages all wait for a place.
pub fn at_limit(lab: &Lab, report: &mut Report) -> Result<()> {
    let open = |database, waiting| -> Result<Shared> {
        let limit = format!("max_running_per_tenant => {MAX_RUNNING_PER_TENANT}");
        let shared = Shared::open(lab, database, &limit, TENANTS)?;
        shared.enqueue(waiting, "'busy'")?;
        let leased = "select count(*) from pgaq.lease('q', '1 day', 100)";
        ensure!(
            shared.queue.db.number(leased)? == f64::from(MAX_RUNNING_PER_TENANT),
            "the busy tenant is not at its limit"
        );
        shared.fill(CHUNK)?;
        Ok(shared)
    };
    let plain = Shared::plain(lab, CHUNK)?;
    let small = open("small", sized(lab, BACKLOG))?;
    let large = open("large", sized(lab, BACKLOG) * 10)?;
    let queues = [&plain, &small, &large];

    let case = format!("a tenant at its limit with {} waiting", sized(lab, BACKLOG));
    for work in &WORKS {
        compare(lab, report, work.name, &case, queues, |q| {
            q.drain_rate(lab, work)
        })?;
    }
    Ok(())
}

/// A trial, whose runs last one second, has a twentieth of the messages.
fn sized(lab: &Lab, messages: u32) -> u32 {
    if lab.seconds > 1 {
        messages
    } else {
        messages / 20
    }
}

fn compare(
    lab: &Lab,
    report: &mut Report,
    work: &str,
    case: &str,
    [plain, small, large]: [&Shared; 3],
    rate: impl Fn(&Shared) -> Result<f64>,
) -> Result<()> {
    let [plain, small, large] =
        lab.alternate([&mut || rate(plain), &mut || rate(small), &mut || {
            rate(large)
        }])?;
    let row = Row::new(format!("{work}, {case}"), small, "/s");
    report.add(row.beside("plain", plain).at_least(0.6));
    let row = Row::new(format!("{work}, ten times that size"), large, "/s");
    report.add(row.beside("a tenth of it", small).at_least(0.8));
    Ok(())
}

impl<'a> Shared<'a> {
    fn open(lab: &'a Lab, database: &str, settings: &str, tenants: u32) -> Result<Self> {
        let queue = Contender::pgaq(lab, database)?;
        (queue.db).execute(&format!("select pgaq.alter_queue('q', {settings})"))?;
        let tenants = Some(tenants);
        Ok(Self { queue, tenants })
    }

    fn plain(lab: &'a Lab, messages: u32) -> Result<Self> {
        let (queue, tenants) = (Contender::pgaq(lab, "plain")?, None);
        let plain = Self { queue, tenants };
        plain.fill(messages)?;
        Ok(plain)
    }

    /// `tenant` is an expression, which may use the message's number `n`.
    fn enqueue(&self, messages: u32, tenant: &str) -> Result<()> {
        let mut client = self.queue.db.client()?;
        for first in (0..messages).step_by(CHUNK as usize) {
            client.batch_execute(&format!(
                "select count(*) from pgaq.enqueue_messages('q', array(
                     select pgaq.make_message('{PAYLOAD}'::jsonb, tenant => {tenant})
                     from generate_series({first}, least({first} + {CHUNK}, {messages}) - 1) n))"
            ))?;
        }
        Ok(())
    }

    fn fill(&self, messages: u32) -> Result<()> {
        match self.tenants {
            Some(tenants) => self.enqueue(messages, &format!("(n % {tenants})::text")),
            None => self.enqueue(messages, "null"),
        }
    }

    /// Messages a second. An empty take would be a fast one, so they are counted.
    fn drain_rate(&self, lab: &Lab, work: &Work) -> Result<f64> {
        const ROWS: &str = "select count(*) from pgaq_store.t1_deliveries";
        let (db, messages) = (&self.queue.db, sized(lab, work.messages));
        self.fill(messages)?;
        db.settle()?;
        let before = db.number(ROWS)?;
        let until = Until::Transactions(messages / work.size);
        let rate = db.pgbench(work.script, CONNECTIONS, until)?;
        let finished = before - db.number(ROWS)?;
        ensure!(
            finished == f64::from(messages),
            "{finished} of {messages} were finished"
        );
        Ok(rate * f64::from(work.size))
    }

    /// Pairs of an enqueue and a dequeue a second. `\gset` fails if a dequeue is empty.
    fn round_trip_rate(&self, seconds: u32) -> Result<f64> {
        let enqueue = match self.tenants {
            Some(tenants) => format!(
                "\\set tenant random(0, {tenants} - 1)
                 select pgaq.enqueue('q', '{PAYLOAD}'::jsonb, tenant => :tenant);"
            ),
            None => self.queue.enqueue(1),
        };
        let script = format!("{enqueue}\nselect * from pgaq.dequeue('q') \\gset");
        (self.queue.db).pgbench(&script, CONNECTIONS, Until::Seconds(seconds))
    }
}
