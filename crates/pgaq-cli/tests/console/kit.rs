use std::io::Read;
use std::process::{Child, Command, Stdio};

use pgaq_testkit::{Ask, Db, Role, eventually, eventually_some};
use tempfile::NamedTempFile;

use crate::http::{Answer, request};

/// The binary, on these databases and with nothing from the environment.
pub fn pgaq(databases: &[&Role], arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pgaq"));
    // Links hold no password.
    command
        .env_clear()
        .env("PGPASSWORD", databases[0].password())
        .args(arguments)
        .stdin(Stdio::null());
    for database in databases {
        command.args(["--database-url", &database.url()]);
    }
    command
}

/// A running `pgaq run --listen`.
pub struct Console {
    pub port: u16,
    child: Child,
    log: NamedTempFile,
}

impl Console {
    pub fn of(db: &Role) -> Self {
        Self::start(&[db], &[])
    }

    pub fn start(databases: &[&Role], options: &[&str]) -> Self {
        let log = NamedTempFile::new().unwrap();
        let mut command = pgaq(
            databases,
            &["--tethered", "run", "--listen", "0", "--log-format", "json"],
        );
        let child = command
            .args(options)
            .stdin(Stdio::piped())
            .stderr(log.reopen().unwrap())
            .spawn()
            .unwrap();
        let mut console = Self {
            port: 0,
            child,
            log,
        };
        console.port = eventually_some("the console listens", || {
            assert!(
                console.child.try_wait().unwrap().is_none(),
                "{}",
                console.log()
            );
            console
                .log()
                .split_once("\"url\":\"http://127.0.0.1:")?
                .1
                .split_once('/')?
                .0
                .parse()
                .ok()
        });
        console
    }

    pub fn log(&self) -> String {
        let mut log = String::new();
        self.log.reopen().unwrap().read_to_string(&mut log).unwrap();
        log
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, &[])
    }

    pub fn post(&self, path: &str) -> Answer {
        self.send("POST", path, &[])
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)]) -> Answer {
        request(self.port, method, path, headers, "")
    }

    /// A page, once a reading shows all these words on it.
    #[track_caller]
    pub fn shows(&self, path: &str, words: &[&str]) -> Answer {
        eventually_some(&format!("{path} shows {words:?}"), || {
            Some(self.get(path)).filter(|page| {
                page.status == 200 && words.iter().all(|word| page.body.contains(word))
            })
        })
    }

    /// Posts an action that needs no more asking, and gives the page that follows.
    #[track_caller]
    pub fn act(&self, path: &str) -> Answer {
        self.get(self.post(path).expect(303, &[]).header("location"))
    }

    /// Answers the question at this address with yes, and gives the page that follows.
    #[track_caller]
    pub fn confirm(&self, path: &str, words: &[&str]) -> Answer {
        let question = self.get(path).expect(200, words);
        self.act(&question.addresses("action", "/act")[0])
    }

    /// Sends SIGTERM, and expects a clean exit.
    pub fn stop(mut self) {
        let pid = nix::unistd::Pid::from_raw(self.child.id().cast_signed());
        nix::sys::signal::kill(pid, nix::sys::signal::SIGTERM).unwrap();
        eventually("the daemon ends", || {
            self.child
                .try_wait()
                .unwrap()
                .is_some_and(|status| status.success())
        });
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// A new database after these statements.
pub fn db_with(sql: &str) -> Db {
    let db = Db::new();
    db.execute(sql);
    db
}

/// Enqueues a message to an empty queue of one attempt, and fails it. Gives its id.
pub fn dead_letter(db: &Role, queue: &str, payload: &str, error: &str) -> i64 {
    let mut client = db.client();
    let id: i64 = client
        .query_one(
            "select pgaq.enqueue($1, $2::text::jsonb)",
            &[&queue, &payload],
        )
        .unwrap()
        .get(0);
    let mut attempt = client.transaction().unwrap();
    assert_eq!(
        attempt
            .execute("select * from pgaq.dequeue($1)", &[&queue])
            .unwrap(),
        1
    );
    attempt.rollback().unwrap();
    client
        .execute(
            "select pgaq.record_failure($1, $2, $3)",
            &[&queue, &id, &error],
        )
        .unwrap();
    id
}

/// Kills so many new messages of an empty queue of one attempt. `error` is SQL, and may use `id`.
pub fn dead_letters(db: &Role, queue: &str, count: u32, error: &str) {
    db.execute(&format!(
        "select pgaq.enqueue('{queue}', to_jsonb(n)) from generate_series(1, {count}) n;
         select pgaq.nack('{queue}', receipt, error => {error}) from pgaq.lease('{queue}', '1 min', {count})"
    ));
}

/// The payloads that wait in a queue.
pub fn payloads(db: &Role, queue: &str) -> Vec<String> {
    db.client().column(&format!(
        "select payload::text from pgaq.messages('{queue}')"
    ))
}

/// Makes a link from one test database to a database of the same server.
pub fn link(from: &Db, name: &str, database: &str) {
    from.execute(&format!(
        "select pgaq.create_link('{name}', 'postgresql://{}@127.0.0.1:{}/{database}')",
        from.owner(),
        from.port()
    ));
}
