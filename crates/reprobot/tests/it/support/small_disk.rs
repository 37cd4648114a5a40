//! A data folder on a small file system of its own, which a test may fill.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::Machine;

pub struct SmallDisk<'a> {
    machine: &'a Machine,
    megabytes: u32,
}

impl<'a> SmallDisk<'a> {
    pub fn new(machine: &'a Machine, megabytes: u32) -> Self {
        std::fs::create_dir_all(machine.path("data")).unwrap();
        Self { machine, megabytes }
    }

    /// `command`, in a namespace where the disk is mounted. The disk goes when the command ends.
    pub fn under(&self, command: &Command) -> Command {
        let script = format!(
            "mount -t tmpfs -o size={}m disk data && echo $$ > disk.pid && exec \"$@\"",
            self.megabytes
        );
        let mut wrapped = Command::new("unshare");
        wrapped
            .args(["--map-root-user", "--mount", "sh", "-c", &script, "sh"])
            .arg(command.get_program())
            .args(command.get_args())
            .current_dir(self.machine.path(""))
            .stdin(Stdio::null())
            .env_clear()
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        wrapped
    }

    /// A path on the disk, for as long as the command runs.
    pub fn path(&self, name: &str) -> PathBuf {
        let pid = self.machine.read("disk.pid");
        format!("/proc/{}/root{}/{name}", pid.trim(), self.machine.path("data").display()).into()
    }
}
