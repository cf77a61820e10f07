//! The input, in batches.

use std::fs::File;
use std::io::{self, Read};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use tokio::sync::mpsc;

use super::Args;
use crate::input::{Field, Format, Payload};
use crate::output::progress;

/// A batch is sent when it has this many messages, or this many bytes.
const BATCH_MESSAGES: usize = 1000;
const BATCH_BYTES: usize = 4 << 20;

impl Args {
    /// Reads on a thread of its own, a batch ahead of the server.
    pub fn read(
        &self,
        format: Format,
        fields: Vec<Field>,
    ) -> Result<(mpsc::Receiver<Result<Vec<Payload>>>, ProgressBar)> {
        let (source, size): (Box<dyn Read + Send>, _) = match &self.file {
            Some(path) if path.as_os_str() != "-" => {
                let file =
                    File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
                let size = file.metadata()?.len();
                (Box::new(file), (size > 0).then_some(size))
            }
            _ => (Box::new(io::stdin()), None),
        };
        let typed = size.is_none() && io::IsTerminal::is_terminal(&io::stdin());
        let bar = if typed {
            ProgressBar::hidden()
        } else {
            progress(size)
        };
        let (options, source) = (self.input.clone(), bar.wrap_read(source));
        let (sender, batches) = mpsc::channel(1);
        std::thread::spawn(move || {
            let forward = || {
                let (mut batch, mut bytes) = (Vec::new(), 0);
                for payload in options.read(format, fields, source)? {
                    let payload = payload?;
                    bytes += payload.json.len();
                    batch.push(payload);
                    if batch.len() == BATCH_MESSAGES || bytes >= BATCH_BYTES {
                        bytes = 0;
                        if sender
                            .blocking_send(Ok(std::mem::take(&mut batch)))
                            .is_err()
                        {
                            break;
                        }
                    }
                }
                Ok(batch)
            };
            let _ = sender.blocking_send(forward());
        });
        Ok((batches, bar))
    }
}
