//! What is kept, left out and refused.

use pgaq_convert::{Diagnostic, InvalidLink, Link, Options, Severity};
use pgaq_testkit::Db;

use crate::kit::{convert, converted, psql, refused};

#[test]
fn comments_and_layout_stay() {
    let source = "\
-- Opens the shop.

Begin
    /* both sides */
    DBMS_AQADM.Start_Queue( queue_name => 'orders',   -- the main one
                            enqueue    => TRUE );
End;
/
-- Done.
";
    let expected = "\
-- Opens the shop.

DO $$
Begin
    /* both sides */
    CALL DBMS_AQADM.Start_Queue( queue_name => 'orders',   -- the main one
                            enqueue    => TRUE );
End;
$$;
-- Done.
";
    assert_eq!(converted(source), expected);
}

#[test]
fn what_is_not_converted_is_named_with_its_line() {
    for (source, words) in [
        (
            "create trigger t after logon on database begin null; end;",
            "this event",
        ),
        (
            "create trigger t for insert on a compound trigger end;",
            "compound",
        ),
        (
            "create trigger t after update on a begin if updating('b') then null; end if; end;",
            "which columns",
        ),
        ("create type t under s (a number);", "UNDER"),
        ("begin savepoint a; rollback to a; end;", "savepoints"),
        ("begin goto a; <<a>> null; end;", "GOTO"),
        (
            "declare n number; begin execute immediate 'begin :1 := 1; end;' using out n; end;",
            "OUT parameter",
        ),
        (
            "declare type t is table of number; l t; begin l.delete(2); end;",
            "DELETE",
        ),
        (
            "begin null; exception when pkg.empty then null; end;",
            "not declared",
        ),
        ("exec dbms_aqadm.create_aq_agent('a')", "has no"),
        (
            "exec dbms_scheduler.set_attribute('a', 'end_date', sysdate)",
            "attribute",
        ),
        ("exec dbms_aqadm.start_queue(‘q’)", "U+2018"),
        ("exec dbms_aqadm.start_queue('&1')", "substitution"),
        ("create user &who identified by x;", "substitution"),
        ("select * from t where rownum = 2 or a = 1;", "ROWNUM"),
        ("select * from a, b where a.x = b.x(+);", "outer join"),
        ("select * from t@far;", "behind a link"),
        ("select * from user_source;", "user_source"),
        ("select count(*) from aq$_jobs_t_h;", "aq$_jobs_t_h"),
        (
            "exec dbms_aqadm.create_queue_table('t', 'raw'); delete from t;",
            "is a view",
        ),
        (
            "select regexp_replace(a, 'b', 'c', 1, 2) from t;",
            "regexp_replace",
        ),
        ("select months_between(a, b) from t;", "months_between"),
        ("select to_char(sysdate, 'DS') from dual;", "format"),
        ("@other.sql", "cannot run other.sql"),
        ("begin if a then null; end;", "expected"),
        ("select 'a from dual;", "never ends"),
        (
            "begin commit; insert into t values (1); end; rollback;",
            "has committed",
        ),
    ] {
        refused(&format!("-- one\n\n{source}"), 3, words);
    }
}

#[test]
fn a_copy_of_a_session_is_converted_without_its_prompts_and_answers() {
    let session = "SQL> begin\n  2  dbms_output.put_line('a');\n  3  end;\n  4  /\na\n\n\
                   PL/SQL procedure successfully completed.\n\nSQL> select 1 from dual;\n";
    assert_eq!(psql(&Db::with_oracle(), &converted(session)), ["a", "1"]);
}

#[test]
fn an_ampersand_in_text_is_a_warning_unless_substitution_is_off() {
    let query = "select 'R&D' from dual;";
    assert_eq!(convert(query).diagnostics[0].severity, Severity::Warning);
    assert_eq!(convert(&format!("set define off\n{query}")).diagnostics, []);
    assert_eq!(convert("select 'R & D' from dual;").diagnostics, []);
}

