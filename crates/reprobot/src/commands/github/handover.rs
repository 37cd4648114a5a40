//! The folder that the jobs pass along: `plan.json`, and then `bundle/`.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use reprobot_bundle::{Bundle, BundleError};
use reprobot_record::redact::Redacted;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(clap::Args)]
pub struct Handover {
    /// The folder that passes from job to job
    #[arg(long)]
    dir: PathBuf,
}

/// What `work` is to investigate, so that it needs no token.
#[derive(Serialize, Deserialize)]
pub struct Order {
    /// Identifies the event that asked for it.
    pub event: String,
    pub issue: Value,
    pub directive: Option<Redacted>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Instruction {
    Investigate(Order),
    None,
}

impl Handover {
    pub fn write_plan(&self, instruction: &Instruction) -> Result<()> {
        let write = || {
            fs::create_dir_all(&self.dir)?;
            // An earlier event's result must not pass for this one's.
            if matches!(instruction, Instruction::Investigate(_)) && self.has_bundle() {
                fs::remove_file(self.bundle_dir().join("run.json"))?;
            }
            anyhow::Ok(fs::write(self.plan_file(), serde_json::to_vec_pretty(instruction)?)?)
        };
        write().with_context(|| self.dir.display().to_string())
    }

    pub fn plan(&self) -> Result<Option<Instruction>> {
        let read = || match fs::read(self.plan_file()) {
            Err(error) if error.kind() == ErrorKind::NotFound => anyhow::Ok(None),
            bytes => Ok(Some(serde_json::from_slice(&bytes?)?)),
        };
        read().with_context(|| self.plan_file().display().to_string())
    }

    /// Whether `plan` started nothing, so that a run in progress is another event's. This is all that
    /// `publish` takes from the plan, and it can only make it do less.
    pub fn is_idle(&self) -> bool {
        matches!(self.plan(), Ok(Some(Instruction::None))) && !self.has_bundle()
    }

    /// Whether an earlier `plan` ordered work for this event that has not been done.
    pub fn awaits_work(&self, event: &str) -> bool {
        matches!(self.plan(), Ok(Some(Instruction::Investigate(order))) if order.event == event)
            && !self.has_bundle()
    }

    pub fn bundle(&self) -> Result<Option<Bundle>, String> {
        match Bundle::read(&self.bundle_dir()) {
            Err(BundleError::Missing(_)) => Ok(None),
            bundle => bundle.map(Some).map_err(|error| error.to_string()),
        }
    }

    pub fn bundle_dir(&self) -> PathBuf {
        self.dir.join("bundle")
    }

    fn has_bundle(&self) -> bool {
        self.bundle_dir().join("run.json").exists()
    }

    fn plan_file(&self) -> PathBuf {
        self.dir.join("plan.json")
    }
}
