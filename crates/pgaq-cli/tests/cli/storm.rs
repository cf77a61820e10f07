//! Eight worker processes under random `kill -9`.

use pgaq_testkit::{eventually, size};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::kit::{Run, count, depth, pgaq, send, with_queue};

const WORKERS: usize = 8;
const POISON_EVERY: i64 = 400;
const MAX_ATTEMPTS: i64 = 6;
const KILLS: i64 = 40;

/// Deliveries of a poison message are counted in a sequence of its own, which no rollback undoes.
/// A wrapper of `dequeue` does that, since a kill can come between a delivery and its handler.
fn handler(messages: i64) -> String {
    format!(
        "create table results (n int not null, attempt int not null);
         create sequence progress;
         do $$ begin
           for n in 1..{messages} / {POISON_EVERY} loop execute format('create sequence poison_%s', n * {POISON_EVERY}); end loop;
         end $$;
         create procedure handle(n int, attempt int) language plpgsql as $$
         begin
           insert into results values (n, attempt);
           perform nextval('progress');
           if n % {POISON_EVERY} = 0 then
             raise exception 'poison';
           end if;
         end $$;

         do $$ declare
           parameters text := pg_get_function_arguments('pgaq.dequeue'::regproc);
           arguments text := array_to_string(proargnames, ', ') from pg_proc where oid = 'pgaq.dequeue'::regproc;
         begin
           alter function pgaq.dequeue rename to uncounted;
           execute format($f$
             create function pgaq.dequeue(%s) returns setof pgaq.message language plpgsql as $b$
             declare
               m pgaq.message;
             begin
               for m in select * from pgaq.uncounted(%s) loop
                 perform nextval('poison_' || m.payload::text) where m.payload::int %% {POISON_EVERY} = 0;
                 return next m;
               end loop;
             end $b$
           $f$, parameters, arguments);
         end $$"
    )
}

#[test]
fn every_result_is_written_once_and_every_poison_message_dies_on_time() {
    let seed = std::env::var("PGAQ_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = StdRng::seed_from_u64(seed);
    let db = with_queue(&["--max-attempts", &MAX_ATTEMPTS.to_string()]);
    let messages = size(3200, 20_000);
    db.execute(&handler(messages));
    send(
        &db,
        &(1..=messages).map(|n| format!("{n}\n")).collect::<String>(),
    );

    let start = || {
        pgaq(
            &db,
            &["work", "q", "--drain", "--sql", "call handle($1::int, $3)"],
        )
        .start()
    };
    let mut workers: Vec<_> = (0..WORKERS).map(|_| start()).collect();
    let mut client = db.client();
    for kill in 0..KILLS {
        // Paced by progress and not by the clock, so that a machine of any speed sees every kill.
        let due = (kill * messages + random.random_range(0..messages)) / KILLS * 9 / 10;
        eventually("the workers get on", || {
            client
                .query_one("select last_value from progress", &[])
                .unwrap()
                .get::<_, i64>(0)
                >= due
        });
        workers[random.random_range(0..WORKERS)] = start();
    }
    for worker in workers {
        worker.wait().ok();
    }

    let poisons = messages / POISON_EVERY;
    assert_eq!(depth(&db), 0);
    assert_eq!(
        count(&db, "select count(*) from results"),
        messages - poisons
    );
    assert_eq!(
        count(
            &db,
            &format!("select count(distinct n) from results where n % {POISON_EVERY} <> 0")
        ),
        messages - poisons
    );
    let interrupted = count(&db, "select count(*) from results where attempt > 1");
    assert!(
        (1..=KILLS).contains(&interrupted),
        "{KILLS} kills interrupted {interrupted} messages"
    );

    let letters = "
        select payload::int, attempts, reason, pg_sequence_last_value(('poison_' || payload::text)::regclass)
        from pgaq.dead_letters('q') order by 1";
    let row = |row: postgres::Row| {
        (
            i64::from(row.get::<_, i32>(0)),
            i64::from(row.get::<_, i32>(1)),
            row.get(2),
            row.get(3),
        )
    };
    let letters: Vec<(i64, i64, String, i64)> = client
        .query(letters, &[])
        .unwrap()
        .into_iter()
        .map(row)
        .collect();
    let expected: Vec<_> = (1..=poisons)
        .map(|n| {
            (
                n * POISON_EVERY,
                MAX_ATTEMPTS,
                "max_attempts".to_owned(),
                MAX_ATTEMPTS,
            )
        })
        .collect();
    assert_eq!(letters, expected);
    println!("{KILLS} kills interrupted {interrupted} messages");
}
