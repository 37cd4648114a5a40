//! Reading, searching and editing files. The doc comments of the types are what the model reads.

use std::time::Duration;

use anyhow::Result;
use reprobot_agent::ToolOutput;
use reprobot_git::File;
use reprobot_sandbox::{Command, End, Found};
use reprobot_workspace::browser::Image;
use reprobot_workspace::{MAX_CHANGED_BYTES, Shell};
use schemars::JsonSchema;
use serde::Deserialize;

use super::cut;

const TIMEOUT: Duration = Duration::from_secs(30);
const DEFAULT_LINES: u32 = 200;

/// Show a file's lines with their numbers, or a PNG or JPEG as a picture.
#[derive(Deserialize, JsonSchema)]
pub struct Read {
    path: String,
    /// The first line; default 1.
    offset: Option<u32>,
    /// How many lines; default 200.
    limit: Option<u32>,
}

impl Read {
    pub async fn run(self, shell: &mut Shell) -> Result<ToolOutput> {
        if [".png", ".jpg", ".jpeg"].iter().any(|ending| self.path.to_lowercase().ends_with(ending))
        {
            return Ok(match Image::read(shell, &self.path).await? {
                Some(Image { format, bytes }) => {
                    let media_type = if format == "png" { "image/png" } else { "image/jpeg" };
                    let image = Some(reprobot_agent::Image { media_type, bytes });
                    ToolOutput { text: "The picture follows.".into(), image }
                }
                None => format!("{} is not a PNG or JPEG file of at most 4 MiB.", self.path).into(),
            });
        }
        let command = Command::new(include_str!("../scripts/read.sh"))
            .arg(self.path)
            .arg(self.offset.unwrap_or(1).max(1).to_string())
            .arg(self.limit.unwrap_or(DEFAULT_LINES).max(1).to_string());
        Ok(shell
            .sandbox
            .run(command.timeout(TIMEOUT).keep(cut::CAPTURED_BYTES))
            .await?
            .text()
            .to_owned()
            .into())
    }
}

/// Search the project's files, with an extended regular expression.
#[derive(Deserialize, JsonSchema)]
pub struct Search {
    pattern: String,
    /// A file, a folder, or a glob such as *.py
    path: Option<String>,
    /// Lines to show around each match.
    #[serde(default)]
    context: u8,
}

impl Search {
    pub async fn run(self, shell: &mut Shell) -> Result<String> {
        let command = Command::new(include_str!("../scripts/search.sh"))
            .arg(self.pattern)
            .arg(self.path.filter(|path| !path.is_empty()).unwrap_or(".".into()))
            .arg(self.context.to_string());
        let output = shell.sandbox.run(command.timeout(TIMEOUT).keep(cut::CAPTURED_BYTES)).await?;
        Ok(match output.end {
            End::Exited(_) if output.bytes().is_empty() => "No match.".into(),
            End::Exited(_) => cut::head_and_tail(&output),
            end => format!("[{end}]"),
        })
    }
}

/// Replace text that occurs exactly once in a file.
#[derive(Deserialize, JsonSchema)]
pub struct Edit {
    path: String,
    old: String,
    new: String,
}

impl Edit {
    pub async fn run(self, shell: &mut Shell) -> Result<String> {
        let path = &self.path;
        let (content, executable) = match shell.sandbox.read(path, MAX_CHANGED_BYTES).await? {
            Found::File(File::Regular { content, executable }) => (content, executable),
            Found::File(link) => {
                return Ok(format!(
                    "{path} is a link to {}; edit that.",
                    String::from_utf8_lossy(link.bytes())
                ));
            }
            Found::Nothing | Found::Folder => return Ok(format!("{path} is not a file.")),
            Found::Unreadable(why) => return Ok(format!("{path} cannot be edited: {why}.")),
        };
        Ok(match self.apply(&content) {
            Ok(content) => save(shell, path, File::Regular { content, executable }).await?,
            Err(why) => why,
        })
    }

    /// Leaves every other byte as it is, whatever the file's encoding.
    fn apply(&self, content: &[u8]) -> Result<Vec<u8>, String> {
        // Models do not type carriage returns, so in a file that has them they are implied.
        let has_crlf = memchr::memmem::find(content, b"\r\n").is_some();
        let is_exact =
            self.old.contains('\n') && memchr::memmem::find(content, self.old.as_bytes()).is_some();
        let in_style = |text: &str| {
            if has_crlf && !is_exact {
                text.replace("\r\n", "\n").replace('\n', "\r\n")
            } else {
                text.to_owned()
            }
        };
        let (old, new) = (in_style(&self.old), in_style(&self.new));
        let mut places = memchr::memmem::find_iter(content, old.as_bytes());
        match (places.next(), places.count()) {
            (Some(start), 0) => Ok([&content[..start], new.as_bytes(), &content[start + old.len()..]].concat()),
            (Some(_), more) => Err(format!("`old` occurs {} times. Include more of the text around it.", more + 1)),
            (None, _) => Err("`old` does not occur. Copy it exactly, with its indentation and without line numbers.".into()),
        }
    }
}

/// Create or replace a file.
#[derive(Deserialize, JsonSchema)]
pub struct Write {
    path: String,
    content: String,
}

impl Write {
    pub async fn run(self, shell: &mut Shell) -> Result<String> {
        let existing = shell.sandbox.read(&self.path, MAX_CHANGED_BYTES).await?;
        let executable = matches!(existing, Found::File(File::Regular { executable: true, .. }));
        save(shell, &self.path, File::Regular { content: self.content.into(), executable }).await
    }
}

async fn save(shell: &mut Shell, path: &str, file: File) -> Result<String> {
    let written = shell.sandbox.write(path, Some(&file)).await?;
    Ok(written.map_or_else(|why| format!("{path} cannot be written: {why}."), |()| "Saved.".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(content: &[u8], old: &str, new: &str) -> Result<Vec<u8>, String> {
        Edit { path: String::new(), old: old.into(), new: new.into() }.apply(content)
    }

    #[test]
    fn untouched_bytes_stay_as_they_are() {
        assert_eq!(
            edit(b"caf\xe9\r\na\r\nb\r\n", "a\nb", "a\nc\nd").unwrap(),
            b"caf\xe9\r\na\r\nc\r\nd\r\n"
        );
        assert_eq!(edit(b"x\r\na\nb\n", "a\nb", "a\nc").unwrap(), b"x\r\na\nc\n");
    }

    #[test]
    fn the_text_must_occur_once() {
        assert!(edit(b"a a", "a", "b").unwrap_err().contains("2 times"));
        assert!(edit(b"a", "z", "b").unwrap_err().contains("does not occur"));
    }
}
