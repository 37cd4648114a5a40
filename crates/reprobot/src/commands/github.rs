//! `reprobot github`

mod actions;
mod handover;
mod work;

use std::process::ExitCode;

use anyhow::Result;
use reprobot_github::{Bot, Event};
use reprobot_models::SessionOptions;
use reprobot_record::render::text::line;
use reprobot_record::stage::Role;
use reprobot_runner::new_run_id;

use self::actions::log;
use self::handover::{Handover, Instruction, Order};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    job: Job,
}

#[derive(clap::Subcommand)]
enum Job {
    /// Read the event, decide, and do all that needs no investigation
    Plan(Handover),
    /// Investigate the checkout, if the plan asks for it. This job needs no write token
    Work(Handover),
    /// Check the result, push its branches, and report it on the issue
    Publish(Handover),
}

impl Args {
    pub async fn run(self, settings: &Settings) -> Result<ExitCode> {
        tracing_subscriber::fmt()
            .with_target(false)
            .without_time()
            .with_writer(std::io::stderr)
            .init();
        if let Job::Work(handover) = &self.job {
            return work::run(handover, settings).await;
        }
        let done = match (&self.job, actions::event()?) {
            (Job::Plan(handover), None) => rest(handover, "the event does not concern the bot"),
            (Job::Plan(handover), Some(event)) => {
                plan(&actions::bot()?, &event, handover, settings).await
            }
            (Job::Publish(handover), Some(event)) if !handover.is_idle() => {
                publish(&actions::bot()?, &event, handover).await
            }
            _ => tell("Nothing to publish."),
        };
        Ok(done.map_or_else(
            |error| {
                log(&format!("error: {error:#}"));
                ExitCode::FAILURE
            },
            |()| ExitCode::SUCCESS,
        ))
    }
}

async fn plan(bot: &Bot, event: &Event, handover: &Handover, settings: &Settings) -> Result<()> {
    let session =
        || Ok(settings.router(None)?.session(SessionOptions::new(new_run_id(), Role::Classify))?);
    let key = event.run_key(None);
    if let Some(issue) = event.issue()
        && handover.awaits_work(&key)
        && bot.resume_start(issue).await?
    {
        actions::output("work", true)?;
        return tell("Plan: as before, investigate.");
    }
    let plan = bot.decide(event, session).await?;
    if let Some(why) = &plan.idle {
        return rest(handover, why);
    }
    let instruction = match plan.work() {
        Some((issue, work)) => Instruction::Investigate(Order {
            event: key,
            issue: bot.report(issue, work).await?.to_json(),
            directive: work.directive.clone(),
        }),
        None => Instruction::None,
    };
    handover.write_plan(&instruction)?;
    bot.apply(&plan).await?;
    actions::output("work", plan.work().is_some())?;
    let effects: Vec<String> = plan.effects.iter().map(ToString::to_string).collect();
    tell(&format!("Plan: {}.", effects.join("; ")))
}

fn rest(handover: &Handover, why: &str) -> Result<()> {
    handover.write_plan(&Instruction::None)?;
    actions::output("work", false)?;
    tell(&format!("Nothing to do: {why}."))
}

async fn publish(bot: &Bot, event: &Event, handover: &Handover) -> Result<()> {
    match bot.publish(event, handover.bundle()).await? {
        Some(comment) => {
            log(comment.lines().next().unwrap_or_default());
            actions::summary(&comment)
        }
        None => tell("Nothing to publish: no run of this event awaits a report."),
    }
}

fn tell(sentence: &str) -> Result<()> {
    log(sentence);
    actions::summary(&line(sentence))
}
