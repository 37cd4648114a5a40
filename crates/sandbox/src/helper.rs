//! The program's other life, as process 1 of a sandbox.
//!
//! Nothing inside can kill process 1, and everything inside dies with it. It exits when the host's
//! end of its socket closes, so no process outlives reprobot, however reprobot ends.

mod disk;
mod files;
mod log;
mod processes;
mod supervisor;
mod watchdog;

use std::ffi::OsString;
use std::io::{self, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::net::TcpListener;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::ExitCode;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use rustix::process::{DumpableBehavior, set_dumpable_behavior};

use crate::protocol::{HELPER_ARGUMENT, PROXY_ADDRESS, Request, Start, frame};
use supervisor::Supervisor;

/// Serves the host if this process was started as a helper. `main` calls this before all else.
pub fn run_if_asked() -> Option<ExitCode> {
    let mut args = std::env::args_os().skip(1);
    if args.next()? != HELPER_ARGUMENT {
        return None;
    }
    let start = serde_json::from_slice(args.next()?.as_encoded_bytes()).ok()?;
    let Err(error) = serve(start);
    eprintln!("{error}");
    Some(ExitCode::FAILURE)
}

fn serve(start: Start) -> io::Result<std::convert::Infallible> {
    // The kernel's out-of-memory killer should take a sandbox before it takes reprobot.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    // Otherwise a command could trace the helper, or take its socket, and forge an answer.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;

    let host = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut supervisor = Supervisor::new(&host, start)?;
    greet(&host, start.proxy.then(|| TcpListener::bind(PROXY_ADDRESS)).transpose()?)?;
    loop {
        supervisor.idle()?;
        let request = serde_json::from_slice(&read_part(&host)?)?;
        let bytes = read_part(&host)?;
        let answer = match request {
            Request::Run { command, env } => {
                let output = supervisor.run(&command, env, &bytes)?;
                frame(&supervisor.unless_disk_full(&output), &output.bytes)
            }
            Request::Read { path, limit } => {
                let mut content = Vec::new();
                let kind = files::read(&real(&path), limit, &mut content);
                frame(
                    &supervisor.unless_disk_full(kind.map_err(|error| error.to_string())),
                    &content,
                )
            }
            Request::Write { path, kind } => {
                let written = files::write(&real(&path), kind, &bytes);
                frame(&supervisor.unless_disk_full(written.map_err(|error| error.to_string())), &[])
            }
        };
        (&host).write_all(&answer)?;
    }
}

/// The proxy's socket is made here, in the sandbox's network, and accepted on by the host.
fn greet(host: &UnixStream, proxy: Option<TcpListener>) -> io::Result<()> {
    let sockets: Vec<_> = proxy.iter().map(AsFd::as_fd).collect();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut attachment = SendAncillaryBuffer::new(&mut space);
    attachment.push(SendAncillaryMessage::ScmRights(&sockets));
    sendmsg(host, &[IoSlice::new(b"!")], &mut attachment, SendFlags::empty())?;
    Ok(())
}

fn real(path: &str) -> PathBuf {
    OsString::from_vec(reprobot_git::path::to_bytes(path)).into()
}

fn read_part(mut host: &UnixStream) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    host.read_exact(&mut length)?;
    let mut part = vec![0; u32::from_be_bytes(length) as usize];
    host.read_exact(&mut part)?;
    Ok(part)
}
