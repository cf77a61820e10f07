//! The options of `queue create` and `queue alter` that pace deliveries.

use serde::Serialize;

#[derive(Debug, clap::Args, Serialize)]
pub struct Pacing {
    /// The share of each retry's pause that is left to chance, from 0 to 1 [default: 0]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    retry_jitter: Option<String>,
    /// At most this many deliveries to each consumer in a --rate-period [default: no limit]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    rate_limit: Option<i32>,
    /// The period of --rate-limit [default: 1 second]
    #[arg(long, value_name = "INTERVAL", allow_hyphen_values = true)]
    rate_period: Option<String>,
    /// At most this many messages running at once for each consumer [default: no limit]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_running: Option<i32>,
    /// At most this many of one tenant's messages running at once [default: no limit]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_running_per_tenant: Option<i32>,
    /// Have tenants take turns within a priority
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    fair: Option<bool>,
}
