//! `pgaq import`, and the other parts of a cut-over from Oracle.

use std::process::Command;

use pgaq_testkit::{Ask, Db, Role, need};
use serde_json::json;

use crate::kit::{Run, count, pgaq, unconfigured};

const CUTOVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/oracle/cutover");

const SETUP: &str = "
    create type line_t as (item varchar(5), picture bytea);
    create type order_t as (id numeric, placed timestamp(0), lines line_t[]);
    call dbms_aqadm.create_queue_table('orders_t', 'order_t', multiple_consumers => true);
    call dbms_aqadm.create_queue('orders_q', 'orders_t', max_retries => 2, retention_time => -1);
    call dbms_aqadm.add_subscriber('orders_q', sys.aq$_agent('billing', null, null), 'priority < 9');
    call dbms_aqadm.add_subscriber('orders_q', sys.aq$_agent('audit', null, null));
    call dbms_aqadm.start_queue('orders_q');
    call dbms_aqadm.create_queue_table('raw_t', 'raw', sort_list => 'PRIORITY,ENQ_TIME');
    call dbms_aqadm.create_queue('raw_q', 'raw_t');
    call dbms_aqadm.start_queue('raw_q');";

const HEADER: &str = r#""QUEUE","MSG_ID","CONSUMER_NAME","MSG_STATE","MSG_PRIORITY","RETRY_COUNT","CORR_ID","ENQ_TIMESTAMP","DELAY_TIMESTAMP","EXPIRATION","ORIGINAL_QUEUE_NAME","EXPIRATION_REASON","USER_DATA""#;

fn id(n: u32) -> String {
    format!("0A1B{n:028X}")
}

/// Out of order, with a row in each state, and a message whose consumers stand far apart.
fn export() -> String {
    let [a, b, c, d] = [1, 2, 3, 4].map(id);
    format!(
        r#"{HEADER}
"ORDERS_Q","{b}","BILLING","READY",3,2,"two","2020-01-02T10:00:00.000002Z",,,,,"{{""ID"":2}}"
"ORDERS_Q","{a}","BILLING","READY",1,0,"one","2020-01-02T10:00:00.000001Z",,,,,"{{""ID"":1,""PLACED"":""2020-01-01T09:30:00"",""LINES"":[{{""ITEM"":""thé"",""PICTURE"":""0AFF""}}]}}"
"ORDERS_Q","{c}","AUDIT","WAIT",1,0,,"2020-01-02T11:00:00Z","2999-01-01T00:00:00Z",60,,,"{{""ID"":3}}"
"AQ$_ORDERS_T_E","{d}","AUDIT","EXPIRED",1,3,,"2020-01-01T11:00:00Z",,,"ORDERS_Q","MAX_RETRY_EXCEEDED","{{""ID"":4}}"
"ORDERS_Q","{b}","AUDIT","PROCESSED",3,0,"two","2020-01-02T10:00:00.000002Z",,,,,"{{""ID"":2}}"
"#
    )
}

fn start() -> Db {
    let db = Db::with_oracle();
    db.execute(SETUP);
    db
}

fn import(db: &Role, text: &str) -> Command {
    let mut command = pgaq(db, &["--json", "import", "--oracle", "--time-zone=UTC"]);
    command.input(text);
    command
}

fn rows(db: &Db, query: &str) -> Vec<String> {
    let mut client = db.client();
    client.run("set timezone = 'UTC'");
    client.column(&format!("select r::text from ({query}) r"))
}

fn contents(db: &Db) -> Vec<String> {
    let query =
        "select queue, right(encode(msg_id, 'hex'), 1), consumer_name, msg_state, msg_priority,
        retry_count, corr_id, enq_timestamp, expiration, expiration_reason, (user_data).id
        from aq$orders_t order by 2, 3";
    rows(db, query)
}

