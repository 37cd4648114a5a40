//! Gives the model the files that the report links to.

use anyhow::{Result, anyhow};
use reprobot_agent::Image;
use reprobot_git::File;
use reprobot_record::findings::UnreadAttachment;
use reprobot_record::redact::Redacted;
use reprobot_record::report::Upload;
use reprobot_workspace::Shell;
use serde_json::{Value, json};

/// Outside the checkout, so that no stranger's file ends up in a patch unless the model puts it there.
const FOLDER: &str = "/tmp/attachments";
const MOST_SHOWN: usize = 4;
/// Providers take 5 MB, in base64.
const MAX_SHOWN_BYTES: usize = 3_750_000;

/// Writes the uploads into the sandbox, and returns what a prompt says of each.
pub(super) async fn place(uploads: &[Upload], shell: &mut Shell) -> Result<Vec<Value>> {
    let mut placed = Vec::new();
    for Upload { name, link, content } in uploads {
        let Ok(bytes) = content else { continue };
        let path = format!("{FOLDER}/{name}");
        let written = shell.sandbox.write(&path, Some(&File::plain(&bytes[..]))).await?;
        written.map_err(|why| anyhow!("cannot write {path}: {why}"))?;
        placed.push(json!({"path": path, "bytes": bytes.len(), "link": shown(link)}));
    }
    Ok(placed)
}

pub(super) fn images(uploads: &[Upload]) -> impl Iterator<Item = Image> {
    let images = uploads.iter().filter_map(|upload| {
        let bytes = upload.content.as_ref().ok().filter(|bytes| bytes.len() <= MAX_SHOWN_BYTES)?;
        Some(Image { media_type: upload.image_type()?, bytes: bytes.clone() })
    });
    images.take(MOST_SHOWN)
}

pub(super) fn unread(uploads: &[Upload]) -> Vec<UnreadAttachment> {
    let unread = uploads.iter().filter_map(|Upload { link, content, .. }| {
        Some(UnreadAttachment { link: shown(link), why: Redacted::new(content.as_ref().err()?) })
    });
    unread.collect()
}

/// A link stands outside the report's fence, so it must not be able to hold a sentence.
fn shown(link: &str) -> Redacted {
    Redacted::new(link.replace(char::is_whitespace, "%20")).shortened(200)
}
