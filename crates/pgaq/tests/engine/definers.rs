//! A user's SECURITY DEFINER function calls pgaq with its owner's rights.

use pgaq_testkit::Role;

use crate::*;

fn role_with(db: &Db, queue: &str, privileges: &[&str]) -> Role {
    let role = db.role("app");
    for privilege in privileges {
        let name = role.name();
        db.execute(&format!(
            "select pgaq.grant_queue('{queue}', '{name}', '{privilege}')"
        ));
    }
    role
}

/// Makes `public.NAME(sql)`, which runs any statement as `owner` and counts its rows.
fn definer(db: &Db, name: &str, owner: &str) {
    db.superuser().run(&format!(
        "create function public.{name}(sql text) returns bigint language plpgsql security definer
         as $$ declare n bigint; begin execute sql; get diagnostics n = row_count; return n; end $$;
         alter function public.{name} owner to {owner}"
    ));
}

#[test]
fn a_trigger_enqueues_for_a_role_that_has_no_right() {
    let (db, mut owner) = queue("");
    owner.run(
        "create table signups (id int);
         grant insert on signups to public;
         create function welcome() returns trigger language plpgsql security definer
         as $$ begin perform pgaq.enqueue('q', to_jsonb(new.id)); return new; end $$;
         create trigger welcome after insert on signups for each row execute function welcome()",
    );
    let mut web = db.role("web").client();
    web.run("insert into signups values (1), (2)");
    web.refused("42501", "select pgaq.enqueue('q', '3')");
    assert_eq!(owner.take(9), [1, 2]);
}

#[test]
fn a_function_has_its_owners_rights_and_no_more() {
    let (db, mut owner) = queue("");
    owner.run("select pgaq.create_queue('other'), pgaq.enqueue('other', '1')");
    let service = role_with(&db, "q", &["enqueue", "dequeue", "manage"]);
    definer(&db, "as_service", service.name());
    definer(&db, "as_owner", db.owner());
    let mut web = db.role("web").client();
    for call in [
        "enqueue(%, '1')",
        "enqueue(%, '1', key => 'k')",
        "enqueue_batch(%, '{1,2,3,4}')",
        "enqueue_value(%, '1'::jsonb)",
        "dequeue(%)",
        "dequeue(%)",
        "dequeue(%, condition => 'true')",
        "ack(%, (select receipt from pgaq.lease(%, '1 min')))",
        "browse(%)",
        "messages(%)",
        "queue_stats(%)",
        "alter_queue(%, max_attempts => 2)",
        "purge_queue(%)",
    ] {
        let on = |queue| format!("$$select pgaq.{}$$", call.replace('%', queue));
        let rows: i64 = web.value(&format!("select as_service({})", on("'q'")));
        assert!(rows > 0, "{call}");
        web.refused("42501", &format!("select as_service({})", on("'other'")));
    }
    assert_eq!(
        web.value::<i64>("select as_service('select from pgaq.queues')"),
        1
    );
    let create = "$$select pgaq.create_queue('new')$$";
    web.refused("42501", &format!("select as_service({create})"));
    web.run(&format!("select as_owner({create})"));
}

#[test]
fn the_sessions_rights_still_count_inside_a_function() {
    let (db, mut owner) = queue("");
    owner.run("select pgaq.create_queue('other')");
    definer(
        &db,
        "as_service",
        role_with(&db, "other", &["enqueue"]).name(),
    );
    let mut producer = role_with(&db, "q", &["enqueue"]).client();
    producer.run("select as_service($$select pgaq.enqueue('q', '1')$$)");
    assert_eq!(owner.take(9), [1]);
}

