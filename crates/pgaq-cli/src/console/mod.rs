//! The web console, `/metrics` and `/healthz`.
//!
//! Each [`Database`] is read in the background, in read-only transactions. Pages and metrics are
//! drawn from the latest reading, and a page asks the database only for its own details.

mod actions;
mod admission;
mod app;
mod chart;
mod counts;
mod database;
mod figures;
mod frame;
mod guard;
mod history;
mod layout;
mod link;
mod metrics;
mod options;
mod pages;
mod problem;
mod reading;
mod render;
mod search;
mod sessions;
mod symptoms;
mod trends;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post};
use axum::{Router, middleware};
use futures_util::future::join_all;
use pgaq::Config;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use self::actions::Outcomes;
use self::app::App;
use self::database::Database;
use self::guard::Guard;
use self::options::DEFAULT_ADDRESS;
pub use self::options::Options;
use self::problem::Problem;

/// How long open requests may take once the daemon is told to stop.
const GRACE: Duration = Duration::from_secs(2);

/// A console that has its port, and does not answer yet.
pub struct Console {
    listener: TcpListener,
    address: SocketAddr,
    app: Arc<App>,
}

impl Console {
    /// Takes the port, if the options ask for a console.
    pub async fn bind(options: &Options, configs: &[Config]) -> Result<Option<Self>> {
        let Some(listen) = &options.listen else {
            return Ok(None);
        };
        let wanted = resolve(listen).await?;
        Guard::check_token(wanted.ip(), options.token.as_deref())?;
        let listener = TcpListener::bind(wanted)
            .await
            .with_context(|| format!("cannot listen on {wanted}"))?;
        let address = listener.local_addr()?;
        let app = App {
            databases: Database::all(configs),
            guard: Guard::new(address, listen, options),
            read_only: options.read_only,
            outcomes: Outcomes::default(),
        };
        Ok(Some(Self {
            listener,
            address,
            app: Arc::new(app),
        }))
    }

    /// Where a browser on this machine finds it.
    pub fn url(&self) -> String {
        match self.address.ip().is_unspecified() {
            true => format!("http://localhost:{}/", self.address.port()),
            false => format!("http://{}/", self.address),
        }
    }

    /// Answers until `stop`.
    pub async fn serve(self, stop: CancellationToken) {
        tracing::info!(url = %self.url(), read_only = self.app.read_only, "the console is listening");
        let watching = join_all(self.app.databases.iter().map(|database| database.watch()));
        let serving = axum::serve(self.listener, router(self.app.clone()))
            .with_graceful_shutdown(stop.clone().cancelled_owned());
        tokio::select! {
            _ = serving => {}
            _ = watching => {}
            () = async { stop.cancelled().await; tokio::time::sleep(GRACE).await } => {}
        }
    }
}

async fn resolve(listen: &str) -> Result<SocketAddr> {
    if let Ok(port) = listen.trim_start_matches(':').parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = tokio::net::lookup_host(listen)
        .await
        .ok()
        .and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.with_context(|| {
        format!("--listen {listen}: expected a port, or an address such as {DEFAULT_ADDRESS}")
    })
}

fn router(app: Arc<App>) -> Router {
    let asset =
        |kind: &'static str, text: &'static str| get(async move || ([(CONTENT_TYPE, kind)], text));
    let script = |text| asset("text/javascript; charset=utf-8", text);
    Router::new()
        .route("/", get(pages::overview::show))
        .route("/map", get(pages::map::show))
        .route("/health", get(pages::health::show))
        .route("/queue", get(pages::queue::show))
        .route("/message", get(pages::message::show))
        .route("/route", get(pages::route::show))
        .route("/payload", get(pages::message::content::download))
        .route("/search", get(pages::search::show))
        .route("/schedules", get(pages::schedules::show))
        .route("/workers", get(pages::workers::show))
        .route("/confirm", get(actions::ask))
        .route("/act", post(actions::act))
        .route("/metrics", get(metrics::metrics))
        .fallback(async || Problem::not_found("There is no such page."))
        .layer(middleware::map_response_with_state(
            app.clone(),
            problem::show,
        ))
        .layer(middleware::from_fn_with_state(
            app.clone(),
            admission::require_token,
        ))
        .route("/healthz", get(metrics::healthz))
        .route("/login", get(admission::show_login).post(admission::log_in))
        .route("/logout", post(admission::log_out))
        .route(
            "/console.css",
            asset(
                "text/css; charset=utf-8",
                include_str!("assets/console.css"),
            ),
        )
        .route("/console.js", script(include_str!("assets/console.js")))
        .route("/mend.js", script(include_str!("assets/mend.js")))
        .route(
            "/icon.svg",
            asset("image/svg+xml", include_str!("assets/icon.svg")),
        )
        .layer(middleware::from_fn_with_state(
            app.clone(),
            admission::require_own_site,
        ))
        .with_state(app)
}
