//! The sandbox's processes, which are all that its /proc shows.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, wait};

use crate::kernel::sum_of;

/// Each one's folder in /proc.
pub fn all() -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().as_encoded_bytes()[0].is_ascii_digit())
        .map(|entry| entry.path())
}

/// Counts the memory that has been written to. Address space that is only reserved does not count,
/// as Node, Java and Chromium take terabytes of it, and nor do files that the kernel can read again.
pub fn use_more_memory_than(limit: u64) -> bool {
    let resident =
        |process: &Path| sum_of(process.join("status"), &["RssAnon", "RssShmem", "VmSwap"]);
    // Slower to read, but counts once the pages that forked processes share.
    let share = |process: &Path| {
        sum_of(process.join("smaps_rollup"), &["Pss_Anon", "Pss_Shmem", "SwapPss"])
            .or_else(|| resident(process))
    };
    all().filter_map(|process| resident(&process)).sum::<u64>() > limit
        && all().filter_map(|process| share(&process)).sum::<u64>() > limit
}

/// `kill(-1)` signals every process but process 1 in one step, which no fork can outrun.
pub fn kill_all() {
    // Outside a sandbox that would be every process of the user's.
    if rustix::process::getpid().is_init() {
        let _ = kill_process_group(Pid::INIT, Signal::KILL);
        // Every process ends up a child of this one, so with no child left nothing is still writing.
        while wait(WaitOptions::empty()).is_ok() {}
    }
}
