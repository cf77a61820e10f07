//! Connections, and the test kit's own tools.

mod hosts;
mod kit;
mod passwords;
mod psql;
mod settings;
mod tls;

use pgaq::Config;
use pgaq::connect::ConnectError;

/// Reads `url` with only these environment variables set.
fn config(url: &str, env: &[(&str, &str)]) -> Result<Config, ConnectError> {
    Config::from_url_and_env(url, |name| {
        let found = env.iter().find(|(variable, _)| *variable == name);
        found.map(|(_, value)| value.to_string())
    })
}

/// Connects, and gives the value of `expression` as text.
async fn ask(config: &Config, expression: &str) -> Result<String, ConnectError> {
    let query = format!("select ({expression})::text");
    let row = config.connect().await?.query_one(&query, &[]).await;
    Ok(row.unwrap().get(0))
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T, ConnectError>, words: &str) -> ConnectError {
    let error = result.unwrap_err();
    assert!(error.to_string().contains(words), "{error}");
    error
}
