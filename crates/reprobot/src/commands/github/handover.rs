//! The folder that the jobs pass along: `plan.json` and `earlier/`, and then `bundle/`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use reprobot_bundle::{Bundle, BundleError};
use reprobot_github::{Event, Plan};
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
    pub issue: Value,
    /// Open issues on which a fix is to be tried too.
    #[serde(default)]
    pub other_issues: Vec<Value>,
    pub directive: Option<Redacted>,
    pub plan: Option<Plan>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum Instruction {
    Investigate(Box<Order>),
    None,
}

impl Handover {
    pub fn write_order(&self, order: Order, earlier: Option<Bundle>) -> Result<()> {
        // Another event's files must not pass for this one's.
        for record in [self.bundle_dir(), self.earlier_dir()].map(|dir| dir.join("run.json")) {
            if record.exists() {
                fs::remove_file(&record).with_context(|| record.display().to_string())?;
            }
        }
        earlier.map(|bundle| bundle.write(&self.earlier_dir())).transpose()?;
        self.write_plan(&Instruction::Investigate(Box::new(order)))
    }

    pub fn write_plan(&self, instruction: &Instruction) -> Result<()> {
        let write = || {
            fs::create_dir_all(&self.dir)?;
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

    /// The plan with which an earlier try ordered work for this event, if that has not been done.
    pub fn unfinished_plan(&self, event: &Event) -> Option<Plan> {
        let Ok(Some(Instruction::Investigate(order))) = self.plan() else { return None };
        let is_its =
            |plan: &Plan| plan.work().is_some_and(|(_, it)| it.event == event.run_key(None));
        order.plan.filter(|plan| is_its(plan) && !self.has_bundle())
    }

    pub fn bundle(&self) -> Result<Option<Bundle>, String> {
        bundle_in(&self.bundle_dir()).map_err(|error| error.to_string())
    }

    /// What the run goes on from.
    pub fn earlier(&self) -> Result<Option<Bundle>> {
        Ok(bundle_in(&self.earlier_dir())?)
    }

    fn earlier_dir(&self) -> PathBuf {
        self.dir.join("earlier")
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

fn bundle_in(dir: &Path) -> Result<Option<Bundle>, BundleError> {
    match Bundle::read(dir) {
        Err(BundleError::Missing(_)) => Ok(None),
        bundle => bundle.map(Some),
    }
}
