//! Files beside a report on this machine. A stranger may have written its links.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use url::Url;

/// Where a relative link leads. `None` if it is to a place in the page, or to a page of some site.
pub fn path_of(link: &str, folder: &Path) -> Option<PathBuf> {
    let base = Url::from_directory_path(folder.canonicalize().ok()?).ok()?;
    let path = base.join(link).ok()?.to_file_path().ok()?;
    (path.is_file() || (path.extension().is_some() && !path.is_dir())).then_some(path)
}

/// Stops once it has more than `limit` bytes.
pub fn read(path: &Path, folder: &Path, limit: usize) -> Result<Vec<u8>, String> {
    let resolve = |path: &Path| path.canonicalize().map_err(|error| error.kind().to_string());
    let (path, folder) = (resolve(path)?, resolve(folder)?);
    let within = path.strip_prefix(folder).map_err(|_| "it lies outside the report's folder")?;
    let is_hidden = |part: Component| part.as_os_str().as_encoded_bytes().starts_with(b".");
    if within.components().any(is_hidden) || !path.is_file() {
        return Err("it is hidden, or is no plain file".into());
    }
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| error.kind().to_string())
}
