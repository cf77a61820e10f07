//! The record behind the charts of an hour, a day and a week.

use pgaq_testkit::Ask;

use crate::kit::db_with;

const RECORD: &str = r#"select pgaq_gate.record_trends(10, '[
    {"entered": 50, "departed": 20, "failed": 10, "backlog": 7, "waited": 3},
    {"queue": "q", "entered": 50, "departed": 20, "failed": 10, "backlog": 7, "waited": 3}]')"#;

#[test]
fn folding_keeps_rates_and_peaks_and_drops_what_is_older_than_a_week() {
    let db = db_with("select pgaq.create_queue('q'), pgaq.create_queue('idle')");
    let mut client = db.client();
    client.run(RECORD);
    // Two consoles have watched every ten minutes of eight days, and one saw a peak.
    client.run(
        "insert into pgaq_private.trends
         select at - n * interval '10 min', entered, departed, failed, case (n, console) when (500, 1) then 900 else backlog end,
           waited, seconds, queue_id, grain, route, login
         from pgaq_private.trends, generate_series(1, 8 * 144) n, generate_series(1, 2) console",
    );
    client.run(RECORD);
    let rows: i64 = client.value("select count(*) from pgaq_private.trends where queue_id <> 0");
    assert!((160..190).contains(&rows), "{rows}");

    let mut week = |queue: &str| {
        client.value::<String>(&format!(
            "select concat_ws(' ', count(*) between 84 and 85, min(inflow), max(inflow), max(outflow), max(failures), max(depth), max(waited))
             from pgaq_gate.trends({queue}, null, '30 days', '2 hours')"
        ))
    };
    assert_eq!(week("'q'"), "t 5 5 2 1 900 3");
    assert_eq!(week("null"), "t 5 5 2 1 900 3");
    assert_eq!(week("'idle'"), "t 0 0 0 0 0 0");
}

#[test]
fn a_login_sees_only_its_own_record_and_needs_the_manage_right_to_keep_one() {
    let db = db_with("select pgaq.create_queue('q')");
    let reader = db.role("reader");
    db.execute(&format!(
        "select pgaq.grant_queue('q', '{}', 'dequeue'); {RECORD}",
        reader.name()
    ));
    let count = "select count(*) from pgaq_gate.trends(null, null, '1 hour', '1 min')";
    assert_eq!(db.client().value::<i64>(count), 1);
    assert_eq!(reader.client().value::<i64>(count), 0);
    reader.client().refused("42501", RECORD);
}