const IMPORTED: [&str; 5] = [
    r#"(ORDERS_Q,1,BILLING,READY,1,0,one,"2020-01-02 10:00:00.000001",,,1)"#,
    r#"(ORDERS_Q,2,AUDIT,PROCESSED,3,0,two,"2020-01-02 10:00:00.000002",,,2)"#,
    r#"(ORDERS_Q,2,BILLING,READY,3,2,two,"2020-01-02 10:00:00.000002",,,2)"#,
    r#"(ORDERS_Q,3,AUDIT,WAIT,1,0,,"2020-01-02 11:00:00",60,,3)"#,
    r#"(AQ$_ORDERS_T_E,4,AUDIT,EXPIRED,1,3,,"2020-01-01 11:00:00",,MAX_RETRY_EXCEEDED,4)"#,
];

fn raw_rows(count: u32) -> String {
    let row = |n: u32| format!("RAW_Q,{},READY,2020-01-02 10:00:00,{n:08X}\n", id(n));
    "QUEUE,MSG_ID,MSG_STATE,ENQ_TIME,USER_DATA\n".to_owned()
        + &String::from_iter((0..count).map(row))
}

#[test]
fn each_row_keeps_its_consumer_state_properties_and_id() {
    let db = start();
    let counts = import(&db, &export()).ok().json();
    assert_eq!(contents(&db), IMPORTED);
    let ready = json!({"queue": "ORDERS_Q", "consumer": "BILLING", "address": null, "state": "READY",
        "rows": 2, "imported": 2, "already_there": 0, "not_retained": 0});
    assert_eq!((counts.len(), &counts[3]), (4, &ready));
    let first = rows(
        &db,
        "select (user_data).* from aq$orders_t where corr_id = 'one'",
    );
    assert_eq!(
        first,
        [r#"(1,"2020-01-01 09:30:00","{""(thé,\\""\\\\\\\\x0aff\\"")""}")"#]
    );
}

#[test]
fn imported_messages_go_on_as_they_would_have() {
    let db = start();
    import(&db, &export()).ok();
    let mut client = db.client();
    let take = |consumer: &str| {
        format!(
            "select (payload ->> 'id') || '/' || attempt from pgaq.dequeue('orders_q', 9, '{consumer}')"
        )
    };
    client.run("begin");
    assert_eq!(client.column::<String>(&take("billing")), ["1/1", "2/3"]);
    client.run("rollback");
    assert_eq!(
        client.column::<String>(&take("billing")),
        ["1/2"],
        "that was 2's last attempt"
    );
    assert_eq!(client.column::<String>(&take("audit")), [""; 0]);

    client.run("select pgaq.redrive('orders_q', consumer => 'audit')");
    assert_eq!(client.column::<String>(&take("audit")), ["4/1"]);
    client.run(&format!(
        "do $$ declare o dbms_aq.dequeue_options_t; p dbms_aq.message_properties_t; m order_t; id bytea;
         begin
           o.consumer_name := 'AUDIT'; o.msgid := '\\x{}';
           call dbms_aq.dequeue('orders_q', o, p, m, id);
           assert (m.id, id, p.expiration) = (3, o.msgid, 60);
         end $$",
        id(3)
    ));
}

#[test]
fn a_second_import_doubles_nothing_even_after_the_messages_are_gone() {
    let db = start();
    let text = raw_rows(2500);
    let at_once = [import(&db, &text).start(), import(&db, &text).start()];
    let imported = at_once.map(|it| it.wait().ok().json()[0]["imported"].as_u64().unwrap());
    assert_eq!(imported[0] + imported[1], 2500);
    let taken: Vec<Vec<u8>> = db
        .client()
        .column("select bytes from pgaq.dequeue('raw_q', 9999)");
    assert!(
        taken.iter().eq((0..2500u32)
            .map(u32::to_be_bytes)
            .collect::<Vec<_>>()
            .iter())
    );

    let doubled = raw_rows(2501) + raw_rows(2501).lines().last().unwrap();
    let counts = &import(&db, &doubled).ok().json()[0];
    assert_eq!(
        (&counts["imported"], &counts["already_there"]),
        (&json!(1), &json!(2501))
    );
    assert_eq!(count(&db, "select count(*) from aq$raw_t"), 1);
}

#[test]
fn a_consumer_whose_rows_come_later_gets_them_behind_its_cursor() {
    let db = start();
    let row = |n, consumer| {
        format!(
            "ORDERS_Q,{},{consumer},READY,1,0,,2020-01-02T10:00:0{n}Z,,,,,ORDER_T({n})\n",
            id(n)
        )
        .replace(
            &format!("ORDER_T({n})"),
            &format!("\"ORDER_T({n}, NULL, NULL)\""),
        )
    };
    import(
        &db,
        &format!("{HEADER}\n{}{}", row(1, "BILLING"), row(2, "AUDIT")),
    )
    .ok();
    let mut client = db.client();
    let take = "select payload ->> 'id' from pgaq.dequeue('orders_q', consumer => 'audit')";
    assert_eq!(client.column::<String>(take), ["2"]);
    import(&db, &format!("{HEADER}\n{}", row(1, "AUDIT"))).ok();
    assert_eq!(client.column::<String>(take), ["1"]);
}

#[test]
fn each_tools_way_to_save_gives_the_same() {
    let export = export();
    let sqlplus = format!(
        "SQL> select queue, msg_id\n  2  from aq$orders_t;\nold   1: select queue, msg_id, &1\n\nSession altered.\n\n{}\n\n5 rows selected.\n\nSQL> exit\nDisconnected from Oracle\n",
        export.replace('\n', "   \n")
    );
    let developer = (export.replace(
        "2020-01-02T10:00:00.000001Z",
        "02-JAN-20 10.00.00.000001000 AM",
    ))
    .replace(
        "2020-01-02T11:00:00Z",
        "02-JAN-20 12.00.00.000000000 PM +01:00",
    )
    .replace("2020-01-01T11:00:00Z", "01.01.20 11:00:00,000000000")
    .replace(
        r#"{""ID"":3}"#,
        "SHOP.ORDER_T(3,NULL,SHOP.LINES_T(SHOP.LINE_T('it''s',NULL)))",
    );
    let windows = format!("\u{feff}{}", export.to_owned().replace('\n', "\r\n"));
    for saved in [sqlplus, developer, windows] {
        let db = start();
        import(&db, &saved).ok();
        assert_eq!(contents(&db), IMPORTED, "{saved}");
    }
    assert_eq!(import(&start(), "\nno rows selected\n").ok().out, "");
}

#[test]
fn a_table_that_ora2pg_copied_is_read_too() {
    let (old, db) = (start(), start());
    import(&old, &export()).ok();
    let copy: String = old
        .client()
        .value("select jsonb_agg(m)::text from aq$orders_t m");
    db.execute(&format!(
        "create table \"Copy\" as select * from jsonb_populate_recordset(null::aq$orders_t, $j${copy}$j$)"
    ));
    let zone: String = db.client().value("show timezone");
    pgaq(
        &db,
        &[
            "import",
            "--oracle",
            "--table=\"Copy\"",
            "--time-zone",
            &zone,
        ],
    )
    .ok();
    assert_eq!(contents(&db), IMPORTED);
    pgaq(&db, &["import", "--oracle", "--table=copy"]).fails(&["no table copy"]);
}

#[test]
fn jms_json_xml_and_groups_arrive_as_the_layer_has_them() {
    let db = Db::with_oracle();
    for (name, ty) in [
        ("jms", "sys.aq$_jms_text_message"),
        ("json", "json"),
        ("xml", "sys.xmltype"),
    ] {
        db.execute(&format!(
            "call dbms_aqadm.create_queue_table('{name}_t', '{ty}', message_grouping => 1);
             call dbms_aqadm.create_queue('{name}_q', '{name}_t'); call dbms_aqadm.start_queue('{name}_q')"
        ));
    }
    let row = |queue: &str, n, group: &str, data: &str| {
        format!(
            "{queue},{},READY,2020-01-02 10:00:0{n},{group},\"{}\"\n",
            id(n),
            data.replace('"', "\"\"")
        )
    };
    let jms = "SYS.AQ$_JMS_TEXT_MESSAGE(SYS.AQ$_JMS_HEADER(NULL,NULL,'APP',NULL,NULL,NULL,\
        SYS.AQ$_JMS_USERPROPARRAY(SYS.AQ$_JMS_USERPROPERTY('size',200,NULL,3,23))),2,'hi',NULL)";
    let text = [
        "QUEUE,MSG_ID,MSG_STATE,ENQ_TIME,ENQ_TXN_ID,USER_DATA\n".to_owned(),
        row("JMS_Q", 1, "1.1.1", jms),
        row("XML_Q", 2, "1.1.1", "<a>\n5 rows selected.\n</a>"),
        row("JSON_Q", 3, "1.1.2", "1.10"),
        row("JSON_Q", 4, "1.1.3", "[2]"),
        row("JSON_Q", 5, "1.1.2", "{\"A\": 3}"),
    ];
    import(&db, &text.concat()).ok();
    let jms = "select (user_data).text_vc, sys.get_int_property(user_data, 'size') from aq$jms_t";
    assert_eq!(rows(&db, jms), ["(hi,3)"]);
    let xml: String = db.client().value("select user_data::text from aq$xml_t");
    assert_eq!(xml, "<a>\n5 rows selected.\n</a>");
    let groups = "select string_agg(user_data::text, ' ' order by enq_time) from aq$json_t group by enq_txn_id order by 1";
    let mut groups: Vec<String> = db.client().column(groups);
    groups.sort();
    assert_eq!(groups, ["1.10 {\"A\": 3}", "[2]"]);
}

#[test]
fn a_bad_row_is_named_and_nothing_is_imported() {
    let db = start();
    for (good, bad, words) in [
        ("\"WAIT\"", "\"DEFERRED\"", ["line 4", "MSG_STATE"]),
        (&*id(3), "3.1E+31", ["line 4", "MSG_ID"]),
        (
            "2020-01-02T11:00:00Z",
            "02-JAN-20",
            ["line 4", "time of day"],
        ),
        (
            "2020-01-02T11:00:00Z",
            "01/02/2020 11:00:00",
            ["line 4", "--time-format"],
        ),
        ("\"\":3}", "\"\":3", ["line 4", "SET LONG"]),
        ("ID\"\":3", "IDS\"\":3", ["line 4", "no attribute IDS"]),
        (
            "{\"\"ID\"\":3}",
            "ORDER_T((CLOB),NULL,NULL)",
            ["line 4", "one value"],
        ),
        ("thé", "too long", ["line 3", "too long"]),
        (
            "\"ORDERS_Q\",\"MAX",
            "\"GONE_Q\",\"MAX",
            ["line 5", "no queue GONE_Q"],
        ),
        (
            "\"AUDIT\",\"WAIT\"",
            ",\"WAIT\"",
            ["line 4", "no CONSUMER_NAME"],
        ),
        ("\"USER_DATA\"", "\"DATA\"", ["header", "USER_DATA"]),
    ] {
        import(&db, &export().replace(good, bad))
            .fails(&[&words[..], &["nothing was imported"]].concat());
    }
    import(&db, &(export() + "\n6 rows selected.\n")).fails(&["selected 6 rows", "has 5"]);
    import(&db, &(export() + "ERROR:\nORA-01555: snapshot too old\n")).fails(&["ORA-01555"]);
    let cut = raw_rows(1)
        .replace("USER_DATA", "USER_DATA,USER_DATA_LENGTH")
        .replace(",00000000\n", ",00,200\n");
    import(&db, &cut).fails(&["2 of its 200"]);
    import(&db, &raw_rows(5000).replace("READY", "?")).fails(&["at least 20 bad rows"]);
    assert_eq!(count(&db, "select count(*) from pgaq_oracle.imported"), 0);
}

#[test]
fn it_needs_the_right_to_manage_the_queue_and_no_more() {
    let db = start();
    let clerk = db.role("clerk");
    db.execute(&format!(
        "select pgaq.grant_queue('raw_q', '{}', 'enqueue')",
        clerk.name()
    ));
    import(&clerk, &raw_rows(3)).fails(&["manage"]);
    db.execute(&format!(
        "select pgaq.grant_queue('raw_q', '{}', 'manage')",
        clerk.name()
    ));
    db.superuser().run(&format!(
        "alter role {} set default_transaction_isolation = serializable",
        clerk.name()
    ));
    import(&clerk, &raw_rows(3)).ok();
    assert_eq!(count(&db, "select count(*) from aq$raw_t"), 3);
    import(&Db::new(), &raw_rows(3)).fails(&["install --oracle"]);
}

fn run_converted(db: &Db, script: &str) -> String {
    let ran = db.psql(&unconfigured(&["convert", "-"]).input(script).ok().out);
    assert!(ran.status.success(), "{script}\n{ran:?}");
    String::from_utf8(ran.stdout).unwrap()
}

/// The layer's views stand in for Oracle's dictionary.
#[test]
fn the_exported_set_up_makes_the_same_queues_again() {
    let (old, new) = (start(), Db::with_oracle());
    let query = std::fs::read_to_string(format!("{CUTOVER}/export_setup.sql")).unwrap();
    new.execute(&SETUP[..SETUP.find("call").unwrap()]);
    run_converted(&new, &run_converted(&old, &query));
    for view in ["user_queues", "user_queue_tables", "user_queue_subscribers"] {
        let all = format!("select to_jsonb(v) - 'qid' from {view} v order by 1");
        assert!(rows(&old, &all).len() > 1);
        assert_eq!(rows(&new, &all), rows(&old, &all));
    }
}

#[test]
fn the_bridge_doubles_nothing_when_it_dies_between_two_commits() {
    let has_drivers = Command::new("python3")
        .args(["-c", "import oracledb, psycopg"])
        .output();
    if !need(
        "python-oracledb and psycopg",
        has_drivers.is_ok_and(|ran| ran.status.success()),
    ) {
        return;
    }
    let db = crate::kit::with_queue(&[]);
    let mut python = Command::new("python3");
    python.args([
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/drive_bridge.py"),
        CUTOVER,
    ]);
    let ran = python.env("DATABASE_URL", db.url()).ok();
    assert_eq!(
        ran.out,
        "[({'n': 1}, 1, 'c', -1), ({'n': 2}, 2, 'c', -1)]\n"
    );
    assert_eq!(crate::kit::depth(&db), 0);
}

#[test]
fn purged_rows_come_back_only_when_asked_for_and_never_twice() {
    let db = start();
    import(&db, &export()).ok();
    db.execute("select pgaq.purge_queue('orders_q')");
    assert!(import(&db, &export()).ok().err.contains("--again"));
    assert_eq!(contents(&db), IMPORTED[4..]);
    import(&db, &export())
        .arg("--again")
        .fails(&["dead letters"]);
    db.execute("select pgaq.purge_queue('orders_t_exceptions')");
    import(&db, &export()).arg("--again").ok();
    assert_eq!(contents(&db), IMPORTED);
}

#[test]
fn times_are_read_in_the_format_and_zone_that_are_given() {
    let db = start();
    let text = |time: &str| raw_rows(1).replace("2020-01-02 10:00:00", time);
    let format = "--time-format=%d/%m/%Y %H:%M:%S %z";
    import(&db, &text("02/01/20 10:00:00"))
        .arg(format.trim_end_matches(" %z"))
        .fails(&["ENQ_TIME"]);
    import(&db, &text("02/01/2020 10:00:00 +0500"))
        .arg(format)
        .ok();
    assert_eq!(
        rows(&db, "select enq_time from aq$raw_t"),
        [r#"("2020-01-02 05:00:00")"#]
    );
}
