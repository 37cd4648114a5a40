//! The bot as a service: the same decisions and pipeline as in Actions, as durable jobs.
//!
//! ```text
//! events queue: decide → apply ─┐                 ┌→ publish
//! runs queue:                   └→ investigate ───┘
//! ```
//!
//! An issue is one lane in each queue.

mod checkout;
mod job;
mod steps;
mod worker;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use jiff::Timestamp;
use reprobot_github::{Bot, Credentials, Event, GitHubUrls, NewIssues};
use reprobot_record::redact::Redacted;
use reprobot_runner::{Runner, new_run_id};
use reprobot_store::Queue;
use tokio::sync::Notify;
use url::Url;

use crate::Config;
use crate::metrics::Metrics;
use crate::upkeep::every;
use job::{Payload, Step};

const EVENTS_AT_ONCE: u16 = 16;
const LOOK_FOR_MISSED_EVERY: Duration = Duration::from_mins(5);

/// What serving repositories needs, beyond what the API does.
pub struct GitHub {
    pub urls: GitHubUrls,
    pub credentials: Credentials,
    pub webhook_secret: String,
    /// Where this machine keeps its clone of each repository.
    pub clones: PathBuf,
    pub new_issues: Option<NewIssues>,
}

pub struct Service {
    pub webhook_secret: String,
    pub takes_new_issues: bool,
    dashboard: Option<Url>,
    urls: GitHubUrls,
    runner: Runner,
    metrics: Arc<Metrics>,
    bots: BTreeMap<String, Bot>,
    clones: PathBuf,
    /// Spares this machine's workers the wait for their next poll.
    queue_changed: Notify,
}

impl Service {
    pub fn new(
        github: GitHub,
        config: &Config,
        runner: Runner,
        metrics: Arc<Metrics>,
    ) -> anyhow::Result<Self> {
        let GitHub { urls, credentials, webhook_secret, clones, new_issues } = github;
        let bot = |name: &String| {
            Ok((
                name.clone(),
                Bot::new(&urls, name, credentials.clone())?.with_new_issues(new_issues),
            ))
        };
        let bots =
            config.repositories.iter().map(|name| bot(&name.0)).collect::<anyhow::Result<_>>()?;
        Ok(Self {
            webhook_secret,
            takes_new_issues: new_issues.is_some(),
            dashboard: config.url.clone(),
            urls,
            runner,
            metrics,
            bots,
            clones,
            queue_changed: Notify::new(),
        })
    }

    pub fn serves(&self, repository: &str) -> bool {
        self.bots.contains_key(repository)
    }

    /// Stores an event durably. False if `id` has been seen before.
    pub async fn accept(
        &self,
        id: &str,
        repository: &str,
        event: Event,
    ) -> reprobot_store::Result<bool> {
        let payload =
            Payload { repository: repository.into(), event, step: Step::Decide, run_id: None };
        let is_new = self.runner.store.enqueue(&payload.job(id)).await?;
        self.queue_changed.notify_waiters();
        Ok(is_new)
    }

    /// Starts a run on the word of someone who holds the server's token. The error says why not.
    pub async fn request(
        &self,
        repository: &str,
        issue: u64,
        directive: Option<Redacted>,
    ) -> anyhow::Result<()> {
        let id = new_run_id();
        let event = Event::Requested { issue, id: id.clone(), directive };
        // The job decides again in its turn. Deciding now gives the person an answer.
        let plan =
            self.bots[repository].decide(&event, || Ok(self.runner.reading_session()?)).await?;
        if let Some(why) = plan.idle {
            anyhow::bail!(why);
        }
        self.accept(&format!("request {id}"), repository, event).await?;
        Ok(())
    }

    /// Works until the future is dropped. Whatever is unfinished then passes to the next process.
    pub async fn run(self: Arc<Self>, config: &Config) {
        let overall = config.investigations.get();
        let passes = self.bots.iter().map(|(repository, bot)| {
            every(LOOK_FOR_MISSED_EVERY, "look for missed labels", || {
                self.catch_up(repository, bot)
            })
        });
        tokio::join!(
            worker::work(self.clone(), Queue::Events, EVENTS_AT_ONCE, u16::MAX),
            worker::work(self.clone(), Queue::Runs, config.workers.unwrap_or(overall), overall),
            join_all(passes),
        );
    }

    /// Makes the events that GitHub does not deliver: the daily sweep, and labels added while no
    /// server listened. Each has the same id whenever it is made, so it makes one job.
    async fn catch_up(&self, repository: &str, bot: &Bot) -> anyhow::Result<()> {
        let today = Timestamp::now().strftime("%F").to_string();
        self.accept(&format!("sweep {repository} {today}"), repository, Event::Daily).await?;
        for event in bot.missed_triggers().await? {
            let id = format!("missed {repository} {}", event.run_key(None));
            self.accept(&id, repository, event).await?;
        }
        Ok(())
    }
}
