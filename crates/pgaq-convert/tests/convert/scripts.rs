//! Whole scripts, each in the manner of one kind of source.

macro_rules! scripts {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            crate::kit::check(include_str!(concat!("scripts/", stringify!($name), ".sql")));
        }
    )*};
}

scripts!(
    blog,
    bulk,
    objects,
    queueing,
    routines,
    expressions,
    functions,
    jms,
    lookalikes,
    manual,
    ora2pg,
    package,
    setup,
    sqlplus,
    tutorial
);

#[test]
fn application() {
    // It has a MERGE, which PostgreSQL 14 lacks.
    if pgaq_testkit::server().version() >= 15 {
        crate::kit::check(include_str!("scripts/application.sql"));
    }
}
