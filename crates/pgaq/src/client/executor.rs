//! What the methods of a queue run on.

use crate::driver::Driver;

/// Something that runs a statement.
///
/// | Driver | Pass |
/// |---|---|
/// | tokio-postgres | `&Client`, `&Transaction` |
/// | deadpool-postgres | `&Pool`, `&Client`, `&Transaction` |
/// | sqlx (feature `sqlx`) | `&PgPool`, `&mut PgConnection`, `&mut PoolConnection`, `&mut Transaction` |
/// | a worker's handler | [`&Transaction`](crate::worker::Transaction) |
///
/// Diesel and `postgres` are [blocking](crate::blocking). You can [add a driver](crate::driver).
pub trait Executor: Driver {}

impl<D: Driver> Executor for D {}

/// An [`Executor`] with an open transaction. A dequeue needs one: without it, a message would be
/// gone before its consumer had seen it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a transaction",
    note = "begin one, or use `Queue::lease`"
)]
pub trait InTransaction: Executor {}
