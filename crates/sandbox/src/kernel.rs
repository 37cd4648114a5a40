//! What the kernel says of disks and memory, to the host and to the helper alike.

use std::path::Path;

/// With less, ordinary commands begin to fail, each in a way of its own.
const FULL_DISK_BYTES: u64 = 16 << 20;

/// The room on the disk that holds `path`. One that has run out of inodes has none.
pub fn free_bytes(path: impl AsRef<Path>) -> u64 {
    match rustix::fs::statvfs(path.as_ref()) {
        Ok(disk) if disk.f_files > 0 && disk.f_favail == 0 => 0,
        Ok(disk) if disk.f_blocks > 0 => disk.f_bavail.saturating_mul(disk.f_frsize),
        _ => u64::MAX,
    }
}

pub fn is_full(path: impl AsRef<Path>) -> bool {
    free_bytes(path) < FULL_DISK_BYTES
}

/// The sum, in bytes, of the named `Field: N kB` lines of a file in /proc. `None` without the first.
pub fn sum_of(file: impl AsRef<Path>, fields: &[&str]) -> Option<u64> {
    // A process's name is in its status, and need not be UTF-8.
    let text = String::from_utf8_lossy(&std::fs::read(file).ok()?).into_owned();
    let mut sizes = fields.iter().map(|field| {
        let size = text.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
        size.trim().strip_suffix(" kB")?.parse::<u64>().ok()
    });
    Some((sizes.next()?? + sizes.flatten().sum::<u64>()) * 1024)
}
