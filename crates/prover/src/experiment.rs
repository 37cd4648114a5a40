//! A reproduction as something to run: its command, its surroundings, and how to read the result.

use std::time::Duration;

use reprobot_ecosystems::project::{Area, Project};
use reprobot_ecosystems::results::{Tally, tally};
use reprobot_git::Changes;
use reprobot_record::claims::{Approach, Classification, Reproduction, Screenshot};
use reprobot_record::findings::{Execution, Proof};
use reprobot_sandbox::{Command, End, Output};
use reprobot_workspace::{Checkout, SERVER_TIMEOUT, Shell, Stamps, browser, excerpt};

use crate::pictures::{self, Shot};
use crate::ruling::refuse;
use crate::sighting::{INTERMITTENT_RUNS, LEAST_SIGHTINGS, RUNS, death_notice, ran_its_test};
use crate::{Disproof, Result, Sighting};

const DEFAULT_SECONDS: u32 = 600;
const DEFAULT_HANG_SECONDS: u32 = 10;
const MAX_SECONDS: u32 = 1800;
/// A hang must outlast this many times the limit that its author chose, or it may only be slow.
const HANG_MARGIN: u32 = 4;
/// All that a command may print, since the symptom can be anywhere in it.
const MAX_OUTPUT_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub struct Experiment {
    command: String,
    /// `None` for a hang.
    pub(crate) symptom: Option<String>,
    pub timeout: Duration,
    area: Area,
    pub(crate) uses_browser: bool,
    pub(crate) with_server: bool,
    screenshots: Vec<Screenshot>,
    /// What the test runner counted when the bug showed.
    failing: Option<Tally>,
}

/// One run.
pub(crate) struct Observation {
    pub sighting: Sighting,
    pub output: Output,
    pub shots: Vec<Shot>,
}

/// The runs that showed a bug.
pub(crate) struct Failures {
    pub runs: u32,
    pub count: u32,
    pub first: Observation,
}

impl Experiment {
    pub fn new(
        claim: &Reproduction,
        classification: Option<&Classification>,
        project: &Project,
    ) -> Result<Self, Disproof> {
        let given =
            |field: Option<&str>| field.filter(|text| !text.trim().is_empty()).map(String::from);
        let command =
            given(claim.command.as_deref()).ok_or_else(|| Disproof::new("It has no `command`."))?;
        let (symptom, default_seconds) = match given(claim.symptom.as_deref()) {
            _ if claim.hangs => (None, DEFAULT_HANG_SECONDS),
            None => return Err(Disproof::new("It has no `symptom`, and does not set `hangs`.")),
            symptom => (symptom, DEFAULT_SECONDS),
        };
        let seconds = claim.timeout_seconds.unwrap_or(default_seconds).clamp(1, MAX_SECONDS);
        Ok(Self {
            command,
            symptom,
            timeout: Duration::from_secs(seconds.into()),
            area: area_of(classification, project),
            uses_browser: claim.approach == Some(Approach::Browser)
                || classification.is_some_and(|it| it.requires_browser),
            with_server: true,
            screenshots: claim.screenshots.clone(),
            failing: None,
        })
    }

    /// The experiment as it was when `proof` was made.
    pub(crate) fn proven_by(self, proof: &Proof) -> Self {
        Self { with_server: proof.with_server, failing: tally(&proof.before.output), ..self }
    }

    /// Leaves the area's server off unless the command or its `files` name it: it can be slow to start.
    pub(crate) fn with_server_if_named(self, files: &Changes) -> Self {
        let port = self.area.url.as_deref().and_then(|url| url.split('/').nth(2)?.rsplit_once(':'));
        let names_it = |text: &str| {
            text.contains("APP_URL")
                || port.is_some_and(|(_, port)| text.contains(&format!(":{port}")))
        };
        let mut texts = files.values().flatten().map(|file| String::from_utf8_lossy(file.bytes()));
        let with_server =
            self.uses_browser || names_it(&self.command) || texts.any(|text| names_it(&text));
        Self { with_server, ..self }
    }

    pub(crate) fn mentions(&self, path: &str) -> bool {
        self.command.contains(path)
    }

    /// Runs the command once, in a fresh view of `tree`.
    pub(crate) async fn run(&self, tree: &Checkout) -> Result<Observation> {
        self.run_in(&mut tree.shell(&Changes::new()).await??).await
    }

