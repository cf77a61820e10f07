//! `pgaq convert`, and the examples in Oracle's dialect.

use std::io::Write;
use std::process::Command;

use pgaq_testkit::{Db, eventually};
use tempfile::NamedTempFile;

use crate::kit::{Run, count, pgaq, unconfigured};

fn convert(arguments: &[&str]) -> Command {
    let mut command = unconfigured(&["convert"]);
    command.current_dir(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../examples/oracle"
    ));
    command.args(arguments);
    command
}

/// Converts an example and runs it. Gives its rows and its `dbms_output`.
#[track_caller]
fn run(db: &Db, arguments: &[&str]) -> (String, Vec<String>) {
    let ran = db.psql(&convert(arguments).ok().out);
    let [rows, said] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(ran.status.success(), "{rows}{said}");
    let notices = said.lines().filter_map(|line| line.split_once("NOTICE:  "));
    let notices = notices.map(|(_, text)| text.to_owned());
    (rows.trim().to_owned(), notices.collect())
}

#[test]
fn three_rollbacks_put_a_job_in_the_exception_queue() {
    let (rows, output) = run(&Db::with_oracle(), &["retry.sql"]);
    let expected = [
        "try 1: job 1, print the report",
        "try 2: job 1, print the report",
        "try 3: job 1, print the report",
        "try 4: the queue is empty",
    ];
    assert_eq!(output, expected);
    let expected = "JOBS_Q|READY|0\nAQ$_JOBS_T_E|EXPIRED|3|MAX_RETRY_EXCEEDED|print the report";
    assert_eq!(rows, expected);
}

/// The option for the alias `backoffice`, and a password file for the daemon.
fn link_to(db: &Db) -> (String, NamedTempFile) {
    let url = (db.url()).replace(&format!(":{}@", db.password()), "@");
    let mut passwords = NamedTempFile::new().unwrap();
    writeln!(passwords, "127.0.0.1:*:*:*:{}", db.password()).unwrap();
    (format!("--link=backoffice={url}"), passwords)
}

#[test]
fn a_link_and_a_queue_are_checked_as_soon_as_they_are_made() {
    let db = Db::with_oracle();
    let (link, passwords) = link_to(&db);
    let mut daemon = pgaq(&db, &["run"]);
    let _daemon = daemon.env("PGPASSFILE", passwords.path()).start();
    eventually("the daemon runs", || {
        count(&db, "select count(*) from pgaq.daemons") > 0
    });
    let mut script = NamedTempFile::new().unwrap();
    let text = "create database link Back.World@one using 'BackOffice';
        select count(*) from dual@back.world@one;
        select db_link from user_db_links;
        declare rc binary_integer; begin
          dbms_aqadm.create_queue_table('a_t', 'raw'); dbms_aqadm.create_queue('a', 'a_t');
          dbms_aqadm.create_queue('b', 'a_t');
          dbms_aqadm.verify_queue_types('a', 'b', 'back.world@one', rc); dbms_output.put_line(rc);
          dbms_aqadm.drop_queue('b');
          dbms_aqadm.create_queue_table('b_t', 'json'); dbms_aqadm.create_queue('b', 'b_t');
          dbms_aqadm.verify_queue_types('a', 'b', 'back.world@one', rc); dbms_output.put_line(rc);
        end;";
    script.write_all(text.as_bytes()).unwrap();
    let (rows, output) = run(&db, &[script.path().to_str().unwrap(), &link]);
    assert_eq!(rows, "1\nBACK.WORLD@ONE");
    assert_eq!(output, ["1", "0"]);
}

