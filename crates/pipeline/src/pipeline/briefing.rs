//! Starts a conversation: a sandbox for the model to work in, and what it is told of the assignment.

use std::collections::BTreeSet;

use anyhow::Result;
use reprobot_agent::{Conversation, ToolSpec};
use reprobot_models::Session;
use reprobot_prover::{ProvenReproduction, Prover, area_of};
use reprobot_record::run::{ErrorCode, RunError};
use reprobot_record::stage::Role;
use reprobot_sandbox::{Command, Network, REPO};
use reprobot_workspace::{SERVER_TIMEOUT, browser, excerpt};
use serde_json::{Value, json};

use super::Run;
use crate::prompts;
use crate::tools::Tools;

const GITHUB_HOSTS: [&str; 4] =
    ["github.com", "api.github.com", "codeload.github.com", "*.githubusercontent.com"];
/// A report is sent again with every turn, so a very long thread is shortened.
const REPORT_BYTES: usize = 60_000;
const TOP_ENTRIES: usize = 60;
const QUOTED_LOCATIONS: usize = 3;
/// Further back than forward, to take in the function's signature and its documentation.
const LINES_BEFORE: usize = 35;
const LINES_AFTER: usize = 10;

pub(super) struct Briefed {
    pub conversation: Conversation<Tools>,
    /// What the opening of the first message needs.
    setting: Value,
}

impl Run<'_> {
    /// The model's workspace holds the files of `proven`.
    pub(super) async fn brief(
        &mut self,
        prover: &Prover,
        session: &Session,
        proven: Option<&ProvenReproduction>,
        submit_tools: Vec<ToolSpec>,
    ) -> Result<Briefed> {
        let (project, token) = (prover.checkout.project(), self.assignment.github_token.clone());
        let mut hosts = project.network.allow.clone();
        hosts.extend(token.iter().flat_map(|_| GITHUB_HOSTS.map(String::from)));
        let files = proven.map(|proven| proven.files.clone()).unwrap_or_default();
        let mut shell = prover.checkout.shell_with(Network::Only(hosts.clone()), &files).await??;

        let classification = self.results.findings.classification.as_ref();
        let area = area_of(classification, project);
        let server_failure = shell.serve(&area, SERVER_TIMEOUT).await?;
        if let Some(log) = &server_failure {
            let message = format!(
                "the project's server did not answer. Check the area's `serve` and `url`.\n{log}"
            );
            self.obstacle.get_or_insert(RunError::new(ErrorCode::SetupFailed, message));
        } else if classification.is_some_and(|it| it.requires_browser) {
            browser::sign_in(&mut shell, &area).await?;
        }
        shell.sandbox.env.extend(token.map(|token| ("GH_TOKEN".into(), token)));

        let agents = if prover.checkout.files.contains_key("AGENTS.md") {
            shell.sandbox.run(Command::new("cat AGENTS.md 2>/dev/null")).await?.text()
        } else {
            String::new()
        };
        let system = prompts::render(
            "system",
            &json!({"repo": REPO, "project": project, "hosts": hosts, "agents": agents}),
        )?;
        let touched = shell.touched_by_setup().await?;
        let top = prover
            .checkout
            .files
            .keys()
            .map(|path| path.split_inclusive('/').next().unwrap_or(path));
        let setting = json!({
            "project": project,
            "report": self.report_for(session, Role::Investigate),
            "top": top.collect::<BTreeSet<_>>().into_iter().take(TOP_ENTRIES).collect::<Vec<_>>(),
            "build_failure": prover.checkout.build_failure.as_ref().map(excerpt::of),
            "touched": touched,
            "area": area,
            "server_failure": server_failure,
        });
        Ok(Briefed {
            conversation: Conversation::new(
                session.clone(),
                system,
                Tools { shell, area },
                submit_tools,
            ),
            setting,
        })
    }

    /// The code at the diagnosis's locations, which a fresh conversation would spend a turn to read.
    pub(super) async fn code_at_fault(&self, prover: &Prover) -> Result<Value> {
        let locations = self.results.findings.diagnosis.iter().flat_map(|it| &it.locations);
        let locations: Vec<_> = locations.take(QUOTED_LOCATIONS).collect();
        let files = prover
            .checkout
            .originals(locations.iter().map(|it| it.path.to_string()).collect::<Vec<_>>())
            .await?;
        let mut code = Vec::new();
        for (path, file) in files.iter().filter_map(|(path, file)| Some((path, file.as_ref()?))) {
            let is_near = |number: usize| {
                locations.iter().any(|it| {
                    *it.path == **path
                        && (number.saturating_sub(LINES_AFTER)..=number + LINES_BEFORE)
                            .contains(&(it.line as usize))
                })
            };
            let text = String::from_utf8_lossy(file.bytes());
            let near = (1..).zip(text.lines()).filter(|(number, _)| is_near(*number));
            let lines: String =
                near.map(|(number, line)| format!("{number}\t{line:.300}\n")).collect();
            code.push(json!({"path": path, "lines": lines}));
        }
        Ok(json!({"code": code}))
    }

    /// Leaves most of the model's context for its work.
    pub(super) fn report_for(&self, session: &Session, role: Role) -> String {
        self.assignment.report.for_model(REPORT_BYTES.min(session.prompt_room(role) / 3)).0
    }

    /// The prompt `name`, with `skill` as its instructions and `more` beside the findings so far.
    pub(super) fn instructions(
        &self,
        briefed: &Briefed,
        name: &str,
        skill: &str,
        proven: Option<&ProvenReproduction>,
        more: Value,
    ) -> Result<String> {
        let proven = proven.map(|it| json!({"claim": it.claim, "proof": it.proof, "seconds": it.experiment.timeout.as_secs(), "patch": String::from_utf8_lossy(&it.patch)}));
        let stage = json!({"skill": self.assignment.skills.get(skill), "proven": proven});
        let parts = [json!(self.results.findings), briefed.setting.clone(), stage, more];
        let fields = parts
            .into_iter()
            .filter_map(|part| if let Value::Object(fields) = part { Some(fields) } else { None });
        prompts::render(name, &Value::Object(fields.flatten().collect()))
    }
}
