//! Databases that are not in UTF8: routes, workers, callbacks and listings.

use pgaq::worker::{BoxError, Worker};
use pgaq::{Nack, Queue};
use pgaq_testkit::{Ask, Db};

use crate::kit::*;

/// SQL for text of these bytes, whatever they stand for in the database's encoding.
fn raw(hex: &str) -> String {
    format!(r"convert_from('\x{hex}', getdatabaseencoding())")
}

/// Encodings that can hold bytes which are no Unicode, each with such bytes.
const ILLEGIBLE: [(&str, &str); 3] = [("SQL_ASCII", "E9"), ("WIN1252", "81"), ("EUC_JP", "A9A1")];

/// Enqueues "1", "4" and "6", and between them one message with `odd` in each of its texts.
fn send_mixed(db: &Db, queue: &str, odd: &str) {
    db.execute(&format!(
        r#"select pgaq.enqueue('{queue}', '"1"');
           select pgaq.enqueue('{queue}', to_jsonb('a' || {odd}));
           select pgaq.enqueue('{queue}', '"3"', headers => jsonb_build_object({odd}, 1));
           select pgaq.enqueue('{queue}', '"4"');
           select pgaq.enqueue('{queue}', '"5"', correlation => {odd}, key => {odd});
           select pgaq.enqueue('{queue}', '"6"')"#
    ));
}

fn texts(db: &Db, listing: &str) -> Vec<String> {
    column(
        db,
        &format!("select payload #>> '{{}}' from pgaq.{listing} order by id"),
    )
}

fn errors(db: &Db, queue: &str) -> Vec<String> {
    let query = format!("select last_error from pgaq.dead_letters('{queue}') order by id");
    column(db, &query)
}

#[test]
fn each_encoding_installs_and_keeps_the_characters_of_an_error_that_it_has() {
    for (encoding, own, recorded) in [
        ("LATIN1", "Grüße", "Grüße <U+2717> <U+1F600>"),
        ("LATIN2", "Łódź", "Łódź <U+2717> <U+1F600>"),
        ("WIN1252", "5 €", "5 € <U+2717> <U+1F600>"),
        ("EUC_JP", "失敗", "失敗 <U+2717> <U+1F600>"),
        ("SQL_ASCII", "Grüße", "Grüße ✗ 😀"),
    ] {
        let db = Db::in_encoding(encoding);
        db.execute(&format!(
            "call dbms_aqadm.create_sharded_queue('t', queue_payload_type => 'JSON', max_retries => 0);
             call dbms_aqadm.start_queue('t');
             call dbms_aq.enqueue('t', null, null, to_jsonb(text '{own}'), null);
             select pgaq.create_queue(name, max_attempts => 1), pgaq.enqueue(name, to_jsonb(text '{own}'))
             from unnest('{{b,l}}'::text[]) name"
        ));
        let error = move || format!("{own} ✗ 😀");
        let worker = (Worker::new(db.config()).drain(true))
            .transactional(Queue::<String>::new("t"), move |_, _| async move {
                Err(BoxError::from(error()))
            })
            .batched(Queue::<String>::new("b"), move |_, _| async move {
                Err(Nack::retry(error()))
            })
            .leased(Queue::<String>::new("l"), move |_, _| async move {
                Err(Nack::retry(error()))
            });
        run(worker);
        for queue in ["t", "b", "l"] {
            assert_eq!(errors(&db, queue), [recorded], "{encoding} {queue}");
        }
        let shown = "select user_data #>> '{}' from aq$t";
        assert_eq!(column::<String>(&db, shown), [own]);
    }
}

fn run(worker: Worker) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(worker.run(Default::default())).unwrap();
}

#[test]
fn a_message_that_is_no_unicode_fails_alone_and_is_listed() {
    for (encoding, bytes) in ILLEGIBLE {
        let db = Db::in_encoding(encoding);
        for queue in ["t", "b", "l"] {
            db.execute(&format!(
                "select pgaq.create_queue('{queue}', max_attempts => 1, retention => '1 h')"
            ));
            send_mixed(&db, queue, &raw(bytes));
        }
        let spelled = format!("a<0x{bytes}>");
        let all = ["1", &spelled, "3", "4", "5", "6"];
        assert_eq!(texts(&db, "messages('t')"), all);
        assert_eq!(texts(&db, "browse('t', 10)"), all);
        let found = "select message::text from pgaq.search_messages('t', time_limit => '1 min')";
        assert_eq!(column::<String>(&db, found).len(), 6);
        assert!(pgaq_ok(&db, &["browse", "t"]).contains(&spelled));

        let worker = (Worker::new(db.config()).drain(true).batch_size(10))
            .transactional(Queue::<String>::new("t"), |_, _| async { Ok(()) })
            .batched(Queue::<String>::new("b"), |_, _| async { Ok(()) })
            .leased(Queue::<String>::new("l"), |_, _| async { Ok(()) });
        run(worker);
        for queue in ["t", "b", "l"] {
            assert_eq!(texts(&db, &format!("messages('{queue}')")), ["1", "4", "6"]);
            let dead = texts(&db, &format!("dead_letters('{queue}')"));
            assert_eq!(dead, [&spelled, "3", "5"], "{encoding} {queue}");
            assert!(errors(&db, queue)[0].contains("not Unicode"));
        }
        assert!(pgaq_ok(&db, &["dead", "list", "t"]).contains(&spelled));

        send_mixed(&db, "t", &raw(bytes));
        let received = pgaq_ok(&db, &["receive", "t", "--all"]);
        assert_eq!(received.matches("\"payload\"").count(), 6, "{received}");
        assert!(received.contains(&spelled));
    }
}

