//! One statement that changes 10,000 rows of a captured table, beside a hand-written outbox.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::database::Database;
use crate::lab::{Lab, PAYLOAD, median};
use crate::report::{Report, Row};

const ROWS: u32 = 10_000;
/// How often a run repeats each statement.
const REPEATS: u32 = 3;
const OPERATIONS: [&str; 3] = ["insert", "update", "delete"];

const TABLE: &str = r#"create table orders ("order" bigint primary key, customer text, status text,
    total numeric, currency text, note text, items int)"#;

/// The fastest plain outbox: statement-level triggers, one index, and the same JSON as pgaq's.
fn outbox() -> String {
    let trigger = |operation: &str, tables: &str, old: &str, new: &str, rows: &str| {
        format!(
            "create function on_{operation}() returns trigger language plpgsql as $$ begin
               insert into outbox (payload) select jsonb_build_object('op', '{operation}',
                 'schema', tg_table_schema, 'table', tg_table_name, 'old', {old}, 'new', {new}) from {rows};
               return null;
             end $$;
             create trigger on_{operation} after {operation} on orders referencing {tables}
               for each statement execute function on_{operation}();"
        )
    };
    let (old, new) = ("to_jsonb(o)", "to_jsonb(n)");
    [
        "create table outbox (id bigserial primary key, payload jsonb not null);".to_owned(),
        trigger("insert", "new table n", "null", new, "n"),
        trigger(
            "update",
            "old table o new table n",
            old,
            new,
            r#"o join n using ("order")"#,
        ),
        trigger("delete", "old table o", old, "null", "o"),
    ]
    .concat()
}

/// The milliseconds of one kind of statement, with its commit. `events` counts what was captured.
fn time(db: &Database, operation: &str, events: &str) -> Result<f64> {
    let statements = [
        format!(
            "insert into orders select n, customer, status, total, currency, note, items
             from jsonb_populate_record(null::orders, '{PAYLOAD}'), generate_series(1, {ROWS}) n"
        ),
        "update orders set status = 'shipped'".to_owned(),
        "delete from orders".to_owned(),
    ];
    db.settle()?;
    let mut client = db.client()?;
    let mut times = Vec::new();
    for _ in 0..REPEATS {
        for (kind, statement) in OPERATIONS.iter().zip(&statements) {
            let start = Instant::now();
            client.batch_execute(statement)?;
            if *kind == operation {
                times.push(start.elapsed().as_secs_f64() * 1000.0);
            }
        }
        client.batch_execute("vacuum orders")?;
    }
    let expected = f64::from(REPEATS * ROWS) * OPERATIONS.len() as f64;
    ensure!(db.number(events)? == expected, "changes are missing");
    Ok(median(times))
}

/// Times one kind of statement for both. `options` are further arguments of `capture_table`.
fn compare(lab: &Lab, work: &str, operation: &str, options: &str) -> Result<Row> {
    let [ours, outbox] = lab.alternate([
        &mut || {
            let db = lab.database("pgaq")?.with_pgaq()?.with(TABLE)?;
            db.execute(&format!(
                "select pgaq.create_queue('q'); select pgaq.capture_table('q', 'orders' {options})"
            ))?;
            time(
                &db,
                operation,
                "select ready from pgaq.queue_stats('q', count_limit => 1000000)",
            )
        },
        &mut || {
            let db = lab.database("outbox")?.with(TABLE)?.with(&outbox())?;
            time(&db, operation, "select count(*) from outbox")
        },
    ])?;
    Ok(Row::new(work, ours, "ms").beside("an outbox table", outbox))
}

pub fn run(lab: &Lab, report: &mut Report) -> Result<()> {
    for operation in OPERATIONS {
        let work = format!("A captured {operation} of 10,000 rows");
        report.add(compare(lab, &work, operation, "")?.at_most(3.0));
    }
    // The outbox has nothing like ordered keys, which cost two more indexes.
    let work = "A captured update of 10,000 rows, with `key_column`";
    report.add(compare(lab, work, "update", ", key_column => 'order'")?);
    Ok(())
}
