//! How an idle consumer learns when to look again.

use pgaq_testkit::{Ask, Db};
use postgres::Client;
use postgres::fallible_iterator::FallibleIterator;

use crate::kit::{Jobs, NONE, queue};

fn minutes_until_next(client: &mut Client) -> Option<f64> {
    client.value("select ceil(date_part('epoch', pgaq.time_until_next('q')) / 60 / 10) * 10")
}

const IS_SOON: &str = "select pgaq.time_until_next('q') between '1 us' and '250 ms'";

#[test]
fn the_next_message_is_the_first_delay_lease_or_retry_to_end() {
    let (_db, mut a) = queue(", retry_delay => '20 min'");
    assert_eq!(minutes_until_next(&mut a), None);
    a.send(1, ", delay => '90 min'");
    assert_eq!(minutes_until_next(&mut a), Some(90.0));

    a.send(2, ", key => 'k'");
    a.send(3, ", key => 'k'");
    assert_eq!(minutes_until_next(&mut a), Some(0.0));
    a.lease("30 min");
    assert_eq!(
        minutes_until_next(&mut a),
        Some(50.0),
        "3 waits for its key"
    );

    a.send(4, "");
    a.run("begin; select pgaq.dequeue('q'); rollback");
    assert_eq!(minutes_until_next(&mut a), Some(20.0));
    a.run("select pgaq.stop_queue('q')");
    assert_eq!(minutes_until_next(&mut a), None);
}

#[test]
fn an_open_producer_or_holder_keeps_the_sleep_short() {
    let (db, mut a) = queue("");
    let mut other = db.client();
    for enqueue in [
        "enqueue('q', '1')",
        "enqueue_batch('q', '{1}')",
        "enqueue('q', '1', key => 'k')",
    ] {
        other.run(&format!("begin; select pgaq.{enqueue}"));
        assert!(a.value::<bool>(IS_SOON), "{enqueue}");
        other.run("commit");
        assert_eq!(minutes_until_next(&mut a), Some(0.0));
        other.run("begin; select pgaq.dequeue('q')");
        assert!(a.value::<bool>(IS_SOON), "{enqueue}");
        other.run("commit");
        assert_eq!(minutes_until_next(&mut a), None);
    }

    a.run("select pgaq.drop_queue('q'); select pgaq.create_ring('q', 100)");
    other.run("begin; select pgaq.enqueue('q', '1')");
    assert!(a.value::<bool>(IS_SOON));
    other.run("commit");
    assert_eq!(minutes_until_next(&mut a), Some(0.0));
}

#[test]
fn a_freed_key_and_the_end_of_a_pause_wake_an_idle_consumer() {
    let (db, mut a) = queue("");
    let ids: Vec<i64> = (1..=5).map(|n| a.send(n, ", key => 'k'")).collect();
    let mut consumer = IdleConsumer::of(&db, "q");
    let leased = "from pgaq.lease('q', '1 hour')";
    for (statement, expected) in [
        ("select pgaq.dequeue('q')".to_owned(), 1),
        (format!("select pgaq.ack('q', receipt) {leased}"), 1),
        (
            format!("select pgaq.nack('q', receipt, action => 'give_up') {leased}"),
            1,
        ),
        (format!("select pgaq.cancel('q', {})", ids[3]), 1),
        (format!("select {leased}"), 0),
        (
            "select pgaq.pause_queue('q', now() + '1 hour')".to_owned(),
            0,
        ),
        ("select pgaq.pause_queue('q', null)".to_owned(), 1),
    ] {
        a.run(&statement);
        assert_eq!(consumer.wakeups(), expected, "{statement}");
    }
}

#[test]
fn a_cancelled_job_passes_on_its_place_and_wakes_its_dependent_once_it_has_stopped() {
    let (db, mut a) = queue(", max_running => 1");
    let id = a.send(1, "");
    a.send(2, "");
    a.run(&format!(
        "select pgaq.create_queue('next');
         select pgaq.enqueue('next', '3', depends_on => '{{{id}}}', run_after => 'finished')"
    ));
    let job = a.lease("1 hour");
    a.run(&format!("select pgaq.cancel('q', {id}, running => true)"));
    assert_eq!(a.take(), NONE);
    assert_eq!(a.numbers("dequeue('next')"), NONE);

    let mut consumer = IdleConsumer::of(&db, "next");
    assert!(!a.redeem("extend", &job, ", '1 hour'"));
    assert_eq!(consumer.wakeups(), 1);
    assert_eq!(a.take(), [2]);
    assert_eq!(a.numbers("dequeue('next')"), [3]);
}

struct IdleConsumer {
    client: Client,
    channel: String,
}

impl IdleConsumer {
    fn of(db: &Db, queue: &str) -> Self {
        let mut client = db.client();
        let channel: String = client.value(&format!("select pgaq.channel('{queue}')"));
        client.run(&format!(
            "listen {channel}; select pgaq.set_idle('{queue}', true)"
        ));
        Self { client, channel }
    }

    /// How many have been committed since it was last asked.
    fn wakeups(&mut self) -> usize {
        self.client.run(&format!("notify {}, 'end'", self.channel));
        let mut heard = self.client.notifications();
        let before_end = heard
            .blocking_iter()
            .take_while(|note| Ok(note.payload() != "end"));
        before_end.count().unwrap()
    }
}
