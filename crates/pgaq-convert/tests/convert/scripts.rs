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
    application,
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