fn send_invoices(source: &Db, destination: &Db) {
    let (link, passwords) = link_to(destination);
    let step = |db, name| {
        let file = format!("invoices/{name}.sql");
        run(db, &[&file, &link, "--with=invoices/0-type.sql"])
    };
    step(source, "0-type");
    if source.name() != destination.name() {
        step(destination, "0-type");
    }
    step(destination, "1-destinations");
    let mut daemon = pgaq(source, &["run", "--max-routes=2"]);
    let _daemon = daemon.env("PGPASSFILE", passwords.path()).start();
    eventually("the daemon runs", || {
        count(source, "select count(*) from pgaq.daemons") > 0
    });

    let (rows, output) = step(source, "2-source");
    let expected = [
        "ledger_q matches: 1",
        "scans_q matches: 0",
        "missing_q: error -24010",
    ];
    assert_eq!(output, expected);
    let expected = r#"X
X
Two invoices make four deliveries:
1001|READY|KEEPER|ARCHIVE_Q@ARCHIVE.EXAMPLE.COM
1001|READY||LEDGER_Q@LEDGER.EXAMPLE.COM
1002|READY|KEEPER|ARCHIVE_Q@ARCHIVE.EXAMPLE.COM
1002|READY||LEDGER_Q@LEDGER.EXAMPLE.COM"#;
    assert_eq!(rows, expected);
    assert_eq!(step(source, "4-sent").0, "4");
    assert_eq!(count(destination, "select count(*) from aq$ledger_t"), 0);

    step(source, "3-schedule");
    eventually("all are sent", || {
        count(source, "select count(*) from aq$invoices_t") == 0
    });
    let expected = "0
ARCHIVE.EXAMPLE.COM|300|SYSDATE + 60/86400|2|0
LEDGER.EXAMPLE.COM|300|SYSDATE + 60/86400|2|0";
    assert_eq!(step(source, "4-sent").0, expected);
    let expected = "LEDGER_Q|1001|READY
LEDGER_Q|1002|READY
ARCHIVE_Q|1001|KEEPER
ARCHIVE_Q|1002|KEEPER
2|1100.50";
    assert_eq!(step(destination, "5-received").0, expected);
    assert_eq!(count(destination, "select count(*) from aq$ledger_t"), 0);
}

#[test]
fn invoices_cross_two_links_back_to_one_database() {
    let db = Db::with_oracle();
    send_invoices(&db, &db);
}

#[test]
fn invoices_cross_two_links_to_another_database() {
    send_invoices(&Db::with_oracle(), &Db::with_oracle());
}

#[test]
fn an_error_has_a_line_and_a_remedy_and_the_rest_is_printed() {
    let script = "exec dbms_aqadm.start_queue('q')\nselect 1 from t connect by prior a = b;\n";
    let ran = convert(&["-"]).input(script).start().wait();
    assert_eq!(ran.status.code(), Some(1));
    assert!(
        ran.out
            .starts_with("CALL dbms_aqadm.start_queue('q');\n-- NOT CONVERTED")
    );
    assert!(ran.err.starts_with("-:2: error: CONNECT BY"), "{ran:?}");
    assert!(ran.err.contains("ora2pg"));
}

#[test]
fn a_script_is_read_however_it_was_saved() {
    let script = "-- Zoë\nexec dbms_output.put_line('a\nb')\n";
    let clean = convert(&["-"]).input(script).ok().out;
    let marked = format!("\u{feff}{}", script.replace('\n', "\r\n"));
    let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [wide, marked.into_bytes()] {
        assert_eq!(convert(&["-"]).input(bytes).ok().out, clean);
    }
}

#[test]
fn what_cannot_be_read_is_one_error() {
    convert(&["missing.sql"]).fails(&["missing.sql"]);
    convert(&["retry.sql", "--with=invoices"]).fails(&["invoices"]);
    convert(&["-"])
        .input(b"\n-- Zo\xeb")
        .fails(&["line 2", "UTF-8"]);
    let long = format!("--{}\n", "-".repeat(1000)).repeat(9000);
    convert(&["-"]).input(long).fails(&["8 MiB"]);
    let ran = convert(&["retry.sql", "--link=a=postgresql://u:tiger@h/d"]).fails(&["password"]);
    assert!(!ran.err.contains("tiger"));
}

/// A directory with these files.
fn directory(files: &[(&str, &str)]) -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = directory.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    directory
}

