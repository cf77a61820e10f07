use crate::{Binaries, Result, Server};

/// Describes a [`Server`] before it starts.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    pub(crate) binaries: Option<Binaries>,
    pub(crate) settings: Vec<(String, String)>,
    pub(crate) files: Vec<(String, Vec<u8>)>,
    pub(crate) durable: bool,
}

impl Builder {
    pub(crate) fn new() -> Self {
        let builder = Self {
            binaries: None,
            settings: Vec::new(),
            files: Vec::new(),
            durable: false,
        };
        builder
            .setting("listen_addresses", "127.0.0.1")
            .setting("fsync", "off")
            // In the data directory, so that a killed server leaves nothing in /dev/shm.
            .setting("dynamic_shared_memory_type", "mmap")
            // SCRAM costs an unoptimised client a tenth of a second for each connection, and
            // nothing here leaves the machine.
            .hba(
                "local all all password
                 host all all 127.0.0.1/32 password
                 host replication all 127.0.0.1/32 password",
            )
    }

    /// Adds a line to postgresql.conf. The last value for a name counts.
    pub fn setting(mut self, name: &str, value: impl ToString) -> Self {
        self.settings.push((name.to_owned(), value.to_string()));
        self
    }

    /// Turns `fsync` on, as in production, and keeps the files on disk.
    pub fn durable(mut self) -> Self {
        self.durable = true;
        self.setting("fsync", "on")
    }

    /// Puts a private file in the data directory, such as `server.key`.
    pub fn file(mut self, name: &str, contents: impl Into<Vec<u8>>) -> Self {
        self.files.push((name.to_owned(), contents.into()));
        self
    }

    /// Replaces pg_hba.conf.
    pub fn hba(self, rules: &str) -> Self {
        self.file("pg_hba.conf", format!("{rules}\n"))
    }

    /// Uses these programs and not those of [`Binaries::find`].
    pub fn binaries(mut self, binaries: Binaries) -> Self {
        self.binaries = Some(binaries);
        self
    }

    /// Creates the server, and returns once it takes connections.
    pub fn start(self) -> Result<Server> {
        Server::create(self)
    }
}
