//! The queues that an export may name, with the shapes of their payloads.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::payload::Shape;

const QUEUES: &str = "
    select pgaq_oracle.shown_queue_name(q.name, q.queue_table), q.name, q.queue_table,
      q.kind = 'exception', t.payload_type::text
    from pgaq.queues q join pgaq.queue_tables t on t.name = q.queue_table";

pub struct Queue {
    /// Its name as an argument of the layer's calls.
    pub name: String,
    table: String,
    pub is_exception_queue: bool,
    pub payload: Shape,
}

/// By the name that Oracle's views show.
pub struct Queues(HashMap<String, Queue>);

impl Queues {
    pub async fn read(client: &Client) -> Result<Self> {
        const HAS_IMPORT: &str = "select to_regtype('sys.exported_message') is not null";
        ensure!(
            client.query_one(HAS_IMPORT, &[]).await?.get::<_, bool>(0),
            "the database lacks this release's Oracle layer. Run `pgaq install --oracle`"
        );
        let jms_properties = type_named(client, "sys.aq$_jms_userproparray").await?;
        let mut queues = HashMap::new();
        for row in client.query(QUEUES, &[]).await? {
            // A type in a schema that the role may not use concerns only that queue's rows.
            let payload = type_named(client, row.get(4)).await;
            let queue = Queue {
                name: format!("\"{}\"", row.get::<_, &str>(1)),
                table: row.get(2),
                is_exception_queue: row.get(3),
                payload: payload.map_or(Shape::Plain, |it| Shape::of(&it, &jms_properties)),
            };
            queues.insert(row.get(0), queue);
        }
        Ok(Self(queues))
    }

    pub fn named(&self, name: &str) -> Result<&Queue> {
        let found = (self.0.get(name)).or_else(|| self.0.get(&name.to_uppercase()));
        found.with_context(|| {
            format!("there is no queue {name} that this role has a right on. Run the set-up first")
        })
    }

    /// Where a message in an exception queue came from, if the export does not say.
    pub fn only_source_of(&self, exceptions: &Queue) -> Result<&Queue> {
        let is_source = |it: &&Queue| it.table == exceptions.table && !it.is_exception_queue;
        match self.0.values().filter(is_source).collect::<Vec<_>>()[..] {
            [only] => Ok(only),
            _ => bail!("the message is in an exception queue, and has no ORIGINAL_QUEUE_NAME"),
        }
    }
}

/// `name` is as PostgreSQL writes it. The driver knows the type of a parameter with all its parts.
async fn type_named(client: &Client, name: &str) -> Result<Type> {
    let statement = client.prepare(&format!("select $1::{name}")).await?;
    Ok(statement.params()[0].clone())
}
