//! `reprobot github`

mod actions;
mod handover;
mod work;

use std::process::ExitCode;

use anyhow::Result;
use reprobot_backlog::other_issues;
use reprobot_github::{Bot, Event, Plan};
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
                plan(actions::bot()?, event, handover, settings).await
            }
            (Job::Publish(handover), Some(event)) if !handover.is_idle() => {
                publish(&actions::bot()?, event, handover).await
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

async fn plan(bot: Bot, event: Event, handover: &Handover, settings: &Settings) -> Result<()> {
    // A config that does not parse is reported on the issue, by `work`.
    let bot = bot.with_new_issues(settings.operator().ok().and_then(|it| it.new_issues));
    let event = bot.locate(event).await?;
    let plan = match handover.unfinished_plan(&event) {
        Some(plan) if bot.is_starting(&plan).await? => plan,
        _ => decide(&bot, &event, handover, settings).await?,
    };
    if let Some(why) = &plan.idle {
        return rest(handover, why);
    }
    bot.apply(&event, &plan, bot.workflow_run_page().as_deref()).await?;
    actions::output("work", plan.work().is_some())?;
    let effects: Vec<String> = plan.effects.iter().map(ToString::to_string).collect();
    tell(&format!("Plan: {}.", effects.join("; ")))
}

/// Leaves the order before anything is applied, so that a second try can finish the same plan.
async fn decide(
    bot: &Bot,
    event: &Event,
    handover: &Handover,
    settings: &Settings,
) -> Result<Plan> {
    let session =
        || Ok(settings.router(None)?.session(SessionOptions::new(new_run_id(), Role::Classify))?);
    let plan = bot.decide(event, session).await?;
    match plan.work() {
        Some((issue, work)) => {
            let report = bot.report(issue, work).await?;
            let others = other_issues(&report, bot.open_reports().await, None).await?;
            let order = Order {
                issue: report.to_json(),
                other_issues: others.iter().map(|other| other.report.to_json()).collect(),
                directive: work.directive.clone(),
                plan: Some(plan.clone()),
            };
            handover.write_order(order, bot.earlier(issue, work).await?)?;
        }
        None => handover.write_plan(&Instruction::None)?,
    }
    Ok(plan)
}

fn rest(handover: &Handover, why: &str) -> Result<()> {
    handover.write_plan(&Instruction::None)?;
    actions::output("work", false)?;
    tell(&format!("Nothing to do: {why}."))
}

async fn publish(bot: &Bot, event: Event, handover: &Handover) -> Result<()> {
    match bot.publish(&bot.locate(event).await?, handover.bundle()).await? {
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
