//! A reproduction as something to run: its command, its surroundings, and how to read the result.

use std::time::Duration;

use reprobot_ecosystems::project::{Area, Project};
use reprobot_record::claims::{Approach, Classification, Reproduction};
use reprobot_sandbox::{Command, End, Output};
use reprobot_workspace::{SERVER_TIMEOUT, Shell, browser, excerpt};

use crate::Disproof;
use crate::Result;
use crate::rules::ran_no_test;
use crate::rules::search::Sighting;

const DEFAULT_SECONDS: u32 = 600;
const DEFAULT_HANG_SECONDS: u32 = 10;
const MAX_SECONDS: u32 = 1800;

#[derive(Clone)]
pub struct Experiment {
    pub command: String,
    pub sign: Sign,
    pub timeout: Duration,
    pub area: Area,
    pub uses_browser: bool,
}

/// What marks a run as showing the bug.
#[derive(Clone)]
pub enum Sign {
    Symptom(String),
    Hang,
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
        let (sign, default_seconds) = match given(claim.symptom.as_deref()) {
            _ if claim.hangs => (Sign::Hang, DEFAULT_HANG_SECONDS),
            Some(symptom) => (Sign::Symptom(symptom), DEFAULT_SECONDS),
            None => return Err(Disproof::new("It has no `symptom`, and does not set `hangs`.")),
        };
        let seconds = claim.timeout_seconds.unwrap_or(default_seconds).clamp(1, MAX_SECONDS);
        Ok(Self {
            command,
            sign,
            timeout: Duration::from_secs(seconds.into()),
            area: area_of(classification, project),
            uses_browser: claim.approach == Some(Approach::Browser)
                || classification.is_some_and(|it| it.requires_browser),
        })
    }

    pub fn sighting(&self, output: &Output) -> Sighting {
        match (&self.sign, output.end) {
            (Sign::Hang, End::TimedOut) => Sighting::Present,
            (Sign::Hang, End::Exited(0)) if output.duration < self.timeout / 2 => Sighting::Gone,
            (Sign::Symptom(_), End::Exited(0)) if !ran_no_test(&output.text()) => Sighting::Gone,
            (Sign::Symptom(symptom), End::Exited(1..)) if output.text().contains(symptom) => {
                Sighting::Present
            }
            _ => Sighting::Unknown,
        }
    }

    pub fn symptom(&self) -> &str {
        match &self.sign {
            Sign::Symptom(symptom) => symptom,
            Sign::Hang => "",
        }
    }

    /// Starts the area's server, if it has one.
    pub async fn start_server(&self, shell: &mut Shell) -> Result<()> {
        match shell.serve(&self.area, SERVER_TIMEOUT).await? {
            Some(log) => {
                Err(Disproof::new("The project's server did not answer in a fresh checkout.")
                    .because(&*log)
                    .into())
            }
            None => Ok(()),
        }
    }

    pub async fn run(&self, shell: &mut Shell) -> Result<Output> {
        if self.uses_browser {
            browser::sign_in(shell, &self.area).await?;
        }
        Ok(shell.run(Command::new(&self.command).timeout(self.timeout)).await?)
    }

    /// Runs it `times` times, and returns the last output, or the first that is not a pass.
    pub async fn pass(&self, shell: &mut Shell, times: u32) -> Result<Result<Output, Output>> {
        let mut output = self.run(shell).await?;
        for _ in 1..times {
            if self.sighting(&output) == Sighting::Gone {
                output = self.run(shell).await?;
            }
        }
        Ok(if self.sighting(&output) == Sighting::Gone { Ok(output) } else { Err(output) })
    }

    pub(crate) fn evidence(&self, output: &Output) -> String {
        let seconds = output.duration.as_secs_f64();
        format!(
            "[{} after {seconds:.1} s]\n{}",
            output.end,
            excerpt::execution_showing(output, self.symptom()).output
        )
    }
}

pub fn area_of(classification: Option<&Classification>, project: &Project) -> Area {
    classification
        .and_then(|classification| project.areas.get(&*classification.area))
        .cloned()
        .unwrap_or_default()
}
