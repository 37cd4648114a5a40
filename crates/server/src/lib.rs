//! `reprobot serve`: the HTTP API, the dashboard, GitHub's webhooks and the workers behind them.

mod api;
mod body;
mod config;
mod dashboard;
mod metrics;
mod refusal;
mod service;
mod token;
mod upkeep;
mod webhook;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::routing::post;
use axum::serve::ListenerExt;
use futures_util::future::{OptionFuture, join};
use reprobot_runner::Runner;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tower_http::set_header::SetResponseHeaderLayer;

pub use config::Config;
use metrics::Metrics;
use refusal::{Code, Refusal};
pub use service::GitHub;
use service::Service;
pub use token::Token;

/// How long shutdown waits for clients once all work has ended. A client may have stalled.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

pub struct Server {
    pub runner: Runner,
    pub config: Config,
    pub token: Token,
    /// GitHub's address for people, such as `https://github.com`.
    pub github_url: String,
    /// Needed if the config lists repositories.
    pub github: Option<GitHub>,
}

/// What every handler shares.
struct App {
    runner: Runner,
    config: Config,
    token: Token,
    github_url: String,
    service: Option<Arc<Service>>,
    metrics: Arc<Metrics>,
    /// A triage holds a permit until its run has ended.
    triage_permits: Arc<Semaphore>,
}

type Shared = axum::extract::State<Arc<App>>;

impl Server {
    /// Serves until `stop`, and then until the triages in flight have ended.
    /// Investigations do not delay shutdown: the next process resumes them.
    pub async fn serve(self, listener: TcpListener, stop: CancellationToken) -> anyhow::Result<()> {
        let Self { runner, config, token, github_url, github } = self;
        let triage_permits = Arc::new(Semaphore::new(config.runs_in_flight.get().into()));
        let metrics = Arc::new(Metrics::new()?);
        let service =
            github.map(|github| Service::new(github, &config, runner.clone(), metrics.clone()));
        let service = service.transpose()?.map(Arc::new);
        let app =
            Arc::new(App { runner, config, token, github_url, service, metrics, triage_permits });

        let workers = app.service.clone().map(|service| service.run(&app.config));
        let background = join(upkeep::run(&app.runner), OptionFuture::from(workers));
        let listener = listener.tap_io(|socket| _ = socket.set_nodelay(true));
        let requests = axum::serve(listener, routes(&app))
            .with_graceful_shutdown(stop.clone().cancelled_owned());
        let requests = tokio::spawn(requests.into_future());
        stop.run_until_cancelled(background).await;
        let _all_permits =
            app.triage_permits.acquire_many(app.config.runs_in_flight.get().into()).await?;
        _ = tokio::time::timeout(SHUTDOWN_GRACE, requests).await;
        Ok(())
    }
}

fn routes(app: &Arc<App>) -> Router {
    let always =
        |name, value| SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value));
    api::routes(app)
        .merge(dashboard::routes(app))
        .route("/webhooks/github", post(webhook::receive))
        .method_not_allowed_fallback(async |headers: HeaderMap| {
            let message = "this address does not take that method";
            dashboard::refuse(&headers, Refusal::new(Code::MethodNotAllowed, message))
        })
        .layer((
            always(header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            always(header::CACHE_CONTROL, "no-store"),
        ))
        .with_state(app.clone())
}
