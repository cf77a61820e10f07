//! Messages go both ways while daemons are killed, the server crashes and the line is cut.

use std::thread::sleep;
use std::time::Duration;

use pgaq_testkit::{Db, Server, size};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{Till, set_up_office};
use crate::kit::{numbers, send, upto};

#[test]
fn each_message_arrives_once_and_in_order() {
    let (rounds, each) = size((8, 500), (50, 1000));
    let total = 2 * rounds * each;
    let server = Server::builder().durable().start().unwrap();
    let office = Db::on(&server);
    let line = set_up_office(&office).proxy();
    // A crash of the server during a dequeue is an attempt, as for any consumer.
    office.execute("select pgaq.alter_queue('prices', max_attempts => 100)");
    let till = Till::new(&line, total).pulling();
    till.execute("pragma journal_mode = wal");
    let write = |first, count| {
        till.sell(first..=first + count - 1);
        send(&office, "prices", first..=first + count - 1);
    };

    // Half of all is the backlog of a day without a line.
    (0..rounds).for_each(|round| write(round * each + 1, each));
    till.execute("update pgaq_messages set enqueued_at = enqueued_at - 1");
    let mut random = StdRng::seed_from_u64(19);
    let mut daemon = till.daemon();
    for round in rounds..2 * rounds {
        write(round * each + 1, each);
        sleep(Duration::from_millis(random.random_range(0..300)));
        match round % 8 {
            0 => {
                server.crash().unwrap();
                server.restart().unwrap();
            }
            1 => line.cut(),
            2 => line.cut_after_commit(random.random_range(0..2)),
            4 => line.cut_before_commit(random.random_range(0..2)),
            _ => drop(std::mem::replace(&mut daemon, till.daemon())),
        }
    }

    till.wait_for("sales", "backlog = 0");
    till.wait_for("prices", &format!("messages >= {total}"));
    assert!(numbers(&office, "sales") == upto(total) && till.prices() == upto(total));
}