#[test]
fn nobody_can_claim_another_role() {
    let (db, mut owner) = queue("");
    owner.run("select pgaq.create_queue('other')");
    definer(&db, "as_owner", db.owner());
    let mut web = role_with(&db, "other", &["enqueue"]).client();
    let boss = db.owner();
    let id: u32 = web.value(&format!("select '{boss}'::regrole::oid"));
    let path = format!("pg_catalog, pg_temp, pg_called_by_{id}");

    // By naming it.
    web.refused(
        "23514",
        &format!("select pgaq_definer.purge_queue('q', '{boss}', '')"),
    );
    web.refused(
        "23514",
        &format!("select pgaq_gate.enqueue_plain('q', '1', 0, null, null, '0', '{boss}')"),
    );
    web.refused(
        "42501",
        "create temporary table kept (proof pgaq_definer.caller)",
    );
    // By naming nobody, or by a search path.
    for caller in ["null", "current_user"] {
        web.refused(
            "42501",
            &format!("select pgaq_definer.purge_queue('q', {caller}, '{path}')"),
        );
    }
    web.run(&format!("set search_path = {path}"));
    web.refused("42501", "select pgaq.purge_queue('q')");
    web.refused("42501", "select pgaq.enqueue('q', '1')");
    // By what a call with its rights has left behind.
    web.run("reset search_path; begin; select as_owner($$select pgaq.purge_queue('q')$$)");
    assert_eq!(
        web.value::<String>("show search_path"),
        r#""$user", public"#
    );
    web.refused("42501", "select pgaq_definer.purge_queue('q', null, null)");
}

#[test]
fn a_call_that_pgaq_makes_of_itself_keeps_the_caller() {
    let (db, mut owner) = queue("multiple_consumers => true");
    owner.run("select pgaq.create_queue('other')");
    let service = role_with(&db, "q", &["manage"]);
    definer(&db, "as_service", service.name());
    // The right on the destination is checked by a second definer function.
    let propagate = "select pgaq.propagate('q', 'other')";
    service.client().refused("42501", propagate);
    let mut web = db.role("web").client();
    let through_function = format!("select as_service($${propagate}$$)");
    web.refused("42501", &through_function);
    owner.run(&format!(
        "select pgaq.grant_queue('other', '{}', 'enqueue')",
        service.name()
    ));
    web.run(&through_function);
}

#[test]
fn a_callback_is_registered_as_the_role_that_has_the_right() {
    let (db, mut owner) = queue("");
    owner.run("create procedure handle(m pgaq.message) language sql as ''");
    let service = role_with(&db, "q", &["dequeue"]);
    definer(&db, "as_service", service.name());
    let mut web = db.role("web").client();
    web.run("select as_service($$select pgaq.register_callback('q', 'handle')$$)");
    assert_eq!(
        owner.value::<String>("select role from pgaq.callbacks"),
        service.name()
    );
    web.run("select as_service($$select pgaq.unregister_callback('q')$$)");
    assert_eq!(owner.value::<i64>("select count(*) from pgaq.callbacks"), 0);
}

/// Where the caller is not noted, a further call of pgaq would pass for one by its owner.
#[test]
fn no_function_that_runs_as_the_owner_loses_its_caller() {
    let db = Db::with_oracle();
    let mut client = db.client();
    let left_whole = "select oid::regproc::text from pg_proc
        where prosecdef and prosrc !~ 'pgaq_private[.]enter[(]' order by 1";
    assert_eq!(
        client.column::<String>(left_whole),
        [
            "pgaq_gate.dequeue_plain",
            "pgaq_gate.enqueue_exact",
            "pgaq_gate.enqueue_plain"
        ]
    );
    let repinning = r"select oid::regproc::text from pg_proc
        where not prosecdef and proconfig::text like '%search_path%' and prosrc ~ 'pgaq\w*\.\w+\('
        order by oid::regproc::text collate ucs_basic";
    assert_eq!(
        client.column::<String>(repinning),
        [
            "pgaq.capture_table",
            "pgaq.doctor",
            "pgaq.uncapture_table",
            // Triggers on the catalog, which check no right.
            "pgaq_oracle.refuse_twin_consumer",
            "pgaq_private.derive_columns",
            "pgaq_private.keep_rate_buckets_of_consumer",
            "pgaq_private.keep_rate_buckets_of_queue",
        ]
    );
    // These believe the role that calls them, or have a search path of their own.
    let calling_those = r"select oid::regproc::text from pg_proc
        where (prosecdef or pronamespace::regnamespace::text in ('pgaq_private', 'pgaq_store'))
          and prosrc ~ 'pgaq\.(enqueue|dequeue|doctor)\(|queue_(plain|exact)\('
          and proname <> 'installation'";
    assert_eq!(client.column::<String>(calling_those), [""; 0]);
}
