/// The isolation level of the transactions in which a worker dequeues and its handlers run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// Consumers never conflict over the queue.
    ReadCommitted,
    /// A dequeue may have to be repeated, which the worker does at no cost to any message.
    RepeatableRead,
    /// Handlers that run at once and use their transactions can conflict over the queue itself.
    /// Each such conflict is a failed attempt.
    Serializable,
}

impl Isolation {
    pub(super) fn begin(self) -> &'static str {
        match self {
            Self::ReadCommitted => "begin isolation level read committed",
            Self::RepeatableRead => "begin isolation level repeatable read",
            Self::Serializable => "begin isolation level serializable",
        }
    }
}
