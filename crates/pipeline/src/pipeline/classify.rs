//! The classify stage.

use anyhow::Result;
use reprobot_agent::ask;
use reprobot_models::Session;
use reprobot_record::claims::Classification;
use reprobot_record::redact::Redacted;
use reprobot_record::stage::{Role, Stage};
use serde_json::json;

use super::Run;
use super::briefing::report_for;
use crate::prompts;

pub(super) async fn classify(run: &mut Run<'_>, session: &Session) -> Result<Classification> {
    if let Some(done) = &run.findings().classification {
        return Ok(done.clone());
    }
    run.begin(Stage::Classify);
    let areas = run.assignment.codebase.project.areas();
    let system = prompts::render("classify", &json!({"areas": areas}))?;
    let mut classification: Classification =
        ask(session, system, report_for(run, session, Role::Classify)).await?;
    let area = areas.keys().find(|name| name.eq_ignore_ascii_case(&classification.area));
    classification.area = Redacted::new(area.map_or("other", String::as_str));
    run.finish(|findings| findings.classification = Some(classification.clone()));
    Ok(classification)
}
