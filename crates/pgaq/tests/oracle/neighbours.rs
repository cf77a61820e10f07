//! The layer beside orafce, which has a schema dbms_output too, and through upgrades.

use pgaq::schema::{self, Layers};
use pgaq_testkit::{Ask, Db, need};

use crate::kit::start;

/// All that the catalog says of orafce's schemas and of the functions in them.
const ORAFCE: &str = "
    select md5(string_agg(concat(n.nspname, n.nspacl, p.oid, p.proname, p.proacl, p.xmin), '' order by p.oid))
    from pg_depend d join pg_namespace n on n.oid = d.objid join pg_proc p on p.pronamespace = n.oid
    where d.deptype = 'e' and d.classid = 'pg_namespace'::regclass";

/// Makes the next install do all that an upgrade does.
const DAMAGE: &str = "drop function sys.sqlcode";

fn has_orafce() -> bool {
    let offered = "select exists (select from pg_available_extensions where name = 'orafce')";
    need("orafce", Db::empty().client().value(offered))
}

fn install(db: &pgaq_testkit::Role) {
    db.execute(&schema::script(Layers { oracle: true }));
}

/// Uses the layer, gives a right, upgrades and uninstalls, and sees that orafce is as it was.
fn assert_leaves_orafce_alone(db: &Db, owner: &pgaq_testkit::Role) {
    let mut admin = db.superuser();
    let before: String = admin.value(ORAFCE);
    install(owner);
    owner.execute(&format!(
        "call dbms_aqadm.create_sharded_queue('q'); call sys.put_line('made');
         call dbms_aqadm.grant_queue_privilege('ALL', 'q', '{}'); {DAMAGE}",
        db.role("clerk").name()
    ));
    install(owner);
    assert_eq!(admin.value::<String>(ORAFCE), before);

    let runtime = tokio::runtime::Runtime::new().unwrap();
    (runtime.block_on(async { schema::uninstall(&owner.connect().await).await })).unwrap();
    assert_eq!(admin.value::<String>(ORAFCE), before);
    admin.run("select dbms_output.put_line('still here')");
}

#[test]
fn orafce_may_come_first_even_with_the_same_owner() {
    if has_orafce() {
        let db = Db::empty();
        db.superuser().run("create extension orafce");
        assert_leaves_orafce_alone(&db, &db.as_superuser());
    }
}

#[test]
fn orafce_may_come_second() {
    if has_orafce() {
        let db = Db::with_oracle();
        db.superuser().run("create extension orafce");
        assert_leaves_orafce_alone(&db, &db);
    }
}

#[test]
fn orafce_may_take_the_place_of_the_layers_dbms_output() {
    if has_orafce() {
        let db = Db::empty();
        db.execute("create schema dbms_output");
        install(&db);
        db.execute("call dbms_output.put_line('ours'); drop schema dbms_output cascade");
        db.superuser().run("create extension orafce");
        assert_leaves_orafce_alone(&db, &db);
    }
}

#[test]
fn an_upgrade_keeps_the_procedure_that_a_registration_calls() {
    let (db, mut a) = start(
        "call make('q');
         create procedure told(context bytea, reginfo sys.aq$_reg_info, descr sys.aq$_descriptor, payload bytea, payloadl numeric)
         language sql as '';
         call dbms_aq.register(array[sys.aq$_reg_info('q', 1, 'plsql://told', null)], 1)",
    );
    a.run(DAMAGE);
    install(&db);
    assert!(a.value::<bool>("select to_regproc(procedure) is not null from pgaq.callbacks"));
}
