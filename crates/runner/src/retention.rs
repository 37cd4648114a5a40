//! The operator's `[retention]` table: what is kept of a report, and for how long.

use std::num::NonZeroU16;
use std::time::Duration;

use jiff::Timestamp;
use reprobot_record::redact::Redacted;
use reprobot_record::report::Report;
use reprobot_record::run::{Context, Input, Mode};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::Runner;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    prompts: Prompts,
    days: Option<NonZeroU16>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Prompts {
    #[default]
    Redacted,
    Fingerprint,
}

impl Retention {
    pub(crate) fn context(self, mode: Mode, report: &Report) -> Context {
        match (self.prompts, mode) {
            (Prompts::Redacted, _) => report.context(),
            (Prompts::Fingerprint, Mode::RecordedTriage) => Context::default(),
            // Its title heads the report and the pull request.
            (Prompts::Fingerprint, Mode::Investigate | Mode::Prove) => {
                Context { title: Redacted::new(&report.title), ..Context::default() }
            }
        }
    }

    /// The fingerprint is of the redacted prompt, so it can be checked and gives no secret away.
    pub(crate) fn note_prompt(self, input: &mut Input, prompt: &str, shortened: bool) {
        let prompt = Redacted::new(prompt);
        input.prompt_sha256 = Some(hex::encode(Sha256::digest(prompt.as_bytes())));
        input.prompt = (self.prompts == Prompts::Redacted).then_some(prompt);
        input.shortened = shortened;
    }
}

impl Runner {
    pub async fn forget_old_runs(&self) -> reprobot_store::Result<()> {
        let Some(days) = self.retention.days else { return Ok(()) };
        let age = Duration::from_hours(24 * u64::from(days.get()));
        self.store.forget_runs(Timestamp::now() - age).await
    }
}
