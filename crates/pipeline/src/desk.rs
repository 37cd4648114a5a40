//! A sandbox that knows the project: how to build it, serve it, and see what has changed in it.

use std::ops::Deref;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use reprobot_ecosystems::layout::is_manifest;
use reprobot_ecosystems::project::Area;
use reprobot_record::event::Event;
use reprobot_record::paths::{SCRATCH, relative_path};
use reprobot_record::redact::{Evidence, Redacted};
use reprobot_sandbox::{
    Command, End, File, Found, HOME, Network, Output, REPO, Sandbox, Workspace,
};
use url::{Position, Url};

use crate::bench::Site;
use crate::prover::Disproof;
use crate::repository::{Changes, deletions_first};
use crate::{browser, excerpt, line_ends};

/// For the project's own commands. The run's time limit usually comes first.
pub(crate) const PROJECT_TIMEOUT: Duration = Duration::from_secs(3600);
pub(crate) const SERVER_TIMEOUT: Duration = Duration::from_secs(120);
pub(crate) const MAX_CHANGED_BYTES: u64 = 8 << 20;
const MAX_CHANGED_FILES: usize = 500;
const RECORDED_GIT: &str = "git --git-dir=../state/git --work-tree=.";

pub struct Desk {
    pub(crate) sandbox: Sandbox,
    site: Site,
    server: Option<i32>,
}

impl Desk {
    pub(crate) async fn open(site: &Site, workspace: &Workspace, network: Network) -> Result<Self> {
        let mut sandbox = workspace.start(network).await?;
        // Bytecode is matched to its source by whole seconds, so it could outlive a quick edit.
        let calm =
            [("CI", "true"), ("NO_COLOR", "1"), ("PAGER", "cat"), ("PYTHONDONTWRITEBYTECODE", "1")];
        sandbox.env.extend(calm.map(|(name, value)| (name.into(), value.into())));
        sandbox.env.extend(browser::env());
        let path = sandbox.env["PATH"].clone();
        let expand = |value: &String| {
            [("PWD", REPO), ("HOME", HOME), ("PATH", &path)].iter().fold(
                value.clone(),
                |value, (name, known)| {
                    value
                        .replace(&format!("${{{name}}}"), known)
                        .replace(&format!("${name}"), known)
                },
            )
        };
        sandbox
            .env
            .extend(site.project.env.iter().map(|(name, value)| (name.clone(), expand(value))));
        Ok(Self { sandbox, site: site.clone(), server: None })
    }

    pub(crate) async fn close(self) {
        self.sandbox.stop().await;
    }

    /// Runs a command of the model's or the project's, in view of the run's watchers.
    pub async fn run(&mut self, command: Command) -> Result<Output> {
        let shown = Redacted::new(command.script());
        self.site.events.emit(Event::CommandStarted { command: shown.clone() });
        let mut output = self.sandbox.run(command).await?;
        for host in &output.blocked_hosts {
            output.bytes.extend(
                format!("\n[reprobot blocked a connection to {host}: it is not an allowed host]")
                    .bytes(),
            );
        }
        self.site
            .blocked_hosts
            .lock()
            .unwrap()
            .extend(output.blocked_hosts.iter().map(|host| Redacted::new(host).to_string()));
        self.site
            .events
            .emit(Event::Command { command: shown, execution: excerpt::execution(&output) });
        Ok(output)
    }

    /// Runs a command of reprobot's own, which should not fail, and returns what it printed.
    pub(crate) async fn plumb(&mut self, command: Command) -> Result<String> {
        let output = self.sandbox.run(command).await?;
        ensure!(
            output.succeeded(),
            "a step in the workspace failed ({}): {}",
            output.end,
            excerpt::of(&output)
        );
        Ok(String::from_utf8_lossy(&output.bytes).into_owned())
    }

    /// Runs one of the project's commands, if it has that one, and returns its output if it failed.
    async fn attempt(&mut self, title: &str, script: Option<String>) -> Result<Option<Output>> {
        let Some(script) = script else { return Ok(None) };
        self.site.events.step(title);
        let output = self.run(Command::new(script).timeout(PROJECT_TIMEOUT)).await?;
        Ok((!output.succeeded()).then_some(output))
    }

    pub(crate) async fn set_up(&mut self) -> Result<Option<Output>> {
        self.attempt("Setting up", self.site.project.setup.clone()).await
    }

    pub(crate) async fn build(&mut self) -> Result<Option<Output>> {
        self.attempt("Building", self.site.project.build.clone()).await
    }

    pub(crate) async fn format(&mut self) -> Result<Option<Output>> {
        self.attempt("Formatting", self.site.project.format.clone()).await
    }

    /// Brings set-up and build up to date with `changes`, and returns the output of the one that failed.
    pub async fn catch_up(&mut self, changes: &Changes) -> Result<Option<Output>> {
        if changes.keys().any(|path| is_manifest(path))
            && let Some(failure) = self.set_up().await?
        {
            return Ok(Some(failure));
        }
        self.build_and_note_output().await
    }

    pub(crate) async fn build_and_note_output(&mut self) -> Result<Option<Output>> {
        if self.site.project.build.is_none() {
            return Ok(None);
        }
        // File times move in ticks of up to 10 ms, and the build's first file must fall in a later one.
        self.plumb(Command::new("touch ../state/build-began && sleep 0.011")).await?;
        let failure = self.build().await?;
        self.plumb(Command::new(include_str!("scripts/note-build-output.sh"))).await?;
        Ok(failure)
    }

    pub(crate) async fn build_output(&mut self) -> Result<Vec<String>> {
        Ok(null_separated(
            &self
                .plumb(
                    Command::new("[[ ! -f ../state/built ]] || cat ../state/built").keep(128 << 20),
                )
                .await?,
        ))
    }

