//! Chromium, driven by `agent-browser` inside the sandbox.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use reprobot_ecosystems::project::Area;
use reprobot_record::paths::SCRATCH;
use reprobot_sandbox::{Command, find_program};

use crate::shell::Shell;

pub const REMEDY: &str = "Install Chromium (sudo apt-get install chromium) and agent-browser \
                          (npm install --global agent-browser@0.41.2), so that both are on PATH.";

/// Chromium's own sandbox cannot nest in ours, and its background traffic would only be refused.
const FLAGS: &str = "--no-sandbox,--disable-gpu,--disable-quic,--no-first-run,--disable-background-networking,\
                     --disable-component-update,--disable-sync,--disable-features=AutofillServerCommunication";
const TIMEOUT: Duration = Duration::from_secs(90);
const MAX_PICTURE_BYTES: u64 = 4 << 20;

static CHROMIUM: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    find_program("agent-browser")?;
    ["chromium", "chromium-browser", "google-chrome"].into_iter().find_map(find_program)
});

pub fn program() -> Option<&'static PathBuf> {
    CHROMIUM.as_ref()
}

pub fn is_installed() -> bool {
    CHROMIUM.is_some()
}

pub fn env() -> impl Iterator<Item = (String, String)> {
    let settings = CHROMIUM.iter().flat_map(|chromium| {
        [
            ("EXECUTABLE_PATH", chromium.to_string_lossy().into()),
            ("ARGS", FLAGS.into()),
            ("NO_VERSION_CHECK", "1".into()),
        ]
    });
    settings.map(|(name, value)| (format!("AGENT_BROWSER_{name}"), value))
}

/// Opens the area's login address, if it has one. If that fails, the next page will show it.
pub async fn sign_in(shell: &mut Shell, area: &Area) -> Result<()> {
    if let Some(login) = &area.login {
        let open = if login.starts_with('/') {
            r#"agent-browser open "$APP_URL$1""#
        } else {
            r#"agent-browser open "$1""#
        };
        shell.sandbox.run(Command::new(open).arg(login).timeout(TIMEOUT)).await?;
    }
    Ok(())
}

/// A picture of the page that is open now.
pub async fn photograph(shell: &mut Shell) -> Result<Option<Image>> {
    shell
        .sandbox
        .run(Command::new("agent-browser screenshot /tmp/page.png").timeout(TIMEOUT))
        .await?;
    Image::read(shell, "/tmp/page.png").await
}

/// Where a screenshot that the model named is kept.
pub fn screenshot_path(filename: &str) -> String {
    format!("{SCRATCH}{}", filename.rsplit_once(SCRATCH).map_or(filename, |(_, name)| name))
}

#[derive(Clone)]
pub struct Image {
    /// `png` or `jpeg`
    pub format: &'static str,
    pub bytes: Vec<u8>,
}

impl Image {
    /// Goes by the content, since the name is the model's.
    pub async fn read(shell: &mut Shell, path: &str) -> Result<Option<Self>> {
        let bytes = shell.read(path, MAX_PICTURE_BYTES).await?.unwrap_or_default();
        let format = match bytes[..] {
            [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => "png",
            [0xff, 0xd8, 0xff, ..] => "jpeg",
            _ => return Ok(None),
        };
        Ok(Some(Self { format, bytes }))
    }
}
