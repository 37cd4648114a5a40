//! Finds out what [`decide`] asks for, until it can decide.

use anyhow::{Context, Result};
use jiff::tz::TimeZone;
use reprobot_models::Session;
use reprobot_record::redact::Redacted;
use serde::{Deserialize, Serialize};

use crate::api::login;
use crate::bot::{Bot, mention};
use crate::issue::{Decision, Effect, Event, Facts, Issue, Need, Opening, Work, decide};
use crate::reading;

/// What an event calls for. It holds no one's raw text, so it may be stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub issue: Option<u64>,
    pub effects: Vec<Effect>,
    /// Why there are no effects.
    pub idle: Option<String>,
}

impl Plan {
    /// The issue to investigate once the plan has been applied.
    pub fn work(&self) -> Option<(u64, &Work)> {
        self.effects.iter().find_map(|effect| match effect {
            Effect::Investigate(work) => Some((self.issue?, work)),
            _ => None,
        })
    }

    /// Whether a run that is still going for the issue would be going for nothing.
    pub fn ends_a_live_run(&self) -> bool {
        let ends = |effect: &Effect| {
            matches!(effect, Effect::Cancel | Effect::DeleteBranches | Effect::Investigate(_))
        };
        self.effects.iter().any(ends)
    }
}

impl Bot {
    /// Decides, and writes nothing. `session` is called only if a model must read a comment.
    pub async fn decide(
        &self,
        event: &Event,
        session: impl Fn() -> Result<Session>,
    ) -> Result<Plan> {
        let (effects, idle) = match self.decision(event, &session).await? {
            Decision::Act(effects) => (effects, None),
            Decision::Rest(why) => (Vec::new(), Some(why.into())),
        };
        Ok(Plan { issue: event.issue(), effects, idle })
    }

    async fn decision(
        &self,
        event: &Event,
        session: &impl Fn() -> Result<Session>,
    ) -> Result<Decision> {
        let issue = match self.thread_of(event).await? {
            Some(issue) => issue,
            None if *event == Event::Daily => Issue::default(),
            None => return Ok(Decision::Rest("that is not an issue")),
        };
        let mut facts = Facts { takes_new_issues: self.new_issues.is_some(), ..Facts::default() };
        loop {
            match decide(&issue, event, &facts) {
                Ok(decision) => return Ok(decision),
                Err(need) => self.learn(&issue, need, &mut facts, session).await?,
            }
        }
    }

    async fn learn(
        &self,
        issue: &Issue,
        need: Need,
        facts: &mut Facts,
        session: &impl Fn() -> Result<Session>,
    ) -> Result<()> {
        match need {
            Need::IsWithinLimits => {
                facts.is_within_limits = Some(self.is_within_limits(issue.number).await?);
            }
            Need::IsMaintainer(user) => {
                let is_maintainer = self.http.is_maintainer(&user).await?;
                facts.is_maintainer.insert(user, is_maintainer);
            }
            // A project file that does not parse must not make the bot deaf.
            Need::Mention => {
                facts.mention = Some(mention(&self.project().await?.unwrap_or_default()))
            }
            Need::Branch => facts.branch = Some(self.branch(issue.number).await?),
            Need::Reply(texts) => {
                facts.reply = Some(reading::reply(&session()?, issue, &texts).await?);
            }
            Need::Directive(words) => {
                let read = async { reading::directive(&session()?, issue, &words).await }.await;
                facts.directive = Some(read.map_err(|why| Redacted::new(format!("{why:#}"))));
            }
        }
        Ok(())
    }

    async fn is_within_limits(&self, number: u64) -> Result<bool> {
        let (Some(limits), Some(issue)) = (self.new_issues, self.http.issue(number).await?) else {
            return Ok(false);
        };
        let opened = issue.created_at.context("GitHub does not say when the issue was opened")?;
        let midnight = opened.to_zoned_datetime(TimeZone::UTC).start_of_day()?.timestamp();
        // The list may not show the newest issue yet.
        let day = self.http.issues_opened_since(midnight).await?.into_iter().chain([issue]);
        let day = day.map(|issue| Opening { issue: issue.number, author: login(issue.user) });
        Ok(limits.admits(number, day.collect()))
    }
}
