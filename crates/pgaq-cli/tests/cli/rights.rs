//! Default privileges give nothing of pgaq's, and the doctor finds what release 0.1.0 let them give.

use pgaq_testkit::{Ask, Db};

use crate::kit::{Run, pgaq};

const RELEASE_0_1_0: &str = include_str!("../survival/releases/0.1.0.sql");

fn give_defaults(db: &Db, scope: &str, role: &str) {
    for kind in ["tables", "sequences", "functions", "types"] {
        db.execute(&format!(
            "alter default privileges {scope} grant all on {kind} to {role}"
        ));
    }
}

/// Every object in the database on which the role itself has a privilege.
fn privileges_of(db: &Db, role: &str) -> Vec<String> {
    db.client().column(&format!(
        "select distinct name from (
           select oid::regclass::text, relacl from pg_class
           union all select oid::regprocedure::text, proacl from pg_proc
           union all select oid::regtype::text, typacl from pg_type
           union all select nspname::text, nspacl from pg_namespace
         ) object (name, acl), aclexplode(acl) where grantee = '{role}'::regrole"
    ))
}

fn create_one_of_each(db: &Db) {
    db.execute(
        "select pgaq.create_queue('q'), pgaq.create_queue('scans', payload_type => 'bytea');
         select pgaq.create_queue_table('t'), pgaq.create_exception_queue('ex');
         select pgaq.create_ring('r', 100, multiple_consumers => true), pgaq.subscribe('r', 's');
         call dbms_aqadm.create_queue_table('orders_table', 'RAW');
         call dbms_aqadm.create_queue('orders', 'orders_table')",
    );
    db.execute("select pgaq.resize_ring('r', 200)");
    db.execute("select pgaq.subscribe('r', 'later')");
}

#[test]
fn default_privileges_give_nothing() {
    let db = Db::empty();
    let (everywhere, by_schema) = (db.role("web"), db.role("anon"));
    let (everywhere, by_schema) = (everywhere.name(), by_schema.name());
    give_defaults(&db, "", everywhere);
    db.execute(&format!(
        "alter default privileges grant all on schemas to {everywhere}"
    ));
    db.execute("alter default privileges grant all on tables to public");
    give_defaults(&db, "in schema public", by_schema);
    pgaq(&db, &["install", "--oracle"]).ok();
    give_defaults(&db, "in schema pgaq_store, pgaq_oracle", by_schema);
    create_one_of_each(&db);

    assert_eq!(privileges_of(&db, everywhere), [""; 0]);
    assert_eq!(privileges_of(&db, by_schema), [""; 0]);
    let open_to_public = "select oid::regclass::text from pg_class, aclexplode(relacl)
        where grantee = 0 and pg_get_userbyid(relowner) = current_user";
    assert_eq!(db.client().column::<String>(open_to_public), [""; 0]);
}

#[test]
fn a_right_that_is_granted_in_the_creating_transaction_stays() {
    let db = Db::new();
    let web = db.role("web");
    give_defaults(&db, "", web.name());
    db.execute(&format!(
        "select pgaq.create_queue('q'); select pgaq.grant_queue('q', '{}', 'enqueue');
         select pgaq.create_ring('r', 10), pgaq.create_queue_table('t')",
        web.name()
    ));
    web.client().run("select pgaq.enqueue('q', '1')");
    web.client().refused("42501", "select pgaq.dequeue('q')");
}

#[test]
fn the_doctor_lists_what_an_earlier_release_left() {
    let db = Db::empty();
    let (web, worker, watcher) = (db.role("web"), db.role("worker"), db.role("watcher"));
    give_defaults(&db, "", web.name());
    assert!(db.psql(RELEASE_0_1_0).status.success());
    db.execute(&format!(
        "select pgaq.create_queue('mail'), pgaq.create_queue('payroll');
         select pgaq.grant_queue('mail', '{web}', 'enqueue');
         select pgaq.grant_queue('payroll', '{worker}', 'dequeue');
         grant usage on schema pgaq to {watcher};
         grant execute on function pgaq.version to {watcher}",
        web = web.name(),
        worker = worker.name(),
        watcher = watcher.name(),
    ));
    pgaq(&db, &["install"]).ok();

    // The upgrade takes no right away, and gives none on what it adds.
    web.client().run("select pgaq.enqueue('payroll', '1')");
    watcher.client().run("select pgaq.version()");
    let on_new_table = |name: &String| name.contains("doubtful_rights");
    assert!(!privileges_of(&db, web.name()).iter().any(on_new_table));

    let mut owner = db.client();
    let strays = "from pgaq.doctor() where finding = 'stray_rights'";
    assert_eq!(
        owner.column::<String>(&format!("select coalesce(queue, '-') {strays}")),
        ["-", "default_exceptions", "mail", "payroll"]
    );
    owner.run(&format!(
        "select pgaq.grant_queue('mail', '{}', 'enqueue')",
        web.name()
    ));
    let remedy: String = owner.value(&format!("select remedy {strays} limit 1"));
    owner.run(remedy.split_once(": ").unwrap().1);

    assert_eq!(owner.value::<i64>(&format!("select count(*) {strays}")), 0);
    let mut web = web.client();
    web.run("select pgaq.enqueue('mail', '1')");
    web.refused("42501", "select pgaq.dequeue('mail')");
    web.refused("42501", "select pgaq.drop_queue('payroll')");
    web.refused("42501", "delete from user_transformations");
    worker.client().run("select pgaq.dequeue('payroll')");
}

#[test]
fn the_doctor_lists_what_default_privileges_gave_during_a_restore() {
    let source = Db::new();
    source.execute("select pgaq.create_queue('mail'), pgaq.create_queue('payroll')");
    let mut pg_dump = source.command("pg_dump");
    let dump = pg_dump.arg("--no-owner").output().unwrap();
    let db = Db::empty();
    let web = db.role("web");
    give_defaults(&db, "", web.name());
    let restored = db.psql(&String::from_utf8(dump.stdout).unwrap());
    assert!(restored.status.success(), "{restored:?}");

    let mut owner = db.client();
    let strays = "select coalesce(queue, '-') from pgaq.doctor() where finding = 'stray_rights'";
    let all = ["-", "default_exceptions", "mail", "payroll"];
    assert_eq!(owner.column::<String>(strays), all);
    let confirm = format!(
        "select pgaq.grant_queue('mail', '{}', 'enqueue')",
        web.name()
    );
    owner.run(&confirm);
    owner.run("select pgaq.revoke_stray_rights()");

    assert_eq!(owner.column::<String>(strays), [""; 0]);
    let mut web = web.client();
    web.run("select pgaq.enqueue('mail', '1')");
    web.refused("42501", "select pgaq.dequeue('mail')");
    web.refused("42501", "select pgaq.drop_queue('payroll')");
}
