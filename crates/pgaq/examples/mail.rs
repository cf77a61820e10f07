//! Work outside the database: a lease in place of a transaction, retries, and dead letters.
//!
//! Run it on an empty database: `DATABASE_URL=postgresql://… cargo run --example mail`

use std::io;
use std::time::Duration;

use pgaq::{Config, Nack, NewQueue, Queue, Worker, schema};

/// Stands for a mail server that is busy the first time.
async fn send(address: &str, attempt: i32) -> io::Result<()> {
    if attempt == 1 {
        return Err(io::Error::other("the mail server is busy"));
    }
    println!("sent to {address} at attempt {attempt}");
    Ok(())
}

/// Sends two mails, of which one can never be delivered.
#[tokio::main]
pub async fn main() -> pgaq::Result<()> {
    let config = Config::from_url(&std::env::var("DATABASE_URL").unwrap_or_default())?;
    let client = config.connect().await?;
    schema::install(&client, Default::default()).await?;

    let mail = Queue::<String>::new("mail");
    let settings = NewQueue::new()
        .retry_delay(Duration::from_millis(100))
        .retry_backoff(2.0);
    mail.create(&client, settings).await?;
    let addresses = ["ada@example.com".to_owned(), "nobody".to_owned()];
    mail.enqueue_batch(&client, &addresses).await?;

    Worker::new(config)
        .drain(true)
        .leased(mail.clone(), |_lease, message| async move {
            if !message.payload.contains('@') {
                // No later attempt can work, so the message is dead at once.
                return Err(Nack::give_up("not an address"));
            }
            // Any other error is a failed attempt, and the message comes again.
            Ok(send(&message.payload, message.attempt).await?)
        })
        .run_until_signal()
        .await?;

    for letter in mail.dead_letters(&client, 10).await? {
        let payload = String::from_utf8_lossy(letter.payload.as_bytes());
        println!(
            "{payload} is dead: {}",
            letter.last_error.unwrap_or_default()
        );
    }
    Ok(())
}
