//! Stops runaway forking and writing.
//!
//! Resource limits are only the backstop: the kernel exempts root from the one on processes, and
//! has none on the sum of a process's files.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io};

use rustix::process::{
    Pid, Resource, Rlimit, Signal, WaitOptions, getrlimit, kill_process_group, setrlimit, wait,
};
use walkdir::WalkDir;

use crate::TREE;
use crate::command::End;
use crate::protocol::Start;

const THREADS_PER_PROCESS: u64 = 16;
/// Left free for the run's record and for the rest of the machine.
const DISK_RESERVE: u64 = 1 << 30;
/// On a disk that is already nearly full, a command may still write this much.
const DISK_ALLOWANCE: u64 = 32 << 20;
const LARGE_FILE: u64 = 1 << 20;
const MAX_FILE: u64 = 4 << 30;
/// Files are stamped by a coarser clock, so a command's first ones look older than it is.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(50);

pub struct Watchdog {
    limits: Start,
    interval: Duration,
    last_patrol: Instant,
    command_began: SystemTime,
    least_free_bytes: u64,
}

impl Watchdog {
    pub fn new(limits: Start, interval: Duration) -> io::Result<Self> {
        lower(Resource::Nproc, u64::from(limits.max_processes) * THREADS_PER_PROCESS)?;
        lower(Resource::Fsize, limits.disk_bytes.min(MAX_FILE))?;
        lower(Resource::Core, 0)?;
        let (last_patrol, command_began) = (Instant::now(), SystemTime::now());
        Ok(Self { limits, interval, last_patrol, command_began, least_free_bytes: 0 })
    }

    pub fn command_began(&mut self) {
        let free = free_bytes();
        let reserve = DISK_RESERVE.min(free.saturating_sub(DISK_ALLOWANCE));
        self.least_free_bytes = free.saturating_sub(self.limits.disk_bytes).max(reserve);
        self.command_began = SystemTime::now() - FILE_CLOCK_LAG;
    }

    /// If a limit is passed, kills every process and says which limit it was.
    pub fn patrol(&mut self) -> Option<End> {
        if self.last_patrol.elapsed() < self.interval {
            return None;
        }
        self.last_patrol = Instant::now();
        if has_more_processes_than(self.limits.max_processes) {
            kill_all();
            return Some(End::TooManyProcesses);
        }
        if free_bytes() < self.least_free_bytes {
            kill_all();
            delete_large_files_since(self.command_began);
            self.command_began();
            return Some(End::DiskFull);
        }
        None
    }
}

fn lower(resource: Resource, limit: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).maximum.map_or(limit, |maximum| maximum.min(limit)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}

fn has_more_processes_than(limit: u32) -> bool {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut processes =
        entries.filter(|entry| entry.file_name().as_encoded_bytes()[0].is_ascii_digit());
    processes.nth(limit as usize).is_some()
}

fn free_bytes() -> u64 {
    rustix::fs::statvfs(TREE).map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// `kill(-1)` signals every process but process 1 in one step, which no fork can outrun.
fn kill_all() {
    // Outside a sandbox that would be every process of the user's.
    if rustix::process::getpid().is_init() {
        let _ = kill_process_group(Pid::INIT, Signal::KILL);
        // Every process ends up a child of this one, so with no child left nothing is still writing.
        while wait(WaitOptions::empty()).is_ok() {}
    }
}

fn delete_large_files_since(time: SystemTime) {
    let since = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    for entry in [TREE, "/tmp"].into_iter().flat_map(WalkDir::new).flatten() {
        let is_new = |file: &fs::Metadata| {
            Duration::new(file.ctime() as u64, file.ctime_nsec() as u32) >= since
        };
        if entry
            .metadata()
            .is_ok_and(|file| file.is_file() && file.len() >= LARGE_FILE && is_new(&file))
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
