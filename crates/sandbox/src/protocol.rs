//! What the host and the helper say to each other: a JSON header, then raw bytes.
//!
//! The host asks and the helper answers, one request at a time, over the helper's standard input.

use serde::{Deserialize, Serialize};

use crate::command::Command;

/// The first argument of the program when it is started as the helper.
pub const HELPER_ARGUMENT: &str = "--sandbox-helper";
pub const PROXY_ADDRESS: &str = "127.0.0.1:43128";
/// The helper is inside the sandbox, so the host does not trust the lengths that it announces.
pub const MAX_PART_BYTES: u32 = 256 << 20;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Start {
    pub max_processes: u32,
    pub disk_bytes: u64,
    pub memory_bytes: u64,
    /// Listen on [`PROXY_ADDRESS`], and hand the socket to the host with the greeting.
    pub proxy: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Carries the command's input. Answered by an `Output` and its bytes.
    Run { command: Command, env: Vec<(String, String)> },
    /// Answered by a `Result<Kind, String>` and the content.
    Read { path: String, limit: u64 },
    /// Carries the content. Answered by a `Result<(), String>`.
    Write { path: String, kind: Kind },
}

/// Every answer is a `Result` with this error. Nothing that is seen on a full disk can be trusted.
#[derive(Debug, Serialize, Deserialize)]
pub struct DiskFull;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Regular,
    Executable,
    Symlink,
    Folder,
    Absent,
}

pub fn frame(header: &impl Serialize, bytes: &[u8]) -> Vec<u8> {
    let header = serde_json::to_vec(header).expect("messages are plain data");
    let length = |part: &[u8]| (part.len() as u32).to_be_bytes();
    [&length(&header)[..], &header, &length(bytes), bytes].concat()
}
