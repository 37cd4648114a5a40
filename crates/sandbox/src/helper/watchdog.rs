//! Stops runaway forking, allocating and writing, and notices a full disk.
//!
//! Resource limits are only the backstop: the kernel exempts root from the one on processes, has
//! none on the sum of a process's files, and limits address space but not memory.

use std::io;
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::{disk, processes};
use crate::command::End;
use crate::protocol::Start;
use crate::{TREE, kernel};

const THREADS_PER_PROCESS: u64 = 16;
const MAX_FILE: u64 = 4 << 30;
const LEAST_INTERVAL: Duration = Duration::from_millis(20);
const MOST_INTERVAL: Duration = Duration::from_secs(2);

pub struct Watchdog {
    limits: Start,
    forks: Schedule,
    memory: Schedule,
    writes: Schedule,
    meter: disk::Meter,
    /// It stays set, though deleting files makes room again.
    disk_was_full: bool,
}

impl Watchdog {
    pub fn new(limits: Start) -> io::Result<Self> {
        lower(Resource::Nproc, u64::from(limits.max_processes) * THREADS_PER_PROCESS)?;
        lower(Resource::Fsize, limits.disk_bytes.min(MAX_FILE))?;
        lower(Resource::Core, 0)?;
        let [forks, memory, writes] = [Schedule(Instant::now() + LEAST_INTERVAL); 3];
        Ok(Self {
            limits,
            forks,
            memory,
            writes,
            meter: disk::Meter::start(),
            disk_was_full: false,
        })
    }

    pub fn command_began(&mut self) {
        self.meter = disk::Meter::start();
    }

    /// A command can meet a full disk between two patrols, and tidy up after itself.
    pub fn command_ended(&mut self, output: &[u8]) {
        self.disk_was_full |= kernel::is_full(TREE)
            || (kernel::free_bytes(TREE) < disk::RESERVE
                && String::from_utf8_lossy(output)
                    .to_lowercase()
                    .contains("no space left on device"));
        if self.disk_was_full {
            // Makes room for the run's record.
            self.meter.delete_large_files();
        }
    }

    pub fn is_disk_full(&self) -> bool {
        self.disk_was_full || kernel::is_full(TREE)
    }

    /// If a limit is passed, kills every process and says which limit it was.
    pub fn patrol(&mut self) -> Option<End> {
        let Start { max_processes, memory_bytes, disk_bytes, .. } = self.limits;
        let is_full = kernel::is_full(TREE);
        let end = if self.forks.check(|| processes::all().nth(max_processes as usize).is_some()) {
            End::TooManyProcesses
        } else if self.memory.check(|| processes::use_more_memory_than(memory_bytes)) {
            End::TooMuchMemory { limit: memory_bytes }
        } else if is_full {
            self.disk_was_full |= !self.meter.is_over(disk_bytes);
            End::WroteTooMuch
        } else if self.writes.check(|| self.meter.is_over(disk_bytes)) {
            End::WroteTooMuch
        } else {
            return None;
        };
        processes::kill_all();
        if end == End::WroteTooMuch {
            self.meter.delete_large_files();
            self.command_began();
        }
        Some(end)
    }
}

/// When a check is next due. One that proves slow runs less often, to leave the machine to the command.
#[derive(Clone, Copy)]
struct Schedule(Instant);

impl Schedule {
    fn check(&mut self, is_over: impl FnOnce() -> bool) -> bool {
        let began = Instant::now();
        if began < self.0 {
            return false;
        }
        let is_over = is_over();
        self.0 = Instant::now() + (began.elapsed() * 10).clamp(LEAST_INTERVAL, MOST_INTERVAL);
        is_over
    }
}

fn lower(resource: Resource, limit: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).maximum.map_or(limit, |maximum| maximum.min(limit)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}
