use pgaq_sqlite::{Hold, Reader};

use crate::kit::Till;

/// Handles messages until there is none, and fails at those below zero after storing them.
fn drain(reader: &mut Reader<'_>) -> pgaq_sqlite::Result<Vec<(i64, i32)>> {
    let mut seen = Vec::new();
    loop {
        let outcome = reader.handle(|transaction, message| {
            let number = message.decode()?;
            seen.push((number, message.attempt));
            transaction.execute("insert into done values (?1)", [number])?;
            if number < 0 {
                Err("poison".into())
            } else {
                Ok(())
            }
        })?;
        if outcome.is_none() {
            return Ok(seen);
        }
    }
}

#[test]
fn two_programs_cannot_both_pass_a_message() {
    let till = Till::new(10);
    till.write(1..=5);
    till.run("insert into pgaq_ack values ('r', null, 1, 2)");
    till.refused(
        "passed that position",
        "insert into pgaq_ack values ('r', null, 1, 5)",
    );
    till.refused(
        "next position",
        "insert into pgaq_ack values ('r', null, 4, 5)",
    );
    till.refused(
        "does not hold",
        "insert into pgaq_ack values ('r', null, 3, 6)",
    );
    assert_eq!(till.unread(""), [3, 4, 5]);
}

#[test]
fn a_read_does_not_sort_the_backlog() {
    let till = Till::new(10);
    let query = "explain query plan select * from pgaq_unread
                 where queue = 'r' and consumer = '' order by position limit 1";
    let mut query = till.app.prepare(query).unwrap();
    let steps = query.query_map([], |row| row.get::<_, String>("detail"));
    let steps: Vec<_> = steps.unwrap().map(Result::unwrap).collect();
    assert!(
        steps.len() == 3 && steps.iter().all(|it| it.starts_with("SEARCH")),
        "{steps:?}"
    );
}

#[test]
fn a_poison_message_is_set_aside_and_can_be_sent_back() {
    let till = Till::with(10, |ring| ring.max_attempts = 2);
    till.write([1, -2, 3]);
    let mut reader = till.edge.reader("r", None).unwrap().unwrap();
    assert_eq!(
        drain(&mut reader).unwrap(),
        [(1, 1), (-2, 1), (-2, 2), (3, 1)]
    );
    assert_eq!(till.column::<i64>("select n from done"), [1, 3]);
    assert_eq!(
        till.column::<String>("select last_error from pgaq_dead_letters"),
        ["poison"]
    );
    assert_eq!(till.edge.redrive("r", None).unwrap(), 1);
    assert_eq!(till.unread(""), [-2]);
}

#[test]
fn when_everything_fails_the_dead_letters_stay_bounded() {
    let till = Till::with(3, |ring| ring.max_attempts = 1);
    let mut reader = till.edge.reader("r", None).unwrap().unwrap();
    till.write([-1, -2, -3]);
    drain(&mut reader).unwrap();
    till.write([-4, 5]);
    assert_eq!(drain(&mut reader).unwrap_err().code(), Some("AQ004"));

    till.run("delete from pgaq_dead_letters where position < 3");
    till.edge.hold("r", Hold::Reading, false).unwrap();
    assert_eq!(drain(&mut reader).unwrap(), [(-4, 1), (5, 1)]);
    assert_eq!(
        till.column::<i64>("select position from pgaq_dead_letters"),
        [3, 4]
    );
}

#[test]
fn a_reader_that_vanishes_has_failed_an_attempt() {
    let till = Till::with(3, |ring| {
        (ring.max_attempts, ring.holds_on_failure) = (2, true)
    });
    till.write([1, 2]);
    for attempt in 1..=2 {
        let mut reader = till.edge.reader("r", None).unwrap().unwrap();
        assert!(till.edge.reader("r", None).unwrap().is_none());
        assert_eq!(reader.take().unwrap().unwrap().attempt, attempt);
    }
    let mut reader = till.edge.reader("r", None).unwrap().unwrap();
    assert_eq!(reader.take().unwrap_err().code(), Some("AQ004"));
    assert_eq!(
        till.column::<String>("select finding from pgaq_doctor"),
        ["ring_reader_held"]
    );
    till.edge.skip("r", None, None).unwrap();
    assert_eq!(drain(&mut reader).unwrap(), [(2, 1)]);
}
