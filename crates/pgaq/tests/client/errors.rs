use std::error::Error as _;
use std::panic::{RefUnwindSafe, UnwindSafe};

use pgaq::connect::ConnectError;
use pgaq::{Error, Nack, Payload, Select};
use tokio_postgres::error::DbError;

use crate::kit::Kit;

/// Programs may rely on each of these.
const _: fn() = || {
    fn has_traits<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
    has_traits::<Error>();
    has_traits::<pgaq::Config>();
};

#[tokio::test]
async fn an_error_keeps_what_it_was_made_from() {
    let kit = Kit::new("").await;
    let twice = "create table once (n int primary key); insert into once values (7), (7)";
    let error = Error::from(kit.client.batch_execute(twice).await.unwrap_err());
    assert_eq!(error.detail(), Some("Key (n)=(7) already exists."));
    let refusal: &DbError = error.source().unwrap().downcast_ref().unwrap();
    assert_eq!(refusal.constraint(), Some("once_pkey"));

    // A failure is recorded with the message once, and not again from the source.
    let (text, refusal) = (error.to_string(), refusal.clone());
    assert_eq!(Nack::retry(error).error(), Some(&*text));
    let wrapped =
        anyhow::Error::from(Error::from_server("23505", &text, None).with_source(refusal));
    assert_eq!(Nack::retry(wrapped).error(), Some(&*text));

    let nowhere = kit.db.config().with("dbname", "nope").unwrap();
    let error = Error::from(nowhere.connect().await.unwrap_err());
    assert!(error.source().unwrap().is::<ConnectError>());

    kit.send([1]).await;
    let raw = kit.queue.cast::<Payload>();
    let browsed = raw.browse(&kit.client, Select::first(1)).await.unwrap();
    let error = anyhow::Error::from(browsed[0].decode::<String>().unwrap_err());
    assert!(error.root_cause().is::<serde_json::Error>());
}
