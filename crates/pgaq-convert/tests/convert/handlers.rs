//! A PL/SQL handler keeps the work that its block has done. So must the output.

use pgaq_convert::{Options, Severity};
use pgaq_testkit::Db;

use crate::kit::{check, convert, psql, refused};

/// Three messages, a procedure that takes one, and a table to note them in.
const SETUP: &str = "create type n_t as object (n number); create table seen (n number primary key); \
    exec dbms_aqadm.create_queue_table('t', 'n_t'); exec dbms_aqadm.create_queue('q', 't'); \
    exec dbms_aqadm.start_queue('q'); \
    declare o dbms_aq.enqueue_options_t; p dbms_aq.message_properties_t; id raw(16); begin \
      for i in 1..3 loop dbms_aq.enqueue('q', o, p, n_t(i), id); end loop; commit; end; \
    function take return number is \
      o dbms_aq.dequeue_options_t; p dbms_aq.message_properties_t; id raw(16); m n_t; begin \
      o.wait := dbms_aq.no_wait; dbms_aq.dequeue('q', o, p, m, id); return m.n; end; \
    procedure note is n number := take; begin insert into seen values (n); end;";

const DECLARE: &str = "declare empty exception; pragma exception_init(empty, -25228); n number;";

/// Runs a block, and expects so many messages noted and so many left.
#[track_caller]
fn ends_with(block: &str, noted: u8, left: u8) {
    check(&format!(
        "{SETUP}\n{DECLARE} {block}\n/\n\
         select (select count(*) from seen), (select count(*) from aq$t) from dual;\n\
         --> {noted}|{left}"
    ));
}

#[test]
fn the_trap_is_real() {
    let db = Db::with_oracle();
    psql(&db, &convert(SETUP).script);
    let word_for_word = "do $$ begin loop insert into seen values (take()); end loop;
        exception when sqlstate '25228' then null; end $$; select count(*) from seen;";
    assert_eq!(psql(&db, word_for_word), ["0"]);
}

#[test]
fn a_drain_loop_keeps_its_work() {
    for block in [
        "begin loop insert into seen values (take); end loop; exception when empty then null; end;",
        "begin loop note; commit; end loop; exception when empty then null; end;",
        "begin loop n := take; insert into seen values (n); end loop;
         exception when others then if sqlcode <> -25228 then raise; end if; end;",
        "begin loop begin note; exception when empty then exit; end; end loop; end;",
        "begin note; note; note; note; exception when empty or no_data_found then null; end;",
    ] {
        ends_with(block, 3, 0);
    }
}

#[test]
fn a_dequeue_in_a_condition_is_guarded() {
    for body in [
        "n := 0; while take > 0 loop n := n + 1; insert into seen values (n); end loop;",
        "for i in 1..9 loop if take > 0 then insert into seen values (-i); note; end if; end loop;",
        "for i in 1..9 loop case take when 1 then note; else insert into seen values (9); note; end case; end loop;",
    ] {
        let block = format!("begin {body} exception when empty then null; end;");
        ends_with(&block, if body.contains("case") { 2 } else { 3 }, 0);
    }
}

#[test]
fn an_error_passes_inner_handlers_to_the_one_that_names_it() {
    for inner in [
        "zero_divide then null",
        "empty then raise",
        "others then raise empty",
    ] {
        let block = format!(
            "begin begin loop n := take; insert into seen values (n); end loop;
             exception when {inner}; end; delete from seen; exception when empty then null; end;"
        );
        ends_with(&block, 3, 0);
    }
}

#[test]
fn any_handled_error_keeps_the_work_before_it() {
    for (fault, handler) in [
        ("insert into seen values (1)", "dup_val_on_index"),
        ("select n into n from seen where n = 9", "no_data_found"),
        ("n := 1 / 0", "zero_divide"),
        ("n := 'x'", "value_error"),
        ("raise mine", "mine"),
        ("raise_application_error(-20000, 'x')", "others"),
        ("raise_application_error(-20007, 'x')", "seven"),
        ("n := -20007; raise_application_error(n, 'x')", "seven"),
    ] {
        let block = format!(
            "mine exception; seven exception; pragma exception_init(seven, -20007);
             begin insert into seen values (take); {fault}; n := take;
             exception when {handler} then null; end;"
        );
        ends_with(&block, 1, 2);
    }
}

#[test]
fn a_handler_that_rolls_back_still_does() {
    let block = "begin note; commit; loop note; end loop; exception when empty then rollback; end;";
    ends_with(block, 1, 2);
}

#[test]
fn work_behind_a_call_is_kept_too() {
    let drain = "procedure drain is begin loop note; end loop; end;";
    let one = "procedure one is begin note; commit; end;";
    for block in [
        "begin drain; exception when empty then null; end;",
        "begin loop one; end loop; exception when empty then null; end;",
        "begin drain; exception when others then if sqlcode <> -25228 then raise; end if; end;",
    ] {
        check(&format!(
            "{SETUP}\n{drain}\n{one}\n{DECLARE} {block}\n/\n\
             select (select count(*) from seen), (select count(*) from aq$t) from dual;\n--> 3|0"
        ));
    }
}

#[test]
fn a_drain_loop_that_is_converted_elsewhere_is_refused() {
    let caller = format!("{DECLARE} begin drain; exception when empty then null; end;");
    refused(&caller, 1, "--with");

    let with = |drain: &str| {
        let options = Options {
            context: vec![format!("{SETUP} procedure drain is begin {drain} end;")],
            ..Options::default()
        };
        pgaq_convert::convert(&caller, &options).is_complete()
    };
    assert!(!with("loop note; end loop;"));
    assert!(with("note;"));
}

#[test]
fn an_exception_whose_pragma_ora2pg_dropped_is_taken_for_the_empty_queue() {
    let script = |names: &str| {
        format!(
            "{SETUP}\nCREATE PROCEDURE drain () AS $body$ DECLARE e exception; f exception; \
             BEGIN loop note; end loop; exception when {names} then null; END; $body$ LANGUAGE PLPGSQL;
             call drain(); select count(*) from seen;\n--> 3"
        )
    };
    check(&script("e"));
    refused(&script("e or f"), 2, "ora2pg dropped");
}

#[test]
fn a_handler_that_is_safe_stays_as_it_is() {
    let conversion = convert(&format!(
        "{SETUP} {DECLARE} begin n := take; exception when empty then null; end;"
    ));
    assert_eq!(conversion.diagnostics, []);
    assert!(!conversion.script.contains("_body"));
}

#[test]
fn an_unseen_routine_under_a_handler_is_a_warning() {
    let conversion = convert("begin audit(1); exception when others then null; end;");
    assert_eq!(conversion.diagnostics[0].severity, Severity::Warning);
}

#[test]
fn a_rollback_to_a_savepoint_keeps_the_dequeue_and_undoes_the_work() {
    let block = "begin loop begin
          n := take; savepoint taken;
          insert into seen values (n); n := 1 / (n - 2); commit;
        exception when empty then exit; when others then rollback to taken; commit; end; end loop; end;";
    ends_with(block, 2, 0);
    let twice = "begin savepoint a; insert into seen values (1); begin savepoint a; end;
        exception when others then rollback to a; end;";
    refused(twice, 2, "savepoints");
}