    /// From now on, [`Self::changed_paths`] is measured against the tree as it is.
    pub(crate) async fn settle(&mut self) -> Result<()> {
        self.plumb(Command::new(include_str!("scripts/settle.sh"))).await.map(drop)
    }

    /// The files that were edited, deleted or added since the tree settled, but for ignored ones.
    pub(crate) async fn changed_paths(&mut self) -> Result<Vec<String>> {
        let list = format!(
            "{RECORDED_GIT} ls-files -z --modified --others --exclude-standard 2>/dev/null"
        );
        Ok(null_separated(&self.plumb(Command::new(list)).await?))
    }

    /// Like [`Self::collect`], for paths that the model named: they may lead through a linked folder.
    pub(crate) async fn collect_listed(&mut self, listed: &[Evidence]) -> Result<Changes> {
        let resolve = r#"while IFS= read -r -d '' path; do
            printf '%s/%s\0' "$(realpath -m -- "$(dirname -- "$path")")" "${path##*/}"
        done 2>/dev/null"#;
        let listed = null_joined(listed);
        let paths = null_separated(&self.plumb(Command::new(resolve).input(listed)).await?);
        self.collect(paths).await
    }

    /// Reads the files that a claim is about. What cannot be part of a patch disproves the claim.
    pub(crate) async fn collect(&mut self, paths: Vec<String>) -> Result<Changes> {
        if paths.len() > MAX_CHANGED_FILES {
            let why =
                format!("It changes {} files, and the limit is {MAX_CHANGED_FILES}.", paths.len());
            return Err(Disproof::new(why).because(paths[..20].join("\n")).into());
        }
        let (mut changes, mut room) = (Changes::new(), MAX_CHANGED_BYTES);
        for given in paths {
            let outside =
                || Disproof::new(format!("`{given}` is not a path inside the repository."));
            let path = relative_path(&given, REPO).ok_or_else(outside)?;
            let file = match self.sandbox.read(&path, room).await? {
                Found::File(file) => Some(file),
                Found::Nothing | Found::Folder => None,
                Found::Unreadable(why) => {
                    return Err(
                        Disproof::new(format!("`{path}` cannot go in a patch: {why}.")).into()
                    );
                }
            };
            room = room.saturating_sub(file.as_ref().map_or(0, |file| file.bytes().len() as u64));
            changes.insert(path, file);
        }
        line_ends::convert(self, &mut changes, line_ends::STORED).await?;
        Ok(changes)
    }

    /// The content of a regular file, if there is one at `path`.
    pub(crate) async fn read(&mut self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        Ok(match self.sandbox.read(path, limit).await? {
            Found::File(File::Regular { content, .. }) => Some(content),
            _ => None,
        })
    }

    pub async fn apply(&mut self, changes: &Changes) -> Result<()> {
        let mut changes = changes.clone();
        line_ends::convert(self, &mut changes, line_ends::CHECKED_OUT).await?;
        for (path, file) in deletions_first(&changes) {
            let written = self.sandbox.write(path, file.as_ref()).await?;
            written.map_err(|why| {
                Disproof::new(format!("`{path}` cannot be written in a fresh checkout: {why}."))
            })?;
        }
        self.write_text(&format!("{SCRATCH}.gitignore"), "*\n").await
    }

    pub(crate) async fn write_text(&mut self, path: &str, text: &str) -> Result<()> {
        let written = self.sandbox.write(path, Some(&File::plain(text))).await?;
        written.map_err(|why| anyhow!("cannot write {path} in the workspace: {why}"))
    }

    /// Starts the area's server, or restarts it. Returns its log if it does not answer within `patience`.
    pub async fn serve(&mut self, area: &Area, patience: Duration) -> Result<Option<Redacted>> {
        let (Some(serve), Some(address)) = (&area.serve, &area.url) else { return Ok(None) };
        let url = Url::parse(address)
            .with_context(|| format!("the area's url, {address}, is not an address"))?;
        self.sandbox.env.insert("APP_URL".into(), address.trim_end_matches('/').into());
        self.stop_server().await?;

        self.site.events.step("Starting the project's server");
        let started =
            self.sandbox.run(Command::new(serve).timeout(Duration::ZERO).background()).await?;
        let group = match started.end {
            End::StillRunning { pid } => pid,
            _ => return Ok(Some(excerpt::of(&started))),
        };
        self.server = Some(group);
        let wait = Command::new(include_str!("scripts/await-server.sh"))
            .arg(url.host_str().unwrap_or_default().trim_matches(['[', ']']))
            .arg(url.port_or_known_default().unwrap_or_default().to_string())
            .arg(group.to_string())
            .arg(&url[Position::BeforePath..]);
        if self.sandbox.run(wait.timeout(patience)).await?.succeeded() {
            return Ok(None);
        }
        Ok(Some(excerpt::of(
            &self.sandbox.run(Command::new(r#"cat "$1""#).arg(started.log)).await?,
        )))
    }

    pub(crate) async fn stop_server(&mut self) -> Result<()> {
        let Some(group) = self.server.take() else { return Ok(()) };
        let stop = Command::new(r#"while kill -KILL -- "-$1" 2>/dev/null; do sleep 0.01; done"#);
        self.sandbox.run(stop.arg(group.to_string()).timeout(Duration::from_secs(5))).await?;
        Ok(())
    }
}

pub(crate) fn null_joined<'a, P>(paths: impl IntoIterator<Item = &'a P>) -> String
where
    P: Deref<Target = str> + 'a,
{
    paths.into_iter().flat_map(|path| [path, "\0"]).collect()
}

fn null_separated(list: &str) -> Vec<String> {
    list.split_terminator('\0').map(String::from).collect()
}
