//! Whatever a release gave its users is still there.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use pgaq_testkit::{Db, Role};

use crate::site::Site;
use crate::{states, succeed};

/// The text of `releases/VERSION.ENDING`, for each earlier release.
pub fn files(ending: &str) -> Vec<String> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/survival/releases");
    let texts: Vec<_> = std::fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == ending))
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    assert!(!texts.is_empty(), "no release has a .{ending} file");
    texts
}

/// On a server that offers orafce, a first install leaves the schema dbms_output to that extension,
/// while an upgrade keeps it. After this, a first install has it on every server.
pub const CLAIM_DBMS_OUTPUT: &str = "create schema dbms_output;
    comment on schema dbms_output is 'Oracle''s DBMS_OUTPUT, as notices'";

/// A function, view or type. A later release may add to the end of either list.
#[derive(Debug)]
struct Item {
    name: String,
    parameters: Vec<String>,
    /// How many of the parameters a call must give.
    required: i32,
    columns: Vec<String>,
}

impl Item {
    fn stands_in_for(&self, released: &Item) -> bool {
        self.name == released.name
            && self.parameters.starts_with(&released.parameters)
            && self.required <= released.required
            && self.columns.starts_with(&released.columns)
    }
}

fn interface(db: &Role) -> Vec<Item> {
    let gate = files("gate").concat();
    let gate: Vec<&str> = gate.lines().collect();
    let mut client = db.client();
    client.batch_execute("set jit = off").unwrap();
    let rows = client.query(include_str!("released.sql"), &[&gate]);
    let item = |row: postgres::Row| Item {
        name: row.get(0),
        parameters: row.get(1),
        required: row.get(2),
        columns: row.get(3),
    };
    rows.unwrap().into_iter().map(item).collect()
}

/// Defaults that were changed on purpose: the function, the parameter as released, and as it is.
const CHANGED_DEFAULTS: [(&str, &str, &str); 1] = [
    // A new schedule is still enabled, and one that is declared again stays paused.
    (
        "f pgaq.schedule",
        "enabled boolean = true",
        "enabled boolean = NULL::boolean",
    ),
];

#[test]
fn every_released_function_view_and_type_is_still_there() {
    let fresh = Db::empty();
    fresh.execute(CLAIM_DBMS_OUTPUT);
    succeed(
        Site::at((*fresh).clone(), None)
            .pgaq()
            .args(["install", "--oracle"]),
    );
    let current = interface(&fresh);
    for script in files("sql") {
        let db = Db::empty();
        db.execute(&script);
        let mut released = interface(&db);
        assert!(released.len() > 400, "{}", released.len());
        for (name, then, now) in CHANGED_DEFAULTS {
            let items = released.iter_mut().filter(|item| item.name == name);
            for parameter in items.flat_map(|item| &mut item.parameters) {
                *parameter = parameter.replace(then, now);
            }
        }
        released.retain(|old| !current.iter().any(|new| new.stands_in_for(old)));
        assert!(released.is_empty(), "gone or changed: {released:#?}");
    }
}

/// The lines of a file of the form `subject: word word`.
fn entries(text: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    text.lines().map(|line| {
        let (subject, words) = line.split_once(':').unwrap();
        (subject, words.split_whitespace().collect())
    })
}

#[test]
fn every_released_command_and_flag_is_still_there() {
    for (command, flags) in entries(&files("flags").concat()) {
        let mut pgaq = Command::new(env!("CARGO_BIN_EXE_pgaq"));
        let help = succeed(pgaq.args(command.split(' ').skip(1)).arg("--help"));
        // The first words of the lines that introduce a flag, as in `-y, --yes`.
        let offered: Vec<_> = (help.lines().map(str::trim))
            .filter(|line| line.starts_with('-'))
            .flat_map(|line| line.split([' ', ',', '[', '.']).take(3))
            .collect();
        for flag in flags {
            assert!(offered.contains(&flag), "`{command}` has lost {flag}");
        }
    }
}

#[test]
fn every_released_metric_and_label_is_still_there() {
    let db = Db::new();
    states::create(&db);
    let page = metrics_page(&db);
    for (metric, labels) in entries(&files("metrics").concat()) {
        let start = format!("{metric}{{");
        let sample = page.lines().find(|line| line.starts_with(&start));
        let sample = sample.unwrap_or_else(|| panic!("{metric} is gone from {page}"));
        for label in labels {
            let has = |before| sample.contains(&format!("{before}{label}=\""));
            assert!(has('{') || has(','), "{sample} has lost {label}");
        }
    }
}

fn metrics_page(db: &Role) -> String {
    let mut daemon = (Site::at(db.clone(), None).pgaq())
        .args(["--tethered", "run", "--listen", "0", "--log-format", "json"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(daemon.stderr.take().unwrap()).lines();
    let address = log.find_map(|line| {
        let line = line.unwrap();
        let (_, url) = line.split_once("\"url\":\"http://")?;
        Some(url.split_once('/')?.0.to_owned())
    });
    let address = address.expect("the console to listen");

    let mut page = String::new();
    let mut connection = TcpStream::connect(&address).unwrap();
    let request = format!("GET /metrics HTTP/1.0\r\nHost: {address}\r\n\r\n");
    connection.write_all(request.as_bytes()).unwrap();
    connection.read_to_string(&mut page).unwrap();
    daemon.kill().unwrap();
    daemon.wait().unwrap();
    page
}
