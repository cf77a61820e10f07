use pgaq_testkit::{Ask, Db, eventually, eventually_some};
use postgres::Client;
use serde_json::Value;

/// A database with the queue `q`, made with these further arguments.
pub fn queue(arguments: &str) -> (Db, Client) {
    let db = Db::new();
    let mut client = db.client();
    client.run(&format!("select pgaq.create_queue('q' {arguments})"));
    (db, client)
}

/// A leased or held message.
#[derive(Debug)]
pub struct Job {
    pub id: i64,
    pub number: i32,
    pub attempt: i32,
    pub receipt: String,
}

/// Shorthand for tests whose payloads are numbers.
pub trait Jobs: Ask {
    fn client(&mut self) -> &mut Client;

    /// Enqueues to `q` with these further arguments.
    #[track_caller]
    fn send(&mut self, number: i32, arguments: &str) -> i64 {
        self.value(&format!("select pgaq.enqueue('q', '{number}' {arguments})"))
    }

    /// The payloads that a function of pgaq gives.
    #[track_caller]
    fn numbers(&mut self, call: &str) -> Vec<i32> {
        self.column(&format!("select payload::int from pgaq.{call}"))
    }

    /// Whatever `q` has to give.
    #[track_caller]
    fn take(&mut self) -> Vec<i32> {
        self.numbers("dequeue('q', 100)")
    }

    #[track_caller]
    fn jobs(&mut self, call: &str) -> Vec<Job> {
        let sql = format!("select id, payload::int, attempt, receipt from pgaq.{call}");
        let job = |row: &postgres::Row| Job {
            id: row.get(0),
            number: row.get(1),
            attempt: row.get(2),
            receipt: row.get(3),
        };
        let rows = self.client().query_typed(&sql, &[]).unwrap();
        rows.iter().map(job).collect()
    }

    /// Leases the next message of `q`, once there is one.
    #[track_caller]
    fn lease(&mut self, duration: &str) -> Job {
        let call = format!("lease('q', '{duration}')");
        eventually_some("a message to lease", || self.jobs(&call).pop())
    }

    /// Calls `ack`, `nack` or `extend` with these further arguments.
    #[track_caller]
    fn redeem(&mut self, function: &str, job: &Job, arguments: &str) -> bool {
        let receipt = &job.receipt;
        self.value(&format!(
            "select pgaq.{function}('q', '{receipt}' {arguments})"
        ))
    }

    #[track_caller]
    fn states(&mut self) -> Vec<String> {
        self.column("select state from pgaq.messages('q') order by id")
    }

    /// The dead letters of `q`, as `payload reason attempts`.
    #[track_caller]
    fn dead(&mut self) -> Vec<String> {
        self.column("select concat_ws(' ', payload, reason, attempts) from pgaq.dead_letters('q')")
    }

    /// Waits until a query gives true.
    #[track_caller]
    fn until(&mut self, condition: &str) {
        let sql = format!("select coalesce(({condition}), false)");
        eventually(condition, || self.value(&sql));
    }

    /// Waits until another connection to this database waits for a lock.
    #[track_caller]
    fn until_one_waits(&mut self) {
        self.until(
            "exists (select from pg_locks where not granted and pid in (
                 select pid from pg_locks l join pg_database d on d.oid = l.database where datname = current_database()))",
        );
    }
}

impl Jobs for Client {
    fn client(&mut self) -> &mut Client {
        self
    }
}

pub const NONE: [i32; 0] = [];

/// Runs `work` on this many connections at once, and gives what each returned.
pub fn in_parallel<T: Send>(
    db: &Db,
    workers: usize,
    work: impl Fn(usize, &mut Client) -> T + Sync,
) -> Vec<T> {
    let mut clients: Vec<_> = (0..workers).map(|_| db.client()).collect();
    std::thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (clients.iter_mut().enumerate())
            .map(|(worker, client)| scope.spawn(move || work(worker, client)))
            .collect();
        threads.into_iter().map(|t| t.join().unwrap()).collect()
    })
}

/// Repeats `step` until it says that nothing is left, pausing only when it found no work.
pub fn drain(client: &mut Client, done: &str, mut step: impl FnMut(&mut Client) -> bool) {
    eventually("the queue to drain", || {
        while step(client) {}
        client.value(done)
    });
}

/// Whether `q` is empty.
pub const EMPTY: &str = "select not exists (select from pgaq.messages('q'))";

/// A call that read the backlog which it passes would touch several hundred buffers or more.
pub const FEW: i64 = 150;

pub fn buffers(client: &mut Client, query: &str) -> i64 {
    let explained: Value =
        client.value(&format!("explain (analyze, buffers, format json) {query}"));
    let number = |name| explained[0]["Plan"][name].as_i64().unwrap();
    number("Shared Hit Blocks") + number("Shared Read Blocks")
}

/// The first runs of a call may pass a backlog, and any may renew a cursor.
#[track_caller]
pub fn assert_cheap(client: &mut Client, call: &str) {
    let query = format!("select * from pgaq.{call}");
    let least = (0..5).map(|_| buffers(client, &query)).min().unwrap();
    assert!(least < FEW, "{call} touched {least} buffers");
}

/// Enqueues `count` messages to `q`. The arguments of `make_message` may use their number, `n`.
pub fn send_many(client: &mut Client, count: i32, arguments: &str) -> Vec<i64> {
    client.column(&format!(
        "select pgaq.enqueue_messages('q', array(
             select pgaq.make_message(to_jsonb(n) {arguments}) from generate_series(1, {count}) n))"
    ))
}
