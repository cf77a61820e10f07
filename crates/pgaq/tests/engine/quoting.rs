//! A function's body is parsed in the caller's session, where `standard_conforming_strings` may be
//! off. A backslash in a plain string then means something else.

use crate::*;

#[test]
fn no_function_has_a_backslash_in_a_plain_string() {
    let db = Db::with_oracle();
    // Comments, quoted names and escape strings are matched too, so that their quotes start nothing.
    // An escape string goes on in a string on the next line.
    let plain_strings = r#"
        select p.oid::regproc || ': ' || token[1]
        from pg_proc p join pg_namespace n on n.oid = p.pronamespace,
          regexp_matches(p.prosrc, $$--[^\n]*|"[^"\n]*"|\m[eE]'(?:[^'\\]|\\.|'\s*')*'|'(?:[^']|'')*'$$, 'g') token
        where n.nspname not in ('pg_catalog', 'information_schema')
          and starts_with(token[1], '''') and strpos(token[1], '\') > 0"#;
    let mut client = db.client();
    client
        .run(r"create function culprit() returns text language sql as $$ select e'\'' || '\d' $$");
    assert_eq!(client.column::<String>(plain_strings), [r"culprit: '\d'"]);
}

#[test]
fn the_engine_works_without_standard_conforming_strings() {
    let db = Db::new();
    let mut a = db.client();
    a.run("set standard_conforming_strings = off");
    a.run(
        r"select pgaq.create_queue_table('t'), pgaq.create_ring('r', 100), pgaq.enqueue('r', '1');
          select pgaq.create_queue('q', queue_table => 't', multiple_consumers => true);
          select pgaq.subscribe('q', 'c', rule => $$correlation = e'a\\b'$$);
          select pgaq.schedule('s', 'q', '*/15  9-17 * * mon-fri');
          select pgaq.enqueue('q', '1', correlation => e'a\\b')",
    );
    let taken = r"select payload::int from pgaq.dequeue('q', 1, 'c', correlation => e'a\\\\b')";
    assert_eq!(a.column::<i32>(taken), [1]);
    assert_eq!(
        a.column::<i32>("select payload::int from pgaq.dequeue('r')"),
        [1]
    );
}
