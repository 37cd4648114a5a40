//! Mounts a copy-on-write view just before bubblewrap starts.
//!
//! bubblewrap can do this itself only from 0.11, which Ubuntu 24.04 lacks. A user namespace of our
//! own serves every version, and the mount vanishes with the sandbox.

use std::io;
use std::process::Command;

/// Makes `command` see its folder's `lower` layers and `upper` merged at `tree`. `work` is an empty folder.
///
/// The names are relative, because mount options cannot hold every path.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the child must enter its namespace between fork and exec")]
pub fn mount_before(command: &mut Command, lower: &str, work: &str) -> io::Result<()> {
    use std::ffi::{CStr, CString};
    use std::os::unix::process::CommandExt;

    use rustix::fs::{Mode, OFlags, open};
    use rustix::mount::{MountFlags, mount};
    use rustix::thread::{UnshareFlags, unshare_unsafe};

    // Without `volatile`, unmounting would wait for the whole disk to be flushed.
    let options =
        CString::new(format!("lowerdir={lower},upperdir=upper,workdir={work},userxattr,volatile"))?;
    let to_itself = |id: u32| format!("{id} {id} 1");
    let uid_map = to_itself(rustix::process::geteuid().as_raw());
    let gid_map = to_itself(rustix::process::getegid().as_raw());
    let write = |path: &CStr, text: &str| {
        rustix::io::write(open(path, OFlags::WRONLY, Mode::empty())?, text.as_bytes())
    };

    let enter = move || {
        // SAFETY: the flags leave the table of file descriptors alone.
        unsafe { unshare_unsafe(UnshareFlags::NEWUSER | UnshareFlags::NEWNS) }?;
        write(c"/proc/self/setgroups", "deny")?;
        write(c"/proc/self/uid_map", &uid_map)?;
        write(c"/proc/self/gid_map", &gid_map)?;
        Ok(mount(c"overlay", c"tree", c"overlay", MountFlags::empty(), options.as_c_str())?)
    };
    // SAFETY: the closure makes only system calls, on strings that were built before the fork.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub fn mount_before(_: &mut Command, _: &str, _: &str) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
