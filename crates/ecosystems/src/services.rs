//! The servers that a project's commands expect on the loopback address.

mod containers;
mod steps;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use self::containers::detect;
use crate::tools::Versions;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Service {
    #[serde(rename = "use")]
    pub engine: Option<Engine>,
    /// A command of the project's own, in place of an engine.
    pub run: Option<String>,
    pub version: Option<Versions>,
    pub port: Option<u16>,
    /// For the service alone. An engine reads the variables of its official container image.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Postgresql,
    Mysql,
    Redis,
}

impl Engine {
    /// On conda-forge.
    pub fn package(self) -> &'static str {
        match self {
            Self::Postgresql => "postgresql",
            Self::Mysql => "mysql-server",
            Self::Redis => "redis-server",
        }
    }

    fn usual_port(self) -> u16 {
        match self {
            Self::Postgresql => 5432,
            Self::Mysql => 3306,
            Self::Redis => 6379,
        }
    }
}

impl Service {
    pub fn port(&self) -> Option<u16> {
        self.port.or(self.engine.map(Engine::usual_port))
    }

    /// The key that cannot work, if there is one, and why.
    pub(crate) fn fault(&self) -> Option<(&'static str, &'static str)> {
        match (self.engine, &self.run) {
            (Some(_), Some(_)) => Some(("run", "cannot go with `use`: keep one of them")),
            (None, None) => Some(("use", "is missing: use = \"postgresql\", or run = \"COMMAND\"")),
            (None, _) if self.version.is_some() => Some(("version", "needs `use`")),
            (None, _) if self.port.is_none() => {
                Some(("run", "needs the port that it listens on: port = 8080"))
            }
            _ if self.port.is_some_and(|port| port < 1024) => {
                Some(("port", "must be 1024 or more"))
            }
            _ => None,
        }
    }
}
