//! The project's own server, inside a shell's sandbox.

use std::time::Duration;

use anyhow::{Context, Result};
use reprobot_ecosystems::project::Area;
use reprobot_record::redact::Redacted;
use reprobot_sandbox::{Command, End};
use url::{Position, Url};

use crate::services::Which;
use crate::{Shell, excerpt};

pub const SERVER_TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) struct Server {
    group: i32,
    log: String,
}

impl Shell {
    /// The file, inside the sandbox, that the running server's output goes to.
    pub fn server_log(&self) -> Option<&str> {
        self.server.as_ref().map(|server| &*server.log)
    }

    /// Starts the area's server, or restarts it. Returns its log if it does not answer within `patience`.
    pub async fn serve(&mut self, area: &Area, patience: Duration) -> Result<Option<Redacted>> {
        let (Some(serve), Some(address)) = (&area.serve, &area.url) else { return Ok(None) };
        let url = Url::parse(address)
            .with_context(|| format!("the area's url, {address}, is not an address"))?;
        self.sandbox.env.insert("APP_URL".into(), address.trim_end_matches('/').into());
        self.stop_server().await?;

        if let Some(failure) = self.start_services(Which::All).await? {
            return Ok(Some(excerpt::of(&failure)));
        }
        self.codebase.events.step("Starting the project's server");
        let started = self
            .sandbox
            .run(Command::new(serve).strict().timeout(Duration::ZERO).background())
            .await?;
        let group = match started.end {
            End::StillRunning { pid } => pid,
            _ => return Ok(Some(excerpt::of(&started))),
        };
        self.server = Some(Server { group, log: started.log.clone() });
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

    async fn stop_server(&mut self) -> Result<()> {
        let Some(Server { group, .. }) = self.server.take() else { return Ok(()) };
        let stop = Command::new(r#"while kill -KILL -- "-$1" 2>/dev/null; do sleep 0.01; done"#);
        self.sandbox.run(stop.arg(group.to_string()).timeout(Duration::from_secs(5))).await?;
        Ok(())
    }
}
