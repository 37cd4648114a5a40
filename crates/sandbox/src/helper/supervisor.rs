//! Starts commands and waits for them, while it drains output, reaps orphans and keeps watch.

use std::io::{self, PipeWriter, Seek, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{
    Pid, PidfdFlags, Signal, WaitOptions, kill_process_group, pidfd_open, setpriority_pgrp, wait,
};

use super::log::Log;
use super::watchdog::Watchdog;
use crate::command::{Command, End, Output};
use crate::protocol::{DiskFull, Start};

const TICK: Duration = Duration::from_millis(20);
/// At the helper's own priority, a storm of forks would keep the watchdog from running at all.
const NICENESS: i32 = 10;
/// What a shell reports for a command that it cannot execute.
const CANNOT_EXECUTE: i32 = 126;

pub struct Supervisor<'a> {
    host: &'a UnixStream,
    watchdog: Watchdog,
    /// Every command whose output may still come: a background child keeps the pipe open.
    jobs: Vec<Job>,
    started: u32,
}

struct Job {
    group: Pid,
    log: Log,
    end: Option<End>,
}

impl<'a> Supervisor<'a> {
    pub fn new(host: &'a UnixStream, start: Start) -> io::Result<Self> {
        Ok(Self { host, watchdog: Watchdog::new(start)?, jobs: Vec::new(), started: 0 })
    }

    /// Tends background jobs until the host speaks, or hangs up.
    pub fn idle(&mut self) -> io::Result<()> {
        while !self.tend(None)? {
            self.jobs.retain(|job| job.log.pipe.is_some());
        }
        self.jobs.retain(|job| job.log.pipe.is_some());
        Ok(())
    }

    pub fn run(
        &mut self,
        command: &Command,
        env: Vec<(String, String)>,
        input: &[u8],
    ) -> io::Result<Output> {
        let began = Instant::now();
        self.started += 1;
        self.watchdog.command_began();
        let (log, writer) = Log::new(self.started)?;
        let path = log.path.clone();
        let (end, (bytes, omitted)) = match spawn(command, env, input, writer) {
            Ok(group) => {
                self.jobs.push(Job { group, log, end: None });
                (self.await_newest(command, began)?, self.newest().log.ends(command.keep))
            }
            Err(error) => {
                (End::Exited(CANNOT_EXECUTE), (format!("cannot start bash: {error}").into(), 0))
            }
        };
        self.watchdog.command_ended(&bytes);
        Ok(Output {
            end,
            duration: began.elapsed(),
            omitted,
            log: path,
            bytes,
            blocked_hosts: Vec::new(),
            text: Default::default(),
        })
    }

    pub fn unless_disk_full<T>(&self, answer: T) -> Result<T, DiskFull> {
        if self.watchdog.is_disk_full() { Err(DiskFull) } else { Ok(answer) }
    }

    fn await_newest(&mut self, command: &Command, began: Instant) -> io::Result<End> {
        let pid = self.newest().group;
        let exit = pidfd_open(pid, PidfdFlags::empty()).ok();
        let end = loop {
            if self.tend(exit.as_ref().map(AsFd::as_fd))? {
                return Err(io::Error::other("the host hung up"));
            }
            let job = self.newest();
            match job.end {
                Some(end) => break end,
                None if began.elapsed() < command.timeout => {}
                None if command.background => break End::StillRunning { pid: pid.as_raw_pid() },
                None => job.stop(End::TimedOut),
            }
        };
        self.newest().log.pump();
        Ok(end)
    }

    fn newest(&mut self) -> &mut Job {
        self.jobs.last_mut().expect("a command was just started")
    }

    /// Waits one tick at most, does what is due, and says whether the host's socket is readable.
    fn tend(&mut self, exit: Option<BorrowedFd<'_>>) -> io::Result<bool> {
        let pipes = self.jobs.iter().filter_map(|job| job.log.pipe.as_ref().map(AsFd::as_fd));
        let watched = [self.host.as_fd()].into_iter().chain(exit).chain(pipes);
        let mut watched: Vec<_> =
            watched.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        let tick = Timespec::try_from(TICK).expect("a tick is short");
        rustix::io::retry_on_intr(|| poll(&mut watched, Some(&tick)))?;
        let host_is_readable = !watched[0].revents().is_empty();

        let alarm = self.watchdog.patrol();
        for job in &mut self.jobs {
            job.log.pump();
            if let Some(end) = alarm.or(job.log.is_flooded().then_some(End::Flooded)) {
                job.stop(end);
                job.log.pipe = None;
            }
        }
        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
            if let Some(job) = self.jobs.iter_mut().rfind(|job| job.group == pid) {
                let code =
                    status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
                job.end = job.end.or(code.map(End::Exited));
            }
        }
        Ok(host_is_readable)
    }
}

impl Job {
    fn stop(&mut self, why: End) {
        let _ = kill_process_group(self.group, Signal::KILL);
        self.end.get_or_insert(why);
    }
}

fn spawn(
    command: &Command,
    env: Vec<(String, String)>,
    input: &[u8],
    output: PipeWriter,
) -> io::Result<Pid> {
    let stdin = if input.is_empty() {
        Stdio::null()
    } else {
        let mut file = std::fs::File::from(memfd_create("input", MemfdFlags::CLOEXEC)?);
        file.write_all(input)?;
        file.rewind()?;
        file.into()
    };
    // The path is absolute so that the project's own PATH cannot replace the shell.
    let child = std::process::Command::new("/bin/bash")
        .arg0("bash")
        .arg("--norc")
        .args(if command.strict { &["-eo", "pipefail"][..] } else { &[] })
        .args(["-c", &command.script, "bash"])
        .args(&command.args)
        .current_dir(crate::REPO)
        .envs(env)
        .stdin(stdin)
        .stdout(output.try_clone()?)
        .stderr(output)
        .process_group(0)
        .spawn()?;
    let group = Pid::from_child(&child);
    let _ = setpriority_pgrp(Some(group), NICENESS);
    Ok(group)
}
