//! Starts a conversation: a sandbox for the model to work in, and what it is told of the case.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use reprobot_agent::{Conversation, ToolSpec};
use reprobot_ecosystems::results::Status;
use reprobot_git::Changes;
use reprobot_models::Session;
use reprobot_prover::reproduction::Failing;
use reprobot_prover::{CheckRun, Proven, Prover, area_of};
use reprobot_record::run::{ErrorCode, RunError};
use reprobot_record::stage::{Role, Stage};
use reprobot_sandbox::{Network, REPO};
use reprobot_workspace::{Checkout, SERVER_TIMEOUT, browser, excerpt};
use serde_json::{Value, json};

use super::{Run, uploads};
use crate::hints::{enclosing_function, whole_paragraphs};
use crate::prompts;
use crate::tools::Tools;

const GITHUB_HOSTS: [&str; 4] =
    ["github.com", "api.github.com", "codeload.github.com", "*.githubusercontent.com"];
/// A report is sent again with every turn, so a very long thread is shortened.
const REPORT_BYTES: usize = 60_000;
const HOUSE_RULES_BYTES: usize = 6_000;
const TOP_ENTRIES: usize = 60;
/// A monorepo's checks differ only in their folder, so a few show how all are run.
const CHECKS_SHOWN: usize = 3;
const QUOTED_LOCATIONS: usize = 3;
const QUICK_CHECKS: Duration = Duration::from_secs(10);

pub(super) struct Briefing {
    pub conversation: Conversation<Tools>,
    /// What the opening of the first message needs.
    setting: Value,
}

impl Briefing {
    /// The model works in a private view of `tree`.
    pub async fn open(
        run: &mut Run<'_>,
        prover: &Prover,
        tree: &Checkout,
        session: &Session,
        stage: Stage,
        submit_tools: Vec<ToolSpec>,
    ) -> Result<Self> {
        let (project, token) = (tree.project(), run.assignment.github_token.clone());
        let mut hosts = project.network.allow.clone();
        hosts.extend(token.iter().flat_map(|_| GITHUB_HOSTS.map(String::from)));
        let mut shell = tree.shell_with(Network::Only(hosts.clone()), &Changes::new()).await??;

        let findings = &run.results.findings;
        let mut area = area_of(findings.classification.as_ref(), project);
        area.serve.take_if(|_| {
            findings
                .proof
                .as_ref()
                .is_some_and(|proof| !proof.with_server && stage != Stage::Reproduce)
        });
        let uses_browser = findings.classification.as_ref().is_some_and(|it| it.requires_browser);
        let server_failure = shell.serve(&area, SERVER_TIMEOUT).await?;
        if let Some(log) = &server_failure {
            let message = format!(
                "the project's server did not answer. Check the area's `serve` and `url`.\n{log}"
            );
            run.obstacle.get_or_insert(RunError::new(ErrorCode::SetupFailed, message));
        } else if uses_browser {
            browser::sign_in(&mut shell, &area).await?;
        }
        shell.sandbox.env.extend(token.map(|token| ("GH_TOKEN".into(), token)));

        let writes_what_ships = !matches!(stage, Stage::Verify | Stage::Challenge);
        let system = json!({
            "repo": REPO,
            "project": project,
            "hosts": hosts,
            "checks": if writes_what_ships { checks(prover) } else { Vec::new() },
            "more_checks": project.checks.len().saturating_sub(CHECKS_SHOWN),
            "house_rules": if writes_what_ships { house_rules(&prover.checkout, stage).await? } else { Vec::new() },
        });
        let top = tree.files.keys().map(|path| path.split_inclusive('/').next().unwrap_or(path));
        let setting = json!({
            "project": project,
            "report": report_for(run, session, Role::Investigate),
            "attachments": uploads::place(&run.assignment.uploads, &mut shell).await?,
            "top": top.collect::<BTreeSet<_>>().into_iter().take(TOP_ENTRIES).collect::<Vec<_>>(),
            "build_failure": tree.build_failure.as_ref().map(excerpt::of),
            "touched": shell.touched_by_setup().await?,
            "area": area,
            "server_failure": server_failure,
            "server_log": shell.server_log(),
            "browser": browser::program().filter(|_| uses_browser),
        });
        let conversation = Conversation::new(
            session.clone(),
            prompts::render("system", &system)?,
            Tools { shell, area },
            submit_tools,
        );
        Ok(Self { conversation, setting })
    }

