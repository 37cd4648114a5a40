//! Reading and writing one file, for the host.

use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::Path;

use rustix::fs::OFlags;

use crate::protocol::Kind;

pub fn read(path: &Path, limit: u64, content: &mut Vec<u8>) -> io::Result<Kind> {
    let metadata = match fs::symlink_metadata(path) {
        Err(error) if is_absent(&error) => return Ok(Kind::Absent),
        other => other?,
    };
    if metadata.is_symlink() {
        content.extend(fs::read_link(path)?.as_os_str().as_bytes());
        return Ok(Kind::Symlink);
    }
    if metadata.is_dir() {
        return Ok(Kind::Folder);
    }
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(io::Error::other(format!("it is larger than {} MiB", limit >> 20)));
    }
    // A background process could have swapped in a pipe, which would block the helper for ever.
    let file =
        OpenOptions::new().read(true).custom_flags(OFlags::NONBLOCK.bits() as i32).open(path)?;
    file.take(limit).read_to_end(content)?;
    Ok(if metadata.permissions().mode() & 0o100 == 0 { Kind::Regular } else { Kind::Executable })
}

/// Replaces the file or empty folder at `path`, so a link there is not followed.
pub fn write(path: &Path, kind: Kind, content: &[u8]) -> io::Result<()> {
    let cleared = if path.is_dir() && !path.is_symlink() && kind != Kind::Absent {
        fs::remove_dir(path)
    } else {
        fs::remove_file(path)
    };
    match cleared {
        Err(error) if !is_absent(&error) => return Err(error),
        _ if kind == Kind::Absent => return Ok(()),
        _ => fs::create_dir_all(path.parent().unwrap_or(path))?,
    }
    if kind == Kind::Symlink {
        return symlink(OsStr::from_bytes(content), path);
    }
    let mode = if kind == Kind::Executable { 0o755 } else { 0o644 };
    OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?.write_all(content)
}

/// Whether the error says that no file is there.
fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory)
}