    pub(crate) async fn run_in(&self, shell: &mut Shell) -> Result<Observation> {
        // A server that does not start may be the very bug, so the command runs all the same.
        let server_failure = match self.with_server {
            true => shell.serve(&self.area, SERVER_TIMEOUT).await?,
            false => None,
        };
        if self.uses_browser && server_failure.is_none() {
            browser::sign_in(shell, &self.area).await?;
        }
        let stamps = Stamps::take(shell).await?;
        let mut output = shell
            .run(Command::new(&self.command).timeout(self.timeout).keep(MAX_OUTPUT_BYTES))
            .await?;
        if let Some(path) = stamps.first_touched(shell).await? {
            let advice = "A bug, or its fix, could be planted that way, even if the file is put back. Work on a copy in /tmp.";
            return refuse(
                format!("Running the command changes a tracked file: `{path}`."),
                advice,
            );
        }
        if let Some(log) = server_failure {
            output.note(&format!("[The project's server did not answer. Its log:]\n{log}"));
        }
        if let End::Exited(code) = output.end
            && let Some(notice) = death_notice(code)
        {
            output.note(&format!("[{notice}]"));
        }
        let shots = pictures::take(shell, &self.screenshots, self.uses_browser).await?;
        Ok(Observation { sighting: self.sighting(&output), output, shots })
    }

    fn sighting(&self, output: &Output) -> Sighting {
        match (&self.symptom, output.end) {
            (None, End::TimedOut) => Sighting::Present,
            (None, _) if output.duration >= self.timeout / 2 => Sighting::Unknown,
            (_, End::Exited(0)) if ran_its_test(self.failing, tally(output.text())) => {
                Sighting::Gone
            }
            (Some(symptom), End::Exited(1..)) if output.text().contains(symptom) => {
                Sighting::Present
            }
            _ => Sighting::Unknown,
        }
    }

    /// Runs the command until it has shown the bug reliably, or often enough to count. From then on,
    /// a pass is judged against what that failure looked like.
    pub(crate) async fn observe(&mut self, tree: &Checkout) -> Result<Failures> {
        let patient = Self { timeout: self.timeout * HANG_MARGIN, ..self.clone() };
        let (mut runs, mut count, mut first, mut miss) = (0, 0, None, None);
        while runs < RUNS || (first.is_some() && miss.is_some() && runs < INTERMITTENT_RUNS) {
            let experiment =
                if self.symptom.is_none() && first.is_none() { &patient } else { &*self };
            let seen = experiment.run(tree).await?;
            runs += 1;
            if seen.sighting == Sighting::Present {
                count += 1;
                first.get_or_insert(seen);
            } else if miss.insert(seen.output).end == End::TimedOut && first.is_none() {
                break;
            }
        }
        match first {
            Some(first) if count >= LEAST_SIGHTINGS => {
                self.failing = tally(first.output.text());
                Ok(Failures { runs, count, first })
            }
            _ => Err(self.missed(count, runs, &miss.expect("a run that showed nothing")).into()),
        }
    }

    /// Runs it up to `times` times, and returns the first run that is not a pass, or else the last.
    pub(crate) async fn run_while_passing(
        &self,
        tree: &Checkout,
        times: u32,
    ) -> Result<Observation> {
        let mut seen = self.run(tree).await?;
        for _ in 1..times {
            if seen.sighting == Sighting::Gone {
                seen = self.run(tree).await?;
            }
        }
        Ok(seen)
    }

    /// How a run fell short of a pass, as the end of a sentence about the command.
    pub(crate) fn shortfall(&self, output: &Output) -> &'static str {
        match (output.succeeded(), &self.symptom) {
            (false, _) => "does not pass",
            (true, None) if output.duration >= self.timeout / 2 => "takes over half of its timeout",
            (true, _) => "skips its test, or runs none",
        }
    }

    pub(crate) fn execution(&self, output: &Output) -> Execution {
        excerpt::execution_showing(output, self.symptom.as_deref().unwrap_or_default())
    }

    pub(crate) fn evidence(&self, output: &Output) -> String {
        let seconds = output.duration.as_secs_f64();
        format!("[{} after {seconds:.1} s]\n{}", output.end, self.execution(output).output)
    }

    fn missed(&self, failures: u32, runs: u32, output: &Output) -> Disproof {
        let why = match (&self.symptom, output.end) {
            _ if failures > 0 => format!("The bug showed in only {failures} of {runs} runs."),
            (None, _) => format!("The command ends within {HANG_MARGIN} times its timeout, so it does not hang."),
            (_, End::Exited(0)) => "The command passes in a fresh checkout; it must fail while the bug is there.".into(),
            (_, End::Exited(_)) => "The command fails in a fresh checkout, but its output does not contain the symptom.".into(),
            (_, End::TimedOut) => "The command timed out, which proves nothing unless `hangs` is set.".into(),
            (_, end) => format!("The command did not finish ({end})."),
        };
        let hint =
            "That checkout had the listed `files` and none of your other changes or processes.";
        let server = match self.area.serve.is_some() && !self.with_server {
            true => " The server is started only if the command or its files name $APP_URL.",
            false => "",
        };
        Disproof::new(why).because(format!("{hint}{server}\n{}", self.evidence(output)))
    }
}

pub fn area_of(classification: Option<&Classification>, project: &Project) -> Area {
    classification
        .and_then(|classification| project.areas.get(&*classification.area))
        .cloned()
        .unwrap_or_default()
}
