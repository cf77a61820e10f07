//! Stops a worker whose queues are empty.

use std::sync::Arc;

use postgres_types::Type;

use super::run::Shared;
use super::source::Source;
use crate::Result;

pub(super) async fn stop_when_drained(shared: Arc<Shared>, sources: Vec<Arc<Source>>) {
    let look = || sources.iter().for_each(|source| source.bell.notify_one());
    let drained = async {
        shared.progress.confirm_idle(look).await;
        if !shared.settings.await_unfinished {
            return;
        }
        loop {
            match any_unfinished(&shared, &sources).await {
                // One that another worker has just finished may have released its key's next.
                Ok(false) if shared.progress.confirm_idle(look).await => break,
                Ok(false) => continue,
                Ok(true) => {}
                Err(error) => sources[0].report(error),
            }
            // No bell, so that this goes at the pace of polling.
            shared.progress.confirm_idle(|| {}).await;
        }
    };
    shared.stop.run_until_cancelled(drained).await;
    shared.stop.cancel();
}

async fn any_unfinished(shared: &Shared, sources: &[Arc<Source>]) -> Result<bool> {
    let connection = shared.pool.get().await?;
    let mut unfinished = false;
    for source in sources {
        let consumer = source.queue.consumer_name();
        let params = [(&consumer as _, Type::TEXT)];
        let rows = (source.queue).call(
            connection.alone(),
            "select pgaq.has_unfinished($1, $2)",
            &params,
        );
        unfinished |= rows.await?[0].get::<bool>(0, &Type::BOOL)?;
    }
    shared.pool.put(connection);
    Ok(unfinished)
}
