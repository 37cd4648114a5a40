//! A running sandbox, from the host's side.

use std::collections::BTreeMap;
use std::io::{self, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use reprobot_git::File;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokio::net::UnixStream;

use crate::bubblewrap::Plan;
use crate::command::{Command, Found, Output};
use crate::error::{Error, Result};
use crate::protocol::{DiskFull, Kind, MAX_PART_BYTES, PROXY_ADDRESS, Request, Start, frame};
use crate::proxy::{Policy, Proxy, Reach, Visited};
use crate::workspace::{Workspace, drop_in_background};
use crate::{kernel, overlay, settings};

#[derive(Clone, Debug)]
pub enum Network {
    /// The host's own, for the project's set-up at a commit of its own history.
    Host,
    /// Any host, through the proxy. As good as `Host`, but with a loopback address of its own.
    Any(Visited),
    /// Only these hosts, through the proxy.
    Only(Vec<String>),
}

/// Every process in it ends when this is dropped.
pub struct Sandbox {
    /// What each command's environment holds.
    pub env: BTreeMap<String, String>,
    helper: UnixStream,
    proxy: Option<Proxy>,
    process: Process,
    /// The folder to name if the disk fills.
    data: PathBuf,
}

impl Workspace {
    /// Starts a sandbox in this workspace. An earlier one must have been stopped.
    pub async fn start(&self, network: Network) -> Result<Sandbox> {
        let data = self.host.facts.data.clone();
        if kernel::is_full(&self.scratch.path) {
            return Err(Error::DiskFull(data));
        }
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        let child = self
            .spawn(&network, theirs.into())
            .map_err(|error| Error::CannotStart(error.to_string()))?;
        let process = Process(Some(Running { child, _workspace: self.clone() }));
        ours.set_nonblocking(true)?;
        let helper = UnixStream::from_std(ours)?;
        let Ok(listener) = helper.async_io(Interest::READABLE, || receive_greeting(&helper)).await
        else {
            drop(helper);
            return Err(Error::CannotStart(process.wait().await));
        };

        let facts = &self.host.facts;
        let mut env: BTreeMap<_, _> = facts.env.iter().cloned().collect();
        env.extend(facts.mirrors.env.clone());
        self.host.toolset.add_to(&mut env);
        let mut proxy = None;
        if let Some(listener) = listener {
            let reach = match network {
                Network::Only(allowed) => {
                    Reach::Listed(Policy { allowed, private: facts.settings.private_hosts.clone() })
                }
                Network::Any(visited) => Reach::Anywhere(visited),
                Network::Host => unreachable!("the helper listens only when there is a proxy"),
            };
            env.extend(proxy_env());
            proxy = Some(Proxy::serve(listener, reach)?);
        }
        Ok(Sandbox { env, helper, proxy, process, data })
    }

    fn spawn(&self, network: &Network, socket: OwnedFd) -> io::Result<Child> {
        let facts = &self.host.facts;
        let mounts: Vec<_> =
            self.host.mounts.iter().cloned().chain(self.host.toolset.mounts()).collect();
        let plan = Plan {
            helper: &facts.helper,
            mounts: &mounts,
            scratch: &self.scratch.path,
            tree: &self.tree,
            history: self.entry.as_ref().map(|entry| entry.history()),
            start: Start {
                max_processes: facts.settings.max_processes,
                disk_bytes: settings::bytes(facts.settings.disk_gb),
                memory_bytes: settings::bytes(facts.settings.memory_gb),
                proxy: !matches!(network, Network::Host),
            },
        };
        let mut bubblewrap = std::process::Command::new(&facts.bubblewrap);
        bubblewrap.args(plan.arguments()).env_clear().current_dir(&self.scratch.path);
        // In a group of its own, so that Ctrl-C reaches reprobot alone and it can end the run in order.
        bubblewrap.stdin(socket).stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0);
        if self.is_overlay {
            // A volatile overlay's work folder cannot be used twice.
            let work = tempfile::tempdir_in(&self.scratch.path)?.keep();
            overlay::mount_before(
                &mut bubblewrap,
                if self.layer.is_some() { "layer:lower" } else { "lower" },
                &work.file_name().unwrap_or_default().to_string_lossy(),
            )?;
        }
        bubblewrap.spawn()
    }
}

/// Waits for the helper's first byte, which comes with the proxy's socket if there is one.
fn receive_greeting(helper: &UnixStream) -> io::Result<Option<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut attachment = RecvAncillaryBuffer::new(&mut space);
    #[cfg(target_os = "linux")]
    let flags = RecvFlags::CMSG_CLOEXEC;
    #[cfg(not(target_os = "linux"))]
    let flags = RecvFlags::empty();
    if recvmsg(helper, &mut [IoSliceMut::new(&mut [0])], &mut attachment, flags)?.bytes == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(attachment.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut sockets) => sockets.next(),
        _ => None,
    }))
}

