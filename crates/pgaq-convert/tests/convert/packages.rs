//! What packages and stored routines need of the database: rights, a second connection, and a way
//! to live with a part that is not converted.

use pgaq_testkit::{Ask, Db};

use crate::kit::{convert, converted, psql};

#[test]
fn a_routine_that_is_not_converted_raises_and_the_rest_of_its_package_works() {
    let script = convert(
        "create package p is function mail return number; function good return number; end;
         /
         create package body p is
           plain number := 1;
           odd number := utl_http.request('x');
           indirect number := mail;
           function mail return number is begin utl_smtp.quit(null); return 1; end;
           procedure unreadable is begin goto a; <<a>> null; end;
           function good return number is begin return (case when plain = 1 then 2 end); end;
           function uses_odd return number is begin return odd; end;
           function uses_indirect return number is begin return indirect; end;
         end;",
    );
    let db = Db::with_oracle();
    assert_eq!(psql(&db, &script.script), [""; 0]);
    let mut client = db.client();
    assert_eq!(client.value::<i32>("select p.good()::int"), 2);
    for call in [
        "select p.mail()",
        "call p.unreadable()",
        "select p.uses_odd()",
        "select p.uses_indirect()",
    ] {
        let error = client.refused("0A000", call);
        assert!(
            error.message().contains("not converted from Oracle"),
            "{error}"
        );
    }
}

#[test]
fn a_package_runs_with_its_owners_rights_for_those_who_are_granted_it() {
    let db = Db::with_oracle();
    let (clerk, stranger) = (db.role("clerk"), db.role("stranger"));
    let script = converted(&format!(
        "exec dbms_aqadm.create_queue_table('t', 'raw'); exec dbms_aqadm.create_queue('q', 't');
         exec dbms_aqadm.start_queue('q');
         create package api is sent number := 0; procedure send; end;
         /
         create package body api is
           secret number := 7;
           procedure put is o dbms_aq.enqueue_options_t; p dbms_aq.message_properties_t; id raw(16);
           begin dbms_aq.enqueue('q', o, p, hextoraw('01'), id); end;
           procedure send is begin put; sent := sent + 1; end;
         end;
         /
         create procedure own authid current_user is begin dbms_aqadm.stop_queue('q'); end;
         /
         grant execute on api to {};",
        clerk.name()
    ));
    assert_eq!(psql(&db, &script), [""; 0]);
    let mut client = clerk.client();
    client.run("call api.send()");
    assert_eq!(client.value::<i32>("select api.sent()::int"), 1);
    client.refused("42501", "call api.put()");
    client.refused("42501", "select api.secret()");
    client.refused("42501", "call own()");
    stranger.client().refused("42501", "call api.send()");
    assert_eq!(db.client().value::<i64>("select count(*) from aq$t"), 1);
}

#[test]
fn a_package_takes_over_no_schema_of_anothers() {
    let db = Db::with_oracle();
    db.execute("create schema api; create function api.f() returns numeric return 1");
    let script = converted(
        "create package body api is function f return number is begin return 2; end; end;",
    );
    assert!(psql(&db, &script)[0].contains("not this package's"));
    assert_eq!(db.client().value::<i32>("select api.f()::int"), 1);
}

#[test]
fn autonomous_work_outlives_its_callers_rollback() {
    let db = Db::with_oracle();
    db.set_up_loopback();
    let script = converted(
        "create table trail (what varchar2(40));
         create table orders (id number);
         create package body audit_log is
           n number := 0;
           procedure add(what varchar2) is pragma autonomous_transaction;
           begin insert into trail values (what); n := n + 1; commit; end;
           procedure add_error is pragma autonomous_transaction; code number := sqlcode;
           begin insert into trail values ('error ' || code); commit; end;
           function size_of return number is pragma autonomous_transaction; rows number;
           begin select count(*) into rows from trail; commit; return rows; end;
         end;
         /
         create trigger doubles before insert on orders for each row
         declare pragma autonomous_transaction;
         begin insert into trail values ('order ' || :new.id); :new.id := :new.id * 2; commit; end;
         /
         declare id number;
         begin
           audit_log.add('it''s');
           insert into orders values (2) returning id into id;
           rollback;
           dbms_output.put_line(id || ' ' || audit_log.n || ' ' || audit_log.size_of);
           raise_application_error(-20001, 'boom');
         exception when others then
           audit_log.add_error;
         end;
         /
         select what from trail order by 1;
         select count(*) from orders;",
    );
    assert_eq!(
        psql(&db, &script),
        ["4 1 2", "error -20001", "it's", "order 2", "0"]
    );
}

#[test]
fn the_samples_routines_pass_plpgsql_check() {
    const FAULTS: &str = "
        select p.oid::regproc || ': ' || found.message
        from pg_proc p left join pg_trigger t on t.tgfoid = p.oid,
          plpgsql_check_function_tb(p.oid, coalesce(t.tgrelid, 0)) found
        where p.prolang = (select oid from pg_language where lanname = 'plpgsql')
          and p.pronamespace::regnamespace::text in ('public', 'job_api') and found.level = 'error'";
    let db = Db::with_oracle();
    let installed = db
        .as_superuser()
        .try_execute("create extension plpgsql_check");
    if pgaq_testkit::need("plpgsql_check", installed.is_ok()) {
        for script in [
            include_str!("scripts/application.sql"),
            include_str!("scripts/routines.sql"),
            include_str!("scripts/objects.sql"),
        ] {
            psql(&db, &converted(script));
        }
        assert_eq!(db.client().column::<String>(FAULTS), [""; 0]);
    }
}