#[test]
fn a_callback_gets_a_message_that_is_no_unicode_as_it_is() {
    let db = Db::in_encoding("WIN1252");
    db.execute(
        "select pgaq.create_queue('q'); create table seen (payload jsonb);
         create procedure see(m pgaq.message) language sql as 'insert into seen values (m.payload)';
         select pgaq.register_callback('q', 'see')",
    );
    send_mixed(&db, "q", &raw("81"));
    let _daemon = Daemon::start(&db);
    wait_for(&db, "select count(*) = 6 from seen");
    let same = format!(
        "select count(*) from seen where payload = to_jsonb('a' || {})",
        raw("81")
    );
    assert_eq!(value::<i64>(&db, &same), 1);
}

#[test]
fn in_sql_ascii_a_long_error_is_cut_between_characters() {
    let db = Db::in_encoding("SQL_ASCII");
    db.execute(
        "select pgaq.create_queue('q'); select pgaq.enqueue('q', '1');
         select pgaq.nack('q', receipt, repeat('✗', 4000), 'give_up') from pgaq.lease('q', '1 min')",
    );
    assert_eq!(errors(&db, "q"), ["✗".repeat(2666)]);
    assert!(pgaq_ok(&db, &["dead", "list", "q"]).contains('✗'));

    // As release 0.1.0 cut it.
    db.execute("update pgaq_private.failures set error = left(error, 4)");
    assert_eq!(errors(&db, "q"), ["✗<0xE2>"]);
    let history = "select error from pgaq.dead_letters('q') d, pgaq.errors('q', d.id)";
    assert_eq!(column::<String>(&db, history), ["✗<0xE2>"]);
}

#[test]
fn a_character_that_the_destination_lacks_costs_only_its_message() {
    let pair = Pair::between(Db::new(), Db::in_encoding("WIN1252"));
    pair.source.execute(
        "select pgaq.create_queue('出', multiple_consumers => true), pgaq.propagate('出', 'in', 'far',
           transformation => $$case payload when '7' then to_jsonb(chr(10007))
             when '8' then to_jsonb(concat(payload, chr(10007))::int) else payload end$$)",
    );
    send_mixed(&pair.source, "出", "text '😀'");
    (pair.source).execute(r#"select pgaq.enqueue_batch('出', '{7, 8, "\"5 €\""}')"#);
    pair.drain();

    let arrived = texts(&pair.destination, "messages('in')");
    assert_eq!(arrived, ["1", "4", "6", "5 €"]);
    let dead = texts(&pair.source, "dead_letters('出')");
    assert_eq!(dead, ["a😀", "3", "5", "7", "8"]);
    let reasons = errors(&pair.source, "出");
    assert!(reasons[..4].iter().all(|it| it.contains("WIN1252")));
    assert!(reasons[4].contains("8<U+2717>"), "{reasons:?}");
    assert_eq!(pair.figure::<i64>("total_failures"), 0);
}

#[test]
fn a_message_that_is_no_unicode_does_not_stop_its_route() {
    for (encoding, bytes) in ILLEGIBLE {
        let pair = Pair::between(Db::in_encoding(encoding), Db::new());
        (pair.source).execute("select pgaq.propagate('out', 'in', 'far')");
        send_mixed(&pair.source, "out", &raw(bytes));
        pair.drain();
        assert_eq!(texts(&pair.destination, "messages('in')"), ["1", "4", "6"]);
        assert_eq!(errors(&pair.source, "out").len(), 3);
        assert_eq!(pair.figure::<i64>("total_failures"), 0);
    }
}

#[test]
fn the_source_records_errors_with_characters_that_it_lacks() {
    let pair = Pair::between(Db::in_encoding("LATIN1"), Db::new());
    pair.destination.execute(
        "create function vet(n int) returns boolean language plpgsql as $$ begin
           if n = 2 then raise 'ungültig ✗'; end if;
           if n = 5 then raise 'später ✗' using errcode = '55000'; end if;
           return true;
         end $$;
         create domain vetted as int check (vet(value)); create type counted as (n vetted);
         select pgaq.create_queue('typed', payload_type => 'counted'), pgaq.create_queue('入')",
    );
    let mut source = pair.source.client();
    let enqueue = |numbers| {
        format!("select pgaq.enqueue('out', jsonb_build_object('n', n)) from unnest({numbers}) n")
    };
    source.run("select pgaq.propagate('out', 'typed', 'far')");
    assert!(pgaq_ok(&pair.source, &["link", "test", "far"]).contains("far"));

    // Once by the handover record, and once directly.
    source.run(&enqueue("array[1, 2]"));
    leave_in_doubt(&pair);
    source.run(&enqueue("array[2, 3]"));
    pair.drain();
    assert_eq!(errors(&pair.source, "out"), ["ungültig <U+2717>"; 2]);

    source.run(&enqueue("array[5]"));
    let _daemon = Daemon::start(&pair.source);
    pair.wait_for_state("failing");
    assert_eq!(pair.figure::<String>("last_error"), "später <U+2717>");
}
