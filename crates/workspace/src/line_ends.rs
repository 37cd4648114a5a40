//! Files that `.gitattributes` checks out with CRLF, although git stores them with LF.

use std::collections::HashSet;

use anyhow::Result;
use reprobot_git::{Changes, File, path};
use reprobot_sandbox::Command;

use crate::shell::{Shell, null_joined};

pub const STORED: &str = "\n";
pub const CHECKED_OUT: &str = "\r\n";

/// Gives those of `changes` that have `eol=crlf` the line `ending`.
pub async fn convert(shell: &mut Shell, changes: &mut Changes, ending: &str) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let paths = null_joined(changes.keys());
    let answer = shell
        .sandbox
        .run(Command::new("git check-attr --stdin -z text eol 2>/dev/null").input(paths))
        .await?;
    let answer = path::to_text(answer.bytes());
    let fields: Vec<_> = answer.split('\0').collect();
    // Each path has two entries of three fields: the path, the attribute and its value.
    let converted: HashSet<_> = fields
        .chunks_exact(6)
        .filter(|it| it[2] != "unset" && it[5] == "crlf")
        .map(|it| it[0])
        .collect();

    for (_, file) in changes.iter_mut().filter(|(path, _)| converted.contains(path.as_str())) {
        if let Some(File::Regular { content, .. }) = file
            && !content.contains(&0)
        {
            let lines = content.split_inclusive(|byte| *byte == b'\n');
            let ended = lines.flat_map(|line| {
                match line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")) {
                    Some(text) => [text, ending.as_bytes()],
                    None => [line, &[]],
                }
            });
            *content = ended.flatten().copied().collect();
        }
    }
    Ok(())
}