    /// The prompt `name`, with `skill` as its instructions and `more` beside the findings so far.
    pub fn instructions(
        &self,
        run: &Run,
        name: &str,
        skill: &str,
        failing: Option<&Proven<Failing>>,
        more: Value,
    ) -> Result<String> {
        let proven = failing.map(|it| {
            json!({"claim": it.claim, "proof": it.proof, "seconds": it.experiment.timeout.as_secs(), "patch": String::from_utf8_lossy(&it.patch)})
        });
        let stage = json!({"skill": run.assignment.skills.get(skill), "proven": proven});
        let parts = [json!(run.findings()), self.setting.clone(), stage, more];
        let fields = parts
            .into_iter()
            .filter_map(|part| if let Value::Object(fields) = part { Some(fields) } else { None });
        prompts::render(name, &Value::Object(fields.flatten().collect()))
    }
}

/// Gives the checks that `paths` reach a moment to end, since their results save the model a turn.
pub(super) async fn await_quick_checks(prover: &Prover, paths: &[&str]) {
    // Whoever needs them asks again, and so meets any fault.
    let _ = tokio::time::timeout(QUICK_CHECKS, prover.base_checks.run_for(paths)).await;
}

/// Leaves most of the model's context for its work.
pub(super) fn report_for(run: &Run, session: &Session, role: Role) -> String {
    run.assignment.report.for_model(REPORT_BYTES.min(session.prompt_room(role) / 3)).0
}

/// The functions at the diagnosis's locations, which a fresh conversation would spend a turn to read.
pub(super) async fn code_at_fault(run: &Run<'_>, base: &Checkout) -> Result<Vec<Value>> {
    let locations: Vec<_> = run
        .findings()
        .diagnosis
        .iter()
        .flat_map(|it| &it.locations)
        .take(QUOTED_LOCATIONS)
        .collect();
    let files =
        base.originals(locations.iter().map(|it| it.path.to_string()).collect::<Vec<_>>()).await?;
    let quoted = files.iter().filter_map(|(path, file)| {
        let text = String::from_utf8_lossy(file.as_ref()?.bytes());
        let lines: Vec<_> = text.lines().collect();
        let here = locations.iter().filter(|it| *it.path == **path);
        let shown: BTreeSet<_> = here
            .flat_map(|it| enclosing_function(&lines, (it.line as usize).saturating_sub(1)))
            .collect();
        let numbered: String = shown
            .into_iter()
            .map(|index| format!("{}\t{:.300}\n", index + 1, lines[index]))
            .collect();
        Some(json!({"path": path, "lines": numbered}))
    });
    Ok(quoted.collect())
}

/// A few of the project's checks: first those whose result at the base commit is known.
fn checks(prover: &Prover) -> Vec<Value> {
    let checks = prover.checkout.project().checks.iter();
    let mut checks: Vec<_> =
        checks.map(|(name, check)| (name, check, prover.base_checks.known(name))).collect();
    checks.sort_by_key(|(.., known)| known.is_none());
    let shown = checks.into_iter().take(CHECKS_SHOWN);
    shown.map(|(name, check, known)| json!({"name": name, "run": check.run, "state": known.map(state)})).collect()
}

fn state(run: &CheckRun) -> String {
    match (run.is_clean(), run.count(Status::Passed), run.count(Status::Failed)) {
        (true, 0, _) => "passes".into(),
        (true, passed, _) => format!("passes, with {passed} tests"),
        (false, 0, _) => "fails, so it guards nothing".into(),
        (false, passed, failed) => {
            format!("has {passed} passing tests and {failed} that fail already")
        }
    }
}

/// AGENTS.md, or else its like. How to contribute matters only to whoever writes the commit.
async fn house_rules(base: &Checkout, stage: Stage) -> Result<Vec<Value>> {
    let contributing = ["CONTRIBUTING.md", ".github/CONTRIBUTING.md"]
        .into_iter()
        .find(|path| base.files.contains_key(*path));
    let paths = match base.files.contains_key("AGENTS.md") {
        true => vec!["AGENTS.md"],
        false => {
            ["CLAUDE.md"].into_iter().chain(contributing.filter(|_| stage == Stage::Fix)).collect()
        }
    };
    let mut rules = Vec::new();
    for (path, file) in base.originals(paths).await? {
        let Some(mut file) = file else { continue };
        if let reprobot_git::File::Symlink { target } = &file {
            let target = String::from_utf8_lossy(target).trim_start_matches("./").to_owned();
            let Some(linked) = base.originals([target]).await?.into_values().flatten().next()
            else {
                continue;
            };
            file = linked;
        }
        let text = String::from_utf8_lossy(file.bytes());
        let kept = whole_paragraphs(&text, HOUSE_RULES_BYTES);
        rules.push(json!({"path": path, "text": kept, "is_cut": kept.len() < text.len()}));
    }
    Ok(rules)
}
