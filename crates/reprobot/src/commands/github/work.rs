//! `reprobot github work`: the one job that runs the repository's code, or a model's.

use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;
use reprobot_bundle::Bundle;
use reprobot_github::{GitHubUrls, uploads};
use reprobot_record::findings::Attachments;
use reprobot_record::render;
use reprobot_record::report::Report;
use reprobot_record::run::{ErrorCode, Mode, RunError, RunRecord, RunResult, State};
use reprobot_runner::{Earlier, Finished, Investigation, OtherIssue, new_run_id};

use super::actions::{self, log};
use super::handover::{Handover, Instruction, Order};
use crate::settings::Settings;
use crate::terminal::{self, Progress};

pub async fn run(handover: &Handover, settings: &Settings) -> Result<ExitCode> {
    let Some(Instruction::Investigate(order)) = handover.plan()? else {
        log("Nothing to investigate.");
        return Ok(ExitCode::SUCCESS);
    };
    let Finished { record, attachments } = match investigate(*order, handover, settings).await {
        Ok(finished) => finished,
        Err(error) => {
            // The issue should say why, and not only this job's log.
            unstarted(&error).write(&handover.bundle_dir())?;
            return Err(error);
        }
    };
    let bundle = Bundle { record, attachments };
    bundle.write(&handover.bundle_dir())?;
    log(&render::headline(&bundle.record));
    // A summary cannot show the bundle's files.
    actions::summary(&render::report(&bundle.record, &Attachments::new()))?;
    Ok(if bundle.record.state == State::Succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn investigate(order: Order, handover: &Handover, settings: &Settings) -> Result<Finished> {
    let runner = settings.investigator(None).await?;
    let report = Report::from_json(order.issue)?;
    let others = order.other_issues.into_iter().flat_map(Report::from_json);
    let progress = Progress::start(&report.title);
    let job = Investigation {
        directive: order.directive.map(|words| words.to_string()),
        uploads: uploads(&report, &GitHubUrls::from_env(), None).await,
        earlier: handover.earlier()?.map(|it| Earlier::of(&it.record, it.attachments)),
        events: progress.events(),
        other_issues: others.map(|report| OtherIssue { report, stored: None }).collect(),
        cancel: terminal::interrupt()?,
        ..Investigation::new(report, ".")
    };
    runner.investigate(job).await
}

fn unstarted(error: &anyhow::Error) -> Bundle {
    let mut record = RunRecord::accepted(new_run_id(), Mode::Investigate, Timestamp::now());
    record.result = Some(RunResult::Investigation(Box::default()));
    record.fail(RunError::new(ErrorCode::Internal, format!("{error:#}")), Timestamp::now());
    Bundle { record, attachments: Attachments::new() }
}
