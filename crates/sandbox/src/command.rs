//! A command for a sandbox, and what came of it.

use std::fmt;
use std::sync::OnceLock;
use std::time::Duration;

use reprobot_git::File;
use serde::{Deserialize, Serialize};

/// A bash script, run from the repository's root with standard output and error merged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Command {
    pub(crate) script: String,
    pub(crate) args: Vec<String>,
    pub(crate) timeout: Duration,
    pub(crate) background: bool,
    pub(crate) strict: bool,
    pub(crate) keep: u64,
    #[serde(skip)]
    pub(crate) input: Vec<u8>,
}

impl Command {
    pub fn new(script: impl Into<String>) -> Self {
        Self {
            script: script.into(),
            args: Vec::new(),
            timeout: Duration::from_secs(600),
            background: false,
            strict: false,
            keep: 16 << 20,
            input: Vec::new(),
        }
    }

    pub fn script(&self) -> &str {
        &self.script
    }

    /// Adds a positional parameter, which is how untrusted text reaches a script.
    pub fn arg(mut self, arg: impl Into<String>) -> Self {
        self.args.push(arg.into());
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Leaves the command running when its timeout passes.
    pub fn background(self) -> Self {
        Self { background: true, ..self }
    }

    /// Ends the script at the first command that fails, even inside a pipe.
    pub fn strict(self) -> Self {
        Self { strict: true, ..self }
    }

    /// Returns at most `bytes` of output: the first half and the last.
    pub fn keep(self, bytes: u64) -> Self {
        Self { keep: bytes, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum End {
    /// As in a shell, death by a signal is 128 plus its number.
    Exited(i32),
    StillRunning {
        pid: i32,
    },
    TimedOut,
    Flooded,
    TooManyProcesses,
    TooMuchMemory {
        limit: u64,
    },
    WroteTooMuch,
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exit {code}"),
            Self::StillRunning { pid } => write!(f, "still running as process group {pid}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Flooded => f.write_str("stopped: too much output"),
            Self::TooManyProcesses => {
                f.write_str("stopped: too many processes, so all were killed")
            }
            Self::TooMuchMemory { limit } => {
                let limit = *limit as f64 / 1e9;
                write!(
                    f,
                    "stopped: over {limit} GB of memory (`memory_gb`), so all processes were killed"
                )
            }
            Self::WroteTooMuch => {
                f.write_str("stopped: it was filling the disk, so its large files were deleted")
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    pub end: End,
    pub duration: Duration,
    /// How many bytes are missing from the middle of `bytes`.
    pub omitted: u64,
    /// The file, inside the sandbox, that holds all of the output.
    pub log: String,
    #[serde(skip)]
    pub(crate) bytes: Vec<u8>,
    /// Hosts that the proxy refused since the command before.
    #[serde(skip)]
    pub blocked_hosts: Vec<String>,
    /// Made on first use, since an output of many megabytes is read several times.
    #[serde(skip)]
    pub(crate) text: OnceLock<String>,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The output without colours or other control sequences.
    pub fn text(&self) -> &str {
        self.text.get_or_init(|| {
            anstream::adapter::strip_str(&String::from_utf8_lossy(&self.bytes)).to_string()
        })
    }

    /// Adds a line of reprobot's own.
    pub fn note(&mut self, line: &str) {
        self.bytes.extend(format!("\n{line}").bytes());
        self.text.take();
    }

    pub fn into_failure(self) -> Self {
        Self { end: End::Exited(1), ..self }
    }
}

/// What is at a path in a sandbox.
#[derive(Debug)]
pub enum Found {
    File(File),
    Folder,
    Nothing,
    /// A device, a file past the size limit, or one that cannot be read.
    Unreadable(String),
}
