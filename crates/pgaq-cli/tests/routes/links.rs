//! Links, the making of routes, and the type check.

use pgaq_testkit::{Db, assert_sqlstate, eventually, need};

use crate::kit::*;

#[test]
fn a_url_with_a_password_is_refused_without_quoting_it() {
    let db = Db::new();
    let create = |url: &str| {
        db.client()
            .execute("select pgaq.create_link(md5($1), $1)", &[&url])
    };
    for url in [
        "postgresql://u:hunter2@h/d",
        "postgres://u:hunter2@h:5432",
        "postgresql://:hunter2@h/d",
        "postgresql://u:hun/ter2@h/d",
        "postgresql://u:hun?ter2@h/d",
        "postgresql://u:12?hunter2@h/d",
        "postgresql://u:a?b=hunter2@h/d",
        "postgresql://u:12/hunter2@h/d",
        "postgresql://me@corp:hunter2@h/d",
        "postgresql://u@h/d?password=hunter2",
        "postgresql://u@h/d?sslmode=require&sslpassword=hunter2",
        "postgresql://u@h/d?pass%77ord=hunter2",
        "host=h password=hunter2",
        "host=h password = 'hunter2'",
    ] {
        let error = assert_sqlstate(create(url), "AQ006");
        assert!(!format!("{error:?}").contains("ter2"), "{url}");
    }
    for url in [
        "postgresql://u@h:5432/d",
        "postgresql://h:5432,[::1]:5433/d?user=me%40corp&sslmode=verify-full",
        "postgresql:///d?host=/var/run/postgresql&passfile=/etc/pgaq/passwords",
        "postgresql://h:5432/d?user=me@corp",
        "host=h port=5432 dbname=d",
    ] {
        create(url).expect(url);
    }
}

#[test]
fn mistakes_have_their_own_sqlstates() {
    let pair = Pair::new();
    pair.source
        .execute("select pgaq.create_queue('plain'), pgaq.subscribe('out', 'taken')");
    for (call, code) in [
        ("create_link('far', 'postgresql://h/d')", "AQ102"),
        ("create_link('new', 'nonsense')", "AQ006"),
        ("alter_link('far', 'postgresql://u:p@h/d')", "AQ006"),
        ("alter_link('nowhere', 'postgresql://h/d')", "AQ101"),
        ("drop_link('far')", "AQ010"),
        ("drop_link(null)", "AQ101"),
        ("propagate('out', 'in', 'nowhere')", "AQ101"),
        ("propagate('out', 'in', 'far')", "AQ104"),
        ("propagate('out', 'missing')", "AQ001"),
        ("propagate('out', null, 'far')", "AQ006"),
        ("propagate('out', 'out')", "AQ006"),
        ("propagate('out', 'plain', to_consumer => 'c')", "AQ015"),
        ("propagate('out', 'plain', name => 'taken')", "AQ014"),
        ("propagate('out', 'plain', rule => 'nonsense')", "AQ017"),
        ("propagate('plain', 'out')", "AQ015"),
        ("drop_route('out', 'in')", "AQ103"),
        ("dequeue('out', consumer => 'in@far')", "AQ013"),
    ] {
        assert_sqlstate(
            pair.source.try_execute(&format!("select pgaq.{call}")),
            code,
        );
    }
    pair.send(1..=1);
    pair.source
        .execute("select pgaq.drop_queue('out'), pgaq.drop_link('far')");
    assert_eq!(
        value::<i64>(&pair.source, "select count(*) from pgaq.propagations"),
        0
    );
}

#[test]
fn a_manager_cannot_route_to_where_only_the_daemon_may_write() {
    let pair = Pair::unrouted();
    let manager = pair.source.role("manager");
    let name = manager.name();
    (pair.source).execute(&format!(
        "select pgaq.create_queue('payments'), pgaq.grant_queue('out', '{name}', 'manage')"
    ));
    for call in [
        "create_link('mine', 'postgresql://h/d')",
        "propagate('out', 'in', 'far')",
        "propagate('out', 'payments')",
        "propagate('out', 'payments', enabled => false)",
    ] {
        assert_sqlstate(manager.try_execute(&format!("select pgaq.{call}")), "42501");
    }
    assert_eq!(value::<i64>(&manager, "select count(*) from pgaq.links"), 0);
    (pair.source).execute(&format!(
        "select pgaq.grant_queue('payments', '{name}', 'enqueue')"
    ));
    manager.execute("select pgaq.propagate('out', 'payments')");
    assert_eq!(
        value::<i64>(&manager, "select backlog from pgaq.propagations"),
        0
    );
}

