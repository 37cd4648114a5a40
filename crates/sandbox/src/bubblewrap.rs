//! The arguments that make a sandbox, as a value.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::protocol::{HELPER_ARGUMENT, Start};
use crate::{HISTORY, HOME, REPO, TREE};

const HELPER: &str = "/run/reprobot/helper";
/// Not root, so that tools do not try to change owners. Outside, it is whoever runs reprobot.
const USER_ID: &str = "1000";
const SHARED_MEMORY_BYTES: &str = "1073741824";
const COVER_BYTES: &str = "4096";

/// One part of the host's file system, as a sandbox sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mount {
    ReadOnly(PathBuf),
    /// Read-only, at another path than the host's.
    Moved {
        from: PathBuf,
        path: PathBuf,
    },
    /// A second path to a sandbox's own tree.
    Writable {
        from: PathBuf,
        path: PathBuf,
    },
    Symlink {
        path: PathBuf,
        target: PathBuf,
    },
    /// A folder inside a visible one, covered by an empty one.
    Hidden(PathBuf),
    /// A file inside a visible folder, covered by an unreadable one.
    HiddenFile(PathBuf),
}

impl Mount {
    pub fn path(&self) -> &Path {
        match self {
            Self::ReadOnly(path)
            | Self::Hidden(path)
            | Self::HiddenFile(path)
            | Self::Moved { path, .. }
            | Self::Writable { path, .. }
            | Self::Symlink { path, .. } => path,
        }
    }
}

pub struct Plan<'a> {
    pub helper: &'a Path,
    /// Outer folders first.
    pub mounts: &'a [Mount],
    /// Holds the sandbox's `tmp` and the files of [`generated_etc`].
    pub scratch: &'a Path,
    pub tree: &'a Path,
    pub history: Option<PathBuf>,
    pub start: Start,
}

/// The files of /etc that are made up, because the host's would name its users and neighbours.
pub fn generated_etc() -> [(&'static str, String); 3] {
    [
        ("passwd", format!("reprobot:x:{USER_ID}:{USER_ID}::{HOME}:/bin/bash\n")),
        ("group", format!("reprobot:x:{USER_ID}:\n")),
        ("hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n".into()),
    ]
}

impl Plan<'_> {
    pub fn arguments(&self) -> Vec<OsString> {
        let mut args = Arguments::default();
        args.add([
            "--unshare-all",
            "--unshare-user",
            "--uid",
            USER_ID,
            "--gid",
            USER_ID,
            "--cap-drop",
            "ALL",
        ]);
        args.add(["--hostname", "sandbox", "--new-session", "--as-pid-1", "--clearenv"]);
        args.add([
            "--proc",
            "/proc",
            "--dev",
            "/dev",
            "--size",
            SHARED_MEMORY_BYTES,
            "--tmpfs",
            "/dev/shm",
        ]);
        // On disk, where the watchdog measures, and first, since a toolchain may live in /tmp.
        args.mount("--bind", self.scratch.join("tmp"), "/tmp");
        args.add(["--symlink", "/tmp", "/var/tmp"]);
        for mount in self.mounts {
            match mount {
                Mount::ReadOnly(path) => args.mount("--ro-bind-try", path, path),
                Mount::Moved { from, path } => args.mount("--ro-bind", from, path),
                Mount::Writable { from, path } => args.mount("--bind", from, path),
                Mount::Symlink { path, target } => args.mount("--symlink", target, path),
                Mount::Hidden(path) => {
                    args.add(["--size", COVER_BYTES, "--tmpfs"]);
                    args.add([path]);
                }
                Mount::HiddenFile(path) => args.mount("--ro-bind", "/dev/null", path),
            }
        }
        for (name, _) in generated_etc() {
            args.mount("--ro-bind", self.scratch.join(name), Path::new("/etc").join(name));
        }
        if !self.start.proxy {
            args.add(["--share-net"]);
            for file in ["/etc/hosts", "/etc/resolv.conf"] {
                args.mount("--ro-bind-try", file, file);
            }
        }
        if let Some(history) = &self.history {
            args.mount("--ro-bind", history, HISTORY);
        }
        args.mount("--bind", self.tree, TREE);
        args.mount("--ro-bind", self.helper, HELPER);
        args.add(["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", REPO]);
        args.add([
            HELPER,
            HELPER_ARGUMENT,
            &serde_json::to_string(&self.start).expect("plain data"),
        ]);
        args.0
    }
}

#[derive(Default)]
struct Arguments(Vec<OsString>);

impl Arguments {
    fn add(&mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) {
        self.0.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
    }

    fn mount(&mut self, kind: &str, from: impl AsRef<OsStr>, to: impl AsRef<OsStr>) {
        self.add([kind.as_ref(), from.as_ref(), to.as_ref()]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command_line(proxy: bool) -> String {
        let plan = Plan {
            helper: "/bin/reprobot".as_ref(),
            mounts: &[Mount::ReadOnly("/usr".into()), Mount::Hidden("/usr/src/app".into())],
            scratch: "/data/1".as_ref(),
            tree: "/data/1/tree".as_ref(),
            history: Some("/data/history".into()),
            start: Start { max_processes: 1, disk_bytes: 1, memory_bytes: 1, proxy },
        };
        plan.arguments().join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn only_the_tree_and_tmp_are_writable() {
        let line = command_line(true);
        let writable: Vec<_> =
            line.split(" --bind ").skip(1).map(|rest| rest.split(' ').nth(1).unwrap()).collect();
        assert_eq!(writable, ["/tmp", TREE]);
        assert!(
            line.contains("--ro-bind-try /usr /usr --size 4096 --tmpfs /usr/src/app"),
            "{line}"
        );
    }

    #[test]
    fn the_network_is_shared_only_without_the_proxy() {
        assert!(!command_line(true).contains("--share-net"));
        assert!(command_line(false).contains("--share-net"));
    }
}
