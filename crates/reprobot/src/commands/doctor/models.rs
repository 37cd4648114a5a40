//! Tries each model that the operator has named, as an investigation would use it.

use std::time::Duration;

use anyhow::Result;
use reprobot_models::{Router, SessionOptions};
use reprobot_record::run::{Requested, Target};
use reprobot_record::stage::Role;

use super::checklist::Checklist;
use crate::settings::Settings;

/// A local model may have to be loaded, and may read only some tokens a second.
const TIMEOUT: Duration = Duration::from_mins(5);

pub async fn try_each(list: &mut Checklist, settings: &Settings, model: Option<&str>) {
    let Some(router) = list.require("models", settings.router(model)) else { return };
    let mut tried = Vec::new();
    for role in [Role::Investigate, Role::Fix, Role::Classify, Role::Triage] {
        for target in router.targets(role) {
            let subject = format!("model {target}");
            if !tried.contains(&target)
                && list.require(&subject, call(&router, role, &target).await).is_some()
            {
                list.pass(&subject, "answers with a tool call, and takes its result");
                router.advice(&target).iter().for_each(|advice| list.warn(&subject, advice));
            }
            tried.push(target);
        }
    }
    if !router.has_model(Role::Investigate) {
        let remedy = "none is named, so only a pasted crash can be reproduced. Set REPROBOT_MODEL, \
                      or list one under [routing] in the operator's config";
        list.warn("model", remedy);
    }
}

async fn call(router: &Router, role: Role, target: &Target) -> Result<()> {
    let Target { provider, model } = target.clone();
    let session = router.session(SessionOptions {
        requested: Requested { provider: Some(provider), model: Some(model), routing_policy: None },
        timeout: Some(TIMEOUT),
        ..SessionOptions::new("doctor", role)
    })?;
    Ok(reprobot_agent::try_model(&session, reprobot_pipeline::investigation_tools()).await?)
}
