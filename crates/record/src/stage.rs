//! The jobs that a model is given, and the tool call that ends each.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use strum::Display;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Classify,
    Reproduce,
    Diagnose,
    Verify,
    Fix,
    Challenge,
    Triage,
    Reply,
    Directive,
    Setup,
}

/// The operator names a list of models for each role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Classify,
    Investigate,
    Fix,
    Triage,
}

impl Stage {
    pub fn role(self) -> Role {
        match self {
            Self::Classify | Self::Reply | Self::Directive => Role::Classify,
            Self::Reproduce | Self::Diagnose | Self::Verify | Self::Challenge | Self::Setup => {
                Role::Investigate
            }
            Self::Fix => Role::Fix,
            Self::Triage => Role::Triage,
        }
    }

    pub fn submit_tool(self) -> &'static str {
        match self {
            Self::Classify => "submit_classification",
            Self::Reproduce => "submit_reproduction",
            Self::Diagnose => "submit_diagnosis",
            Self::Verify => "submit_verdict",
            Self::Fix => "submit_fix",
            Self::Challenge => "submit_challenge",
            Self::Triage => "submit_triage",
            Self::Reply => "submit_reply",
            Self::Directive => "submit_directive",
            Self::Setup => "submit_project",
        }
    }
}

/// The arguments of a stage's submit tool. The model reads the doc comments, through the schema.
pub trait Submission: DeserializeOwned + JsonSchema + Send {
    const STAGE: Stage;
}
