//! Gets the files that a report links to: from GitHub's attachment hosts, or from the report's folder.

mod hosts;
mod links;
mod local;

use std::path::{Path, PathBuf};
use std::string::FromUtf8Error;

use reprobot_record::redact::replace_secrets;
use reprobot_record::report::{Report, Upload};
use url::Url;

use self::hosts::Hosts;
use crate::GitHubUrls;

const MAX_FILES: usize = 10;
/// GitHub takes no larger file, other than a video.
const MAX_FILE_BYTES: usize = 25_000_000;
const MAX_TOTAL_BYTES: usize = 50_000_000;
/// Past these, a link is not even named as unread.
const MAX_LINKS: usize = 30;
const MAX_NAME_CHARS: usize = 80;

enum Origin {
    GitHub(Url),
    Folder(PathBuf),
}

/// Links to anywhere else are no attachments, and are left out. `folder` holds a local report.
pub async fn uploads(report: &Report, urls: &GitHubUrls, folder: Option<&Path>) -> Vec<Upload> {
    let hosts = Hosts::of(urls);
    let attached = links::in_report(report).into_iter().filter_map(|link| {
        let origin = match Url::parse(&link) {
            Ok(url) => hosts.is_attachment(&url).then_some(Origin::GitHub(url))?,
            Err(_) => Origin::Folder(local::path_of(&link, folder?)?),
        };
        Some((link, origin))
    });
    let attached: Vec<_> = attached.take(MAX_LINKS).collect();

    let (mut uploads, mut room) = (Vec::new(), MAX_TOTAL_BYTES);
    for (number, (link, origin)) in (1..).zip(attached) {
        let limit = room.min(MAX_FILE_BYTES);
        let content = match (&origin, folder) {
            _ if number > MAX_FILES => Err(format!("only {MAX_FILES} attachments are read")),
            (Origin::GitHub(url), _) => hosts.download(url, limit).await,
            (Origin::Folder(path), folder) => local::read(path, folder.unwrap_or(path), limit),
        };
        let content = content.and_then(|bytes| match bytes.len() {
            size if size <= limit => Ok(bytes),
            _ => Err(format!(
                "the limit is {} MB for each attachment, and {} MB for all",
                MAX_FILE_BYTES / 1_000_000,
                MAX_TOTAL_BYTES / 1_000_000
            )),
        });
        room -= content.as_ref().map_or(0, Vec::len);
        uploads.push(named(number, link, content.map(without_secrets)));
    }
    uploads
}

/// Only text can be searched. What an archive or an image holds goes on as it is.
fn without_secrets(bytes: Vec<u8>) -> Vec<u8> {
    String::from_utf8(bytes)
        .map_or_else(FromUtf8Error::into_bytes, |text| replace_secrets(&text).into())
}

fn named(number: usize, link: String, content: Result<Vec<u8>, String>) -> Upload {
    let path = link.split(['?', '#']).next().unwrap_or_default();
    let last = path.rsplit('/').next().unwrap_or_default();
    let plain = last.replace(|c: char| !c.is_ascii_alphanumeric() && !".-".contains(c), "_");
    // The end holds the extension.
    let name = format!("{number}-{}", &plain[plain.len().saturating_sub(MAX_NAME_CHARS)..]);
    let mut upload = Upload { name, link, content };
    // GitHub's address for an image has none.
    if let Some(kind) = upload.image_type().filter(|_| !plain.contains('.')) {
        upload.name += &kind.replace("image/", ".");
    }
    upload
}
