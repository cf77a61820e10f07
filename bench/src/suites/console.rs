//! The console's slowest page, over five million messages in one queue and then in a thousand.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::database::Database;
use crate::lab::{Lab, median};
use crate::report::{Report, Row};

const MESSAGES: u32 = 5_000_000;
const REQUESTS: usize = 9;
const BOUND: f64 = 300.0;
const MOST_MEGABYTES: f64 = 200.0;

const PAGES: [&str; 23] = [
    "/",
    "/map",
    "/health",
    "/metrics",
    "/healthz",
    "/queue?queue=q1",
    "/queue?queue=q1&text=absent",
    "/queue?queue=q1&state=waiting",
    "/queue?queue=q1&state=dead",
    "/queue?queue=default_exceptions",
    "/message?queue=q1&id=4000",
    "/route?queue=source&route=r",
    "/?span=hour",
    "/?span=week",
    "/queue?queue=q1&span=week",
    "/search?text=absent",
    "/search?text=4000",
    "/schedules",
    "/workers",
    "/confirm?do=purge&queue=q1",
    "/confirm?do=redrive&queue=q1",
    "/confirm?do=discard&queue=q1&text=order",
    "/confirm?do=cancel&queue=q1&id=4000",
];

pub fn deep(lab: &Lab, report: &mut Report) -> Result<()> {
    measure(lab, report, 1, "5 million messages in one queue")
}

pub fn wide(lab: &Lab, report: &mut Report) -> Result<()> {
    measure(lab, report, 1000, "5 million messages in 1,000 queues")
}

fn measure(lab: &Lab, report: &mut Report, queues: u32, case: &str) -> Result<()> {
    let db = lab.database("console")?.with_pgaq()?;
    load(&db, queues)?;
    let megabytes = record_a_week(&db)?;
    let console = Console::start(&db)?;
    let (mut typical, mut worst, mut readings) = (0.0, 0.0, Vec::new());
    console.get("/healthz")?; // waits for the first reading
    for page in PAGES {
        let mut times = Vec::new();
        for _ in 0..REQUESTS {
            let start = Instant::now();
            console.get(page)?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
            std::thread::sleep(Duration::from_millis(50));
        }
        eprintln!("  {page}: {times:.0?} ms");
        worst = times.iter().copied().fold(worst, f64::max);
        typical = median(times).max(typical);
        readings.push(
            sum(
                &console.get("/metrics")?,
                "pgaq_reading_duration_seconds",
                "",
            ) * 1e3,
        );
    }
    let shown = sum(
        &console.get("/metrics")?,
        "pgaq_queue_messages",
        "kind=\"queue\"",
    );
    ensure!(
        (shown / f64::from(MESSAGES) - 1.0).abs() < 0.01,
        "the console shows {shown} messages"
    );

    report.add(
        Row::new(
            format!("Console, {case}: slowest page, median"),
            typical,
            "ms",
        )
        .at_most(BOUND),
    );
    report.add(Row::new(format!("Console, {case}: slowest request"), worst, "ms").at_most(BOUND));
    report.add(Row::new(
        format!("Console, {case}: a reading, in the background"),
        median(readings),
        "ms",
    ));
    let history = format!("Console, {case}: a week of charts, every queue busy");
    report.add(Row::new(history, megabytes, "MB").at_most(MOST_MEGABYTES));
    Ok(())
}

/// Has every queue busy for a week, and gives the size of its charts. Each record is of ten seconds,
/// but older ones are made only as close together as they would have been folded by now. The table
/// is not vacuumed, so the size includes what the folding has left behind.
fn record_a_week(db: &Database) -> Result<f64> {
    let mut client = db.client()?;
    client.batch_execute(
        "create function pg_temp.record() returns void language sql as $$
           select pgaq_gate.record_trends(10, jsonb_agg(jsonb_build_object(
             'queue', name, 'entered', 1000, 'departed', 990, 'failed', 3, 'backlog', 5000, 'waited', 2.5)))
           from (select name from pgaq.queues union all select null) subjects $$;
         select pg_temp.record();
         insert into pgaq_private.trends
         select at - n * step, entered, departed, failed, backlog, waited, seconds, queue_id, grain, route, login
         from (values (interval '2 hours', 84), ('15 min', 104), ('1 min', 75), ('10 s', 66)) grains (step, steps),
           generate_series(1, steps) n, pgaq_private.trends;
         select pg_temp.record()",
    )?;
    let size = "select pg_total_relation_size('pgaq_private.trends') / 1e6::float8";
    Ok(client.query_one(size, &[])?.get(0))
}

/// The messages, a thousand of them dead, and a route.
fn load(db: &Database, queues: u32) -> Result<()> {
    let mut client = db.client()?;
    for n in 1..=queues {
        client.batch_execute(&format!(
            "set synchronous_commit = off; select pgaq.create_queue('q{n}', max_attempts => 1, history => '1 hour')"
        ))?;
    }
    client.batch_execute(&format!(
        "with batch as materialized (select array_agg(jsonb_build_object('order', n)) as payloads from generate_series(1, 5000) n)
         select count(*) from batch, generate_series(0, {MESSAGES} / 5000 - 1) n, pgaq.enqueue_batch('q' || n % {queues} + 1, payloads)"
    ))?;
    client.batch_execute("begin; select pgaq.dequeue('q1', 1000); rollback")?;
    client.batch_execute("select pgaq.create_queue('source', multiple_consumers => true); select pgaq.propagate('source', 'q1', name => 'r')")?;
    Ok(())
}

/// The sum of a metric's samples that have this label.
fn sum(metrics: &str, name: &str, label: &str) -> f64 {
    let lines = metrics
        .lines()
        .filter(|line| line.starts_with(name) && line.contains(label));
    lines
        .filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok())
        .sum()
}

struct Console {
    child: Child,
    address: String,
}

impl Console {
    fn start(db: &Database) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?.with_file_name("pgaq"));
        command.env_clear().args([
            "--tethered",
            "run",
            "--listen",
            "0",
            "--database-url",
            &db.url(),
        ]);
        let child = command
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .context("cannot start pgaq; build it beside this program")?;
        let mut console = Self {
            child,
            address: String::new(),
        };
        let mut log = BufReader::new(console.child.stderr.take().expect("it is piped"))
            .lines()
            .map_while(Result::ok);
        let address = log.find_map(|line| {
            Some(
                line.split_once("url=http://")?
                    .1
                    .split('/')
                    .next()?
                    .to_owned(),
            )
        });
        console.address = address.context("the console did not start")?;
        std::thread::spawn(move || log.for_each(|line| eprintln!("  {line}")));
        Ok(console)
    }

    fn get(&self, path: &str) -> Result<String> {
        let (mut stream, mut answer) = (TcpStream::connect(&self.address)?, String::new());
        stream.write_all(
            format!("GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
                .as_bytes(),
        )?;
        stream.read_to_string(&mut answer)?;
        ensure!(answer.starts_with("HTTP/1.1 200"), "{path}: {answer}");
        Ok(answer)
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
