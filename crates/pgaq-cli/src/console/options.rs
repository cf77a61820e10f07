//! The console's flags.

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7878";

/// Where the console listens, and for whom.
#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Console")]
pub struct Options {
    /// Serve the console, /metrics and /healthz at HOST:PORT, or at a PORT of 127.0.0.1
    #[arg(long, value_name = "ADDR", env = "PGAQ_LISTEN", num_args = 0..=1, default_missing_value = DEFAULT_ADDRESS)]
    pub listen: Option<String>,
    /// Ask for this secret of 16 characters or more; needed on any address but loopback
    #[arg(long, env = "PGAQ_TOKEN", hide_env_values = true)]
    pub token: Option<String>,
    /// Offer no actions, and refuse them
    #[arg(long, env = "PGAQ_READ_ONLY", value_parser = clap::builder::BoolishValueParser::new())]
    pub read_only: bool,
    /// A host name by which the console is reached; may be repeated
    #[arg(
        long,
        value_name = "NAME",
        env = "PGAQ_ALLOW_HOST",
        value_delimiter = ','
    )]
    pub allow_host: Vec<String>,
}