fn with_typed_queues() -> Pair {
    let pair = Pair::unrouted();
    pair.source.execute(
        "create type entry as (sku text); create type invoice as (number int, lines entry[]);
         select pgaq.create_queue('invoices', payload_type => 'invoice')",
    );
    pair.destination.execute(
        "create domain serial_number as int; create type item as (sku varchar(20)); create type part as (sku int);
         create type same as (number serial_number, lines item[]);
         create type renamed as (id int, lines item[]);
         create type deeper as (number int, lines part[]);
         select pgaq.create_queue(t, payload_type => t) from unnest('{same,renamed,deeper}'::text[]) t",
    );
    pair
}

fn assert_types_are_compared(pair: &Pair) {
    let matches = "select pgaq.payload_types_match('invoices', q, 'far') from unnest('{same,renamed,deeper,in}'::text[]) q";
    assert_eq!(
        column::<bool>(&pair.source, matches),
        [true, false, false, false]
    );
    assert_sqlstate(
        pair.source
            .try_execute("select pgaq.payload_types_match('invoices', 'missing', 'far')"),
        "AQ001",
    );
}

#[test]
fn types_are_compared_by_structure_through_the_daemons_copy() {
    let pair = with_typed_queues();
    assert!(!value::<bool>(
        &pair.source,
        "select pgaq.payload_types_match('invoices', 'out')"
    ));
    assert_sqlstate(
        pair.source.try_execute("select pgaq.test_link('far')"),
        "AQ106",
    );
    let _daemon = Daemon::start(&pair.source);
    eventually("the daemon's look", || {
        pair.source
            .try_execute("select pgaq.test_link('far')")
            .is_ok()
    });
    assert_types_are_compared(&pair);

    let bare = Db::empty();
    pair.relink(&bare);
    wait_for(
        &pair.source,
        "select last_error like '%not installed%' from pgaq.links",
    );
    assert_sqlstate(
        pair.source.try_execute("select pgaq.test_link('far')"),
        "AQ105",
    );
}

#[test]
fn types_are_compared_through_dblink_without_a_daemon() {
    let pair = with_typed_queues();
    let admin = pair.source.as_superuser();
    if !need(
        "dblink",
        admin.try_execute("create extension dblink").is_ok(),
    ) {
        return;
    }
    assert_sqlstate(
        pair.source.try_execute("select pgaq.test_link('far')"),
        "AQ106",
    );
    let far = &pair.destination;
    let (port, name, owner, password) = (far.port(), far.name(), far.owner(), far.password());
    admin.execute(&format!(
        "create server far foreign data wrapper dblink_fdw options (host '127.0.0.1', port '{port}', dbname '{name}');
         create user mapping for {owner} server far options (user '{owner}', password '{password}');
         grant usage on foreign server far to {owner}"
    ));
    assert_eq!(
        value::<String>(&pair.source, "select pgaq.test_link('far')"),
        "dblink"
    );
    assert_types_are_compared(&pair);
    admin.execute("alter server far options (set dbname 'missing')");
    assert_sqlstate(
        pair.source.try_execute("select pgaq.test_link('far')"),
        "AQ105",
    );
}

#[test]
fn a_role_with_only_the_enqueue_right_can_deliver_groups() {
    let pair = Pair::unrouted();
    let courier = pair.destination.role("courier");
    pair.destination.execute(&format!(
        "select pgaq.create_queue('far_groups', grouped => true);
         select pgaq.grant_queue('far_groups', '{}', 'enqueue')",
        courier.name()
    ));
    pair.relink(&courier);
    pair.source.execute(
        "select pgaq.create_queue('groups', multiple_consumers => true, grouped => true);
         select pgaq.propagate('groups', 'far_groups', 'far')",
    );
    send(&pair.source, "groups", 1..=2);
    send(&pair.source, "groups", 3..=4);
    pair.drain();
    let groups = "select count(*) from pgaq.messages('far_groups') group by group_id";
    assert_eq!(column::<i64>(&pair.destination, groups), [2, 2]);
}