#[test]
fn a_link_takes_its_url_from_the_options() {
    let source =
        "create public database link Far.Example.COM connect to a identified by tiger using 'HQ';
                  drop database link far.example.com;";
    let options = Options {
        links: vec!["hq=postgresql://a@db/o'k".parse().unwrap()],
        ..Options::default()
    };
    let conversion = pgaq_convert::convert(source, &options);
    let lines: Vec<&str> = conversion.script.lines().map(str::trim).collect();
    let create = "SELECT pgaq.create_link('far.example.com', 'postgresql://a@db/o''k');";
    assert_eq!(lines, [create, "SELECT pgaq.drop_link('far.example.com');"]);
    assert!(
        conversion.diagnostics[0]
            .message
            .contains("password is dropped")
    );
    refused(source, 1, "--link HQ=");

    let on_one_line = "create database link a using 'hq' / create database link b using 'hq' /";
    let script = pgaq_convert::convert(on_one_line, &options).script;
    assert_eq!(script.matches("pgaq.create_link").count(), 2, "{script}");
}

#[test]
fn a_url_with_a_password_is_refused() {
    for url in ["postgresql://u:p@h/d", "postgres://h/d?password=p"] {
        assert_eq!(
            format!("a={url}").parse::<Link>(),
            Err(InvalidLink::Password)
        );
    }
    assert_eq!("a=h:1521/d".parse::<Link>(), Err(InvalidLink::Malformed));
}

#[test]
fn no_password_reaches_the_output() {
    for source in [
        "create database link l connect to a identified by tiger using 'x';",
        "create database link l connect to a identified by \"tiger\" using 'x",
        "create user a identified by 1tiger;",
        "alter user a identified by tiger;",
        "grant connect to a identified by tiger;",
        "begin execute immediate 'create user a identified by tiger'; end;",
        "begin execute immediate 'create user ' || a || ' identified by tiger'; end;",
        "conn a/tiger@one\nconnect b/\"x@tiger\"@two",
    ] {
        let conversion = format!("{:?}", convert(source));
        assert!(!conversion.contains("tiger"), "{conversion}");
    }
}

#[test]
fn what_may_act_otherwise_gets_a_warning() {
    const ROUTINES: &str = "create table t (n number); create sequence s;
        create function f return number is n number; begin select n into n from t; return n; end;
        /
        declare n number; w varchar2(99); cursor c is select n from t; begin";
    for (statements, words) in [
        ("insert into t values (s.nextval + s.nextval);", "sequence"),
        ("select f into n from dual;", "NO_DATA_FOUND"),
        ("delete from t; n := f; n := sql%rowcount;", "was called"),
        ("open c; commit; fetch c into n;", "closed this cursor"),
        (
            "execute immediate 'delete from t where ' || w;",
            "a part of",
        ),
        ("execute immediate 'delete from t ' || w;", "a part of"),
        ("n := length(sys_guid());", "bytes"),
        (
            "w := to_char(to_date('10:30', 'hh24:mi'), 'yyyy');",
            "this month",
        ),
        ("w := numtodsinterval(1, 'DAY');", "interval"),
    ] {
        let found = convert(&format!("{ROUTINES} {statements} end;")).diagnostics;
        let warns =
            |it: &Diagnostic| it.severity == Severity::Warning && it.message.contains(words);
        assert!(found.iter().any(warns), "{statements}: {found:?}");
    }
    let harmless = "execute immediate 'delete from ' || w || ' where n = ' || n;";
    assert_eq!(
        convert(&format!("{ROUTINES} {harmless} end;")).diagnostics,
        []
    );
}

#[test]
fn an_exit_that_rolls_back_undoes_what_was_not_committed() {
    let db = Db::with_oracle();
    let script = "create table t (n number);\nwhenever sqlerror exit failure rollback
        insert into t values (1); commit; insert into t values (2); insert into t values (1 / 0);";
    psql(&db, &converted(script));
    assert_eq!(psql(&db, "table t"), ["1"]);
}

#[test]
fn a_generated_name_replaces_nothing() {
    let source = "create procedure a__b is begin null; end;\n/
        create procedure a is procedure b is begin null; end; begin b; end;";
    refused(source, 3, "something else has that name");
}