#[test]
fn a_directory_is_put_in_an_order_that_runs_with_its_owners_apart() {
    let code = directory(&[
        (
            "a_use.sql",
            "exec sales.notify\nexec billing.notify\nexec api.send(7)\nselect (user_data).n from aq$t;",
        ),
        (
            "api.pkb",
            "create package body api is procedure send(n number) is
            o dbms_aq.enqueue_options_t; p dbms_aq.message_properties_t; id raw(16);
            begin dbms_aq.enqueue('&queue', o, p, job_t(n), id); end; end;",
        ),
        (
            "api.pks",
            "create package api is procedure send(n number); end;",
        ),
        ("b_drop.sql", "exec dbms_aqadm.drop_queue_table('t', true)"),
        (
            "billing.prc",
            "create procedure billing.notify is begin dbms_output.put_line('billing'); end;",
        ),
        (
            "queues/all.sql",
            "exec dbms_aqadm.create_queue_table('t', 'job_t')\n@@One &queue",
        ),
        (
            "queues/one.sql",
            "exec dbms_aqadm.create_queue('&1', 't')\nexec dbms_aqadm.start_queue('&1')",
        ),
        ("readme.txt", "This is no script."),
        (
            "sales.prc",
            "create procedure sales.notify is begin dbms_output.put_line('sales'); end;",
        ),
        ("types/job.tps", "create type job_t as object (n number);"),
    ]);
    let arguments = [code.path().to_str().unwrap(), "--define=queue=jobs_q"];
    let (rows, output) = run(&Db::with_oracle(), &arguments);
    assert_eq!(
        (&*rows, &output[..]),
        ("7", &["sales".to_owned(), "billing".to_owned()][..])
    );
}

#[test]
fn the_summary_says_what_is_left_by_file_and_line() {
    let body = "create package body api is
        procedure send is begin dbms_aqadm.start_queue('q'); commit; end;
        procedure mail is begin
          utl_smtp.quit(null);
        end;
        procedure quiet is begin null; end;
        end;";
    let code = directory(&[("api.pkb", body)]);
    let mut command = convert(&["."]);
    let ran = command.current_dir(code.path()).start().wait();
    let lines: Vec<String> = (ran.err.lines())
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    for wanted in [
        "api.pkb:4: error: utl_smtp.quit is not converted",
        "routine 1 1 1",
        "routine or trigger with AQ 0 1 0",
        "Left (3 lines of source):",
        "api.pkb:3: routine api.mail",
        "api.pkb:2: routine api.send (uses AQ)",
    ] {
        assert!(
            lines.iter().any(|line| line == wanted),
            "no {wanted} in {}",
            ran.err
        );
    }
    assert_eq!(ran.status.code(), Some(1));
}

#[test]
fn the_daemon_runs_a_job_that_drains_a_queue() {
    let db = Db::with_oracle();
    let script = "
        create table done (n number);
        exec dbms_aqadm.create_queue_table('t', 'raw'); exec dbms_aqadm.create_queue('q', 't');
        exec dbms_aqadm.start_queue('q');
        create package api is procedure send(soon boolean); procedure drain; procedure plan; end;
        /
        create package body api is
          job constant varchar2(30) := 'drainer';
          empty exception; pragma exception_init(empty, -25228);
          p dbms_aq.message_properties_t; id raw(16);
          procedure send(soon boolean) is o dbms_aq.enqueue_options_t; n binary_integer; begin
            dbms_aq.enqueue('q', o, p, hextoraw('01'), id);
            if soon then dbms_job.submit(n, $$plsql_unit || '.drain;'); end if;
          end;
          procedure drain is o dbms_aq.dequeue_options_t; body raw(1); begin
            o.wait := dbms_aq.no_wait;
            loop dbms_aq.dequeue('q', o, p, body, id); insert into done values (1); commit; end loop;
          exception when empty then null; end;
          procedure plan is begin
            dbms_scheduler.create_job(job, 'STORED_PROCEDURE', 'api.drain', repeat_interval => 'FREQ=SECONDLY');
            dbms_scheduler.enable(job);
          end;
        end;";
    let code = directory(&[("all.sql", script)]);
    run(&db, &[code.path().to_str().unwrap()]);
    let _daemon = pgaq(&db, &["run"]).start();
    let done = || count(&db, "select count(*) from done");
    db.execute("call api.send(false); call api.send(true)");
    eventually("the submitted job has run", || done() == 2);
    db.execute("call api.plan()");
    for total in [3, 4] {
        db.execute("call api.send(false)");
        eventually("the scheduled job has run", || done() == total);
    }
    db.execute("call sys.drop_job('drainer')");
    assert_eq!(
        count(&db, "select count(*) from sys.user_scheduler_jobs"),
        0
    );
}