fn proxy_env() -> impl Iterator<Item = (String, String)> {
    let proxy = format!("http://{PROXY_ADDRESS}");
    let settings = [
        ("HTTP_PROXY", proxy.clone()),
        ("HTTPS_PROXY", proxy),
        ("NO_PROXY", "localhost,127.0.0.1,::1,0.0.0.0".into()),
    ];
    // Java reads no such variable.
    let (host, port) = PROXY_ADDRESS.split_once(':').expect("the address has a port");
    let java = format!(
        "-Dhttp.proxyHost={host} -Dhttp.proxyPort={port} -Dhttps.proxyHost={host} \
         -Dhttps.proxyPort={port} -Daether.connector.http.useSystemProperties=true"
    );
    settings
        .into_iter()
        .flat_map(|(name, value)| [(name.to_lowercase(), value.clone()), (name.to_owned(), value)])
        .chain(["MAVEN_OPTS", "GRADLE_OPTS"].map(|name| (name.to_owned(), java.clone())))
}

impl Sandbox {
    pub async fn run(&mut self, mut command: Command) -> Result<Output> {
        let input = std::mem::take(&mut command.input);
        let request = Request::Run { command, env: self.env.clone().into_iter().collect() };
        let (output, bytes): (Output, _) = self.ask(&request, &input).await?;
        let blocked_hosts = self.proxy.as_ref().map(Proxy::take_blocked).unwrap_or_default();
        Ok(Output { bytes, blocked_hosts, ..output })
    }

    /// Reads `path`, from the repository's root, if it has at most `limit` bytes. A link is not followed.
    pub async fn read(&mut self, path: &str, limit: u64) -> Result<Found> {
        let (kind, content) =
            self.ask(&Request::Read { path: path.to_owned(), limit }, &[]).await?;
        Ok(match kind {
            Ok(Kind::Absent) => Found::Nothing,
            Ok(Kind::Folder) => Found::Folder,
            Ok(Kind::Symlink) => Found::File(File::Symlink { target: content }),
            Ok(kind) => {
                Found::File(File::Regular { content, executable: kind == Kind::Executable })
            }
            Err(why) => Found::Unreadable(why),
        })
    }

    /// Puts `file` at `path`, or with `None` deletes what is there. The inner error says why it could not.
    pub async fn write(
        &mut self,
        path: &str,
        file: Option<&File>,
    ) -> Result<std::result::Result<(), String>> {
        let (kind, content) = match file {
            None => (Kind::Absent, &[][..]),
            Some(File::Symlink { target }) => (Kind::Symlink, &target[..]),
            Some(File::Regular { content, executable: true }) => (Kind::Executable, &content[..]),
            Some(File::Regular { content, executable: false }) => (Kind::Regular, &content[..]),
        };
        Ok(self.ask(&Request::Write { path: path.to_owned(), kind }, content).await?.0)
    }

    /// Ends every process, and waits until they have gone.
    pub async fn stop(self) {
        drop(self.helper);
        self.process.wait().await;
    }

    async fn ask<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        bytes: &[u8],
    ) -> Result<(T, Vec<u8>)> {
        let exchange = async {
            self.helper.write_all(&frame(request, bytes)).await?;
            let header = serde_json::from_slice(&read_part(&mut self.helper).await?)?;
            Ok((header, read_part(&mut self.helper).await?))
        };
        match exchange.await.map_err(Error::Lost)? {
            (Ok(answer), bytes) => Ok((answer, bytes)),
            (Err(DiskFull), _) => Err(Error::DiskFull(self.data.clone())),
        }
    }
}

async fn read_part(helper: &mut UnixStream) -> io::Result<Vec<u8>> {
    let length = helper.read_u32().await?;
    if length > MAX_PART_BYTES {
        return Err(io::Error::other("its answer is too long"));
    }
    let mut part = vec![0; length as usize];
    helper.read_exact(&mut part).await?;
    Ok(part)
}

/// bubblewrap itself. It exits once the helper's socket has closed and every process inside has died.
struct Process(Option<Running>);

struct Running {
    child: Child,
    /// Must not be deleted while processes can still write to it.
    _workspace: Workspace,
}

impl Process {
    /// Returns what bubblewrap and the helper complained of.
    async fn wait(mut self) -> String {
        let mut running = self.0.take().expect("only this and drop take the process");
        let complaint = move || {
            let mut text = String::new();
            let _ = running
                .child
                .stderr
                .take()
                .map(|stderr| stderr.take(4096).read_to_string(&mut text));
            drop(running);
            text.trim().to_owned()
        };
        tokio::task::spawn_blocking(complaint).await.unwrap_or_default()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop_in_background(self.0.take());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
