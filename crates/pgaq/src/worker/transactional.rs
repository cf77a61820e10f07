use std::marker::PhantomData;

use super::batched::receipts;
use super::connection::Connection;
use super::late_start::Leases;
use super::mode::{self, Mode, Taken};
use super::source::Source;
use super::transaction::Custody;
use super::{BoxError, Raw, Transaction, handler, transaction};
use crate::client::{Decode, Take};
use crate::{Message, Nack, Result};

/// One message, or one group, to a transaction.
pub(super) struct Transactional<T, F> {
    handler: F,
    payload: PhantomData<fn(T)>,
}

impl<T, F> Transactional<T, F> {
    pub fn new(handler: F) -> Self {
        Self {
            handler,
            payload: PhantomData,
        }
    }
}

impl<T, F, Fut> Mode for Transactional<T, F>
where
    T: Decode + Send + 'static,
    F: Fn(Transaction, Message<T>) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<(), BoxError>> + Send,
{
    fn wants(&self, source: &Source) -> (Take, usize) {
        (source.way_to_take(Take::Dequeue), 1)
    }

    async fn handle(
        &self,
        source: &Source,
        connection: &Connection,
        how: Take,
        messages: Vec<Raw>,
    ) -> Result<()> {
        let taken = Taken::new(&messages, how);
        if !taken.are_leased {
            let handled = self
                .call(source, connection, Custody::Dequeued, &messages)
                .await;
            return mode::conclude(source, connection, &taken, handled).await;
        }

        let receipts = receipts(&messages);
        let mut leases = Leases::new(source, connection, receipts.clone());
        let call = |start| self.call(source, connection, Custody::Leased(start), &messages);
        match leases.attempt(&receipts, call).await {
            Ok(Ok(())) => source.shared.progress.count(messages.len(), 0),
            Ok(Err(nack)) => {
                mode::fail(source, connection, &taken, nack.error().unwrap_or_default()).await?;
            }
            Err(error) => {
                mode::abandon(source, &taken, &error.to_string()).await;
                return Err(error);
            }
        }
        Ok(())
    }
}

impl<T, F, Fut> Transactional<T, F>
where
    T: Decode + Send,
    F: Fn(Transaction, Message<T>) -> Fut + Sync,
    Fut: Future<Output = Result<(), BoxError>>,
{
    /// Calls the handler on each message, up to the first that fails.
    async fn call(
        &self,
        source: &Source,
        connection: &Connection,
        custody: Custody,
        messages: &[Raw],
    ) -> Result<Result<(), Nack>> {
        for message in messages {
            let call = |tx| async move {
                let mut message = message.decode()?;
                message.receipt = None;
                Ok((self.handler)(tx, message).await?)
            };
            let span = handler::span(source, message);
            let outcome =
                transaction::lend(source, connection, custody.clone(), span, call).await?;
            if outcome.is_err() {
                return Ok(outcome);
            }
        }
        Ok(Ok(()))
    }
}
