use std::marker::PhantomData;

use super::connection::Connection;
use super::mode::{self, Mode};
use super::source::Source;
use super::{BoxError, Raw, Transaction, handler, transaction};
use crate::client::{Decode, Take};
use crate::{Message, Result};

/// One message, or one group, to a transaction.
pub(super) struct Transactional<T, F> {
    handler: F,
    payload: PhantomData<fn(T)>,
}

impl<T, F> Transactional<T, F> {
    pub fn new(handler: F) -> Self {
        let payload = PhantomData;
        Self { handler, payload }
    }
}

impl<T, F, Fut> Mode for Transactional<T, F>
where
    T: Decode + Send + 'static,
    F: Fn(Transaction, Message<T>) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<(), BoxError>> + Send,
{
    fn wants(&self, _: &Source) -> (Take, usize) {
        (Take::Dequeue, 1)
    }

    async fn handle(
        &self,
        source: &Source,
        connection: &Connection,
        messages: Vec<Raw>,
    ) -> Result<()> {
        let mut handled = Ok(Ok(()));
        for message in &messages {
            let call = |tx| async move { Ok((self.handler)(tx, message.decode()?).await?) };
            let span = handler::span(source, message);
            handled = transaction::lend(source, connection, span, call).await;
            if !matches!(handled, Ok(Ok(()))) {
                break;
            }
        }
        mode::conclude(source, connection, &messages, handled).await
    }
}
