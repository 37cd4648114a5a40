//! `reprobot serve`

use std::io::Write;
use std::process::ExitCode;

use anyhow::Context;
use reprobot_github::{Credentials, GitHubUrls, variable};
use reprobot_record::redact::Redacted;
use reprobot_record::stage::Role;
use reprobot_server::{GitHub, Server, Token};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8484")]
    listen: String,
}

impl Args {
    pub async fn run(self, settings: &Settings) -> anyhow::Result<ExitCode> {
        let levels = Targets::new().with_default(Level::WARN).with_target("reprobot", Level::INFO);
        tracing_subscriber::fmt()
            .with_target(false)
            .with_writer(|| Log)
            .finish()
            .with(levels)
            .init();
        let token_file = settings.data_dir()?.join("api-token");
        let (token, token_source) = match variable("REPROBOT_API_TOKEN") {
            Some(secret) => (Token::new(&secret)?, "REPROBOT_API_TOKEN".into()),
            None => (Token::kept_in(&token_file)?, token_file.display().to_string()),
        };
        let config = settings.operator()?.server.clone();
        let github = (!config.repositories.is_empty()).then(|| github(settings)).transpose()?;
        let runner = match github {
            Some(_) if config.workers != Some(0) => settings.investigator(None).await?,
            _ => settings.runner(None).await?,
        };
        let roles: &[Role] = match (&github, &runner.sandboxing) {
            (None, _) => &[Role::Triage],
            (Some(_), None) => &[Role::Triage, Role::Classify],
            (Some(_), Some(_)) => &[Role::Triage, Role::Classify, Role::Investigate, Role::Fix],
        };
        // A model that cannot be called is the operator's to mend, before a client or an issue meets it.
        for &role in roles {
            match runner.router.check(&[role]) {
                Err(unnamed) if !runner.router.has_model(role) => tracing::warn!("{unnamed}"),
                checked => checked?,
            }
        }
        let github_url = variable("GITHUB_SERVER_URL").unwrap_or("https://github.com".into());
        let github_url = github_url.trim_end_matches('/').to_owned();

        let listener = TcpListener::bind(&self.listen).await.with_context(|| {
            format!("cannot listen on {}; choose another HOST:PORT with --listen", self.listen)
        })?;
        let stop = stop_on_signal()?;
        eprintln!("Listening on http://{}", listener.local_addr()?);
        eprintln!("The token for the API and the dashboard is in {token_source}");
        Server { runner, config, token, github_url, github }.serve(listener, stop).await?;
        Ok(ExitCode::SUCCESS)
    }
}

fn github(settings: &Settings) -> anyhow::Result<GitHub> {
    let webhook_secret = variable("REPROBOT_WEBHOOK_SECRET").context(
        "[server] lists repositories, so set REPROBOT_WEBHOOK_SECRET to their webhook's secret",
    )?;
    let (urls, clones) = (GitHubUrls::from_env(), settings.data_dir()?.join("clones"));
    let (credentials, new_issues) = (Credentials::from_env()?, settings.operator()?.new_issues);
    Ok(GitHub { urls, credentials, webhook_secret, clones, new_issues })
}

/// The first signal lets work in flight end. The second does not wait.
fn stop_on_signal() -> std::io::Result<CancellationToken> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let stop = CancellationToken::new();
    let stopped = stop.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            if stop.is_cancelled() {
                std::process::exit(1);
            }
            tracing::info!("stopping once the requests in flight have been answered");
            stop.cancel();
        }
    });
    Ok(stopped)
}

/// Standard error, redacted. The subscriber writes each entry whole, so no secret is split.
struct Log;

impl Write for Log {
    fn write(&mut self, entry: &[u8]) -> std::io::Result<usize> {
        let redacted = Redacted::new(String::from_utf8_lossy(entry));
        std::io::stderr().write_all(redacted.as_bytes()).map(|()| entry.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
